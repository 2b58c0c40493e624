"""A task that raised, or that no longer asks its question."""

from dataclasses import dataclass

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphBubbleUp
from langgraph.types import Interrupt

from signoff.langgraph_support.langgraph_private import is_interrupt_id

NO_LONGER_ASKS = (
    "A step ended without asking its question again, so its result was dropped and nothing "
    "after it ran: “{}” must ask as it did before, and then Ask again goes on from there."
)


@dataclass(frozen=True, kw_only=True)
class Failure:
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
