"""From what a project exports to a graph: a builder, a graph, a factory or a context manager."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    contextmanager,
)
from types import SimpleNamespace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

Graph = Pregel[Any, Any, Any, Any]

_MANAGERS = (AbstractContextManager, AbstractAsyncContextManager)


def server_runtime(store: Any, context: Any, *, is_run: bool) -> Any:
    """What a factory that asks for a `ServerRuntime` gets. Nobody is logged in to it."""
    access = "threads.create_run" if is_run else "threads.read"
    runtime = SimpleNamespace(access_context=access, user=None, store=store, context=context)
    runtime.execution_runtime = runtime if is_run else None
    return runtime


class Maker:
    """A factory is called anew for each run, with that run's config, as LangGraph's server does."""

    def __init__(self, exported: Any) -> None:
        self._exported = exported
        self.is_factory = callable(exported) and not isinstance(exported, (Pregel, *_MANAGERS))
        for_reading = server_runtime(None, None, is_run=False)
        made = self._call({"configurable": {}}, for_reading) if self.is_factory else exported
        self.is_async = inspect.isawaitable(made) or isinstance(made, AbstractAsyncContextManager)
        self.shape = self._shape(made)
        """The graph to read threads with, and to run unless there is a factory."""

    @contextmanager
    def graph(self, config: RunnableConfig, runtime: Any) -> Iterator[Graph]:
        with ExitStack() as stack:
            yield _entered(self._call(config, runtime), stack) if self.is_factory else self.shape

    @asynccontextmanager
    async def agraph(self, config: RunnableConfig, runtime: Any) -> AsyncIterator[Graph]:
        async with AsyncExitStack() as stack:
            yield (
                await _aentered(self._call(config, runtime), stack)
                if self.is_factory
                else self.shape
            )

    def _call(self, config: RunnableConfig, runtime: Any) -> Any:
        given = []
        for parameter in inspect.signature(self._exported).parameters.values():
            hint = f"{parameter.name} {parameter.annotation}".lower()
            is_needed = parameter.default is parameter.empty
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if "runtime" in hint:
                given.append((parameter.name, runtime))
            elif "config" in hint or is_needed:
                given.append((parameter.name, config))
        return self._exported(**dict(given))

    def _shape(self, made: Any) -> Graph:
        # A context manager that is no factory can be entered only once, so it is never left.
        if not self.is_async:
            self._held: Any = ExitStack()
            with ExitStack() as stack:
                return _entered(made, stack if self.is_factory else self._held)

        async def enter() -> Graph:
            self._held = AsyncExitStack()
            async with AsyncExitStack() as stack:
                return await _aentered(made, stack if self.is_factory else self._held)

        loop = asyncio.new_event_loop()
        with ThreadPoolExecutor(1) as pool:  # The caller may be running a loop of its own.
            try:
                return pool.submit(loop.run_until_complete, enter()).result()
            finally:
                loop.close()


def _entered(made: Any, stack: ExitStack | AsyncExitStack) -> Graph:
    if isinstance(made, AbstractContextManager):
        made = stack.enter_context(made)
    graph = made.compile() if isinstance(made, StateGraph) else made
    if not isinstance(graph, Pregel):
        raise TypeError(f"it is a {type(graph).__name__}, not a LangGraph graph")
    return graph


async def _aentered(made: Any, stack: AsyncExitStack) -> Graph:
    if inspect.isawaitable(made):
        made = await made
    if isinstance(made, AbstractAsyncContextManager):
        made = await stack.enter_async_context(made)
    return _entered(made, stack)
