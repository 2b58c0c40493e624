"""Tells other processes, through the database, that this one has workers."""

import logging
import threading
from uuid import uuid4

from signoff.runs.base_workers import BaseWorkers
from signoff.storage.database import Database
from signoff.storage.health import HEARTBEAT_SECONDS, Heartbeats

log = logging.getLogger("signoff")


class Heartbeat:
    def __init__(self, database: Database, crew: BaseWorkers) -> None:
        self._vitals, self._crew, self._process = Heartbeats(database), crew, uuid4().hex
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="signoff-pulse", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._closing.is_set():
            self._say(self._crew.count_alive(), self._crew.count_stuck())
            self._closing.wait(HEARTBEAT_SECONDS)
        self._say(0, 0)

    def _say(self, workers: int, stuck: int) -> None:
        try:
            self._vitals.beat(self._process, workers, stuck)
        except Exception:
            log.exception("The workers' pulse could not be stored")
