"""What a process's workers do with a job, however it reached them, and who waits for that."""

import logging
import threading
import time
from collections.abc import Iterator

from signoff.errors import Unavailable
from signoff.runs.job import carry_out
from signoff.runs.seam import Home
from signoff.storage.database import Database
from signoff.storage.ledger import Ledger
from signoff.storage.rows import Job

POSTPONE_SECONDS = 1.0
# Only for what other processes do: within one, a finished job is signalled.
GLANCE_SECONDS = 0.05

log = logging.getLogger("signoff")


class Crew:
    """By itself it takes no jobs, and serves a desk with `workers=0`."""

    def __init__(self, engine: Home, database: Database) -> None:
        self._engine, self._locks, self._ledger = engine, database.locks, Ledger(database)
        self._job_done = threading.Condition()
        self._jobs_done = 0
        self._just_queued: tuple[str, int] | None = None

    def count_alive(self) -> int:
        return 0

    def close(self) -> None:
        """Lets running jobs finish. Queued ones stay stored."""

    def wake(self, *, everyone: bool = False) -> None:
        """Says that there is a new job, where the database does not."""

    def wake_for(self, thread_id: str) -> None:
        self._just_queued = (thread_id, self._jobs_done)
        self.wake()

    def changes(self, thread_id: str, timeout: float) -> Iterator[None]:
        """Yields whenever the thread's work may be over, until the time is up."""
        deadline = time.monotonic() + timeout
        # A look at a job that was queued this instant would only slow its worker down.
        too_soon = timeout > 0 and self._just_queued == (thread_id, self._jobs_done)
        while True:
            seen = self._jobs_done
            if not too_soon or self._just_queued != (thread_id, seen):
                yield
            too_soon = False
            if (left := deadline - time.monotonic()) <= 0:
                return
            with self._job_done:
                if self._jobs_done == seen:
                    self._job_done.wait(min(left, GLANCE_SECONDS))

    def attempt(self, thread_id: str, owner: str | None, busy_owners: set[str | None]) -> bool:
        """Runs the thread's next job if its locks are free, and says whether it did."""
        with self._locks.attempt("owner", owner) as has_owner:
            if not has_owner:
                busy_owners.add(owner)
                return False
            with self._locks.attempt("thread", thread_id) as has_thread:
                if not (has_thread and self._run(thread_id, owner is not None)):
                    return False
        with self._job_done:
            self._jobs_done += 1
            self._job_done.notify_all()
        return True

    def _run(self, thread_id: str, has_owner_lock: bool) -> bool:
        jobs = self._ledger.begin(thread_id, has_owner_lock=has_owner_lock)
        if not jobs:
            return False
        try:
            outcomes, outlook = carry_out(jobs, self._engine)
        except Unavailable as error:
            self._ledger.postpone(jobs, POSTPONE_SECONDS)
            if jobs[0].attempt == 1:
                log.warning("A job must wait", extra={"facts": _facts(jobs[0], why=str(error))})
            return True
        self._ledger.finish(jobs, outcomes, outlook)
        for job in jobs:
            if job.id in outcomes:
                kind = outcome.kind if (outcome := outcomes[job.id]) else "ended"
                log.info("A job was carried out", extra={"facts": _facts(job, outcome=kind)})
        return True


def _facts(job: Job, **more: str) -> dict[str, str]:
    facts = {"job": job.kind, "thread": job.thread.origin.id, "graph": job.thread.origin.graph}
    return facts | ({"decision": job.decision.id} if job.decision else {}) | more
