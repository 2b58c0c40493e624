"""Checks changed fields against an item's proposal: their names and types.

Ranges are left to a graph that can ask again. One that acts at once needs `check_whole`.
"""

from collections.abc import Collection, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from types import MappingProxyType
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter, ValidationError

from signoff.domain import schemas
from signoff.domain.items import OMIT
from signoff.domain.json_values import json_type, words_in
from signoff.domain.words import humanize, one_line
from signoff.errors import InvalidAnswer

_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}
_KINDS: dict[str, tuple[type, str]] = {
    "decimal": (Decimal, "a number"),
    "number": (float, "a number"),
    "date": (date, "a date, such as 2027-01-31"),
    "datetime": (datetime, "a date and time, such as 2027-01-31T09:30:00"),
    "time": (time, "a time, such as 09:30:00"),
    "uuid": (UUID, "a UUID"),
}


def check_changes(
    proposal: Any,
    schema: dict[str, Any] | None,
    changes: Any,
    kinds: Mapping[str, str] = MappingProxyType({}),
    *,
    can_omit: bool = False,
) -> dict[str, Any]:
    """`kinds` are those of `Question.kinds`. Only a tool's arguments can be left out."""
    if not isinstance(changes, dict):
        raise InvalidAnswer("Changes must be a mapping of field names to their new values.")
    if not changes:
        raise InvalidAnswer("An edit must change at least one field.")
    data = proposal if isinstance(proposal, dict) else {}
    root = schema or {}
    fields = {name: {} if name in kinds else schema_of(value) for name, value in data.items()}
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
        elif value == OMIT:
            if not can_omit or name in root.get("required", ()):
                faults[name] = f"{label} cannot be left out."
        elif value is not None and (wanted := _misfit(value, fields[name], root)):
            faults[name] = f"{label} must be {wanted}."
        elif kinds and (fault := _wrong_kind(value, name, kinds, set(words_in(data.get(name))))):
            faults[name] = fault
    if faults:
        raise InvalidAnswer(next(iter(faults.values())), faults)
    return changes


def check_whole(value: Any, schema: dict[str, Any], only: Collection[str] | None = None) -> None:
    """With `only`, faults inside the other fields do not count."""
    faults: dict[str, str] = {}
    for error in _errors(value, schema, schema):
        name = str(error.absolute_path[0]) if error.absolute_path else ""
        if name and only is not None and name not in only:
            continue
        about = humanize(name) if name else "The answer"
        wanted = None if len(error.absolute_path) > 1 else _wanted(error, placed=False)
        said = f"must be {wanted}" if wanted else f"does not fit ({one_line(error.message, 200)})"
        faults.setdefault(name, f"{about} {said}.")
    if faults:
        raise InvalidAnswer(next(iter(faults.values())), {k: v for k, v in faults.items() if k})


def check_declared(state: dict[str, Any], schema: dict[str, Any], changes: dict[str, Any]) -> None:
    """Holds a state's new values against its declared types, at any depth.

    LangGraph does not enforce those, so a rule that the graph's own value breaks is waived.
    """
    faults = {}
    for name, value in changes.items():
        field = schema.get("properties", {}).get(name)
        if value is None or not isinstance(field, dict):
            continue
        known = {_breach(e) for top in _errors(state[name], field, schema) for e in _causes(top)}
        causes = (cause for top in _errors(value, field, schema) for cause in _causes(top))
        for error in causes:
            # `_wrong_kind` and the merge read dates as the graph does, also with no time zone.
            if error.validator != "format" and _breach(error) not in known:
                steps = (str(s + 1) if isinstance(s, int) else s for s in error.absolute_path)
                place = one_line(" › ".join([humanize(name), *steps]), 200)
                faults[name] = f"{place} {_must(error)}."
                break
    if faults:
        raise InvalidAnswer(next(iter(faults.values())), faults)


def _causes(error: Any) -> list[Any]:
    """For a union, the faults in its one member of the value's own type, if there is one."""
    wrong = {e.relative_schema_path[0] for e in error.context if _is_other_type(e)}
    inner = [e for e in error.context if e.relative_schema_path[0] not in wrong]
    if len({e.relative_schema_path[0] for e in inner}) != 1:
        return [error]
    return [cause for each in inner for cause in _causes(each)]


def _is_other_type(error: Any) -> bool:
    return error.validator == "type" and not error.relative_path


def _breach(error: Any) -> tuple[Any, ...]:
    """Alike for two values that break a rule in one way, wherever in a list they stand."""
    how = type(error.instance) if _wanted(error) or error.context else error.message
    return *error.absolute_schema_path, how


def _must(error: Any) -> str:
    wanted = _wanted(error, placed=False)
    return f"must be {wanted}" if wanted else f"does not fit ({one_line(error.message, 200)})"


def _wrong_kind(value: Any, path: str, kinds: Mapping[str, str], shown: set[str]) -> str | None:
    """The fault, if a new part of `value` cannot be turned into the type that stands there."""
    if isinstance(value, dict):
        parts = (_wrong_kind(entry, f"{path}.{key}", kinds, shown) for key, entry in value.items())
        return next(filter(None, parts), None)
    if isinstance(value, list):
        return next(filter(None, (_wrong_kind(each, path, kinds, shown) for each in value)), None)
    if value is None or (kind := kinds.get(path)) is None or value in shown:
        return None
    label = f"{humanize(path.rpartition('.')[2])} ({one_line(path)})"
    if kind == "bytes":
        return f"{label} holds bytes, which cannot be changed here."
    if kind in _KINDS:
        try:
            TypeAdapter(_KINDS[kind][0]).validate_strings(str(value), strict=True)
        except ValidationError:
            return f"{label} must be {_KINDS[kind][1]}."
    return None


def schema_of(value: Any) -> dict[str, Any]:
    """With no schema, a field keeps the type that it has, and a blank one takes any."""
    return {} if value is None else {"type": json_type(value)}


def _misfit(value: Any, field: dict[str, Any], root: dict[str, Any]) -> str | None:
    """The type that `value` should have had, in words."""
    return next(filter(None, map(_wanted, _errors(value, field, root))), None)


def _errors(value: Any, schema: dict[str, Any], root: dict[str, Any]) -> list[Any]:
    try:
        return list(schemas.validator(root).evolve(schema=schema).iter_errors(value))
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
