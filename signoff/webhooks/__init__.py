"""Sends the outbox's events to the webhooks of signoff.toml, signed as Standard Webhooks.

It runs in the background and reads only the database, so no decision waits for a receiver.
"""

import logging
import os

from signoff.background import Every
from signoff.desk.core import Core
from signoff.errors import InvalidInput
from signoff.webhooks.receiver import Receiver
from signoff.webhooks.sender import Sender

POLL_SECONDS = 0.2
HELD_UP = "Webhooks are held up"

log = logging.getLogger("signoff")


def start(core: Core, *, needs_secrets: bool) -> None:
    """Sends for as long as the desk is open.

    Raises `InvalidInput` for an unusable secret, and with `needs_secrets` for a missing one.
    """
    for webhook in core.catalog.config.webhooks:
        if needs_secrets or os.environ.get(webhook.secret_from):
            Receiver(webhook)
    core.on_close(_Loops(core).close)


class _Loops:
    """A loop for each webhook, so that a receiver that hangs holds up no other."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._sending: dict[str, Every] = {}
        self._checked: set[tuple[str, str]] = set()
        self._following = Every(POLL_SECONDS * 2, self._start_new_senders, failure=HELD_UP)
        self._following.start(at_once=True)

    def close(self) -> None:
        """Lets the requests that are under way end, so that the next start does not repeat them."""
        self._following.close()  # First, since it may add a sender.
        for loop in self._sending.values():
            loop.closing.set()
        for loop in self._sending.values():
            loop.close()

    def _start_new_senders(self) -> None:
        """The desk's watcher keeps the signoff.toml in force up to date."""
        for webhook in self._core.catalog.config.webhooks:
            if (webhook.url, webhook.secret_from) in self._checked:
                continue
            try:
                Receiver(webhook)
                if webhook.url not in self._sending:
                    self._start(webhook.url)
            except InvalidInput as error:
                log.warning(f"{error} This process leaves that webhook's events to another.")
            self._checked.add((webhook.url, webhook.secret_from))

    def _start(self, url: str) -> None:
        sender = Sender(self._core, url)

        def send_all() -> None:
            while not loop.closing.is_set() and sender.send_next():
                pass

        loop = self._sending[url] = Every(POLL_SECONDS, send_all, failure=HELD_UP)
        loop.start(at_once=True)
