"""LangGraph's snapshot of a thread, which says the same of its tasks in every version."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import PregelTask, StateSnapshot

from signoff.engines.local.checkpoints import saver_of
from signoff.engines.local.failures import has_output, writes_by_task
from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.langgraph_private import KNOWS_FINISHED_TASKS


def take(graph: Graph, config: RunnableConfig) -> StateSnapshot:
    snapshot = graph.get_state(config, subgraphs=True)
    return snapshot if KNOWS_FINISHED_TASKS else _corrected(snapshot, saver_of(graph))


def _corrected(snapshot: StateSnapshot, saver: BaseCheckpointSaver[Any]) -> StateSnapshot:
    """A task has finished if it has output, and then it no longer asks."""
    is_doubtful = any(task.result is not None for task in snapshot.tasks)
    writes = writes_by_task(saver.get_tuple(snapshot.config)) if is_doubtful else {}
    finished = {id for id, written in writes.items() if has_output(written)}

    def corrected(task: PregelTask) -> PregelTask:
        if isinstance(task.state, StateSnapshot):
            task = task._replace(state=_corrected(task.state, saver))
        return task._replace(interrupts=()) if task.id in finished else task._replace(result=None)

    tasks = tuple(map(corrected, snapshot.tasks))
    return snapshot._replace(
        tasks=tasks,
        next=tuple(t.name for t in tasks if t.id not in finished or t.name in snapshot.next),
        interrupts=tuple(pause for task in tasks for pause in task.interrupts),
    )
