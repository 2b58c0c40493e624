"""The agent's tools. Those in `READS` run freely, and those in `CHANGES` only after approval."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from signoff.kit import Case, Clerk, Reading

from ..career.records import job_name, new_id, trail_name
from ..career.story import Story
from ..todos import answers
from ..todos.records import Todos, in_words, listed
from ..todos.requests import aliases
from .calculator import Refusal, calculate

Data = dict[str, Any]
NO_SUCH_TODO = "There is no such todo."


@dataclass(frozen=True)
class Result:
    words: str
    """For a person."""
    for_model: str | None = None
    """If a model needs something other than the words."""
    failed: bool = False


@dataclass(frozen=True)
class Change:
    """A tool that changes something. `case.data` holds a call's arguments."""

    title: str
    clerk: Clerk
    preset: Callable[[Case], Data]
    """Arguments that the model need not give. They are fixed before review."""
    subject: Callable[[Case], str | None]
    """The todo in words, or None if there is no such todo."""
    run: Callable[[Case], Result]
    """It runs again after a crash, and then changes nothing more."""


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _todos(case: Case) -> Todos:
    return Todos(case.store, case.owner)


def _calculate(case: Case) -> Result:
    expression = str(case.data.get("expression", ""))
    try:
        value = calculate(expression)
    except Refusal as refusal:
        return Result(str(refusal), failed=True)
    return Result(f"{expression} = {value}", value)


def _list_todos(case: Case) -> Result:
    todos = _todos(case).by_due_date()
    return Result(listed(todos), as_json(todos))


def _read_story(case: Case) -> Result:
    story = Story.load(case)
    jobs, trails = map(job_name, story.contexts), map(trail_name, story.trails)
    words = f"Jobs: {', then '.join(jobs) or 'none'}. Learning: {', '.join(trails) or 'none'}."
    return Result(words, as_json(asdict(story)))


def _add(case: Case) -> Result:
    _todos(case).put(case.data)
    return Result(f"Added {in_words(case.data)}.")


def _complete(case: Case) -> Result:
    if not (todo := _todos(case).get(case.data["todo_id"])):
        return Result("That todo was deleted in the meantime, so nothing changed.", failed=True)
    _todos(case).put(todo | {"status": "done", "completed_at": case.data["completed_at"]})
    return Result(f"Completed “{todo['title']}” on {case.data['completed_at']}.")


def _delete(case: Case) -> Result:
    _todos(case).delete(case.data["todo_id"])
    return Result("The todo is deleted.")


class Deletion(BaseModel):
    todo_id: str = Field(title="Todo", description="Its id, or its title if no other has it.")


class Completion(Deletion):
    completed_at: date = Field(json_schema_extra={"question": "On which day was it completed?"})


def _saved_subject(case: Case) -> str | None:
    todo = _todos(case).get(str(case.data["todo_id"]))
    return in_words(todo) if todo else None


def _normalise(case: Case) -> Data:
    """A title stands for its todo's id, since a reviewer does not know ids."""
    wanted = str(case.data["todo_id"]).casefold()
    named = [todo for todo in _todos(case).by_due_date() if todo["title"].casefold() == wanted]
    return answers.spell_days(case) | ({"todo_id": named[0]["id"]} if len(named) == 1 else {})


def _edit(words: str, field: str | None, case: Case) -> Reading:
    if "completed_at" not in case.data or field == "todo_id":
        return Reading()
    found = answers.edit_day(words, "completed_at", case)
    return Reading() if found.unread and not field else found


_NAMES = {word: "completed_at" for word, name in aliases().items() if name in answers.DAYS}

READS: dict[str, Callable[[Case], Result]] = {
    "calculator": _calculate,
    "list_todos": _list_todos,
    "read_story": _read_story,
}
CHANGES = {
    "add_todo": Change(
        "Add a todo",
        answers.clerk,
        preset=lambda case: {"id": new_id("todo")},
        subject=lambda case: str(case.data["title"] or ""),
        run=_add,
    ),
    "complete_todo": Change(
        "Complete a todo",
        Clerk(Completion, aliases=_NAMES, edit=_edit, normalise=_normalise),
        preset=lambda case: {"completed_at": str(case.today)},
        subject=_saved_subject,
        run=_complete,
    ),
    "delete_todo": Change(
        "Delete a todo",
        Clerk(Deletion, normalise=_normalise),
        preset=lambda case: {},
        subject=_saved_subject,
        run=_delete,
    ),
}


def _offer(name: str, about: str, required: list[str], **arguments: str) -> Data:
    properties = {key: {"type": "string", "description": text} for key, text in arguments.items()}
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": about, "parameters": parameters}


_ID = "The todo's id, from list_todos."
OFFERED = [
    _offer(
        "calculator",
        "Work out arithmetic.",
        ["expression"],
        expression="Numbers, brackets and + - * / // % **.",
    ),
    _offer("list_todos", "Read the user's todos, by due date.", []),
    _offer("read_story", "Read the user's career: jobs, oldest first, and learning plans.", []),
    _offer(
        "add_todo",
        "Add a todo.",
        ["title"],
        title="What is to be done, in the user's language.",
        due_date="YYYY-MM-DD. Leave it out if the user names no day.",
        description="Further details, if any.",
    ),
    _offer(
        "complete_todo",
        "Mark a todo as done.",
        ["todo_id"],
        todo_id=_ID,
        completed_at="YYYY-MM-DD. Leave it out for today.",
    ),
    _offer("delete_todo", "Delete a todo.", ["todo_id"], todo_id=_ID),
]
"""The tools as a model is told of them."""
