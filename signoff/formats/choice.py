"""A mapping that offers `options`, or a "confirmation". Each option is sent as a word, unless
the node's code reads it in another form.

`{"type": "confirmation"}` alone offers nothing. It has approve, edit or cancel only where its node
tests for that word, and is otherwise answered like a plain question.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from signoff.domain.items import Action, Question
from signoff.domain.json_values import as_text, json_text
from signoff.domain.limits import check_text
from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_changes
from signoff.formats.prompts import split_prompt

NAME = "choice"
ACTIONS: tuple[Action, ...] = ("approve", "edit", "cancel")


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question | None:
    if not isinstance(payload, dict):
        return None
    options = payload.get("options")
    if not (isinstance(options, list) and options and all(isinstance(o, str) for o in options)):
        if payload.get("type") != "confirmation" or options or "signoff" in payload:
            return None
        options = []
    title, description, rest = split_prompt(payload)
    rest.pop("options", None)
    if rest.get("type") == "confirmation":
        del rest["type"]
    if "data" in rest:
        data, beside = rest.pop("data"), rest
    else:
        data, beside = rest or None, {}
    # Whatever else the graph sent is part of what the reviewer must see.
    remarks = [f"{key}: {as_text(value)}" for key, value in beside.items() if value is not None]
    question = Question(
        format=NAME,
        title=title,
        description="\n\n".join(filter(None, [description, *remarks])) or None,
        actions=["reply"],
        data=data,
    )
    return offering(question, {option: option for option in options}, can_edit=True)


def offering(question: Question, sent: Mapping[str, Any], *, can_edit: bool) -> Question:
    """`sent` has what the graph gets for each option. An edit goes to it as a sentence."""
    actions = [action for action in ACTIONS if can_edit or action != "edit"]
    named = {option.casefold(): option for option in sent if option.casefold() in actions}
    wire = {key: value for key, value in question.wire.items() if key not in ACTIONS}
    if translated := {option: value for option, value in sent.items() if value != option}:
        wire["sent"] = translated
    return replace(
        question,
        actions=[*(action for action in actions if action in named), "reply"],
        options=[option for option in sent if option.casefold() not in named],
        wire=wire | {action: sent[option] for action, option in named.items()},
    )


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    if action == "reply":
        if not question.choices and (question.options or len(question.actions) > 1):
            check_text(value, "The reply", fault=InvalidAnswer)
        return question.wire.get("sent", {}).get(value, value) if isinstance(value, str) else value
    has_fields = isinstance(question.data, dict) and question.data
    if value in (None, {}) and not (action == "edit" and has_fields):
        return question.wire[action]
    if "edit" not in question.actions:
        raise InvalidAnswer("This item cannot be changed: approve it as it is, or reply in words.")
    steps = [
        f"clear {name}" if new is None else f"change {name} to {json_text(new)}"
        for name, new in check_changes(question.data, question.schema, value).items()
    ]
    return f"{question.wire['edit']}: {'; '.join(steps)}"
