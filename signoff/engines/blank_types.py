"""Gives a question the types that its graph declares, since a blank value cannot tell its own."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any

from signoff.domain import type_hints
from signoff.domain.items import Question
from signoff.formats.breakpoint import TOOL_CALLS
from signoff.node_analysis import GraphCode

MAX_CHARACTERS = 20_000
"""Of one field's schema, which is stored with each item."""

Schema = dict[str, Any]


def typed_state(question: Question, level: Any, code: GraphCode | None) -> Question:
    """For a breakpoint in the graph or subgraph `level`."""
    if "edit" not in question.actions:
        return question
    parts: Schema = {}
    members: Schema = dict.fromkeys(question.data, True)  # A form follows their order.
    for name in question.data:
        if name in level.channels and (schema := _of_channel(_declared(level, name))):
            members[name] = _kept(schema, parts)
    if question.has_calls_in_data:
        found = (_kept(_of_call(call, code) or {}, parts) for call in question.data[TOOL_CALLS])
        members[TOOL_CALLS] = {"prefixItems": [{"properties": {"args": each}} for each in found]}
    return replace(question, schema={"properties": members, "$defs": parts})


def typed_calls(question: Question, code: GraphCode | None) -> Question:
    """For tool calls whose request has no schema."""
    calls = [call | {"schema": call["schema"] or _of_call(call, code)} for call in question.calls]
    if calls == question.calls:
        return question
    return replace(question, calls=calls, schema=calls[0]["schema"] if len(calls) == 1 else None)


def _of_call(call: Mapping[str, Any], code: GraphCode | None) -> Schema | None:
    """Only of arguments with a blank in them: a request need not have the shape of its tool."""
    args = call["args"] if isinstance(call["args"], dict) else {}
    names = [name for name, value in args.items() if _has_blank(value)]
    whole = _of_tool(code, call["name"]) if names and code else {}
    typed = {n: member for n, member in whole.get("properties", {}).items() if n in names}
    members = dict.fromkeys(args, True) | typed
    return {"properties": members, "$defs": whole.get("$defs", {})} if typed else None


@lru_cache(256)
def _of_tool(code: GraphCode, name: str) -> Schema:
    with suppress(Exception):  # Pydantic cannot describe every type, and raises several ways.
        (tool,) = code.tools(name)
        declared = tool.tool_call_schema
        return _storable(
            declared if isinstance(declared, dict) else type_hints.json_schema(declared)
        )
    return {}


def _declared(level: Any, name: str) -> Any:
    """With a Pydantic state's limits, which the type of its channel lacks."""
    field = getattr(level.builder.state_schema, "model_fields", {}).get(name)
    if field and field.metadata:
        return Annotated[field.annotation, *field.metadata]
    return level.channels[name].ValueType


def _of_channel(hint: Any) -> Schema:
    try:
        return _of_type(hint)
    except TypeError:  # An annotation may hold what cannot be hashed.
        return _of_type.__wrapped__(hint)


@lru_cache(1024)
def _of_type(hint: Any) -> Schema:
    return _storable(type_hints.json_schema(hint))


def _storable(schema: Schema | None) -> Schema:
    with suppress(TypeError, ValueError):
        if schema and len(json.dumps(schema, allow_nan=False)) <= MAX_CHARACTERS:
            return schema
    return {}


def _kept(schema: Schema, parts: Schema) -> Schema:
    """A reference to `schema`, which is put among `parts` with its own references intact."""
    key = str(len(parts))
    parts[key] = json.loads(json.dumps(schema).replace('"$ref": "#', f'"$ref": "#/$defs/{key}'))
    return {"$ref": f"#/$defs/{key}"}


def _has_blank(value: Any) -> bool:
    if isinstance(value, dict | list) and value:
        return any(map(_has_blank, value.values() if isinstance(value, dict) else value))
    return value in (None, "", [], {})
