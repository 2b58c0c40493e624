"""Tells other processes, through the database, that this one has workers."""

from contextlib import suppress
from uuid import uuid4

from signoff.background import Every
from signoff.errors import StorageError
from signoff.runs.base_workers import BaseWorkers
from signoff.storage.database import Database
from signoff.storage.health import HEARTBEAT_SECONDS, Heartbeats


class Heartbeat:
    def __init__(self, database: Database, workers: BaseWorkers) -> None:
        self._heartbeats, self._workers, self._process = Heartbeats(database), workers, uuid4().hex
        self._loop = Every(HEARTBEAT_SECONDS, self._beat, failure="A heartbeat could not be stored")
        self._loop.start(at_once=True)

    def close(self) -> None:
        self._loop.close()
        with suppress(StorageError):  # Then the others take it for gone once it falls silent.
            self._heartbeats.beat(self._process, 0, 0)

    def _beat(self) -> None:
        workers = self._workers
        self._heartbeats.beat(self._process, workers.count_alive(), workers.count_stuck())
