"""One try at a thread's next jobs, and all that its graph may start and store meanwhile."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from contextvars import Context, copy_context
from typing import TypeVar

from langgraph.constants import START
from langgraph.errors import GraphBubbleUp
from langgraph.types import PregelExecutableTask

from signoff.langgraph_support.langgraph_private import before_each_try, is_top_level
from signoff.storage.checkpoints import write_guard
from signoff.storage.database import PassingStorageError
from signoff.storage.ledger import Ledger
from signoff.storage.record_writers import RecordId, RecordWriters
from signoff.storage.rows import Job
from signoff.storage.stopping import STOPPED, Stopping

# How long it goes on without asking whether it was stopped. A quick job never has to ask.
TRUST_SECONDS = 0.05
RETRY_SECONDS = 0.2

T = TypeVar("T")

log = logging.getLogger("signoff")


class Stopped(GraphBubbleUp):
    """Of this kind, so that no retry policy, error handler or `ToolNode` takes it for its own."""


class Attempt:
    def __init__(
        self,
        thread_id: str,
        ledger: Ledger,
        stopping: Stopping,
        writers: RecordWriters,
        gives_up: Callable[[], bool],
    ) -> None:
        self.thread_id, self.worker = thread_id, threading.current_thread()
        self.began = self.active_at = self._trusted_at = time.monotonic()
        self.jobs: Sequence[Job] = ()
        self.is_recovery = False
        """Whether an earlier attempt left no outcome, as when its process died."""
        self.stopped, self.over = threading.Event(), threading.Event()
        self.locks = ExitStack()
        self._ledger, self._stopping, self._gives_up = ledger, stopping, gives_up
        self._writers = writers
        self._writing, self._naming = threading.RLock(), threading.Lock()
        self._may_repeat = self._has_lost_a_write = self._is_concluding = False
        self._named: set[str] = set()
        self.completed: Collection[str] = ()
        """The interrupt ids of answers whose tasks an earlier attempt finished."""
        self._context = Context()

    def take(self, jobs: Sequence[Job]) -> None:
        self._context = copy_context()  # On Postgres, it has the connection with the locks.
        self.jobs, self._may_repeat = jobs, any(job.was_cut_short for job in jobs)

    @property
    def leaves_doubt(self) -> bool:
        """Whether a node may have run whose result is not stored, nor named as a repeat."""
        return self._has_lost_a_write or (self._may_repeat and not self._named)

    def is_stopped(self) -> bool:
        now = time.monotonic()
        if self.jobs and now > self._trusted_at + TRUST_SECONDS and not self.over.is_set():
            if self._stopping.is_stopped(self.jobs[0]) and not self._is_concluding:
                self.stopped.set()
            self._trusted_at = now
        return self.stopped.is_set()

    def check(self) -> None:
        if self.stopped.is_set() or self.is_stopped():
            raise Stopped

    def release_locks(self) -> None:
        """From any thread, once a write that is under way has ended."""
        with self._writing:
            self.locks.close()

    def write(self, write: Callable[[], T], *, ends_step: bool = False) -> T:
        def checked() -> T:
            with self._writing:
                self.check()
                return write()

        context = copy_context() if write_guard.current.get() is self else self._context.copy()
        try:
            result = context.run(self.keep_trying, checked)
        except Exception:
            self._has_lost_a_write = True
            raise
        self.active_at = time.monotonic()
        if ends_step:  # No earlier attempt got beyond it.
            self._may_repeat = False
        return result

    def note_records(self, records: Sequence[RecordId]) -> None:
        self.write(lambda: self._writers.note(self.thread_id, records))

    def conclude(self, finish: Callable[[], T | None]) -> T:
        """`finish` stores the outcome and removes the jobs, or gives None if a stop came first."""
        self._is_concluding = True
        if (result := self.keep_trying(finish)) is None:
            self.stopped.set()
            raise Stopped
        return result

    def keep_trying(self, work: Callable[[], T]) -> T:
        """Waits out a full disk or a lock: to give up would be to run a node again."""
        is_logged = False
        while True:
            try:
                return work()
            except PassingStorageError as error:
                if self._gives_up():
                    raise
                if not is_logged:
                    facts = {"thread": self.thread_id, "why": str(error)}
                    log.warning("A job's result must wait to be stored", extra={"facts": facts})
                is_logged = True
            if self.stopped.wait(RETRY_SECONDS):
                raise Stopped

    def before(self, task: PregelExecutableTask) -> None:
        self.keep_trying(self.check)
        if task.retry_policy:
            before_each_try(task, self.check)
        if self._may_repeat and task.name != START and is_top_level(task):
            self.name_repeat(task.name)

    def name_repeat(self, node: str) -> None:
        with self._naming:
            if node not in self._named:
                open_ = [job for job in self.jobs if job.interrupt_id not in self.completed]
                self.write(lambda: self._ledger.note_repeat(open_ or self.jobs, node))
                self._named.add(node)


# For the engines. Outside of a worker, as in `signoff check`, there is no attempt.


def before_remote_run(unfinished: Sequence[str] = ()) -> None:
    """A server's run outlives this process, so only a stop can have cut its nodes short."""
    if isinstance(attempt := write_guard.current.get(), Attempt):
        attempt.check()
        for node in unfinished if attempt.jobs[0].cause == STOPPED else ():
            attempt.name_repeat(node)


def before(task: PregelExecutableTask) -> None:
    if isinstance(attempt := write_guard.current.get(), Attempt):
        attempt.before(task)


def note_completed(ids: Collection[str]) -> None:
    if isinstance(attempt := write_guard.current.get(), Attempt):
        attempt.completed = ids


def keep_trying(work: Callable[[], T]) -> T:
    attempt = write_guard.current.get()
    return attempt.keep_trying(work) if isinstance(attempt, Attempt) else work()
