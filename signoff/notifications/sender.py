"""Sends one target its pending notices: in one message, not too often, until it arrives."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime, timedelta

from signoff.notifications.message import Writer
from signoff.notifications.targets import Target
from signoff.storage.database import Database
from signoff.storage.notices import Notices, Progress

# The pause after each message grows while news keeps coming, so an import makes only a few.
PAUSE_SECONDS = (5, 15, 45, 120, 300, 600)
# So much silence after a pause starts them over. A slow model's import has shorter gaps.
CALM_SECONDS = 120
RETRY_SECONDS = (2, 4, 8, 15, 30, 60, 120, 300)
CASES_SHOWN = 3

log = logging.getLogger("signoff")


class Sender:
    def __init__(
        self,
        database: Database,
        target: Target,
        writer: Writer,
        queues: Callable[[], Collection[str]],
    ) -> None:
        """`queues` gives those whose notices go to this target, with `NO_QUEUE` for the rest."""
        self._locks, self._notices = database.locks, Notices(database)
        self._target, self._writer, self._queues = target, writer, queues
        # Not stored: a restart often follows a repair, and should try at once.
        self._failures = 0
        self._failed_at: datetime | None = None

    def deliver(self, now: datetime) -> None:
        if _within(now, self._failed_at, _step(RETRY_SECONDS, self._failures)):
            return
        target, notices = self._target, self._notices
        with self._locks.attempt("courier", target.id) as held:  # Older versions use this name.
            if not held:
                return
            progress, last = notices.progress(target.id), notices.last()
            pause = _step(PAUSE_SECONDS, progress.streak)
            if last <= progress.through or _within(now, progress.sent_at, pause):
                return
            news = notices.news(progress.through, last, CASES_SHOWN, self._queues())
            if not news:
                notices.set_progress(target.id, replace(progress, through=last))
                return
            facts = {"target": target.number, "service": target.service}
            facts |= {each.kind: each.total for each in news}
            # A failure until it proves otherwise, so that an error too is followed by a wait.
            self._failures, self._failed_at = self._failures + 1, now
            if not target.send(self._writer.write(news)):
                facts["attempt"] = self._failures
                log.warning("A notification was not delivered", extra={"facts": facts})
                return
            streak = progress.streak if _within(now, progress.sent_at, pause + CALM_SECONDS) else 0
            notices.set_progress(target.id, Progress(last, now, streak + 1))
            self._failures, self._failed_at = 0, None
            log.info("A notification was delivered", extra={"facts": facts})


def _step(steps: tuple[int, ...], count: int) -> int:
    return steps[min(count, len(steps)) - 1] if count else 0


def _within(now: datetime, then: datetime | None, seconds: float) -> bool:
    """Either side of `then`, so that a clock which was set back silences nothing for long."""
    return then is not None and abs(now - then) < timedelta(seconds=seconds)
