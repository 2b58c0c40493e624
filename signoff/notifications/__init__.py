"""Tells people that something waits, has waited too long, or has failed.

The lookout stores notices, and a courier for each target sends them. Both run in the background
and learn of news from the index, so a decision knows nothing of them.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from signoff.config.settings import Settings
from signoff.desk.desk import Desk
from signoff.notifications.collector import Collector
from signoff.notifications.message import Writer
from signoff.notifications.sender import Sender
from signoff.notifications.targets import targets_of

LOOK_SECONDS = 1.0

log = logging.getLogger("signoff")


def start(desk: Desk, settings: Settings) -> None:
    """Notifies for as long as the desk is open. Raises `InvalidInput` for an unusable target."""
    lookout, couriers = assemble(desk, settings)
    if couriers:
        desk._parts.callback(_Rounds(lookout, couriers).close)


def assemble(desk: Desk, settings: Settings) -> tuple[Collector, list[Sender]]:
    def titles() -> dict[str, str]:
        """Anew for each message, since another signoff.toml may be in force by then."""
        return {entry.name: entry.title for entry in desk._catalog}

    writer = Writer(settings.url, titles, with_content=settings.notify_content)
    targets = targets_of(settings.notify.get_secret_value() if settings.notify else "")
    lookout = Collector(desk._database, settings.notify_overdue_minutes)
    return lookout, [Sender(desk._database, target, writer) for target in targets]


class _Rounds:
    """A thread for each courier, so that a target that hangs holds up no other."""

    def __init__(self, lookout: Collector, couriers: Sequence[Sender]) -> None:
        self._lookout, self._closing = lookout, threading.Event()
        self._calls = {courier: threading.Event() for courier in couriers}
        self._threads = [threading.Thread(target=self._watch, name="signoff-lookout", daemon=True)]
        self._threads += [
            threading.Thread(target=self._carry, args=[each], name="signoff-courier", daemon=True)
            for each in couriers
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Lets a message that is on its way arrive, so that the next start does not repeat it."""
        self._closing.set()
        self._call_couriers()
        for thread in self._threads:
            thread.join()

    def _watch(self) -> None:
        while not self._closing.wait(LOOK_SECONDS):
            # Couriers go after a whole look, so that what it found is one message.
            if _guarded(lambda now: self._lookout.look(now, self._closing)):
                self._call_couriers()

    def _carry(self, courier: Sender) -> None:
        call = self._calls[courier]
        while call.wait():
            call.clear()
            if self._closing.is_set():
                return
            _guarded(courier.deliver)

    def _call_couriers(self) -> None:
        for call in self._calls.values():
            call.set()


def _guarded(step: Callable[[datetime], bool | None]) -> bool:
    try:
        return bool(step(datetime.now(UTC)))
    except Exception:
        log.exception("Notifications are held up")
        return True  # What is stored already can still be sent.
