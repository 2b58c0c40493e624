"""Lets go of a stopped job's thread, which Python cannot end, and of its locks."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import thread as pools
from contextlib import suppress

from signoff.engines.attempt import Attempt
from signoff.engines.base import Engine
from signoff.errors import SignoffError
from signoff.storage import stopping
from signoff.storage.database import Locks

LOOK_SECONDS = 0.5

_abandoned: set[Attempt] = set()

log = logging.getLogger("signoff")


def abandon(attempt: Attempt, locks: Locks, engine: Engine, *, then: Callable[[], object]) -> None:
    """Trades its locks for one that says its code still runs, and calls `then`."""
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
