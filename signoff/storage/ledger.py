"""Every change to Signoff's tables. Each method is one transaction."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, delete, insert, select

from signoff.errors import Conflict
from signoff.items import Decision, EventKind
from signoff.reviews import as_approved, in_hindsight
from signoff.storage import index, marks, work
from signoff.storage.database import Database
from signoff.storage.queries import stored_thread
from signoff.storage.rows import (
    UNASSIGNED,
    Job,
    Outcome,
    Outlook,
    Submission,
    to_card,
    to_decision,
)
from signoff.storage.tables import decisions, items, jobs

_TAKE_ITEM = delete(items).where(items.c.id == bindparam("item"))
_ADD_DECISION = insert(decisions)
_DECISION = select(decisions).where(decisions.c.id == bindparam("decision"))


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
                    work.add(connection, origin.id, "start", by, input=input)
                    added += 1
        return added

    def claim(self, decision: Decision, resume: Any) -> bool:
        """Stores a decision and its job, if its item still waits."""
        thread_id, item = decision.thread_id, decision.item
        with self._write(thread_id) as connection:
            if not connection.execute(_TAKE_ITEM, {"item": decision.item_id}).rowcount:
                return False
            row = {name: value for name, value in vars(decision).items() if name != "item"}
            row |= {"claim": decision.item_id, "resume": resume, "card": to_card(item)}
            row |= {"graph": item.graph, "node": item.node, "asked_at": item.since}
            connection.execute(_ADD_DECISION, row)
            job = {"decision_id": decision.id, "due_at": decision.due_at}
            work.add(connection, thread_id, "decide", decision.by, **job)
            index.add_event(
                connection,
                thread_id,
                kind="decided",
                text=decision.summary,
                by=decision.by,
                verified=decision.verified,
                decision_id=decision.id,
            )
            index.set_thread(
                connection, thread_id, status="running", last_decision=decision.summary
            )
        return True

    def undo(self, decision: Decision, by: str) -> None:
        """A worker begins a job in a transaction too, so exactly one of them gets it."""
        thread_id = decision.thread_id
        with self._write(thread_id) as connection:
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
            work.conclude(connection, thread_id, Outcome("undone", said), by, decision.id)
            index.restore_item(connection, decision.item)
            # Without its mark the thread is indexed anew, in case its question has changed.
            index.set_thread(connection, thread_id, mark=None, last_decision=said)

    def retry(self, thread_id: str, by: str) -> None:
        with self._write(thread_id) as connection:
            _expect(connection, thread_id, "retried", "failed", "running")
            failed = [job for job in work.of_thread(connection, thread_id) if job.failed_before]
            for job in failed:
                connection.execute(work.SET_JOB, {"job": job.id, "by": by, "token": uuid4().hex})
                work.settle(connection, job.decision_id, state="stored", outcome=None)
            if not failed:
                work.add(connection, thread_id, "continue", by)
            work.release(connection, thread_id)
            _log(connection, thread_id, "retried", "Retried", by)

    def reopen(self, thread_id: str, by: str) -> None:
        with self._write(thread_id) as connection:
            _expect(connection, thread_id, "asked again", "failed")
            work.drop_failed(connection, thread_id)
            work.add(connection, thread_id, "reopen", by)
            work.release(connection, thread_id)
            _log(connection, thread_id, "reopened", "Reopened", by)

    def end(self, thread_id: str, by: str) -> None:
        with self._write(thread_id) as connection:
            _expect(connection, thread_id, "ended", "failed", "waiting", "running")
            work.drop_all(connection, thread_id, "The thread was ended before this decision ran.")
            work.add(connection, thread_id, "end", by)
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
        with self._write(thread_id) as connection:
            now = datetime.now(UTC)
            waiting = work.of_thread(connection, thread_id)
            if waiting and waiting[0].attempts:  # Nothing may overtake a job that has begun.
                del waiting[1:]
            due = [job for job in waiting if not job.held and job.due_at <= now]
            thread = stored_thread(connection, thread_id)
            if not due or thread is None:
                return None
            job = due[0]
            if job.kind != "start" and thread.origin.owner is not None and not has_owner_lock:
                return None
            connection.execute(work.SET_JOB, {"job": job.id, "attempts": job.attempts + 1})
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
        with self._write(job.thread.origin.id) as connection:
            connection.execute(work.SET_JOB, {"job": job.id, **later})

    def finish(self, job: Job, outcome: Outcome | None, outlook: Outlook) -> None:
        thread_id = job.thread.origin.id
        decision_id = job.decision.id if job.decision else None
        with self._write(thread_id) as connection:
            if outcome and outcome.kind == "failed" and job.kind != "end":
                # Kept, with its answer or input, for Retry.
                kept = {"job": job.id, "attempts": 0, "rank": 0, "failed_before": True}
                connection.execute(work.SET_JOB, kept)
                work.hold(connection, thread_id, outcome.text)
            else:
                connection.execute(work.DROP_JOB, {"job": job.id})
            if outcome:
                work.conclude(connection, thread_id, outcome, job.by, decision_id)
            if outcome and outcome.kind == "ended":
                index.set_thread(connection, thread_id, ended=True)
            if job.decision and (learned := in_hindsight(job.decision, outlook.items)):
                work.settle(connection, decision_id, **learned)
            if job.decision and outcome and outcome.kind == "finished":
                index.rename(connection, job.decision.item, as_approved(job.decision))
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


def _log(
    connection: Connection, thread_id: str, kind: EventKind, verb: str, by: str | None
) -> None:
    text = f"{verb} by {by}" if by else verb
    index.add_event(connection, thread_id, kind=kind, text=text, by=by, decision_id=None)
