"""Finds new or overdue items and failed threads, and stores a notice for each."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta

from signoff.storage.database import Database
from signoff.storage.notices import Notices

# A question that follows a reviewer's own act is most likely on their screen already.
ON_SCREEN_FOR = timedelta(minutes=5)
SWEEP = timedelta(hours=1)
# A failure is stamped before it is committed, and perhaps by another machine's clock.
_SLACK = timedelta(minutes=1)
# Between batches, so that another process's writer finds the database free.
_PAUSE_SECONDS = 0.02
_CENTURY_MINUTES = 100 * 365 * 24 * 60


class Collector:
    def __init__(self, database: Database, overdue_minutes: float) -> None:
        self._locks, self._notices = database.locks, Notices(database)
        self._overdue = timedelta(minutes=min(overdue_minutes, _CENTURY_MINUTES))
        self._collected_at: datetime | None = None
        self._swept_at: datetime | None = None

    def look(self, now: datetime, closing: threading.Event) -> bool:
        """Stores all that is new. False if another process is doing so."""

        def drain(batch: Callable[[], bool]) -> None:
            while not closing.is_set() and batch():
                closing.wait(_PAUSE_SECONDS)

        notices = self._notices
        with self._locks.attempt("lookout", "notices") as held:  # Older versions use this name.
            if not held:
                return False
            if self._swept_at is None or abs(now - self._swept_at) > SWEEP:
                after: int | None = 0
                while after is not None and not closing.wait(_PAUSE_SECONDS if after else 0):
                    after = notices.drop_spent(after)
                self._swept_at, self._collected_at = now, None
            changed_since = self._collected_at and self._collected_at - _SLACK
            drain(lambda: notices.add_failed(changed_since))
            if self._overdue:
                drain(lambda: notices.add_overdue(now - self._overdue, now - ON_SCREEN_FOR))
            drain(lambda: notices.add_waiting(now - ON_SCREEN_FOR))
            self._collected_at = now
        return True
