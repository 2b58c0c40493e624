"""Reads over many decisions, for insights and exports."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import select

from signoff.items import Decision, Item
from signoff.storage.database import Database
from signoff.storage.rows import from_card, to_decision
from signoff.storage.tables import decisions, items, threads

_IN_ORDER = (decisions.c.thread_id, decisions.c.at)


class Reports:
    def __init__(self, database: Database) -> None:
        self._read = database.read

    def recent(self, by: str, limit: int) -> list[Decision]:
        query = select(decisions).where(decisions.c.by == by).order_by(decisions.c.at.desc())
        with self._read() as connection:
            return [to_decision(row) for row in connection.execute(query.limit(limit))]

    def failed(self, by: str, limit: int) -> list[Decision]:
        """The last decision of each thread that is failed, if it is what failed. Newest first."""
        of_thread = decisions.alias()
        last = select(of_thread.c.id).where(of_thread.c.thread_id == threads.c.id)
        last = last.where(of_thread.c.state == "failed").order_by(of_thread.c.at.desc()).limit(1)
        ids = select(last.scalar_subquery()).where(threads.c.status == "failed")
        # Concatenating keeps SQLite from walking all of this person's decisions.
        query = select(decisions).where(decisions.c.id.in_(ids), decisions.c.by + "" == by)
        with self._read() as connection:
            rows = connection.execute(query.order_by(decisions.c.at.desc()).limit(limit))
            return [to_decision(row) for row in rows]

    def items_of(self, thread_ids: Collection[str]) -> list[Item]:
        query = select(items.c.card).where(items.c.thread_id.in_(thread_ids))
        with self._read() as connection:
            return [from_card(card) for card in connection.scalars(query)]

    def decisions(self) -> Iterator[Decision]:
        """All of them, thread by thread."""
        with self._read() as connection:
            yield from map(to_decision, connection.execute(select(decisions).order_by(*_IN_ORDER)))

    def verdicts(self, since: datetime | None) -> list[Any]:
        """The decisions that ran, thread by thread, without their bulky cards."""
        columns = decisions.c[
            "thread_id", "graph", "node", "asked_at", "at", "verdict", "corrected"
        ]
        query = select(*columns).where(
            decisions.c.state.in_(["done", "failed"]), ~decisions.c.erased
        )
        if since is not None:
            query = query.where(decisions.c.at >= since)
        with self._read() as connection:
            return list(connection.execute(query.order_by(*_IN_ORDER)))

    def waiting_since(self) -> list[tuple[str, datetime]]:
        """The graph of each item that waits, and when it began to."""
        with self._read() as connection:
            return [
                (graph, at) for graph, at in connection.execute(select(*items.c["graph", "since"]))
            ]
