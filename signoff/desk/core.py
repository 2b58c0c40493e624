"""The running parts of one open desk, and the reads that every way in shares."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from typing import Any, cast

from signoff import subjects
from signoff.catalog.catalog import Catalog, is_built_in
from signoff.catalog.config_in_force import ConfigInForce, OwnConfig
from signoff.domain import outcomes
from signoff.domain.decisions import Decision, Event
from signoff.domain.items import Item
from signoff.domain.limits import check_name, check_page
from signoff.domain.threads import Remedies, Thread
from signoff.domain.words import hint, nearest, one_line
from signoff.engines import server
from signoff.engines.base import Engine, Watcher
from signoff.engines.local.engine import LocalEngine
from signoff.engines.local.watcher import LocalWatcher
from signoff.engines.mixed import BuiltInWatcher, MixedEngine, MixedWatcher
from signoff.engines.state import ThreadState
from signoff.errors import Conflict, InvalidInput, NotFound, Unavailable
from signoff.records.store import Records
from signoff.runs.base_workers import BaseWorkers
from signoff.runs.heartbeat import Heartbeat
from signoff.runs.remedies import remedies_for
from signoff.runs.workers import Workers
from signoff.storage.automation import RuleActions
from signoff.storage.checkpoints.revisions import NO_CHECKPOINTS
from signoff.storage.database import Database
from signoff.storage.documents import Documents
from signoff.storage.health import Heartbeats
from signoff.storage.ledger import Ledger
from signoff.storage.outside_changes import OutsideChanges
from signoff.storage.queries import Queries
from signoff.storage.reports import Reports
from signoff.storage.rows import StoredThread, ThreadConfig
from signoff.storage.sqlite.database import Sqlite
from signoff.storage.stopping import Stopping
from signoff.storage.visibility import EVERYTHING, Visibility

# The items on each side of a page that its rows are also told apart from.
NEIGHBOURS = 3


# What is hidden from a person gets the same errors.


def unknown_item(item_id: str) -> Conflict:
    return Conflict(f"The item {one_line(item_id, 40)!r} is unknown or no longer asked.")


def unknown_decision() -> NotFound:
    return NotFound("There is no such decision.")


def unknown_thread(thread_id: str) -> NotFound:
    return NotFound(f"There is no thread {thread_id!r} of a graph that this desk knows.")


class Core:
    """It checks no permissions, so a page is never handed one."""

    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        workers: int,
        *,
        watch: bool = True,
        around_runs: Callable[[], AbstractContextManager[Any]] = nullcontext,
        assume_graph: str | None = None,
        allow_types: Collection[str] = (),
        config: OwnConfig | None = None,
    ) -> None:
        self.config = ConfigInForce(catalog, database, config)
        self.catalog, self.database = catalog, database
        self.queries, self.ledger = Queries(database), Ledger(database)
        self.stopping, self.reports = Stopping(database), Reports(database)
        self.outside_changes, self.heartbeats = OutsideChanges(database), Heartbeats(database)
        self.documents, self.rule_actions = Documents(database), RuleActions(database)
        self.apply_rules: Callable[[Sequence[Item]], bool] = lambda items: False
        """As `Automation.apply`, which is built on this."""
        self.engine: Engine
        self.watcher: Watcher
        local = LocalEngine(catalog.local, database, self.config, around_runs, allow_types)
        if catalog.is_on_server:
            remote, watcher = server.connect(catalog, database, self.config)
            self.engine = MixedEngine(remote, local, database)
            self.watcher = MixedWatcher(watcher, BuiltInWatcher(catalog.local, local, database))
        else:
            self.engine, self.watcher = local, LocalWatcher(catalog, local, database, assume_graph)
        if watch:
            self.watcher.start()
        workers = 0 if database.refusal else workers
        self.workers = self._start_workers(workers)
        self._closing = ExitStack()
        for part in (database, self.watcher, self.workers):
            self._closing.callback(part.close)
        if watch and workers:
            self._closing.callback(Heartbeat(database, self.workers).close)

    def on_close(self, close: Callable[[], None]) -> None:
        self._closing.callback(close)

    def close(self) -> None:
        self._closing.close()

    @property
    def records(self) -> Records:
        return Records(self.engine.store, self.catalog.record_kinds)

    # Items and decisions

    def waiting(
        self,
        graph: str | None,
        search: str | None,
        limit: int,
        offset: int,
        queue: str | None = None,
        visible: Visibility = EVERYTHING,
    ) -> list[Item]:
        check_page(search, limit, offset)
        if graph is not None:
            check_name(graph, "The graph's name")
        before = min(offset, NEIGHBOURS)
        page = before + limit + NEIGHBOURS, offset - before
        around = self.queries.waiting(graph, search, *page, visible.within(self.known_queue(queue)))
        found = subjects.told_apart(around)[before : before + limit]
        if graph is not None and not found:
            self.catalog[graph]  # A misspelt name must not look like an empty inbox.
        return found

    def known_queue(self, name: str | None) -> str | None:
        if name is None:
            return None
        self.config.refresh()
        if check_name(name, "The queue's name") not in (known := self.catalog.config.queues):
            raise NotFound(f"There is no queue {one_line(name, 60)!r}{hint(nearest(name, known))}")
        return name

    def item(self, item_id: str) -> Item:
        """The item, if it can be decided now."""
        item, indexed = self.queries.item(check_name(item_id, "The item id"))
        if item is not None and not self._is_fresh(indexed):
            self.watcher.observe(item.thread_id)
            item, _ = self.queries.item(item_id)
        if item is None:
            raise self.conflict(item_id)
        return item

    def conflict(self, item_id: str) -> Conflict:
        """Why the item cannot be decided."""
        earlier = self.queries.decision_on(item_id)
        if earlier is not None and earlier.state == "partial" and earlier.joined:
            earlier = self.decision(earlier.joined)
        if earlier is not None and earlier.counts:
            said = earlier.summary
            return Conflict(f"This item was already {said[0].lower()}{said[1:]}.")
        if earlier is not None and earlier.state == "partial":
            return Conflict(f"{earlier.by} has changed this proposal, so it is now another item.")
        return unknown_item(item_id)

    def decision(self, decision_id: str) -> Decision:
        if not (found := self.queries.decisions([check_name(decision_id, "The decision id")])):
            raise unknown_decision()
        return self.as_of_now(found)[0]

    def as_of_now(self, decisions: Sequence[Decision]) -> list[Decision]:
        """With accounts that say if no worker or server can run them, which is not stored."""
        graphs = {each.item.graph for each in decisions if each.account.is_open}
        why = {graph: self.why_no_job_runs(graph) for graph in graphs}
        return [
            replace(each, account=outcomes.held_up(each.account, cause))
            if (cause := why.get(each.item.graph))
            else each
            for each in decisions
        ]

    # Threads

    def thread(self, thread_id: str) -> Thread:
        return self._with_values(*self._current(thread_id))

    def wait(self, thread_id: str, timeout: float) -> Thread:
        if not isinstance(timeout, int | float):
            raise InvalidInput("The timeout must be a number of seconds.")
        for _ in self.workers.changes(thread_id, timeout):
            stored, items = self._current(thread_id)
            while not stored.busy and self.apply_rules(items):  # That is part of its work.
                stored, items = self._current(thread_id)
            if not stored.busy:
                return self._with_values(stored, items)
        raise TimeoutError(f"The thread {thread_id} still has work after {timeout:g} s.")

    def history(self, thread_id: str) -> list[Event]:
        stored = self.stored(thread_id)
        why = stored.busy and self.why_no_job_runs(stored.thread_config.graph)
        return [
            replace(each, account=outcomes.held_up(each.account, why))
            if why and each.account
            else each
            for each in self.queries.history(stored.thread_config.id)
        ]

    def _current(self, thread_id: str) -> tuple[StoredThread, list[Item]]:
        """The thread and its items, indexed anew if another program has changed it."""
        stored, items = self.queries.thread_with_items(check_name(thread_id, "The thread id"))
        if stored is None or not (stored.busy or self._is_fresh(stored.indexed)):
            self.watcher.observe(thread_id)
            stored, items = self.queries.thread_with_items(thread_id)
        if stored is None:
            raise unknown_thread(thread_id)
        return stored, items

    def _is_fresh(self, indexed: bool) -> bool:
        return indexed and self.watcher.sees_every_change

    def stored(self, thread_id: str) -> StoredThread:
        return self._current(thread_id)[0]

    def with_known_graph(self, thread_ids: Iterable[str]) -> Iterator[str]:
        """Without those whose graph this process lacks, though it may have one of that name."""
        for stored in filter(None, map(self.queries.thread, thread_ids)):
            if self.catalog.entry_of(stored.thread_config):
                yield stored.thread_config.id

    def trouble_for(self, thread: ThreadConfig) -> str | None:
        """Why this thread cannot be reached just now. A built-in graph's needs no server."""
        return None if is_built_in(thread) else self.engine.trouble

    def remedies(self, stored: StoredThread) -> Remedies:
        thread = stored.thread_config
        activity, is_away = self.stopping.activity(thread.id), bool(self.trouble_for(thread))
        return remedies_for(stored, self.engine, activity, is_away=is_away)

    def state_of(self, stored: StoredThread) -> ThreadState:
        """Empty for a busy thread, or while its server is away. A job reads it again anyway."""
        with suppress(Unavailable):
            if not (stored.busy or self.trouble_for(stored.thread_config)):
                return self.engine.read(stored.thread_config)
        return ThreadState(revision=stored.revision)

    def _with_values(self, stored: StoredThread, items: list[Item]) -> Thread:
        has_begun = stored.revision != NO_CHECKPOINTS or not stored.busy
        values = self.engine.values(stored.thread_config, stored.revision) if has_begun else {}
        return Thread(**vars(stored.summary), items=items, values=values)

    # Workers

    def _start_workers(self, count: int) -> BaseWorkers:
        if count == 0:
            return BaseWorkers(self.engine, self.database)
        if isinstance(self.database, Sqlite):
            return Workers(count, self.catalog, self.engine, self.database)
        from signoff.runs.postgres_workers import PostgresWorkers  # It needs the extra.
        from signoff.storage.postgres.database import Postgres

        return PostgresWorkers(count, self.catalog, self.engine, cast(Postgres, self.database))

    def why_no_job_runs(self, graph: str) -> str | None:
        if not self.has_worker_for(graph):
            return outcomes.NO_WORKER
        is_away = self.engine.trouble and not self.catalog.is_built_in(graph)
        return outcomes.NO_SERVER if is_away else None

    def has_worker_for(self, graph: str) -> bool:
        """In any process. This one's do not count if it lacks the graph's `resume_with`."""
        own = self.workers.count_alive()
        if own and graph not in self.catalog.left_to_others:
            return True
        return self.heartbeats.health().workers > own
