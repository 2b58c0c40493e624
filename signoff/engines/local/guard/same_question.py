"""Watches one run, so that an answer reaches only the question that the reviewer saw.

A node runs again from its start to get its answer, and may ask something else then, or nothing.
"""

import copy
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.constants import START
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand
from langgraph.types import Command, Interrupt, PregelExecutableTask

from signoff.domain.decisions import Decision
from signoff.domain.items import Difference, Item
from signoff.domain.json_values import bounded, is_same, to_json
from signoff.engines import attempt
from signoff.engines.base import Delivery
from signoff.engines.local.checkpoints import namespace_of
from signoff.engines.local.failures import has_output, pauses_in, writes_by_task
from signoff.engines.local.guard import inputs
from signoff.engines.local.guard.answers import Answers, Slot
from signoff.engines.state import NO_LONGER_ASKS, NotAsShown, takes_answers
from signoff.formats import comparing, middleware
from signoff.formats.comparing import Span
from signoff.langgraph_support.async_tasks import Siblings
from signoff.langgraph_support.langgraph_private import (
    ANSWERED,
    ASKED,
    CACHE,
    ERROR,
    HOOKS,
    NULL_TASK,
    Call,
    answers_of,
    count_anew_on_retry,
    interrupt_id,
    is_call,
    is_top_level,
)
from signoff.langgraph_support.versions import is_invalid_resume, response_schema
from signoff.storage.checkpoints.saver import LooselyLoaded


class _ToolGate(BaseCallbackHandler):
    """Keeps a tool from starting before its call has had its answer.

    Where the middleware asks about each call, it asks and runs the tool in one task. If it no
    longer asked, a cancelled call would have run by the time that the task ends.
    """

    raise_error = run_inline = True

    def __init__(self, check: Callable[[str], None]) -> None:
        """`check` gets the id of each call that is about to start, and raises to prevent that."""
        self._check = check

    def on_tool_start(self, *_: Any, tool_call_id: str | None = None, **__: Any) -> None:
        if tool_call_id is not None:
            self._check(tool_call_id)


@dataclass
class _Waiting:
    """A task that had asked when its checkpoint was loaded, or whose subgraph or `@task` had."""

    checkpoint: RunnableConfig
    pauses: Sequence[Interrupt]
    stored_answers: int
    has_failed: bool
    went_inside: bool
    """Whether it has reached the subgraph or `@task` that the questions are from."""
    first_id: str | None = None
    """That of its own first question, once it runs."""
    answers: Answers | None = None
    fault: NotAsShown | None = None
    """Kept, since the node's own code may catch it."""

    @property
    def ids(self) -> set[str]:
        return {pause.id for pause in self.pauses if takes_answers(pause)}


_running: ContextVar[_Waiting | None] = ContextVar("the task that is running", default=None)


class Guard:
    def __init__(
        self,
        delivery: Delivery,
        *,
        pending: Sequence[Item],
        decisions: Sequence[Decision],
        answers: Mapping[str, Any],
        earlier: Callable[[], Sequence[Decision]],
        volatile: Collection[str],
    ) -> None:
        """The run is on behalf of `decisions`, and sends `answers`, by interrupt id."""
        self.delivery = delivery
        self._pending = {item.interrupt_id: item for item in pending}
        self._decisions = {decision.item.interrupt_id: decision for decision in decisions}
        self._answers, self._volatile = answers, volatile
        self._earlier = cache(lambda: {each.item.interrupt_id: each for each in earlier()})
        self._waiting: dict[str, _Waiting] = {}
        self._finished: dict[str, set[str]] = {}
        """By a task's id, the last questions of those that have asked and finished."""
        self._asked_at: dict[str, set[str]] = {}
        """By the namespace of a graph or subgraph, all that its step has asked."""
        self._given_at: dict[str, int] = {}
        self._siblings = Siblings()
        self._knows_the_way = False
        self._began = datetime.now(UTC)

    def configurable(self) -> dict[str, Any]:
        told = [decision.for_graph() for decision in self._decisions.values()]
        given: dict[str, Any] = {HOOKS: self, "signoff_decisions": told} if told else {HOOKS: self}
        given |= {"signoff_decision": told[0]} if len(told) == 1 else {}
        # A node's cached result would stand in for its question, with another thread's answer.
        return given | ({CACHE: None} if self._pending or told else {})

    def callbacks(self) -> list[BaseCallbackHandler]:
        gated = [item for item in self._pending.values() if middleware.is_per_call(item)]

        def check(call_id: str) -> None:
            # Only in the task that asked: a model may give a subagent's caller the same call id.
            waiting = _running.get()
            is_asker = waiting is not None and waiting.first_id in waiting.ids
            unanswered = waiting.ids - self.delivery.given if waiting and is_asker else set()
            for item in gated if unanswered else ():
                if item.interrupt_id in unanswered and call_id in item.call_ids:
                    raise NotAsShown(NO_LONGER_ASKS.format(item.node))

        return [_ToolGate(check)] if gated else []

    def watching(self, saver: BaseCheckpointSaver[Any]) -> BaseCheckpointSaver[Any]:
        """A copy of the saver for this run, which shows each checkpoint to the guard first."""
        self._saver = watched = copy.copy(saver)
        watched.get_tuple = lambda config: self._loaded(saver.get_tuple(config))  # type: ignore[method-assign]
        return watched

    def _loaded(self, saved: CheckpointTuple | None) -> CheckpointTuple | None:
        if saved is None:
            return None
        if caller := _running.get():
            caller.went_inside = True
        asking = {id: writes for id, writes in writes_by_task(saved).items() if ASKED in writes}
        holders = Counter(pause.id for writes in asking.values() for pause in pauses_in(writes))
        for task_id, writes in asking.items():
            if has_output(writes):
                self._finished[task_id] = {pause.id for pause in pauses_in(writes)}
            else:
                pauses, answers = pauses_in(writes), len(writes.get(ANSWERED, ()))
                of_a_call = any(holders[pause.id] > 1 for pause in pauses)
                waiting = _Waiting(saved.config, pauses, answers, ERROR in writes, of_a_call)
                self._waiting[task_id] = waiting
        level = namespace_of(saved)
        if not self._finished.keys().isdisjoint(asking):
            self._asked_at[level] = set(holders)
        if not level:
            self._knows_the_way = bool(self._answers) and self._answers.keys() <= holders.keys()
        # LangGraph passes a breakpoint once it has seen every channel, but skips removed ones.
        seen = saved.checkpoint["versions_seen"].setdefault(ASKED, {})
        seen |= saved.checkpoint["channel_versions"]
        # An answer that was sent without an id is kept, and would go to the next question too.
        kept = [write for write in saved.pending_writes or () if write[:2] != (NULL_TASK, ANSWERED)]
        return saved._replace(pending_writes=kept)

    # Around each task

    def on_loop(self, task: PregelExecutableTask) -> AbstractAsyncContextManager[None]:
        if is_call(task):  # Its caller waits for it, and gets its error.
            return nullcontext()
        waiting = self._waiting.get(task.id)
        is_answered = bool(waiting and not waiting.ids.isdisjoint(self._decisions))
        return self._siblings.among(_level(task), is_answered=is_answered)

    @contextmanager
    def task(self, task: PregelExecutableTask) -> Iterator[dict[str, Any]]:
        waiting = self._waiting.get(task.id)
        if waiting and self._only_waits(task, waiting):
            # Its caller must store the questions again. The graph itself has them already.
            raise GraphInterrupt(() if is_top_level(task) else waiting.pauses)
        attempt.before(task)
        if task.retry_policy:
            count_anew_on_retry(task)
        before = _running.set(waiting)
        try:
            if waiting:
                with self._resuming(task, waiting):
                    yield self._told([*(waiting.ids & self._decisions.keys())], is_own=True)
            else:
                if interrupt_id(_namespace(task), 0) in self._answers:  # It has never asked.
                    answers_of(task).clear()
                yield self._told(self._answered_before(task), is_own=False)
        finally:
            _running.reset(before)
        if self._decisions:
            self.delivery.note_tools(value for _, value in task.writes)

    def _only_waits(self, task: PregelExecutableTask, waiting: _Waiting) -> bool:
        """Whether it gets no answer. Running it would repeat what it does before it asks."""
        if waiting.has_failed or isinstance(waiting.pauses, LooselyLoaded):
            return False
        if not waiting.ids.isdisjoint(self._answers):
            return False
        # After a crash, a subgraph may be further on than its caller's questions say.
        own = {interrupt_id(_namespace(task), n) for n in (0, waiting.stored_answers)}
        return self._knows_the_way or not own.isdisjoint(waiting.ids)

    def _answered_before(self, task: PregelExecutableTask) -> list[str]:
        """The questions of a step that is behind the task, if some were answered in other runs."""
        found = (ids for level, ids in self._asked_at.items() if level.startswith(_level(task)))
        return [*set[str]().union(*found)]

    def _told(self, ids: list[str], *, is_own: bool) -> dict[str, Any]:
        """Of several decisions none is the one: the last to run may be a no to something else."""
        found = sorted(filter(None, map(self._decision_on, ids)), key=lambda each: each.at)
        told = [decision.for_graph() for decision in found]
        if is_own:
            return {"signoff_decision": told[0]} if len(told) == 1 else {}
        return {"signoff_decision": None, "signoff_decisions": told} if len(told) > 1 else {}

    def _decision_on(self, id: str) -> Decision | None:
        return self._decisions.get(id) or self._earlier().get(id)

    @contextmanager
    def _resuming(self, task: PregelExecutableTask, waiting: _Waiting) -> Iterator[None]:
        values, waiting.first_id = answers_of(task), interrupt_id(_namespace(task), 0)
        answers = waiting.answers = Answers(values, [*self._slots(task, waiting)], self._compare)
        decided = waiting.ids & self._decisions.keys()
        for id in decided if is_call(task) else ():
            shown = inputs.shown_in(self._decisions[id].item, inputs.parts_of(task.input))
            self.delivery.inputs.setdefault(id, {})[task.id] = shown
        try:
            try:
                yield
            except ParentCommand:
                self._expect_question(task, waiting)
                raise
            except GraphInterrupt as pause:
                self._paused(task, waiting, answers, pause)
                raise
            self._expect_question(task, waiting)
        except NotAsShown as error:
            # LangGraph stores nothing of a task that raises this, so the cause is stored here.
            task.writes.clear()
            self._saver.put_writes(waiting.checkpoint, [(ERROR, str(error))], task.id)
            self._blame(decided, error)
            raise
        except GraphBubbleUp:
            raise
        except Exception as error:
            # LangGraph may store fewer answers than were used, and an older one stores them all.
            has_used = any(channel == ANSWERED for channel, _ in task.writes)
            if has_used and answers.used and not is_invalid_resume(error):
                task.writes.append((ANSWERED, values[: max(answers.used) + 1]))
            self._blame(decided, error)
            raise

    def _blame(self, ids: Iterable[str], error: Exception) -> None:
        for id in ids:
            self.delivery.errors.setdefault(id, error)

    def _expect_question(self, task: PregelExecutableTask, waiting: _Waiting) -> None:
        own = {interrupt_id(_namespace(task), n) for n in range(waiting.stored_answers + 1)}
        due = waiting.ids & {*own, *self._answers} if waiting.went_inside else waiting.ids
        if waiting.fault or not due <= self.delivery.given:
            raise waiting.fault or NotAsShown(NO_LONGER_ASKS.format(task.name))

    def _paused(
        self, task: PregelExecutableTask, waiting: _Waiting, answers: Answers, pause: GraphInterrupt
    ) -> None:
        """An answer that no call has taken was to a question that has changed, and is dropped."""
        asked, unused = [*pause.args[0]], answers.first_unused
        lost = {*waiting.ids & self._answers.keys()} - self.delivery.given - {p.id for p in asked}
        id = next(iter(lost - {*self.delivery.changed}), None)
        slot = None if id is None else Slot(id, self._pending.get(id))
        if unused is not None or answers.is_reordered:
            task.writes.append((ANSWERED, answers.values[:unused]))
        if unused is not None:
            slot, was = answers.slots[unused], interrupt_id(_namespace(task), len(answers.values))
            now = interrupt_id(_namespace(task), unused)
            asked = [replace(p, id=now) if p.id == was else p for p in asked]
            pause.args = (tuple(asked),)
        if slot and asked:
            first = asked[0]
            found = self._compare(slot, first.value, lambda: response_schema(first))
            for id in waiting.ids if unused is not None else lost:
                change = {"interrupt_id": first.id, "differences": found}
                self.delivery.changed.setdefault(id, change)

    # Inside `interrupt()`

    def before_interrupt(self, call: Call) -> int | None:
        waiting = self._waiting.get(call.task_id)
        if not (waiting and waiting.answers) or (index := waiting.answers.take(call)) is None:
            return None
        slot = waiting.answers.slots[index]
        if slot.decision:  # What a node repeats of an earlier answer has that answer's key again.
            call.configurable["signoff_decision"] = slot.decision.for_graph()
        if slot.id:
            self.delivery.given.add(slot.id)
        return index

    def _slots(self, task: PregelExecutableTask, waiting: _Waiting) -> Iterator[Slot]:
        values, first = answers_of(task), interrupt_id(_namespace(task), 0)
        for index in range(len(values)):
            id, is_new = interrupt_id(_namespace(task), index), index >= waiting.stored_answers
            # LangGraph also takes a task's first id for its next question, whichever that is.
            id = first if is_new and id not in self._answers else id
            if is_new and self._given_at.setdefault(id, index) != index:
                del values[index:]
                return
            decision = self._decision_on(id)
            item = self._pending.get(id) or (decision.item if decision else None)
            # An earlier LangGraph gave a later question that id too, and the first is then unknown.
            if id in waiting.ids:
                is_stuck = waiting.has_failed and id not in self._answers
                is_known = is_stuck or self._given_at.get(id) == index
            else:
                is_known = not (item and item.repeats and index == 0)
            yield Slot(id, item, decision, is_new) if is_known else Slot()

    def _compare(self, slot: Slot, payload: Any, schema: Callable[[], Any]) -> list[Difference]:
        if (item := slot.item) is None or (shown := comparing.asked(item)) is ...:
            return []
        found = comparing.schema_differences(item, schema)
        if not is_same(shown, to_json(comparing.comparable(item.format, payload))):
            # As a checkpoint would give it back, since that is what was shown.
            serde = self._saver.serde
            (stored,) = serde.loads_typed(serde.dumps_typed([Interrupt(payload)]))
            spans = self._spans(item, slot.decision)
            found += comparing.differences(item, bounded(to_json(stored.value))[0], *spans)
        allowed = slot.decision.allowed if slot.decision else ()
        return comparing.that_count(found, self._volatile, allowed)

    def _spans(self, item: Item, decision: Decision | None) -> tuple[Span, Span]:
        then = Span(item.since, decision.at if decision else self._began)
        return then, Span(self._began, datetime.now(UTC))

    # Where a task calls what has asked

    def is_of_earlier_turn(self, config: RunnableConfig) -> bool:
        """With `checkpointer=True` it may be, and would give that turn's result without running."""
        address = config["configurable"]
        if ":" in address["checkpoint_ns"]:  # It has a task's id, and so belongs to one step.
            return False
        root = {"thread_id": address["thread_id"], "checkpoint_ns": ""}
        turns = [*self._saver.list({"configurable": root}, filter={"source": "input"}, limit=1)]
        return any(turn.checkpoint["id"] > address["checkpoint_id"] for turn in turns)

    def before_subgraph(self, config: RunnableConfig, input: Any) -> None:
        if not (_running.get() and self._decisions) or isinstance(input, Command | None):
            return
        address = {key: config["configurable"][key] for key in ("thread_id", "checkpoint_ns")}
        starts = [*self._saver.list({"configurable": address}, filter={"source": "input"}, limit=1)]
        old = inputs.parts_of(starts and starts[0].checkpoint["channel_values"].get(START))
        if old != (new := inputs.parts_of(input)):
            steps = {decision.item.checkpoint_id for decision in self._decisions.values()}
            for decision in (self._earlier() | self._decisions).values():
                if decision.item.checkpoint_id in steps:
                    self._check_input(decision, old, new)

    def before_replay(self, task: PregelExecutableTask) -> None:
        for decision in filter(None, map(self._decision_on, self._finished.get(task.id, ()))):
            if shown := (decision.called_with or {}).get(task.id):
                self._check_input(decision, shown, inputs.parts_of(task.input))

    def _check_input(self, decision: Decision, old: dict[str, Any], new: dict[str, Any]) -> None:
        differing = inputs.differing(
            old, new, *self._spans(decision.item, decision), self._volatile
        )
        if changed := inputs.shown_in(decision.item, differing):
            error = NotAsShown(inputs.fault(changed, new))
            if waiting := _running.get():
                waiting.fault = error
            raise error


def _namespace(task: PregelExecutableTask) -> str:
    return str(task.config["configurable"]["checkpoint_ns"])


def _level(task: PregelExecutableTask) -> str:
    """The namespace of the graph or subgraph that the task is part of."""
    return _namespace(task).rpartition("|")[0]
