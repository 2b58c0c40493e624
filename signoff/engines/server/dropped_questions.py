"""Notices a node that no longer asks, and takes its step back.

A run that leaves a question unanswered cannot finish its step. So it is told to stop after that
step, and its metadata names the tasks that must still wait. That outlasts a crash of this process.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from signoff.engines.server.past_runs import PastRuns, is_after, is_edited, notes_of
from signoff.engines.server.remote_thread import Json, RemoteThread
from signoff.engines.server.tasks import Task
from signoff.engines.state import NO_LONGER_ASKS, Failure
from signoff.langgraph_support.langgraph_private import COPY

EXPECTS = "signoff_expects"
"""How many tasks must still wait. As a number, it reaches the metadata of checkpoints."""

NO_LONGER_ASKS_INSIDE = (
    "A step inside “{}” ended without asking its question again, and a server cannot keep the "
    "rest of it from running: see what that did, have it ask as before, and Ask again."
)


@dataclass(frozen=True, kw_only=True)
class Unasked(Failure):
    expected: Json
    is_taken_back: bool

    @property
    def no_longer_asks(self) -> bool:
        return True


def notes(
    tasks: Sequence[Task],
    past: PastRuns,
    raised: Sequence[Failure],
    answers: Collection[str],
    must_ask: Task | None,
) -> Json:
    """Which tasks must still wait after a run that sends `answers`. Empty if all may finish."""
    expected = [
        _expected(task)
        for task in tasks
        if task is must_ask
        or (any(q.id not in answers for q in task.questions) and not task.may_keep_answer(past))
    ]
    for failure in (each for each in raised if isinstance(each, Unasked)):
        path = f"{failure.expected['path']}/"  # Its step was copied, and its tasks have new ids.
        anew = (task for task in tasks if not task.inner and path.startswith(f"{task.path}/"))
        expected += [failure.expected | _position(task) for task in anew]
    if not expected:
        return {}
    root = tasks[0].checkpoint["checkpoint_id"]
    return {"expected": expected, "root": root, "follows": past.last.get("run_id")}


def follows_on(past: PastRuns) -> bool:
    """Whether no other client's run came between the last run and the state that it went by."""
    before = past.runs[1]["run_id"] if len(past.runs) > 1 else None
    return before is None or before == notes_of(past.last).get("follows")


def unasked(state: Json, tasks: Sequence[Task], past: PastRuns) -> list[Unasked]:
    expected = notes_of(past.last).get("expected")
    if not (expected and past.last["status"] == "success" and follows_on(past)):
        return []
    levels = [state, *(task.inner for task in tasks if task.inner)]
    edits = {s["metadata"]["source"] for s in levels if is_edited(s) and is_after(s, past.last)}
    if "update" in edits:
        return []
    waiting = {task.id: task for task in tasks if not task.is_finished}
    step = [task["name"] for task in state["tasks"]]
    return [
        Unasked(
            error=(NO_LONGER_ASKS_INSIDE if each["is_inside"] else NO_LONGER_ASKS).format(
                each["node"]
            ),
            task_id=each["task"],
            nodes=[each["node"]],
            checkpoint={"configurable": each["checkpoint"]},
            step=step if edits else [each["node"]],
            asked=True,
            expected=each,
            is_taken_back=bool(edits),
        )
        for each in expected
        if each["task"] not in waiting or _has_moved(waiting[each["task"]], each)
    ]


def take_back(
    remote: RemoteThread, tasks: Sequence[Task], past: PastRuns, raised: Sequence[Failure]
) -> bool:
    """Puts a copy of their step, without its writes, at the head. Says whether it had to."""
    found = [each for each in raised if isinstance(each, Unasked) and not each.is_taken_back]
    if not found:
        return False
    checkpoint = found[0].expected["checkpoint"]
    is_open = checkpoint["checkpoint_ns"] in {task.checkpoint["checkpoint_ns"] for task in tasks}
    if not (is_open and all(each.expected["checkpoint"] == checkpoint for each in found)):
        checkpoint = {"checkpoint_id": notes_of(past.last)["root"]}
    remote.update(None, COPY, **checkpoint)
    return True


def _expected(task: Task) -> Json:
    top = task
    while top.caller:
        top = top.caller
    is_inside = top is not task or task.asks_inside
    return {"path": task.path, "node": top.name, "is_inside": is_inside} | _position(task)


def _position(task: Task) -> Json:
    return {"task": task.id, "checkpoint": task.checkpoint, "hidden": _hidden_head(task)}


def _hidden_head(task: Task) -> str | None:
    return task.hidden["checkpoint"]["checkpoint_id"] if task.asks_inside and task.hidden else None


def _has_moved(task: Task, expected: Json) -> bool:
    """A hidden subgraph may have gone past its question, and stopped at a later one."""
    return bool(expected["hidden"]) and _hidden_head(task) not in (None, expected["hidden"])
