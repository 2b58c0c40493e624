"""Which targets are told of which queue, by the signoff.toml that is in force."""

import logging
import os
from functools import partial

from signoff.desk.core import Core
from signoff.errors import InvalidInput
from signoff.notifications.message import Writer
from signoff.notifications.sender import Sender
from signoff.notifications.targets import targets_of
from signoff.storage.visibility import NO_QUEUE

GENERAL = "SIGNOFF_NOTIFY"

log = logging.getLogger("signoff")


class Senders:
    """One for each target, however many settings list it."""

    def __init__(self, core: Core, general: str, writer: Writer) -> None:
        """`general` is the value of SIGNOFF_NOTIFY. Raises for a target that cannot be used."""
        self._core, self._general, self._writer = core, general, writer
        self._by_target: dict[str, Sender] = {}
        self._listed: dict[str, set[str]] = {}
        """By a setting's name, the ids of its targets."""
        for queue, setting in self._settings().items():
            self._add(queue, setting)

    def current(self) -> list[Sender]:
        for queue, setting in self._settings().items():
            try:
                self._add(queue, setting)
            except InvalidInput as error:  # A file that is loaded later stops no other target.
                log.error(str(error))
        return [*self._by_target.values()]

    def _settings(self) -> dict[str, str]:
        """By queue."""
        queues = self._core.catalog.config.queues.items()
        return {NO_QUEUE: GENERAL} | {name: q.notify_from for name, q in queues if q.notify_from}

    def _add(self, queue: str, setting: str) -> None:
        if setting in self._listed:
            return
        self._listed[setting] = set()
        urls = self._general if setting == GENERAL else os.environ.get(setting, "")
        if queue != NO_QUEUE and not urls.strip():
            log.warning(
                f"The setting {setting} is missing, so this process tells nobody of the queue "
                f"{queue}: set it to the URLs of that queue's targets."
            )
        for target in targets_of(urls, setting):
            self._listed[setting].add(target.id)
            if target.id not in self._by_target:
                queues = partial(self._queues_of, target.id)
                sender = Sender(self._core.database, target, self._writer, queues)
                self._by_target[target.id] = sender

    def _queues_of(self, target: str) -> list[str]:
        self._core.config.refresh()
        settings = self._settings().items()
        return [queue for queue, setting in settings if target in self._listed.get(setting, ())]
