"""Fits someone's graph to the desk's database, and leaves their own object untouched."""

import copy
from collections.abc import Collection
from typing import Any

from signoff.catalog.persistence import persistence_of
from signoff.langgraph_support.graph_parts import Graph, with_subgraphs
from signoff.storage.checkpoints.saver import Allowed, StrictSerializer, is_temporary
from signoff.storage.database import Database


def attach(graph: Graph, database: Database, allowed_types: Collection[tuple[str, ...]]) -> Graph:
    """Raises if the database cannot keep the graph's data as the graph wants it kept."""
    wanted = persistence_of(graph)
    wanted.check()
    # `graph.copy()` would drop the allowlist, and compiling again the name and the breakpoints.
    attached = copy.copy(graph)
    attached.checkpointer = saver = copy.copy(database.saver)
    saver.serde = StrictSerializer(wanted.allowed | Allowed.of(allowed_types))
    keeps_its_own = wanted.store is not None and not is_temporary(database.store)
    attached.store = wanted.store if keeps_its_own else database.store
    return attached


def outline(graph: Graph) -> list[Any]:
    """What decides how its checkpoints are read."""
    wanted = persistence_of(graph)
    shapes = [
        [sorted(each.nodes), each.interrupt_before_nodes, each.interrupt_after_nodes]
        for each in with_subgraphs(graph)
    ]
    return [shapes, wanted.allowed.outline(), wanted.refusal]
