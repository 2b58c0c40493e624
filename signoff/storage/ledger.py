"""Every change to Signoff's tables. Each method is one transaction."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from signoff.errors import Conflict
from signoff.items import Decision, EventKind
from signoff.reviews import in_hindsight
from signoff.storage import index, marks
from signoff.storage.database import Database
from signoff.storage.queries import stored_thread
from signoff.storage.rows import (
    RANKS,
    UNASSIGNED,
    Job,
    JobKind,
    Outcome,
    Outlook,
    Sighting,
    Submission,
    to_card,
    to_decision,
)
from signoff.storage.tables import decisions, items, jobs, threads

_TAKE_ITEM = delete(items).where(items.c.id == bindparam("item"))
_ADD_DECISION = insert(decisions)
_DECISION = select(decisions).where(decisions.c.id == bindparam("decision"))
_SET_DECISION = update(decisions).where(decisions.c.id == bindparam("decision"))
_ADD_JOB = insert(jobs)
_SET_JOB = update(jobs).where(jobs.c.id == bindparam("job"))
_DROP_JOB = delete(jobs).where(jobs.c.id == bindparam("job"))
# A job that has begun goes first: the thread may stand in the middle of it.
_JOBS_OF = (
    select(jobs)
    .where(jobs.c.thread_id == bindparam("thread"))
    .order_by(jobs.c.attempts.desc(), jobs.c.rank, jobs.c.due_at, jobs.c.id)
)


class Ledger:
    def __init__(self, database: Database) -> None:
        self._write = database.write

    # What people ask for

    def submit(self, submissions: Iterable[Submission], by: str | None) -> int:
        """Stores each thread whose id is not in use, with the job of starting it. Counts them."""
        added = 0
        with self._write() as connection:
            for origin, input, words in submissions:
                unused = marks.mark(connection, origin.id) == marks.NO_CHECKPOINTS
                if unused and stored_thread(connection, origin.id) is None:
                    index.add_thread(connection, origin, words)
                    _log(connection, origin.id, "submitted", "Submitted", by)
                    _add_job(connection, origin.id, "start", by, input=input)
                    added += 1
        return added

    def claim(self, decision: Decision, resume: Any) -> bool:
        """Stores a decision and its job, if its item still waits."""
        thread_id, item = decision.thread_id, decision.item
        with self._write() as connection:
            if not connection.execute(_TAKE_ITEM, {"item": decision.item_id}).rowcount:
                return False
            row = {name: value for name, value in vars(decision).items() if name != "item"}
            row |= {"claim": decision.item_id, "resume": resume, "card": to_card(item)}
            row |= {"graph": item.graph, "node": item.node, "asked_at": item.since}
            connection.execute(_ADD_DECISION, row)
            job = {"decision_id": decision.id, "due_at": decision.due_at}
            _add_job(connection, thread_id, "decide", decision.by, **job)
            index.add_event(
                connection,
                thread_id,
                kind="decided",
                text=decision.summary,
                by=decision.by,
                decision_id=decision.id,
            )
            index.set_thread(
                connection, thread_id, status="running", last_decision=decision.summary
            )
        return True

    def undo(self, decision: Decision, by: str) -> None:
        """A worker begins a job in a transaction too, so exactly one of them gets it."""
        thread_id = decision.thread_id
        with self._write() as connection:
            unripe = (jobs.c.due_at > datetime.now(UTC)) & (jobs.c.attempts == 0)
            job = delete(jobs).where(
                jobs.c.thread_id == thread_id, jobs.c.decision_id == decision.id, unripe
            )
            if not connection.execute(job).rowcount:
                state = connection.execute(_DECISION, {"decision": decision.id}).one().state
                cause = (
                    "was already undone" if state == "undone" else "is past its time for undoing"
                )
                raise Conflict(f"This decision {cause}.")
            said = f"Undone by {by}"
            _conclude(connection, thread_id, Outcome("undone", said), by, decision.id)
            index.restore_item(connection, decision.item)
            # Without its mark the thread is indexed anew, in case its question has changed.
            index.set_thread(connection, thread_id, mark=None, last_decision=said)

    def retry(self, thread_id: str, by: str) -> None:
        with self._write() as connection:
            _expect(connection, thread_id, "retried", "failed", "running")
            failed = [job for job in _jobs_of(connection, thread_id) if job.failed_before]
            for job in failed:
                connection.execute(_SET_JOB, {"job": job.id, "by": by, "token": uuid4().hex})
                _settle(connection, job.decision_id, state="stored", outcome=None)
            if not failed:
                _add_job(connection, thread_id, "continue", by)
            _release(connection, thread_id)
            _log(connection, thread_id, "retried", "Retried", by)

    def reopen(self, thread_id: str, by: str) -> None:
        with self._write() as connection:
            _expect(connection, thread_id, "asked again", "failed")
            _drop_failed_job(connection, thread_id)
            _add_job(connection, thread_id, "reopen", by)
            _release(connection, thread_id)
            _log(connection, thread_id, "reopened", "Reopened", by)

    def end(self, thread_id: str, by: str) -> None:
        with self._write() as connection:
            _expect(connection, thread_id, "ended", "failed", "waiting", "running")
            _drop_jobs(connection, thread_id, "The thread was ended before this decision ran.")
            _add_job(connection, thread_id, "end", by)
            index.drop_items(connection, thread_id)
            index.set_thread(
                connection,
                thread_id,
                ended=True,
                error=None,
                status="cancelled",
                last_decision=f"Ended by {by}",
            )
            _log(connection, thread_id, "ended", "Ended", by)

    # What workers do, under the thread's lock

    def begin(self, thread_id: str, *, has_owner_lock: bool) -> Job | None:
        """Counts an attempt at the thread's next job, before anything of it runs."""
        with self._write() as connection:
            now = datetime.now(UTC)
            waiting = _jobs_of(connection, thread_id)
            if waiting and waiting[0].attempts:  # Nothing may overtake a job that has begun.
                del waiting[1:]
            due = [job for job in waiting if not job.held and job.due_at <= now]
            thread = stored_thread(connection, thread_id)
            if not due or thread is None:
                return None
            job = due[0]
            if job.kind != "start" and thread.origin.owner is not None and not has_owner_lock:
                return None
            connection.execute(_SET_JOB, {"job": job.id, "attempts": job.attempts + 1})
            decision = connection.execute(_DECISION, {"decision": job.decision_id}).first()
        return Job(
            id=job.id,
            token=job.token,
            kind=job.kind,
            by=job.by,
            thread=thread,
            attempt=job.attempts + 1,
            failed_before=job.failed_before,
            input=job.input,
            decision=to_decision(decision) if decision else None,
            resume=decision.resume if decision else None,
        )

    def postpone(self, job: Job, seconds: float) -> None:
        """The job stays begun, since it may have reached the server, but no death is counted."""
        later = {"attempts": 1, "due_at": datetime.now(UTC) + timedelta(seconds=seconds)}
        with self._write() as connection:
            connection.execute(_SET_JOB, {"job": job.id, **later})

    def finish(self, job: Job, outcome: Outcome | None, outlook: Outlook) -> None:
        thread_id = job.thread.origin.id
        decision_id = job.decision.id if job.decision else None
        with self._write() as connection:
            if outcome and outcome.kind == "failed" and job.kind != "end":
                # Kept, with its answer or input, for Retry.
                kept = {"job": job.id, "attempts": 0, "rank": 0, "failed_before": True}
                connection.execute(_SET_JOB, kept)
                _hold(connection, thread_id, outcome.text)
            else:
                connection.execute(_DROP_JOB, {"job": job.id})
            if outcome:
                _conclude(connection, thread_id, outcome, job.by, decision_id)
            if outcome and outcome.kind == "ended":
                index.set_thread(connection, thread_id, ended=True)
            if job.decision and (learned := in_hindsight(job.decision, outlook.items)):
                _settle(connection, decision_id, **learned)
            index.write(connection, thread_id, outlook)


def observe(connection: Connection, sighting: Sighting) -> None:
    """Weighs what another program did to a thread against what the desk knows of it."""
    origin, outlook, words, shape = sighting
    thread_id = origin.id
    own_jobs = _jobs_of(connection, thread_id)
    if marks.mark(connection, thread_id) != outlook.mark or any(j.attempts for j in own_jobs):
        return  # It has changed again, or a worker is in the middle of it and will index it.
    row = connection.execute(select(threads).where(threads.c.id == thread_id)).first()
    if row is None:
        index.add_thread(connection, origin, words)
    elif row.mark == outlook.mark:
        return  # A worker got there first, and knows more than the checkpoints tell.
    elif row.graph == UNASSIGNED:
        index.set_thread(connection, thread_id, graph=origin.graph, owner=origin.owner, shape=shape)
    elif row.graph != origin.graph:
        return  # It was assigned meanwhile.

    failed, ended = (row.error is not None, row.ended) if row else (False, False)
    moved_on = row is not None and row.head != marks.head(outlook.mark)
    # A failure with no job of its own was only read from the checkpoints, and goes with its cause.
    mended = failed and not outlook.error and not any(job.failed_before for job in own_jobs)
    if mended or ((failed or ended) and moved_on):
        _drop_failed_job(connection, thread_id)
        connection.execute(delete(jobs).where(jobs.c.thread_id == thread_id, jobs.c.kind == "end"))
        _release(connection, thread_id, ended=False)
        failed = ended = False
    if outlook.error and not (failed or ended):
        _hold(connection, thread_id, outlook.error)
        _conclude(connection, thread_id, Outcome("failed", outlook.error), None, None)
    index.write(connection, thread_id, outlook)


def _expect(connection: Connection, thread_id: str, verb: str, *statuses: str) -> None:
    thread = stored_thread(connection, thread_id)
    assert thread is not None
    if thread.origin.graph == UNASSIGNED:
        raise Conflict(f"This thread cannot be {verb} until it is assigned to its graph.")
    if thread.busy:
        raise Conflict(f"This thread cannot be {verb} now, because it has work under way.")
    if thread.summary.status not in statuses:
        raise Conflict(f"This thread cannot be {verb}, because it is {thread.summary.status}.")


def _jobs_of(connection: Connection, thread_id: str) -> list[Any]:
    return list(connection.execute(_JOBS_OF, {"thread": thread_id}))


def _add_job(
    connection: Connection, thread_id: str, kind: JobKind, by: str | None, **columns: Any
) -> None:
    row: dict[str, Any] = {
        "thread_id": thread_id,
        "kind": kind,
        "by": by,
        "rank": RANKS[kind],
        "attempts": 0,
    }
    row |= {
        "due_at": datetime.now(UTC),
        "failed_before": False,
        "held": False,
        "token": uuid4().hex,
    }
    connection.execute(_ADD_JOB, row | columns)


def _drop_failed_job(connection: Connection, thread_id: str) -> None:
    connection.execute(delete(jobs).where(jobs.c.thread_id == thread_id, jobs.c.failed_before))


def _drop_jobs(connection: Connection, thread_id: str, why: str) -> None:
    _drop_failed_job(connection, thread_id)
    for job in _jobs_of(connection, thread_id):
        connection.execute(_DROP_JOB, {"job": job.id})
        if job.decision_id:
            _conclude(connection, thread_id, Outcome("stale", why), job.by, job.decision_id)


def _hold(connection: Connection, thread_id: str, error: str) -> None:
    connection.execute(update(jobs).where(jobs.c.thread_id == thread_id).values(held=True))
    index.set_thread(connection, thread_id, error=error)


def _release(connection: Connection, thread_id: str, **columns: Any) -> None:
    connection.execute(update(jobs).where(jobs.c.thread_id == thread_id).values(held=False))
    index.set_thread(connection, thread_id, error=None, status="running", **columns)


def _conclude(
    connection: Connection,
    thread_id: str,
    outcome: Outcome,
    by: str | None,
    decision_id: str | None,
) -> None:
    frees = {"claim": None} if outcome.state in ("stale", "refused", "undone") else {}
    _settle(connection, decision_id, state=outcome.state, outcome=outcome.text, **frees)
    index.add_event(
        connection, thread_id, kind=outcome.kind, text=outcome.text, by=by, decision_id=decision_id
    )


def _settle(connection: Connection, decision_id: str | None, **columns: Any) -> None:
    if decision_id is not None:
        connection.execute(_SET_DECISION, {"decision": decision_id, **columns})


def _log(
    connection: Connection, thread_id: str, kind: EventKind, verb: str, by: str | None
) -> None:
    text = f"{verb} by {by}" if by else verb
    index.add_event(connection, thread_id, kind=kind, text=text, by=by, decision_id=None)
