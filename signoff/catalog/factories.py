"""From what a project exports to a graph: a builder, a graph, a factory or a context manager."""

import contextlib
import inspect
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack
from types import SimpleNamespace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from signoff.catalog.opening import MANAGERS, on_lasting_loop, opened
from signoff.catalog.persistence import Declared, examined, persistence_of
from signoff.langgraph_support.graph_parts import Graph
from signoff.storage.checkpoints.saver import is_temporary


def server_runtime(store: Any, context: Any, *, is_run: bool) -> Any:
    """What a factory that asks for a `ServerRuntime` gets. Nobody is logged in to it."""
    access = "threads.create_run" if is_run else "threads.read"
    runtime = SimpleNamespace(access_context=access, user=None, store=store, context=context)
    runtime.execution_runtime = runtime if is_run else None
    return runtime


class GraphFactory:
    """A factory is called anew for each run, with that run's config, as LangGraph's server does."""

    def __init__(self, exported: Any, declared: Declared) -> None:
        self._exported, self._declared = exported, declared
        self.is_factory = callable(exported) and not isinstance(exported, (Pregel, *MANAGERS))
        for_reading = server_runtime(None, None, is_run=False)
        made = self._call({"configurable": {}}, for_reading) if self.is_factory else exported
        is_async_manager = isinstance(made, contextlib.AbstractAsyncContextManager)
        self.is_async = is_async_manager or inspect.isawaitable(made)
        self.graph = self._for_reading(made)
        """The graph to read threads with, and to run unless there is a factory."""

    @contextlib.contextmanager
    def for_run(self, config: RunnableConfig, runtime: Any) -> Iterator[Graph]:
        if not self.is_factory:
            yield self.graph
            return
        with ExitStack() as stack:
            yield _runnable(self._entered(self._call(config, runtime), stack))

    @contextlib.asynccontextmanager
    async def afor_run(self, config: RunnableConfig, runtime: Any) -> AsyncIterator[Graph]:
        if not self.is_factory:
            yield self.graph
            return
        async with AsyncExitStack() as stack:
            yield _runnable(self._compiled(await opened(self._call(config, runtime), stack)))

    def _call(self, config: RunnableConfig, runtime: Any) -> Any:
        if self._declared.store is not None and not is_temporary(runtime.store):
            runtime.store = self._declared.store
        given: dict[str, Any] = {}
        for parameter in inspect.signature(self._exported).parameters.values():
            hint = f"{parameter.name} {parameter.annotation}".lower()
            is_needed = parameter.default is parameter.empty
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if "runtime" in hint:
                given[parameter.name] = runtime
            elif "config" in hint or is_needed:
                given[parameter.name] = config
        return self._exported(**given)

    def _for_reading(self, made: Any) -> Graph:
        # A context manager that is no factory can be entered only once, so it is never left.
        if not self.is_async:
            self._held: Any = ExitStack()
            with ExitStack() as stack:
                return self._entered(made, stack if self.is_factory else self._held)

        async def enter() -> Graph:
            self._held = AsyncExitStack()
            async with AsyncExitStack() as stack:
                return self._compiled(await opened(made, stack if self.is_factory else self._held))

        return on_lasting_loop(enter())

    def _entered(self, made: Any, stack: ExitStack) -> Graph:
        is_manager = isinstance(made, contextlib.AbstractContextManager)
        return self._compiled(stack.enter_context(made) if is_manager else made)

    def _compiled(self, made: Any) -> Graph:
        graph = made.compile() if isinstance(made, StateGraph) else made
        if not isinstance(graph, Pregel):
            raise TypeError(f"it is a {type(graph).__name__}, not a LangGraph graph")
        return examined(graph, self._declared)


def _runnable(made: Graph) -> Graph:
    """For some config, a factory may choose another serializer or store than for reading."""
    persistence_of(made).check()
    return made
