"""A tool call's arguments as a form. What it shows is sent, and leaving one out is a choice."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from signoff.domain.items import OMIT
from signoff.errors import InvalidAnswer
from signoff.ui.base import readable, wording
from signoff.ui.fields import building, read_values
from signoff.ui.fields.fields import Field
from signoff.ui.fields.schemas import resolve

LEAVE_OUT = "(leave out)"
"""The name of the field that lists the arguments to leave out."""

Call = Mapping[str, Any]


def fields_of(call: Call) -> list[Field]:
    found = building.fields_of(call["args"], call["schema"], call.get("kinds"))
    return [
        replace(field, keeps_type=True)
        if field.name in call["args"] or field.required or field.is_cell
        else replace(field, keeps_type=True, hint=_absent(call, field.name))
        for field in found
    ]


def leaving_out(call: Call) -> list[Field]:
    """Its field, if any argument can be. It goes last in a form, as drafts count positions."""
    required = (call["schema"] or {}).get("required") or ()
    shown = {field.name for field in fields_of(call)}
    names = [name for name in call["args"] if name in shown and name not in required]
    if not names or "edit" not in call["actions"]:
        return []
    return [Field((LEAVE_OUT,), "Leave out", "many", None, names)]


def changes(call: Call, held: Sequence[tuple[Field, Any]]) -> dict[str, Any]:
    changed = read_values.changes(call["args"], held)
    for name in changed.pop(LEAVE_OUT, ()):
        if changed.get(name) not in readable.BLANK:
            fault = "You changed this and also chose to leave it out. Do only one of them."
            raise InvalidAnswer(f"{wording.field_name(name)}: {fault}", {name: fault})
        changed[name] = OMIT
    return changed


def _absent(call: Call, name: str) -> str:
    """A blank box must not hide the default that the tool will use."""
    root = call["schema"] or {}
    member = resolve(root.get("properties", {}).get(name), root)[0]
    if member.get("default") is None:
        return "Left out"
    return f"Left out, so {json.dumps(member['default'], ensure_ascii=False)}"
