"""On Postgres: Procrastinate brings the jobs, and those of dead workers are brought back to it."""

import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from procrastinate import App, BaseRetryStrategy, PsycopgConnector, RetryDecision

from signoff.catalog import Catalog
from signoff.errors import StorageError
from signoff.runs.crew import Crew
from signoff.runs.seam import Home
from signoff.storage.postgres import tickets
from signoff.storage.postgres.database import Postgres
from signoff.storage.queries import Queries

# For delayed jobs and those whose lock was taken. A new one comes with a notification.
POLL_SECONDS = 0.2
RESCUE_SECONDS = 1.0

log = logging.getLogger("signoff")


class _NotYet(Exception):
    """The job's lock is taken, or it is not due by this machine's clock."""


class _Shortly(BaseRetryStrategy):
    """A node's error never gets here: it is the job's outcome, and only a person retries it."""

    def get_retry_decision(self, *, exception: BaseException, job: Any) -> RetryDecision:
        if isinstance(exception, _NotYet):
            return RetryDecision(retry_in={"milliseconds": 100})
        log.error("A job was cut short, and will be taken up again", exc_info=exception)
        return RetryDecision(retry_in={"seconds": 1})


class QueueWorkers(Crew):
    def __init__(self, count: int, catalog: Catalog, engine: Home, database: Postgres) -> None:
        super().__init__(engine, database)
        self._count, self._database, self._shifts = count, database, _shifts(count, catalog)
        self._queries, self._tickets = Queries(database), tickets.Tickets(database)
        self._pool = ThreadPoolExecutor(count, "signoff-worker")
        self._loop, self._closing = asyncio.SelectorEventLoop(), asyncio.Event()
        self._thread = threading.Thread(target=self._main, name="signoff-queue", daemon=True)
        self._thread.start()

    def count_alive(self) -> int:
        return self._count * self._thread.is_alive()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _main(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner, self._pool:
            runner.run(self._serve())
            everyone = threading.Barrier(self._count)
            with suppress(RuntimeError):  # The interpreter is exiting.
                for _ in range(self._count):
                    self._pool.submit(self._leave, everyone)

    def _leave(self, everyone: threading.Barrier) -> None:
        everyone.wait()  # So that each thread gets one turn.
        self._engine.release_loop()

    async def _serve(self) -> None:
        conninfo = self._database.address.conninfo
        connector = PsycopgConnector(conninfo=conninfo, min_size=1, max_size=3, timeout=5)
        app = App(connector=connector)
        app.task(name=tickets.TASK, retry=_Shortly())(self._take)
        tasks = [asyncio.create_task(self._rescue())]
        tasks += [asyncio.create_task(self._work(app, *shift)) for shift in self._shifts]
        await self._closing.wait()
        for task in tasks:
            task.cancel()  # Procrastinate then lets its running jobs finish.
        await asyncio.gather(*tasks, return_exceptions=True)
        await connector.close_async()

    async def _work(self, app: App, concurrency: int, queues: list[str] | None) -> None:
        """Procrastinate's worker stops when the database does, so it is started again."""
        while not self._closing.is_set():
            try:
                await app.open_async()
                await app.run_worker_async(
                    queues=queues,  # type: ignore[arg-type]  # it takes None for all
                    concurrency=concurrency,
                    fetch_job_polling_interval=POLL_SECONDS,
                    delete_jobs="always",
                    install_signal_handlers=False,
                )
            except Exception:
                log.exception("A worker could not reach the database, and will try again")
                await app.close_async()
            await asyncio.sleep(RESCUE_SECONDS)

    async def _take(self, job: int) -> None:
        await self._loop.run_in_executor(self._pool, self._see_through, job)

    def _see_through(self, job: int) -> None:
        """Another of its thread's jobs may have to go first."""
        while found := self._queries.place_of_job(job):
            if not self.attempt(*found, set()):
                raise _NotYet

    async def _rescue(self) -> None:
        before = None
        while True:
            with suppress(StorageError):  # The workers report it.
                before = await asyncio.to_thread(self._reissue, before)
            await asyncio.sleep(RESCUE_SECONDS)

    def _reissue(self, before: set[tickets.Ticket] | None) -> set[tickets.Ticket]:
        """A ticket is taken an instant before its lock, so one that was just taken is spared."""
        taken = self._tickets.taken()
        for ticket in taken if before is None else taken & before:
            self._tickets.reissue_if_lost(ticket)
        return taken


def _shifts(count: int, catalog: Catalog) -> list[tuple[int, list[str] | None]]:
    """How many workers take which queues. One starts no threads, so that no decision waits long."""
    if catalog.is_on_server:  # Its graphs come and go.
        return [(count, None)]
    acts, starts = (
        [tickets.queue(entry.name, starts=starts) for entry in catalog] for starts in (False, True)
    )
    if not acts:
        return []
    return [(1, acts + starts)] if count == 1 else [(1, acts), (count - 1, acts + starts)]
