"""Line 9: what would keep a reviewer from deciding the graph's items."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from signoff.check.report import Finding, fault
from signoff.check.walk import Walk
from signoff.config import toml_writer
from signoff.domain.secrets import Secrets
from signoff.domain.type_hints import is_required
from signoff.engines import run_settings
from signoff.kit.hooks import Context as KitContext
from signoff.storage.rows import ThreadConfig

_LESS = (
    "Ask about less at a time, or keep the large value out of the question. No setting lifts it."
)
_LOST = (
    "LangGraph does not keep a context, so the items of threads that another program runs are "
    "held until theirs is supplied. Threads that Signoff starts are not."
)
_SUPPLY = (
    "If all those threads have the same context, set `context` in signoff.toml to the values that "
    "their program passes. If it differs by thread, name a function in `resume_with` instead."
)


class _Field(NamedTuple):
    name: str
    is_required: bool
    default: Any
    """If it has none or a computed one, a marker that `toml_writer.can_write` refuses."""


def judge(walk: Walk) -> Finding:
    faults = [
        fault(node, f"What {node} asks about is too large to show whole, so it is held.", _LESS)
        for node in walk.too_large
    ]
    found = walk.verdict(faults, "No question was too large to show, and no context is missing.")
    schema = run_settings.schema_of(walk.graph)
    if not (cause := _lack_of_context(walk, schema)):
        return found
    lines = context_lines(schema, walk.context)
    if faults:
        return Finding("FAIL", f"{found.detail} {cause}", found.node, f"{_LESS} {_SUPPLY}", lines)
    # It is no fault of the graph, and concerns nobody whose threads all start in Signoff.
    return Finding("NOTE", cause, None, _SUPPLY, lines)


def _lack_of_context(walk: Walk, schema: Any) -> str | None:
    """`resume_with` is not called: it would look for a thread that its program never had."""
    if walk.config.resume_with or (schema is KitContext and not walk.states):
        return None
    theirs = ThreadConfig(id="", graph="", context_from=None)
    for state in walk.states or [None]:
        settings = run_settings.settings_for(theirs, schema, walk.config, None, {}, state)
        if lacking := settings.lacking:
            return _LOST if lacking == run_settings.LOST else lacking
    return None


def context_lines(schema: Any, given: dict[str, Any]) -> list[str]:
    """The check's own context over the defaults. One that lacks a value stays a comment."""
    secrets, known = Secrets(), [*_fields(schema)]
    values = {each.name: given.get(each.name, each.default) for each in known}
    written = {
        name: value
        for name, value in values.items()
        if toml_writer.can_write(value) and not any(secrets.find(value, name))
    }
    left = [each for each in known if each.name not in written]
    differing = {name for name, _, default in left if name in given and given[name] is not default}
    wanted = [each.name for each in left if each.is_required or each.name in differing]
    optional = [each.name for each in left if each.name not in wanted]
    notes = {
        "From the check's context": [name for name in written if name in given],
        "The graph's defaults": [name for name in written if name not in given],
        "Left to the graph": optional,
        "To be filled in, or given by resume_with if secret": wanted,
    }
    lines = [
        f"# {said}: {', '.join(map(toml_writer.key, names))}"
        for said, names in notes.items()
        if names
    ]
    is_whole = not wanted and _fits(written, schema)
    return [*lines, f"{'' if is_whole else '# '}context = {toml_writer.value(written)}"]


def _fields(schema: Any) -> Iterator[_Field]:
    if issubclass(schema, BaseModel):
        for name, info in schema.model_fields.items():
            yield _Field(name, info.is_required(), info.default)
    elif is_dataclass(schema):
        for each in fields(schema):
            if each.init:
                yield _Field(each.name, is_required(each), each.default)
    else:
        required = getattr(schema, "__required_keys__", ())
        for name in getattr(schema, "__annotations__", ()):
            yield _Field(name, name in required, getattr(schema, name, None))


def _fits(context: dict[str, Any], schema: Any) -> bool:
    try:
        run_settings.as_declared(context, schema)
    except (TypeError, ValueError):
        return False
    return True
