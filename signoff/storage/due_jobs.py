"""Finds the jobs that can run now, however many others wait for a lock."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, select

from signoff.storage.database import Repository
from signoff.storage.rows import OWNERLESS, RANKS
from signoff.storage.tables import jobs, threads

_PAGE = 32


class Due(NamedTuple):
    thread_id: str
    owner: str | None
    """Whose lock it needs. A start, a message or an end needs none."""
    is_only: bool
    """Whether no other job is due."""


class DueJobs(Repository):
    def find(
        self,
        graphs: Collection[str],
        busy_owners: set[str | None],
        *,
        starts: bool,
        only_recoveries: bool,
    ) -> Iterator[Due]:
        """Each thread that has one, in order. The caller adds the owners that it finds locked."""
        rank, now = RANKS["start" if starts else "decide"], datetime.now(UTC)
        seen: set[str] = set()
        while True:
            # The database passes over the rest, which is far quicker than fetching them.
            owners = [owner for owner in busy_owners if owner is not None]
            wanted = {"graphs": [*graphs], "rank": rank, "now": now}
            wanted |= {"threads": [*seen], "owners": owners}
            query = _query(bool(seen), bool(owners), only_recoveries)
            rows = self._rows(query, **wanted)
            is_only = len(rows) == 1 and not (seen or only_recoveries)
            begun = {row.thread_id for row in rows if row.attempts}
            running = self._locks.taken("thread", begun) if begun else set()
            seen |= running
            busy_owners |= {_owner(row) for row in rows if row.thread_id in running} - {None}
            for row in rows:
                if row.thread_id not in seen and _owner(row) not in busy_owners:
                    seen.add(row.thread_id)
                    yield Due(row.thread_id, _owner(row), is_only)
            if len(rows) < _PAGE:
                return


def _owner(row: Any) -> str | None:
    return None if row.kind in OWNERLESS else row.owner


@cache
def _query(skips_threads: bool, skips_owners: bool, only_recoveries: bool) -> Select[Any]:
    is_wanted: ColumnElement[bool] = threads.c.graph.in_(bindparam("graphs", expanding=True))
    if skips_owners:
        is_free = threads.c.owner.not_in(bindparam("owners", expanding=True))
        is_wanted &= is_free | threads.c.owner.is_(None) | jobs.c.kind.in_(OWNERLESS)
    query: Select[Any] = (
        select(*jobs.c["thread_id", "kind", "attempts"], _of_thread(threads.c.owner).label("owner"))
        .where(
            jobs.c.held == False,  # noqa: E712 - an equality can use the index
            jobs.c.rank <= bindparam("rank"),
            jobs.c.due_at <= bindparam("now"),
            _of_thread(is_wanted),
        )
        .order_by(jobs.c.rank, jobs.c.due_at)
        .limit(_PAGE)
    )
    if only_recoveries:
        query = query.where(jobs.c.unfinished > 0)
    if skips_threads:
        query = query.where(jobs.c.thread_id.not_in(bindparam("threads", expanding=True)))
    return query


def _of_thread(value: ColumnElement[Any]) -> ColumnElement[Any]:
    """Not a join, for which Postgres may compare every job with every thread."""
    return select(value).where(threads.c.id == jobs.c.thread_id).correlate(jobs).scalar_subquery()
