"""What the formats for tool calls share: one item for a request, and one answer for each call."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from signoff.domain.decisions import applied
from signoff.domain.items import ACTIONS, Action, Question, ToolCall
from signoff.domain.json_values import gist, kinds_in
from signoff.domain.limits import check_text
from signoff.domain.words import humanize, one_line
from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_changes
from signoff.formats.merging import merge


@dataclass(frozen=True)
class Answer:
    """What to do about one call. It is an edit only if `changes` has something."""

    call: ToolCall
    action: Action
    changes: dict[str, Any]
    words: str | None

    @property
    def args(self) -> dict[str, Any]:
        return applied(self.call["args"], self.changes)


def call(
    name: str,
    args: dict[str, Any],
    allowed: set[Action],
    description: str | None,
    schema: dict[str, Any] | None = None,
) -> ToolCall:
    actions = [action for action in ACTIONS if action in allowed]
    return {
        "name": name,
        "args": args,
        "actions": actions,
        "description": description,
        "schema": schema,
        "kinds": kinds_in(args),
    }


def unknown_in(*parts: BaseModel) -> dict[str, Any]:
    """What the parts of a request hold besides what the format says. No key hides another."""
    found: dict[str, Any] = {}
    for part in parts:
        for key, value in (part.model_extra or {}).items():
            while key in found:
                key += "'"
            found[key] = value
    return found


def question(
    format: str, calls: list[ToolCall], unknown: list[dict[str, Any]], beside: dict[str, Any]
) -> Question:
    """`unknown` is what came with each call, and `beside` what came with all of them."""
    of_calls = {f"Call {number}": each for number, each in enumerate(unknown, 1) if each}
    rest = [part for part in (beside, unknown[0] if len(calls) == 1 else of_calls) if part]
    extra = rest[0] if len(rest) == 1 else rest or None
    if len(calls) == 1:
        (only,) = calls
        return Question(
            format=format,
            title=one_line(humanize(only["name"])),
            subject=gist(only["args"]),
            description=only["description"],
            actions=only["actions"],
            data=only["args"],
            schema=only["schema"],
            kinds=only["kinds"],
            beside=extra,
            calls=calls,
        )
    for_all = [a for a in ("approve", "cancel") if all(a in each["actions"] for each in calls)]
    return Question(
        format=format,
        title=f"{len(calls)} tool calls",
        subject=one_line(", ".join(humanize(each["name"]) for each in calls)),
        actions=[action for action in ACTIONS if action in ("edit", *for_all)],
        data={"calls": [{"name": each["name"], "args": each["args"]} for each in calls]},
        beside=extra,
        calls=calls,
    )


def answers(question: Question, action: Action, value: Any, note: str | None) -> list[Answer]:
    if len(question.calls) == 1 or (action != "edit" and value in (None, {})):
        return [_answer(each, action, value, note) for each in question.calls]
    given = value.get("calls") if isinstance(value, dict) and len(value) == 1 else None
    if not isinstance(given, list) or len(given) != len(question.calls):
        raise InvalidAnswer(
            f'This item takes {{"calls": [...]}} with one answer for each of its '
            f"{len(question.calls)} calls."
        )
    found = []
    for number, (each, entry) in enumerate(zip(question.calls, given, strict=True), start=1):
        try:
            if not isinstance(entry, dict) or entry.keys() - {"action", "value", "note"}:
                raise InvalidAnswer("Its answer must be a mapping of action, value and note.")
            found.append(
                _answer(each, entry.get("action"), entry.get("value"), entry.get("note") or note)
            )
        except InvalidAnswer as error:
            faults = {f"{number}.{name}": fault for name, fault in error.fields.items()}
            raise InvalidAnswer(f"Call {number}: {error}", faults) from None
    return found


def with_real_args(action: Any, request: Any) -> Any:
    """`action` has `args` as JSON values, and `request` has them as the graph made them."""
    return action | {"args": merge(member(request, "args") or {}, action["args"], "arguments")}


def member(request: Any, name: str) -> Any:
    """A graph may ask with mappings or with objects."""
    return request.get(name) if isinstance(request, Mapping) else getattr(request, name, None)


def _answer(call: ToolCall, action: Any, value: Any, note: Any) -> Answer:
    if action == "approve" and value not in (None, {}):
        action = "edit"
    if action not in call["actions"]:
        allowed = ", ".join(call["actions"]) or "nothing"
        raise InvalidAnswer(f"This call takes {allowed}, not {one_line(str(action), 40)!r}.")
    if action == "edit":
        kinds = call.get("kinds", {})
        changes = check_changes(call["args"], call["schema"], value, kinds, can_omit=True)
        return Answer(call, action, changes, None)
    if action == "reply":
        return Answer(call, action, {}, check_text(value, "The reply", fault=InvalidAnswer))
    if value not in (None, {}):
        raise InvalidAnswer("Cancel takes no value: give the reason as the note.")
    return Answer(call, action, {}, note and check_text(note, "The note", fault=InvalidAnswer))
