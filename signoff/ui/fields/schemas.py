"""What a JSON Schema says of a form's fields, or the values beside a blank if it says nothing."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from signoff.domain.schemas import Schema, target
from signoff.ui.base import wording

BRANCHES = "x-branches"
"""In a resolved schema: the types that a value may have, if there are several."""
GUESSED = "x-guessed"
"""Marks a schema that was made from other values, and so binds nobody."""
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


def resolve(schema: Any, root: Schema) -> tuple[Schema, bool]:
    """Follow `$ref` and unwrap "this or null". Also say whether null is allowed."""
    found = dict(schema) if isinstance(schema, Mapping) else {}
    nullable = not found
    for _ in range(10):  # references can form a loop
        if "$ref" in found:
            meant = target(found.pop("$ref"), root)
            meant.pop("title", None)  # It names a class, not this field.
            found = meant | found
        elif branches := found.pop("anyOf", None) or found.pop("oneOf", None):
            real = [b for b in branches if isinstance(b, Mapping) and b.get("type") != "null"]
            nullable = nullable or len(real) < len(branches)
            found = {**real[0], **found} if len(real) == 1 else found | {BRANCHES: real}
        elif isinstance(found.get("type"), list):
            found["anyOf"] = [{"type": name} for name in found.pop("type")]
    return found, nullable or None in found.get("enum", ())


def members(
    data: Mapping[str, Any], schema: Schema, root: Schema, *, read_only: bool = False
) -> Iterator[tuple[str, Schema, bool]]:
    """Those that a reviewer is shown: each one's key, schema, and whether it may be null."""
    properties = schema.get("properties", {})
    for key in dict.fromkeys([*properties, *data]):
        member, nullable = resolve(properties.get(key, schema.get("additionalProperties")), root)
        if read_only or not member.get("readOnly"):
            yield key, member, nullable


def required(schema: Schema) -> list[str]:
    return names if isinstance(names := schema.get("required"), list) else []


def title(key: str, schema: Schema) -> str:
    given = schema.get("title")
    # Pydantic's default title is the name in Title Case.
    made_up = not given or given == key.replace("_", " ").title()
    return wording.field_name(key) if made_up else str(given)


def type_of(value: Any) -> str | None:
    return None if value is None else _TYPES.get(type(value), "object")


def branches(schema: Schema, root: Schema) -> list[Schema]:
    return [resolve(each, root)[0] for each in schema.get(BRANCHES, ())]


def options(schema: Schema, root: Schema) -> list[Any] | None:
    """The values that it allows, if it lists them."""
    listed = [
        [each["const"]] if "const" in each else each.get("enum")
        for each in branches(schema, root) or [schema]
    ]
    return None if None in listed else [option for some in listed for option in some or ()]


def of_record(value: Mapping[str, Any], schema: Schema, root: Schema) -> Schema:
    """Of several kinds of record, the one that `value` is."""
    for branch in branches(schema, root):
        properties = branch.get("properties", {})
        allowed = ((k, options(resolve(m, root)[0], root)) for k, m in properties.items())
        is_tagged = all(value[key] in some for key, some in allowed if some and key in value)
        if is_tagged and set(required(branch)) <= value.keys() <= properties.keys():
            return branch
    return schema


def kinds_of_record(schema: Schema, root: Schema) -> list[Schema]:
    """The records that it declares. Where there are several, each has its class's title."""
    found: list[Schema] = [
        {"title": target(each["$ref"], root).get("title") if "$ref" in each else None, **resolved}
        for each, resolved in zip(schema.get(BRANCHES, ()), branches(schema, root), strict=True)
    ]
    return [each for each in found or [schema] if "properties" in each]


def as_declared(default: Any, schema: Schema, root: Schema) -> Any:
    """Pydantic writes a decimal's default as text, also where the schema asks for a number."""
    if isinstance(default, dict):
        own = {key: member for key, member, _ in members(default, schema, root, read_only=True)}
        return {key: as_declared(entry, own[key], root) for key, entry in default.items()}
    if isinstance(default, str) and schema.get("type") == "number":
        with suppress(ValueError):
            return json.loads(default)
    return default


def with_default_in_members(schema: Schema) -> Schema:
    """A record's own default, as that of each member. So a blank box can say what it stands for."""
    if not isinstance(default := schema.get("default"), dict):
        return schema
    properties = {
        key: {**member, "default": default[key]}
        for key, member in schema["properties"].items()
        if key in default and isinstance(member, Mapping)
    }
    needed = [key for key in required(schema) if key not in properties]
    return {**schema, "properties": schema["properties"] | properties, "required": needed}


def says_nothing(schema: Schema) -> bool:
    return not schema.keys() & {"type", "enum", "const", "properties", BRANCHES}


def guessed(values: Sequence[Any], depth: int = 0) -> Schema:
    """For a blank, from the values that other entries of its list have in that place."""
    filled = [value for value in values if value is not None]
    types = {type_of(value) for value in filled}
    types = {"number"} if types == {"integer", "number"} else types
    if len(types) != 1 or depth > 4:
        return {}
    found: dict[str, Any] = {"type": types.pop(), GUESSED: True}
    if found["type"] == "array" and (entries := [each for some in filled for each in some]):
        found["items"] = guessed(entries[:100], depth + 1)
    elif found["type"] == "object" and set(filled[0]).intersection(*filled):  # Records of one kind.
        columns: dict[str, list[Any]] = {}
        for key, value in (pair for each in filled for pair in each.items()):
            columns.setdefault(key, []).append(value)
        found["properties"] = {key: guessed(some, depth + 1) for key, some in columns.items()}
        found["required"] = [
            k
            for k, some in columns.items()
            if len(some) == len(filled) and None not in some and "" not in some
        ]
        for key, some in columns.items():
            if None in some and found["properties"][key]:
                found["properties"][key] = {"anyOf": [found["properties"][key], {"type": "null"}]}
    return found
