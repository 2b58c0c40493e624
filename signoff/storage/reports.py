"""Reads over many decisions, for insights and exports."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, type_coerce
from sqlalchemy.types import NullType

from signoff.domain.decisions import Decision, DecisionState, LedTo
from signoff.domain.items import Item, Verdict
from signoff.domain.people import Person
from signoff.storage import decision_accounts
from signoff.storage.database import Database
from signoff.storage.rows import from_card
from signoff.storage.tables import decisions, items, threads

_IN_ORDER = (decisions.c.thread_id, decisions.c.at)
_REVISED = decisions.c.verdict == "revised"
_BATCH = 500


class Judgement(NamedTuple):
    thread_id: str
    graph: str
    question: str
    verdict: Verdict
    state: DecisionState
    tool_error: str | None
    led_to: LedTo | None
    corrected: list[str]
    declined_calls: list[int]


class Reports:
    def __init__(self, database: Database) -> None:
        self._read = database.read

    def recent(self, person: Person, limit: int) -> list[Decision]:
        query = select(decisions).where(*_made_by(person)).order_by(decisions.c.at.desc())
        with self._read() as connection:
            rows = connection.execute(query.limit(limit))
            return decision_accounts.decisions(connection, rows.all())

    def has_made(self, person: Person, decision_id: str) -> bool:
        query = select(decisions.c.id).where(decisions.c.id == decision_id, *_made_by(person))
        with self._read() as connection:
            return connection.scalar(query) is not None

    def failed(self, person: Person, limit: int) -> list[Decision]:
        """The last decision of each thread that is failed, if it is what failed. Newest first."""
        of_thread = decisions.alias()
        last = select(of_thread.c.id).where(of_thread.c.thread_id == threads.c.id)
        last = last.where(of_thread.c.state == "failed").order_by(of_thread.c.at.desc()).limit(1)
        ids = select(last.scalar_subquery()).where(threads.c.status == "failed")
        # Concatenating keeps SQLite from walking all of this person's decisions.
        is_theirs = _made_by(person, decisions.c.by + "")
        query = select(decisions).where(decisions.c.id.in_(ids), *is_theirs)
        with self._read() as connection:
            rows = connection.execute(query.order_by(decisions.c.at.desc()).limit(limit))
            return decision_accounts.decisions(connection, rows.all())

    def items_of(self, thread_ids: Collection[str]) -> list[Item]:
        query = select(items.c.card).where(items.c.thread_id.in_(thread_ids))
        with self._read() as connection:
            return [from_card(card) for card in connection.scalars(query)]

    def decisions(self) -> Iterator[Decision]:
        """All of them, thread by thread."""
        with self._read() as connection:
            found = connection.execute(select(decisions).order_by(*_IN_ORDER))
            for rows in found.partitions(_BATCH):
                yield from decision_accounts.decisions(connection, rows)

    # For insights, which judge only decisions that ran. Rows come in batches, to spare memory.

    def endings(self, graph: str | None, since: datetime | None) -> list[Any]:
        """How many `times` each graph had a verdict that ends a review, with what was corrected."""
        alike = decisions.c[
            "graph", "verdict", "corrected", "declined_calls", "state", "tool_error"
        ]
        query = select(*alike, func.count().label("times")).group_by(*alike).order_by(*alike)
        with self._read() as connection:
            return list(connection.execute(query.where(*_ran(graph, since), ~_REVISED)))

    def of_revised_threads(self, graph: str | None, since: datetime | None) -> Iterator[Judgement]:
        """The verdicts of each thread in which a proposal was revised, thread by thread."""
        revised = select(decisions.c.thread_id).where(_REVISED).correlate(None)
        plain, lists = decisions.c[Judgement._fields[:-2]], decisions.c[Judgement._fields[-2:]]
        query, parse = select(*plain, *map(_raw, lists)), cache(json.loads)
        query = query.where(*_ran(graph, since), decisions.c.thread_id.in_(revised))
        for batch in self._batches(query.order_by(*_IN_ORDER)):
            for *columns, corrected, declined in batch:
                yield Judgement._make([*columns, parse(corrected), parse(declined)])

    def decided_times(self, graph: str | None, since: datetime | None) -> Iterator[Sequence[Any]]:
        """Batches of each decision's graph, and the raw times of its question and of itself."""
        times = map(_raw, decisions.c["asked_at", "at"])
        taken = _ran(graph, since, "stored")  # Its item has waited, and waits no more.
        return self._batches(select(decisions.c.graph, *times).where(*taken))

    def waiting_times(self, graph: str | None) -> Iterator[Sequence[Any]]:
        """Batches of the raw time at which each item began to wait."""
        query = select(_raw(items.c.since))
        return self._batches(query if graph is None else query.where(items.c.graph == graph))

    def _batches(self, query: Any) -> Iterator[Sequence[Any]]:
        with self._read() as connection:
            yield from connection.execute(query).partitions(_BATCH)


def _made_by(person: Person, by: ColumnElement[str] = decisions.c.by) -> list[ColumnElement[bool]]:
    return [by == person.name, decisions.c.browser == (person.browser or "")]


def _ran(
    graph: str | None, since: datetime | None, *also: DecisionState
) -> list[ColumnElement[bool]]:
    return [
        decisions.c.state.in_(["done", "failed", *also]),
        ~decisions.c.erased,
        *([] if graph is None else [decisions.c.graph == graph]),
        *([] if since is None else [decisions.c.at >= since]),
    ]


def _raw(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """As the driver gives it, which is quicker: a time is text or a datetime, in UTC."""
    return type_coerce(column, NullType())
