"""Tells people that something waits, has waited too long, or has failed.

The collector stores notices, and a sender for each target sends them. Both run in the background
and read only the database, so a decision knows nothing of them.
"""

import threading
from datetime import UTC, datetime
from functools import partial

from signoff.background import Every
from signoff.config.settings import Settings
from signoff.desk.core import Core
from signoff.notifications.collector import Collector
from signoff.notifications.message import Writer
from signoff.notifications.routing import Senders
from signoff.notifications.sender import Sender

COLLECT_SECONDS = 1.0
HELD_UP = "Notifications are held up"


def start(core: Core, settings: Settings) -> None:
    """Notifies for as long as the desk is open. Raises `InvalidInput` for an unusable target."""
    collector, senders = assemble(core, settings)
    if senders.current() or core.catalog.config.queues:
        core.on_close(_Loops(collector, senders).close)


def assemble(core: Core, settings: Settings) -> tuple[Collector, Senders]:
    def titles() -> dict[str, str]:
        """Anew for each message, since another signoff.toml may be in force by then."""
        return {entry.name: entry.title for entry in core.catalog.all()}

    writer = Writer(settings.url, titles, with_content=settings.notify_content)
    general = settings.notify.get_secret_value() if settings.notify else ""
    collector = Collector(core.database, settings.notify_overdue_minutes)
    return collector, Senders(core, general, writer)


class _Loops:
    """A loop for each sender, so that a target that hangs holds up no other."""

    def __init__(self, collector: Collector, senders: Senders) -> None:
        self._collector, self._senders = collector, senders
        self._due: dict[Sender, threading.Event] = {}
        self._sending: list[Every] = []
        self._collecting = Every(COLLECT_SECONDS, self._collect, failure=HELD_UP)
        self._collecting.start()

    def close(self) -> None:
        """Lets a message that is on its way arrive, so that the next start does not repeat it."""
        self._collecting.close()  # First, since it may add a sender.
        for loop in self._sending:
            loop.closing.set()
        self._wake_senders()
        for loop in self._sending:
            loop.close()

    def _collect(self) -> None:
        # Senders wait until the collector is done, so that all it found is one message.
        may_send = True  # If it fails, what is stored already can still be sent.
        try:
            self._start_new_senders()
            if self._due:
                may_send = self._collector.look(datetime.now(UTC), self._collecting.closing)
        finally:
            if may_send:
                self._wake_senders()

    def _start_new_senders(self) -> None:
        for sender in self._senders.current():
            if sender not in self._due:
                self._due[sender] = threading.Event()
                self._sending.append(Every(0, partial(self._send, sender), failure=HELD_UP))
                self._sending[-1].start()

    def _send(self, sender: Sender) -> None:
        self._due[sender].wait()
        self._due[sender].clear()
        if not self._collecting.closing.is_set():
            sender.deliver(datetime.now(UTC))

    def _wake_senders(self) -> None:
        for due in self._due.values():
            due.set()
