"""A question whose answers are known: its buttons, their form, and the answer for a press."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from signoff.domain import yes_no
from signoff.domain.items import Choice, Item
from signoff.domain.schemas import Schema
from signoff.errors import InvalidAnswer
from signoff.formats import plain
from signoff.ui.base import text
from signoff.ui.fields import building, read_values
from signoff.ui.fields.fields import Field

_ORDER = ("approved", "answered", "revised", "cancelled")
_WHOLE_ANSWER = "Your answer"


@dataclass(frozen=True)
class Chosen:
    """The button at this position of `Choices.buttons`."""

    position: int


def are_offered(item: Item) -> bool:
    """A typed question keeps its schema's form, and a choice that can be edited keeps its own."""
    has_own_form = item.traits.has_answer_schema or "edit" in item.actions
    return bool(item.choices) and not has_own_form


@dataclass(frozen=True)
class Choices:
    buttons: Sequence[Choice]
    """A yes first, and a refusal last."""
    starts: dict[str, Any]
    labels: dict[str, str]
    fields: Sequence[Field]

    @classmethod
    def of(cls, item: Item) -> "Choices":
        buttons = sorted(item.choices, key=lambda choice: _ORDER.index(choice["verdict"]))
        sent = {name for choice in buttons for name in choice["fields"]}
        listed = (item.form or {}).get("properties", {})
        members = {name: member for name, member in listed.items() if name in sent}
        schema = {**(item.form or {}), "properties": members}
        starts = plain.starts(schema)
        labels = building.labels(starts, schema)
        found = [
            field
            for name in starts
            for field in _fields(name, starts[name], schema, labels[name], len(starts) == 1)
        ]
        return cls(buttons, starts, labels, found)

    def senders(self, name: str) -> tuple[int, ...]:
        """The positions of the buttons that send a field."""
        return tuple(n for n, choice in enumerate(self.buttons) if name in choice["fields"])

    def is_proposal(self, name: str) -> bool:
        return not _is_blank(self.starts[name]) and not yes_no.names_a_remark(name)

    def changes(self, chosen: Chosen, held: Sequence[tuple[Field, Any]]) -> dict[str, Any]:
        """A refusal drops changes to the proposal, so a fault in one must not stop it."""
        choice = self.buttons[chosen.position]
        if choice["verdict"] == "cancelled":
            dropped = set(filter(self.is_proposal, self.starts)) - set(choice["fields"])
            held = [pair for pair in held if pair[0].name not in dropped]
        return read_values.changes(self.starts, held)

    def answer(self, chosen: Chosen, changes: Mapping[str, Any]) -> Any:
        """Refuses a button that would drop something typed."""
        choice = self.buttons[chosen.position]
        for name, value in changes.items():
            if name not in choice["fields"] and (self.is_proposal(name) or not _is_blank(value)):
                raise InvalidAnswer(self._not_sent(choice, name))
        held = self.starts | {name: None if _is_blank(v) else v for name, v in changes.items()}
        # An emptied number would be left out, and the node would use the one that it has.
        proposed = filter(self.is_proposal, changes) if choice["verdict"] != "cancelled" else ()
        emptied = (name for name in proposed if not plain.sends_blank(choice, name))
        if blank := [name for name in (*choice["needs"], *emptied) if held[name] in (None, "")]:
            faults = dict.fromkeys(blank, read_values.FILL_IN)
            raise InvalidAnswer(f"“{self.labels[blank[0]]}” is blank.", faults)
        return plain.filled(choice, held)

    def names(self, positions: Sequence[int]) -> str:
        """For example "“Revise” or “Reject”"."""
        return " or ".join(f"“{text.clip(self.buttons[n]['label'], 40)}”" for n in positions)

    def _not_sent(self, choice: Choice, name: str) -> str:
        pressed, senders = text.clip(choice["label"], 40), self.names(self.senders(name))
        if self.is_proposal(name):
            return f"“{pressed}” does not send your changes. Press {senders}, or discard them."
        label = self.labels[name]
        return f"“{pressed}” does not send “{label}”. Press {senders}, or clear that box."


def _fields(name: str, start: Any, schema: Schema, label: str, is_alone: bool) -> list[Field]:
    member = schema["properties"][name]
    alone = {**schema, "properties": {name: member}}
    found = building.fields_of({name: start}, alone)
    is_text = found[0].kind == "text" and not (found[0].within or found[0].numbers)
    if isinstance(start, dict) and start:
        if found[0].within and (is_alone or label == _WHOLE_ANSWER):
            found = [_ungrouped(field) for field in found if len(field.path) > 1]
    elif is_text and (is_alone or _is_prose(name, start, label)):
        found = [replace(found[0], kind="paragraph")]
    if examples := member.get("examples"):
        found[0] = replace(found[0], hint=f"For example: {', '.join(map(str, examples))}")
    return [replace(field, keeps_type=field.value is not None) for field in found]


def _ungrouped(field: Field) -> Field:
    """A record that is the whole form needs no title."""
    whole, *inner = field.within
    prefix = f"{whole.label} › "
    within = (replace(group, label=group.label.removeprefix(prefix)) for group in inner)
    return replace(field, label=field.label.replace(prefix, "", 1), within=tuple(within))


def _is_prose(name: str, start: Any, label: str) -> bool:
    is_sentence = isinstance(start, str) and start.count(" ") > 3
    return is_sentence or label == _WHOLE_ANSWER or yes_no.names_a_remark(name)


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
