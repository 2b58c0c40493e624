"""The seam's near side: threads in the desk's own database, whose graphs run in this process."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, copy_checkpoint
from langgraph.checkpoint.base.id import UUID, uuid6
from langgraph.runtime import Runtime
from langgraph.types import Command

from signoff.catalog.catalog import Catalog
from signoff.catalog.config_in_force import ConfigInForce
from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.json_values import to_json
from signoff.domain.threads import Checkpoint
from signoff.engines import run_settings, stops
from signoff.engines.base import Delivery
from signoff.engines.failures import Failure
from signoff.engines.item_builder import GraphInfo
from signoff.engines.local import editing, ending, invoking, quick_read, snapshot
from signoff.engines.local.attach import attach, outline
from signoff.engines.local.guard import self_test
from signoff.engines.local.guard.guard import Guard
from signoff.engines.local.invoking import Invoker
from signoff.engines.owners import Owners
from signoff.engines.run_settings import RunSettings
from signoff.engines.state import ThreadState
from signoff.engines.thread_configs import OURS, ThreadConfigs
from signoff.errors import Conflict, SignoffError, StorageError, Unavailable, describe
from signoff.langgraph_support.graph_parts import Graph, needs_event_loop
from signoff.langgraph_support.langgraph_private import ERROR, RUNTIME
from signoff.storage.checkpoints import revisions
from signoff.storage.database import Database
from signoff.storage.queries import Queries
from signoff.storage.rows import Job, NewestCheckpoint, ThreadConfig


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
        self, thread_config: ThreadConfig, revision: str | None = None, *, just_ran: bool = False
    ) -> ThreadState:
        # The revision first: if the thread changes meanwhile, the index is then seen to be behind.
        revision = revision or self._queries.revision(thread_config.id)
        thread_config = self._thread_configs.current(thread_config, revision)
        has_left = all(entry.name != thread_config.graph for entry in self._catalog)
        if has_left or not (
            thread_config.context_from == "submit" or self.config.can_resume(thread_config.graph)
        ):
            return ThreadState(revision=revision, thread_config=thread_config, is_unread=True)
        try:
            graph, info = self._graph(thread_config.graph), self._info(thread_config.graph)
            now = snapshot.read(graph, thread_config, info, revision, just_ran)
            return self._with_settings(now, thread_config)
        except StorageError:  # That is no fault of the thread.
            raise
        except Exception as error:
            return ThreadState(
                revision=revision, thread_config=thread_config, damage=describe(error)
            )

    def read_before(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], ThreadState]:
        job = jobs[0]
        _check_clock(job)
        thread_config = job.thread.thread_config
        self.config.refresh()
        if not self.config.can_resume(thread_config.graph):
            raise Unavailable(f"This process lacks the `resume_with` of {thread_config.graph!r}.")
        # A first attempt only needs to know that its question is still asked.
        head = self._queries.head(thread_config.id) if job.is_answer and not job.again else None
        if (
            head
            and revisions.head(head.revision) == thread_config.as_of
            and (now := self.glance(thread_config, head))
        ):
            return jobs, now
        return jobs, self.read(thread_config, job.thread.revision)

    def glance(self, thread_config: ThreadConfig, head: NewestCheckpoint) -> ThreadState | None:
        """A quicker reading, if the thread is a plain one. `thread_config` must be as of `head`."""
        try:
            if self.has_code_for(thread_config.graph) and self._is_plain(thread_config.graph):
                graph, info = self._graph(thread_config.graph), self._info(thread_config.graph)
                now = quick_read.read(
                    graph, self._saver(thread_config).serde, thread_config, info, head
                )
                return now and self._with_settings(now, thread_config)
        except Exception:  # A full reading will name the cause.
            pass
        return None

    def _info(self, graph: str) -> GraphInfo:
        entry = self._catalog[graph]
        return GraphInfo(entry.title, self._catalog.config.of(graph), entry.code)

    def _submitted(self, thread_config: ThreadConfig) -> RunSettings:
        return run_settings.submitted(
            thread_config, self._catalog[thread_config.graph].graph.context_schema
        )

    def _with_settings(self, now: ThreadState, thread_config: ThreadConfig) -> ThreadState:
        name, schema = thread_config.graph, self._context_schema(thread_config.graph)
        config, is_ours = self._catalog.config.of(name), thread_config.context_from == "submit"
        if config.owner:
            places = {"configurable": thread_config.configurable, "state": now.values}
            metadata = thread_config.configurable | now.metadata
            thread_config = self._owners.named(
                thread_config, config.owner, metadata=metadata, **places
            )
            now.change_items(partial(replace, owner=thread_config.owner))
        if not (is_ours or (config.owner and thread_config.owner)):
            # Its context is gone, but a graph with owners keeps that much in its state.
            owner = now.field("owner")
            if isinstance(owner, str) and "owner" in self._catalog[name].context_fields:
                thread_config = replace(thread_config, owner=owner)
        if is_ours:
            now.thread_config, now.settings = thread_config, self._submitted(thread_config)
            return now
        now.thread_config = thread_config
        if not (now.finished or now.is_too_old):
            resume_with = self.config.resume_with(name)
            is_inner = self._catalog[name].graph.context_schema is None and schema is not None
            now.settings = run_settings.settings_for(
                thread_config,
                schema,
                config,
                resume_with,
                now.metadata,
                now.values,
                is_inner=is_inner,
            )
            now.thread_config = thread_config = run_settings.with_first_shown(
                thread_config, now.settings
            )
            now.change_items(
                partial(run_settings.shown_on, thread_config=thread_config, settings=now.settings)
            )
        return now

    def outline(self, graph: str) -> str:
        """Changes with whatever changes the reading of the graph's checkpoints."""
        entry, config = self._catalog[graph], self._catalog.config.of(graph)
        settings = config.model_dump(exclude={"volatile", "step_limit", "callers_may_set"})
        described = repr([outline(entry.graph), self._allowed, settings])
        described += repr([run_settings.defaults(entry.graph), entry.code and entry.code.outline()])
        return hashlib.sha256(described.encode()).hexdigest()

    def read_outcome(self, thread_config: ThreadConfig, *, ran: bool) -> ThreadState:
        """Reads a thread after a job, and keeps the state for whoever is waiting for it."""
        after = self.read(thread_config, just_ran=ran)
        self._latest = {(thread_config.id, after.revision): after.values}
        return after

    def values(self, thread_config: ThreadConfig, revision: str) -> Any:
        try:
            return self._latest.pop((thread_config.id, revision))
        except KeyError:
            return self.read(thread_config, revision).values

    def start(self, job: Job) -> None:
        thread_config = job.thread.thread_config
        input = self._saver(thread_config).serde.loads_typed(("msgpack", job.input or b""))
        settings = self._submitted(thread_config)
        self._run(
            thread_config, settings, input, None, self._guard(thread_config, [], [], {}, Delivery())
        )

    def resume(self, lead: Job, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        thread_config = now.thread_config or lead.thread.thread_config
        answers = {job.decision.item.interrupt_id: job.resume for job in jobs if job.decision}
        guard = self._guard(thread_config, now.pauses, jobs, answers, delivery)
        self._run(thread_config, now.settings, Command(resume=answers), lead.decision, guard)

    def continue_run(self, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        thread_config = now.thread_config or jobs[0].thread.thread_config
        guard = self._guard(thread_config, now.pauses, jobs, {}, delivery)
        self._run(thread_config, now.settings, None, jobs[0].decision, guard)

    def run_unguarded(self, thread_config: ThreadConfig) -> None:
        """For `signoff check` alone, which has the waiting nodes ask once more."""
        settings = self._submitted(thread_config)
        self._run(thread_config, settings, None, None, None)

    def edit(self, job: Job, now: ThreadState, stop: stops.Stop) -> None:
        thread_config = now.thread_config or job.thread.thread_config
        config = _config(thread_config, job.decision, now.settings)
        context = run_settings.as_declared(
            now.settings.context, self._context_schema(thread_config.graph)
        )

        def write(graph: Graph) -> None:
            # Routers choose again, and an update has no other way to give them their context.
            config["configurable"][RUNTIME] = Runtime(context=context, store=graph.store)
            editing.edit(graph, stop, job.resume, config)

        self._invoker(thread_config.graph).with_graph(config, context, write)

    def repeat_step(self, thread_config: ThreadConfig, failure: Failure) -> None:
        # Replaying it with `invoke` would do as well, but starts a subgraph from its beginning.
        saver = self._saver(thread_config)
        saved = saver.get_tuple(failure.checkpoint)
        assert saved is not None
        step = saved.metadata.get("step", 0) + 1
        copy = copy_checkpoint(saved.checkpoint)
        copy["id"], copy["ts"] = str(uuid6(clock_seq=step)), datetime.now(UTC).isoformat()
        parent = saved.parent_config or {
            "configurable": {**saved.config["configurable"], "checkpoint_id": None}
        }
        saver.put(parent, copy, {**saved.metadata, "source": "fork", "step": step}, {})

    def forget_errors(self, thread_config: ThreadConfig, now: ThreadState) -> None:
        """Before another attempt. LangGraph would keep an error beside the later success."""
        for failure in now.raised:
            self._saver(thread_config).put_writes(
                failure.checkpoint, [(ERROR, None)], failure.task_id
            )

    def close(self, job: Job) -> None:
        _check_clock(job)
        now = self.read(job.thread.thread_config)
        if now.is_too_old:
            raise Conflict(now.held)
        thread_config = now.thread_config or job.thread.thread_config
        for failure in now.failures:
            if failure.half_written:  # Closing would apply its output, and raise again.
                self.repeat_step(thread_config, failure)
        ending.end(self._graph(thread_config.graph), _config(thread_config, job.decision))

    def cancel(self, thread_config: ThreadConfig, token: str) -> None:
        """A run in this process ends at its next step or write."""

    def erase(self, thread_id: str) -> None:
        self._database.saver.delete_thread(thread_id)

    def has_run(self, thread_config: ThreadConfig, decision_id: str) -> bool:
        """Whether any checkpoint was written on behalf of this decision."""
        config, wanted = _config(thread_config, None), {"decision_id": decision_id}
        return bool([*self._saver(thread_config).list(config, filter=wanted, limit=1)])

    def nodes_run(self, thread_config: ThreadConfig, decision_id: str) -> list[str]:
        try:
            graph, config = self._graph(thread_config.graph), _config(thread_config, None)
            # An edit and an end write checkpoints too, but run no node.
            ran = {"decision_id": decision_id, "source": "loop"}
            steps = [*graph.get_state_history(config, filter=ran)]
            before = [step.parent_config for step in reversed(steps) if step.parent_config]
            return [task.name for config in before for task in graph.get_state(config).tasks]
        except Exception:  # The thread's own error names the cause.
            return []

    def checkpoints(self, thread_config: ThreadConfig, limit: int) -> list[Checkpoint]:
        try:
            history = [
                *self._graph(thread_config.graph).get_state_history(
                    _config(thread_config, None), limit=limit
                )
            ]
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

    def _saver(self, thread_config: ThreadConfig) -> BaseCheckpointSaver[Any]:
        return cast(BaseCheckpointSaver[Any], self._graph(thread_config.graph).checkpointer)

    def _guard(
        self,
        thread_config: ThreadConfig,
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
            earlier=partial(self._queries.answered, thread_config.id),
            volatile=self._catalog.config.of(thread_config.graph).volatile,
        )

    def _run(
        self,
        thread_config: ThreadConfig,
        settings: RunSettings,
        input: Any,
        decision: Decision | None,
        guard: Guard | None,
    ) -> None:
        config = _config(thread_config, decision, settings)
        step_limit = self._catalog.config.of(thread_config.graph).step_limit
        with self._around_runs():
            self._invoker(thread_config.graph).run(
                input, config, settings.context, guard, step_limit
            )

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
    thread_config: ThreadConfig, decision: Decision | None, settings: RunSettings | None = None
) -> RunnableConfig:
    metadata = {"graph_id": thread_config.graph, OURS: True}
    metadata |= {"decision_id": decision.id} if decision else {}
    configurable = thread_config.configurable | (settings.configurable if settings else {})
    return {"configurable": configurable | {"thread_id": thread_config.id}, "metadata": metadata}
