"""Finds the tasks that raised, from the checkpointer's own rows.

A snapshot is not enough: it hides subgraphs that a function calls, `@task` calls, and whether a
task had been given its answer.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.types import Interrupt, StateSnapshot

from signoff.domain.words import one_line
from signoff.engines.local.checkpoints import namespace_of
from signoff.engines.state import Failure
from signoff.langgraph_support.langgraph_private import ANSWERED, ASKED, ERROR, HANDLED

_NOT_OUTPUT = {ASKED, ANSWERED, ERROR, HANDLED}


def writes_by_task(saved: CheckpointTuple | None) -> dict[str, dict[str, Any]]:
    written: dict[str, dict[str, Any]] = {}
    for task_id, channel, value in (saved and saved.pending_writes) or []:
        written.setdefault(task_id, {})[channel] = value
    return written


def pauses_in(writes: dict[str, Any]) -> Sequence[Interrupt]:
    asked = writes.get(ASKED, ())
    return asked if isinstance(asked, list | tuple) else [asked]


def has_output(writes: dict[str, Any]) -> bool:
    return not writes.keys() <= _NOT_OUTPUT


def find(
    saver: BaseCheckpointSaver[Any], levels: list[StateSnapshot], unfit: str | None = None
) -> list[Failure]:
    """`levels` are the root's snapshot and its subgraphs'. `unfit` is why output cannot apply."""
    thread = {"thread_id": levels[0].config["configurable"]["thread_id"]}
    newest: dict[str, CheckpointTuple] = {}
    for saved in [*saver.list({"configurable": thread})]:  # Newest first.
        newest.setdefault(namespace_of(saved), saved)
    visible = {namespace_of(level): level for level in levels}
    shown = {
        task.id: namespace_of(task.state)
        for level in levels
        for task in level.tasks
        if isinstance(task.state, StateSnapshot)
    }

    def walk(namespace: str, caller: list[str]) -> Iterator[Failure]:
        tasks = {t.id: t.name for t in visible[namespace].tasks} if namespace in visible else {}
        raised = {
            task_id: (writes, error)
            for task_id, writes in writes_by_task(newest[namespace]).items()
            if HANDLED not in writes
            and (error := writes.get(ERROR) or (has_output(writes) and unfit))
        }
        for task_id, (writes, error) in raised.items():
            name = [tasks[task_id]] if task_id in tasks else caller
            called = [n for n in newest if n == shown.get(task_id) or _caller_of(n) == task_id]
            inner = [failure for each in called for failure in walk(each, name)]
            yield from inner
            yield Failure(
                error=one_line(str(error), 2000),
                task_id=task_id,
                nodes=name,
                checkpoint=newest[namespace].config,
                step=list(tasks.values()) or caller,
                passed_on=bool(inner or (task_id in tasks and raised.keys() - tasks.keys())),
                asked=ASKED in writes,
                answered=ANSWERED in writes,
                half_written=has_output(writes),
            )

    return list(walk("", []))


def _caller_of(namespace: str) -> str:
    """The last task id in "node:id|node:id", which a second call follows with "|1"."""
    return namespace.rpartition(":")[2].partition("|")[0]
