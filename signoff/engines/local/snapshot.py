"""Where a thread stands, worked out from LangGraph's snapshot of it."""

import copy
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.pregel import Pregel
from langgraph.types import Interrupt, PregelTask, StateSnapshot

from signoff import formats
from signoff.domain.items import Item
from signoff.engines.item_builder import GraphInfo, ItemBuilder, checkpoint_id, item_id, path_part
from signoff.engines.local import failures
from signoff.engines.local.breakpoints import stop_at, stop_raised_by
from signoff.engines.local.checkpoints import due_nodes, is_of, saver_of
from signoff.engines.state import TOO_OLD, ThreadState, takes_answers
from signoff.langgraph_support import langgraph_private as private
from signoff.langgraph_support.graph_parts import Graph, with_subgraphs
from signoff.storage.checkpoints.saver import BlockedType
from signoff.storage.rows import ThreadConfig

CHECKPOINT_FORMAT = 4

_Writes = dict[str, dict[str, Any]]
"""By a task's id and a channel."""


def read(
    graph: Graph, thread: ThreadConfig, info: GraphInfo, revision: str, just_ran: bool
) -> ThreadState:
    saver = saver_of(graph)
    root, unfit = _snapshot(graph, thread.id)
    if root.metadata is None:
        return ThreadState(revision=revision)
    now = ThreadState(
        revision=revision,
        checkpoint_id=checkpoint_id(root),
        metadata=dict(root.metadata),
        values=root.values,
        finished=not root.tasks,
        current=[task.name for task in root.tasks if task.result is None or task.error or unfit],
    )
    reader = _Reader(graph, saver, now, ItemBuilder(thread, info, root), just_ran)
    if not just_ran and reader.saved(root).checkpoint["v"] < CHECKPOINT_FORMAT:
        reader.visit_old(root)
        return now
    reader.visit(graph, root, "")
    if not (just_ran or unfit or now.finished):
        now.completed = {
            pause.id
            for task in root.tasks
            if task.result is not None and not task.error
            for pause in failures.pauses_in(reader.writes(root).get(task.id, {}))
        }
    if unfit or any(task.error for level in reader.levels for task in level.tasks):
        now.raised = failures.find(saver, reader.levels, unfit)
    now.breakpoint = reader.builder.breakpoint(now.stops) if now.stops else None
    return now


@dataclass
class _Reader:
    """Fills in a `ThreadState` from the snapshots of a graph and its subgraphs."""

    graph: Graph
    saver: BaseCheckpointSaver[Any]
    now: ThreadState
    builder: ItemBuilder
    just_ran: bool
    levels: list[StateSnapshot] = field(default_factory=list)
    _loaded: dict[str, tuple[CheckpointTuple, _Writes]] = field(default_factory=dict)

    def visit(self, level: Graph, snapshot: StateSnapshot, above: str) -> None:
        now = self.now
        self.levels.append(snapshot)
        if not self.just_ran:
            now.damage = now.damage or self._lost_nodes(level, snapshot)
        if stop := stop_at(self.graph, level, snapshot):
            now.stops.append(stop)
        for task in snapshot.tasks:
            pauses, node = task.interrupts, level.nodes[task.name]
            path = above + path_part(task.name, task.path)
            if isinstance(task.state, StateSnapshot) and task.state.metadata is not None:
                if stopped := self._stopped_later_call(node, task, task.state):
                    self.visit(cast(Graph, node.subgraphs[0]), stopped, path)
                    continue
                # A function may call other subgraphs than the one that LangGraph found in it.
                if task.state.tasks or isinstance(node.bound, Pregel):
                    self.visit(cast(Graph, node.subgraphs[0]), task.state, path)
                    pauses = ()  # Only a copy of the subgraph's, and perhaps an old one.
                if task.state.tasks:
                    continue
            if task.error and private.HANDLED in self.writes(snapshot).get(task.id, ()):
                pauses = self._open_questions(snapshot)  # Those of its error handler.
            now.pauses += [self._item(level, snapshot, task, each, path) for each in pauses]
            if not pauses and task.name in snapshot.next and task.result is None:
                now.unpaused.append(task.name)

    def _stopped_later_call(
        self, node: Any, task: PregelTask, first: StateSnapshot
    ) -> StateSnapshot | None:
        """A snapshot has only a task's first call of its subgraph. The others are numbered."""
        subgraph, last = node.subgraphs[0], None
        if first.tasks or task.result is not None or isinstance(node.bound, Pregel):
            return None
        levels = with_subgraphs(subgraph)
        if not any(each.interrupt_before_nodes or each.interrupt_after_nodes for each in levels):
            return None
        for call in count(1):
            namespace = f"{first.config['configurable']['checkpoint_ns']}|{call}"
            address = {"thread_id": self.builder.thread_config.id, "checkpoint_ns": namespace}
            saved = None
            with suppress(BlockedType):
                saved = self.saver.get_tuple({"configurable": address})
            # With `checkpointer=True`, an older one is from an earlier turn.
            if saved is None or saved.checkpoint["id"] < checkpoint_id(first):
                break
            last = address if is_of(subgraph, saved.checkpoint) else None
        if last is None:
            return None
        config: RunnableConfig = {"configurable": last | {private.CHECKPOINTER: self.saver}}
        # With `checkpointer=True`, an older LangGraph would drop the call's number.
        alone = copy.copy(subgraph)
        alone.checkpointer = self.saver
        snapshot = _get_state(alone, config)
        trial = replace(self, now=ThreadState(revision=""), levels=[])
        trial.visit(subgraph, snapshot, "")
        return snapshot if trial.now.stops else None

    def visit_old(self, root: StateSnapshot) -> None:
        """LangGraph now gives such a thread's tasks other ids, and so misses their questions."""
        now, names = self.now, {task.id: task.name for task in root.tasks}
        for task_id, writes in self.writes(root).items():
            node = names.get(task_id) or next(iter(root.next), "")
            for pause in () if failures.has_output(writes) else failures.pauses_in(writes):
                path = f"{path_part(node)}#{task_id}"
                now.pauses.append(self.builder.interrupt(root, node, pause, False, path))
        if not now.pauses and (stop := stop_at(self.graph, self.graph, root)):
            now.breakpoint = self.builder.breakpoint([stop])
        now.finished = now.finished and not now.pauses
        now.has_old_format, now.is_too_old = True, not now.finished
        now.change_items(lambda item: formats.held(item, "format", TOO_OLD))

    def saved(self, snapshot: StateSnapshot) -> CheckpointTuple:
        return self._load(snapshot)[0]

    def writes(self, snapshot: StateSnapshot) -> _Writes:
        return self._load(snapshot)[1]

    def _load(self, snapshot: StateSnapshot) -> tuple[CheckpointTuple, _Writes]:
        if (id := checkpoint_id(snapshot)) not in self._loaded:
            if (saved := self.saver.get_tuple(snapshot.config)) is None:
                raise LookupError("the thread was deleted while it was being read")
            self._loaded[id] = saved, failures.writes_by_task(saved)
        return self._loaded[id]

    def _item(
        self, level: Graph, snapshot: StateSnapshot, task: PregelTask, pause: Interrupt, path: str
    ) -> Item:
        if not takes_answers(pause):
            stop = stop_raised_by(self.graph, level, snapshot, task.name)
            self.now.raised_stops[pause.id] = stop
            return self.builder.raised(stop, task.name, pause, path)
        parent = snapshot.config["configurable"].get("checkpoint_ns")
        namespace = "|".join(filter(None, [parent, f"{task.name}:{task.id}"]))
        if pause.id == private.interrupt_id(namespace, 0):
            # An earlier LangGraph gave that id to a task's later questions too.
            is_first = self.just_ran and private.has_own_id(pause)
            written = {} if is_first else self.writes(snapshot).get(task.id, {})
            repeats = bool(written.get(private.ANSWERED)) and private.ERROR not in written
            item = self.builder.interrupt(snapshot, task.name, pause, repeats, path)
            if private.has_own_id(pause):
                return item
            return _numbered(item, _answers_before(self.writes(snapshot), [task.id]))
        writes = self.writes(snapshot)
        answers = writes.get(task.id, {}).get(private.ANSWERED)
        below, values, number = "", None, 0
        if pause.id != private.interrupt_id(namespace, len(answers or ())):
            below, values, number = self._inside(namespace, pause)
            # A `@task` has no checkpoints, but its id lasts as long as its caller's step.
            calls = [id for id in _askers(writes, pause) if id != task.id]
            below = below or "".join(f"/{id}" for id in calls)
            number += _answers_before(writes, calls)
        item = self.builder.interrupt(
            snapshot, task.name, pause, bool(answers), path + below, values
        )
        return item if private.has_own_id(pause) else _numbered(item, number)

    def _inside(self, namespace: str, pause: Interrupt) -> tuple[str, Any, int]:
        """Of a question in a subgraph that LangGraph cannot see: its path, state and number."""
        for call in count():  # A task's later calls of subgraphs are numbered.
            inner = f"{namespace}|{call}" if call else namespace
            address = {"thread_id": self.builder.thread_config.id, "checkpoint_ns": inner}
            try:
                saved = self.saver.get_tuple({"configurable": address})
            except BlockedType:  # Its question can be shown without it.
                break
            if saved is None:
                break
            writes = failures.writes_by_task(saved)
            for task_id in (askers := _askers(writes, pause)):
                due, state = due_nodes(saved.checkpoint), saved.checkpoint["channel_values"]
                deeper = (self._inside(f"{inner}|{node}:{task_id}", pause) for node in set(due))
                here = ("", None, _answers_before(writes, askers))
                below, values, number = next((found for found in deeper if found[0]), here)
                has_messages = isinstance(values, dict) and values.get("messages")
                name = due[0] if len(due) == 1 else task_id
                return f"/{call}/{name}{below}", values if has_messages else state, number
        return "", None, 0

    def _lost_nodes(self, level: Graph, snapshot: StateSnapshot) -> str | None:
        """LangGraph passes over a node that it does not know, and takes the thread for finished."""
        due = due_nodes(self.saved(snapshot).checkpoint)
        lost = [node for node in due if node not in level.nodes]
        if lost or (not snapshot.tasks and self._open_questions(snapshot)):
            where = f"the node {lost[0]!r}" if lost else "a node"
            return (
                f"This thread waits at {where}, which its graph no longer has: "
                "give the node its old name back and retry, or end the thread."
            )
        return None

    def _open_questions(self, snapshot: StateSnapshot) -> tuple[Interrupt, ...]:
        """The questions of tasks that the snapshot does not list."""
        listed = {task.id for task in snapshot.tasks}
        return tuple(
            pause
            for task_id, writes in self.writes(snapshot).items()
            if task_id not in listed and not failures.has_output(writes)
            for pause in failures.pauses_in(writes)
        )


def _askers(writes: _Writes, pause: Interrupt) -> list[str]:
    """The tasks that have stored this question."""
    return [
        task_id
        for task_id, written in writes.items()
        if any(each.id == pause.id for each in failures.pauses_in(written))
    ]


def _answers_before(writes: _Writes, task_ids: list[str]) -> int:
    """How many answers they had when they last asked. One that failed has kept that answer too."""
    written = (writes.get(id, {}) for id in task_ids)
    counts = (len(each.get(private.ANSWERED) or ()) - (private.ERROR in each) for each in written)
    return sum(max(number, 0) for number in counts)


def _numbered(item: Item, number: int) -> Item:
    """In another program's run, a task that asks the same again does so under the same id."""
    return replace(item, id=item_id([item.id, number])) if number else item


def _snapshot(graph: Graph, thread_id: str) -> tuple[StateSnapshot, str | None]:
    """The thread's snapshot, and the error if a reducer rejects what a task has returned."""
    config: RunnableConfig = {"configurable": {"thread_id": thread_id}}
    try:
        return _get_state(graph, config), None
    except Exception as error:
        if (saved := saver_of(graph).get_tuple(config)) is None:
            raise
        # Named by its id, a checkpoint is read without its tasks' output.
        return _get_state(graph, saved.config), f"{type(error).__name__}: {error}"


def _get_state(graph: Graph, config: RunnableConfig) -> StateSnapshot:
    """LangGraph's snapshot, which says the same of its tasks in every version."""
    snapshot = graph.get_state(config, subgraphs=True)
    return snapshot if private.KNOWS_FINISHED_TASKS else _corrected(snapshot, saver_of(graph))


def _corrected(snapshot: StateSnapshot, saver: BaseCheckpointSaver[Any]) -> StateSnapshot:
    """A task has finished if it has output, and then it no longer asks."""
    is_doubtful = any(task.result is not None for task in snapshot.tasks)
    writes = failures.writes_by_task(saver.get_tuple(snapshot.config)) if is_doubtful else {}
    finished = {id for id, written in writes.items() if failures.has_output(written)}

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
