"""What a tool takes, as a JSON Schema, and the check of a call against it."""

from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from signoff.errors import InvalidInput
from signoff.limits import MAX_NAME
from signoff.values import one_line

Schema = dict[str, Any]


def taking(required: dict[str, Schema], optional: dict[str, Schema]) -> Schema:
    return _closed(
        {"type": "object", "properties": required | optional, "required": list(required)}
    )


def name(description: str) -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": MAX_NAME, "description": description}


def of_input(schema: Schema | None) -> Schema | None:
    """A graph's input schema as a tool's, or None if its input has no named fields."""
    root = dict(schema or {})
    definitions = {key: _closed(each) for key, each in root.get("$defs", {}).items()}
    if "$ref" in root:  # A recursive model. Clients look for the fields at the top.
        root |= definitions.get(root.pop("$ref").rpartition("/")[2], {})
    if root.setdefault("type", "object") != "object":
        return None
    root = _closed(root) | ({"$defs": definitions} if definitions else {})
    fields = {key: _without_null_default(each) for key, each in root.get("properties", {}).items()}
    root.pop("default", None)
    return root | {"properties": fields}


def check(arguments: dict[str, Any], schema: Schema) -> None:
    """The SDK checks nothing, and a graph drops a misspelt field without a word."""
    known = schema["properties"]
    unknown = [key for key in arguments if key not in known]
    if unknown and schema.get("additionalProperties") is False:
        named = one_line(" or ".join(map(repr, unknown)), 200)
        raise InvalidInput(f"There is no argument named {named} (known: {', '.join(known)}).")
    if missing := [key for key in schema.get("required", ()) if key not in arguments]:
        raise InvalidInput(f"The argument {missing[0]!r} is missing.")
    # An empty registry, so that a `$ref` to another host is never fetched.
    validator = Draft202012Validator(
        schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    try:
        fault = best_match(validator.iter_errors(arguments))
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
