"""A static breakpoint that a thread stands at."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Send, StateSnapshot


@dataclass(frozen=True)
class Step:
    """The step before a stop, whose routers choose again after an edit."""

    nodes: Sequence[str] = ()
    """One for each of its tasks."""
    began_at: RunnableConfig | None = None
    """The checkpoint that has its writes, unless the run saved only its last one."""
    values: Any = None
    """The state that it left, if that has been changed by hand since."""


@dataclass(frozen=True)
class Stop:
    """A step, of the graph or of a subgraph, that a breakpoint keeps from beginning."""

    snapshot: StateSnapshot
    guarded: set[str]
    can_edit: bool
    level: Any = None
    """The graph or subgraph, where its code is at hand."""
    sends: Sequence[Send] = ()
    kept_sends: Sequence[Send] = ()
    """In place of `sends`, if an edit has left them as they were, so that they have been seen."""
    before: Step = Step()
    defaults: dict[str, Any] = field(default_factory=dict)
    made_later: Sequence[str] = ()
    """The fields whose default is made only when a node runs."""

    @property
    def values(self) -> Any:
        """The state as the next nodes will get it."""
        return self.snapshot.values | self.defaults if self.defaults else self.snapshot.values

    @property
    def edited_by(self) -> str | None:
        """The decision that changed the state here, if the step has not begun since."""
        metadata: dict[str, Any] = dict(self.snapshot.metadata or {})
        return metadata.get("decision_id") if metadata.get("source") == "update" else None
