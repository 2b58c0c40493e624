"""The requests that wait for a thread. They hold no Python thread, and share one look at it all."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from starlette.exceptions import HTTPException

from signoff.desk.core import Core
from signoff.errors import StorageError

# Only for what other processes do: within one, a finished job is signalled.
POLL_SECONDS = 0.25


class Waiters:
    def __init__(self, core: Core, most: int) -> None:
        self._core, self._most, self._count = core, most, 0
        self._events: dict[str, set[asyncio.Event]] = {}
        self._polling: asyncio.Task[None] | None = None
        self.are_released = False
        """Set at a shutdown, which would otherwise last as long as the longest wait."""
        core.workers.on_done = self._job_done

    @contextmanager
    def watching(self, thread_id: str) -> Iterator[asyncio.Event]:
        """The event is set whenever the thread may no longer run."""
        event = asyncio.Event()
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        self._events.setdefault(thread_id, set()).add(event)
        try:
            yield event
        finally:
            self._events[thread_id].remove(event)
            if not self._events[thread_id]:
                del self._events[thread_id]

    async def wait(self, event: asyncio.Event, seconds: float) -> None:
        if self._count >= self._most:
            said = f"{self._most:,} requests are waiting already: ask again, or without `wait`."
            raise HTTPException(429, said, {"Retry-After": "1"})
        self._count += 1
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await event.wait()
        finally:
            self._count -= 1

    def _job_done(self, thread_id: str) -> None:
        """In a worker's thread."""
        if thread_id in self._events and self._polling:
            with suppress(RuntimeError):  # The loop has closed.
                self._polling.get_loop().call_soon_threadsafe(self._wake, thread_id)

    def _wake(self, thread_id: str) -> None:
        for event in self._events.get(thread_id, ()):
            event.set()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if not (ids := {*self._events}):
                return
            with suppress(StorageError):  # Each then reports it, unless it has passed by its time.
                running = await asyncio.to_thread(self._core.queries.running_among, ids)
                for thread_id in ids - running:
                    self._wake(thread_id)
            for thread_id in ids if self.are_released else ():
                self._wake(thread_id)
