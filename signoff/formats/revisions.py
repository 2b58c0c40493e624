"""An approval with changes that waits for another makes a new proposal, of which the graph knows
nothing. This words that proposal, and turns an answer to it into one to the item that was asked.
"""

import hashlib
import json
import re
from dataclasses import replace
from typing import Any, cast

from signoff.domain.decisions import Decision, applied, call_answers
from signoff.domain.items import ACTIONS, OMIT, Action, CallAnswer, Item
from signoff.domain.json_values import gist, is_same
from signoff.domain.reviews import as_approved
from signoff.errors import InvalidAnswer
from signoff.formats import declared, tool_calls

_OF_CALLS = ("title", "subject", "description", "actions", "data", "schema", "kinds", "calls")
_CORRECTED = re.compile(r"^(edited|corrected|revised|updated|modified|final|new)_")
_APPROVING = ("approve", "edit")


def normalised(item: Item, action: Action, value: Any) -> Any:
    """Only what an answer changes, so that two for the same proposal are equal."""
    if action not in _APPROVING or not value:
        return value if action == "reply" else None
    if len(item.calls) < 2:
        record = declared.record(item) if item.traits.has_declared_answers else item.data
        return _changes(record, value) or None
    answers = []
    for call, answer in zip(item.calls, call_answers(item, value), strict=True):
        if answer["action"] in _APPROVING:
            changes = _changes(call["args"], answer.get("value"))
            answer = {"action": "edit", "value": changes} if changes else {"action": "approve"}
        answers.append(answer)
    return {"calls": answers} if any(each["action"] != "approve" for each in answers) else None


def proposal(decision: Decision) -> dict[str, Any] | None:
    """The fields of its item that are others for the next approver, if any."""
    item, value = decision.item, normalised(decision.item, decision.action, decision.value)
    if decision.action == "reply":  # Each person gives it whole, so only the rules need to know.
        data = _with_reply(item.data, _named(value))
        return None if is_same(data, item.data) else {"data": data}
    if decision.verdict != "approved" or not (value or decision.allowed):
        return None
    identity = json.dumps([item.id, value, decision.allowed], sort_keys=True)
    fields: dict[str, Any] = {"id": hashlib.sha256(identity.encode()).hexdigest()[:24]}
    if not value:
        return fields
    if item.calls:
        return fields | _of_calls(item, value) | {"details": []}
    data = replace(decision, value=value).approved_data
    subject = as_approved(decision).subject if item.traits.subject_leads else gist(data)
    spans = {path: at for path, at in item.spans.items() if path.split(".")[0] not in value}
    fields |= {"data": data, "subject": subject, "spans": spans, "errors": {}, "details": []}
    return fields | {"actions": _with_approve(item.actions)}


def as_asked(shown: Item, action: Action, value: Any, note: str | None) -> tuple[Action, Any]:
    """The answer to the graph's own item. `value` is as it is stored, or None."""
    asked, revision = shown.as_asked, shown.revision
    if revision is None or not revision["value"]:
        return action, value
    if len(asked.calls) > 1:
        return _calls_as_asked(shown, revision["value"]["calls"], action, value, note)
    if action == "reply" and asked.traits.is_conversation:
        raise InvalidAnswer(
            "Words would be read against the proposal before it was changed: edit it."
        )
    if action not in _APPROVING:
        return action, value
    changes = normalised(asked, "edit", revision["value"] | (value or {}))
    if action == "edit" and asked.traits.is_conversation:  # It asks for another look.
        return "edit", changes or value
    return (cast(Action, revision["action"]), changes) if changes else ("approve", None)


def _changes(record: Any, changes: Any) -> dict[str, Any]:
    held = record if isinstance(record, dict) else {}
    return {k: v for k, v in (changes or {}).items() if not is_same(held.get(k, OMIT), v)}


def _with_approve(actions: list[Action]) -> list[Action]:
    return [action for action in ACTIONS if action == "approve" or action in actions]


def _of_calls(item: Item, value: Any) -> dict[str, Any]:
    """Only the calls that would run."""
    answers = call_answers(item, value) or [CallAnswer(action="edit", value=value)]
    calls = [
        call
        | {
            "args": applied(call["args"], answer.get("value")),
            "actions": _with_approve(call["actions"]),
        }
        for call, answer in zip(item.calls, answers, strict=True)
        if answer["action"] in _APPROVING
    ]
    question = tool_calls.question(item.format, calls, [{} for _ in calls], {})
    return {name: getattr(question, name) for name in _OF_CALLS}


def _calls_as_asked(
    shown: Item, earlier: list[CallAnswer], action: Action, value: Any, note: str | None
) -> tuple[Action, Any]:
    asked, given = shown.as_asked, iter(tool_calls.answers(shown, action, value, note))
    if action == "cancel" and "cancel" in asked.actions:
        return "cancel", None
    answers: list[CallAnswer] = []
    for first in earlier:
        if first["action"] not in _APPROVING:
            answers.append(first)
        elif (now := next(given)).action in _APPROVING:
            answers.append({"action": "edit", "value": first.get("value", {}) | now.changes})
        elif now.action == "reply":
            answers.append({"action": "reply", "value": now.words})
        else:
            answers.append({"action": "cancel", "note": now.words})
    whole = normalised(asked, "edit", {"calls": answers})
    return ("edit", whole) if whole else ("approve", None)


def _named(value: Any) -> list[tuple[str, Any]]:
    """Each part of a reply, under the name of the field that it may be the new value of."""
    pairs = value.items() if isinstance(value, dict) else ()
    return [each for k, v in pairs for each in [(_CORRECTED.sub("", k), v), *_named(v)]]


def _with_reply(data: Any, named: list[tuple[str, Any]]) -> Any:
    if not isinstance(data, dict):
        return data
    return {
        key: _with_reply(own, named) if isinstance(own, dict) else _new_value(key, own, named)
        for key, own in data.items()
    }


def _new_value(key: str, own: Any, named: list[tuple[str, Any]]) -> Any:
    """Blank if the reply has several, so that a rule which reads it cannot be evaluated."""
    new = [value for name, value in named if name == key and not is_same(value, own)] or [own]
    return new[0] if all(is_same(value, new[0]) for value in new) else None
