"""Tells other processes, through the database, that this one has workers."""

import logging
import threading
from collections.abc import Callable
from uuid import uuid4

from signoff.storage.database import Database
from signoff.storage.vitals import PULSE_SECONDS, Vitals

log = logging.getLogger("signoff")


class Pulse:
    def __init__(self, database: Database, count_workers: Callable[[], int]) -> None:
        self._vitals, self._count, self._process = Vitals(database), count_workers, uuid4().hex
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="signoff-pulse", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _beat(self) -> None:
        self._say(self._count())
        while not self._closing.wait(PULSE_SECONDS):
            self._say(self._count())
        self._say(0)

    def _say(self, workers: int) -> None:
        try:
            self._vitals.beat(self._process, workers)
        except Exception:
            log.exception("The workers' pulse could not be stored")
