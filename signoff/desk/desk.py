"""The one front door. Pages, the command and other programs call nothing else."""

import logging
import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from langgraph.store.base import BaseStore

from signoff import formats, subjects
from signoff.catalog.catalog import Catalog, GraphSource, is_server
from signoff.catalog.config_in_force import ConfigInForce, OwnConfig
from signoff.config.signoff_toml import ConfigSource
from signoff.desk.submitting import prepare
from signoff.domain import accounts
from signoff.domain.decisions import Decision, Event
from signoff.domain.items import Action, Item, Verdict
from signoff.domain.limits import MAX_DELAY, check_json, check_name, check_page
from signoff.domain.people import BrowserName, Person, VerifiedName
from signoff.domain.reviews import corrections, declined_calls
from signoff.domain.threads import Remedies, Thread
from signoff.domain.words import one_line
from signoff.engines import server
from signoff.engines.base import Engine, Watcher
from signoff.engines.local.engine import LocalEngine
from signoff.engines.local.guard import self_test
from signoff.engines.local.watcher import LocalWatcher
from signoff.engines.state import ThreadState
from signoff.errors import Conflict, InvalidAnswer, InvalidInput, NotFound, Unavailable
from signoff.formats import declared
from signoff.node_analysis import declared_answers, refusals
from signoff.policy.permissions import Permissions
from signoff.runs.heartbeat import Heartbeat
from signoff.runs.remedies import remedies_for
from signoff.runs.starting import start_workers
from signoff.storage.database import Database
from signoff.storage.health import Heartbeats
from signoff.storage.ledger import Ledger
from signoff.storage.opening import open_database
from signoff.storage.outside_changes import OutsideChanges
from signoff.storage.queries import Queries
from signoff.storage.rows import StoredThread
from signoff.storage.stopping import Stopping

if TYPE_CHECKING:
    from signoff.desk.user import UserDesk

# How long `stop` waits for a worker to give up its locks. A frozen one does so when it wakes.
STOP_SECONDS = 5.0
# How long `end` waits for a LangGraph server to agree.
END_SECONDS = 5.0
# The items on each side of a page that its rows are also told apart from.
NEIGHBOURS = 3

log = logging.getLogger("signoff")


class Desk:
    """Lists what waits for review, stores decisions, and carries each out once.

    Any number of threads may share a desk, and any number of processes a database.
    """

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
        self._config = ConfigInForce(catalog, database, config)
        self._catalog, self._database = catalog, database
        self._queries, self._ledger = Queries(database), Ledger(database)
        self._stopping = Stopping(database)
        self._engine: Engine
        self._watcher: Watcher
        if not catalog.is_on_server:
            self._engine = engine = LocalEngine(
                catalog, database, self._config, around_runs, allow_types
            )
            self._watcher = LocalWatcher(catalog, engine, database, assume_graph)
        else:
            self._engine, self._watcher = server.connect(catalog, database, self._config)
        if watch:
            self._watcher.start()
        self._workers = start_workers(workers, catalog, self._engine, database)
        self._parts = ExitStack()
        for part in (database, self._watcher, self._workers):
            self._parts.callback(part.close)
        if watch and workers:
            self._parts.callback(Heartbeat(database, self._workers).close)

    @classmethod
    def open(
        cls,
        db: str | os.PathLike[str],
        graphs: GraphSource = None,
        *,
        workers: int = 4,
        assume_graph: str | None = None,
        allow_types: Collection[str] = (),
        server_key: str | None = None,
        config: ConfigSource = None,
        replace_config: bool | None = None,
    ) -> Self:
        """Opens a SQLite file or a Postgres URL, and creates or migrates its tables as needed.

        `graphs` is the path of a langgraph.json, a mapping of names to graphs, the URL of a
        LangGraph server, whose API key is `server_key`, or None for the bundled ones. With
        `workers=0`, jobs are stored and left to another desk.

        `assume_graph` is taken for the graph of other programs' threads that name none and fit it.
        `allow_types` are the "module.Name" of types that checkpoints may hold undeclared.

        `config` is the path of a signoff.toml, or a mapping like one, and replaces the one that is
        in force for the database. A file that is only found in the working folder or beside
        langgraph.json is used if there is none yet. `replace_config` overrules either.
        """
        if not isinstance(workers, int) or workers < 0:
            raise InvalidInput("The number of workers must be a whole number, 0 or more.")
        catalog = (
            server.catalog_of(str(graphs), server_key) if is_server(graphs) else Catalog(graphs)
        )
        if assume_graph is not None and (error := catalog[assume_graph].error):
            raise InvalidInput(error)
        if isinstance(allow_types, str) or not all("." in str(name) for name in allow_types):
            raise InvalidInput('The allowed types must be a list of names such as "module.Name".')
        replaces = config is not None if replace_config is None else replace_config
        own = OwnConfig(catalog, config, replaces=replaces)
        if workers and not catalog.is_on_server and (fault := self_test.fault()):
            log.error(fault)
        database = open_database(db, catalog.store_index)
        options: dict[str, Any] = {"assume_graph": assume_graph, "allow_types": allow_types}
        return cls(database, catalog, workers, config=own, **options)

    def close(self) -> None:
        """Lets running jobs finish. Queued ones stay stored."""
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def store(self) -> BaseStore:
        """The LangGraph store that graphs save records in."""
        return self._engine.store

    def as_user(self, person: Person | str, **permissions: Any) -> "UserDesk":
        """The desk as a page may use it: in this person's name, in their role, on these `Terms`."""
        from signoff.desk.user import UserDesk

        # A bare name comes from code that has opened the database, and so may do everything.
        who = Person(person, role="admin") if isinstance(person, str) else person
        return UserDesk(self, who, Permissions(**permissions))

    def submit(
        self,
        graph: str,
        input: str | Mapping[str, Any],
        *,
        owner: str | None = None,
        by: str | None = None,
        context: Mapping[str, Any] | None = None,
        configurable: Mapping[str, Any] | None = None,
        thread_id: str | None = None,
    ) -> Thread:
        """Stores a new thread, which starts in the background. A known `thread_id` starts nothing.

        Text becomes one user message. `context` and `configurable` are stored as JSON, so they
        must hold no secrets, and are supplied on every resume.
        """
        entry = self._catalog[graph]
        if by is not None:
            _signed(by)
        submission = prepare(
            entry,
            input,
            today=datetime.now().astimezone().date(),
            thread_id=thread_id,
            owner=owner,
            context=context,
            configurable=configurable,
        )
        if thread_id is not None and not self._watcher.sees_every_change:
            self._watcher.observe(thread_id)  # It may be known to the server alone.
        self._ledger.submit([submission], by)
        self._workers.wake(everyone=True)
        return self.thread(submission.thread_config.id)

    def waiting(
        self,
        *,
        graph: str | None = None,
        search: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Item]:
        """Undecided items, oldest first. `search` keeps those that hold all of its words.

        Where items have one title, their subjects are reworded to show what differs.
        """
        check_page(search, limit, offset)
        if graph is not None:
            check_name(graph, "The graph's name")
        before = min(offset, NEIGHBOURS)
        around = self._queries.waiting(graph, search, before + limit + NEIGHBOURS, offset - before)
        found = subjects.told_apart(around)[before : before + limit]
        if graph is not None and not found:
            self._catalog[graph]  # A misspelt name must not look like an empty inbox.
        return found

    def decide(
        self,
        item_id: str,
        action: Action,
        value: Any = ...,
        *,
        by: str,
        note: str | None = None,
        delay: float = 0,
        allow: Collection[str] = (),
    ) -> Decision:
        """Stores a decision, which is then carried out once, whatever happens to this process.

        Raises `Conflict` if the item is decided or no longer asked, and `InvalidAnswer` if the
        answer does not fit it. For `delay` seconds nothing runs, and `undo` can take it back.
        `allow` names fields of `Item.changed` that may differ once more when the node asks again.
        """
        _signed(by)
        if not isinstance(delay, int | float) or not 0 <= delay <= MAX_DELAY:
            raise InvalidInput(f"The delay must be from 0 to {MAX_DELAY:,} seconds.")
        item = self._item(item_id)
        note = note if not isinstance(note, str) or note.strip() else None
        resume, verdict = self._answer(item, action, value, note, by)
        value, now = None if value is ... else value, datetime.now(UTC)
        if item.format == declared.NAME:
            value = declared.changes(item, value)
        decision = Decision(
            id=str(uuid4()),
            item_id=item.id,
            thread_id=item.thread_id,
            question=item.question_id or f"/{item.node}",
            action=action,
            value=value,
            note=note,
            by=str(by),
            verified=isinstance(by, VerifiedName),
            at=now,
            due_at=now + timedelta(seconds=delay),
            verdict=verdict,
            corrected=corrections(item, action, value),
            declined_calls=declined_calls(item, value),
            allowed=_allowed(item, allow),
            state="stored",
            outcome=None,
            item=item,
        )
        browser = by.browser if isinstance(by, BrowserName) else ""
        if not self._ledger.claim(decision, resume, browser):
            raise self._conflict(item_id)
        self._workers.wake_for(item.thread_id)
        return decision

    def undo(self, decision_id: str, *, by: str) -> None:
        """Takes back a decision whose delay has not passed, or raises `Conflict`."""
        decision = self.decision(decision_id)
        self._ledger.undo(decision, _signed(by))
        self._watcher.observe(decision.thread_id)

    def wait(self, thread_id: str, timeout: float = 30) -> Thread:
        """Blocks until no job of the thread is delayed, queued or running, or `TimeoutError`."""
        if not isinstance(timeout, int | float):
            raise InvalidInput("The timeout must be a number of seconds.")
        for _ in self._workers.changes(thread_id, timeout):
            stored, items = self._current(thread_id)
            if not stored.busy:
                return self._with_values(stored, items)
        raise TimeoutError(f"The thread {thread_id} still has work after {timeout:g} s.")

    def thread(self, thread_id: str) -> Thread:
        """The thread as its checkpoint has it now."""
        return self._with_values(*self._current(thread_id))

    def refresh(self) -> None:
        """Brings the index up to date with what other programs wrote. Also happens by itself."""
        self._watcher.sweep()

    def retry(self, thread_id: str, *, by: str) -> None:
        """Runs a failed thread again from where it stopped, with the answer that it was given."""
        stored = self._stored(thread_id)
        if stored.summary.status in ("failed", "running") and (
            bar := self._now(stored).bar_to_retry
        ):
            raise Conflict(bar)
        self._ledger.retry(thread_id, _signed(by))
        self._workers.wake()

    def reopen(self, thread_id: str, *, by: str) -> None:
        """Forgets a failed thread's last answer and asks anew, if the node that asked failed."""
        _signed(by)
        stored = self._stored(thread_id)
        if stored.summary.status == "failed":
            self._stopping.activity(thread_id).expect_stopped()
            now = self._engine.read(stored.thread_config)
            if now.held:
                raise Conflict(now.held)
            if not any(failure.asked for failure in now.failures):
                raise Conflict("This thread did not fail at its question, so retry it or end it.")
        self._ledger.reopen(thread_id, by)
        self._workers.wake()

    def stop(self, thread_id: str, *, by: str) -> None:
        """Abandons the thread's running job, in whichever process, or raises `Conflict`.

        The thread is failed, and nothing more of that run is stored or started. A node that has
        begun may still run to its end, and until it has, `retry` and `reopen` are refused.
        """
        _signed(by)
        thread_config = self._stored(thread_id).thread_config
        now = self._engine.read(
            thread_config
        )  # If a server is away, this raises before any change.
        token = self._stopping.stop(thread_id, by, now.completed, now.current)
        self._workers.notice_stops()
        self._engine.cancel(thread_config, token)
        deadline = time.monotonic() + STOP_SECONDS
        while self._database.locks.taken("thread", [thread_id]) and time.monotonic() < deadline:
            time.sleep(0.01)

    def end(self, thread_id: str, *, by: str) -> None:
        """Closes a thread without running anything. Decisions that have not begun become stale.

        If a LangGraph server refuses, the thread waits again, and this raises `Conflict`.
        """
        stored = self._stored(thread_id)
        if (now := self._now(stored)).is_too_old:
            raise Conflict(now.held)
        self._ledger.end(thread_id, _signed(by))
        self._workers.wake()
        if self._catalog.is_on_server and not self._why_no_job_runs(stored.thread_config.graph):
            with suppress(TimeoutError):  # Then its history tells, once the server has answered.
                if self.wait(thread_id, END_SECONDS).status != "cancelled":
                    said = [e.text for e in self.history(thread_id) if e.kind == "refused"]
                    raise Conflict(said[-1])

    def supply_context(self, thread_id: str, context: Mapping[str, Any], *, by: str) -> None:
        """Says what context another program's thread had. It holds until that program runs it."""
        stored = self._stored(thread_id)
        if not self._position(stored).takes_context:
            raise Conflict("This thread lacks no context, or has work under way.")
        if not isinstance(context, Mapping):
            raise InvalidInput(f"The context must be a mapping, not {type(context).__name__}.")
        context = check_json(context, "The context")
        self._catalog[stored.thread_config.graph].check_context(dict(context))
        OutsideChanges(self._database).supply_context(
            stored.thread_config, dict(context), _signed(by)
        )
        self._watcher.observe(thread_id)

    def history(self, thread_id: str) -> list[Event]:
        """Who did what, when, and what came of it, oldest first."""
        stored = self._stored(thread_id)
        why = stored.busy and self._why_no_job_runs(stored.thread_config.graph)
        return [
            replace(each, account=accounts.held_up(each.account, why))
            if why and each.account
            else each
            for each in self._queries.history(stored.thread_config.id)
        ]

    def decision(self, decision_id: str) -> Decision:
        """The decision, with the `account` of what has come of it by now."""
        decision = self._queries.decision(check_name(decision_id, "The decision id"))
        if decision is None:
            raise NotFound("There is no such decision.")
        return self._as_of_now([decision])[0]

    def _as_of_now(self, decisions: Sequence[Decision]) -> list[Decision]:
        """The database alone does not tell that a stored decision cannot run."""
        graphs = {each.item.graph for each in decisions if each.account.is_open}
        why = {graph: self._why_no_job_runs(graph) for graph in graphs}
        return [
            replace(each, account=accounts.held_up(each.account, cause))
            if (cause := why.get(each.item.graph))
            else each
            for each in decisions
        ]

    def _why_no_job_runs(self, graph: str) -> str | None:
        if not self._has_worker_for(graph):
            return accounts.NO_WORKER
        return accounts.NO_SERVER if self._engine.trouble else None

    def _has_worker_for(self, graph: str) -> bool:
        """In any process. This one's do not count if it lacks the graph's `resume_with`."""
        own = self._workers.count_alive()
        if own and graph not in self._catalog.left_to_others:
            return True
        return Heartbeats(self._database).health().workers > own

    def _answer(
        self, item: Item, action: Action, value: Any, note: str | None, by: str
    ) -> tuple[Any, Verdict]:
        """The resume value for a decision, and what that amounts to."""
        resume = formats.answer(item, action, value, note, str(by))
        if item.format == declared.NAME and action == "cancel":
            declared_answers.check_cancel(item, resume, self._catalog.code_of(item.graph))
        read = refusals.verdict(item, resume, self._catalog.code_of)
        if read and action == "reply":
            return resume, read
        return resume, formats.verdict(item, action, None if value is ... else value)

    def _current(self, thread_id: str) -> tuple[StoredThread, list[Item]]:
        """The thread and its items, indexed anew if another program has changed it."""
        stored, items = self._queries.thread_with_items(check_name(thread_id, "The thread id"))
        if stored is None or not (stored.busy or self._is_fresh(stored.indexed)):
            self._watcher.observe(thread_id)
            stored, items = self._queries.thread_with_items(thread_id)
        if stored is None:
            raise NotFound(f"There is no thread {thread_id!r} of a graph that this desk knows.")
        return stored, items

    def _is_fresh(self, indexed: bool) -> bool:
        return indexed and self._watcher.sees_every_change

    def _stored(self, thread_id: str) -> StoredThread:
        return self._current(thread_id)[0]

    def _position(self, stored: StoredThread) -> Remedies:
        return remedies_for(stored, self._engine, self._stopping.activity(stored.thread_config.id))

    def _now(self, stored: StoredThread) -> ThreadState:
        """Nothing is known of a busy thread, or while its server is away. Its job looks again."""
        with suppress(Unavailable):
            if not (stored.busy or self._engine.trouble):
                return self._engine.read(stored.thread_config)
        return ThreadState(revision=stored.revision)

    def _with_values(self, stored: StoredThread, items: list[Item]) -> Thread:
        values = self._engine.values(stored.thread_config, stored.revision)
        return Thread(**vars(stored.summary), items=items, values=values)

    def _item(self, item_id: str) -> Item:
        """The item, if it can be decided now."""
        item, indexed = self._queries.item(check_name(item_id, "The item id"))
        if item is not None and not self._is_fresh(indexed):
            self._watcher.observe(item.thread_id)
            item, _ = self._queries.item(item_id)
        if item is None:
            raise self._conflict(item_id)
        return item

    def _conflict(self, item_id: str) -> Conflict:
        earlier = self._queries.decision_on(item_id)
        if earlier is not None and earlier.counts:
            said = earlier.summary
            return Conflict(f"This item was already {said[0].lower()}{said[1:]}.")
        return Conflict(f"The item {one_line(item_id, 40)!r} is unknown or no longer asked.")


def _allowed(item: Item, names: Collection[str]) -> list[str]:
    known = {each["name"] for each in item.changed if each["can_allow"]}
    if isinstance(names, str) or not isinstance(names, Collection):
        raise InvalidAnswer("`allow` must be a list of field names.")
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise InvalidAnswer(
                f"Only a field that has differed can be allowed to, not {one_line(str(name))!r} "
                f"(here: {one_line(', '.join(sorted(known)), 300) or 'none'})."
            )
    return sorted(set(names))


def _signed(by: str) -> str:
    """The name itself, once it is checked: a copy would no longer be a `VerifiedName`."""
    check_name(by, "The name in `by`")
    return by
