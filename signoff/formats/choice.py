"""A mapping that offers `options`, or a "confirmation". Its graph expects a string."""

import json
from typing import Any

from signoff.errors import InvalidAnswer
from signoff.formats.fields import check_changes
from signoff.formats.plain import split_prompt
from signoff.items import Action, Question
from signoff.limits import check_text

NAME = "choice"
_ACTIONS: tuple[Action, ...] = ("approve", "edit", "cancel")


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question | None:
    if not isinstance(payload, dict):
        return None
    options = payload.get("options")
    if not (isinstance(options, list) and options and all(isinstance(o, str) for o in options)):
        if payload.get("type") != "confirmation" or options or "signoff" in payload:
            return None
        options = list(_ACTIONS)
    # The graph gets each word back as it spelt it.
    words = {option.casefold(): option for option in options if option.casefold() in _ACTIONS}
    title, description, rest = split_prompt(payload)
    rest.pop("options", None)
    if rest.get("type") == "confirmation":
        del rest["type"]
    if "data" in rest:
        data, beside = rest.pop("data"), rest
    else:
        data, beside = rest or None, {}
    # Whatever else the graph sent is part of what the reviewer must see.
    remarks = [f"{key}: {_quoted(value)}" for key, value in beside.items() if value is not None]
    return Question(
        format=NAME,
        title=title,
        description="\n\n".join(filter(None, [description, *remarks])) or None,
        actions=[*(action for action in _ACTIONS if action in words), "reply"],
        data=data,
        options=[option for option in options if option.casefold() not in words],
        wire=words,
    )


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    if action == "reply":
        return check_text(value, "The reply", fault=InvalidAnswer)
    has_fields = isinstance(question.data, dict) and question.data
    if value in (None, {}) and not (action == "edit" and has_fields):
        return question.wire[action]
    if "edit" not in question.actions:
        raise InvalidAnswer("This item cannot be changed: approve it as it is, or reply in words.")
    steps = [
        f"clear {name}" if new is None else f"change {name} to {_quoted(new)}"
        for name, new in check_changes(question.data, question.schema, value).items()
    ]
    return f"{question.wire['edit']}: {'; '.join(steps)}"


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
