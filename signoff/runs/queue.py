"""On Postgres: Procrastinate brings the jobs, and those of dead workers are brought back to it."""

import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from procrastinate import App, BaseRetryStrategy, PsycopgConnector, RetryDecision
from procrastinate.worker import Worker
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

from signoff.catalog import Catalog
from signoff.errors import StorageError
from signoff.runs.crew import Crew
from signoff.runs.seam import Home
from signoff.storage.postgres import tickets
from signoff.storage.postgres.database import Postgres
from signoff.storage.postgres.tickets import Ticket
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
        self._reissue(self._taken())  # Before this process takes any, so that none is its own.
        async with _connections(self._database) as pool:
            app = App(connector=PsycopgConnector())
            app.task(name=tickets.TASK, retry=_Shortly())(self._take)
            await app.open_async(pool)
            workers = [
                Worker(
                    app,
                    queues,
                    concurrency=concurrency,
                    fetch_job_polling_interval=POLL_SECONDS,
                    delete_jobs="successful",
                    install_signal_handlers=False,
                )
                for concurrency, queues in self._shifts
            ]
            running = asyncio.gather(self._rescue(), *map(self._keep_going, workers))
            await self._closing.wait()
            while not running.done():  # A worker that is just starting forgets that it was told.
                for worker in workers:
                    worker.stop()  # type: ignore[no-untyped-call]
                await asyncio.wait([running], timeout=0.1)

    async def _keep_going(self, worker: Worker) -> None:
        """Procrastinate's worker stops when the database does."""
        while not self._closing.is_set():
            try:
                await worker.run()  # type: ignore[no-untyped-call]
            except Exception:
                log.exception("A worker could not reach the database, and will try again")
            await self._pause()

    async def _pause(self) -> bool:
        """Says whether to go on."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closing.wait(), RESCUE_SECONDS)
        return not self._closing.is_set()

    async def _take(self, job: int) -> None:
        await self._loop.run_in_executor(self._pool, self._see_through, job)

    def _see_through(self, job: int) -> None:
        """Another of its thread's jobs may have to go first."""
        while found := self._queries.place_of_job(job):
            if not self.attempt(*found, set()):
                raise _NotYet

    async def _rescue(self) -> None:
        """A ticket is taken an instant before its lock, so only one that is seen twice counts."""
        before: set[Ticket] = set()
        while await self._pause():
            taken = await asyncio.to_thread(self._taken)
            await asyncio.to_thread(self._reissue, taken & before)
            before = taken

    def _taken(self) -> set[Ticket]:
        with suppress(StorageError):  # The workers report it.
            return self._tickets.taken()
        return set()

    def _reissue(self, suspects: set[Ticket]) -> None:
        for ticket in suspects:
            with suppress(StorageError):
                self._tickets.reissue_if_lost(ticket)


def _connections(database: Postgres) -> AsyncConnectionPool:
    async def configure(connection: AsyncConnection) -> None:
        await connection.set_autocommit(True)
        # These only take and drop tickets. If a crash undoes that, the ticket is simply back.
        await connection.execute("SET synchronous_commit = off")
        # A queue is mostly empty when its statistics are taken. The plan that suits those would
        # compare every ticket with every other, at each fetch: seconds, after an import.
        await connection.execute("SET enable_sort = off; SET jit = off")

    return AsyncConnectionPool(
        database.address.conninfo,
        configure=configure,
        min_size=1,
        max_size=3,
        timeout=5,
        reconnect_timeout=5,  # Its pauses double, and would outlast a long outage.
        open=False,
    )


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
