"""Fits someone's graph to the desk's database, and leaves their own object untouched."""

import copy
import inspect
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from langgraph._internal._serde import build_serde_allowlist
from langgraph.pregel import Pregel
from langgraph.pregel._loop import PregelLoop

from signoff.catalog import Graph
from signoff.storage.database import Database

_HOOKS = ("wrap_model_call", "wrap_tool_call")


class _NothingToSave:
    def result(self) -> None:
        pass

    def __await__(self) -> Iterator[None]:
        return iter(())


# With durability="sync", LangGraph waits for a save even in a subgraph that was compiled with
# checkpointer=False, and raises because there is none.
if not hasattr(PregelLoop, "_put_checkpoint_fut"):
    PregelLoop._put_checkpoint_fut = _NothingToSave()  # type: ignore[assignment]


def attach(graph: Graph, database: Database, allowed_types: Collection[tuple[str, ...]]) -> Graph:
    # `graph.copy()` would drop the allowlist, and compiling again the name and the breakpoints.
    attached = copy.copy(graph)
    allowed = {*allowed_types}.union(*map(_declared_types, with_subgraphs(graph)))
    attached.checkpointer = database.saver.with_allowlist(allowed)
    attached.store = database.store
    return attached


def outline(graph: Graph) -> list[Any]:
    """What decides how its checkpoints are read."""
    return [
        [
            sorted(each.nodes),
            each.interrupt_before_nodes,
            each.interrupt_after_nodes,
            sorted(_declared_types(each)),
        ]
        for each in with_subgraphs(graph)
    ]


def needs_event_loop(graph: Graph) -> bool:
    """Whether any part of the graph is async only.

    The others run without a loop, where LangGraph lets a failing node's siblings finish and keeps
    their work. On a loop it abandons them in mid-run.
    """
    return any(_async_only(part) for each in with_subgraphs(graph) for part in _parts(each))


def with_subgraphs(graph: Graph) -> list[Graph]:
    return [graph, *(g for _, g in graph.get_subgraphs(recurse=True) if isinstance(g, Pregel))]


def _declared_types(graph: Graph) -> set[tuple[str, ...]]:
    schemas = [graph.context_schema]
    if builder := getattr(graph, "builder", None):
        schemas += [*builder.schemas, *(node.input_schema for node in builder.nodes.values())]
    return build_serde_allowlist(schemas=[s for s in schemas if s], channels=graph.channels)


def _parts(graph: Graph) -> Iterator[Any]:
    for node in graph.nodes.values():
        yield node.bound
        yield from getattr(node.bound, "steps", ())
        yield from getattr(node.bound, "tools_by_name", {}).values()
    for branches in getattr(getattr(graph, "builder", None), "branches", {}).values():
        yield from (branch.path for branch in branches.values())


def _async_only(part: Any) -> bool:
    is_async = getattr(part, "afunc", None) or getattr(part, "coroutine", None)
    if is_async and getattr(part, "func", None) is None:
        return True
    # An agent's nodes come in both kinds, and keep its middleware in their closures.
    held = _held_by([getattr(part, "afunc", None), getattr(part, "_awrap_tool_call", None)])
    return any(
        _overrides(each, f"a{hook}") and not _overrides(each, hook)
        for each in held
        for hook in _HOOKS
    )


def _held_by(values: list[Any]) -> Iterator[Any]:
    """The objects whose methods these functions have closed over."""
    seen = set()
    while values:
        value = values.pop()
        if inspect.ismethod(value):
            yield value.__self__
        elif inspect.isfunction(value) and value not in seen:
            seen.add(value)
            values.append(getattr(value, "__wrapped__", None))
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # An empty cell.
                    values.append(cell.cell_contents)


def _overrides(middleware: Any, hook: str) -> bool:
    return sum(hook in vars(each) for each in type(middleware).__mro__) > 1
