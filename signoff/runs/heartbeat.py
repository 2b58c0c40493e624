"""Tells other processes, through the database, that this one has workers."""

import logging
import threading
from uuid import uuid4

from signoff.runs.base_workers import BaseWorkers
from signoff.storage.database import Database
from signoff.storage.health import HEARTBEAT_SECONDS, Heartbeats

log = logging.getLogger("signoff")


class Heartbeat:
    def __init__(self, database: Database, workers: BaseWorkers) -> None:
        self._heartbeats, self._workers, self._process = Heartbeats(database), workers, uuid4().hex
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="signoff-pulse", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._closing.is_set():
            self._say(self._workers.count_alive(), self._workers.count_stuck())
            self._closing.wait(HEARTBEAT_SECONDS)
        self._say(0, 0)

    def _say(self, workers: int, stuck: int) -> None:
        try:
            self._heartbeats.beat(self._process, workers, stuck)
        except Exception:
            log.exception("The workers' pulse could not be stored")
