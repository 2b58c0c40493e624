"""The state of a reviewed graph. Waiting threads hold these names, so they never change."""

from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph import add_messages

from signoff.kit.hooks import Data
from signoff.kit.parsing.replies import Intent


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]

    # Fixed at the start: a plain resume brings no context.
    owner: str
    today: str
    source: str
    ids: Data

    # The card.
    data: Data
    before: Data | None
    spans: dict[str, list[list[int]]]
    errors: dict[str, str]
    notice: str | None
    producer: str
    unsupported: list[str]

    # The latest resume value, and how it was read.
    decision: Any
    intent: Intent | None
    changes: Data
    words: str | None
    edit_target: str | None
    edit_instructions: str | None
    note: str | None

    # The outcome.
    phase: Literal["reviewing", "saved", "cancelled", "answered"]
    answer: str | None
    unchanged: bool
