"""Todos in words: create one after review, or list them."""

from datetime import date
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.runtime import Runtime
from pydantic import BaseModel, Field

from signoff.kit import Answer, Case, Context, Draft, ask, current_model

from .career.records import new_id
from .conversation import Phase, ending, last_request
from .todos.answers import clerk, pending_field, read_whole, row_clerk
from .todos.records import Todos, in_words, listed
from .todos.requests import Action, read_action

HELP = "I can add a todo or list yours: try “Remind me to call Anna on Friday” or “Show my todos”."


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    owner: str
    today: str
    source: str
    action: Action

    draft: dict[str, Any] | None
    pending_field: str | None
    card: Draft
    """The draft with its errors, its notice and where its values came from."""
    decision: Answer
    intent: str | None

    todos: list[dict[str, Any]]
    phase: Phase
    answer: str | None


class Request(BaseModel):
    action: Literal["create", "list", "other"] = Field(
        description="create: to add a todo or a reminder. list: to see todos. other: anything else."
    )


def read_request(state: State, runtime: Runtime[Context]) -> State:
    fixed = (runtime.context or Context()).fixed()
    today = date.fromisoformat(fixed["today"])
    text = last_request(state["messages"])
    action: Action = "create" if _is_row(state) else read_action(text, today)
    if action == "unknown" and text.strip() and (model := current_model()):
        heard = model.extract(Request, text, today=today).values.get("action")
        action = heard if heard in ("create", "list") else "unknown"
    # Nothing of an earlier request may carry over when a thread gets another message.
    return {
        "owner": fixed["owner"],
        "today": fixed["today"],
        "source": text,
        "action": action,
        "draft": None,
        "pending_field": None,
        "intent": None,
        "todos": [],
        "phase": "reviewing",
        "answer": None,
    }


def extract(state: State, runtime: Runtime[Context]) -> State:
    case = Case.of(state, runtime, {"id": new_id("todo")})
    reader = row_clerk if _is_row(state) else clerk
    return _drafted(clerk.draft(case, reader.read(state["source"], case)))


def show(state: State) -> State:
    # This runs again on resume, so it only reads the state.
    card = state["card"]
    subject = card["data"]["title"]
    decision = ask(
        **card, schema=clerk, title="Add a todo", subject=subject, source=state["source"]
    )
    return {"decision": decision}


def revise(state: State, runtime: Runtime[Context]) -> State:
    case = Case.of(state, runtime, state["card"]["data"])
    edit = read_whole(state["decision"], case, state["source"])
    intent, card = clerk.revise(state["decision"], state["card"], case, edit)
    return _drafted(card) | {"intent": intent}


def persist(state: State, runtime: Runtime[Context]) -> State:
    todo = state["card"]["data"]
    Todos(runtime.store, state["owner"]).put(todo)
    return ending(State(phase="saved"), f"Saved {in_words(todo)}.")


def cancel(state: State) -> State:
    outcome: State = {"phase": "cancelled", "action": "cancel", "pending_field": None}
    return ending(outcome, "Cancelled, so no todo was saved.")


def list_todos(state: State, runtime: Runtime[Context]) -> State:
    todos = Todos(runtime.store, state["owner"]).by_due_date()
    return ending(State(phase="answered", todos=todos), listed(todos))


def explain(state: State) -> State:
    return ending(State(phase="answered"), HELP)


def _is_row(state: State) -> bool:
    """An imported row is a task, whatever its words. A later message on its thread is not."""
    is_imported = get_config().get("configurable", {}).get("imported_by_signoff")
    return bool(is_imported) and len(state["messages"]) == 1


def _by_action(state: State) -> Literal["extract", "list_todos", "cancel", "explain"]:
    if state["action"] == "create":
        return "extract"
    if state["action"] == "list":
        return "list_todos"
    return "cancel" if state["action"] == "cancel" else "explain"


def _by_intent(state: State) -> Literal["persist", "cancel", "show"]:
    if state["intent"] == "approve":
        return "persist"
    return "cancel" if state["intent"] == "cancel" else "show"


def _drafted(card: Draft) -> State:
    return {"card": card, "draft": card["data"], "pending_field": pending_field(card["data"])}


builder = StateGraph(State, context_schema=Context, input_schema=MessagesState)
for node in (read_request, extract, show, revise, persist, cancel, list_todos, explain):
    builder.add_node(node.__name__, node, input_schema=State)
builder.add_edge(START, "read_request")
builder.add_conditional_edges("read_request", _by_action)
builder.add_edge("extract", "show")
builder.add_edge("show", "revise")
builder.add_conditional_edges("revise", _by_intent)
for last in ("persist", "cancel", "list_todos", "explain"):
    builder.set_finish_point(last)
graph = builder.compile()
