"""What a worker does with a job, and how a caller waits for that."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from signoff.domain.items import Item
from signoff.engines.attempt import Attempt, Stopped
from signoff.engines.base import Engine
from signoff.errors import SignoffError, StorageError, Unavailable, describe
from signoff.runs.job import carry_out
from signoff.runs.running import Running
from signoff.storage.checkpoints import write_guard
from signoff.storage.database import Database
from signoff.storage.ledger import Ledger
from signoff.storage.record_writers import RecordWriters
from signoff.storage.rows import Job
from signoff.storage.stopping import Stopping

POSTPONE_SECONDS = 1.0
# Only for what other processes do: within one, a finished job is signalled.
POLL_SECONDS = 0.05

log = logging.getLogger("signoff")


class BaseWorkers:
    """It has no threads of its own, so a desk with `workers=0` uses it as it is."""

    def __init__(self, engine: Engine, database: Database) -> None:
        self._engine, self._locks, self._ledger = engine, database.locks, Ledger(database)
        self._stopping, self._running = Stopping(database), Running()
        self._writers = RecordWriters(database)
        self._job_done = threading.Condition()
        self._jobs_done = 0
        self._just_queued: tuple[str, int] | None = None
        self.on_asked: Callable[[Sequence[Item]], object] = bool
        """Called with a thread's undecided items, once its job is over and its locks are free."""
        self.on_done: Callable[[str], object] = bool
        """Called after that, with the thread's id."""

    def count_alive(self) -> int:
        return 0

    def is_free_for(self, graph: str) -> bool:
        """Whether a job of that graph could begin here at once."""
        return False

    def count_stuck(self) -> int:
        return self._running.count_stuck(self.count_alive())

    def close(self) -> None:
        """Lets running jobs finish. Queued ones stay stored."""

    def wake(self, *, everyone: bool = False) -> None:
        """Says that there is a new job, where the database does not."""

    def notice_stops(self) -> None:
        """Says that a job was stopped, which would otherwise be found a moment later."""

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
                    self._job_done.wait(min(left, POLL_SECONDS))

    def attempt(self, thread_id: str, owner: str | None, busy_owners: set[str | None]) -> bool:
        """Runs the thread's next job if its locks are free, and says whether it did."""
        if self._running.has(thread_id):  # Its connection may be cut, and its locks with it.
            return False
        attempt = Attempt(thread_id, self._ledger, self._stopping, self._writers, self._gives_up)
        asked: list[Item] = []
        try:
            if not attempt.locks.enter_context(self._locks.attempt("owner", owner)):
                busy_owners.add(owner)
            elif attempt.locks.enter_context(self._locks.attempt("thread", thread_id)):
                admit = partial(self._admit, attempt)
                has_lock = owner is not None
                attempt.take(self._ledger.begin(thread_id, has_owner_lock=has_lock, admit=admit))
            if attempt.jobs:
                asked = self._run(attempt)
        except Exception as error:
            attempt.release_locks()  # Their connection may be what has failed.
            if attempt.jobs:
                with suppress(StorageError):
                    self._ledger.note_cause(attempt.jobs, describe(error))
            raise
        finally:
            attempt.over.set()
            attempt.release_locks()
            self._running.remove(attempt)
        with suppress(SignoffError):  # The rules are also applied at intervals.
            self.on_asked(asked)
        if attempt.jobs:
            with self._job_done:
                self._jobs_done += 1
                self._job_done.notify_all()
            self.on_done(thread_id)
        return bool(attempt.jobs)

    def _admit(self, attempt: Attempt, job: Job) -> bool:
        return self._running.admit(attempt, is_recovery=job.unfinished > 0)

    def _gives_up(self) -> bool:
        """Whether to stop trying to store a result."""
        return True

    def _run(self, attempt: Attempt) -> list[Item]:
        """Returns the undecided items that its outcome has left."""
        before = write_guard.current.set(attempt)
        try:
            return self._carry_out(attempt)
        except Exception as error:
            if not (isinstance(error, Stopped) or attempt.stopped.is_set()):
                raise
            # A node that a loop has handed to a thread goes on. This waits for it.
            self._engine.release_loop()
            return []
        finally:
            write_guard.current.reset(before)

    def _carry_out(self, attempt: Attempt) -> list[Item]:
        jobs, ledger = attempt.jobs, self._ledger
        try:
            outcomes, update = carry_out(jobs, self._engine)
        except Unavailable as error:
            attempt.keep_trying(lambda: ledger.postpone(jobs, POSTPONE_SECONDS))
            if jobs[0].attempt == 1:
                log.warning("A job must wait", extra={"facts": _facts(jobs[0], why=str(error))})
            return []
        doubt = attempt.leaves_doubt
        asked = attempt.conclude(lambda: ledger.finish(jobs, outcomes, update, may_repeat=doubt))
        for job in jobs:
            if job.id in outcomes:
                kind = outcome.kind if (outcome := outcomes[job.id]) else "ended"
                log.info("A job was carried out", extra={"facts": _facts(job, outcome=kind)})
        return asked


def _facts(job: Job, **more: str) -> dict[str, str]:
    facts = {"job": job.kind, "thread": job.thread_config.id, "graph": job.thread_config.graph}
    return facts | ({"decision": job.decision.id} if job.decision else {}) | more
