"""Pending notifications, as one numbered list, and the last one sent to each target.

A notice holds ids only. It stays for as long as its cause does, so that nothing is sent twice.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlalchemy import delete, exists, func, insert, literal, select, update

from signoff.domain.rulings import RULE_PREFIX
from signoff.storage.database import Repository
from signoff.storage.rows import from_card
from signoff.storage.tables import (
    UNTOLD,
    decisions,
    events,
    items,
    notices,
    targets,
    thread_queues,
    threads,
)
from signoff.storage.visibility import NO_QUEUE, Visibility

Kind = Literal["failed", "overdue", "waiting"]
KINDS: tuple[Kind, ...] = ("failed", "overdue", "waiting")

# Rows in one transaction: a decision waits for the one that is under way.
BATCH = 200

# The values of `items.told`: the last kind of notice that was stored for an item.
_NEW, _WAITING, _OVERDUE = 0, 1, 2

_LAST_FAILURE = (
    select(sa.cast(func.max(events.c.id), sa.Text))
    .where(events.c.thread_id == threads.c.id, events.c.kind == "failed")
    .correlate(threads)
    .scalar_subquery()
)
_IS_FAILED = threads.c.status == "failed"
_ITS_ITEM = items.c.id == notices.c.about
_STAGE = items.c.queue + items.c.approvers
_ITS_THREAD = threads.c.id == notices.c.thread_id
# A running or failed thread may show the same item again, after an undo or a retry.
_IS_SPENT = ~exists().where(_ITS_ITEM) & ~exists().where(
    _ITS_THREAD, threads.c.status.in_(["running", "failed"])
)


@dataclass(frozen=True)
class Progress:
    """What has been sent to a target."""

    through: int = 0
    """The id of the last notice that was sent to it, or was no longer true by then."""
    sent_at: datetime | None = None
    streak: int = 0
    """How many messages it has had in close succession."""


class Case(NamedTuple):
    """One item or failed thread, as it is now. The last two are its content."""

    id: str
    graph: str
    owner: str | None
    words: list[str]


class News(NamedTuple):
    kind: Kind
    total: int
    first: list[Case]


class Notices(Repository):
    """Only one process may add notices at a time, so that they appear in the order of their ids."""

    # Each of these three does one batch, and says whether there may be more.

    def add_waiting(self, untouched_since: datetime) -> bool:
        return self._add_items("waiting", _NEW, _WAITING, _unseen(untouched_since))

    def add_overdue(self, asked_before: datetime, untouched_since: datetime) -> bool:
        late = (items.c.since < asked_before) & _unseen(untouched_since)
        return any(self._add_items("overdue", told, _OVERDUE, late) for told in (_NEW, _WAITING))

    def add_failed(self, changed_since: datetime | None) -> bool:
        failed = select(threads.c.id, _LAST_FAILURE).where(
            _IS_FAILED,
            _LAST_FAILURE.is_not(None),
            ~_is_noted(threads.c.id, "failed", _LAST_FAILURE),
        )
        recent = failed.where(threads.c.updated_at >= changed_since) if changed_since else failed
        if found := self._column(recent.limit(BATCH)):
            chosen = select(threads.c.id, _LAST_FAILURE, literal("")).where(threads.c.id.in_(found))
            with self._write() as connection:
                _add(connection, "failed", chosen)
        return len(found) == BATCH

    def _add_items(self, kind: Kind, was: int, told: int, due_if: sa.ColumnElement[bool]) -> bool:
        due = select(items.c.id).where(UNTOLD, items.c.told == was, due_if, ~items.c.is_automatic)
        if found := self._column(due.order_by(items.c.since).limit(BATCH)):
            chosen = items.c.id.in_(found)
            rows = select(*items.c["thread_id", "id"], _STAGE).where(chosen).order_by(items.c.since)
            has_moved_on = exists().where(_ITS_ITEM, chosen, notices.c.stage != _STAGE)
            of_these = notices.c.thread_id.in_(select(items.c.thread_id).where(chosen))
            with self._write() as connection:
                connection.execute(delete(notices).where(of_these, has_moved_on))
                _add(connection, kind, rows)
                connection.execute(update(items).where(chosen).values(told=told))
        return len(found) == BATCH

    def drop_spent(self, after: int) -> int | None:
        """Deletes a batch of notices whose cause is gone. Says where to go on, if anywhere."""
        spent = select(notices.c.id).where(notices.c.id > after, _IS_SPENT).order_by(notices.c.id)
        if found := self._column(spent.limit(BATCH)):
            with self._write() as connection:
                connection.execute(delete(notices).where(notices.c.id.in_(found), _IS_SPENT))
        return found[-1] if len(found) == BATCH else None

    # Sending

    def last(self) -> int:
        return self._value(select(func.max(notices.c.id))) or 0

    def news(self, after: int, through: int, limit: int, queues: Collection[str]) -> list[News]:
        """What is still true of these notices for those queues, with a few cases of each kind."""
        found = []
        with self._read() as connection:
            for kind in KINDS:
                query = _still_true(kind, queues).where(
                    notices.c.id > after, notices.c.id <= through
                )
                rows = connection.execute(query.order_by(notices.c.id).limit(limit)).all()
                total = len(rows)
                if total == limit:
                    total = connection.execute(query.with_only_columns(func.count())).scalar_one()
                if rows:
                    first = [_case(kind, row) for row in rows]
                    found.append(News(kind, max(total, len(rows)), first))
        return found

    def progress(self, target: str) -> Progress:
        query = select(*targets.c["through", "sent_at", "streak"]).filter_by(id=target)
        with self._read() as connection:
            return Progress(*connection.execute(query).first() or ())

    def set_progress(self, target: str, progress: Progress) -> None:
        with self._write() as connection:
            connection.execute(delete(targets).filter_by(id=target))
            connection.execute(insert(targets), {"id": target, **asdict(progress)})


def _unseen(since: datetime) -> sa.ColumnElement[bool]:
    """Whether no reviewer has acted on the item's thread since then, or it is for others now."""
    lately = exists().where(events.c.thread_id == items.c.thread_id, events.c.at > since)
    by_person = ~func.coalesce(events.c.by, "").startswith(RULE_PREFIX)
    decided = exists().where(decisions.c.thread_id == items.c.thread_id, decisions.c.at > since)
    return sa.or_(
        ~lately.where(events.c.kind.in_(["decided", "undone", "reopened"]), by_person),
        items.c.approvers != "",
        lately.where(events.c.kind == "handed"),
        decided.where(decisions.c.queue != items.c.queue),
    )


def _is_noted(thread_id: Any, kind: Kind, about: Any) -> sa.ColumnElement[bool]:
    return exists().where(
        notices.c.thread_id == thread_id, notices.c.kind == kind, notices.c.about == about
    )


def _add(connection: sa.Connection, kind: Kind, causes: sa.Select[str, str, str]) -> None:
    """`items.told` cannot rule out a repeat, because indexing a thread anew resets it."""
    thread_id, about, _ = causes.selected_columns
    new = causes.add_columns(literal(kind)).where(
        about.is_not(None), ~_is_noted(thread_id, kind, about)
    )
    connection.execute(insert(notices).from_select(["thread_id", "about", "stage", "kind"], new))


def _still_true(kind: Kind, queues: Collection[str]) -> sa.Select[*tuple[Any, ...]]:
    query: sa.Select[*tuple[Any, ...]]
    if kind == "failed":
        is_hidden = Visibility(queues).hides(threads.c.id).label("is_hidden")
        query = select(*threads.c["id", "graph", "owner", "subject", "error"], is_hidden)
        has_queue = exists().where(thread_queues.c.thread_id == threads.c.id)
        is_theirs = has_queue.where(thread_queues.c.queue.in_(queues))
        query = query.where(is_theirs | ~has_queue if NO_QUEUE in queues else is_theirs)
        is_latest = notices.c.about == _LAST_FAILURE
        query = query.join_from(notices, threads, _ITS_THREAD).where(_IS_FAILED, is_latest)
    else:
        query = select(items.c.card).join_from(notices, items, _ITS_ITEM)
        # Concatenated, so that the database walks the new notices, and not the queues.
        query = query.where((items.c.queue + "").in_(queues), notices.c.stage == _STAGE)
        query = query.where(~items.c.is_automatic)
    if kind == "waiting":  # One that is overdue by now is reported only as overdue.
        query = query.where(items.c.told != _OVERDUE)
    return query.where(notices.c.kind == kind)


def _case(kind: Kind, row: Any) -> Case:
    if kind == "failed" and row.is_hidden:  # It has also been in a queue with other targets.
        return Case(row.id, row.graph, None, [])
    if kind == "failed":
        return Case(row.id, row.graph, row.owner, [row.subject, row.error or ""])
    item = from_card(row.card)
    return Case(item.id, item.graph, item.owner, [item.title, item.subject])
