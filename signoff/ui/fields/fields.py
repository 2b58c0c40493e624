"""A form's fields, and the groups that they stand in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from signoff.domain.schemas import Schema
from signoff.ui.base import readable

Kind = Literal[
    "text", "link", "paragraph", "lines", "json",
    "integer", "number", "date", "switch", "one", "many", "choice",
    "decimal", "fixed", "remove", "table",
]  # fmt: skip
"""A "decimal" is a number that travels as text. "remove" takes the record at its path away.

A "table" holds what was changed in a list of records, whose cells follow it: see tables.py.
"""
Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Group:
    """A list of records, one of its entries, or a nested record."""

    path: Path
    label: str
    is_list: bool = False
    gist: tuple[str, ...] = ()
    """A record's first values, which tell it from others."""
    start: dict[str, Any] | None = None
    """For a record that is there only once something is typed in it: what it begins as."""
    title: str | None = None
    """Its kind, where a list has records of several."""

    @property
    def is_entry(self) -> bool:
        return isinstance(self.path[-1], int)


@dataclass(frozen=True)
class Field:
    path: Path
    label: str
    kind: Kind
    value: Any
    options: Sequence[Any] = ()
    nullable: bool = True
    hint: str | None = None
    required: bool = False
    call: int = 0
    """Among several tool calls, the number of the one that it belongs to."""
    keeps_type: bool = False
    """Whether emptying a text, a list or a mapping gives an empty one, and not null."""
    within: tuple[Group, ...] = ()
    """The outermost comes first."""
    numbers: str | None = None
    """The JSON type of the numbers that it is declared to hold: alone, as lines, or else text."""
    rules: Schema | None = None
    """A nested field's schema."""
    is_checked: bool = False
    """Whether `rules` are held against what is typed. They are also with `keeps_type`."""
    column: str | None = None
    """For a part of a table, its name within its row. It has no widget of its own."""
    has_cents: bool = False

    @property
    def is_cell(self) -> bool:
        return self.column is not None

    @property
    def has_widget(self) -> bool:
        return self.kind != "fixed" and not self.is_cell

    @property
    def name(self) -> str:
        """The top-level field that this is, or is part of."""
        return str(self.path[0])

    @property
    def dotted(self) -> str:
        """Its path without positions in lists, as the desk names it."""
        return ".".join(step for step in self.path if isinstance(step, str))

    @property
    def is_proposed(self) -> bool:
        """Whether it holds a part of the proposal."""
        is_value = self.kind not in ("remove", "table")
        return is_value and all(group.start is None for group in self.within)

    @property
    def is_lacking(self) -> bool:
        return self.required and self.value in (None, "") and self.is_proposed

    @property
    def initial(self) -> Any:
        """The value as its widget holds it. A choice is held as an index into `options`."""
        value = self.value
        match self.kind:
            case "text" | "link" | "paragraph" | "decimal":
                return value or ""
            case "table":
                return ""
            case "lines":
                return "\n".join(map(str, value or []))
            case "many":
                return [self.options.index(entry) for entry in value or []]
            case _ if value is None:
                return "" if self.kind in ("json", "integer", "number") else None
            case "date":
                return date.fromisoformat(value) if value else None
            case "one" | "choice":
                return self.options.index(value)
            case "integer" | "number" if self.has_cents:
                return readable.with_cents(value)
            case "json" if self.is_cell and _is_flat_list(value):
                return json.dumps(value, ensure_ascii=False)
            case "json" | "integer" | "number":
                return json.dumps(value, indent=2, ensure_ascii=False)
            case "switch" | "fixed" | "remove":
                return value

    def can_hold(self, held: Any) -> bool:
        """`held` is as a draft stores it."""
        indexes = range(len(self.options))
        match self.kind:
            case "one" | "choice":
                return held is None or (type(held) is int and held in indexes)
            case "many":
                return isinstance(held, list) and all(type(n) is int and n in indexes for n in held)
            case "switch" | "remove":
                return isinstance(held, bool)
            case "date":
                return held is None or (isinstance(held, str) and is_date(held))
            case _:
                return not isinstance(held, bool | list | dict)

    def restore(self, saved: Any) -> Any:
        """What its widget holds for a draft, which may be from a widget of another kind."""
        if self.kind == "date" and isinstance(saved, str):
            return date.fromisoformat(saved) if is_date(saved) else None
        if isinstance(self.initial, str) and not isinstance(saved, str):
            return "" if saved is None else str(saved)
        return saved


def is_date(value: str) -> bool:
    try:
        return date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(each, list | dict) for each in value)
