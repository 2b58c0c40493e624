"""Sends one webhook its pending events: at least once, and in order for each thread."""

import logging
import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from signoff.desk.core import Core
from signoff.storage.deliveries import Deliveries, Delivery, Failure
from signoff.webhooks.receiver import Receiver

AT_ONCE = 16
RETRY_SECONDS = (1, 2, 5, 10, 20, 40, 60, 120, 300, 600, 1800, 3600)
GIVE_UP_AFTER = timedelta(days=3)

log = logging.getLogger("signoff")


def _now() -> datetime:
    return datetime.now(UTC)


class Sender:
    def __init__(self, core: Core, url: str, clock: Callable[[], datetime] = _now) -> None:
        self._core, self._url, self._clock = core, url, clock
        self._deliveries = Deliveries(core.database)
        self._deliveries.make_due(url, clock())  # A restart often follows a repair.

    def send_next(self) -> bool:
        """Tries a few that are due, and says whether there were any."""
        core, url = self._core, self._url
        if not self._deliveries.due(url, self._clock(), 1):
            return False
        core.config.refresh()  # A webhook that the operator has withdrawn gets nothing more.
        webhook = next((each for each in core.catalog.config.webhooks if each.url == url), None)
        if webhook is None or not os.environ.get(webhook.secret_from):
            return False
        with core.database.locks.attempt("webhook", url) as is_ours:
            due = self._deliveries.due(url, self._clock(), AT_ONCE) if is_ours else []
            if not due:
                return False
            errors, now = Receiver(webhook).post([each.event for each in due]), self._clock()
            failed = [(each, error) for each, error in zip(due, errors, strict=True) if error]
            failures = {each.id: Failure(error, _next_try(each, now)) for each, error in failed}
            self._deliveries.settle(due, failures, now)
        for each, error in failed:
            facts = {"host": webhook.host, "id": each.event.id, "attempt": each.attempts + 1}
            said = "was not delivered" if failures[each.id].again_at else "was given up"
            log.warning(f"A webhook's event {said}", extra={"facts": facts | {"why": error}})
        return True


def _next_try(delivery: Delivery, now: datetime) -> datetime | None:
    if now - (delivery.failing_since or now) >= GIVE_UP_AFTER:
        return None
    return now + timedelta(seconds=RETRY_SECONDS[min(delivery.attempts, len(RETRY_SECONDS) - 1)])
