"""The seam's near side: threads in the desk's own database, whose graphs run in this process."""

import asyncio
import hashlib
import threading
from collections import deque
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, copy_checkpoint
from langgraph.checkpoint.base.id import UUID, uuid6
from langgraph.constants import END
from langgraph.types import Command

from signoff.catalog import Catalog, Graph
from signoff.errors import InvalidInput, StorageError, Unavailable, describe
from signoff.items import Checkpoint, Decision
from signoff.makers import server_runtime
from signoff.runs import breakpoints, glance, reading
from signoff.runs.attach import attach, needs_event_loop, outline
from signoff.runs.failures import ERROR, Failure
from signoff.runs.reading import Reading
from signoff.storage import marks
from signoff.storage.database import Database
from signoff.storage.queries import Queries
from signoff.storage.rows import Head, Job, Origin
from signoff.values import to_json

# Written into a checkpoint's metadata by LangGraph or by the desk, not by a thread's own program.
RESERVED = {
    *("thread_id", "checkpoint_id", "checkpoint_ns", "checkpoint_map"),
    *("source", "step", "parents", "run_id", "graph_id", "decision_id"),
}

# Not an engine's own: a thread that opens one after another keeps its event loop.
_this_thread = threading.local()


class Engine:
    def __init__(
        self,
        catalog: Catalog,
        database: Database,
        around_runs: Callable[[], AbstractContextManager[Any]],
        allow_types: Collection[str],
    ) -> None:
        self.store, self.trouble = database.store, None
        self._around_runs = around_runs
        self._allowed = sorted(
            (module, name) for module, _, name in (t.rpartition(".") for t in allow_types)
        )
        self._attach = partial(attach, database=database, allowed_types=self._allowed)
        self._catalog, self._database = catalog, database
        self._queries = Queries(database)
        self._graph = cache(lambda name: self._attach(catalog[name].graph))
        self._is_plain = cache(lambda name: glance.is_plain(catalog[name].graph))
        self._is_async = cache(
            lambda name: catalog[name].maker.is_async or needs_event_loop(catalog[name].graph)
        )
        self._latest: dict[tuple[str, str], Any] = {}

    def read(self, origin: Origin, mark: str | None = None, *, just_ran: bool = False) -> Reading:
        # The mark first: if the thread changes meanwhile, the index is then seen to be behind.
        mark = mark or self._queries.mark(origin.id)
        try:
            title = self._catalog[origin.graph].title
            return reading.read(self._graph(origin.graph), origin, title, mark, just_ran)
        except StorageError:  # That is no fault of the thread.
            raise
        except Exception as error:
            return Reading(mark=mark, damage=describe(error))

    def take_up(self, job: Job) -> tuple[Job, Reading]:
        _check_clock(job)
        origin = job.thread.origin
        # A first attempt only needs to know that its question is still asked.
        head = self._queries.head(origin.id) if job.decision and not job.again else None
        return job, (head and self.glance(origin, head)) or self.read(origin, job.thread.mark)

    def glance(self, origin: Origin, head: Head) -> Reading | None:
        """A quicker reading, if the thread is a plain one."""
        try:
            if self._is_plain(origin.graph):
                graph, title = self._graph(origin.graph), self._catalog[origin.graph].title
                return glance.read(graph, self._saver(origin).serde, origin, title, head)
        except Exception:  # A full reading will name the cause.
            pass
        return None

    def outline(self, graph: str) -> str:
        """Changes with whatever changes the reading of the graph's checkpoints."""
        described = repr([outline(self._catalog[graph].graph), self._allowed])
        return hashlib.sha256(described.encode()).hexdigest()

    def read_outcome(self, origin: Origin, *, ran: bool) -> Reading:
        """Reads a thread after a job, and keeps the state for whoever is waiting for it."""
        after = self.read(origin, just_ran=ran)
        self._latest = {(origin.id, after.mark): after.values}
        return after

    def values(self, origin: Origin, mark: str) -> Any:
        try:
            return self._latest.pop((origin.id, mark))
        except KeyError:
            return self.read(origin, mark).values

    def start(self, job: Job) -> None:
        origin = job.thread.origin
        self.run(origin, self._saver(origin).serde.loads_typed(("msgpack", job.input or b"")))

    def resume(self, job: Job, interrupt_id: str) -> None:
        self.run(job.thread.origin, Command(resume={interrupt_id: job.resume}), job.decision)

    def go_on(self, job: Job) -> None:
        self.run(job.thread.origin, None, job.decision)

    def edit(self, job: Job, stop: breakpoints.Stop) -> None:
        origin = job.thread.origin
        breakpoints.edit(self._graph(origin.graph), stop, job.resume, _config(origin, job.decision))

    def repeat_step(self, origin: Origin, failure: Failure) -> None:
        # Replaying it with `invoke` would do as well, but starts a subgraph from its beginning.
        saver = self._saver(origin)
        saved = saver.get_tuple(failure.checkpoint)
        assert saved is not None
        step = saved.metadata.get("step", 0) + 1
        copy = copy_checkpoint(saved.checkpoint)
        copy["id"], copy["ts"] = str(uuid6(clock_seq=step)), datetime.now(UTC).isoformat()
        parent = saved.parent_config or {
            "configurable": {**saved.config["configurable"], "checkpoint_id": None}
        }
        saver.put(parent, copy, {**saved.metadata, "source": "fork", "step": step}, {})

    def forget_errors(self, origin: Origin, now: Reading) -> None:
        """Before another attempt. LangGraph would keep an error beside the later success."""
        for failure in now.raised:
            self._saver(origin).put_writes(failure.checkpoint, [(ERROR, None)], failure.task_id)

    def close(self, job: Job) -> None:
        _check_clock(job)
        origin = job.thread.origin
        graph, config = self._graph(origin.graph), _config(origin, job.decision)
        for failure in self.read(origin).failures:
            if failure.half_written:  # Closing would apply its output, and raise again.
                self.repeat_step(origin, failure)
        # A parallel task that had finished leaves a successor, which takes a second round.
        for _ in range(2):
            if graph.get_state(config).tasks:
                graph.update_state(config, None, as_node=END)

    def erase(self, thread_id: str) -> None:
        self._database.saver.delete_thread(thread_id)

    def has_run(self, origin: Origin, decision_id: str) -> bool:
        """Whether any checkpoint was written on behalf of this decision."""
        config, wanted = _config(origin, None), {"decision_id": decision_id}
        return bool([*self._saver(origin).list(config, filter=wanted, limit=1)])

    def nodes_run(self, origin: Origin, decision_id: str) -> list[str]:
        try:
            graph, config = self._graph(origin.graph), _config(origin, None)
            steps = [*graph.get_state_history(config, filter={"decision_id": decision_id})]
            before = [step.parent_config for step in reversed(steps) if step.parent_config]
            return [task.name for config in before for task in graph.get_state(config).tasks]
        except Exception:  # The thread's own error names the cause.
            return []

    def checkpoints(self, origin: Origin, limit: int) -> list[Checkpoint]:
        try:
            history = [
                *self._graph(origin.graph).get_state_history(_config(origin, None), limit=limit)
            ]
        except Exception:  # The thread's own error names the cause.
            history = []
        return [
            Checkpoint(
                id=snapshot.config["configurable"]["checkpoint_id"],
                step=(snapshot.metadata or {}).get("step", 0),
                at=datetime.fromisoformat(snapshot.created_at or ""),
                next=list(snapshot.next),
                values=to_json(snapshot.values),
            )
            for snapshot in history
        ]

    def release_loop(self) -> None:
        """Closes the calling thread's event loop, if it has one."""
        if runner := vars(_this_thread).pop("runner", None):
            runner.close()

    def _saver(self, origin: Origin) -> BaseCheckpointSaver[Any]:
        return cast(BaseCheckpointSaver[Any], self._graph(origin.graph).checkpointer)

    def run(self, origin: Origin, input: Any, decision: Decision | None = None) -> None:
        maker, config = self._catalog[origin.graph].maker, _config(origin, decision)
        # Any other durability lets effects run ahead of the checkpoints that record them.
        options: dict[str, Any] = {"context": _context(origin, maker.shape), "durability": "sync"}

        def attached(made: Graph) -> Graph:
            if made is maker.shape:
                return self._graph(origin.graph)
            if outline(made) != outline(maker.shape):  # Its threads would be misread.
                raise InvalidInput(
                    "A factory must make the same nodes and breakpoints for any config."
                )
            return self._attach(made)

        runtime = server_runtime(self.store, options["context"], is_run=True)

        async def on_a_loop() -> None:
            async with maker.agraph(config, runtime) as made:
                await attached(made).ainvoke(input, config, **options)

        with self._around_runs():
            if self._is_async(origin.graph):
                # One loop for a worker's life: a graph's async clients are bound to theirs.
                runner = vars(_this_thread).setdefault("runner", asyncio.Runner())
                runner.run(on_a_loop(), context=copy_context())
            else:
                with maker.graph(config, runtime) as made:
                    # Not `invoke`, which would gather the state after every step.
                    deque(attached(made).stream(input, config, stream_mode=[], **options), 0)


def _check_clock(job: Job) -> None:
    """The newest checkpoint is the one with the latest time, so an earlier one would be ignored."""
    with suppress(ValueError):  # No checkpoint yet.
        head = UUID(marks.head(job.thread.mark))
        if head.version == 6 and head.time > uuid6().time:
            raise Unavailable("This machine's clock is behind the thread's newest checkpoint.")


def _context(origin: Origin, graph: Graph) -> Any:
    """Another program's context is lost, so its thread gets the defaults, if there are any."""
    if origin.context or graph.context_schema is None:
        return origin.context or None
    try:
        return graph.context_schema()
    except (TypeError, ValueError):
        return None


def _config(origin: Origin, decision: Decision | None) -> RunnableConfig:
    metadata = {"graph_id": origin.graph} | ({"decision_id": decision.id} if decision else {})
    return {"configurable": {**origin.configurable, "thread_id": origin.id}, "metadata": metadata}
