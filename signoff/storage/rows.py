"""The values that pass between the storage and the layers above it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from signoff.domain import outcomes
from signoff.domain.decisions import Decision, DecisionState, Event, EventKind, LedTo
from signoff.domain.documents import Attachment
from signoff.domain.items import Item
from signoff.domain.rulings import Approvals
from signoff.domain.threads import Status, ThreadSummary

UNASSIGNED = ""
"""The graph of another program's thread that names none."""

JobKind = Literal["start", "send", "decide", "continue", "reopen", "end"]
# Recovery goes before decisions and messages, and those before starts.
RANKS: dict[JobKind, int] = {
    "continue": 0, "reopen": 0, "end": 0, "decide": 1, "send": 1, "start": 2,
}  # fmt: skip
OWNERLESS: tuple[JobKind, ...] = ("start", "send", "end")
"""These need not wait for their owner's lock."""


@dataclass(frozen=True, kw_only=True)
class ThreadConfig:
    """What LangGraph forgets between runs, and must be given again for each."""

    id: str
    graph: str
    owner: str | None = None
    owner_from_file: bool = False
    """Whether `owner` in signoff.toml named it, and so may name another."""
    context: dict[str, Any] = field(default_factory=dict)
    configurable: dict[str, Any] = field(default_factory=dict)
    context_from: Literal["submit", "admin"] | None = "submit"
    """None once another program has run the thread, since its context is then lost."""
    contexts_given: int = 0
    """How often an admin has supplied one, or a turn has brought its own day."""
    first_shown: str | None = None
    """The digest of the first settings that were supplied in place of the lost ones."""
    as_of: str | None = None
    """The newest checkpoint for which all this is known to hold."""


CONFIG_COLUMNS = tuple(each.name for each in fields(ThreadConfig))


class Stamp(NamedTuple):
    """A checkpoint without its state."""

    id: str
    namespace: str
    parent: str | None
    metadata: dict[str, Any]


class Submission(NamedTuple):
    thread_config: ThreadConfig
    input: bytes
    words: str
    """What to list it by, until it asks."""
    attachment: Attachment | None = None


@dataclass(frozen=True, kw_only=True)
class StoredThread:
    thread_config: ThreadConfig
    summary: ThreadSummary
    busy: bool
    """Whether it has a job that is delayed, queued or running."""
    revision: str
    """Changes whenever its checkpoints do."""
    indexed: bool
    """Whether the index has seen that revision."""


@dataclass(frozen=True, kw_only=True)
class IndexUpdate:
    """What a thread's checkpoints say, for the index."""

    revision: str
    status: Status
    items: list[Item]
    error: str | None = None
    thread_config: ThreadConfig | None = None
    """As these checkpoints have it."""
    is_final: bool = True
    """If not, the thread is read again although its checkpoints stay as they are."""
    output: Any = field(default=None, repr=False, compare=False)
    """Its graph's output, for a webhook that is sent the result."""


class NewestCheckpoint(NamedTuple):
    """A thread's newest root checkpoint, still serialized."""

    revision: str
    stamp: Stamp
    checkpoint: tuple[str, bytes] | dict[str, Any]
    blobs: dict[str, tuple[str, bytes]]
    """The values that belong to a checkpoint which came as JSON."""
    writes: list[tuple[str, str, tuple[str, bytes]]]
    """The task's path, the channel and the value."""
    has_newer_subgraph: bool

    def load(self, loads: Callable[[tuple[str, bytes]], Any]) -> Any:
        if isinstance(self.checkpoint, tuple):
            return loads(self.checkpoint)
        apart = {channel: loads(blob) for channel, blob in self.blobs.items()}
        return self.checkpoint | {"channel_values": self.checkpoint["channel_values"] | apart}


class Shape(NamedTuple):
    """What a thread with no graph tells of the graph that wrote it."""

    nodes: list[str]
    fields: list[str]
    waits_at: list[str]


class OutsideChange(NamedTuple):
    """A thread that changed outside the desk."""

    thread_config: ThreadConfig
    index_update: IndexUpdate
    words: str = ""
    shape: Shape | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    id: int
    token: str
    """Names this try of the job to a server. A retry has a new one."""
    kind: JobKind
    by: str | None
    thread: StoredThread
    attempt: int
    """1 the first time, and more once it was postponed or cut short."""
    unfinished: int
    """Its earlier attempts that left no outcome, as when their process died."""
    cause: str | None
    """Why the last attempt's result was not stored, where that is known."""
    failed_before: bool
    input: bytes | None
    decision: Decision | None
    resume: Any
    sent_with: str | None
    """The decision whose id the checkpoints of its last try carry, if not its own."""

    @property
    def thread_config(self) -> ThreadConfig:
        return self.thread.thread_config

    @property
    def again(self) -> bool:
        return self.attempt > 1 or self.failed_before

    @property
    def was_cut_short(self) -> bool:
        """Whether a node may have run for it without its result being stored."""
        return bool(self.unfinished or self.cause)

    @property
    def interrupt_id(self) -> str:
        return self.decision.item.interrupt_id if self.decision else ""

    @property
    def is_answer(self) -> bool:
        """Whether it answers an `interrupt()`, as several jobs can in one run."""
        return self.decision is not None and not self.decision.item.traits.is_breakpoint


@dataclass(frozen=True)
class Outcome:
    kind: EventKind
    text: str
    facts: dict[str, Any] = field(default_factory=dict)
    """More columns for the job's decision."""
    led_to: LedTo | None = None

    @property
    def state(self) -> DecisionState:
        """What it makes of the job's decision."""
        return self.kind if self.kind in ("failed", "stale", "refused", "undone") else "done"


BESIDE_A_FAILURE = Outcome(
    "asked", "Its answer was taken, but a step beside it did not finish.", led_to="siblings"
)
DECISION_COLUMNS = tuple(
    f.name for f in fields(Decision) if f.name not in ("item", "account", "turn")
)


def to_card(item: Item) -> dict[str, Any]:
    return vars(item) | {"since": item.since.isoformat(), "approvals": vars(item.approvals)}


def from_card(card: Mapping[str, Any]) -> Item:
    typed: dict[str, Any] = {"since": datetime.fromisoformat(card["since"])}
    return Item(**{**card, **typed, "approvals": Approvals(**card.get("approvals", {}))})


def to_decision(row: Any, events: Sequence[Event] = ()) -> Decision:
    columns = {name: getattr(row, name) for name in DECISION_COLUMNS}
    decision = Decision(**columns, item=from_card(row.card))
    return replace(decision, account=outcomes.of(decision, events))


def to_config(row: Any) -> ThreadConfig:
    return ThreadConfig(**{name: getattr(row, name) for name in CONFIG_COLUMNS})


def to_summary(row: Any) -> ThreadSummary:
    return ThreadSummary(**{f.name: getattr(row, f.name) for f in fields(ThreadSummary)})
