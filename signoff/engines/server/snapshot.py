"""Where a thread stands, worked out from what a server says of it."""

from dataclasses import dataclass, field
from typing import Any

from langgraph.types import Interrupt, StateSnapshot

from signoff.domain.items import Item
from signoff.engines.breakpoint_stops import Stop
from signoff.engines.item_builder import GraphInfo, ItemBuilder, checkpoint_id, with_remark
from signoff.engines.server import dropped_questions, exact_values
from signoff.engines.server.past_runs import JOB, PastRuns, is_edited
from signoff.engines.server.remote_thread import Json
from signoff.engines.server.settings import ServerSettings
from signoff.engines.server.tasks import Task
from signoff.engines.state import Failure, ThreadState, takes_answers
from signoff.storage.rows import ThreadConfig

NO_EDITS = "On a LangGraph server, the state at a breakpoint cannot be changed from here."
OWN_INPUTS = "These nodes were sent inputs of their own, which a server does not show."
CANCELLED = "Its run was cancelled after a node had been given its answer."


@dataclass(kw_only=True)
class ServerState(ThreadState):
    settings: ServerSettings = field(default_factory=ServerSettings)
    tasks: list[Task] = field(default_factory=list)
    past: PastRuns = field(default_factory=PastRuns)

    @property
    def can_ask_again(self) -> bool:
        """Whether a run with no answer would do no more than have the waiting nodes ask."""
        return not (
            self.past.has_bare_answer  # There is no telling which node took it.
            or any(pause.repeats for pause in self.pauses)
            or any(task.may_keep_answer(self.past) for task in self.tasks if task.pauses)
        )

    @property
    def decision_id(self) -> str | None:
        """A copy of a checkpoint has no metadata, so the last of Signoff's runs tells."""
        ours = (run["metadata"] for run in self.past.runs if JOB in run["metadata"])
        is_copy = self.metadata.get("source") == "fork" and "run_id" not in self.metadata
        return (next(ours, {}) if is_copy else self.metadata).get("decision_id")

    def task_to_compare(self, item: Item) -> Task | None:
        """The task that failed with the item's answer, or its copy, if that repeats no other."""
        task = next((t for t in self.tasks if t.path == item.question_id and not t.inner), None)
        if task is None or task.is_finished or len(task.level["tasks"]) > 1:
            return None
        if any(task.number_of(pause) != 0 or task.had_answer(self.past) for pause in task.pauses):
            return None
        is_copy = is_edited(task.level) and task.level["metadata"]["source"] == "fork"
        is_stuck = self.asks(item.interrupt_id) and task.may_keep_answer(self.past)
        return task if is_stuck or (is_copy and not self.asks(item.interrupt_id)) else None

    def task_of(self, interrupt_id: str) -> Task:
        return next(t for t in self.tasks if any(pause.id == interrupt_id for pause in t.pauses))


def version_of(record: Json) -> str:
    return f"{record['updated_at']} {record['status']}"


def head_of(state: Json, tasks: list[Task]) -> str:
    """The newest checkpoint, in whichever subgraph."""
    levels = [state, *(task.inner for task in tasks if task.inner)]
    return str(max(level["checkpoint"]["checkpoint_id"] for level in levels))


def read(
    thread: ThreadConfig,
    info: GraphInfo,
    record: Json,
    state: Json,
    tasks: list[Task],
    past: PastRuns,
    error: str | None,
) -> ServerState:
    """`error` is that of its last run. A task keeps its own even after a later run gets further."""
    root = _snapshot(state)
    now = ServerState(
        revision=f"{head_of(state, tasks)}/{version_of(record)}",
        checkpoint_id=checkpoint_id(root),
        metadata=state["metadata"],
        thread_config=thread,
        values=state["values"],
        finished=not tasks,
        current=state["next"],
        tasks=tasks,
        past=past,
    )
    builder, payloads = ItemBuilder(thread, info, root), exact_values.payloads_in(record)
    leaves = [task for task in tasks if not task.inner]
    for task in leaves:
        for pause in task.pauses:
            item = _item(now, builder, task, pause)
            now.pauses.append(exact_values.without_inexact_edits(item, payloads.get(pause.id)))
    idle = [task for task in leaves if not task.pauses and task.name in task.level["next"]]
    idle = [task for task in idle if not task.is_finished]
    now.unpaused = [task.name for task in idle]

    if record["status"] == "busy":
        now.is_busy, now.finished, now.unpaused = True, False, ["its run"]
    elif unasked := dropped_questions.unasked(state, tasks, past):
        now.raised, now.finished = [*unasked], False
        now.unpaused = now.unpaused or unasked[0].step
    elif error:
        own = [t for t in leaves if error.partition(":")[0] in str(t.raw["error"] or "")]
        now.raised = [_failure(error, task) for task in own] or [_failure_outside(error, state)]
    elif past.last.get("status") == "interrupted" and (stuck := _stuck(leaves, past)):
        now.raised = [_failure(CANCELLED, task) for task in stuck]
    elif record["status"] == "interrupted":
        _find_stops(now, builder, idle)
    return now


def _item(now: ServerState, builder: ItemBuilder, task: Task, pause: Interrupt) -> Item:
    snapshot = _snapshot(task.level)
    if not takes_answers(pause):
        stop = now.raised_stops[pause.id] = Stop(snapshot, {task.name}, can_edit=False)
        return with_remark(builder.raised(stop, task.name, pause, task.path), NO_EDITS)
    # A server names no node inside a hidden subgraph, so only the id tells its questions apart.
    path = task.path + (f"/{pause.id}" if task.number_of(pause) is None else "")
    inside = task.hidden["values"] if task.hidden else None
    repeats = task.repeats(pause, now.past)
    return builder.interrupt(snapshot, task.name, pause, repeats, path, inside)


def _find_stops(now: ServerState, builder: ItemBuilder, idle: list[Task]) -> None:
    steps: dict[str, list[Task]] = {}
    for task in idle:
        steps.setdefault(task.checkpoint["checkpoint_ns"], []).append(task)
    guarded: list[Task] = []
    for step in steps.values():
        level = step[0].level
        # A repeated step also stands still with nothing asked, but only until it is run.
        is_whole = len(step) == len(level["tasks"]) and level["metadata"].get("source") != "fork"
        # What stopped inside a hidden subgraph has begun, and cannot be shown.
        if is_whole and not any(task.hidden for task in step):
            now.stops.append(Stop(_snapshot(level), {t.name for t in step}, can_edit=False))
            guarded += step
    if now.stops:
        item = builder.breakpoint(now.stops)
        is_sent = any("#" in task.path.rpartition("/")[2] for task in guarded)
        item = with_remark(item, OWN_INPUTS) if is_sent and not item.has_calls_in_data else item
        now.breakpoint = with_remark(item, NO_EDITS)


def _stuck(tasks: list[Task], past: PastRuns) -> list[Task]:
    return [t for t in tasks if t.questions and t.may_keep_answer(past)]


def _snapshot(level: Json) -> StateSnapshot:
    config: Any = {"configurable": level["checkpoint"]}
    next, metadata = tuple(level["next"]), level["metadata"]
    return StateSnapshot(level["values"], next, config, metadata, level["created_at"], None, (), ())


def _failure(error: str, task: Task) -> Failure:
    return Failure(
        error=error,
        task_id=task.id,
        nodes=[task.raw["name"]],
        checkpoint={"configurable": task.level["checkpoint"]},
        step=[each["name"] for each in task.level["tasks"]],
        asked=bool(task.pauses),
        answered=True,  # It may have been, and then that answer sticks.
        half_written=task.is_finished and error.partition(": ")[2] in str(task.raw["error"]),
    )


def _failure_outside(error: str, state: Json) -> Failure:
    """No node raised it, so the next ones may never have begun."""
    return Failure(
        error=error,
        task_id="",
        nodes=[],
        checkpoint={"configurable": state["checkpoint"]},
        step=[],
        answered=True,
    )
