"""Makes the graph for one run, from its factory if it has one, and drives it."""

import asyncio
import copy
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphRecursionError

from signoff.catalog.factories import GraphFactory, server_runtime
from signoff.engines.base import OUT_OF_STEPS
from signoff.engines.local.attach import outline
from signoff.engines.local.guard.same_question import Guard
from signoff.errors import InvalidInput, SignoffError
from signoff.langgraph_support.async_tasks import task_factory
from signoff.langgraph_support.graph_parts import Graph, needs_event_loop
from signoff.langgraph_support.langgraph_private import HOOKS
from signoff.storage.checkpoints import write_guard

# What `create_agent` and LangGraph itself fill in is nobody's own limit.
NO_LIMITS = (None, 9_999, 10_007)

# Not an engine's own: a thread that opens one after another keeps its event loop.
_this_thread = threading.local()


@dataclass(frozen=True, kw_only=True)
class Invoker:
    factory: GraphFactory
    attached: Graph
    """The factory's graph for reading, on the desk's database."""
    attach: Callable[[Graph], Graph]
    store: Any
    """What a factory is offered."""
    is_async: bool

    def run(
        self, input: Any, config: RunnableConfig, context: Any, guard: Guard | None, step_limit: int
    ) -> None:
        # Any other durability lets effects run ahead of the checkpoints that record them.
        options: dict[str, Any] = {"context": context, "durability": "sync"}
        runtime = server_runtime(self.store, context, is_run=True)
        config["configurable"] |= guard.configurable() if guard else {HOOKS: None}
        if guard and (callbacks := guard.callbacks()):
            config["callbacks"] = callbacks

        def prepared(made: Graph) -> Graph:
            graph = self._fitted(made)
            if guard:
                graph.checkpointer = guard.watching(cast(Any, graph.checkpointer))
            if (graph.config or {}).get("recursion_limit") in NO_LIMITS:
                config["recursion_limit"] = step_limit
            return graph

        async def on_a_loop() -> None:
            async with self.factory.afor_run(config, runtime) as made:
                await prepared(made).ainvoke(input, config, **options)

        try:
            if self.is_async:
                return _on_own_loop(on_a_loop())
            with self.factory.for_run(config, runtime) as made:
                # A factory may add async tools only for a real config.
                if self.factory.is_factory and needs_event_loop(made):
                    return _on_own_loop(prepared(made).ainvoke(input, config, **options))
                # Not `invoke`, which would gather the state after every step.
                deque(prepared(made).stream(input, config, stream_mode=[], **options), 0)
        except GraphRecursionError as error:
            if "recursion_limit" not in config or f" {step_limit} " not in str(error):
                raise
            raise SignoffError(OUT_OF_STEPS.format(step_limit)) from error

    def with_graph(
        self, config: RunnableConfig, context: Any, use: Callable[[Graph], None]
    ) -> None:
        """A factory's graph may hold a store or a client that is open only meanwhile."""
        runtime = server_runtime(self.store, context, is_run=True)

        async def on_a_loop() -> None:
            async with self.factory.afor_run(config, runtime) as made:
                await asyncio.to_thread(use, self._fitted(made))

        if self.factory.is_async and self.factory.is_factory:
            return _on_own_loop(on_a_loop())
        with self.factory.for_run(config, runtime) as made:
            return use(self._fitted(made))

    def _fitted(self, made: Graph) -> Graph:
        if made is self.factory.graph:
            graph = copy.copy(self.attached)
        elif outline(made) == outline(self.factory.graph):
            graph = self.attach(made)
        else:  # Its threads would be misread.
            raise InvalidInput("A factory must make the same nodes and breakpoints for any config.")
        graph.checkpointer = write_guard.bound(graph.checkpointer)
        graph.store = write_guard.bound(graph.store)
        return graph


def release_loop() -> None:
    """Closes the calling thread's event loop, if it has one."""
    if runner := vars(_this_thread).pop("runner", None):
        runner.close()


def _on_own_loop(work: Coroutine[Any, Any, Any]) -> None:
    # One loop for a worker's life: a graph's async clients are bound to theirs.
    runner = vars(_this_thread).setdefault("runner", asyncio.Runner())
    runner.get_loop().set_task_factory(task_factory)
    runner.run(work, context=copy_context())
