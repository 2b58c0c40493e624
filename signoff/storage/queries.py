"""The everyday reads of threads, items and decisions. Nothing here writes."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    bindparam,
    exists,
    func,
    select,
    tuple_,
    union_all,
)

from signoff.domain.decisions import Decision, Event
from signoff.domain.items import Item, Place
from signoff.domain.limits import COUNT_LIMIT
from signoff.domain.people import Person
from signoff.domain.threads import Status, ThreadSummary
from signoff.storage import decision_outcomes, rows
from signoff.storage.checkpoints import newest, revisions
from signoff.storage.database import Repository
from signoff.storage.rows import UNASSIGNED, NewestCheckpoint, StoredThread
from signoff.storage.tables import decisions, events, items, jobs, thread_queues, threads
from signoff.storage.visibility import EVERYTHING, Visibility, submitted_by

IN_LAST_TURN = ~exists().where(
    events.c.thread_id == decisions.c.thread_id,
    events.c.kind == "sent",
    events.c.at > decisions.c.at,
)
"""Of a decision: that its thread has not been sent a message since."""

# Statements on a decision's path are built once: building one costs more than running it.
_REVISION_NOW = revisions.RevisionOfRow()
_IS_BUSY = exists().where(jobs.c.thread_id == threads.c.id, ~jobs.c.held)
_RUNNING = select(threads.c.id).where(
    threads.c.id.in_(bindparam("ids", expanding=True)),
    (threads.c.status + "" == "running") | _IS_BUSY,
)
_SUBMITTED = select(threads.c.id).where(
    threads.c.id == bindparam("id"), submitted_by(bindparam("token"), threads.c.id)
)
_THREAD = select(
    *(column for column in threads.c if column.name != "search"),
    _IS_BUSY.label("busy"),
    _REVISION_NOW.label("revision_now"),
).where(threads.c.id == bindparam("id"))
_ITEM = (
    select(items.c.card, (threads.c.revision == _REVISION_NOW).label("indexed"))
    .join_from(items, threads, items.c.thread_id == threads.c.id)
    .where(items.c.id == bindparam("id"))
)
_ANY_QUEUE = select(thread_queues.c.queue).limit(1)
_INBOX_ORDER = items.c["rank", "since", "id"]
# One with no graph is on the Unassigned page instead, unless it cannot even be read.
_IS_LISTED = (threads.c.graph != UNASSIGNED) | (threads.c.status + "" == "failed")
_THREAD_WITH_ITEMS = (
    _THREAD.add_columns(items.c.card)
    .outerjoin_from(threads, items, items.c.thread_id == threads.c.id)
    .order_by(items.c.since, items.c.id)
)


def stored_thread(connection: Connection, thread_id: str) -> StoredThread | None:
    row = connection.execute(_THREAD, {"id": thread_id}).first()
    return _to_stored(row) if row else None


def _to_stored(row: Any) -> StoredThread:
    return StoredThread(
        thread_config=rows.to_config(row),
        summary=rows.to_summary(row),
        busy=row.busy,
        revision=row.revision_now,
        indexed=row.revision == row.revision_now,
    )


class Queries(Repository):
    def thread(self, thread_id: str) -> StoredThread | None:
        with self._read() as connection:
            return stored_thread(connection, thread_id)

    def thread_with_items(self, thread_id: str) -> tuple[StoredThread | None, list[Item]]:
        found = self._rows(_THREAD_WITH_ITEMS, id=thread_id)
        asked = [rows.from_card(row.card) for row in found if row.card]
        return (_to_stored(found[0]) if found else None), asked

    def threads(
        self,
        status: Status | None,
        graph: str | None,
        search: str | None,
        limit: int,
        offset: int,
        visible: Visibility = EVERYTHING,
    ) -> list[ThreadSummary]:
        query = select(threads).where(*_threads_with(status, graph, search, visible))
        query = query.order_by(threads.c.updated_at.desc(), threads.c.id.desc())
        return [rows.to_summary(row) for row in self._rows(query.limit(limit).offset(offset))]

    def count_threads(
        self,
        status: Status | None,
        graph: str | None,
        search: str | None,
        visible: Visibility = EVERYTHING,
    ) -> int:
        return self._count(threads, _threads_with(status, graph, search, visible))

    def running_among(self, thread_ids: Collection[str]) -> set[str]:
        return {row.id for row in self._rows(_RUNNING, ids=list(thread_ids))}

    def was_submitted_by(self, token: str, thread_id: str) -> bool:
        return self._value(_SUBMITTED, token=token, id=thread_id) is not None

    def count_unassigned(self, visible: Visibility = EVERYTHING) -> int:
        # Concatenated, so that SQLite walks the threads with no graph, and not all that wait.
        unassigned = [threads.c.graph == UNASSIGNED, threads.c.status + "" == "waiting"]
        return self._count(threads, [*unassigned, *visible.of_thread(threads.c.id)])

    def item(self, item_id: str) -> tuple[Item | None, bool]:
        """The item, and whether the index has seen all of its thread."""
        found = self._rows(_ITEM, id=item_id)
        return (rows.from_card(found[0].card), found[0].indexed) if found else (None, True)

    def waiting(
        self,
        graph: str | None,
        search: str | None,
        limit: int,
        offset: int,
        visible: Visibility = EVERYTHING,
    ) -> list[Item]:
        if visible.queues is None:
            chosen = _matching(items, search, graph=graph)
        elif len(visible.queues) < 2:
            chosen = _items_in(visible.queues, graph, search)
        else:  # Each queue's first, by its index. One list of all would have to be sorted.
            lists = (
                select(items.c.id).where(*_items_in([q], graph, search)) for q in visible.queues
            )
            first = (
                each.order_by(*_INBOX_ORDER).limit(offset + limit).subquery() for each in lists
            )
            chosen = [items.c.id.in_(union_all(*map(select, first)))]
        query = select(items.c.card).where(*chosen).order_by(*_INBOX_ORDER)
        return [rows.from_card(card) for card in self._column(query.limit(limit).offset(offset))]

    def waiting_after(
        self,
        last: Place | None,
        graphs: Collection[str],
        search: str | None,
        limit: int,
        visible: Visibility,
    ) -> list[Item]:
        """In the inbox's order, from a place that stays when items are decided.

        With no `graphs`, those of all.
        """
        query = select(items.c.card).where(*_matching(items, search))
        query = query.where(*visible.of_queue(items.c.queue + ""))
        if graphs:
            query = query.where((items.c.graph + "").in_(graphs))
        if last:
            query = query.where(tuple_(*_INBOX_ORDER) > (100 - last.priority, last.since, last.id))
        return [*map(rows.from_card, self._column(query.order_by(*_INBOX_ORDER).limit(limit)))]

    def count_waiting(
        self, graph: str | None, search: str | None, visible: Visibility = EVERYTHING
    ) -> int:
        if visible.queues is None:
            return self._count(items, _matching(items, search, graph=graph))
        return self._count(items, _items_in(visible.queues, graph, search))

    def has_had_queues(self) -> bool:
        """Whether any thread has."""
        return self._value(_ANY_QUEUE) is not None

    def items_of(self, thread_ids: Collection[str]) -> list[Item]:
        query = select(items.c.card).where(items.c.thread_id.in_(thread_ids))
        return [rows.from_card(card) for card in self._column(query)]

    def decisions(self, ids: Collection[str]) -> list[Decision]:
        return self._decisions(select(decisions).where(decisions.c.id.in_(ids)))

    def last_decisions(self, thread_ids: Collection[str]) -> list[Decision]:
        return self._decisions(_last_of_each(threads.c.id.in_(thread_ids)))

    def decisions_of_last_turn(self, thread_id: str) -> list[Decision]:
        with self._read() as connection:
            return decision_outcomes.of_last_turn(connection, thread_id)

    def recent_decisions(self, person: Person, limit: int, visible: Visibility) -> list[Decision]:
        query = select(decisions).where(*_made_by(person), *visible.of_queue(decisions.c.queue))
        return self._decisions(query.order_by(decisions.c.at.desc()).limit(limit))

    def failed_decisions(self, person: Person, limit: int, visible: Visibility) -> list[Decision]:
        """The last decision of each thread that is failed, if it is what failed. Newest first."""
        query = _last_of_each(threads.c.status == "failed", state="failed")
        # Concatenating keeps SQLite from walking all of this person's decisions.
        query = query.where(*_made_by(person, decisions.c.by + ""), IN_LAST_TURN)
        query = query.where(*visible.of_queue(decisions.c.queue))
        return self._decisions(query.order_by(decisions.c.at.desc()).limit(limit))

    def has_made(self, person: Person, decision_id: str) -> bool:
        query = select(decisions.c.id).where(decisions.c.id == decision_id, *_made_by(person))
        return self._value(query) is not None

    def run_of(self, decision_id: str) -> tuple[str, Any, list[str] | None]:
        """The id that its run's checkpoints carry, its resume value, and if pruned, what ran."""
        query = select(*decisions.c["sent_with", "resume", "ran"]).filter_by(id=decision_id)
        (row,) = self._rows(query)
        return row.sent_with or decision_id, row.resume, row.ran

    def answered(self, thread_id: str) -> list[Decision]:
        """The decisions whose answers the thread may have been given, oldest first."""
        query = select(decisions).where(decisions.c.thread_id == thread_id, ~decisions.c.erased)
        query = query.where(decisions.c.state.in_(["done", "failed"])).order_by(decisions.c.at)
        return [rows.to_decision(row) for row in self._rows(query)]

    def decision_on(self, item_id: str) -> Decision | None:
        query = select(decisions).where(decisions.c.item_id == item_id)
        return next(iter(self._decisions(query.order_by(decisions.c.at.desc()).limit(1))), None)

    def history(self, thread_id: str) -> list[Event]:
        with self._read() as connection:
            return decision_outcomes.history(connection, thread_id)

    def revision(self, thread_id: str) -> str:
        with self._read() as connection:
            return revisions.revision(connection, thread_id)

    def head(self, thread_id: str) -> NewestCheckpoint | None:
        with self._read() as connection:
            return newest.of_threads(connection, [thread_id]).get(thread_id)

    def changed(
        self, since: revisions.Cursor | None
    ) -> tuple[list[tuple[str, str]], revisions.Cursor]:
        with self._read() as connection:
            return revisions.changed(connection, since)

    def _decisions(self, query: Any) -> list[Decision]:
        with self._read() as connection:
            return decision_outcomes.decisions(connection, connection.execute(query).all())

    def _count(self, table: Table, conditions: list[ColumnElement[bool]]) -> int:
        found = select(table.c.id).where(*conditions).limit(COUNT_LIMIT + 1).subquery()
        return int(self._value(select(func.count()).select_from(found)))


def _last_of_each(chosen_threads: ColumnElement[bool], **equal: str) -> Any:
    """Selects each thread's newest decision among those with these values."""
    own = decisions.alias()
    last = select(own.c.id).filter_by(**equal).where(own.c.thread_id == threads.c.id)
    ids = select(last.order_by(own.c.at.desc()).limit(1).scalar_subquery()).where(chosen_threads)
    return select(decisions).where(decisions.c.id.in_(ids))


def _made_by(person: Person, by: ColumnElement[str] = decisions.c.by) -> list[ColumnElement[bool]]:
    return [by == person.name, decisions.c.browser == (person.browser or "")]


def _threads_with(
    status: Status | None, graph: str | None, search: str | None, visible: Visibility
) -> list[ColumnElement[bool]]:
    # A search would tell a thread's submitter what is in it.
    seen = visible.of_thread if (search or "").strip() else visible.of_status
    return [*_matching(threads, search, graph=graph, status=status), *seen(threads.c.id)]


def _items_in(
    queues: Collection[str], graph: str | None, search: str | None
) -> list[ColumnElement[bool]]:
    # Concatenated, so that the database walks these queues, and not all of the graph's items.
    of_graph = [] if graph is None else [items.c.graph + "" == graph]
    return [items.c.queue.in_(queues), *of_graph, *_matching(items, search)]


def _matching(table: Table, search: str | None, **equal: str | None) -> list[ColumnElement[bool]]:
    """Rows that hold every word of `search`, in any order and letter case."""
    words = (search or "").casefold().split()
    return [
        *(table.c[name] == value for name, value in equal.items() if value is not None),
        *([_IS_LISTED] if table is threads else []),
        *(table.c.search.contains(word, autoescape=True) for word in words),
    ]
