"""For callers that have no graph: has their data reviewed, and ends with the verdict."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from pydantic import Field, field_validator
from pydantic.dataclasses import dataclass

from signoff.kit import review
from signoff.kit.form import Form, schema_of
from signoff.kit.outside_input import check_data, check_schema, with_fields_of

OUTCOMES = {
    "approved": "Whoever asked can now see the approval, and act on it.",
    "cancelled": "Whoever asked can now see that it is not approved.",
}


@dataclass
class Request:
    """What is to be approved."""

    title: str = Field(max_length=200, description="One line that says what is asked.")
    data: dict[str, Any] = Field(description="What the reviewer approves, and may change.")
    schema: dict[str, Any] | None = None  # LangGraph cannot describe a `Field` of this name.
    source: str | None = Field(default=None, description="The text that the data was taken from.")
    description: str | None = Field(default=None, description="What else the reviewer should know.")

    @field_validator("title")
    @classmethod
    def _is_one_line(cls, title: str) -> str:
        if not title.strip() or title.splitlines() != [title]:
            raise ValueError("This should be one line that is not blank.")
        return title

    @field_validator("title", "source", "description")
    @classmethod
    def _can_be_stored(cls, text: str | None) -> str | None:
        if text and "\0" in text:  # Postgres keeps a state's texts in JSONB.
            raise ValueError("This must not contain a NUL character.")
        return text

    @field_validator("data", mode="before")
    @classmethod
    def _is_json(cls, data: Any) -> Any:
        return check_data(data)

    @field_validator("schema", mode="before")
    @classmethod
    def _is_safe(cls, schema: Any) -> Any:
        return None if schema is None else check_schema(schema)


class State(TypedDict, total=False):
    title: str
    data: dict[str, Any] | None
    schema: dict[str, Any] | None
    source: str | None
    description: str | None
    request: dict[str, Any]
    """This turn's data, schema, source and description."""
    phase: str
    answer: dict[str, Any] | None
    outcome: str | None
    """The answer in a reviewer's words."""


def receive(state: Request) -> State:
    """Empties the input's fields, so that a later turn inherits only the title."""
    request = {name: getattr(state, name) for name in ("data", "schema", "source", "description")}
    emptied: State = {"data": None, "schema": None, "source": None, "description": None}
    return {**emptied, "request": request, "phase": "reviewing", "answer": None, "outcome": None}


def ask(state: State) -> State:
    request, title = state["request"], state["title"].strip()
    sent = request["data"]
    schema = with_fields_of(sent, request["schema"]) if request["schema"] else schema_of(sent)
    # A field that was left out starts blank: its default would be a change that nobody made.
    blanks = {name: None for name in schema["properties"] if name not in sent}
    verdict = review(
        sent | blanks,
        title=title,
        subject=title,
        schema=schema,
        source=request["source"],
        description=request["description"],
    )
    decision = verdict.signoff_decision or {}
    phase = "approved" if verdict else "cancelled"
    answer = {
        "verdict": phase,
        "data": _approved(sent, verdict.data, request["schema"] and schema) if verdict else None,
        "by": decision.get("by", []),
        "rule": decision.get("rule"),
        "note": verdict.note,
        "decision_id": decision.get("id"),
    }
    return {"phase": phase, "answer": answer, "outcome": OUTCOMES[phase]}


def _approved(
    sent: dict[str, Any], reviewed: dict[str, Any], schema: dict[str, Any] | None
) -> dict[str, Any]:
    """Without the blanks that the form added, or that the schema wants left out and not null."""
    if not schema:
        return reviewed
    form, required = Form(schema), schema.get("required", ())

    def stays_null(name: str) -> bool:
        if name in sent:
            return form.takes_null(name) or (sent[name] is None and not form.forbids_null(name))
        return name in required

    names = sent | reviewed  # In the order in which they were sent.
    return {n: reviewed[n] for n in names if reviewed[n] is not None or stays_null(n)}


graph = (
    StateGraph(State, input_schema=Request)
    .add_node(receive)
    .add_node(ask)
    .add_edge(START, "receive")
    .add_edge("receive", "ask")
    .compile()
)
