"""Tells people that something waits, has waited too long, or has failed.

The collector stores notices, and a sender for each target sends them. Both run in the background
and read only the database, so a decision knows nothing of them.
"""

import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from signoff.background import Every
from signoff.config.settings import Settings
from signoff.desk.core import Core
from signoff.notifications.collector import Collector
from signoff.notifications.message import Writer
from signoff.notifications.sender import Sender
from signoff.notifications.targets import targets_of

COLLECT_SECONDS = 1.0
HELD_UP = "Notifications are held up"


def start(core: Core, settings: Settings) -> None:
    """Notifies for as long as the desk is open. Raises `InvalidInput` for an unusable target."""
    collector, senders = assemble(core, settings)
    if senders:
        core.on_close(_Loops(collector, senders).close)


def assemble(core: Core, settings: Settings) -> tuple[Collector, list[Sender]]:
    def titles() -> dict[str, str]:
        """Anew for each message, since another signoff.toml may be in force by then."""
        return {entry.name: entry.title for entry in core.catalog}

    writer = Writer(settings.url, titles, with_content=settings.notify_content)
    targets = targets_of(settings.notify.get_secret_value() if settings.notify else "")
    collector = Collector(core.database, settings.notify_overdue_minutes)
    return collector, [Sender(core.database, target, writer) for target in targets]


class _Loops:
    """A loop for each sender, so that a target that hangs holds up no other."""

    def __init__(self, collector: Collector, senders: Sequence[Sender]) -> None:
        self._collector = collector
        self._due = {sender: threading.Event() for sender in senders}
        self._loops = [Every(COLLECT_SECONDS, self._collect, failure=HELD_UP)] + [
            Every(0, partial(self._send, sender), failure=HELD_UP) for sender in senders
        ]
        for loop in self._loops:
            loop.start()

    def close(self) -> None:
        """Lets a message that is on its way arrive, so that the next start does not repeat it."""
        for loop in self._loops:
            loop.closing.set()
        self._wake_senders()
        for loop in self._loops:
            loop.close()

    def _collect(self) -> None:
        # Senders wait until the collector is done, so that all it found is one message.
        may_send = True  # If it fails, what is stored already can still be sent.
        try:
            may_send = self._collector.look(datetime.now(UTC), self._loops[0].closing)
        finally:
            if may_send:
                self._wake_senders()

    def _send(self, sender: Sender) -> None:
        self._due[sender].wait()
        self._due[sender].clear()
        if not self._loops[0].closing.is_set():
            sender.deliver(datetime.now(UTC))

    def _wake_senders(self) -> None:
        for due in self._due.values():
            due.set()
