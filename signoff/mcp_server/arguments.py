"""The check of a call against the JSON Schema of what its tool takes."""

from typing import Any

from jsonschema.exceptions import best_match
from referencing.exceptions import Unresolvable

from signoff.desk.callers.input_schemas import Schema
from signoff.domain import schemas
from signoff.domain.limits import MAX_NAME
from signoff.domain.words import one_line
from signoff.errors import InvalidInput


def name(description: str) -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": MAX_NAME, "description": description}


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
