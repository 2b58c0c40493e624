"""Reads over many decisions, for insights and exports."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, case, func, select, type_coerce
from sqlalchemy.types import NullType

from signoff.domain.decisions import Decision, DecisionState
from signoff.domain.reviews import Judgement
from signoff.storage import decision_outcomes
from signoff.storage.database import Database, Repository
from signoff.storage.tables import decisions, items
from signoff.storage.turns import TURN_OF_DECISION
from signoff.storage.visibility import EVERYTHING, Visibility

_IN_ORDER = (decisions.c.thread_id, decisions.c.at)
_REVISED = decisions.c.verdict == "revised"
_BY_PEOPLE = decisions.c.rule.is_(None)
_BATCH = 500


class Reports(Repository):
    def __init__(self, database: Database, visible: Visibility = EVERYTHING) -> None:
        super().__init__(database)
        self._decisions_seen = visible.of_queue(decisions.c.queue)
        self._items_seen = visible.of_queue(items.c.queue)

    def decisions(self) -> Iterator[Decision]:
        """All of them, thread by thread."""
        with self._read() as connection:
            found = connection.execute(
                select(decisions).where(*self._decisions_seen).order_by(*_IN_ORDER)
            )
            for rows in found.partitions(_BATCH):
                yield from decision_outcomes.decisions(connection, rows)

    # For insights, which judge only decisions that ran. Rows come in batches, to spare memory.

    def endings(self, graph: str | None, since: datetime | None) -> list[Any]:
        """How many `times` each graph had a verdict that ends a review, with what was corrected.

        Those that a `rule` made are in rows of their own.
        """
        alike = decisions.c[
            "graph", "verdict", "corrected", "declined_calls", "state", "tool_error", "rule"
        ]
        query = select(*alike, func.count().label("times")).group_by(*alike).order_by(*alike)
        return self._rows(query.where(*self._decisions_seen, *_ran(graph, since), ~_REVISED))

    def of_revised_threads(self, graph: str | None, since: datetime | None) -> Iterator[Judgement]:
        """People's verdicts in each thread in which a proposal was revised, thread by thread."""
        revised = select(decisions.c.thread_id).where(_REVISED).correlate(None)
        plain, lists = decisions.c[Judgement._fields[1:-2]], decisions.c[Judgement._fields[-2:]]
        query, parse = select(TURN_OF_DECISION, *plain, *map(_raw, lists)), cache(json.loads)
        query = query.where(*_ran(graph, since), decisions.c.thread_id.in_(revised))
        query = query.where(*self._decisions_seen, _BY_PEOPLE)
        for batch in self._batches(query.order_by(*_IN_ORDER)):
            for *columns, corrected, declined in batch:
                yield Judgement._make([*columns, parse(corrected), parse(declined)])

    def decided_times(self, graph: str | None, since: datetime | None) -> Iterator[Sequence[Any]]:
        """Batches of each decision's graph, and the raw times of its question and of itself.

        The graph is blank if a rule decided, since that tells nothing of how long people take.
        """
        graph_of_people = case((_BY_PEOPLE, decisions.c.graph), else_="")
        times = map(_raw, decisions.c["asked_at", "at"])
        taken = _ran(graph, since, "stored")  # Its item has waited, and waits no more.
        return self._batches(select(graph_of_people, *times).where(*taken, *self._decisions_seen))

    def waiting_times(self, graph: str | None) -> Iterator[Sequence[Any]]:
        """Batches of the raw time at which each item began to wait."""
        query = select(_raw(items.c.since)).where(*self._items_seen)
        return self._batches(query if graph is None else query.where(items.c.graph == graph))

    def _batches(self, query: Any) -> Iterator[Sequence[Any]]:
        with self._read() as connection:
            yield from connection.execute(query).partitions(_BATCH)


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
