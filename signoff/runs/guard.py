"""Watches one run, so that an answer reaches only the question that the reviewer saw.

A node runs again from its start to get its answer, and may ask something else then, or nothing.
"""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand
from langgraph.types import Interrupt, PregelExecutableTask

from signoff import formats
from signoff.conversation import tool_errors
from signoff.formats import comparing, own
from signoff.formats.comparing import Span
from signoff.items import Decision, Item
from signoff.runs import attempt
from signoff.runs.failures import (
    NO_LONGER_ASKS,
    has_output,
    pauses_in,
    takes_answers,
    writes_by_task,
)
from signoff.runs.langgraph_private import (
    ANSWERED,
    ASKED,
    ERROR,
    HOOKS,
    NULL_TASK,
    Call,
    interrupt_id,
)
from signoff.runs.seam import Delivery
from signoff.storage.saver import LooselyLoaded
from signoff.values import bounded, is_same, to_json


class NoLongerAsks(GraphBubbleUp):
    """Of this kind, so that no retry policy, error handler or `ToolNode` takes it for its own."""


@dataclass
class _Waiting:
    """A task that had asked when its checkpoint was loaded, or whose subgraph or `@task` had."""

    checkpoint: RunnableConfig
    pauses: Sequence[Interrupt]
    answers: int
    has_failed: bool
    went_inside: bool
    """Whether it has reached the subgraph or `@task` that the questions are from."""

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
        self._given_at: dict[str, int] = {}
        self._knows_the_way = False
        self._began = datetime.now(UTC)

    def configurable(self) -> dict[str, Any]:
        told = [decision.for_graph() for decision in self._decisions.values()]
        named: dict[str, Any] = {"signoff_decisions": told} if told else {}
        return {HOOKS: self} | named | ({"signoff_decision": told[0]} if len(told) == 1 else {})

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
        holders: dict[str, int] = {}
        for pause in (pause for writes in asking.values() for pause in pauses_in(writes)):
            holders[pause.id] = holders.get(pause.id, 0) + 1
        for task_id, writes in asking.items():
            if not has_output(writes):
                pauses, answers = pauses_in(writes), len(writes.get(ANSWERED, ()))
                of_a_call = any(holders[pause.id] > 1 for pause in pauses)
                waiting = _Waiting(saved.config, pauses, answers, ERROR in writes, of_a_call)
                self._waiting[task_id] = waiting
        if not saved.config["configurable"].get("checkpoint_ns"):
            self._knows_the_way = bool(self._answers) and self._answers.keys() <= holders.keys()
        # LangGraph passes a breakpoint once it has seen every channel, but skips removed ones.
        seen = saved.checkpoint["versions_seen"].setdefault(ASKED, {})
        seen |= saved.checkpoint["channel_versions"]
        # An answer that was sent without an id is kept, and would go to the next question too.
        kept = [write for write in saved.pending_writes or () if write[:2] != (NULL_TASK, ANSWERED)]
        return saved._replace(pending_writes=kept)

    # Around each task

    @contextmanager
    def task(self, task: PregelExecutableTask) -> Iterator[dict[str, Any]]:
        waiting = self._waiting.get(task.id)
        if waiting and self._only_waits(task, waiting):
            # Its caller must store the questions again. The graph itself has them already.
            is_called = task.path[-1] is True or "|" in _namespace(task)
            raise GraphInterrupt(waiting.pauses if is_called else ())
        attempt.before(task)
        decided = [*(waiting.ids & self._decisions.keys())] if waiting else []
        told = [self._decisions[id].for_graph() for id in decided]
        before = _running.set(waiting)
        try:
            yield {"signoff_decision": told[0]} if len(told) == 1 else {}
        except NoLongerAsks as error:
            self._fail(task, waiting, error)
            raise
        except ParentCommand:
            self._expect_question(task, waiting)
            raise
        except GraphBubbleUp:
            raise
        except Exception as error:
            for id in decided:
                self.delivery.errors.setdefault(id, error)
            raise
        else:
            self._expect_question(task, waiting)
            if self._decisions:
                self.delivery.tool_errors |= tool_errors(value for _, value in task.writes)
        finally:
            _running.reset(before)

    def _only_waits(self, task: PregelExecutableTask, waiting: _Waiting) -> bool:
        """Whether it gets no answer. Running it would repeat what it does before it asks."""
        if waiting.has_failed or isinstance(waiting.pauses, LooselyLoaded):
            return False
        if not waiting.ids.isdisjoint(self._answers):
            return False
        # After a crash, a subgraph may be further on than its caller's questions say.
        return self._knows_the_way or interrupt_id(_namespace(task), waiting.answers) in waiting.ids

    def _expect_question(self, task: PregelExecutableTask, waiting: _Waiting | None) -> None:
        if waiting is None:
            return
        own = {interrupt_id(_namespace(task), index) for index in range(waiting.answers + 1)}
        due = waiting.ids & {*own, *self._answers} if waiting.went_inside else waiting.ids
        if not due <= self.delivery.given:
            error = NoLongerAsks(NO_LONGER_ASKS.format(task.name))
            self._fail(task, waiting, error)
            raise error

    def _fail(self, task: PregelExecutableTask, waiting: _Waiting | None, error: Exception) -> None:
        """LangGraph stores nothing of a task that raises this, so the cause is stored here."""
        task.writes.clear()
        if waiting:
            self._saver.put_writes(waiting.checkpoint, [(ERROR, str(error))], task.id)
            for id in waiting.ids & self._decisions.keys():
                self.delivery.errors.setdefault(id, error)

    # Inside `interrupt()`

    def before_interrupt(self, call: Call) -> None:
        """Takes the answer away if it is to another question. The call then asks."""
        waiting = self._waiting.get(call.task_id)
        if call.index >= len(call.answers):
            return
        if waiting is None:  # It never asked, so no answer of this run is meant for it.
            if interrupt_id(call.namespace, 0) in self._answers:
                del call.answers[call.index :]
            return
        id, is_new = interrupt_id(call.namespace, call.index), call.index >= waiting.answers
        # LangGraph also takes a task's first id for its next question, whichever that is.
        first = interrupt_id(call.namespace, 0)
        if is_new and id not in self._answers:
            id = first
        if is_new and self._given_at.setdefault(id, call.index) != call.index:
            del call.answers[call.index :]
            return
        # An earlier LangGraph gave a later question the first one's id, so that one is unknown.
        is_stuck = waiting.has_failed and id not in self._answers
        if id in waiting.ids and id not in self._given_at and not is_stuck:
            return
        decision = self._decisions.get(id) or self._earlier().get(id)
        item = self._pending.get(id) or (decision.item if decision else None)
        if item and item.repeats and call.index == 0 and id not in waiting.ids:  # As above.
            return
        if item and not self._is_unchanged(call, item, decision, waiting):
            del call.answers[call.index :]
            call.store_answers()
            return
        if item and (is_new or item.format == own.NAME or isinstance(call.answers, LooselyLoaded)):
            answer = self._answers[id] if is_new else to_json(call.answers[call.index])
            call.answers[call.index] = formats.with_real_values(item, answer, call.value)
        if decision:  # What a node repeats of an earlier answer has that answer's key again.
            call.configurable["signoff_decision"] = decision.for_graph()
        self.delivery.given.add(id)

    def _is_unchanged(
        self, call: Call, item: Item, decision: Decision | None, waiting: _Waiting
    ) -> bool:
        shown = comparing.asked(item)
        if shown is ... or is_same(shown, to_json(comparing.comparable(item.format, call.value))):
            return True
        # As a checkpoint would give it back, since that is what was shown.
        serde = self._saver.serde
        (stored,) = serde.loads_typed(serde.dumps_typed([Interrupt(call.value)]))
        then = Span(item.since, decision.at if decision else self._began)
        now = Span(self._began, datetime.now(UTC))
        found = comparing.differences(item, bounded(to_json(stored.value))[0], then, now)
        allowed = [*self._volatile, *(decision.allowed if decision else ())]
        if all(comparing.is_allowed(each, allowed) for each in found):
            return True
        asked_anew = interrupt_id(call.namespace, call.index)
        for id in waiting.ids:
            self.delivery.changed[id] = {"interrupt_id": asked_anew, "differences": found}
        return False


def _namespace(task: PregelExecutableTask) -> str:
    return str(task.config["configurable"]["checkpoint_ns"])
