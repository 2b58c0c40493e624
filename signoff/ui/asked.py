"""A typed question: the form for its answer's schema, and the answer that the form holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from signoff.errors import InvalidAnswer
from signoff.ui import fields
from signoff.ui.fields import Field, Schema

MAX_BUTTONS = 9
_EMPTY: dict[str, Any] = {"text": "", "link": "", "paragraph": "", "lines": [], "many": []}


@dataclass(frozen=True)
class Asked:
    schema: Schema
    blank: dict[str, Any]
    is_bare: bool
    """The answer is no object, so the form has one field that stands for all of it."""
    fields: Sequence[Field] = ()
    ready: Sequence[Any] = ()
    """The answers that get a button each. With neither these nor fields, the answer is JSON."""

    @classmethod
    def of(cls, schema: Schema) -> "Asked":
        top, nullable = fields.resolve(schema, schema)
        null = [None] if nullable and top else []
        if top.get("properties"):
            blank = fields.defaults(schema)
            # The form starts blank, so a required field is a hint and not yet a warning.
            found = [
                replace(field, required=False, hint=field.hint or "Required")
                if field.required
                else field
                for field in fields.fields_of(blank, schema)
            ]
            return cls(schema, blank, False, found, null)
        wrapped = {"properties": {"answer": top}, "$defs": schema.get("$defs", {})}
        blank = {"answer": top.get("default")}
        if top.get("type") == "boolean":
            return cls(wrapped, blank, True, ready=[True, False, *null])
        options = [top["const"]] if "const" in top else top.get("enum", [])
        if 0 < len(options) <= MAX_BUTTONS:
            return cls(wrapped, blank, True, ready=[*options, *(() if None in options else null)])
        found = fields.fields_of(blank, wrapped)
        if len(found) != 1 or found[0].kind == "json" or not (options or "type" in top):
            return cls(wrapped, blank, True)
        only = replace(found[0], label="Your answer")
        empty = [_EMPTY[only.kind]] if only.kind in _EMPTY else []
        return cls(wrapped, blank, True, [only], [*empty, *null])

    def answer(self, changes: dict[str, Any]) -> Any:
        held = self.blank | changes
        if not self.is_bare:
            faults: dict[str, str] = {}
            whole = _whole(held, self.schema, self.schema, faults, None)
            if faults:
                raise InvalidAnswer("A required field is blank.", faults)
            return whole
        if held["answer"] in (None, "", []):
            raise InvalidAnswer("Give an answer first.")
        return held["answer"]


def _whole(
    held: dict[str, Any], schema: Schema, root: Schema, faults: dict[str, str], top: str | None
) -> dict[str, Any]:
    """`held` without the blanks that the schema lets an answer leave out."""
    schema = fields.resolve(schema, root)[0]
    kept = {}
    for name, value in held.items():
        member, nullable = fields.resolve(schema.get("properties", {}).get(name), root)
        required = name in schema.get("required", ())
        if isinstance(value, dict) and "properties" in member:
            untouched = value == fields.defaults(member, root, 1)
            if untouched and (nullable or not required):
                value = None
            else:
                value = _whole(value, member, root, faults, top or name)
        if value is not None or (nullable and (required or member.get("default") is not None)):
            kept[name] = value
        elif required and member.get("type") == "array":
            kept[name] = []
        elif required:
            faults[top or name] = f"Fill in {fields.labels({}, schema).get(name, name)}."
    return kept
