"""Where a thread stands, worked out from what a server says of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from langgraph.types import Interrupt, StateSnapshot

from signoff.runs.asking import Asker, checkpoint_id, place
from signoff.runs.breakpoints import Stop
from signoff.runs.failures import Failure
from signoff.runs.reading import Reading
from signoff.storage.rows import Origin

Json = dict[str, Any]

NO_EDITS = "On a LangGraph server, the state at a breakpoint cannot be changed from here."


def version_of(thread: Json) -> str:
    return f"{thread['updated_at']} {thread['status']}"


def read(origin: Origin, title: str, thread: Json, state: Json, error: str | None) -> Reading:
    """`error` is that of its last run. A task keeps its own even after a later run gets further."""
    levels = list(_levels(state)) if state.get("created_at") else []
    head = max((level["checkpoint"]["checkpoint_id"] for level in levels), default="")
    reading = Reading(mark=f"{head}/{version_of(thread)}", values=state["values"])
    if not levels:
        return reading
    root = _snapshot(state)
    asker = Asker(origin, title, root)
    reading.checkpoint_id, reading.finished = checkpoint_id(root), not state["tasks"]
    reading.metadata, reading.current = state["metadata"], state["next"]

    for level in levels:
        snapshot = _snapshot(level)
        tasks = [task for task in level["tasks"] if not _inner(task)]
        for task in tasks:
            reading.pauses += [
                asker.interrupt(
                    snapshot, task["name"], pause, _repeats(level, task, pause), _path(level, task)
                )
                for pause in map(_interrupt, task["interrupts"])
            ]
            if error and task["error"] and error.partition(":")[0] in task["error"]:
                reading.raised.append(_failure(error, level, task))
        idle = [
            task["name"]
            for task in tasks
            if not task["interrupts"] and task["name"] in level["next"]
        ]
        reading.unpaused += idle
        # A repeated step also stands still with nothing asked, but only until it is run.
        is_stopped = thread["status"] == "interrupted" and level["metadata"].get("source") != "fork"
        if is_stopped and idle and len(idle) == len(level["tasks"]):
            reading.stops.append(Stop(snapshot, guarded=set(idle), can_edit=False))

    if error and not reading.raised:
        reading.raised.append(_failure(error, state, {"id": "", "interrupts": [], "result": None}))
    if thread["status"] == "busy":
        reading.is_busy, reading.finished, reading.unpaused = True, False, ["its run"]
    if reading.stops:
        reading.breakpoint = replace(asker.breakpoint(reading.stops), description=NO_EDITS)
    return reading


def _levels(state: Json) -> Iterator[Json]:
    yield state
    for inner in filter(None, map(_inner, state["tasks"])):
        yield from _levels(inner)


def _inner(task: Json) -> Json | None:
    inner: Json | None = task.get("state")
    return inner if inner and inner.get("tasks") and inner.get("created_at") else None


def _snapshot(level: Json) -> StateSnapshot:
    config: Any = {"configurable": level["checkpoint"]}
    next, metadata = tuple(level["next"]), level["metadata"]
    return StateSnapshot(level["values"], next, config, metadata, level["created_at"], None, (), ())


def _interrupt(pause: Json) -> Interrupt:
    return Interrupt(pause["value"], pause["id"], response_schema=pause.get("response_schema"))


def _path(level: Json, task: Json) -> str:
    return f"{level['checkpoint'].get('checkpoint_ns', '')}{place(task['name'], task['path'])}"


def _repeats(level: Json, task: Json, pause: Interrupt) -> bool:
    """A server does not say what a task was answered, only that this is not its first question."""
    path = [level["checkpoint"].get("checkpoint_ns"), f"{task['name']}:{task['id']}"]
    return pause.id != Interrupt.from_ns(None, "|".join(filter(None, path))).id


def _failure(error: str, level: Json, task: Json) -> Failure:
    returned = task["result"] is not None and error.partition(": ")[2] in str(task.get("error"))
    return Failure(
        error=error,
        task_id=task["id"],
        checkpoint={"configurable": level["checkpoint"]},
        step=[each["name"] for each in level["tasks"]],
        passed_on=False,
        asked=bool(task["interrupts"]),
        answered=True,  # It may have been, and then that answer sticks.
        half_written=returned,
    )
