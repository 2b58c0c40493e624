"""Reading a todo, and what a reviewer says about one: the todo's rules for the kit's clerk."""

from contextlib import suppress
from datetime import date
from typing import Any

from signoff.kit import Answer, Case, Clerk, Reading, current_model, languages, read_reply

from .dates import Mention, find_day, find_move
from .records import Todo
from .requests import aliases, has_opening, read_status, read_todo, split_status
from .text import LONGEST

DAYS = ("due_date", "completed_at")
_MOST_FILLERS = 3


def pending_field(data: dict[str, Any]) -> str | None:
    """The field that a reply in words answers."""
    wanted = ["title", "due_date", *(["completed_at"] if data["status"] == "done" else [])]
    return next((name for name in wanted if not data[name]), None)


def read_whole(answer: Answer, case: Case, source: str = "") -> Reading | None:
    """The changes in a reply that is just a title, a day or a status.

    The clerk reads an edit clause by clause, which would cut "Friday, 6 July" in two.
    """
    words = answer["words"]
    if not words or len(words) > LONGEST:
        return None
    field, gist = pending_field(case.data), answer["edit_instructions"] or words
    if status := read_status(words) or read_status(gist):
        changes = _with_status(status)
    elif field == "title":
        is_title = answer["intent"] == "edit" and not _sets_a_field(answer, gist)
        changes = read_todo(words, case.today).values if is_title else {}
    else:
        changes = _read_day(words, field, case, source)
    return Reading(changes) if changes else None


def _sets_a_field(answer: Answer, words: str) -> bool:
    """As "the due date is Friday" does, and "pick a name" does not."""
    commands = (pattern for language in languages() for pattern in language.patterns("set"))
    return bool(answer["edit_target"]) and any(pattern.fullmatch(words) for pattern in commands)


def _read_day(words: str, asked: str | None, case: Case, source: str) -> dict[str, Any]:
    field = asked or "due_date"
    words, status = split_status(words)
    others = {word: name for word, name in clerk.form.names.items() if name != field}
    found = _new_day(words, field, case, source)
    if not found or read_reply(words, others).edit_target:
        return {}
    # Unasked, the other words may be another change, which must not be dropped unsaid.
    if not asked and len((words[: found.start] + words[found.end :]).split()) > _MOST_FILLERS:
        return {}
    return (_with_status(status) if status else {}) | {field: str(found.day)}


def _new_day(words: str, field: str, case: Case, source: str = "") -> Mention | None:
    # The field may be blank or invalid, and a move may leave the calendar.
    with suppress(ValueError, OverflowError):
        if moved := find_move(words, date.fromisoformat(str(case.data.get(field)))):
            return moved
    return find_day(words, case.today, past=field == "completed_at", context=source)


def _with_status(status: str) -> dict[str, Any]:
    return {"status": status} | ({} if status == "done" else {"completed_at": None})


def _extract(text: str, case: Case) -> Reading:
    reading = read_todo(text, case.today)
    if current_model() and not has_opening(text):
        # The title would be the whole sentence, and a model does better.
        reading.values.pop("title", None)
        reading.spans.pop("title", None)
    return reading


def _extract_row(text: str, case: Case) -> Reading:
    return read_todo(text, case.today, is_row=True)


def edit_day(words: str, field: str, case: Case) -> Reading:
    """A new day for `field`. Words that name none leave it as it is, and are reported."""
    if found := _new_day(words, field, case):
        return Reading({field: str(found.day)})
    return Reading({field: case.data[field]}, unread=[words])


def _edit(words: str, field: str | None, case: Case) -> Reading:
    if field in (None, "status") and (status := read_status(words)):
        return Reading(_with_status(status))
    if field is None:
        is_completion = pending_field(case.data) == "completed_at"
        found = edit_day(words, "completed_at" if is_completion else "due_date", case)
        return Reading() if found.unread else found
    if field not in DAYS:
        return Reading()
    found = edit_day(words, field, case)
    if field == "completed_at" and not found.unread:
        found.values["status"] = "done"
    return found


def spell_days(case: Case) -> dict[str, Any]:
    """A label or a model may give a day in words. One that cannot be read is asked for."""
    return {
        name: _iso(case.data[name], name, case.today)
        for name in DAYS
        if isinstance(case.data.get(name), str)
    }


def _iso(words: str, field: str, today: date) -> str | None:
    with suppress(ValueError):
        return str(date.fromisoformat(words))
    found = find_day(words, today, past=field == "completed_at")
    return str(found.day) if found else None


clerk = Clerk(Todo, aliases=aliases(), extract=_extract, edit=_edit, normalise=spell_days)
row_clerk = Clerk(Todo, aliases=aliases(), extract=_extract_row)
