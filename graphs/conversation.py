"""How a hand-built workflow's thread opens and ends."""

from collections.abc import Mapping
from typing import Literal, TypeVar, cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

Phase = Literal["reviewing", "saved", "cancelled", "answered"]
State = TypeVar("State", bound=Mapping[str, object])


def last_request(messages: list[AnyMessage]) -> str:
    return next((str(one.text) for one in reversed(messages) if isinstance(one, HumanMessage)), "")


def ending(outcome: State, answer: str) -> State:
    return cast(State, {**outcome, "answer": answer, "messages": [AIMessage(answer)]})
