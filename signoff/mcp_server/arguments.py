"""What a tool takes, as a JSON Schema, and the check of a call against it."""

import re
from typing import Any

from jsonschema.exceptions import best_match
from referencing.exceptions import Unresolvable

from signoff.domain import schemas
from signoff.domain.json_values import json_text
from signoff.domain.limits import MAX_NAME
from signoff.domain.words import one_line
from signoff.errors import InvalidInput

Schema = dict[str, Any]


def taking(required: dict[str, Schema], optional: dict[str, Schema]) -> Schema:
    return _closed(
        {"type": "object", "properties": required | optional, "required": list(required)}
    )


def name(description: str) -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": MAX_NAME, "description": description}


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


def check(arguments: dict[str, Any], schema: Schema) -> None:
    """The SDK checks nothing, and a graph drops a misspelt field without a word."""
    known = schema["properties"]
    if unknown := [key for key in arguments if key not in known]:
        named = one_line(" or ".join(map(repr, unknown)), 200)
        raise InvalidInput(
            f"There is no argument named {named} (known: {', '.join(known) or 'none'})."
        )
    if missing := [key for key in schema.get("required", ()) if key not in arguments]:
        raise InvalidInput(f"The argument {missing[0]!r} is missing.")
    try:
        fault = best_match(schemas.validator(schema).iter_errors(arguments))
    except Unresolvable:
        return  # The schema is at fault, not the call.
    if fault is not None:
        where = ".".join(map(str, fault.absolute_path))
        what = f"The argument {where!r}" if where else "The input"
        # The message starts with the value, which may be long, and ends with the reason.
        said = fault.message if len(fault.message) < 200 else f"…{fault.message[-200:]}"
        raise InvalidInput(f"{what} is not valid ({said}).")


def _closed(schema: Schema) -> Schema:
    """Refuses unknown fields, unless the schema itself says what to do with them."""
    return {"additionalProperties": False} | schema if "properties" in schema else schema


def _without_null_default(schema: Any) -> Any:
    """Optional fields get one whatever their type, and an assistant would send it."""
    if not isinstance(schema, dict):
        return schema
    return {key: each for key, each in schema.items() if (key, each) != ("default", None)}
