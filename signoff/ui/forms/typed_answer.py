"""A typed question: the form for its answer's schema, and the answer that the form holds."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from signoff.domain import yes_no
from signoff.domain.items import Item
from signoff.domain.schemas import Schema
from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_whole
from signoff.ui.fields import building
from signoff.ui.fields.fields import Field
from signoff.ui.fields.schemas import resolve
from signoff.ui.views import payload

MAX_BUTTONS = 9
_EMPTY: dict[str, Any] = {"text": "", "link": "", "paragraph": "", "lines": [], "many": []}
_CORRECTED = re.compile(r"^(edited|corrected|revised|updated|modified|final)_")


@dataclass(frozen=True)
class TypedAnswerForm:
    schema: Schema
    blank: dict[str, Any]
    is_bare: bool
    """The answer is no object, so the form has one field that stands for all of it."""
    fields: Sequence[Field] = ()
    ready: Sequence[Any] = ()
    """The answers that get a button each. With neither these nor fields, the answer is JSON."""
    proposed: dict[str, Any] = field(default_factory=dict)
    """The values in `blank` that came from the payload."""

    @classmethod
    def of_item(cls, item: Item) -> "TypedAnswerForm":
        answers = [each["value"] for each in item.choices if isinstance(each["value"], dict)]
        # What the node's code tells its choices apart by is a verdict, whatever its name.
        deciding = {
            key
            for answer in answers
            for key, value in answer.items()
            if any(other.get(key, value) != value for other in answers)
            if not isinstance(value, dict)
        }
        return cls.of(item.answer_schema or {}, payload.of(item), deciding)

    @classmethod
    def of(
        cls, schema: Schema, proposal: Any = None, deciding: Collection[str] = ()
    ) -> "TypedAnswerForm":
        top, nullable = resolve(schema, schema)
        null = [None] if nullable and top else []
        if top.get("properties"):
            proposed = _proposed(top, schema, proposal, deciding)
            blank = building.defaults(schema) | proposed
            # The reviewer has yet to fill it in, so a required field is a hint and no warning.
            found = [
                replace(each, required=False, hint=each.hint or "Required", is_checked=True)
                if each.is_lacking
                else replace(each, is_checked=True)
                for each in building.fields_of(blank, schema)
            ]
            # What has no field could not be seen, so it is not sent.
            unseen = proposed.keys() - {each.name for each in found}
            proposed = {name: value for name, value in proposed.items() if name not in unseen}
            return cls(schema, building.defaults(schema) | proposed, False, found, null, proposed)
        wrapped = {"properties": {"answer": top}, "$defs": schema.get("$defs", {})}
        blank = {"answer": top.get("default")}
        if top.get("type") == "boolean":
            return cls(wrapped, blank, True, ready=[True, False, *null])
        options = [top["const"]] if "const" in top else top.get("enum", [])
        if 0 < len(options) <= MAX_BUTTONS:
            return cls(wrapped, blank, True, ready=[*options, *(() if None in options else null)])
        found = building.fields_of(blank, wrapped)
        if found and found[0].within:
            listed = [replace(each, is_checked=True) for each in found]
            return cls(wrapped, blank, True, listed, [[], *null])
        if len(found) != 1 or found[0].kind == "json" or not (options or "type" in top):
            return cls(wrapped, blank, True)
        only = replace(found[0], label="Your answer")
        empty = [_EMPTY[only.kind]] if only.kind in _EMPTY else []
        return cls(wrapped, blank, True, [only], [*empty, *null])

    def answer(self, changes: dict[str, Any]) -> Any:
        held = self.blank | changes
        if not self.is_bare:
            faults: dict[str, str] = {}
            whole = _whole(held, self.schema, self.schema, faults, "")
            if faults:
                raise InvalidAnswer("A required field is blank.", faults)
            return whole
        if held["answer"] in (None, "", []):
            raise InvalidAnswer("Give an answer first.")
        return held["answer"]


def _proposed(
    schema: Schema, root: Schema, proposal: Any, deciding: Collection[str] = (), depth: int = 0
) -> dict[str, Any]:
    """For each field but a verdict, the payload's one value of that name, if it fits."""
    parts = [(path, part) for path, part in payload.parts(proposal) if path and part is not None]
    found = {}
    for name, declared in schema.get("properties", {}).items():
        member = resolve(declared, root)[0]
        if name in deciding or member.get("readOnly") or _is_verdict(name, member):
            continue
        names = (name, _CORRECTED.sub("", name))
        named = [(path, part) for path, part in parts if path[-1] in names]
        named = [each for each in named if len(each[0]) == 1] or named
        if len(named) != 1:
            continue
        path, value = named[0]
        # Beside the question, these are the graph's own reason and name, and not the reviewer's.
        is_own = yes_no.names_a_remark(name) or yes_no.names_the_reviewer(name)
        if is_own and depth + len(path) == 1:
            continue
        if isinstance(value, dict) and "properties" in member:
            if depth < 2 and (inner := _proposed(member, root, value, (), depth + 1)):
                found[name] = building.defaults(member, root, 1) | inner
            continue
        with suppress(InvalidAnswer):
            check_whole(value, {**member, "$defs": root.get("$defs", {})})
            found[name] = value
    return found


def _is_verdict(name: str, member: Schema) -> bool:
    if any(yes_no.polarity(option) is not None for option in member.get("enum", ())):
        return True
    is_flag = member.get("type") == "boolean" and yes_no.polarity_of_name(name) is not None
    return is_flag or (yes_no.names_a_verdict(name) and member.get("type") != "number")


def _whole(
    held: dict[str, Any], schema: Schema, root: Schema, faults: dict[str, str], above: str
) -> dict[str, Any]:
    """`held` without the blanks that the schema lets an answer leave out."""
    schema = resolve(schema, root)[0]
    kept = {}
    for name, value in held.items():
        member, nullable = resolve(schema.get("properties", {}).get(name), root)
        required = name in schema.get("required", ())
        if isinstance(value, dict) and "properties" in member:
            untouched = value == building.defaults(member, root, 1)
            if untouched and (nullable or not required):
                value = None
            else:
                value = _whole(value, member, root, faults, f"{above}{name}.")
        if value is not None or (nullable and (required or member.get("default") is not None)):
            kept[name] = value
        elif required and member.get("type") == "array":
            kept[name] = []
        elif required:
            faults[above + name] = f"Fill in {building.labels({}, schema).get(name, name)}."
    return kept
