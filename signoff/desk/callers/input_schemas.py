"""The JSON Schema of as much of a graph's input or context as a caller may give."""

import re
from typing import Any

from signoff.domain import schemas
from signoff.domain.json_values import json_text

Schema = dict[str, Any]


def taking(required: dict[str, Schema], optional: dict[str, Schema]) -> Schema:
    return _closed(
        {"type": "object", "properties": required | optional, "required": list(required)}
    )


def of_input(schema: Schema | None) -> Schema | None:
    """The fields and definitions of a graph's input or context, or None if it is no mapping."""
    root = dict(schema or {})
    definitions = {key: _closed(each) for key, each in root.get("$defs", {}).items()}
    # A recursive model has only a `$ref` there, and clients look for the fields at the top.
    root = schemas.followed(root, root | {"$defs": definitions})
    if root.setdefault("type", "object") != "object":
        return None
    fields = {key: _without_null_default(each) for key, each in root.get("properties", {}).items()}
    return {"properties": fields, "required": root.get("required", []), "$defs": definitions}


def picked(whole: Schema, names: list[str]) -> Schema:
    """Takes only these of the fields that `of_input` gave. One that it lacks may be any value."""
    fields = {name: whole["properties"].get(name, {}) for name in names}
    required = {name: fields[name] for name in names if name in whole["required"]}
    return taking(required, {}) | {"properties": fields}


def with_definitions(schema: Schema, known: dict[str, Schema]) -> Schema:
    """Adds those that it refers to. The others would describe what is not offered."""
    used: dict[str, Schema] = {}
    referring = [schema]
    for each in referring:
        for name in re.findall(r'"#/\$defs/([^"]+)"', json_text(each)):
            if name in known and name not in used:
                used[name] = known[name]
                referring.append(known[name])
    return schema | ({"$defs": used} if used else {})


def _closed(schema: Schema) -> Schema:
    """Refuses unknown fields, unless the schema itself says what to do with them."""
    return {"additionalProperties": False} | schema if "properties" in schema else schema


def _without_null_default(schema: Any) -> Any:
    """Optional fields get one whatever their type, and an assistant would send it."""
    if not isinstance(schema, dict):
        return schema
    return {key: each for key, each in schema.items() if (key, each) != ("default", None)}
