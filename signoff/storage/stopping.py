"""Stopping a job that has begun. Its worker, in whichever process, finds it no longer its own."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from signoff.errors import Conflict
from signoff.storage import index, job_steps, outbox
from signoff.storage.database import Locks, Repository
from signoff.storage.rows import BESIDE_A_FAILURE, Job, Outcome
from signoff.storage.tables import decisions, jobs

STOPPED = (
    "It was stopped, so nothing more of that run is stored. A step that had begun may still run "
    "to its end, and have its effect."
)
LOCK = "stopped"
"""The kind of lock that a process holds for as long as a stopped run's code goes on in it."""

_IS_OURS = select(jobs.c.id).where(job_steps.IS_OURS)


class Activity(NamedTuple):
    has_begun: bool
    """Whether a job has, and is not over."""
    is_stopping: bool
    """Whether a job was stopped, and its code still runs."""

    def expect_stopped(self) -> None:
        if self.is_stopping:
            raise Conflict(
                "The step that was stopped is still running: try again when it has ended, "
                "or restart the process that runs it."
            )


class Stopping(Repository):
    def stop(self, thread_id: str, by: str, completed: Collection[str], nodes: list[str]) -> str:
        """Fails the thread, and keeps its jobs for Retry. Gives the token of their run.

        `completed` are the interrupt ids of answers whose own tasks have finished, and `nodes` are
        under way.
        """
        with self._write(thread_id) as connection:
            begun = [job for job in job_steps.of_thread(connection, thread_id) if _can_stop(job)]
            if not begun:
                raise Conflict("This thread cannot be stopped, because nothing of it is running.")
            index.add_act(connection, thread_id, "stopped", "Stopped", by)
            done = [
                job for job in begun if completed and _interrupt_id(connection, job) in completed
            ]
            first = min(begun, key=lambda job: job.id)
            for job in begun:
                # The run may still finish its step, under an id whose job Retry no longer has.
                if job is not first:
                    job_steps.settle(connection, job.decision_id, sent_with=first.decision_id)
                if job in done and len(done) < len(begun):
                    connection.execute(job_steps.DROP_JOB, {"job": job.id})
                    job_steps.conclude(
                        connection, thread_id, BESIDE_A_FAILURE, job.by, job.decision_id
                    )
                    continue
                connection.execute(
                    job_steps.SET_JOB, {"job": job.id, **job_steps.KEPT, "cause": STOPPED}
                )
                failed = Outcome("failed", STOPPED, {"failed_at": nodes})
                job_steps.conclude(connection, thread_id, failed, job.by, job.decision_id)
            job_steps.hold(connection, thread_id, STOPPED)
            index.drop_items(connection, thread_id)
            index.set_thread(connection, thread_id, status="failed")
            outbox.add_over(connection, thread_id, "failed")
        return str(first.token)

    def is_stopped(self, job: Job) -> bool:
        return self._value(_IS_OURS, **job_steps.ours(job)) is None

    def activity(self, thread_id: str) -> Activity:
        with self._read() as connection:
            return activity(connection, self._locks, thread_id)


def activity(connection: Connection, locks: Locks, thread_id: str) -> Activity:
    found = job_steps.of_thread(connection, thread_id)
    is_stopped = any(job.held and job.cause == STOPPED for job in found)
    # In this order: a process takes the second before it gives up the first.
    is_stopping = is_stopped and any(locks.taken(kind, [thread_id]) for kind in ("thread", LOCK))
    return Activity(any(map(_can_stop, found)), is_stopping)


def _interrupt_id(connection: Connection, job: Any) -> str | None:
    card = connection.scalar(select(decisions.c.card).where(decisions.c.id == job.decision_id))
    return str(card["interrupt_id"]) if card else None


def _can_stop(job: Any) -> bool:
    return bool(job.attempts) and not job.held and job.kind != "end"
