"""Takes one thread through a graph as a reviewer would, on a new connection after each pause."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from signoff.catalog.catalog import Catalog
from signoff.check.answers import Answers
from signoff.check.changes import Change, change_of, volatile_for
from signoff.check.forced_failures import Failing
from signoff.check.node_run import Run
from signoff.check.report import Finding, failed, fault, stopped_at
from signoff.check.trace import Trace
from signoff.config.signoff_toml import Config, GraphConfig
from signoff.desk import deciding
from signoff.desk.core import Core
from signoff.desk.desk import Desk
from signoff.domain.items import Difference, Item
from signoff.domain.json_values import bounded
from signoff.domain.threads import Thread
from signoff.engines.local.attach import attach
from signoff.engines.local.engine import LocalEngine
from signoff.formats import comparing
from signoff.formats.comparing import Span
from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.langgraph_private import interrupt_id
from signoff.runs.job import carry_out
from signoff.storage.configs import Configs
from signoff.storage.ledger import Ledger
from signoff.storage.rows import ThreadConfig
from signoff.storage.sqlite.database import Sqlite
from signoff.storage.sqlite.saver import Saver

THREAD = "check"
# They would log the forced failures, and errors whose text may hold a secret.
_LOGGERS = ("signoff", "langgraph", "langchain_core.callbacks.manager")


@dataclass
class Walk:
    """What happened on the thread. Each line of the report is judged from this."""

    graph: Graph
    config: GraphConfig
    context: dict[str, Any]
    serde: SerializerProtocol
    runs: list[Run]
    failing: Failing
    checkpoints: list[CheckpointTuple] = field(default_factory=list)
    """Oldest first, read with no regard to types."""
    jobs: list[int] = field(default_factory=lambda: [1])
    """The first leg of the start and of each answer. The others follow forced failures."""
    states: list[Any] = field(default_factory=list)
    """The thread's state at each pause."""
    items: list[Item] = field(default_factory=list)
    """The items of all pauses."""
    changes: list[Change] = field(default_factory=list)
    unasked: list[str] = field(default_factory=list)
    """The nodes that ended without the question that they, or what they called, had asked."""
    too_large: list[str] = field(default_factory=list)
    """The nodes whose items were held for their size."""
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
    config: GraphConfig,
    answers: Answers,
    allow_types: Collection[str],
) -> Walk:
    with TemporaryDirectory(prefix="signoff-check-") as folder, _quiet(), ExitStack() as stack:
        walker = _Walker(catalog, graph, config, Path(folder, "check.db"), allow_types)
        stack.callback(walker.close)
        walker.desk.submit(graph, input, context=context, thread_id=THREAD)
        walker.walk.context = dict(context or {})
        walker.walk.stop = walker.follow(answers)
        walker.walk.checkpoints = walker.stored()
        return walker.walk


class _Walker:
    def __init__(
        self, catalog: Catalog, graph: str, config: GraphConfig, path: Path, types: Collection[str]
    ) -> None:
        self._catalog, self._name, self._path, self._types = catalog, graph, path, types
        compiled, failing = catalog[graph].graph, Failing()
        self._trace: Trace = Trace(
            compiled,
            lambda run: failing.before_node(self._trace, run),
            has_limit="step_limit" in config.model_fields_set,
        )
        self._withheld: list[dict[str, Any]] = []
        """For each answer that the desk withheld: an `interrupt_id`, and its `differences`."""
        self._connect()
        allowed = [tuple(name.rsplit(".", 1)) for name in types]
        saver = cast(Saver, attach(compiled, self._database, allowed).checkpointer)
        self.walk = Walk(compiled, config, {}, saver.serde, self._trace.runs, failing)
        self._put_config_in_force()

    def close(self) -> None:
        self._engine.release_loop()
        self.desk.close()

    def follow(self, answers: Answers) -> Finding | None:
        """Goes on until the end, or says why it stopped."""
        while True:
            leg, known = self._trace.leg + 1, len(self._withheld)
            thread = self._work()
            if len(self._withheld) > known and (stop := self._allow_change(answers)):
                return stop
            if self._trace.halt:
                return self._trace.halt
            if self.walk.failing.has_failed(leg) and thread.status == "failed":
                self.desk.retry(THREAD, by=THREAD)
                continue
            if thread.status in ("done", "cancelled"):
                return None
            if thread.status != "waiting":
                return self._broken(thread)
            self.walk.states.append(thread.values)
            self.walk.items += thread.items
            self.walk.too_large += [self._name_of(i) for i in thread.items if i.held_for == "size"]
            if lost := self._restart(thread.items):
                self.walk.lost_pause = lost
                return stopped_at(6, lost.node)
            item = thread.items[0]
            answer = answers.next(item, partial(deciding.answer, self.desk.core, by=THREAD))
            if isinstance(answer, Finding):
                # Not after an answer: the node might do what was approved before it asks.
                if not answers.given and not item.traits.is_breakpoint:
                    self._ask_again(thread.items)
                return answer
            self.walk.jobs.append(self._trace.leg + 1)
            self.desk.decide(item.id, answer[0], answer[1], by=THREAD, note=answer[2])

    def stored(self) -> list[CheckpointTuple]:
        loose = JsonPlusSerializer(allowed_msgpack_modules=None, pickle_fallback=True)
        return [*Saver(self._database.saver.conn, serde=loose).list(None)][::-1]

    def _connect(self) -> None:
        self._database = Sqlite(self._path, self._catalog.store_index)
        self._database.store.is_temporary = True
        core = Core(
            self._database,
            self._catalog,
            0,
            watch=False,
            around_runs=self._trace.watching,
            allow_types=self._types,
        )
        self.desk, self._engine = Desk(core), cast(LocalEngine, core.engine)

    @property
    def _volatile(self) -> list[str]:
        return volatile_for(self.walk.changes, self.walk.config.volatile)

    def _put_config_in_force(self) -> None:
        """Only what bears on a thread that the desk starts itself."""
        own = GraphConfig(
            volatile=self._volatile,
            step_limit=self.walk.config.step_limit,
            questions=self.walk.config.questions,
        )
        content = Config(graphs={self._name: own}).as_json()
        Configs(self._database).store(content, THREAD, replace=True)

    def _work(self) -> Thread:
        """Jobs run here and not on a worker, so that one event loop outlasts the connections."""
        ledger = Ledger(self._database)
        while jobs := ledger.begin(THREAD, has_owner_lock=True):
            self._thread_config: ThreadConfig = jobs[0].thread_config
            outcomes, update = carry_out(jobs, self._engine)
            ledger.finish(jobs, outcomes, update)
            facts = (outcome.facts for outcome in outcomes.values() if outcome)
            self._withheld += [each["changed"] for each in facts if "changed" in each]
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
        found = {item.id for item in self._engine.read(self._thread_config).items}
        if lost := next((item for item in items if item.id not in found), None):
            said = f"A new connection did not find the question of {lost.node} as it was asked."
            return fault(lost.node, said, "Ask with plain values: text, numbers, lists and dicts.")
        self.walk.restarts += 1
        return None

    def _allow_change(self, answers: Answers) -> Finding | None:
        """Goes on as the report will suggest, so that one check finds every such field."""
        *earlier, id = (each["interrupt_id"] for each in self._withheld)
        change = self._note_change(id, self._withheld[-1]["differences"], self._volatile)
        if change is None or change.kind != "fields" or id in earlier:
            return stopped_at(4, change.node if change else None)
        self._put_config_in_force()
        answers.take_back()
        return None

    def _note_change(self, id: str, found: list[Difference], volatile: list[str]) -> Change | None:
        asked = self._asked(id)
        if change := asked and change_of(*asked, found, volatile):
            self.walk.changes.append(change)
        return change

    def _ask_again(self, items: list[Item]) -> None:
        """Runs the asking nodes once more, with no answer, and nothing after them."""
        self._trace.only_again, began, asking = True, datetime.now(UTC), self._paused()
        with suppress(Exception, SystemExit):  # The trace has it.
            self._engine.run_unguarded(self._thread_config)
        now = Span(began, datetime.now(UTC))
        stored = {each.interrupt_id: each for each in self._engine.read(self._thread_config).pauses}
        for item in items:
            if asked := self._asked(id := item.interrupt_id):
                run, payload = asked[0], bounded(asked[1])[0]
                if id in stored and len(run.questions) == 1:
                    payload = comparing.asked(stored[id])  # As a checkpoint gives it back.
                # Of tools that ask side by side, any may ask it.
                others = [
                    bounded(each.value)[0] for each in run.questions if len(run.questions) > 1
                ]
                then = Span(item.since, began)
                compared = (comparing.differences(item, p, then, now) for p in [payload, *others])
                found = min(compared, key=len)
                self._note_change(id, found, self.walk.config.volatile)
        reruns = {run.earlier: run for run in self._trace.runs if run.earlier and run.began}
        for run in asking:
            last = next((reruns[each] for each in (run, *run.ancestors) if each in reruns), None)
            if last and last.end in ("finished", "stopped") and not last.questions:
                self.walk.unasked.append(last.name)

    def _asked(self, id: str) -> tuple[Run, Any] | None:
        """The run that last asked under this interrupt id, and its payload."""
        for run in reversed(self._trace.runs):
            for index, question in enumerate(run.questions):
                if interrupt_id(run.task, index) == id:
                    return run, question.value
        return None

    def _name_of(self, item: Item) -> str:
        """An item names its node without those that hold it."""
        asked = self._asked(item.interrupt_id)
        return asked[0].name if asked else item.node

    def _paused(self) -> list[Run]:
        return [run for run in self._trace.last_leg if run.end == "paused" and run.questions]

    def _broken(self, thread: Thread) -> Finding:
        self.walk.error = error = thread.error or "It neither asks nor ends."
        failures = self._engine.read(self._thread_config).failures
        if any(failure.no_longer_asks for failure in failures):
            reruns = [run for run in self._trace.last_leg if run.earlier]
            ended = [r.name for r in reruns if r.end == "finished"] or [r.name for r in reruns]
            self.walk.unasked += ended[-1:]
            return stopped_at(4, *ended[-1:])
        raised = [run for run in self._trace.last_leg if run.end == "failed"]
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
