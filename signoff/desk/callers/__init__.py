"""What a caller that is not trusted to decide, such as an assistant, may set when it submits.

A graph's whole state includes what its review sets, such as `approved`. A conversation may hold
tool calls and their results. So a caller gives neither, and a conversation begins with plain text.
"""

import json
from dataclasses import dataclass
from typing import Any

from signoff.catalog.entry import Entry, fields_of
from signoff.config.signoff_toml import GraphConfig
from signoff.domain.people import Person
from signoff.policy.rules import RuleBook

_MESSAGE_TYPES = ("AIMessage", "BaseMessage", "ToolMessage")


def caller(name: str) -> Person:
    """Nothing vouches for the name, so it is in no queue, whichever lists it."""
    return Person(name, role="reviewer", known_as=frozenset())


@dataclass(frozen=True)
class Settable:
    fields: list[str]
    """Of the graph's input."""
    conversations: list[str]
    """Those of the fields that take one user message, given as text."""
    context: list[str]
    owner: bool
    is_withheld: bool = False
    """Whether its input is not offered until the operator lists the fields."""


def settable(entry: Entry, config: GraphConfig, book: RuleBook) -> Settable:
    listed = config.callers_may_set
    if listed is not None:
        context = [name.removeprefix("context.") for name in listed if name.startswith("context.")]
        # The owner is the thread's. It is also an input only where the graph declares one.
        is_input = "owner" in (entry.input_fields or ())
        fields = [n for n in listed if not n.startswith("context.") and (n != "owner" or is_input)]
        return Settable(fields, _conversations(entry, fields), context, "owner" in listed)
    owner = not book.reads("owner")  # Or a caller could choose the rules that apply.
    if entry.takes_text:
        return Settable(["messages"], ["messages"], [], owner)
    if entry.input_fields is None or entry.input_is_state:
        return Settable([], [], [], owner, is_withheld=True)
    fields = [name for name in entry.input_fields if owner or not _names_owner(name, config)]
    return Settable(fields, _conversations(entry, fields), [], owner)


def _names_owner(field: str, config: GraphConfig) -> bool:
    return field == "owner" or (config.owner or "").split(".")[:2] == ["state", field]


def _conversations(entry: Entry, fields: list[str]) -> list[str]:
    merged = {each.name for each in entry.state_fields if "messages" in (each.reducer or "")}
    schemas = fields_of(entry.schemas[0])
    return [n for n in fields if n == "messages" or n in merged or _lists_messages(schemas.get(n))]


def _lists_messages(schema: Any) -> bool:
    text = json.dumps(schema)
    return '"array"' in text and any(f'/$defs/{name}"' in text for name in _MESSAGE_TYPES)
