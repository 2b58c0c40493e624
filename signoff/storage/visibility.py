"""Which rows a person may see, by the queues that they are in, as conditions for SQL."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists

from signoff.storage.tables import thread_queues

NO_QUEUE = ""
"""As the `queue` of an item or a decision is stored if it has none."""


@dataclass(frozen=True)
class Visibility:
    queues: Collection[str] | None = None
    """With `NO_QUEUE` among them. None stands for all, also those that the file no longer has."""

    @property
    def hides_nothing(self) -> bool:
        return self.queues is None

    def shows(self, queue: str | None) -> bool:
        return self.queues is None or (queue or NO_QUEUE) in self.queues

    def within(self, queue: str | None) -> "Visibility":
        """Of items: only those of that queue, if one is named."""
        return self if queue is None else Visibility([queue] if self.shows(queue) else [])

    def of_queue(self, queue: ColumnElement[str]) -> list[ColumnElement[bool]]:
        """For the `queue` column of items or decisions."""
        return [] if self.queues is None else [queue.in_(self.queues)]

    def of_thread(self, thread_id: ColumnElement[str]) -> list[ColumnElement[bool]]:
        """That the person is in every queue that the thread has had."""
        if self.queues is None:
            return []
        had = thread_queues.c
        return [~exists().where(had.thread_id == thread_id, had.queue.not_in(self.queues))]


EVERYTHING = Visibility()
