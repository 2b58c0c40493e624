"""Watches a graph run, without changing it: its nodes, routers, questions and calls."""

import itertools
import sys
import threading
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from types import FrameType
from typing import Any, Literal
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables.config import ensure_config
from langchain_core.tracers.context import register_configure_hook
from langgraph.errors import GraphInterrupt, ParentCommand
from langgraph.pregel import Pregel
from langgraph.types import interrupt

from signoff.check.node_run import Asked, Call, Run, snapshot
from signoff.check.report import Finding, stopped_at
from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.versions import is_part_of_agent

MAX_STEPS = 200
_TASK = "langgraph_checkpoint_ns"

_current: ContextVar[BaseCallbackHandler | None] = ContextVar("signoff check", default=None)
register_configure_hook(_current, inheritable=True)


class Stopped(RuntimeError):
    """The check keeps a node or a tool from running. LangGraph does not retry a RuntimeError."""


class Trace(BaseCallbackHandler):
    raise_error = True

    def __init__(
        self, graph: Graph, before_node: Callable[[Run], None], *, has_limit: bool
    ) -> None:
        """`has_limit` says that the operator has chosen how many steps a run may take."""
        self._graph, self._before_node, self._has_limit = graph, before_node, has_limit
        self.runs: list[Run] = []
        self.leg = 0
        """How many times the graph has been invoked."""
        self.halt: Finding | None = None
        """Why nothing more may run."""
        self.only_again = False
        """While set, only nodes and tools that have run before may run."""
        self.changed = threading.Condition()
        self._ticks = itertools.count()
        self._steps: set[tuple[str, int]] = set()
        self._latest: dict[str, Run] = {}
        self._nodes: dict[UUID, Run] = {}
        self._within: dict[UUID | None, Run] = {}
        self._routers: dict[UUID, tuple[Run, str]] = {}
        self._graphs: set[UUID | None] = set()
        self._calls: dict[UUID, Call] = {}

    @property
    def last_leg(self) -> list[Run]:
        return [run for run in self.runs if run.leg == self.leg]

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around one invocation of the graph."""
        self.leg += 1
        self._steps = set()
        token, here, elsewhere = _current.set(self), sys.gettrace(), threading.gettrace()
        sys.settrace(self._on_function)
        threading.settrace(self._on_function)
        try:
            yield
        finally:
            threading.settrace(elsewhere)
            sys.settrace(here)
            _current.reset(token)

    def _on_function(self, frame: FrameType, event: str, argument: Any) -> None:
        # Once it is answered, `interrupt` drops its question unseen, and no callback tells of it.
        if frame.f_code is interrupt.__code__:
            task = ensure_config().get("metadata", {}).get(_TASK, "")
            if run := self._latest.get(task):
                run.questions.append(Asked(snapshot(frame.f_locals["value"]), next(self._ticks)))

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **about: Any) -> None:
        metadata, parent_id = about.get("metadata") or {}, about.get("parent_run_id")
        if not (task := metadata.get(_TASK)):
            return
        with self.changed:
            outer = self._within.get(parent_id)
            if outer and outer.task == task:
                self._within[run_id] = outer
                # A node is a sequence: its own code, and then its writers and routers.
                if parent_id in self._nodes and "seq:step:1" not in (about.get("tags") or ()):
                    self._routers[run_id] = outer, about.get("name") or ""
                return
            run = self._begin(task, metadata, outer, inputs)
            self._nodes[run_id] = self._within[run_id] = run
            self._graphs |= set() if run.is_task else {parent_id}
            self.changed.notify_all()
            try:
                self._admit(run)
            except Stopped:
                run.end = "stopped"
                raise
            run.began = True

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **about: Any) -> None:
        if run := self._nodes.get(run_id):
            run.output = outputs
            if run.questions and not run.earlier:  # What comes next was meant to be guarded.
                self.halt = stopped_at(6, run.name)
            self._end(run, "finished")
        elif run_id in self._graphs and run_id in self._within:
            self._within[run_id].inner_keys.update(outputs if isinstance(outputs, dict) else ())
        elif run_id in self._routers:
            run, name = self._routers[run_id]
            run.routed.append((name, outputs))

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **about: Any) -> None:
        if not (run := self._nodes.get(run_id)):
            return
        if isinstance(error, ParentCommand):
            # It is the output of the node that holds the subgraph, by then addressed to its graph.
            if (command := error.args[0]).graph != command.PARENT:
                run.output = replace(command, graph=None)
            self._end(run, "finished")
        elif isinstance(error, GraphInterrupt):
            self._end(run, "paused")
        elif isinstance(error, Stopped | CancelledError):
            self._end(run, "stopped")
        else:
            run.error = error
            self._end(run, "failed")

    def on_tool_start(self, serialized: Any, input_str: str, **about: Any) -> None:
        self._call("tool", serialized, input_str, about)

    def on_chat_model_start(self, serialized: Any, messages: Any, **about: Any) -> None:
        said = [[message.content for message in each] for each in messages]
        self._call("model", serialized, said, about)

    def on_llm_start(self, serialized: Any, prompts: list[str], **about: Any) -> None:
        self._call("model", serialized, prompts, about)

    def on_tool_end(self, output: Any, *, run_id: UUID, **about: Any) -> None:
        if call := self._calls.get(run_id):
            call.finished = True

    def on_llm_end(self, response: Any, *, run_id: UUID, **about: Any) -> None:
        self.on_tool_end(response, run_id=run_id)

    def _begin(self, task: str, metadata: dict[str, Any], outer: Run | None, inputs: Any) -> Run:
        node, path = metadata["langgraph_node"], metadata.get("langgraph_path", ())
        is_task = len(path) > 1 and isinstance(path[1], tuple | list)
        holder = outer and outer.level and outer.level.nodes[outer.node]
        graphs = (
            [] if is_task else [self._graph] if not outer else holder.subgraphs if holder else []
        )
        level = next((g for g in graphs if isinstance(g, Pregel) and node in g.nodes), None)
        last = self._latest.get(task)
        run = self._latest[task] = Run(
            node=node,
            task=task,
            step=metadata["langgraph_step"],
            leg=self.leg,
            parent=outer,
            level=level,
            is_task=is_task,
            in_agent=is_part_of_agent(node, level, metadata),
            input=snapshot(inputs),
            earlier=last and (last if last.end == "paused" else last.earlier),
        )
        self.runs.append(run)
        return run

    def _admit(self, run: Run) -> None:
        self._steps.add((run.namespace, run.step))
        if len(self._steps) > MAX_STEPS and not self._has_limit:
            said = f"The run was stopped after {MAX_STEPS} steps with no question and no end."
            self.halt = self.halt or Finding("HOLD", said, run.name, "Look for an endless loop.")
        if self.halt or (self.only_again and not run.earlier):
            raise Stopped("The check went no further.")
        self._before_node(run)

    def _end(self, run: Run, how: Literal["finished", "paused", "failed", "stopped"]) -> None:
        with self.changed:
            run.end = how
            self.changed.notify_all()

    def _call(
        self, kind: Literal["tool", "model"], serialized: Any, input: Any, about: dict[str, Any]
    ) -> None:
        if not (run := self._within.get(about.get("parent_run_id"))):
            return
        name = about.get("name") or (serialized or {}).get("name") or kind
        known = [call.name for call in run.earlier.calls] if run.earlier else []
        if self.only_again and kind == "tool" and name not in known:
            raise Stopped("The check went no further.")
        self._within[about["run_id"]] = run
        self._calls[about["run_id"]] = call = Call(kind, name, snapshot(input), next(self._ticks))
        run.calls.append(call)
