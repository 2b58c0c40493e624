"""Checks what a program gives for a thread against what it may set. Errors name each field."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from referencing.exceptions import Unresolvable

from signoff.catalog.entry import Entry
from signoff.desk.callers import Settable, input_schemas
from signoff.desk.callers.input_schemas import Schema
from signoff.domain import schemas
from signoff.domain.limits import check_json, check_text
from signoff.domain.words import listed, one_line
from signoff.errors import InvalidInput

NOT_SETTABLE = "A caller may not set this."
ONE_MESSAGE = "This should be a text, or a list of one user message with a text."
MOST_FAULTS = 50


def input_of(entry: Entry, may: Settable, given: str | Mapping[str, Any]) -> dict[str, Any]:
    """The graph's input. A text is its message."""
    if isinstance(given, str):
        expect_text(entry, may)
        given = {"messages": given}
    fields = check_json(given, "The input")
    _expect_listed(entry, [*fields], may.fields)
    said = {name: _user_text(fields[name]) for name in may.conversations if name in fields}
    faults = {name: ONE_MESSAGE for name, text in said.items() if text is None}
    others = {name: value for name, value in fields.items() if name not in said}
    _refuse("input", faults | _faults(others, entry.schemas[0]))
    for name, text in said.items():
        fields[name] = [{"role": "user", "content": check_text(text, "The text")}]
    return dict(fields)


def expect_text(entry: Entry, may: Settable) -> None:
    if "messages" not in may.conversations:
        fields = f"an object with {listed(may.fields)}" if may.fields else "an empty object"
        raise InvalidInput(
            f"The graph {entry.name!r} takes no message from a caller: give `input` as {fields}.",
            {"input": "This should be an object."},
        )


def expect_needed(entry: Entry, given: Mapping[str, Any]) -> None:
    _refuse("input", {n: "This is required." for n in entry.needed_input if n not in given})


def check_settings(
    entry: Entry, may: Settable, owner: str | None, context: Mapping[str, Any]
) -> None:
    in_context = [f"context.{name}" for name in context]
    allowed = ["owner"] * may.owner + [f"context.{name}" for name in may.context]
    _expect_listed(entry, ["owner"] * (owner is not None) + in_context, allowed)
    faults = _faults(check_json(context, "The context"), entry.schemas[1])
    _refuse("context", {f"context.{path}": fault for path, fault in faults.items()})


def _expect_listed(entry: Entry, names: list[str], allowed: list[str]) -> None:
    if others := [name for name in names if name not in allowed][:MOST_FAULTS]:
        raise InvalidInput(
            f"A caller may not set {one_line(listed([*map(repr, others)], 'or'), 200)} for the "
            f"graph {entry.name!r} (allowed here: {', '.join(allowed) or 'nothing'}; the operator "
            "lists fields under callers_may_set in signoff.toml).",
            dict.fromkeys(others, NOT_SETTABLE),
        )


def _user_text(value: Any) -> str | None:
    """Any other message could pass for the assistant's, or for a tool's result."""
    match value:
        case str(text) | [str(text)]:
            return text
        case [{"content": str(text), **rest}] if rest in ({"role": "user"}, {"type": "human"}):
            return text
    return None


def _faults(values: Mapping[str, Any], whole: Schema | None) -> dict[str, str]:
    """LangGraph checks nothing of a TypedDict."""
    fields, found = input_schemas.of_input(whole), dict[str, str]()
    if fields is None or not values:
        return found
    schema = input_schemas.with_definitions(
        input_schemas.picked(fields, [*values]), fields["$defs"]
    )
    with suppress(Unresolvable):  # The schema is at fault, not the caller.
        for fault in schemas.validator(schema).iter_errors(values):
            # The message starts with the value, which may be long, and ends with the reason.
            said = fault.message if len(fault.message) < 200 else f"…{fault.message[-200:]}"
            found.setdefault(".".join(map(str, fault.absolute_path)), f"{said}.")
            if len(found) >= MOST_FAULTS:
                break
    return found


def _refuse(what: str, faults: Mapping[str, str]) -> None:
    if faults:
        said = " ".join(f"{path}: {fault}" for path, fault in faults.items())
        raise InvalidInput(f"The {what} is not valid ({one_line(said, 500).rstrip('.')}).", faults)
