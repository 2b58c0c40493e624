"""Tells people that something waits, has waited too long, or has failed.

The collector stores notices, and a sender for each target sends them. Both run in the background
and learn of news from the index, so a decision knows nothing of them.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from signoff.config.settings import Settings
from signoff.desk.core import Core
from signoff.notifications.collector import Collector
from signoff.notifications.message import Writer
from signoff.notifications.sender import Sender
from signoff.notifications.targets import targets_of

LOOK_SECONDS = 1.0

log = logging.getLogger("signoff")


def start(core: Core, settings: Settings) -> None:
    """Notifies for as long as the desk is open. Raises `InvalidInput` for an unusable target."""
    collector, senders = assemble(core, settings)
    if senders:
        core.on_close(_Rounds(collector, senders).close)


def assemble(core: Core, settings: Settings) -> tuple[Collector, list[Sender]]:
    def titles() -> dict[str, str]:
        """Anew for each message, since another signoff.toml may be in force by then."""
        return {entry.name: entry.title for entry in core.catalog}

    writer = Writer(settings.url, titles, with_content=settings.notify_content)
    targets = targets_of(settings.notify.get_secret_value() if settings.notify else "")
    collector = Collector(core.database, settings.notify_overdue_minutes)
    return collector, [Sender(core.database, target, writer) for target in targets]


class _Rounds:
    """A thread for each sender, so that a target that hangs holds up no other."""

    def __init__(self, collector: Collector, senders: Sequence[Sender]) -> None:
        self._collector, self._closing = collector, threading.Event()
        self._calls = {sender: threading.Event() for sender in senders}
        self._threads = [threading.Thread(target=self._watch, name="signoff-lookout", daemon=True)]
        self._threads += [
            threading.Thread(target=self._carry, args=[each], name="signoff-courier", daemon=True)
            for each in senders
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Lets a message that is on its way arrive, so that the next start does not repeat it."""
        self._closing.set()
        self._wake_senders()
        for thread in self._threads:
            thread.join()

    def _watch(self) -> None:
        while not self._closing.wait(LOOK_SECONDS):
            # Couriers go after a whole look, so that what it found is one message.
            if _guarded(lambda now: self._collector.look(now, self._closing)):
                self._wake_senders()

    def _carry(self, sender: Sender) -> None:
        call = self._calls[sender]
        while call.wait():
            call.clear()
            if self._closing.is_set():
                return
            _guarded(sender.deliver)

    def _wake_senders(self) -> None:
        for call in self._calls.values():
            call.set()


def _guarded(step: Callable[[datetime], bool | None]) -> bool:
    try:
        return bool(step(datetime.now(UTC)))
    except Exception:
        log.exception("Notifications are held up")
        return True  # What is stored already can still be sent.
