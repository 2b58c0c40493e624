"""All that the desk does to a thread in LangGraph: read it, run it, repeat a step, close it."""

import asyncio
import hashlib
import threading
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from contextvars import copy_context
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import copy_checkpoint
from langgraph.checkpoint.base.id import uuid6
from langgraph.constants import END
from langgraph.types import Command

from signoff.catalog import Catalog, Graph
from signoff.errors import describe
from signoff.items import Checkpoint
from signoff.runs import breakpoints, glance, reading
from signoff.runs.attach import attach, needs_event_loop, outline
from signoff.runs.failures import ERROR, Failure
from signoff.runs.reading import Reading
from signoff.storage.database import Database
from signoff.storage.queries import Queries
from signoff.storage.rows import Head, Origin
from signoff.storage.saver import Saver
from signoff.values import to_json

# Written into a checkpoint's metadata by LangGraph or by the desk, not by a thread's own program.
RESERVED = {
    *("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map"),
    *("source", "step", "parents", "run_id", "graph_id", "decision_id"),
}


class Engine:
    def __init__(
        self,
        catalog: Catalog,
        database: Database,
        around_runs: Callable[[], AbstractContextManager[Any]],
        allow_types: Collection[str],
    ) -> None:
        self._around_runs = around_runs
        self._allowed = sorted(
            (module, name) for module, _, name in (t.rpartition(".") for t in allow_types)
        )
        self._attach = partial(attach, database=database, allowed_types=self._allowed)
        self._catalog = catalog
        self._queries = Queries(database)
        self._graph = cache(lambda name: self._attach(catalog[name].graph))
        self._is_plain = cache(lambda name: glance.is_plain(catalog[name].graph))
        self._is_async = cache(
            lambda name: catalog[name].maker.is_async or needs_event_loop(catalog[name].graph)
        )
        self._latest: dict[tuple[str, str], Any] = {}
        self._this_thread = threading.local()

    def read(self, origin: Origin, mark: str | None = None, *, just_ran: bool = False) -> Reading:
        """A thread that cannot be read is reported as damaged, with the cause."""
        # The mark first: if the thread changes meanwhile, the index is then seen to be behind.
        mark = mark or self._queries.mark(origin.id)
        try:
            title = self._catalog[origin.graph].title
            return reading.read(self._graph(origin.graph), origin, title, mark, just_ran)
        except Exception as error:
            return Reading(mark=mark, damage=describe(error))

    def glance(self, origin: Origin, head: Head) -> Reading | None:
        """A quicker reading, if the thread is a plain one."""
        try:
            if self._is_plain(origin.graph):
                graph, title = self._graph(origin.graph), self._catalog[origin.graph].title
                return glance.read(graph, self._saver(origin).serde, origin, title, head)
        except Exception:  # A full reading will name the cause.
            pass
        return None

    def outline(self, graph: str) -> str:
        """Changes with whatever changes the reading of the graph's checkpoints."""
        described = repr([outline(self._catalog[graph].graph), self._allowed])
        return hashlib.sha256(described.encode()).hexdigest()

    def read_outcome(self, origin: Origin, *, ran: bool) -> Reading:
        """Reads a thread after a job, and keeps the state for whoever is waiting for it."""
        after = self.read(origin, just_ran=ran)
        self._latest = {(origin.id, after.mark): after.values}
        return after

    def values(self, origin: Origin, mark: str) -> Any:
        try:
            return self._latest.pop((origin.id, mark))
        except KeyError:
            return self.read(origin, mark).values

    def start(self, origin: Origin, packed: bytes) -> None:
        serde = self._saver(origin).serde
        self._invoke(origin, serde.loads_typed(("msgpack", packed)), None)

    def resume(self, origin: Origin, interrupt_id: str, value: Any, decision_id: str) -> None:
        # Always by id: a bare value answers whatever is pending, seen or not.
        self._invoke(origin, Command(resume={interrupt_id: value}), decision_id)

    def go_on(self, origin: Origin, decision_id: str | None = None) -> None:
        """Runs what is left to run, and sends no answer."""
        self._invoke(origin, None, decision_id)

    def edit(
        self, origin: Origin, stop: breakpoints.Stop, changes: dict[str, Any], decision_id: str
    ) -> None:
        breakpoints.edit(stop, changes, _config(origin, decision_id))

    def repeat_step(self, origin: Origin, failure: Failure) -> None:
        """Copies a step's checkpoint without its writes, and so without the answer that stuck.

        Replaying it with `invoke` would do as well, but starts a subgraph from its beginning.
        """
        saved = failure.saved
        step = saved.metadata.get("step", 0) + 1
        copy = copy_checkpoint(saved.checkpoint)
        copy["id"], copy["ts"] = str(uuid6(clock_seq=step)), datetime.now(UTC).isoformat()
        parent = saved.parent_config or {
            "configurable": {**saved.config["configurable"], "checkpoint_id": None}
        }
        self._saver(origin).put(
            parent, copy, {**saved.metadata, "source": "fork", "step": step}, {}
        )

    def forget_errors(self, origin: Origin, now: Reading) -> None:
        """Before another attempt. LangGraph would keep an error beside the later success."""
        for failure in now.raised:
            self._saver(origin).put_writes(failure.saved.config, [(ERROR, None)], failure.task_id)

    def close(self, origin: Origin, decision_id: str | None = None) -> None:
        """Drops the thread's tasks without running them. `goto=END` would run them first."""
        graph, config = self._graph(origin.graph), _config(origin, decision_id)
        for failure in self.read(origin).failures:
            if failure.half_written:  # Closing would apply its output, and raise again.
                self.repeat_step(origin, failure)
        # A parallel task that had finished leaves a successor, which takes a second round.
        for _ in range(2):
            if graph.get_state(config).tasks:
                graph.update_state(config, None, as_node=END)

    def has_run(self, origin: Origin, decision_id: str) -> bool:
        """Whether any checkpoint was written on behalf of this decision."""
        config, wanted = _config(origin, None), {"decision_id": decision_id}
        return bool([*self._saver(origin).list(config, filter=wanted, limit=1)])

    def nodes_run(self, origin: Origin, decision_id: str) -> list[str]:
        """The top-level nodes of each step that was completed on behalf of this decision."""
        try:
            graph, config = self._graph(origin.graph), _config(origin, None)
            steps = [*graph.get_state_history(config, filter={"decision_id": decision_id})]
            before = [step.parent_config for step in reversed(steps) if step.parent_config]
            return [task.name for config in before for task in graph.get_state(config).tasks]
        except Exception:  # The thread's own error names the cause.
            return []

    def checkpoints(self, origin: Origin, limit: int) -> list[Checkpoint]:
        try:
            history = [
                *self._graph(origin.graph).get_state_history(_config(origin, None), limit=limit)
            ]
        except Exception:  # The thread's own error names the cause.
            history = []
        return [
            Checkpoint(
                id=snapshot.config["configurable"]["checkpoint_id"],
                step=(snapshot.metadata or {}).get("step", 0),
                at=datetime.fromisoformat(snapshot.created_at or ""),
                next=list(snapshot.next),
                values=to_json(snapshot.values),
            )
            for snapshot in history
        ]

    def release_loop(self) -> None:
        """Closes the calling thread's event loop, if it has one."""
        if runner := vars(self._this_thread).pop("runner", None):
            runner.close()

    def _saver(self, origin: Origin) -> Saver:
        return cast(Saver, self._graph(origin.graph).checkpointer)

    def _invoke(self, origin: Origin, input: Any, decision_id: str | None) -> None:
        maker, config = self._catalog[origin.graph].maker, _config(origin, decision_id)
        # Any other durability lets effects run ahead of the checkpoints that record them.
        options: dict[str, Any] = {"context": _context(origin, maker.shape), "durability": "sync"}

        def attached(made: Graph) -> Graph:
            return self._graph(origin.graph) if made is maker.shape else self._attach(made)

        async def on_a_loop() -> None:
            async with maker.agraph(config) as made:
                await attached(made).ainvoke(input, config, **options)

        with self._around_runs():
            if self._is_async(origin.graph):
                # One loop for a worker's life: a graph's async clients are bound to theirs.
                runner = vars(self._this_thread).setdefault("runner", asyncio.Runner())
                runner.run(on_a_loop(), context=copy_context())
            else:
                with maker.graph(config) as made:
                    attached(made).invoke(input, config, **options)


def _context(origin: Origin, graph: Graph) -> Any:
    """Another program's context is lost, so its thread gets the defaults, if there are any."""
    if origin.context or graph.context_schema is None:
        return origin.context or None
    try:
        return graph.context_schema()
    except (TypeError, ValueError):
        return None


def _config(origin: Origin, decision_id: str | None) -> RunnableConfig:
    metadata = {"graph_id": origin.graph} | ({"decision_id": decision_id} if decision_id else {})
    return {"configurable": {**origin.configurable, "thread_id": origin.id}, "metadata": metadata}
