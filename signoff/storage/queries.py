"""The everyday reads of threads, items and decisions. Nothing here writes."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, exists, func, select

from signoff.domain.decisions import Decision, Event
from signoff.domain.items import Item
from signoff.domain.limits import COUNT_LIMIT
from signoff.domain.threads import Status, ThreadSummary
from signoff.storage import decision_accounts
from signoff.storage.checkpoints import newest, revisions
from signoff.storage.database import Database
from signoff.storage.rows import (
    UNASSIGNED,
    NewestCheckpoint,
    StoredThread,
    from_card,
    to_config,
    to_decision,
    to_summary,
)
from signoff.storage.tables import decisions, items, jobs, threads

# Statements on a decision's path are built once: building one costs more than running it.
_REVISION_NOW = revisions.RevisionOfRow()
_THREAD = select(
    *(column for column in threads.c if column.name != "search"),
    exists().where(jobs.c.thread_id == threads.c.id, ~jobs.c.held).label("busy"),
    _REVISION_NOW.label("revision_now"),
).where(threads.c.id == bindparam("id"))
_ITEM = (
    select(items.c.card, (threads.c.revision == _REVISION_NOW).label("indexed"))
    .join_from(items, threads, items.c.thread_id == threads.c.id)
    .where(items.c.id == bindparam("id"))
)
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
        thread_config=to_config(row),
        summary=to_summary(row),
        busy=row.busy,
        revision=row.revision_now,
        indexed=row.revision == row.revision_now,
    )


class Queries:
    def __init__(self, database: Database) -> None:
        self._read = database.read

    def thread(self, thread_id: str) -> StoredThread | None:
        with self._read() as connection:
            return stored_thread(connection, thread_id)

    def thread_with_items(self, thread_id: str) -> tuple[StoredThread | None, list[Item]]:
        with self._read() as connection:
            rows = connection.execute(_THREAD_WITH_ITEMS, {"id": thread_id}).all()
        found = [from_card(row.card) for row in rows if row.card]
        return (_to_stored(rows[0]) if rows else None), found

    def threads(
        self, status: Status | None, graph: str | None, search: str | None, limit: int, offset: int
    ) -> list[ThreadSummary]:
        query = select(threads).where(*_matching(threads, search, graph=graph, status=status))
        query = query.order_by(threads.c.updated_at.desc(), threads.c.id.desc())
        return [to_summary(row) for row in self._all(query.limit(limit).offset(offset))]

    def count_threads(self, status: Status | None, graph: str | None, search: str | None) -> int:
        return self._count(threads, _matching(threads, search, graph=graph, status=status))

    def count_unassigned(self) -> int:
        # Concatenated, so that SQLite walks the threads with no graph, and not all that wait.
        return self._count(
            threads, [threads.c.graph == UNASSIGNED, threads.c.status + "" == "waiting"]
        )

    def item(self, item_id: str) -> tuple[Item | None, bool]:
        """The item, and whether the index has seen all of its thread."""
        rows = self._all(_ITEM, id=item_id)
        return (from_card(rows[0].card), rows[0].indexed) if rows else (None, True)

    def waiting(self, graph: str | None, search: str | None, limit: int, offset: int) -> list[Item]:
        query = select(items.c.card).where(*_matching(items, search, graph=graph))
        query = query.order_by(items.c.since, items.c.id).limit(limit).offset(offset)
        return [from_card(row.card) for row in self._all(query)]

    def count_waiting(self, graph: str | None, search: str | None) -> int:
        return self._count(items, _matching(items, search, graph=graph))

    def decision(self, decision_id: str) -> Decision | None:
        return next(iter(self.decisions([decision_id])), None)

    def decisions(self, ids: Collection[str]) -> list[Decision]:
        return self._decisions(select(decisions).where(decisions.c.id.in_(ids)))

    def last_decisions(self, thread_ids: Collection[str]) -> list[Decision]:
        of_thread = decisions.alias()
        last = select(of_thread.c.id).where(of_thread.c.thread_id == threads.c.id)
        last = last.order_by(of_thread.c.at.desc()).limit(1)
        ids = select(last.scalar_subquery()).where(threads.c.id.in_(thread_ids))
        return self._decisions(select(decisions).where(decisions.c.id.in_(ids)))

    def sent(self, decision_id: str) -> Any:
        return self._all(select(decisions.c.resume).where(decisions.c.id == decision_id))[0].resume

    def ran(self, decision_id: str) -> list[str] | None:
        """Kept only for a thread that was pruned."""
        (row,) = self._all(select(decisions.c.ran).filter_by(id=decision_id))
        nodes: list[str] | None = row.ran
        return nodes

    def run_of(self, decision_id: str) -> str:
        """The decision whose id the checkpoints of this one's run carry."""
        (row,) = self._all(select(decisions.c.sent_with).filter_by(id=decision_id))
        return str(row.sent_with or decision_id)

    def answered(self, thread_id: str) -> list[Decision]:
        """The decisions whose answers the thread may have been given, oldest first."""
        query = select(decisions).where(decisions.c.thread_id == thread_id, ~decisions.c.erased)
        query = query.where(decisions.c.state.in_(["done", "failed"])).order_by(decisions.c.at)
        return [to_decision(row) for row in self._all(query)]

    def decision_on(self, item_id: str) -> Decision | None:
        query = select(decisions).where(decisions.c.item_id == item_id)
        return next(iter(self._decisions(query.order_by(decisions.c.at.desc()).limit(1))), None)

    def history(self, thread_id: str) -> list[Event]:
        with self._read() as connection:
            return decision_accounts.history(connection, thread_id)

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
            return decision_accounts.decisions(connection, connection.execute(query).all())

    def _count(self, table: Table, conditions: list[ColumnElement[bool]]) -> int:
        found = select(table.c.id).where(*conditions).limit(COUNT_LIMIT + 1).subquery()
        return int(self._all(select(func.count()).select_from(found))[0][0])

    def _all(self, query: Any, **parameters: Any) -> list[Any]:
        with self._read() as connection:
            return list(connection.execute(query, parameters))


def _matching(table: Table, search: str | None, **equal: str | None) -> list[ColumnElement[bool]]:
    """Rows that hold every word of `search`, in any order and letter case."""
    words = (search or "").casefold().split()
    return [
        *(table.c[name] == value for name, value in equal.items() if value is not None),
        *([_IS_LISTED] if table is threads else []),
        *(table.c.search.contains(word, autoescape=True) for word in words),
    ]
