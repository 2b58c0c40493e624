"""The steps by which a thread's jobs are added, held and concluded, inside a transaction."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, case, delete, insert, literal, select, update

from signoff.storage import index
from signoff.storage.rows import RANKS, Job, JobKind, Outcome
from signoff.storage.tables import Moment, decisions, jobs

_SET_DECISION = update(decisions).where(decisions.c.id == bindparam("decision"))
_ADD_JOB = insert(jobs)
SET_JOB = update(jobs).where(jobs.c.id == bindparam("job"))
DROP_JOB = delete(jobs).where(jobs.c.id == bindparam("job"))
# What a worker does to a job, it does only if nobody has stopped it since it began.
IS_OURS = (jobs.c.id == bindparam("job")) & (jobs.c.token == bindparam("as")) & ~jobs.c.held
SET_OURS, DROP_OURS = update(jobs).where(IS_OURS), delete(jobs).where(IS_OURS)
# A job that failed is kept, with its answer or input, for Retry.
KEPT = {"attempts": 0, "unfinished": 0, "rank": 0, "failed_before": True}
# A job that has begun goes first: the thread may stand in the middle of it.
_JOBS_OF = (
    select(jobs)
    .where(jobs.c.thread_id == bindparam("thread"))
    .order_by(jobs.c.attempts.desc(), jobs.c.rank, jobs.c.due_at, jobs.c.id)
)


def of_thread(connection: Connection, thread_id: str) -> list[Any]:
    return list(connection.execute(_JOBS_OF, {"thread": thread_id}))


def failed(connection: Connection, thread_id: str) -> list[Any]:
    return [job for job in of_thread(connection, thread_id) if job.failed_before]


def ours(job: Job) -> dict[str, Any]:
    return {"job": job.id, "as": job.token}


def add(
    connection: Connection, thread_id: str, kind: JobKind, by: str | None, **columns: Any
) -> None:
    row: dict[str, Any] = {"thread_id": thread_id, "kind": kind, "by": by, "rank": RANKS[kind]}
    row |= {"attempts": 0, "failed_before": False, "held": False, "token": uuid4().hex}
    row |= {"due_at": datetime.now(UTC), **columns}
    connection.execute(_ADD_JOB, row | {"since": row["due_at"]})


def drop_failed(connection: Connection, thread_id: str) -> None:
    connection.execute(delete(jobs).where(jobs.c.thread_id == thread_id, jobs.c.failed_before))


def drop_all(connection: Connection, thread_id: str, why: str) -> None:
    for job in of_thread(connection, thread_id):
        connection.execute(DROP_JOB, {"job": job.id})
        if job.failed_before and not job.held:
            said = "It failed, and its thread was ended before it was tried again."
            settle(connection, job.decision_id, state="failed", outcome=said)
        elif job.decision_id and not job.failed_before:
            conclude(connection, thread_id, Outcome("stale", why), job.by, job.decision_id)


def end(connection: Connection, thread_id: str, by: str) -> None:
    drop_all(connection, thread_id, "The thread was ended before this decision ran.")
    add(connection, thread_id, "end", by)
    index.drop_items(connection, thread_id)
    ended = {"ended": True, "error": None, "status": "cancelled"}
    index.set_thread(connection, thread_id, last_decision=f"Ended by {by}", **ended)
    index.add_act(connection, thread_id, "ended", "Ended", by)


def hold(connection: Connection, thread_id: str, error: str) -> None:
    connection.execute(update(jobs).where(jobs.c.thread_id == thread_id).values(held=True))
    index.set_thread(connection, thread_id, error=error)


def release(connection: Connection, thread_id: str, **columns: Any) -> None:
    now = datetime.now(UTC)
    since = case((jobs.c.held & (jobs.c.since < now), literal(now, Moment)), else_=jobs.c.since)
    connection.execute(update(jobs).filter_by(thread_id=thread_id).values(held=False, since=since))
    index.set_thread(connection, thread_id, error=None, status="running", **columns)


def conclude(
    connection: Connection,
    thread_id: str,
    outcome: Outcome,
    by: str | None,
    decision_id: str | None,
) -> None:
    frees = {"claim": None} if outcome.state in ("stale", "refused", "undone") else {}
    facts = outcome.facts | frees
    settle(connection, decision_id, state=outcome.state, outcome=outcome.text, **facts)
    if decision_id and outcome.state in ("stale", "refused"):  # So are those that it completed.
        joined = update(decisions).filter_by(thread_id=thread_id, joined=decision_id)
        unused = {"state": outcome.state, "outcome": outcome.text}
        connection.execute(joined.where(decisions.c.state == "partial").values(unused))
    index.add_event(
        connection, thread_id, kind=outcome.kind, text=outcome.text, by=by, decision_id=decision_id
    )


def settle(connection: Connection, decision_id: str | None, **columns: Any) -> None:
    if decision_id is not None:
        connection.execute(_SET_DECISION, {"decision": decision_id, **columns})
