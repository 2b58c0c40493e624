"""Where a thread stands, worked out from LangGraph's snapshot of it."""

from dataclasses import dataclass, field
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint
from langgraph.pregel import Pregel
from langgraph.types import Interrupt, PregelTask, StateSnapshot

from signoff.catalog import Graph
from signoff.items import Item, Status
from signoff.runs import failures
from signoff.runs.asking import Asker, checkpoint_id
from signoff.runs.breakpoints import SENDS, Stop, stop_at
from signoff.runs.failures import ANSWERED, ASKED, HANDLED, Failure
from signoff.storage.rows import Origin, Outlook

BRANCH = "branch:to:"


@dataclass(kw_only=True)
class Reading:
    mark: str
    checkpoint_id: str | None = None
    decision_id: str | None = None
    """The decision whose run wrote the root checkpoint."""
    values: Any = field(default_factory=dict)
    finished: bool = False
    current: list[str] = field(default_factory=list)
    """The top-level nodes that have yet to finish."""
    pauses: list[Item] = field(default_factory=list)
    unpaused: list[str] = field(default_factory=list)
    """The nodes, at any depth, that are neither finished nor asking."""
    is_busy: bool = False
    """Whether a run is known to be under way, which only a server can tell."""
    stops: list[Stop] = field(default_factory=list)
    breakpoint: Item | None = None
    raised: list[Failure] = field(default_factory=list)
    damage: str | None = None
    """Why running this thread would destroy part of it."""

    @property
    def failures(self) -> list[Failure]:
        """The tasks in which an error began."""
        return [failure for failure in self.raised if not failure.passed_on]

    @property
    def items(self) -> list[Item]:
        # Answering a question would also pass a subgraph's breakpoint, so that one comes first.
        if self.breakpoint and not self.damage:
            return [self.breakpoint]
        # While part of a step is still to run, another program may be running it.
        return [] if self.unpaused or self.damage else self.pauses

    @property
    def status(self) -> Status:
        if self.items:
            return "waiting"
        if not self.finished:
            return "running"
        return "cancelled" if self.field("phase") == "cancelled" else "done"

    @property
    def trouble(self) -> str | None:
        """The failure to assume for a run that the desk did not see."""
        lasting = (f for f in self.failures if f.answered or f.half_written or not f.asked)
        return self.damage or next((failure.error for failure in lasting), None)

    def asks(self, interrupt_id: str) -> bool:
        return any(pause.interrupt_id == interrupt_id for pause in self.pauses)

    def field(self, name: str) -> Any:
        return self.values.get(name) if isinstance(self.values, dict) else None

    def outlook(self, error: str | None = None) -> Outlook:
        return Outlook(mark=self.mark, status=self.status, items=self.items, error=error)


def read(graph: Graph, origin: Origin, title: str, mark: str, just_ran: bool) -> Reading:
    saver = cast(BaseCheckpointSaver[Any], graph.checkpointer)
    root, unfit = _snapshot(graph, saver, origin.id)
    if root.metadata is None:
        return Reading(mark=mark)
    reading = Reading(
        mark=mark,
        checkpoint_id=checkpoint_id(root),
        decision_id=cast(dict[str, Any], root.metadata).get("decision_id"),
        values=root.values,
        finished=not root.tasks,
        current=[task.name for task in root.tasks if task.result is None or task.error or unfit],
    )
    asker = Asker(origin, title, root)
    levels: list[StateSnapshot] = []

    def visit(level: Graph, snapshot: StateSnapshot) -> None:
        levels.append(snapshot)
        if not just_ran:
            reading.damage = reading.damage or _lost_nodes(saver, level, snapshot)
        if stop := stop_at(graph, level, snapshot):
            reading.stops.append(stop)
        for task in snapshot.tasks:
            pauses, node = task.interrupts, level.nodes[task.name]
            if isinstance(task.state, StateSnapshot) and task.state.metadata is not None:
                # A function may call other subgraphs than the one that LangGraph found in it.
                if task.state.tasks or isinstance(node.bound, Pregel):
                    visit(cast(Graph, node.subgraphs[0]), task.state)
                    pauses = ()  # Only a copy of the subgraph's, and perhaps an old one.
                if task.state.tasks:
                    continue
            if task.error and HANDLED in _writes(saver, snapshot).get(task.id, ()):
                pauses = _open_questions(saver, snapshot)  # Those of its error handler.
            reading.pauses += [
                asker.interrupt(
                    snapshot, task.name, pause, _was_answered(saver, snapshot, task, pause)
                )
                for pause in pauses
            ]
            if not pauses and task.name in snapshot.next and task.result is None:
                reading.unpaused.append(task.name)

    visit(graph, root)
    if unfit or any(task.error for level in levels for task in level.tasks):
        reading.raised = failures.find(saver, levels, unfit)
    reading.breakpoint = asker.breakpoint(reading.stops) if reading.stops else None
    return reading


def _snapshot(
    graph: Graph, saver: BaseCheckpointSaver[Any], thread_id: str
) -> tuple[StateSnapshot, str | None]:
    """The thread's snapshot, and the error if a reducer rejects what a task has returned."""
    config: RunnableConfig = {"configurable": {"thread_id": thread_id}}
    try:
        return graph.get_state(config, subgraphs=True), None
    except Exception as error:
        if (saved := saver.get_tuple(config)) is None:
            raise
        # Named by its id, a checkpoint is read without its tasks' output.
        return graph.get_state(saved.config, subgraphs=True), f"{type(error).__name__}: {error}"


def due_nodes(checkpoint: Checkpoint) -> list[str]:
    values = checkpoint["channel_values"]
    pulled = [name.removeprefix(BRANCH) for name in values if name.startswith(BRANCH)]
    return pulled + [send.node for send in values.get(SENDS, ())]


def _lost_nodes(
    saver: BaseCheckpointSaver[Any], level: Graph, snapshot: StateSnapshot
) -> str | None:
    """LangGraph passes over a node that it does not know, and takes the thread for finished."""
    saved = saver.get_tuple(snapshot.config)
    lost = (
        [node for node in due_nodes(saved.checkpoint) if node not in level.nodes] if saved else []
    )
    if lost or (not snapshot.tasks and _open_questions(saver, snapshot)):
        where = f"the node {lost[0]!r}" if lost else "a node"
        return (
            f"This thread waits at {where}, which its graph no longer has: "
            "give the node its old name back and retry, or end the thread."
        )
    return None


def _was_answered(
    saver: BaseCheckpointSaver[Any], snapshot: StateSnapshot, task: PregelTask, pause: Interrupt
) -> bool:
    parent = snapshot.config["configurable"].get("checkpoint_ns")
    namespace = "|".join(filter(None, [parent, f"{task.name}:{task.id}"]))
    is_first = pause.id == Interrupt.from_ns(None, namespace).id
    return not is_first and ANSWERED in _writes(saver, snapshot).get(task.id, ())


def _open_questions(
    saver: BaseCheckpointSaver[Any], snapshot: StateSnapshot
) -> tuple[Interrupt, ...]:
    """The questions of tasks that the snapshot does not list."""
    listed = {task.id for task in snapshot.tasks}
    return tuple(
        pause
        for task_id, writes in _writes(saver, snapshot).items()
        if task_id not in listed and not failures.has_output(writes)
        for pause in writes.get(ASKED, ())
    )


def _writes(saver: BaseCheckpointSaver[Any], snapshot: StateSnapshot) -> dict[str, dict[str, Any]]:
    return failures.writes_by_task(saver.get_tuple(snapshot.config))
