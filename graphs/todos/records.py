"""A todo, and an owner's todos in the LangGraph store."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from langgraph.store.base import BaseStore
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from ..namespaces import escape

LONGEST_TITLE = 140
_MOST_LISTED = 20
_ALL = 2**31 - 1


class Todo(BaseModel):
    """Something to do by a certain day."""

    model_config = ConfigDict(str_strip_whitespace=True)

    id: str = Field(title="Todo id", json_schema_extra={"readOnly": True})
    title: str = Field(
        min_length=1,
        max_length=LONGEST_TITLE,
        description="What is to be done, in a few words.",
        json_schema_extra={"question": "What is to be done?"},
    )
    description: str | None = Field(
        None, max_length=4000, json_schema_extra={"format": "multiline"}
    )
    due_date: date = Field(json_schema_extra={"question": "When is it due?"})
    status: Literal["todo", "wip", "done"] = "todo"
    completed_at: date | None = Field(
        None, description="Only for a todo that is done.", validate_default=True
    )

    @field_validator("completed_at")
    @classmethod
    def _exactly_when_done(cls, day: date | None, info: ValidationInfo) -> date | None:
        is_done = info.data.get("status") == "done"
        if is_done and day is None:
            raise ValueError("On which day was it completed?")
        if day and not is_done:
            raise ValueError("Only a todo that is done has this date. Clear it, or set the status.")
        return day


@dataclass(frozen=True)
class Todos:
    """One owner's todos, as JSON values."""

    store: BaseStore | None
    owner: str

    @property
    def namespace(self) -> tuple[str, str]:
        return "todos", escape(self.owner)

    def by_due_date(self) -> list[dict[str, Any]]:
        found = self.store.search(self.namespace, limit=_ALL) if self.store else []
        # A search is by prefix, and a store may take % for a wildcard.
        own = [item.value for item in found if item.namespace == self.namespace]
        return sorted(own, key=lambda todo: (todo["due_date"], todo["id"]))

    def get(self, todo_id: str) -> dict[str, Any] | None:
        item = self.store.get(self.namespace, todo_id) if self.store else None
        return item.value if item else None

    def put(self, todo: dict[str, Any]) -> None:
        if self.store is None:
            raise RuntimeError("There is nowhere to save: compile the graph with a store.")
        if self.get(todo["id"]) != todo:
            self.store.put(self.namespace, todo["id"], todo)

    def delete(self, todo_id: str) -> None:
        if self.store:
            self.store.delete(self.namespace, todo_id)


def in_words(todo: dict[str, Any]) -> str:
    return f"“{todo['title']}”, due {todo['due_date']}"


def listed(todos: list[dict[str, Any]]) -> str:
    """The todos in a sentence. Those that are done come last, so a cut leaves them out first."""
    shown = sorted(todos, key=lambda todo: todo["status"] == "done")[:_MOST_LISTED]
    entries = [f"{in_words(todo)} ({todo['status']})" for todo in shown]
    if more := len(todos) - len(shown):
        entries.append(f"and {more} more")
    return f"Your todos: {'; '.join(entries)}." if todos else "You have no todos."
