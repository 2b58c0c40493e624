"""Background threads that take stored jobs, from this process or any other."""

import logging
import threading
from typing import TYPE_CHECKING, cast

from signoff.catalog import Catalog
from signoff.runs.crew import Crew
from signoff.runs.seam import Home
from signoff.storage.database import Database
from signoff.storage.due import DueJobs
from signoff.storage.sqlite import Sqlite

if TYPE_CHECKING:
    from signoff.storage.postgres.database import Postgres

# Only for what other processes do: within one, a new job is signalled.
POLL_SECONDS = 0.2

log = logging.getLogger("signoff")


def hire(count: int, catalog: Catalog, engine: Home, database: Database) -> Crew:
    """The workers that suit the database."""
    if count == 0:
        return Crew(engine, database)
    if isinstance(database, Sqlite):
        return Workers(count, catalog, engine, database)
    from signoff.runs.queue import QueueWorkers

    return QueueWorkers(count, catalog, engine, cast("Postgres", database))


class Workers(Crew):
    def __init__(self, count: int, catalog: Catalog, engine: Home, database: Database) -> None:
        super().__init__(engine, database)
        self._catalog, self._due = catalog, DueJobs(database)
        self._closing = False
        self._new_job = threading.Condition()
        self._wakes = 0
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

    def count_alive(self) -> int:
        return sum(thread.is_alive() for thread in self._threads)

    def close(self) -> None:
        with self._new_job:
            self._closing = True
            self._new_job.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self, starts: bool) -> None:
        seen, was_failing = -1, False  # Jobs may be stored already.
        while True:
            with self._new_job:
                if seen == self._wakes and not self._closing:
                    self._new_job.wait(POLL_SECONDS)
                seen = self._wakes
            try:
                while not self._closing and self._run_next(starts):
                    pass
                was_failing = False
            except Exception:  # The database is busy or full. The job stays stored.
                if not was_failing:  # Once for an outage, and not five times a second.
                    log.exception("A worker could not reach the database, and will try again")
                was_failing = True
            if self._closing:
                return self._engine.release_loop()

    def _run_next(self, starts: bool) -> bool:
        """Runs the first job whose locks are free. Says whether another may be ready after it."""
        busy_owners: set[str | None] = set()
        wakes, graphs = self._wakes, [entry.name for entry in self._catalog]
        for due in self._due.find(graphs, busy_owners, starts=starts):
            if self.attempt(due.thread_id, due.owner, busy_owners):
                return not due.is_only or self._wakes != wakes
        return False
