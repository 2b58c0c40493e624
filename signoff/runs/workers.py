"""Background threads that take stored jobs, from this process or any other."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import thread as pools
from contextlib import suppress

from signoff.catalog.catalog import Catalog
from signoff.engines.attempt import Attempt
from signoff.engines.base import Engine
from signoff.errors import SignoffError
from signoff.runs.base_workers import BaseWorkers
from signoff.storage import stopping
from signoff.storage.database import Database, Locks
from signoff.storage.due_jobs import DueJobs
from signoff.storage.rows import Job

# Only for what other processes do: within one, a new job is signalled.
POLL_SECONDS = 0.2
# How long a desk that is closing still tries to store a result.
CLOSING_SECONDS = 10.0
# How often the code of a stopped job is checked for having ended.
LOOK_SECONDS = 0.5

_abandoned: set[Attempt] = set()

log = logging.getLogger("signoff")


class Workers(BaseWorkers):
    def __init__(self, count: int, catalog: Catalog, engine: Engine, database: Database) -> None:
        super().__init__(engine, database)
        self._catalog, self._due = catalog, DueJobs(database)
        self._closing_since: float | None = None
        self._new_job, self._look = threading.Condition(), threading.Event()
        self._wakes = 0
        self._next_poll: dict[bool, float] = {}
        """For the workers that take starts, and for the one that does not."""
        self._takes_starts: dict[threading.Thread, bool] = {}
        # Of several workers, one starts no threads, so a decision never waits for an import.
        for n in range(count):
            self._add_worker(starts=count == 1 or n > 0)
        self._supervisor = threading.Thread(
            target=self._supervise, name="signoff-supervisor", daemon=True
        )
        self._supervisor.start()

    def wake(self, *, everyone: bool = False) -> None:
        """One worker is enough for any job but a start, which not all of them take."""
        with self._new_job:
            self._wakes += 1
            self._new_job.notify(len(self._takes_starts) if everyone else 1)

    def notice_stops(self) -> None:
        self._look.set()

    def count_alive(self) -> int:
        return sum(thread.is_alive() for thread in [*self._takes_starts])

    def is_free_for(self, graph: str) -> bool:
        takes_it = self._catalog.get(graph) and graph not in self._catalog.left_to_others
        return bool(takes_it) and len(self._running.all()) < len(self._takes_starts)

    def close(self) -> None:
        with self._new_job:
            self._closing_since = time.monotonic()
            self._new_job.notify_all()
        self._supervisor.join()

    def _admit(self, attempt: Attempt, job: Job) -> bool:
        if self._catalog.entry_of(job.thread_config) is None:  # Another graph of the same name.
            return False
        if self._catalog.is_on_server:  # No node of it can kill this process.
            return self._running.admit(attempt, is_recovery=False)
        return super()._admit(attempt, job)

    def _gives_up(self) -> bool:
        since = self._closing_since
        return since is not None and time.monotonic() > since + CLOSING_SECONDS

    def _add_worker(self, *, starts: bool) -> None:
        # A daemon, because a job that an exit cuts short is safe: the next start finishes it.
        thread = threading.Thread(
            target=self._work, args=(starts,), name="signoff-worker", daemon=True
        )
        self._takes_starts[thread] = starts
        thread.start()

    def _is_needed(self) -> bool:
        with self._new_job:
            return self._closing_since is None and threading.current_thread() in self._takes_starts

    def _work(self, starts: bool) -> None:
        seen, was_failing = -1, False  # Jobs may be stored already.
        try:
            while self._is_needed():
                with self._new_job:
                    if seen == self._wakes and self._is_needed():
                        self._new_job.wait(POLL_SECONDS)
                        if seen == self._wakes and not self._take_poll(starts):
                            continue
                    seen = self._wakes
                try:
                    while self._is_needed() and self._run_next(starts):
                        pass
                    was_failing = False
                except Exception:  # The database is busy or full. The job stays stored.
                    if not was_failing:  # Once for an outage, and not five times a second.
                        log.exception("A worker could not reach the database, and will try again")
                    was_failing = True
            self._engine.release_loop()
        finally:
            self._takes_starts.pop(threading.current_thread(), None)
            self._look.set()

    def _take_poll(self, starts: bool) -> bool:
        """While there are no jobs, one worker polls for all."""
        if is_due := (now := time.monotonic()) >= self._next_poll.get(starts, 0.0):
            self._next_poll[starts] = self._next_poll[False] = now + POLL_SECONDS
        return is_due

    def _run_next(self, starts: bool) -> bool:
        """Runs the first job whose locks are free. Says whether another may be ready after it."""
        busy_owners: set[str | None] = set()
        wakes = self._wakes
        graphs = {entry.name for entry in self._catalog.all()} - self._catalog.left_to_others
        is_paused = self._running.takes_only_recoveries()
        for due in self._due.find(graphs, busy_owners, starts=starts, only_recoveries=is_paused):
            self._next_poll.clear()  # This worker may be long, and more jobs may be due.
            if self.attempt(due.thread_id, due.owner, busy_owners):
                return not due.is_only or self._wakes != wakes
            if self._running.takes_only_recoveries() and not is_paused:
                break
        return False

    def _supervise(self) -> None:
        """Replaces each worker whose job was stopped, until the last worker has left."""
        while self._takes_starts:
            self._look.wait(POLL_SECONDS)
            self._look.clear()
            for attempt in self._running.all():
                with suppress(SignoffError):  # The workers report it.
                    if attempt.is_stopped():
                        self._replace(attempt)

    def _replace(self, attempt: Attempt) -> None:
        with self._new_job:  # Or its worker, if it has just got free, could take another job.
            if self._running.remove(attempt):
                _abandon(attempt, self._locks, self._engine, then=self.wake)
                self._add_worker(starts=self._takes_starts.pop(attempt.worker))


def _abandon(attempt: Attempt, locks: Locks, engine: Engine, *, then: Callable[[], object]) -> None:
    """Lets go of a stopped job's thread, which Python cannot end.

    It trades the job's locks for one that says its code still runs, and calls `then`.
    """
    job, ids = attempt.jobs[0], [attempt.thread_id]

    def outlast() -> None:
        while not attempt.over.is_set():
            with suppress(SignoffError), locks.attempt(stopping.LOCK, attempt.thread_id) as is_ours:
                if is_ours:
                    attempt.release_locks()
                    then()
                # Asking shows when a cut connection has lost the lock.
                while is_ours and locks.taken(stopping.LOCK, ids):
                    # Its run may have begun after the stop. A closed desk has no client left.
                    with suppress(SignoffError, RuntimeError):
                        engine.cancel(job.thread_config, job.token)
                    if attempt.over.wait(LOOK_SECONDS):
                        break
            attempt.over.wait(LOOK_SECONDS)
        _abandoned.remove(attempt)

    log.warning("A job was stopped", extra={"facts": {"thread": attempt.thread_id}})
    _abandoned.add(attempt)
    threading.Thread(target=outlast, name="signoff-stopped", daemon=True).start()


def _let_exit() -> None:
    """At exit, Python waits for every pool's threads, and LangGraph runs nodes in pools.

    There is no public way around that. A pool's thread is a daemon if it descends from one.
    """
    if _abandoned:
        for thread in [*pools._threads_queues]:
            if thread.daemon:
                del pools._threads_queues[thread]  # type: ignore[attr-defined]


# These run last to first, so this comes before the pools' own.
with suppress(AttributeError, RuntimeError):
    threading._register_atexit(_let_exit)  # type: ignore[attr-defined]
