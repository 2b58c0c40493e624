"""Other programs' threads whose graph is unknown. An admin names it, and can take that back."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from signoff.catalog.catalog import Catalog
from signoff.desk.core import Core
from signoff.domain.threads import ThreadSummary, UnknownGraph
from signoff.engines.local.graph_shapes import fits
from signoff.errors import Conflict
from signoff.storage import unknown_graphs as stored
from signoff.storage.rows import Shape
from signoff.storage.visibility import EVERYTHING, Visibility

SHOWN = 20
# Each thread has its own event in the history, and those of one act follow closely.
_ONE_ACT = timedelta(seconds=1)


@dataclass(frozen=True)
class Assignment:
    """Threads whose graph one person named at once, with nothing decided or run since."""

    graph: str
    by: str
    at: datetime
    threads: list[ThreadSummary]


def groups(core: Core, visible: Visibility) -> list[UnknownGraph]:
    return [
        UnknownGraph(
            key=key,
            waits_at=shapes[0][0].waits_at,
            suggestions=_fitting(core.catalog, shapes[0][0]),
            count=sum(count for _, count in shapes),
            threads=stored.with_shapes(core.database, [each for each, _ in shapes], SHOWN, visible),
        )
        for key, shapes in _alike(core, visible).items()
    ]


def name_graph(core: Core, key: str, graph: str, thread_id: str | None, by: str) -> int:
    shapes = [shape for shape, _ in _alike(core).get(key, [])]
    if shapes and graph not in _fitting(core.catalog, shapes[0]):
        raise Conflict(f"The graph {core.catalog[graph].name!r} cannot have written these threads.")
    if not (named := stored.assign(core.database, shapes, thread_id, graph, by)):
        raise Conflict("These threads have been assigned already, or have changed.")
    _index_anew(core, named)
    return len(named)


def reversible(core: Core) -> list[Assignment]:
    """The last first."""
    found: list[Assignment] = []
    later = None
    for thread, by, at in stored.reversible(core.database):
        follows_closely = later and later - at <= _ONE_ACT
        if not follows_closely or (found[-1].graph, found[-1].by) != (thread.graph, by):
            found.append(Assignment(thread.graph, by, at, []))
        found[-1].threads.append(thread)
        later = at
    return found


def take_back(core: Core, graph: str, thread_ids: list[str], by: str) -> int:
    if not (taken := stored.take_back(core.database, set(thread_ids), graph, by)):
        raise Conflict(
            "This can no longer be taken back: something was decided or run under it, "
            "or it has been taken back already."
        )
    _index_anew(core, taken)
    return len(taken)


def _index_anew(core: Core, thread_ids: list[str]) -> None:
    """A page's worth at once, and the rest in the background."""
    core.watcher.observe(*thread_ids[:SHOWN])
    core.watcher.sweep_soon()


def _alike(core: Core, visible: Visibility = EVERYTHING) -> dict[str, list[tuple[Shape, int]]]:
    """Threads are alike if they wait at the same nodes and the same graphs fit them."""
    found: dict[str, list[tuple[Shape, int]]] = {}
    for shape, count in stored.count_by_shape(core.database, visible):
        likeness = json.dumps([shape.waits_at, _fitting(core.catalog, shape)])
        key = hashlib.sha256(likeness.encode()).hexdigest()[:16]
        found.setdefault(key, []).append((shape, count))
    return found


def _fitting(catalog: Catalog, shape: Shape) -> list[str]:
    return [entry.name for entry in catalog if not entry.error and fits(shape, entry.graph)]
