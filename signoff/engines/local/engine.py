"""The engine for threads in the desk's own database, whose graphs run in this process."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.base.id import UUID, uuid6
from langgraph.constants import START
from langgraph.runtime import Runtime
from langgraph.types import Command

from signoff.catalog.catalog import Catalog
from signoff.catalog.config_in_force import ConfigInForce
from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.json_values import to_json
from signoff.domain.threads import Checkpoint
from signoff.engines import breakpoint_stops, run_settings
from signoff.engines.base import Delivery
from signoff.engines.item_builder import GraphInfo
from signoff.engines.local import editing, ending, invoking, quick_read, snapshot
from signoff.engines.local.attach import attach, outline
from signoff.engines.local.checkpoints import fork, saver_of
from signoff.engines.local.guard import self_test
from signoff.engines.local.guard.same_question import Guard
from signoff.engines.local.invoking import Invoker
from signoff.engines.owners import Owners
from signoff.engines.pages import offered_to_model
from signoff.engines.run_settings import RunSettings
from signoff.engines.state import Failure, ThreadState
from signoff.engines.thread_configs import BEFORE_TURN, OURS, TURN, ThreadConfigs, for_graph
from signoff.errors import Conflict, SignoffError, StorageError, Unavailable, describe
from signoff.langgraph_support.graph_parts import Graph, needs_event_loop
from signoff.langgraph_support.langgraph_private import ERROR, RUNTIME
from signoff.storage.checkpoints import revisions
from signoff.storage.checkpoints.lineage import Lineage
from signoff.storage.checkpoints.saver import BlockedType
from signoff.storage.database import Database
from signoff.storage.documents import Documents
from signoff.storage.queries import Queries
from signoff.storage.rows import Job, NewestCheckpoint, ThreadConfig
from signoff.storage.turns import NextTurn


class LocalEngine:
    def __init__(
        self,
        catalog: Catalog,
        database: Database,
        config: ConfigInForce,
        around_runs: Callable[[], AbstractContextManager[Any]],
        allow_types: Collection[str],
    ) -> None:
        self.store, self.trouble, self.config = database.store, None, config
        self._around_runs = around_runs
        self._allowed = sorted(
            (module, name) for module, _, name in (t.rpartition(".") for t in allow_types)
        )
        self._attach = partial(attach, database=database, allowed_types=self._allowed)
        self._catalog, self._database = catalog, database
        self._queries, self._thread_configs = Queries(database), ThreadConfigs(database)
        self._owners = Owners(database)
        self._graph = cache(lambda name: self._attach(catalog[name].graph))
        self._is_plain = cache(lambda name: quick_read.is_plain(catalog[name].graph))
        self._invoker = cache(self._make_invoker)
        self._context_schema = cache(lambda name: run_settings.schema_of(catalog[name].graph))
        self._latest: dict[tuple[str, str], Any] = {}

    def has_code_for(self, graph: str) -> bool:
        return self._catalog.can_load(graph) and self.config.can_resume(graph)

    def read(
        self, thread: ThreadConfig, revision: str | None = None, *, just_ran: bool = False
    ) -> ThreadState:
        # The revision first: if the thread changes meanwhile, the index is then seen to be behind.
        revision = revision or self._queries.revision(thread.id)
        thread = self._thread_configs.current(thread, revision)
        has_left = self._catalog.entry_of(thread) is None
        can_resume = thread.context_from == "submit" or self.config.can_resume(thread.graph)
        if has_left or not can_resume:
            return ThreadState(revision=revision, thread_config=thread, is_unread=True)
        try:
            graph, info = self._graph(thread.graph), self._info(thread.graph)
            now = snapshot.read(graph, thread, info, revision, just_ran)
            return self._with_settings(now, thread)
        except StorageError:  # That is no fault of the thread.
            raise
        except Exception as error:
            return ThreadState(revision=revision, thread_config=thread, damage=describe(error))

    def read_before(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], ThreadState]:
        job = jobs[0]
        _check_clock(job)
        thread = job.thread_config
        self.config.refresh()
        if not self.config.can_resume(thread.graph):
            raise Unavailable(f"This process lacks the `resume_with` of {thread.graph!r}.")
        # A first attempt only needs to know that its question is still asked.
        newest = self._queries.head(thread.id) if job.is_answer and not job.again else None
        is_current = newest and revisions.head(newest.revision) == thread.as_of
        if newest and is_current and (now := self.glance(thread, newest)):
            return jobs, now
        return jobs, self.read(thread, job.thread.revision)

    def glance(self, thread: ThreadConfig, newest: NewestCheckpoint) -> ThreadState | None:
        """Quicker than `read`, if the thread is a plain one. `thread` must be as of `newest`."""
        try:
            if self.has_code_for(thread.graph) and self._is_plain(thread.graph):
                graph, info = self._graph(thread.graph), self._info(thread.graph)
                now = quick_read.read(graph, self._saver(thread).serde, thread, info, newest)
                return now and self._with_settings(now, thread)
        except Exception:  # `read` will name the cause.
            pass
        return None

    def _info(self, graph: str) -> GraphInfo:
        entry = self._catalog[graph]
        return GraphInfo(entry.title, self._catalog.config.of(graph), entry.code)

    def _submitted(self, thread: ThreadConfig) -> RunSettings:
        return run_settings.submitted(thread, self._catalog[thread.graph].graph.context_schema)

    def _with_settings(self, now: ThreadState, thread: ThreadConfig) -> ThreadState:
        name, now.output_fields = thread.graph, self._catalog[thread.graph].output_fields
        config, is_ours = self._catalog.config.of(name), thread.context_from == "submit"
        if config.owner:
            sources = {"configurable": thread.configurable, "state": now.values}
            metadata = thread.configurable | now.metadata
            thread = self._owners.named(thread, config.owner, metadata=metadata, **sources)
            now.change_items(partial(replace, owner=thread.owner))
        if not (is_ours or (config.owner and thread.owner)):
            # Its context is gone, but a graph with owners keeps that much in its state.
            owner = now.field("owner")
            if isinstance(owner, str) and "owner" in self._catalog[name].context_fields:
                thread = replace(thread, owner=owner)
        if is_ours:
            now.thread_config, now.settings = thread, self._submitted(thread)
            return now
        now.thread_config = thread
        if not (now.finished or now.is_too_old):
            now.settings = self._in_place_of_theirs(now, thread)
            now.thread_config = thread = run_settings.with_first_shown(thread, now.settings)
            now.change_items(partial(run_settings.shown_on, thread=thread, settings=now.settings))
        return now

    def _in_place_of_theirs(self, now: ThreadState, thread: ThreadConfig) -> RunSettings:
        name, schema = thread.graph, self._context_schema(thread.graph)
        config, resume_with = self._catalog.config.of(name), self.config.resume_with(name)
        is_inner = self._catalog[name].graph.context_schema is None and schema is not None
        return run_settings.settings_for(
            thread, schema, config, resume_with, now.metadata, now.values, is_inner=is_inner
        )

    def read_for_turn(self, thread: ThreadConfig) -> ThreadState:
        self.config.refresh()
        now = self.read(thread)
        thread, now.is_too_old = now.thread_config or thread, now.has_old_format
        if now.finished and not now.is_too_old and thread.context_from != "submit":
            now.settings = self._in_place_of_theirs(now, thread)
        return now

    def bar_to_turn(self, thread: ThreadConfig, now: ThreadState) -> str | None:
        """Here, what a turn leaves behind can be cleared."""
        return None

    def outline(self, graph: str) -> str:
        """Changes with whatever changes how the graph's checkpoints are read."""
        entry, config = self._catalog[graph], self._catalog.config.of(graph)
        settings = config.model_dump(exclude={"volatile", "step_limit", "callers_may_set"})
        described = repr([outline(entry.graph), self._allowed, settings])
        described += repr([run_settings.defaults(entry.graph), entry.code and entry.code.outline()])
        return hashlib.sha256(described.encode()).hexdigest()

    def read_outcome(self, thread: ThreadConfig, *, ran: bool) -> ThreadState:
        """Reads a thread after a job, and keeps the state for whoever is waiting for it."""
        after = self.read(thread, just_ran=ran)
        self._latest = {(thread.id, after.revision): after.values}
        return after

    def values(self, thread: ThreadConfig, revision: str) -> Any:
        try:
            return self._latest.pop((thread.id, revision))
        except KeyError:
            return self.read(thread, revision).values

    def start(self, job: Job) -> None:
        thread = job.thread_config
        input = self._saver(thread).serde.loads_typed(("msgpack", job.input or b""))
        settings = self._submitted(thread)
        self._run(thread, settings, input, None, self._guard(thread, [], [], {}, Delivery()))

    def first_input(self, thread: ThreadConfig) -> Any:
        first = Lineage(self._database).first(thread.id)
        if first is None or (entry := self._catalog.entry_of(thread)) is None or entry.error:
            return None
        address = {"thread_id": thread.id, "checkpoint_ns": "", "checkpoint_id": first.id}
        with suppress(BlockedType):
            saved = self._saver(thread).get_tuple({"configurable": address})
            return saved and saved.checkpoint["channel_values"].get(START)
        return None

    def send(self, job: Job, turn: NextTurn, now: ThreadState) -> None:
        thread = now.thread_config or job.thread_config
        input = self._saver(thread).serde.loads_typed(("msgpack", turn.input))
        guard = self._guard(thread, [], [], {}, Delivery())
        config = _config(thread, None, now.settings)
        config["metadata"][BEFORE_TURN] = turn.id
        ending.forget_old_joins(self._graph(thread.graph), config)
        self._run(thread, now.settings, input, None, guard, {TURN: turn.id})

    def has_begun(self, thread: ThreadConfig, turn: NextTurn) -> bool:
        config = _config(thread, None)
        return bool([*self._saver(thread).list(config, filter={TURN: turn.id}, limit=1)])

    def resume(self, lead: Job, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        thread = now.thread_config or lead.thread_config
        answers = {job.decision.item.interrupt_id: job.resume for job in jobs if job.decision}
        guard = self._guard(thread, now.pauses, jobs, answers, delivery)
        self._run(thread, now.settings, Command(resume=answers), lead.decision, guard)

    def continue_run(self, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        thread = now.thread_config or jobs[0].thread_config
        guard = self._guard(thread, now.pauses, jobs, {}, delivery)
        self._run(thread, now.settings, None, jobs[0].decision, guard)

    def run_unguarded(self, thread: ThreadConfig) -> None:
        """For `signoff check` alone, which has the waiting nodes ask once more."""
        self._run(thread, self._submitted(thread), None, None, None)

    def edit(self, job: Job, now: ThreadState, stop: breakpoint_stops.Stop) -> None:
        thread = now.thread_config or job.thread_config
        config = _config(thread, job.decision, now.settings)
        context = run_settings.as_declared(now.settings.context, self._context_schema(thread.graph))

        def write(graph: Graph) -> None:
            # Routers choose again, and an update has no other way to give them their context.
            config["configurable"][RUNTIME] = Runtime(context=context, store=graph.store)
            editing.edit(graph, stop, job.resume, config)

        self._invoker(thread.graph).with_graph(config, context, write)

    def repeat_step(self, thread: ThreadConfig, failure: Failure) -> None:
        # Replaying it with `invoke` would do as well, but starts a subgraph from its beginning.
        fork(self._graph(thread.graph), failure.checkpoint)

    def forget_errors(self, thread: ThreadConfig, now: ThreadState) -> None:
        """Before another attempt. LangGraph would keep an error beside the later success."""
        for failure in now.raised:
            self._saver(thread).put_writes(failure.checkpoint, [(ERROR, None)], failure.task_id)

    def end(self, job: Job) -> None:
        _check_clock(job)
        now = self.read(job.thread_config)
        if now.is_too_old:
            raise Conflict(now.held)
        thread = now.thread_config or job.thread_config
        for failure in now.failures:
            if failure.half_written:  # Ending would apply its output, and raise again.
                self.repeat_step(thread, failure)
        ending.end(self._graph(thread.graph), _config(thread, job.decision))

    def cancel(self, thread: ThreadConfig, token: str) -> None:
        """A run in this process ends at its next step or write."""

    def erase(self, thread_id: str) -> None:
        self._database.saver.delete_thread(thread_id)

    def has_run(self, thread: ThreadConfig, decision_id: str) -> bool:
        """Whether any checkpoint was written on behalf of this decision."""
        config, wanted = _config(thread, None), {"decision_id": decision_id}
        return bool([*self._saver(thread).list(config, filter=wanted, limit=1)])

    def nodes_run(self, thread: ThreadConfig, decision_id: str) -> list[str]:
        try:
            graph, config = self._graph(thread.graph), _config(thread, None)
            # An edit and an end write checkpoints too, but run no node.
            ran = {"decision_id": decision_id, "source": "loop"}
            steps = [*graph.get_state_history(config, filter=ran)]
            before = [step.parent_config for step in reversed(steps) if step.parent_config]
            return [task.name for config in before for task in graph.get_state(config).tasks]
        except Exception:  # The thread's own error names the cause.
            return []

    def checkpoints(self, thread: ThreadConfig, limit: int) -> list[Checkpoint]:
        try:
            graph = self._graph(thread.graph)
            history = [*graph.get_state_history(_config(thread, None), limit=limit)]
        except Exception:  # The thread's own error names the cause.
            history = []
        return [
            Checkpoint(
                id=each.config["configurable"]["checkpoint_id"],
                step=(each.metadata or {}).get("step", 0),
                at=datetime.fromisoformat(each.created_at or ""),
                next=list(each.next),
                values=to_json(each.values),
            )
            for each in history
        ]

    def release_loop(self) -> None:
        invoking.release_loop()

    def _saver(self, thread: ThreadConfig) -> BaseCheckpointSaver[Any]:
        return saver_of(self._graph(thread.graph))

    def _guard(
        self,
        thread: ThreadConfig,
        pending: Sequence[Item],
        jobs: Sequence[Job],
        answers: Mapping[str, Any],
        delivery: Delivery,
    ) -> Guard:
        if fault := self_test.fault():
            raise SignoffError(fault)
        return Guard(
            delivery,
            pending=pending,
            decisions=[job.decision for job in jobs if job.decision],
            answers=answers,
            earlier=partial(self._queries.answered, thread.id),
            volatile=self._catalog.config.of(thread.graph).volatile,
        )

    def _run(
        self,
        thread: ThreadConfig,
        settings: RunSettings,
        input: Any,
        decision: Decision | None,
        guard: Guard | None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        config = _config(thread, decision, settings)
        config["metadata"] |= metadata or {}
        step_limit = self._catalog.config.of(thread.graph).step_limit
        with self._around_runs(), offered_to_model(Documents(self._database), thread.id):
            self._invoker(thread.graph).run(input, config, settings.context, guard, step_limit)

    def _make_invoker(self, name: str) -> Invoker:
        factory = self._catalog[name].factory
        return Invoker(
            factory=factory,
            attached=self._graph(name),
            attach=self._attach,
            store=self.store,
            is_async=factory.is_async or needs_event_loop(factory.graph),
        )


def _check_clock(job: Job) -> None:
    """The newest checkpoint is the one with the latest time, so an earlier one would be ignored."""
    with suppress(ValueError):  # No checkpoint yet.
        head = UUID(revisions.head(job.thread.revision))
        if head.version == 6 and head.time > uuid6().time:
            raise Unavailable("This machine's clock is behind the thread's newest checkpoint.")


def _config(
    thread: ThreadConfig, decision: Decision | None, settings: RunSettings | None = None
) -> RunnableConfig:
    metadata = {"graph_id": thread.graph, OURS: True}
    metadata |= {"decision_id": decision.id} if decision else {}
    configurable = for_graph(thread.configurable | (settings.configurable if settings else {}))
    return {"configurable": configurable | {"thread_id": thread.id}, "metadata": metadata}
