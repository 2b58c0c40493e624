"""Fits someone's graph to the desk's database, and leaves their own object untouched."""

import copy
from collections.abc import Collection, Iterator
from typing import Any

from langgraph._internal._serde import build_serde_allowlist
from langgraph.pregel import Pregel
from langgraph.pregel._loop import PregelLoop

from signoff.catalog import Graph
from signoff.storage.database import Database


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
    allowed = {*allowed_types}.union(*map(_declared_types, _with_subgraphs(graph)))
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
        for each in _with_subgraphs(graph)
    ]


def needs_event_loop(graph: Graph) -> bool:
    """Whether any part of the graph is async only.

    The others run without a loop, where LangGraph lets a failing node's siblings finish and keeps
    their work. On a loop it abandons them in mid-run.
    """
    return any(_async_only(part) for each in _with_subgraphs(graph) for part in _parts(each))


def _with_subgraphs(graph: Graph) -> list[Graph]:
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
    return bool(is_async) and getattr(part, "func", None) is None
