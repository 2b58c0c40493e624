"""Interrupt formats. Each turns a payload into a question, and a decision into a resume value.

They are pure functions of JSON values. A format's `read` returns None for a payload of another
shape, and its `answer` raises `InvalidAnswer` for a decision that the graph could not take.
"""

from typing import Any, Protocol

from signoff.errors import InvalidAnswer
from signoff.formats import choice, own, plain
from signoff.items import Action, Question, Verdict
from signoff.limits import check_json, check_text
from signoff.values import one_line


class Format(Protocol):
    NAME: str

    def read(self, payload: Any) -> Question | None: ...

    def answer(self, question: Question, action: Action, value: Any, note: str | None) -> Any: ...


# In order of detection. The last one takes anything.
FORMATS: dict[str, Format] = {own.NAME: own, choice.NAME: choice, plain.NAME: plain}


def read(payload: Any) -> Question:
    return next(question for format in FORMATS.values() if (question := format.read(payload)))


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    """The resume value for a decision. `value` is `...` if none was given."""
    if action not in question.actions:
        allowed = ", ".join(question.actions)
        raise InvalidAnswer(f"This item takes {allowed}, not {one_line(str(action), 40)!r}.")
    if note is not None:
        check_text(note, "The note", fault=InvalidAnswer)
    if value is not ...:
        value = check_json(value, "The answer", InvalidAnswer)
    elif action == "reply":
        raise InvalidAnswer("A reply needs a value.")
    else:
        value = None
    if action == "cancel" and value is not None:
        raise InvalidAnswer("Cancel takes no value: give the reason as the note.")
    return FORMATS[question.format].answer(question, action, value, note)


def verdict(question: Question, action: Action, value: Any) -> Verdict:
    """What an answer that `answer` has accepted amounts to."""
    intent: str = action
    if question.format == own.NAME:
        from signoff.kit.replies import read_reply  # What the graph will read it with.

        intent = read_reply(value).intent if action == "reply" else action
        if intent not in ("approve", "cancel"):
            return "revised"
    return "cancelled" if intent == "cancel" else "answered" if intent == "reply" else "approved"
