"""A thread, and where it stands, as plain values. Times are in UTC."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from signoff.domain.items import Item

Status = Literal["running", "waiting", "failed", "done", "cancelled"]
"""A thread is "running" if it has a job, or another program left it in mid-run. While it is
"failed", its other items are hidden and their decisions wait. It is "cancelled" if it was ended or
deleted, or finished with `phase == "cancelled"`."""


@dataclass(frozen=True, kw_only=True)
class ThreadSummary:
    """A thread as the index knows it."""

    id: str
    graph: str
    status: Status
    error: str | None
    owner: str | None
    subject: str
    last_decision: str | None
    """For example "Approved by Lee"."""
    created_at: datetime
    updated_at: datetime

    @property
    def was_ended(self) -> bool:
        """By a person or a rule, so that its state tells nothing of how it went."""
        return (self.last_decision or "").startswith("Ended")


@dataclass(frozen=True, kw_only=True)
class Thread(ThreadSummary):
    """A thread with its state and its undecided items."""

    values: Any
    items: list[Item]


@dataclass(frozen=True, kw_only=True)
class UnknownGraph:
    """Other programs' waiting threads that name no graph, and are alike."""

    key: str
    waits_at: list[str]
    suggestions: list[str]
    """The graphs that could have written them. Only a person or the operator can say which did."""
    count: int
    threads: list[ThreadSummary]
    """The oldest few."""


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    id: str
    step: int
    at: datetime
    next: list[str]
    values: Any
    """The state, as JSON values."""


@dataclass(frozen=True, kw_only=True)
class Remedies:
    """Where a thread stands in its graph, and what a person can do about it."""

    current: list[str]
    """Top-level nodes that have yet to finish."""
    retry_runs: list[str] | None
    """The nodes that Retry would run, or None if Retry is not possible."""
    reopen_runs: list[str] | None
    """The nodes that Ask again would run, or None if it is not possible."""
    can_end: bool
    can_stop: bool = False
    """Whether a job of it has begun, and is not over."""
    is_stopping: bool = False
    """Whether a stopped job's node still runs, which rules out Retry and Ask again."""
    never_begun: list[str] = field(default_factory=list)
    """Those of `retry_runs` that may never have run, and may stand behind a breakpoint."""
    held: str | None = None
    """Why nothing of it can run, and the remedy."""
    takes_context: bool = False
    """Whether an admin can supply its context."""
    context: dict[str, Any] | None = None
    """The one that an admin has supplied."""
