"""Where a thread stands, worked out from LangGraph's snapshot of it."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Interrupt, PregelTask, StateSnapshot

from signoff import formats
from signoff.catalog import Graph
from signoff.items import Item, Status
from signoff.storage.rows import Origin, Outlook
from signoff.values import humanize, one_line, to_json, words_in

# The channels in which LangGraph keeps what happened to a task. Any other holds its output.
_ASKED, _ANSWERED = "__interrupt__", "__resume__"
_NOT_OUTPUT = {_ASKED, _ANSWERED, "__error__", "__error_source_node__"}


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A task that raised. LangGraph keeps this even after a later attempt gets further."""

    error: str
    asked: bool
    answered: bool
    """Then the answer sticks: the task would get it again, whatever is sent next."""
    half_written: bool
    """Its router raised after it returned. LangGraph would take it for finished, with no route."""
    step: list[str]
    """Every node of its step, all of which run again if the step does."""
    checkpoint: RunnableConfig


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
    at_breakpoint: bool = False
    failures: list[Failure] = field(default_factory=list)
    damage: str | None = None
    """Why running this thread would destroy part of it."""

    @property
    def items(self) -> list[Item]:
        """While part of a step is still to run, another program may be running it."""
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


def read(graph: Graph, origin: Origin, title: str, mark: str) -> Reading:
    root = graph.get_state({"configurable": {"thread_id": origin.id}}, subgraphs=True)
    if root.metadata is None:
        return Reading(mark=mark)
    reading = Reading(
        mark=mark,
        checkpoint_id=_checkpoint_id(root),
        decision_id=dict(root.metadata).get("decision_id"),  # type: ignore[arg-type]
        values=root.values,
        finished=not root.tasks,
        current=[task.name for task in root.tasks if task.result is None or task.error],
    )
    for snapshot in _levels(root):
        if not snapshot.tasks and _has_open_question(graph, snapshot):
            reading.damage = (
                "This thread waits at a node that its graph no longer has: "
                "give the node its old name back and retry."
            )
        for task in snapshot.tasks:
            if isinstance(task.state, StateSnapshot) and task.state.tasks:
                continue  # Its subgraph's own tasks say more, and are never out of date.
            if task.error:
                reading.failures.append(_failure(graph, snapshot, task))
            reading.pauses += [
                _item(origin, title, root, snapshot, task, pause) for pause in task.interrupts
            ]
            if not task.interrupts and task.name in snapshot.next and task.result is None:
                reading.unpaused.append(task.name)
    reading.at_breakpoint = bool(reading.unpaused) and _has_breakpoints(graph)
    return reading


def first_words(values: Any) -> str | None:
    """What the person who started the thread wrote."""
    messages = values.get("messages") if isinstance(values, dict) else None
    for message in to_json(messages[:5]) if isinstance(messages, list) else []:
        if isinstance(message, dict) and message.get("role", message.get("type")) in (
            "user",
            "human",
        ):
            return " ".join(words_in(message.get("content")))
    return None


def _levels(snapshot: StateSnapshot) -> Iterator[StateSnapshot]:
    yield snapshot
    for task in snapshot.tasks:
        if isinstance(task.state, StateSnapshot) and task.state.metadata is not None:
            yield from _levels(task.state)


def _item(
    origin: Origin,
    title: str,
    root: StateSnapshot,
    snapshot: StateSnapshot,
    task: PregelTask,
    pause: Interrupt,
) -> Item:
    payload = to_json(pause.value)
    identity = json.dumps([origin.id, _checkpoint_id(snapshot), pause.id, payload], sort_keys=True)
    question = formats.read(payload)
    source = question.source or first_words(root.values)
    filled_in: dict[str, Any] = {
        "title": question.title or title or humanize(task.name),
        "subject": question.subject or one_line(source or ", ".join(words_in(question.data))),
        "source": source,
    }
    return Item(
        **vars(question) | filled_in,
        id=hashlib.sha256(identity.encode()).hexdigest()[:24],
        thread_id=origin.id,
        graph=origin.graph,
        owner=origin.owner,
        since=datetime.fromisoformat(snapshot.created_at or "").astimezone(UTC),
        node=task.name,
        interrupt_id=pause.id,
        checkpoint_id=_checkpoint_id(root),
    )


def _failure(graph: Graph, snapshot: StateSnapshot, task: PregelTask) -> Failure:
    channels = _channels_written(graph, snapshot).get(task.id, set())
    return Failure(
        error=one_line(str(task.error), 2000),
        asked=_ASKED in channels,
        answered=_ANSWERED in channels,
        half_written=bool(channels - _NOT_OUTPUT),
        step=[sibling.name for sibling in snapshot.tasks],
        checkpoint=snapshot.config,
    )


def _has_open_question(graph: Graph, snapshot: StateSnapshot) -> bool:
    written = _channels_written(graph, snapshot).values()
    return any(_ASKED in channels and channels <= _NOT_OUTPUT for channels in written)


def _channels_written(graph: Graph, snapshot: StateSnapshot) -> dict[str, set[str]]:
    saved = graph.checkpointer.get_tuple(snapshot.config)  # type: ignore[union-attr]
    written: dict[str, set[str]] = {}
    for task_id, channel, _ in (saved and saved.pending_writes) or []:
        written.setdefault(task_id, set()).add(channel)
    return written


def _has_breakpoints(graph: Graph) -> bool:
    graphs = [graph, *(subgraph for _, subgraph in graph.get_subgraphs(recurse=True))]
    return any(
        getattr(g, "interrupt_before_nodes", None) or getattr(g, "interrupt_after_nodes", None)
        for g in graphs
    )


def _checkpoint_id(snapshot: StateSnapshot) -> str:
    return str(snapshot.config["configurable"]["checkpoint_id"])
