"""Brings the index up to date with what other programs wrote to the checkpoints."""

import logging
import time
from dataclasses import replace
from typing import Any

from signoff.catalog import Catalog
from signoff.conversation import first_words
from signoff.runs import glance
from signoff.runs.engine import RESERVED, Engine
from signoff.runs.seam import Watch
from signoff.storage import marks
from signoff.storage.database import Database
from signoff.storage.queries import Queries
from signoff.storage.rows import UNASSIGNED, Head, Origin, Outlook, Sighting
from signoff.storage.saver import load_loosely
from signoff.storage.sightings import Sightings

SWEEP_SECONDS = 60.0
# Threads in one transaction: a decision waits for the one that is under way.
BATCH = 500

log = logging.getLogger("signoff")


class Watcher(Watch):
    seconds_between: float = 0.5
    sees_every_change = True

    def __init__(
        self, catalog: Catalog, engine: Engine, database: Database, assume_graph: str | None
    ) -> None:
        super().__init__()
        self._catalog, self._engine, self._assumed = catalog, engine, assume_graph
        self._queries, self._sightings = Queries(database), Sightings(database)
        self._of_other_graphs: dict[str, str] = {}
        self._cursor: marks.Cursor | None = None
        self._next_sweep = 0.0

    def sweep_soon(self) -> None:
        self._next_sweep = 0.0

    def sweep(self) -> None:
        self._next_sweep = time.monotonic() + SWEEP_SECONDS
        self._look(everywhere=True)

    def follow(self) -> None:
        if time.monotonic() > self._next_sweep:
            self.sweep()
        else:
            self._look(everywhere=False)

    def _look(self, *, everywhere: bool) -> None:
        with self._sweeping:
            if self._cursor is None:
                self._notice_new_code()
            began = time.monotonic()
            found, cursor = self._queries.changed(None if everywhere else self._cursor)
            if not everywhere:  # Postgres scans its tables for this, which gets slow as they grow.
                self.seconds_between = min(max(20 * (time.monotonic() - began), 0.5), 10)
            changed = [id for id, mark in found if self._of_other_graphs.get(id) != mark]
            self._observe_all(changed, BATCH)
            self._cursor = cursor

    def observe(self, *thread_ids: str) -> None:
        known = self._sightings.origins(thread_ids)
        heads = self._sightings.heads(thread_ids)
        seen = (self._sight(id, known.get(id), heads.get(id)) for id in thread_ids)
        self._sightings.record([sighting for sighting in seen if sighting])

    def _sight(self, thread_id: str, origin: Origin | None, head: Head | None) -> Sighting | None:
        if head is None:  # Its own program deleted it.
            gone = Outlook(mark=marks.NO_CHECKPOINTS, status="cancelled", items=[])
            return Sighting(origin, gone) if origin else None
        if origin is None or origin.graph == UNASSIGNED:
            origin = _origin(thread_id, head.metadata)
        if origin.graph == UNASSIGNED:
            unassigned = _unassigned(origin, head)
            assumed = self._assumed and self._catalog[self._assumed]
            if not (assumed and unassigned.shape and glance.fits(unassigned.shape, assumed.graph)):
                return unassigned
            origin = replace(origin, graph=assumed.name)
        if not self._catalog.can_load(origin.graph):  # Left to a process that has it.
            self._of_other_graphs[thread_id] = head.mark
            return None
        now = self._engine.glance(origin, head) or self._engine.read(origin, head.mark)
        owner = now.field("owner")
        # Its context is gone, but a graph with owners keeps that much in its state.
        if (
            origin.owner is None
            and isinstance(owner, str)
            and "owner" in self._catalog[origin.graph].context_fields
        ):
            origin = replace(origin, owner=owner)
            now.pauses = [replace(item, owner=owner) for item in now.pauses]
        return Sighting(origin, now.outlook(now.trouble), first_words(now.values) or "")

    def _notice_new_code(self) -> None:
        """A renamed node or a newly allowed type changes what the same checkpoints mean."""
        in_use = filter(self._catalog.can_load, self._sightings.graphs_in_use())
        self._sightings.note_outlines({name: self._engine.outline(name) for name in in_use})
        if self._assumed:
            self._sightings.forget_marks(UNASSIGNED)


def _origin(thread_id: str, metadata: dict[str, Any]) -> Origin:
    """Another program's thread has a graph only if it names one. A graph is never guessed."""
    graph = metadata.get("graph_id")
    # LangGraph copies the scalars of `configurable` into the metadata, and keeps no more.
    configurable = {
        key: value
        for key, value in metadata.items()
        if key not in RESERVED and isinstance(value, str | int | float)
    }
    return Origin(
        id=thread_id,
        graph=graph if isinstance(graph, str) else UNASSIGNED,
        configurable=configurable,
    )


def _unassigned(origin: Origin, head: Head) -> Sighting:
    try:
        checkpoint = head.load(load_loosely)
        shape, words = glance.shape_of(checkpoint, head), glance.words_of(checkpoint, head)
    except Exception as error:  # Encrypted or pickled, perhaps. It must not hide the others.
        log.warning("Thread %s cannot be read", origin.id, exc_info=error)
        return Sighting(origin, Outlook(mark=head.mark, status="done", items=[]))
    outlook = Outlook(mark=head.mark, status="waiting" if shape.waits_at else "done", items=[])
    return Sighting(origin, outlook, words, shape)
