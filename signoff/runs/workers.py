"""Background threads that take stored jobs, from this process or any other, and carry them out."""

import logging
import threading
import time
from collections.abc import Iterator

from signoff.catalog import Catalog
from signoff.errors import Unavailable
from signoff.runs.job import carry_out
from signoff.runs.seam import Home
from signoff.storage.database import Database
from signoff.storage.ledger import Ledger
from signoff.storage.queries import Queries

# Only for what other processes do: within one, a new job and a finished one are signalled.
POLL_SECONDS = 0.2
POSTPONE_SECONDS = 1.0

log = logging.getLogger("signoff")


class Workers:
    def __init__(self, count: int, catalog: Catalog, engine: Home, database: Database) -> None:
        self._catalog, self._engine, self._locks = catalog, engine, database.locks
        self._queries, self._ledger = Queries(database), Ledger(database)
        self._closing = False
        self._new_job = threading.Condition()
        self._wakes = 0
        self._job_done = threading.Condition()
        self._jobs_done = 0
        self._just_queued: tuple[str, int] | None = None
        # Of several workers, one starts no threads, so a decision never waits for an import.
        takes_starts = [count == 1 or n > 0 for n in range(count)]
        # Daemons, because a job that an exit cuts short is safe: the next start finishes it.
        self._threads = [
            threading.Thread(
                target=self._work, args=(starts,), name=f"signoff-worker-{n}", daemon=True
            )
            for n, starts in enumerate(takes_starts)
        ]
        for thread in self._threads:
            thread.start()

    def wake(self, *, everyone: bool = False) -> None:
        """One worker is enough for any job but a start, which not all of them take."""
        with self._new_job:
            self._wakes += 1
            self._new_job.notify(len(self._threads) if everyone else 1)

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
                    self._job_done.wait(min(left, POLL_SECONDS / 4))

    def count_alive(self) -> int:
        return sum(thread.is_alive() for thread in self._threads)

    def close(self) -> None:
        """Lets running jobs finish. Queued ones stay stored."""
        with self._new_job:
            self._closing = True
            self._new_job.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self, starts: bool) -> None:
        seen = 0
        while True:
            with self._new_job:
                if seen == self._wakes and not self._closing:
                    self._new_job.wait(POLL_SECONDS)
                seen = self._wakes
            try:
                while not self._closing and self._run_next(starts):
                    pass
            except Exception:  # The database is busy or full. The job stays stored.
                log.exception("A worker could not reach the database, and will try again")
            if self._closing:
                return self._engine.release_loop()

    def _run_next(self, starts: bool) -> bool:
        """Runs the first job whose locks are free. Says whether another may be ready after it."""
        taken: set[str | None] = set()
        wakes, due = (
            self._wakes,
            self._queries.due_jobs([entry.name for entry in self._catalog], starts=starts),
        )
        for position, (thread_id, owner) in enumerate(due):
            if owner in taken:
                continue
            with self._locks.attempt("owner", owner) as has_owner:
                if not has_owner:
                    taken.add(owner)
                    continue
                with self._locks.attempt("thread", thread_id) as has_thread:
                    if not (has_thread and self._run(thread_id, owner is not None)):
                        continue
            with self._job_done:
                self._jobs_done += 1
                self._job_done.notify_all()
            return position > 0 or self._wakes != wakes or any(due)
        return False

    def _run(self, thread_id: str, has_owner_lock: bool) -> bool:
        job = self._ledger.begin(thread_id, has_owner_lock=has_owner_lock)
        if job is None:
            return False
        try:
            self._ledger.finish(job, *carry_out(job, self._engine))
        except Unavailable:
            self._ledger.postpone(job, POSTPONE_SECONDS)
        return True
