"""Reading a request about todos: what is wanted, and the todo that it describes."""

import re
from datetime import date
from typing import Any, Literal

from signoff.kit import Language, Reading, languages, read_reply

from .dates import find_day, find_due
from .records import LONGEST_TITLE
from .text import LONGEST, ending, fold, has, likeliest, longest, starting

Action = Literal["create", "list", "cancel", "unknown"]

# The first list of patterns that matches decides. So "remind me what is on my list" lists, and
# "remind me to cancel the gym" creates although "cancel my reminder" does not.
_SIGNS: dict[str, Action] = {
    "recall": "list",
    "request": "create",
    "other": "unknown",
    "add": "create",
    "show": "list",
}
_EDGES = " \t\r\n,;:—–，；：、"
_STOPS = ".!?。！？"
_LAST_CLAUSE = re.compile(r"[,;(，；（]\s*+([^,;()，；（）]{1,40}+)[)）]?[.!。]?$")
_QUOTED = re.compile(r'["“«]([^"“”«»]*+)["”»]')


def read_action(text: str, today: date) -> Action:
    first = _first_line(text)
    if read_reply(first).intent == "cancel":
        return "cancel"
    # The speaker's language goes first: the "change" in "oil change" is not the French verb.
    speaker = likeliest(fold(first))
    for tried in ([speaker] if speaker else [], languages("todo")):
        said = [(one, fold(_without(one, "polite", first, 3))) for one in tried]
        for sign, action in _SIGNS.items():
            if any(has(language, sign, words) for language, words in said):
                return action
    # "Call Anna" could be a command to a phone, but "Call Anna on Friday" is a todo.
    if due := find_day(first, today):
        rest = fold(_joined(first[: due.start], first[due.end :]).lstrip(_EDGES))
        if has(due.language, "chore", rest):
            return "create"
    return "unknown"


def read_todo(text: str, today: date, *, is_row: bool = False) -> Reading:
    """The first line gives the title, date and status. Further lines are the description.

    A row of a list keeps its verb, as in "Put the bins out", unless it plainly asks for a todo.
    """
    line = _first_line(text)
    is_literal = is_row and not any(_asks(one, line) for one in languages("todo"))
    offset = text.find(line)
    values: dict[str, Any] = {"description": text[offset + len(line) :].strip()}
    spans = {}
    whole = len(line)
    line, values["status"] = split_status(line)
    if values["status"]:
        spans["status"] = [[offset + len(line) + 1, offset + whole]]
    if (due := find_due(line, today)) and due.day:
        values["due_date"] = due.day.isoformat()
        spans["due_date"] = [[offset + due.start, offset + due.end]]
        # "Prepare tomorrow's talk" needs its day.
        is_needed = starting(due.language, "owns", fold(line), due.end)
        # So does "Move the meeting to Monday".
        if not (is_needed or (is_literal and ending(due.language, "link", fold(line), due.start))):
            line = _joined(line[: due.start], line[due.end :])
    title = line.strip(_EDGES) if is_literal else _title(line)
    if len(title) > LONGEST_TITLE:
        values["description"] = text.strip()
    elif title:
        values["title"] = title
        if (start := text.find(title)) >= 0:
            spans["title"] = [[start, start + len(title)]]
    return Reading({name: value for name, value in values.items() if value}, spans=spans)


def read_status(words: str) -> str | None:
    """The status, if that is all that `words` say."""
    words = fold(words[:LONGEST].strip(_EDGES + ".!。！")).lower()
    for language in languages("todo"):
        if match := longest(pattern.fullmatch(words) for pattern in language.patterns("status")):
            return language.words("status").get(match["status"])
    return None


def split_status(words: str) -> tuple[str, str | None]:
    """The words before a last clause such as ", in progress", and the status that it gives."""
    clause = _LAST_CLAUSE.search(words)
    status = read_status(clause[1]) if clause else None
    return (words[: clause.start()] if clause and status else words), status


def has_opening(text: str) -> bool:
    """Whether it opens with a known phrase such as "remind me", so that the rest is the title."""
    line = fold(_first_line(text))
    return any(
        starting(one, "opening", _without(one, "polite", line, 3)) for one in languages("todo")
    )


def aliases() -> dict[str, str]:
    return {word: name for one in languages("todo") for word, name in one.words("field").items()}


def _asks(language: Language, line: str) -> bool:
    return bool(starting(language, "request", fold(_without(language, "polite", line, 3))))


def _first_line(text: str) -> str:
    return text.strip()[:LONGEST].partition("\n")[0].rstrip()


def _joined(left: str, right: str) -> str:
    gap = " " if left[-1:].isspace() or right[:1].isspace() else ""
    right = right.lstrip()
    return left.rstrip(_EDGES) + ("" if right[:1] in _EDGES + _STOPS else gap) + right


def _title(line: str) -> str:
    """What is left of a request without its asking, in the language that explains the most."""
    title = min((_bare(language, line) for language in languages("todo")), key=len)
    quoted = _QUOTED.fullmatch(title)
    return quoted[1].strip() if quoted else title


def _bare(language: Language, line: str) -> str:
    asked = _without(language, "polite", line.rstrip(_EDGES + _STOPS), 3)
    words = _without(language, "opening", asked)
    clock = ""
    if words != asked:
        # A todo has no time of day, so one that leads moves to the title's end.
        rest = _without(language, "clock", words)
        clock = words[: len(words) - len(rest)].strip(_EDGES)
        words = _without(language, "link", _without(language, "polite", rest))
    for _ in range(3):
        if closing := ending(language, "closing", fold(words), len(words)):
            words = words[: closing.start()].rstrip(_EDGES)
    return f"{words} {clock}".strip() if words else ""


def _without(language: Language, name: str, words: str, times: int = 1) -> str:
    for _ in range(times):
        words = words.lstrip(_EDGES)
        if match := starting(language, name, fold(words)):
            words = words[match.end() :]
    return words.lstrip(_EDGES)
