"""Interrupt formats. Each turns a payload into a question, and a decision into a resume value.

They are pure functions of JSON values. A format's `read` returns None for a payload of another
shape, and its `answer` raises `InvalidAnswer` for a decision that the graph could not take.
"""

from dataclasses import replace
from typing import Any, TypeVar

from signoff.domain import yes_no
from signoff.domain.decisions import Decision, call_answers
from signoff.domain.items import Action, Hold, Item, Question, Verdict
from signoff.domain.limits import check_json, check_text
from signoff.domain.reviews import differences
from signoff.domain.words import one_line
from signoff.errors import InvalidAnswer
from signoff.formats import agent_inbox, breakpoint, choice, declared, kit, middleware, plain, typed

Q = TypeVar("Q", bound=Question)

# In order of detection. The last one takes anything.
_READERS = (kit.read, middleware.read, agent_inbox.read, typed.read, choice.read, plain.read)
_ANSWERERS = {
    format.NAME: format.answer
    for format in (kit, middleware, agent_inbox, typed, choice, plain, breakpoint)
}
_RESTORERS = {format.NAME: format.with_real_values for format in (kit, middleware, agent_inbox)}


def read(payload: Any, response_schema: dict[str, Any] | None = None) -> Question:
    return next(question for read in _READERS if (question := read(payload, response_schema)))


def held(question: Q, cause: Hold, sentence: str) -> Q:
    """A held question takes no decision. One that is only too large can still be cancelled."""

    def left(actions: list[Action]) -> list[Action]:
        return [action for action in actions if action == "cancel" and cause == "size"]

    return replace(
        question,
        actions=left(question.actions),
        calls=[call | {"actions": left(call["actions"])} for call in question.calls],
        held=sentence,
        held_for=cause,
    )


def with_real_values(
    question: Question, answer: Any, payload: Any, decision: Decision | None = None
) -> Any:
    """The answer with the graph's own objects from `payload`, in place of their JSON copies."""
    if decision and decision.item.format == declared.NAME:
        action = declared.used(decision.action, decision.value)
        return declared.with_real_values(decision.item, action, answer, payload)
    if question.format in (plain.NAME, choice.NAME):
        return plain.with_real_values(question, answer, payload)
    restore = _RESTORERS.get(question.format)
    return restore(answer, payload) if restore else answer


def answer(question: Question, action: Action, value: Any, note: str | None, by: str = "") -> Any:
    """The resume value for a decision. `value` is `...` if none was given."""
    if action not in question.actions:
        if question.held:
            raise InvalidAnswer(question.held)
        allowed = ", ".join(question.actions) or "no answer"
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
    if question.format == declared.NAME:
        return declared.answer(question, action, value, note, by)
    return _ANSWERERS[question.format](question, action, value, note)


def to_show(question: Q) -> Q:
    """With the fields that a reviewer is shown and may change as its `data`."""
    return declared.to_show(question) if question.format == declared.NAME else question


def beside(question: Question) -> Any:
    """What the payload holds besides its words and its proposal, or None."""
    return declared.beside(question) if question.format == declared.NAME else question.beside


def to_store(question: Question, value: Any) -> Any:
    """A decision's value, with a change to a single value as that of a named field."""
    return declared.changes(question, value) if question.format == declared.NAME else value


def verdict(question: Question, action: Action, value: Any) -> Verdict:
    """What an answer that `answer` has accepted amounts to."""
    if question.format == kit.NAME:
        return kit.verdict(action, value)
    if action == "reply" and value in question.options:
        says = yes_no.polarity(value)
        return "answered" if says is None else "approved" if says else "cancelled"
    given = {each["action"] for each in call_answers(question, value)} or {action}
    if given & {"approve", "edit"}:
        return "approved"
    return "answered" if "reply" in given else "cancelled"


def corrections(item: Item, action: Action, value: Any) -> list[str]:
    """The fields that an answer changes. Of several calls, those of their arguments."""
    if item.format == declared.NAME:
        return differences(declared.record(item), value)
    if not (by_call := call_answers(item, value)):
        return [] if action == "reply" else differences(item.data, value)
    pairs = zip(item.calls, by_call, strict=True)
    changed = (differences(call["args"], answer.get("value")) for call, answer in pairs)
    return list(dict.fromkeys(name for names in changed for name in names))
