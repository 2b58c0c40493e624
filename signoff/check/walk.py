"""Takes one thread through a graph as a reviewer would, on a new connection after each pause."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from signoff.catalog import Catalog, Graph
from signoff.check.answers import Answers
from signoff.check.failing import Failing
from signoff.check.report import Finding, failed, fault
from signoff.check.runs import Run
from signoff.check.trace import Trace
from signoff.desk import Desk
from signoff.formats import breakpoint
from signoff.items import Item, Thread
from signoff.runs.attach import attach
from signoff.runs.engine import Engine
from signoff.runs.job import carry_out
from signoff.storage.ledger import Ledger
from signoff.storage.rows import Origin
from signoff.storage.saver import Saver
from signoff.storage.sqlite import Sqlite

THREAD = "check"
# They would log the forced failures, and errors whose text may hold a secret.
_LOGGERS = ("signoff", "langgraph", "langchain_core.callbacks.manager")


@dataclass
class Walk:
    """All that the lines judge."""

    graph: Graph
    serde: SerializerProtocol
    runs: list[Run]
    failing: Failing
    checkpoints: list[CheckpointTuple] = field(default_factory=list)
    """Oldest first, read with no regard to types."""
    restarts: int = 0
    """The pauses that a new connection found as they were left."""
    lost_pause: Finding | None = None
    error: str | None = None
    stop: Finding | None = None
    """Why the run did not reach the end."""

    def verdict(self, faults: list[Finding], held: str) -> Finding:
        """Finding no fault is a pass only if the run reached the end."""
        if faults:
            return failed(faults)
        if self.stop is None:
            return Finding("PASS", held)
        said = self.stop.detail + (f" Up to there: {held[0].lower()}{held[1:]}" if held else "")
        return Finding("HOLD", said, self.stop.node, self.stop.fix)


def walk(
    catalog: Catalog,
    graph: str,
    input: Any,
    context: Mapping[str, Any] | None,
    answers: Answers,
    allow_types: Collection[str],
) -> Walk:
    with TemporaryDirectory(prefix="signoff-check-") as folder, _quiet(), ExitStack() as stack:
        walker = _Walker(catalog, graph, Path(folder, "check.db"), allow_types)
        stack.callback(walker.close)
        walker.desk.submit(graph, input, context=context, thread_id=THREAD)
        walker.walk.stop = walker.follow(answers)
        walker.walk.checkpoints = walker.stored()
        return walker.walk


class _Walker:
    def __init__(self, catalog: Catalog, graph: str, path: Path, types: Collection[str]) -> None:
        self._catalog, self._path, self._types = catalog, path, types
        shape, failing = catalog[graph].graph, Failing()
        self._trace: Trace = Trace(shape, lambda run: failing.before_node(self._trace, run))
        self._connect()
        allowed = [tuple(name.rsplit(".", 1)) for name in types]
        saver = cast(Saver, attach(shape, self._database, allowed).checkpointer)
        self.walk = Walk(shape, saver.serde, self._trace.runs, failing)

    def close(self) -> None:
        self._engine.release_loop()
        self.desk.close()

    def follow(self, answers: Answers) -> Finding | None:
        """Goes on until the end, or says why it stopped."""
        while True:
            leg, thread = self._trace.leg + 1, self._work()
            if self._trace.halt:
                return self._trace.halt
            if self.walk.failing.has_failed(leg) and thread.status == "failed":
                self.desk.retry(THREAD, by=THREAD)
                continue
            if thread.status in ("done", "cancelled"):
                return None
            if thread.status != "waiting":
                return self._broken(thread)
            if lost := self._restart(thread.items):
                self.walk.lost_pause = lost
                return Finding("HOLD", "The run was stopped at the fault of line 6.", lost.node)
            answer = answers.next(item := thread.items[0])
            if isinstance(answer, Finding):
                # Not after an answer: the node might do what was approved before it asks.
                if not answers.given and item.format != breakpoint.NAME:
                    self._ask_again()
                return answer
            self.desk.decide(item.id, answer[0], answer[1], by=THREAD, note=answer[2])

    def stored(self) -> list[CheckpointTuple]:
        loose = JsonPlusSerializer(allowed_msgpack_modules=None, pickle_fallback=True)
        return [*Saver(self._database.saver.conn, serde=loose).list(None)][::-1]

    def _connect(self) -> None:
        self._database = Sqlite(self._path, self._catalog.store_index)
        self._database.store.is_temporary = True
        self.desk = Desk(
            self._database,
            self._catalog,
            0,
            watch=False,
            around_runs=self._trace.watching,
            allow_types=self._types,
        )
        self._engine = cast(Engine, self.desk._engine)

    def _work(self) -> Thread:
        """Jobs run here and not on a worker, so that one event loop outlasts the connections."""
        ledger = Ledger(self._database)
        while jobs := ledger.begin(THREAD, has_owner_lock=True):
            self._origin: Origin = jobs[0].thread.origin
            ledger.finish(jobs, *carry_out(jobs, self._engine))
        thread = self.desk.thread(THREAD)
        if thread.error == KeyboardInterrupt.__name__:  # A job takes it for the node's error.
            raise KeyboardInterrupt
        return thread

    def _restart(self, items: list[Item]) -> Finding | None:
        self.desk.close()
        self._connect()
        stored = {saved.config["configurable"]["checkpoint_ns"] for saved in self.stored()}
        for run in self._paused():
            if run.namespace not in stored and not run.is_task:
                said = (
                    f"{run.name} asks in a subgraph with no checkpoints, so no answer reaches it."
                )
                return fault(run.name, said, "Compile the subgraph without checkpointer=False.")
        found = {item.id for item in self._engine.read(self._origin).items}
        if lost := next((item for item in items if item.id not in found), None):
            said = f"A new connection did not find the question of {lost.node} as it was asked."
            return fault(lost.node, said, "Ask with plain values: text, numbers, lists and dicts.")
        self.walk.restarts += 1
        return None

    def _ask_again(self) -> None:
        """Runs the asking nodes once more, with no answer, and nothing after them."""
        self._trace.only_again = True
        with suppress(Exception, SystemExit):  # The trace has it.
            self._engine.run_unguarded(self._origin)

    def _paused(self) -> list[Run]:
        runs = (run for run in self._trace.runs if run.leg == self._trace.leg)
        return [run for run in runs if run.end == "paused" and run.questions]

    def _broken(self, thread: Thread) -> Finding:
        self.walk.error = error = thread.error or "It neither asks nor ends."
        raised = [r for r in self._trace.runs if r.leg == self._trace.leg and r.end == "failed"]
        if not raised and (paused := self._paused()):
            said = f"The pause at {paused[0].name} cannot be stored and read back: {error}"
            self.walk.lost_pause = fault(paused[0].name, said, "Keep plain or declared values.")
        node = raised[-1].name if raised else None
        said = f"The run failed{f' in {node}' if node else ''} ({error.rstrip('.')})."
        return Finding("HOLD", said, node, "Mend that, and check again.")


@contextmanager
def _quiet() -> Iterator[None]:
    with ExitStack() as stack:
        for logger in map(logging.getLogger, _LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
