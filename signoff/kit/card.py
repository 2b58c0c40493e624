"""Signoff's own interrupt format: the card that goes out, and the answer that comes back."""

import hashlib
import json
from collections.abc import Mapping
from textwrap import shorten
from typing import Any, NotRequired, TypedDict

from signoff.kit.form import Form
from signoff.kit.hooks import Data, Reading
from signoff.kit.parsing.replies import Intent, read_reply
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


class Answer(TypedDict):
    """A resume value as the rules read it, in JSON values. `Clerk.revise` carries it out."""

    intent: Intent
    changes: Data
    """From the form. An approval that has changes stands only once they are checked."""
    words: str | None
    """The whole of a reply that neither approves nor cancels."""
    cancel_words: NotRequired[str]
    """The reply, if it was words that cancelled. They may be about less than Cancel is."""
    edit_target: str | None
    edit_instructions: str | None
    note: str | None
    notice: str | None
    """What to tell the reviewer when the card is shown again."""


def answer_of(intent: Intent, note: str | None = None, notice: str | None = None) -> Answer:
    return Answer(
        intent=intent,
        changes={},
        words=None,
        edit_target=None,
        edit_instructions=None,
        note=note,
        notice=notice,
    )


def read_answer(value: Any, data: Data, errors: Mapping[str, str], form: Form) -> Answer:
    """Never raises: LangGraph would keep the answer, and hand it to every later attempt."""
    if isinstance(value, str):
        value = {"action": "reply", "value": value}
    if not _is_well_formed(value):
        return answer_of("unclear", notice=NOT_UNDERSTOOD)
    answer = _read_action(value["action"], value.get("value"), value.get("note"), data, form)
    if value.get("digest") not in (None, digest(data)):
        if answer["intent"] != "approve":
            return answer | {"words": None}  # Or a model might yet read them as an approval.
        # The approval is void, but changes that came with it are not dropped.
        return answer | {
            "intent": "edit" if answer["changes"] else "unclear",
            "notice": OUT_OF_DATE,
        }
    if answer["intent"] == "approve" and errors and not answer["changes"]:
        return answer_of("unclear", notice=HAS_ERRORS)
    return answer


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
        return answer_of("cancel", note)
    if action == "reply" and isinstance(value, str):
        reply = read_reply(value, form.names)
        if reply.intent == "cancel":
            return answer_of("cancel", note) | {"cancel_words": value}
        return answer_of(reply.intent, note) | {
            "words": value if reply.intent in ("edit", "unclear") else None,
            "edit_target": reply.edit_target,
            "edit_instructions": reply.edit_instructions,
            "notice": NOT_UNDERSTOOD if reply.intent == "unclear" else None,
        }
    if action not in ("approve", "edit") or not isinstance(value, dict | None):
        return answer_of("unclear", notice=NOT_UNDERSTOOD)
    changes = {
        name: None if isinstance(new, str) and is_blank(new) else new
        for name, new in (value or {}).items()
        if name not in data or new != data[name]
    }
    if fault := _fault(changes, form):
        return answer_of("unclear", notice=f"{fault}, so nothing was changed.")
    return {**answer_of(action, note), "changes": changes}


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
    same = all(_is_same(value, sent.get(name)) for name, value in checked.items())
    return None if same else ADJUSTED


def _is_same(checked: Any, sent: Any) -> bool:
    """A blank is the same as a field that was left out, in a row too."""
    if isinstance(checked, dict) and isinstance(sent, dict):
        shared = all(_is_same(value, sent.get(name)) for name, value in checked.items())
        return shared and sent.keys() <= checked.keys()
    if isinstance(checked, list) and isinstance(sent, list):
        return len(checked) == len(sent) and all(map(_is_same, checked, sent))
    return bool(checked == sent) or (is_blank(checked) and is_blank(sent))


def _quote(words: str) -> str:
    return f"“{shorten(words[:200], 80, placeholder='…')}”"
