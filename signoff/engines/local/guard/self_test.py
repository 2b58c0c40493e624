"""Tries the guard on the LangGraph that is installed. Nothing is resumed unless it works."""

from contextlib import suppress
from contextvars import Context
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.types import Command, interrupt
from langsmith import tracing_context

from signoff.domain.items import Item
from signoff.engines.base import Delivery
from signoff.engines.local.guard.same_question import Guard
from signoff.engines.state import NotAsShown
from signoff.errors import describe
from signoff.langgraph_support import langgraph_private


@cache
def fault() -> str | None:
    try:
        langgraph_private.install()
        # In a context of its own, since the caller may be a node of another graph.
        if Context().run(_works):
            return None
        cause = "a changed question got the old answer"
    except Exception as error:
        cause = describe(error)
    return (
        f"Signoff cannot compare questions under LangGraph {version('langgraph')} ({cause}), "
        "so it resumes nothing: install a version that it supports, and retry."
    )


def _works() -> bool:
    questions = iter(["shown", "changed", None])
    answers: list[Any] = []

    @entrypoint(checkpointer=(saver := InMemorySaver()))
    def ask(_: Any) -> None:
        if question := next(questions):
            answers.append(interrupt(question))

    def answer(id: str, shown: str) -> Guard:
        blank: dict[str, Any] = dict.fromkeys(["id", "thread_id", "graph", "node", "title"], "")
        blank |= {"owner": None, "checkpoint_id": "", "since": datetime.now(UTC)}
        item = Item(format="plain", actions=[], data=shown, interrupt_id=id, **blank)
        guard = Guard(
            Delivery(), pending=[item], decisions=[], answers={id: 1}, earlier=list, volatile=[]
        )
        ask.checkpointer = guard.watching(saver)
        config: Any = {"configurable": {"thread_id": "test", **guard.configurable()}}
        ask.invoke(Command(resume={id: 1}), config)
        return guard

    with tracing_context(enabled=False):
        (pause,) = ask.invoke({}, {"configurable": {"thread_id": "test"}})[langgraph_private.ASKED]
        if not answer(pause.id, "shown").delivery.changed or answers:
            return False
        with suppress(NotAsShown):
            answer(pause.id, "changed")
            return False
    return True
