"""Which rows a person may see, by the queues that they are in."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, exists, false, func, select

from signoff.domain.items import Item
from signoff.storage.database import Database, Repository
from signoff.storage.rows import from_card
from signoff.storage.tables import decisions, events, items, thread_queues, threads

NO_QUEUE = ""
"""As the `queue` of an item or a decision is stored if it has none."""

Access = Literal["whole", "status", "none"]
"""How much of a thread a person sees."""


@dataclass(frozen=True)
class Visibility:
    """Its conditions come in lists, which are empty where nothing is hidden."""

    queues: Collection[str] | None = None
    """With `NO_QUEUE` among them. None stands for all, also those that the file no longer has."""
    name: str = ""
    """The person's."""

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
        return [] if self.queues is None else [~self.hides(thread_id)]

    def of_status(self, thread_id: ColumnElement[str]) -> list[ColumnElement[bool]]:
        """The threads that they see, and those that they submitted."""
        return [] if self.queues is None else [~self.hides(thread_id) | self.sent(thread_id)]

    def hides(self, thread_id: ColumnElement[str]) -> ColumnElement[bool]:
        """Whether the thread has had a queue that they are not in."""
        if self.queues is None:
            return false()
        had = thread_queues.alias().c
        return exists().where(had.thread_id == thread_id, had.queue.not_in(self.queues))

    def sent(self, thread_id: ColumnElement[str]) -> ColumnElement[bool]:
        """By name alone, as when a submitter is barred from approving."""
        acts = events.alias().c
        is_theirs = func.lower(acts.by) == func.lower(self.name)
        is_sending = acts.kind.in_(["submitted", "sent"])
        return exists().where(acts.thread_id == thread_id, is_sending, is_theirs)


EVERYTHING = Visibility()


def submitted_by(
    token: ColumnElement[str] | str, thread_id: ColumnElement[str]
) -> ColumnElement[bool]:
    """By the name that a token acts under, and not by someone who has typed that name."""
    acts = events.alias().c
    is_its_own = (acts.kind == "submitted") & (acts.by == token) & acts.verified
    return exists().where(acts.thread_id == thread_id, is_its_own)


class Hidden(Repository):
    """What is hidden from one person. What does not exist is not."""

    def __init__(self, database: Database, visible: Visibility) -> None:
        super().__init__(database)
        self._visible = visible

    def item(self, item_id: str) -> bool:
        """By its present queue or, if it no longer waits, by that of its last decision."""
        if self._visible.hides_nothing:
            return False
        waiting = select(items.c.queue).filter_by(id=item_id).scalar_subquery()
        last = select(decisions.c.queue).filter_by(item_id=item_id).order_by(decisions.c.at.desc())
        queue = self._value(select(func.coalesce(waiting, last.limit(1).scalar_subquery())))
        return not self._visible.shows(queue)

    def decisions(self, ids: Collection[str]) -> set[str]:
        if self._visible.queues is None or not ids:
            return set()
        is_hidden = (decisions.c.queue + "").not_in(self._visible.queues)
        return {*self._column(select(decisions.c.id).where(decisions.c.id.in_(ids), is_hidden))}

    def threads(self, ids: Collection[str]) -> set[str]:
        if self._visible.hides_nothing or not ids:
            return set()
        query = select(threads.c.id).where(threads.c.id.in_(ids), self._visible.hides(threads.c.id))
        return {*self._column(query)}

    def any_queue(self) -> bool:
        """Whether there is a hidden thread."""
        if self._visible.queues is None:
            return False
        others = thread_queues.c.queue.not_in(self._visible.queues)
        return self._value(select(thread_queues.c.queue).where(others).limit(1)) is not None

    def access(self, thread_id: str) -> Access:
        """Whoever sees one of its items or decisions must be able to follow what comes of that."""
        if not self.threads([thread_id]):
            return "whole"
        ways = (
            exists().where(each.c.thread_id == thread_id, *self._shown(each.c.queue))
            for each in (items, decisions)
        )
        has_part = any(self._rows(select(*ways))[0])
        return "status" if has_part or self.has_sent(thread_id) else "none"

    def has_sent(self, thread_id: str) -> bool:
        query = select(threads.c.id).filter_by(id=thread_id).where(self._visible.sent(threads.c.id))
        return self._value(query) is not None

    def shown_of(self, thread_id: str) -> list[tuple[Item, datetime | None]]:
        """Its items that are not hidden: those that wait, and the others with when decided."""
        waiting = select(items.c.card).filter_by(thread_id=thread_id)
        decided = select(*decisions.c["card", "at"]).filter_by(thread_id=thread_id)
        found = [(card, None) for card in self._column(waiting.where(*self._shown(items.c.queue)))]
        found += self._rows(decided.where(*self._shown(decisions.c.queue)))
        return [(from_card(card), at) for card, at in found]

    def _shown(self, queue: ColumnElement[str]) -> list[ColumnElement[bool]]:
        # Concatenated, so that the database walks the thread's rows, and not the queues'.
        return self._visible.of_queue(queue + "")
