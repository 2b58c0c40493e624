"""A thread's graph and settings, which another program may change with every run of its own."""

from dataclasses import replace
from typing import Any

from signoff.catalog.catalog import BUILT_IN, is_built_in
from signoff.storage.checkpoints import revisions
from signoff.storage.checkpoints.lineage import Lineage
from signoff.storage.database import Database
from signoff.storage.outside_changes import OutsideChanges
from signoff.storage.queries import Queries
from signoff.storage.rows import UNASSIGNED, Stamp, ThreadConfig
from signoff.storage.visibility import EVERYTHING, Visibility

OURS = "signoff_run"
"""In the metadata of every checkpoint that Signoff writes."""
TURN = "signoff_turn"
"""In the metadata of the run that brings a later message: that turn's id."""
BEFORE_TURN = "signoff_before_turn"
"""The same, in that of a checkpoint which only clears the way for that run."""
FILLS_TODAY = "signoff_fills_today"
"""In a stored `configurable`, and given to no run: whether each turn gets its own `today`."""

# Written into a checkpoint's metadata by LangGraph or by the desk, not by a thread's own program.
RESERVED = {
    *("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map"),
    *("source", "step", "parents", "run_id", "graph_id", "decision_id", OURS),
    *("signoff_decision", "signoff_decisions", TURN, BEFORE_TURN, FILLS_TODAY, BUILT_IN),
}


class ThreadConfigs:
    def __init__(self, database: Database) -> None:
        self._lineage = Lineage(database)

    def current(
        self, known: ThreadConfig, revision: str, root: Stamp | None = None
    ) -> ThreadConfig:
        """As of the thread's newest checkpoint. `root` is its newest one outside subgraphs."""
        head = revisions.head(revision)
        if not head or head == known.as_of:
            return known
        newest = root if root and root.id == head else self._lineage.get(known.id, head)
        if newest is None:  # It was deleted this instant.
            return known
        if newest.metadata.get(OURS) and newest.metadata.get("graph_id") == known.graph:
            return replace(known, as_of=head)
        if newest.namespace:
            root = root or self._lineage.newest_root(known.id)
        root = root if root and newest.namespace else newest
        metadata, last_run = self._inherited(known.id, root)
        if newest.namespace:
            metadata |= self._changed_inside(known.id, newest)
        is_reused = self._is_reused(known)
        graph = metadata.get("graph_id")
        if not isinstance(graph, str):
            graph = self._earlier_graph(known, last_run, is_reused)
        return ThreadConfig(
            id=known.id,
            graph=graph,
            owner=None if is_reused else known.owner,
            owner_from_file=known.owner_from_file,
            # LangGraph copies the scalars of `configurable` into the metadata, and keeps no more.
            configurable=_scalars(metadata),
            context_from=None,
            contexts_given=known.contexts_given,
            as_of=head,
        )

    def _inherited(self, thread_id: str, stamp: Stamp) -> tuple[dict[str, Any], Stamp]:
        """A fork or an update keeps what it does not name. Also gives the checkpoint behind it."""
        metadata = dict(stamp.metadata)
        while stamp.metadata.get("source") in ("fork", "update") and stamp.parent:
            if (parent := self._lineage.get(thread_id, stamp.parent)) is None:
                break
            stamp, metadata = parent, parent.metadata | metadata
        return metadata, stamp

    def _changed_inside(self, thread_id: str, newest: Stamp) -> dict[str, Any]:
        """A subgraph may have settings of its own, so only a change in them is the program's."""
        first = self._lineage.first(thread_id, newest.namespace) or newest
        found = _scalars(newest.metadata).items()
        return {key: value for key, value in found if first.metadata.get(key) != value}

    def _is_reused(self, known: ThreadConfig) -> bool:
        """Whether the thread was deleted, and another has its id."""
        first = self._lineage.first(known.id) if known.as_of else None
        return first is not None and first.id > (known.as_of or "")

    def _earlier_graph(self, known: ThreadConfig, last_run: Stamp, is_reused: bool) -> str:
        named = self._lineage.last_with_graph(known.id, last_run.id)
        if named and isinstance(graph := named.metadata["graph_id"], str):
            return graph
        return UNASSIGNED if is_reused else known.graph  # A graph is never guessed.


def uses_built_in(database: Database, graph: str, visible: Visibility = EVERYTHING) -> bool:
    """Whether it has threads. Only the latest of that name are looked at, for speed."""
    latest = [each.id for each in Queries(database).threads(None, graph, None, 50, 0, visible)]
    configs = OutsideChanges(database).thread_configs(latest) if latest else {}
    return any(map(is_built_in, configs.values()))


def for_graph(configurable: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in configurable.items() if key not in (FILLS_TODAY, BUILT_IN)}


def _scalars(metadata: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in metadata.items()
        if key not in RESERVED and isinstance(value, str | int | float)
    }
