"""Where a thread stands, in the same terms for every engine."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphBubbleUp
from langgraph.types import Interrupt

from signoff.domain import as_json
from signoff.domain.items import Item
from signoff.domain.messages import request
from signoff.domain.threads import Status
from signoff.engines.breakpoint_stops import Stop
from signoff.engines.run_settings import RunSettings
from signoff.langgraph_support.langgraph_private import is_interrupt_id
from signoff.storage.rows import IndexUpdate, OutsideChange, ThreadConfig
from signoff.subjects import masked

TOO_OLD = (
    "LangGraph 0.4 or older wrote this thread, and could no longer read it once Signoff had "
    "touched it: answer it in its own program, and upgrade that program's LangGraph."
)
NO_LONGER_ASKS = (
    "A step ended without asking its question again, so its result was dropped and nothing "
    "after it ran: “{}” must ask as it did before, and then Ask again goes on from there."
)


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A task that raised, or that no longer asks its question."""

    error: str
    task_id: str
    nodes: list[str]
    """The node of that task, where it is known."""
    checkpoint: RunnableConfig
    step: list[str]
    """The nodes that run again if its step does."""
    passed_on: bool = False
    """The error is that of a subgraph or `@task` that it called."""
    asked: bool = False
    answered: bool = False
    """Then the answer sticks: the task would get it again, whatever is sent next."""
    half_written: bool = False
    """It returned, but its router or a reducer raised. LangGraph would take it for finished."""

    @property
    def no_longer_asks(self) -> bool:
        return self.error.startswith(NO_LONGER_ASKS.partition("{")[0])


def takes_answers(pause: Interrupt) -> bool:
    """A node that raises `NodeInterrupt` takes none: it waits for its state to change."""
    return is_interrupt_id(pause.id)


class NotAsShown(GraphBubbleUp):
    """Of this kind, so that no retry policy, error handler or `ToolNode` takes it for its own."""


@dataclass(kw_only=True)
class ThreadState:
    revision: str
    checkpoint_id: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    """That of the root checkpoint."""
    thread_config: ThreadConfig | None = None
    """As these checkpoints have it, where that may differ from what is stored."""
    settings: RunSettings = field(default_factory=RunSettings)
    values: Any = field(default_factory=dict)
    output_fields: list[str] | None = None
    """As `Entry.output_fields`."""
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
    raised_stops: dict[str, Stop] = field(default_factory=dict)
    """By interrupt id, where a node has raised `NodeInterrupt`."""
    completed: set[str] = field(default_factory=set)
    """The interrupt ids of tasks that have finished in a step that has not."""
    has_old_format: bool = False
    is_too_old: bool = False
    """Whether it has that format and more is to run."""
    is_unread: bool = False
    """Whether it now belongs to a graph that this process does not have."""
    raised: list[Failure] = field(default_factory=list)
    damage: str | None = None
    """Why running this thread would destroy part of it."""

    @property
    def decision_id(self) -> str | None:
        """The decision whose run wrote the root checkpoint."""
        return self.metadata.get("decision_id")

    @property
    def held(self) -> str | None:
        """Why nothing of it may run, and the remedy."""
        return TOO_OLD if self.is_too_old else self.settings.lacking

    @property
    def bar_to_retry(self) -> str | None:
        return self.held or next((f.error for f in self.raised if f.no_longer_asks), None)

    @property
    def failures(self) -> list[Failure]:
        """The tasks in which an error began."""
        return [failure for failure in self.raised if not failure.passed_on]

    @property
    def failed_at(self) -> list[str]:
        return list(dict.fromkeys(node for failure in self.failures for node in failure.nodes))

    @property
    def items(self) -> list[Item]:
        # Answering a question would also pass a subgraph's breakpoint, so that one comes first.
        if self.breakpoint and not self.damage:
            return [self.breakpoint]
        # While part of a step is still to run, another program may be running it.
        if self.unpaused or self.damage:
            return []
        # Nodes that raise the same `NodeInterrupt` are one item, since going on runs them all.
        return [*{pause.id: pause for pause in self.pauses}.values()]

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
        lasting = (
            f
            for f in self.failures
            if f.answered or f.half_written or f.no_longer_asks or not f.asked
        )
        return self.damage or next((failure.error for failure in lasting), None)

    def asks(self, interrupt_id: str) -> bool:
        return any(pause.interrupt_id == interrupt_id for pause in self.pauses)

    def field(self, name: str) -> Any:
        return self.values.get(name) if isinstance(self.values, dict) else None

    def change_items(self, change: Callable[[Item], Item]) -> None:
        self.pauses = [*map(change, self.pauses)]
        self.breakpoint = change(self.breakpoint) if self.breakpoint else None

    def index_update(self, error: str | None = None) -> IndexUpdate:
        return IndexUpdate(
            revision=self.revision,
            status=self.status,
            items=self.items,
            error=error,
            thread_config=self.thread_config,
            is_final=not (self.is_unread or self.settings.may_pass),
            output=as_json.output(self.values, self.output_fields),
        )

    def as_outside_change(self, known: ThreadConfig) -> OutsideChange:
        words = masked(request(self.values) or "")
        return OutsideChange(self.thread_config or known, self.index_update(self.trouble), words)
