"""Checks changed fields against an item's proposal: their names and types.

Ranges are left to a graph that can ask again. One that acts at once needs `check_whole`.
"""

from typing import Any

from signoff.errors import InvalidAnswer
from signoff.values import humanize, one_line

_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array"}


def check_changes(proposal: Any, schema: dict[str, Any] | None, changes: Any) -> dict[str, Any]:
    if not isinstance(changes, dict):
        raise InvalidAnswer("Changes must be a mapping of field names to their new values.")
    if not changes:
        raise InvalidAnswer("An edit must change at least one field.")
    data = proposal if isinstance(proposal, dict) else {}
    root = schema or {}
    fields = {name: _schema_of(value) for name, value in data.items()}
    fields |= {name: s for name, s in root.get("properties", {}).items() if isinstance(s, dict)}
    faults = {}
    for name, value in changes.items():
        if name not in fields:
            known = one_line(", ".join(n for n in fields if not fields[n].get("readOnly")), 300)
            faults[name] = f"There is no field named {one_line(name)!r} (known: {known or 'none'})."
            continue
        label = f"{fields[name].get('title') or humanize(name)} ({name})"
        if fields[name].get("readOnly") and value != data.get(name):
            faults[name] = f"{label} cannot be changed."
        elif value is not None and (wanted := _misfit(value, fields[name], root)):
            faults[name] = f"{label} must be {wanted}."
    if faults:
        raise InvalidAnswer(next(iter(faults.values())), faults)
    return changes


def check_whole(value: Any, schema: dict[str, Any]) -> None:
    faults: dict[str, str] = {}
    for error in _errors(value, schema, schema):
        name = str(error.absolute_path[0]) if error.absolute_path else ""
        about = humanize(name) if name else "The answer"
        wanted = None if len(error.absolute_path) > 1 else _wanted(error, placed=False)
        said = f"must be {wanted}" if wanted else f"does not fit ({one_line(error.message, 200)})"
        faults.setdefault(name, f"{about} {said}.")
    if faults:
        raise InvalidAnswer(next(iter(faults.values())), {k: v for k, v in faults.items() if k})


def _schema_of(value: Any) -> dict[str, Any]:
    """With no schema, a field keeps the type that it has, and a blank one takes any."""
    return {} if value is None else {"type": _TYPES.get(type(value), "object")}


def _misfit(value: Any, field: dict[str, Any], root: dict[str, Any]) -> str | None:
    """The type that `value` should have had, in words."""
    return next(filter(None, map(_wanted, _errors(value, field, root))), None)


def _errors(value: Any, schema: dict[str, Any], root: dict[str, Any]) -> list[Any]:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    # An empty registry, so that a `$ref` to another host is never fetched.
    validator = Draft202012Validator(
        root, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    try:
        return list(validator.evolve(schema=schema).iter_errors(value))
    except Exception:  # The schema is at fault, not the answer.
        return []


def _wanted(error: Any, placed: bool = True) -> str | None:
    """What a validation error asks for, if it is about a type."""
    if error.validator == "type":
        types = error.validator_value
        types = [types] if isinstance(types, str) else types
        wanted = " or ".join(_WORDS[name] for name in types if name in _WORDS) or "blank"
    elif error.validator in ("anyOf", "oneOf"):
        branches = {e.relative_schema_path[0]: w for e in error.context if (w := _wanted(e))}
        if len(branches) < len(error.validator_value):
            return None
        wanted = " or ".join(w for w in branches.values() if w != "blank")
    else:
        return None
    if not (placed and error.relative_path):
        return wanted
    return f"a value with {wanted} at {'/'.join(map(str, error.relative_path))}"
