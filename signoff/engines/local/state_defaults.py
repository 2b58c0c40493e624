"""The values that a Pydantic or dataclass state gives a node for fields that nothing has set."""

import builtins
import dataclasses
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

_PLAIN = (str, int, float, Decimal, list, tuple, dict, set, frozenset)


def unset_fields(
    schemas: Iterable[Any], values: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Those that can be known now, and the names of those that are made when a node runs."""
    known: dict[str, Any] = {}
    unknown: list[str] = []
    for schema in schemas:
        factories = _factories(schema)
        if not (unset := [name for name in factories if name not in values]):
            continue
        given = {name: values[name] for name in factories if name in values}
        try:  # Twice, since a validator may make a value too.
            one, other = schema(**given), schema(**given)
        except (TypeError, ValueError):  # No node can run with this state.
            continue
        for name in unset:
            value = getattr(one, name, None)
            is_fixed = _is_constant(factories[name]) and value == getattr(other, name, None)
            if not is_fixed or known.setdefault(name, value) != value:
                unknown.append(name)
    return {n: v for n, v in known.items() if n not in unknown}, [*dict.fromkeys(unknown)]


def _factories(schema: Any) -> dict[str, Any]:
    """Each field's default factory, or None."""
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        return {name: field.default_factory for name, field in schema.model_fields.items()}
    fields = dataclasses.fields(schema) if dataclasses.is_dataclass(schema) else ()
    return {
        field.name: None if field.default_factory is dataclasses.MISSING else field.default_factory
        for field in fields
    }


def _is_constant(factory: Any) -> bool:
    """Calling it cannot tell: `date.today` gives the same twice, and another day when approved."""
    if factory is None or factory in _PLAIN:
        return True
    if fields := _factories(factory):
        return all(map(_is_constant, fields.values()))
    code = getattr(factory, "__code__", None)
    if code is None or code.co_freevars or code.co_argcount:
        return False
    names = vars(builtins) | factory.__globals__
    used = [names.get(name) for name in code.co_names]
    has_inner_code = any(isinstance(each, type(code)) for each in code.co_consts)
    return not has_inner_code and all(isinstance(each, _PLAIN) or each in _PLAIN for each in used)
