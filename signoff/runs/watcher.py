"""Brings the index up to date with what other programs wrote to the checkpoints."""

import logging
import threading
import time
from datetime import UTC, datetime

from signoff.catalog import Catalog
from signoff.conversation import first_words
from signoff.runs.engine import RESERVED, Engine
from signoff.storage import marks
from signoff.storage.database import Database
from signoff.storage.ledger import Ledger
from signoff.storage.queries import Queries
from signoff.storage.rows import Origin, Outlook

FOLLOW_SECONDS = 0.5
SWEEP_SECONDS = 60.0

log = logging.getLogger("signoff")


class Watcher:
    def __init__(self, catalog: Catalog, engine: Engine, database: Database, watch: bool) -> None:
        self._catalog, self._engine = catalog, engine
        self._queries, self._ledger = Queries(database), Ledger(database)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="signoff-watcher", daemon=True)
        if watch:
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def sweep(self, since: marks.Cursor | None = None) -> marks.Cursor:
        changed, cursor = self._queries.changed(since)
        for thread_id in changed:
            if self._closing.is_set():
                break
            self.observe(thread_id)
        return cursor

    def observe(self, thread_id: str) -> None:
        stored = self._queries.thread(thread_id)
        if stored and stored.indexed:
            return
        origin = stored.origin if stored else self._adopt(thread_id)
        if origin is None or not self._catalog.can_load(origin.graph):
            return  # Left to a process that has its graph.
        now = self._engine.read(origin)
        outlook, text = now.outlook(now.trouble), first_words(now.values) or ""
        if now.mark == marks.NO_CHECKPOINTS:  # Its own program deleted it.
            outlook = Outlook(mark=now.mark, status="cancelled", items=[])
        self._ledger.observe(origin, outlook, text, datetime.now(UTC))

    def _adopt(self, thread_id: str) -> Origin | None:
        """Another program's thread, if it names its graph. A graph is never guessed."""
        metadata = self._queries.metadata(thread_id)
        graph = metadata.get("graph_id")
        if not isinstance(graph, str) or graph not in self._catalog:
            return None
        # LangGraph copies the scalars of `configurable` into the metadata, and keeps no more.
        configurable = {
            key: value
            for key, value in metadata.items()
            if key not in RESERVED and isinstance(value, str | int | float)
        }
        return Origin(id=thread_id, graph=graph, configurable=configurable)

    def _watch(self) -> None:
        cursor, swept = None, time.monotonic()
        while not self._closing.wait(FOLLOW_SECONDS):
            if time.monotonic() - swept > SWEEP_SECONDS:
                cursor, swept = None, time.monotonic()
            try:
                cursor = self.sweep(cursor)
            except Exception:
                log.exception("The index could not be brought up to date")
