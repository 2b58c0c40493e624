"""Beside a LangGraph server's threads, those of the built-in graphs run in this process."""

from collections.abc import Sequence
from typing import Any

from langgraph.store.base import BaseStore

from signoff.catalog.catalog import Catalog, is_built_in
from signoff.domain.threads import Checkpoint
from signoff.engines.base import Delivery, Engine, Watcher
from signoff.engines.breakpoint_stops import Stop
from signoff.engines.local.engine import LocalEngine
from signoff.engines.local.watcher import LocalWatcher
from signoff.engines.state import Failure, ThreadState
from signoff.storage.database import Database
from signoff.storage.queries import Queries
from signoff.storage.rows import Job, ThreadConfig
from signoff.storage.turns import NextTurn


class MixedEngine:
    """Its `store` and its `trouble` are the server's."""

    def __init__(self, server: Engine, local: Engine, database: Database) -> None:
        self._server, self._local, self._queries = server, local, Queries(database)

    def _of(self, thread: ThreadConfig) -> Engine:
        return self._local if is_built_in(thread) else self._server

    @property
    def store(self) -> BaseStore:
        return self._server.store

    @property
    def trouble(self) -> str | None:
        return self._server.trouble

    def read(self, thread: ThreadConfig) -> ThreadState:
        return self._of(thread).read(thread)

    def read_before(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], ThreadState]:
        return self._of(jobs[0].thread_config).read_before(jobs)

    def read_outcome(self, thread: ThreadConfig, *, ran: bool) -> ThreadState:
        return self._of(thread).read_outcome(thread, ran=ran)

    def read_for_turn(self, thread: ThreadConfig) -> ThreadState:
        return self._of(thread).read_for_turn(thread)

    def bar_to_turn(self, thread: ThreadConfig, now: ThreadState) -> str | None:
        return self._of(thread).bar_to_turn(thread, now)

    def values(self, thread: ThreadConfig, revision: str) -> Any:
        return self._of(thread).values(thread, revision)

    def start(self, job: Job) -> None:
        self._of(job.thread_config).start(job)

    def first_input(self, thread: ThreadConfig) -> Any:
        return self._of(thread).first_input(thread)

    def send(self, job: Job, turn: NextTurn, now: ThreadState) -> None:
        self._of(job.thread_config).send(job, turn, now)

    def has_begun(self, thread: ThreadConfig, turn: NextTurn) -> bool:
        return self._of(thread).has_begun(thread, turn)

    def resume(self, lead: Job, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        self._of(lead.thread_config).resume(lead, jobs, now, delivery)

    def continue_run(self, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        self._of(jobs[0].thread_config).continue_run(jobs, now, delivery)

    def edit(self, job: Job, now: ThreadState, stop: Stop) -> None:
        self._of(job.thread_config).edit(job, now, stop)

    def repeat_step(self, thread: ThreadConfig, failure: Failure) -> None:
        self._of(thread).repeat_step(thread, failure)

    def forget_errors(self, thread: ThreadConfig, now: ThreadState) -> None:
        self._of(thread).forget_errors(thread, now)

    def end(self, job: Job) -> None:
        self._of(job.thread_config).end(job)

    def cancel(self, thread: ThreadConfig, token: str) -> None:
        self._of(thread).cancel(thread, token)

    def erase(self, thread_id: str) -> None:
        stored = self._queries.thread(thread_id)
        (self._of(stored.thread_config) if stored else self._server).erase(thread_id)

    def has_run(self, thread: ThreadConfig, decision_id: str) -> bool:
        return self._of(thread).has_run(thread, decision_id)

    def nodes_run(self, thread: ThreadConfig, decision_id: str) -> list[str]:
        return self._of(thread).nodes_run(thread, decision_id)

    def checkpoints(self, thread: ThreadConfig, limit: int) -> list[Checkpoint]:
        return self._of(thread).checkpoints(thread, limit)

    def release_loop(self) -> None:
        self._local.release_loop()
        self._server.release_loop()


class BuiltInWatcher(LocalWatcher):
    """A server's thread has no checkpoints here, and must not be taken for a deleted one."""

    def __init__(self, catalog: Catalog, engine: LocalEngine, database: Database) -> None:
        super().__init__(catalog, engine, database, assume_graph=None)

    def observe(self, *thread_ids: str) -> None:
        known = filter(None, map(self._queries.thread, thread_ids))
        threads = (each.thread_config for each in known if not each.indexed)
        if behind := [thread.id for thread in threads if is_built_in(thread)]:
            super().observe(*behind)


class MixedWatcher(Watcher):
    """Each of the two passes over the other's threads, and has its own loop."""

    sees_every_change = False

    def __init__(self, server: Watcher, local: BuiltInWatcher) -> None:
        self._both = local, server  # The local one first, since the server may be away.

    @property
    def progress(self) -> tuple[int, int] | None:
        return next(filter(None, (watcher.progress for watcher in self._both)), None)

    def observe(self, *thread_ids: str) -> None:
        for watcher in self._both:
            watcher.observe(*thread_ids)

    def sweep(self) -> None:
        for watcher in self._both:
            watcher.sweep()

    def follow(self) -> None:
        for watcher in self._both:
            watcher.follow()

    def sweep_soon(self) -> None:
        for watcher in self._both:
            watcher.sweep_soon()

    def start(self) -> None:
        for watcher in self._both:
            watcher.start()

    def close(self) -> None:
        for watcher in self._both:
            watcher.close()
