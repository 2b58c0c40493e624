"""Stores what people ask for, and what workers make of it. Each method is one transaction."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, delete, insert, select

from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.people import Person
from signoff.domain.reviews import as_approved, in_hindsight
from signoff.domain.words import one_line
from signoff.errors import Conflict
from signoff.storage import approvals, documents, index, job_steps, outbox, rows, stopping
from signoff.storage.checkpoints import revisions
from signoff.storage.database import Repository
from signoff.storage.queries import IN_LAST_TURN, stored_thread
from signoff.storage.rows import OWNERLESS, IndexUpdate, Job, Outcome, StoredThread, Submission
from signoff.storage.tables import decisions, items, jobs

_TAKE_ITEM = delete(items).where(items.c.id == bindparam("item"))
_TAKE_UNRULED_ITEM = _TAKE_ITEM.where(~items.c.is_ruled)
_ADD_DECISION = insert(decisions)
_DECISION = select(decisions).where(decisions.c.id == bindparam("decision"))
_DECISIONS_DUE = select(decisions).where(
    decisions.c.thread_id == bindparam("thread"), decisions.c.state == "stored"
)
_BESIDE = select(*decisions.c["id", "card"]).where(
    decisions.c.thread_id == bindparam("thread"), decisions.c.led_to == "siblings", IN_LAST_TURN
)


class Ledger(Repository):
    # What people ask for

    def submit(self, submissions: Iterable[Submission], by: str | None) -> int:
        """Stores each thread whose id is not in use, with the job of starting it. Counts them."""
        added = 0
        with self._write() as connection:
            for thread, input, words, attachment in submissions:
                unused = revisions.revision(connection, thread.id) == revisions.NO_CHECKPOINTS
                if unused and stored_thread(connection, thread.id) is None:
                    index.add_thread(connection, thread, words)
                    index.add_act(connection, thread.id, "submitted", "Submitted", by)
                    job_steps.add(connection, thread.id, "start", by, input=input)
                    if attachment:
                        documents.add(connection, thread.id, attachment)
                    added += 1
        return added

    def claim(
        self,
        decision: Decision,
        resume: Any,
        person: Person,
        proposal: Callable[[], Any],
        *,
        has_worker: bool,
    ) -> Decision | None:
        """Stores a decision and its job, if its item still waits. A partial approval has no job.

        `proposal` gives `Vote.proposal`. `has_worker` says that this process has one free for it.
        """
        thread_id, more = decision.thread_id, dict[str, Any]()
        # A rule's limits count what it has decided in every thread.
        with self._write(None if decision.rule else thread_id) as connection:
            taken = {"item": decision.item_id}
            if decision.rule or not connection.execute(_TAKE_UNRULED_ITEM, taken).rowcount:
                if not (
                    admitted := approvals.admit(connection, decision, person, proposal() or None)
                ):
                    return None
                decision, more = admitted
                if decision.state != "partial":
                    connection.execute(_TAKE_ITEM, taken)
            columns = {"resume": resume, "browser": person.browser or "", **more}
            _store(connection, decision, columns, has_worker)
        return decision

    def undo(self, decision: Decision, by: str) -> None:
        """A worker begins a job in a transaction too, so exactly one of them gets it."""
        thread_id, said = decision.thread_id, f"Undone by {by}"
        with self._write(thread_id) as connection:
            row = connection.execute(_DECISION, {"decision": decision.id}).one()
            if row.state == "undone":
                raise Conflict("This decision was already undone.")
            last: Any = row  # The one that has claimed the item, if any has.
            if row.state == "partial":
                last = connection.execute(_DECISION, {"decision": row.joined}).first()
            if last and not connection.execute(_unripe(select(jobs.c.id), last)).first():
                raise Conflict("This decision is past its time for undoing.")
            job_steps.conclude(connection, thread_id, Outcome("undone", said), by, decision.id)
            approvals.after_undo(connection, decision)
            if last is None:
                index.renew_items(connection, thread_id)
                index.set_thread(connection, thread_id, last_decision=said)
            elif last is row or not approvals.still_suffice(connection, last):
                connection.execute(_unripe(delete(jobs), last))
                if last is not row:
                    waits = {"state": "partial", "claim": None, "earlier": [], "due_at": last.at}
                    job_steps.settle(connection, last.id, **waits)
                    approvals.release_joined(connection, last)
                index.restore_item(connection, decision.item)
                # Without its revision the thread is indexed anew, in case its question has changed.
                index.set_thread(connection, thread_id, revision=None, last_decision=said)

    def retry(self, thread_id: str, by: str) -> None:
        with self._write(thread_id) as connection:
            _expect(connection, thread_id, "retried", "failed", "running")
            stopping.activity(connection, self._locks, thread_id).expect_stopped()
            failed = job_steps.failed(connection, thread_id)
            for job in failed:
                connection.execute(
                    job_steps.SET_JOB, {"job": job.id, "by": by, "token": uuid4().hex}
                )
                job_steps.settle(connection, job.decision_id, state="stored", outcome=None)
            if not failed:
                job_steps.add(connection, thread_id, "continue", by)
            job_steps.release(connection, thread_id)
            index.add_act(connection, thread_id, "retried", "Retried", by)

    def reopen(self, thread_id: str, by: str) -> None:
        with self._write(thread_id) as connection:
            _expect(connection, thread_id, "asked again", "failed")
            stopping.activity(connection, self._locks, thread_id).expect_stopped()
            for job in job_steps.failed(connection, thread_id):  # Its very question may come back.
                job_steps.settle(connection, job.decision_id, claim=None)
            job_steps.drop_failed(connection, thread_id)
            job_steps.add(connection, thread_id, "reopen", by)
            job_steps.release(connection, thread_id)
            index.add_act(connection, thread_id, "reopened", "Reopened", by)

    def end(self, thread_id: str, by: str) -> None:
        with self._write(thread_id) as connection:
            if stopping.activity(connection, self._locks, thread_id).has_begun:
                raise Conflict(
                    "This thread cannot be ended while a job is under way: stop it first."
                )
            _expect(connection, thread_id, "ended", "failed", "waiting", "running", or_queued=True)
            approvals.suspend_for_end(connection, thread_id)
            job_steps.end(connection, thread_id, by)

    # What workers do, under the thread's lock

    def begin(
        self, thread_id: str, *, has_owner_lock: bool, admit: Callable[[Job], bool] = bool
    ) -> list[Job]:
        """Counts an attempt at the thread's next job, before anything of it runs.

        Answers that are due together are begun together, and stay together after a crash.
        """
        with self._write(thread_id) as connection:
            now = datetime.now(UTC)
            waiting = job_steps.of_thread(connection, thread_id)
            if waiting and waiting[0].attempts:  # Nothing may overtake a job that has begun.
                waiting = [job for job in waiting if job.attempts]
            due = [job for job in waiting if not job.held and job.due_at <= now]
            thread = stored_thread(connection, thread_id)
            if not due or thread is None:
                return []
            needs_owner = due[0].kind not in OWNERLESS and thread.thread_config.owner is not None
            if needs_owner and not has_owner_lock:
                return []
            has_decision = any(job.decision_id for job in due)
            stored = (
                connection.execute(_DECISIONS_DUE, {"thread": thread_id}) if has_decision else ()
            )
            decided = {row.id: row for row in stored}
            begun = _together([_to_job(job, thread, decided.get(job.decision_id)) for job in due])
            if not admit(begun[0]):
                return []
            counts = [
                {"job": job.id, "attempts": job.attempt, "unfinished": job.unfinished + 1}
                for job in begun
            ]
            connection.execute(job_steps.SET_JOB, [each | {"cause": None} for each in counts])
            for decision in (job.decision for job in begun if job.decision):
                if _is_delayed(decision):  # From now on it cannot be undone.
                    outbox.add_decided_once(connection, decision)
        return begun

    def postpone(self, begun: Sequence[Job], seconds: float) -> None:
        """They stay begun, since they may have reached the server, but no death is counted."""
        later = {"attempts": 1, "due_at": datetime.now(UTC) + timedelta(seconds=seconds)}
        with self._write(begun[0].thread_config.id) as connection:
            connection.execute(job_steps.SET_OURS, [_as_before(job) | later for job in begun])

    def note_repeat(self, begun: Sequence[Job], node: str) -> None:
        """Before a node runs that an earlier attempt may have run already."""
        thread_id = begun[0].thread_config.id
        text = (
            f"The step “{one_line(node)}” may have run twice: an earlier attempt was cut short "
            "before its result was stored."
        )
        with self._write(thread_id) as connection:
            for job in begun:
                about = {"by": None, "decision_id": job.decision.id if job.decision else None}
                index.add_event(connection, thread_id, kind="repeated", text=text, **about)

    def note_cause(self, begun: Sequence[Job], cause: str) -> None:
        """Why an attempt left no outcome although its process lives. This needs no lock."""
        unless_begun_again = job_steps.SET_OURS.where(jobs.c.attempts == begun[0].attempt)
        with self._write(begun[0].thread_config.id) as connection:
            causes = [job_steps.ours(job) | {"cause": cause} for job in begun]
            connection.execute(unless_begun_again, causes)

    def finish(
        self,
        begun: Sequence[Job],
        outcomes: Mapping[int, Outcome | None],
        update: IndexUpdate,
        *,
        may_repeat: bool = False,
    ) -> list[Item] | None:
        """`outcomes` go by the job's id. A job without one was never reached, and stays stored.

        `may_repeat` says that a retry may run a node whose result was lost.
        Returns the thread's undecided items, as the rules have them.
        Stores nothing, and returns None, if the jobs were stopped.
        """
        thread_id, first = begun[0].thread_config.id, begun[0].decision
        with self._write(thread_id) as connection:
            for job in begun:
                if not _put_away(connection, job, outcomes, may_repeat):
                    return None  # They are stopped together, so this is the first.
                if outcome := outcomes.get(job.id):
                    sent_with = first.id if first and job is not begun[0] else None
                    _conclude(connection, job, outcome, update, sent_with)
            if failed := [o.text for o in outcomes.values() if _has_failed(begun[0], o) and o]:
                job_steps.hold(connection, thread_id, failed[0])
            return index.write(connection, thread_id, update, is_end=begun[0].kind == "end")


def _store(
    connection: Connection, decision: Decision, columns: dict[str, Any], has_worker: bool
) -> None:
    thread_id, item, is_partial = decision.thread_id, decision.item, decision.state == "partial"
    row = {name: getattr(decision, name) for name in rows.DECISION_COLUMNS} | columns
    row |= {
        "claim": None if is_partial else item.id,
        "asked_id": item.id,
        "card": rows.to_card(item),
    }
    row |= {"graph": item.graph, "asked_at": item.since}
    row.setdefault("queue", item.queue or "")
    connection.execute(_ADD_DECISION, row)
    said = {"text": decision.summary, "by": decision.by, "verified": decision.verified}
    index.add_event(connection, thread_id, kind="decided", decision_id=decision.id, **said)
    if is_partial:
        index.renew_items(connection, thread_id)
        index.set_thread(connection, thread_id, last_decision=decision.summary)
    else:
        job: dict[str, Any] = {"decision_id": decision.id, "due_at": decision.due_at}
        job["has_worker"] = has_worker and not _is_delayed(decision)
        job_steps.add(connection, thread_id, "decide", decision.by, **job)
        index.set_thread(connection, thread_id, status="running", last_decision=decision.summary)
        if not _is_delayed(decision):
            outbox.add_decided(connection, decision)


def _is_delayed(decision: Decision) -> bool:
    return decision.due_at > decision.at


def _unripe(statement: Any, decision: Any) -> Any:
    """For the decision's job, while its delay lasts."""
    own = (jobs.c.thread_id == decision.thread_id, jobs.c.decision_id == decision.id)
    return statement.where(*own, jobs.c.due_at > datetime.now(UTC), jobs.c.attempts == 0)


def _to_job(row: Any, thread: StoredThread, decision: Any) -> Job:
    return Job(
        id=row.id,
        token=row.token,
        kind=row.kind,
        by=row.by,
        thread=thread,
        attempt=row.attempts + 1,
        unfinished=row.unfinished,
        cause=row.cause,
        failed_before=row.failed_before,
        input=row.input,
        decision=rows.to_decision(decision) if decision else None,
        resume=decision.resume if decision else None,
        sent_with=decision.sent_with if decision else None,
    )


def _as_before(job: Job) -> dict[str, Any]:
    return job_steps.ours(job) | {"unfinished": job.unfinished, "cause": job.cause}


def _together(due: list[Job]) -> list[Job]:
    """The first job, with the other answers if it is one. In the same order at every attempt."""
    if not due[0].is_answer:
        return due[:1]
    alike = (job for job in due if job.is_answer and job.failed_before == due[0].failed_before)
    return sorted(alike, key=lambda job: job.id)


def _has_failed(job: Job, outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.kind == "failed" and job.kind != "end"


def _put_away(
    connection: Connection, job: Job, outcomes: Mapping[int, Outcome | None], may_repeat: bool
) -> bool:
    if job.id not in outcomes:
        done = connection.execute(job_steps.SET_OURS, _as_before(job) | {"attempts": 0})
    elif (outcome := outcomes[job.id]) and _has_failed(job, outcome):
        cause = outcome.text if may_repeat else None
        done = connection.execute(
            job_steps.SET_OURS, job_steps.ours(job) | job_steps.KEPT | {"cause": cause}
        )
    else:
        done = connection.execute(job_steps.DROP_OURS, job_steps.ours(job))
    return bool(done.rowcount)


def _conclude(
    connection: Connection, job: Job, outcome: Outcome, update: IndexUpdate, sent_with: str | None
) -> None:
    thread_id, decision = job.thread_config.id, job.decision
    facts = outcome.facts | {"sent_with": sent_with, "led_to": outcome.led_to}
    if decision and outcome.state == "done":
        facts |= in_hindsight(decision, outcome.led_to, update.items)
    decision_id = decision.id if decision else None
    job_steps.conclude(connection, thread_id, replace(outcome, facts=facts), job.by, decision_id)
    if outcome.kind == "ended":
        index.set_thread(connection, thread_id, ended=True)
    if job.kind == "end" and outcome.kind == "refused":
        index.set_thread(connection, thread_id, ended=False, last_decision=None)
    if decision and outcome.kind == "finished":
        index.rename(connection, decision.item, as_approved(decision))
    if outcome.led_to in ("end", "same", "cancel", "question"):
        _join(connection, thread_id, outcome)


def _join(connection: Connection, thread_id: str, outcome: Outcome) -> None:
    """The answers that have waited for their siblings share what came of the last one."""
    for row in connection.execute(_BESIDE, {"thread": thread_id}).all():
        # What a tool has made of a call is looked up only for the answers of the same run.
        if not row.card.get("call_ids") and outcome.kind != "tool_error":
            job_steps.settle(connection, row.id, led_to=outcome.led_to, outcome=outcome.text)


def _expect(
    connection: Connection, thread_id: str, verb: str, *statuses: str, or_queued: bool = False
) -> None:
    thread = stored_thread(connection, thread_id)
    assert thread is not None
    if thread.thread_config.graph == rows.UNASSIGNED:
        raise Conflict(f"This thread cannot be {verb} until it is assigned to its graph.")
    if thread.busy and not or_queued:
        raise Conflict(f"This thread cannot be {verb} now, because it has work under way.")
    if thread.summary.status not in statuses:
        raise Conflict(f"This thread cannot be {verb}, because it is {thread.summary.status}.")
