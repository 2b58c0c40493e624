"""Other programs' threads that name no graph, grouped so that a person can name one for many,
and take that back."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from signoff.catalog.catalog import Catalog
from signoff.domain.threads import ThreadSummary, UnknownGraph
from signoff.engines.local.shapes import fits
from signoff.errors import Conflict
from signoff.storage import unknown_graphs as stored
from signoff.storage.database import Database
from signoff.storage.rows import Shape

SHOWN = 20
# Each thread has its own line in the history, and those of one act follow closely.
_ONE_ACT = timedelta(seconds=1)


@dataclass(frozen=True)
class Assignment:
    """The threads that one person gave to a graph at once, with nothing decided or run under it."""

    graph: str
    by: str
    at: datetime
    threads: list[ThreadSummary]


def groups(catalog: Catalog, database: Database) -> list[UnknownGraph]:
    return [
        UnknownGraph(
            key=key,
            waits_at=shapes[0][0].waits_at,
            suggestions=_fitting(catalog, shapes[0][0]),
            count=sum(count for _, count in shapes),
            threads=stored.with_shapes(database, [shape for shape, _ in shapes], SHOWN),
        )
        for key, shapes in _alike(catalog, database).items()
    ]


def assign(
    catalog: Catalog, database: Database, key: str, graph: str, thread_id: str | None, by: str
) -> list[str]:
    shapes = [shape for shape, _ in _alike(catalog, database).get(key, [])]
    if shapes and graph not in _fitting(catalog, shapes[0]):
        raise Conflict(f"The graph {catalog[graph].name!r} cannot have written these threads.")
    if not (assigned := stored.assign(database, shapes, thread_id, graph, by)):
        raise Conflict("These threads have been assigned already, or have changed.")
    return assigned


def reversible(database: Database) -> list[Assignment]:
    """The last first."""
    found: list[Assignment] = []
    later = None
    for thread, by, at in stored.reversible(database):
        if (
            not later
            or later - at > _ONE_ACT
            or (found[-1].graph, found[-1].by) != (thread.graph, by)
        ):
            found.append(Assignment(thread.graph, by, at, []))
        found[-1].threads.append(thread)
        later = at
    return found


def take_back(database: Database, graph: str, thread_ids: list[str], by: str) -> list[str]:
    if not (taken := stored.take_back(database, set(thread_ids), graph, by)):
        raise Conflict(
            "This can no longer be taken back: something was decided or run under it, "
            "or it has been taken back already."
        )
    return taken


def _alike(catalog: Catalog, database: Database) -> dict[str, list[tuple[Shape, int]]]:
    """Threads are alike if they wait at the same nodes and the same graphs fit them."""
    found: dict[str, list[tuple[Shape, int]]] = {}
    for shape, count in stored.count_by_shape(database):
        likeness = json.dumps([shape.waits_at, _fitting(catalog, shape)])
        key = hashlib.sha256(likeness.encode()).hexdigest()[:16]
        found.setdefault(key, []).append((shape, count))
    return found


def _fitting(catalog: Catalog, shape: Shape) -> list[str]:
    return [entry.name for entry in catalog if not entry.error and fits(shape, entry.graph)]
