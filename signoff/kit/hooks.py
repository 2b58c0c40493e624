"""The values that pass between the review loop and a workflow's own functions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore

Data = dict[str, Any]
"""A record as JSON values."""


@dataclass(frozen=True)
class Context:
    """A reviewed graph's runtime context. It is read once a turn, at its start."""

    owner: str = "me"
    today: str | None = None
    """An ISO date; by default the day on which the turn starts."""

    def fixed(self) -> dict[str, str]:
        """`owner` and `today` for a first node to keep in the state: a resume may bring neither."""
        today = date.fromisoformat(self.today) if self.today else datetime.now().astimezone()
        return {"owner": self.owner, "today": f"{today:%Y-%m-%d}"}


def current_decision() -> dict[str, Any] | None:
    """None under plain LangGraph, and before a thread's first answer."""
    config = var_child_runnable_config.get() or {}
    decision: dict[str, Any] | None = config.get("configurable", {}).get("signoff_decision")
    return decision


@dataclass(frozen=True, kw_only=True)
class Case:
    """What a workflow's functions know about their thread."""

    owner: str
    today: date
    store: BaseStore | None
    data: Data
    """The proposal so far: every field, None when blank. Do not change it."""
    signoff_decision: dict[str, Any] | None = field(default_factory=current_decision, compare=False)
    """The decision that resumed the thread: its `id`, `by`, `verified` and `rule`."""

    @classmethod
    def of(cls, state: Mapping[str, Any], runtime: Runtime[Any], data: Data) -> "Case":
        """The case in a node whose state has kept `Context.fixed()`."""
        today = date.fromisoformat(state["today"])
        return cls(owner=state["owner"], today=today, store=runtime.store, data=data)


@dataclass(frozen=True)
class Reading:
    """What a text says about a record. A field that the reader is not sure of is left out."""

    values: Data = field(default_factory=dict)
    spans: dict[str, list[list[int]]] = field(default_factory=dict, kw_only=True)
    """For a field, or a cell such as "lines.0.amount", its [start, end] offsets in the text."""
    unread: list[str] = field(default_factory=list, kw_only=True)
    """Parts of an edit that could not be applied. The reviewer is told."""
    producer: str = field(default="rules", kw_only=True)
    answer: str | None = field(default=None, kw_only=True)
    """From `extract`: there is nothing to review, and the thread ends with this sentence."""
    has_labels: bool = field(default=False, kw_only=True)
    """From `extract`: it has read "field: value" text too, so what it left blank stays blank."""
