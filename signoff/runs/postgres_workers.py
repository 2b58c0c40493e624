"""On Postgres: Procrastinate wakes the workers when any process has stored a job.

Its queue entry only wakes them, and never waits for a lock. So jobs that are queued behind a slow
one cost the queue nothing.
"""

import asyncio
import logging
import threading
from contextlib import suppress

from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.worker import Worker

from signoff.catalog.catalog import Catalog
from signoff.engines.base import Engine
from signoff.runs.workers import Workers
from signoff.storage.postgres import queue_entries
from signoff.storage.postgres.database import Postgres

# For a delayed job's entry, and after an outage. A new entry comes with a notification.
POLL_SECONDS = 1.0

log = logging.getLogger("signoff")


class PostgresWorkers(Workers):
    def __init__(self, count: int, catalog: Catalog, engine: Engine, database: Postgres) -> None:
        super().__init__(count, catalog, engine, database)
        self._postgres, self._queues = database, _queues(catalog)
        self._loop, self._is_closed = asyncio.SelectorEventLoop(), asyncio.Event()
        self._listener = threading.Thread(target=self._main, name="signoff-queue", daemon=True)
        self._listener.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._is_closed.set)
        super().close()
        self._listener.join()

    def _main(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._listen())

    async def _listen(self) -> None:
        async with queue_entries.connections(self._postgres.address.conninfo) as pool:
            app = App(connector=PsycopgConnector())
            app.task(name=queue_entries.TASK, pass_context=True)(self._take)
            await app.open_async(pool)
            worker = Worker(
                app,
                self._queues,
                fetch_job_polling_interval=POLL_SECONDS,
                delete_jobs="always",
                install_signal_handlers=False,
            )
            running = asyncio.create_task(self._keep_going(worker))
            await self._is_closed.wait()
            while not running.done():  # A worker that is just starting forgets that it was told.
                worker.stop()  # type: ignore[no-untyped-call]
                await asyncio.wait([running], timeout=0.1)

    async def _keep_going(self, worker: Worker) -> None:
        """Procrastinate's worker stops when the database does."""
        while not self._is_closed.is_set():
            try:
                queue_entries.drop_lost(self._postgres)
                await worker.run()  # type: ignore[no-untyped-call]
            except Exception:
                log.exception("The queue could not be reached, and will be tried again")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_closed.wait(), POLL_SECONDS)

    async def _take(self, context: JobContext, job: int) -> None:
        self.wake(everyone=queue_entries.is_for_starts(context.job.queue))


def _queues(catalog: Catalog) -> list[str] | None:
    if catalog.is_on_server:  # Its graphs come and go.
        return None
    names = (entry.name for entry in catalog.all())
    return [queue_entries.queue(name, starts=each) for name in names for each in (False, True)]
