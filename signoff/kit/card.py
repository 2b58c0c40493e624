"""Signoff's own interrupt format: the card that goes out, and the answer that comes back."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any

from signoff.kit.form import Form
from signoff.kit.hooks import Data, Reading
from signoff.kit.replies import Intent, read_reply
from signoff.kit.values import is_blank, is_json

NOT_UNDERSTOOD = "That was not clear, so nothing was done. Approve, cancel, or say what to change."
OUT_OF_DATE = "The proposal changed after you saw it, so it is not approved. Please look again."
HAS_ERRORS = "This cannot be approved until the marked fields are put right."
ADJUSTED = "Your changes were adjusted, so they are not approved yet. Please look again."


def card(data: Data, form: Form, **details: Any) -> dict[str, Any]:
    """The interrupt's value. Details that are empty are left out."""
    return {
        "signoff": 1,
        "type": "confirmation",
        "data": data,
        "options": ["approve", "edit", "cancel"],
        "phase": "reviewing",
        "schema": form.schema,
        "digest": digest(data),
        **{key: value for key, value in details.items() if value},
    }


def digest(data: Data) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Answer:
    """What to do about a resume value."""

    intent: Intent
    changes: Data = field(default_factory=dict)
    edit_target: str | None = None
    edit_instructions: str | None = None
    note: str | None = None
    notice: str | None = None
    """What to tell the reviewer when the card is shown again."""


def read_answer(value: Any, data: Data, errors: Mapping[str, str], form: Form) -> Answer:
    """Never raises: LangGraph would keep the answer, and hand it to every later attempt."""
    if isinstance(value, str):
        value = {"action": "reply", "value": value}
    if not _is_well_formed(value):
        return Answer("unclear", notice=NOT_UNDERSTOOD)
    answer = _read_action(value["action"], value.get("value"), value.get("note"), data, form)
    if answer.intent != "approve":
        return answer
    if value.get("digest") not in (None, digest(data)):
        # The approval is void, but changes that came with it are not dropped.
        return Answer("edit" if answer.changes else "unclear", answer.changes, notice=OUT_OF_DATE)
    return Answer("unclear", notice=HAS_ERRORS) if errors and not answer.changes else answer


def _is_well_formed(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and is_json(value)
        # An unknown key may hold a change, which an approval must not leave behind.
        and {"action"} <= value.keys() <= {"action", "value", "note", "digest"}
        and isinstance(value.get("note"), str | None)
    )


def _read_action(action: Any, value: Any, note: str | None, data: Data, form: Form) -> Answer:
    if action == "cancel":
        return Answer("cancel", note=note)
    if action == "reply" and isinstance(value, str):
        reply = read_reply(value, form.names)
        if reply.intent == "unclear":
            return Answer("unclear", notice=NOT_UNDERSTOOD)
        return Answer(reply.intent, {}, reply.edit_target, reply.edit_instructions, note)
    if action not in ("approve", "edit") or not isinstance(value, dict | None):
        return Answer("unclear", notice=NOT_UNDERSTOOD)
    changes = {
        name: None if isinstance(new, str) and is_blank(new) else new
        for name, new in (value or {}).items()
        if name not in data or new != data[name]
    }
    if fault := _fault(changes, form):
        return Answer("unclear", notice=f"{fault}, so nothing was changed.")
    return Answer(action, changes, note=note)


def _fault(changes: Data, form: Form) -> str | None:
    for name, value in changes.items():
        if name not in form.shapes:
            return f"There is no field {_quote(name)}"
        if name not in form.editable:
            return f"{form.title(name)} is fixed"
        if not form.fits(name, value):
            return f"{form.title(name)} cannot hold {_quote(str(value))}"
    return None


def edit_notice(edit: Reading, data: Data) -> str | None:
    """What the reviewer should know about an edit to `data`, if it did less than they asked."""
    changed = any(value != data.get(name) for name, value in edit.values.items())
    if edit.unread:
        rest = "The rest was changed." if changed else "Try the form, or “set FIELD to VALUE”."
        return f"Could not apply {_quote('; '.join(edit.unread))}. {rest}"
    return None if changed else "That changed nothing. Say what should be different."


def approval_notice(sent: Data, checked: Data, errors: Mapping[str, str]) -> str | None:
    """Why an approval with changes does not stand, or None if it does."""
    if errors:
        return HAS_ERRORS
    same = all(
        value == sent.get(name) or (is_blank(value) and is_blank(sent.get(name)))
        for name, value in checked.items()
    )
    return None if same else ADJUSTED


def _quote(words: str) -> str:
    return f"“{shorten(words[:200], 80, placeholder='…')}”"
