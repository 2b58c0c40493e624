"""A list of records as a table, and what a reviewer has changed in it.

A table has one widget, which holds JSON: what was changed, by JSON Pointer from the table.

    {"": [1, 0, 2, 3], "/0/price": "9.90", "/2": true, "/3/sku": "mug"}

A row's id is its index in the proposal, and later ids are rows that were added. The table's own
pointer has the ids in their order, a row's has whether it is removed, and a cell's has what the
widget of such a field would hold. Ids stay as rows move, so drafts and faults keep to their rows.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from signoff.errors import InvalidAnswer
from signoff.ui.fields import entries
from signoff.ui.fields.building import MAX_FIELDS
from signoff.ui.fields.fields import Field, Group, Path

Held = dict[str, Any]
UNREADABLE = "The changes to this table could not be read. Reload the page."


def pointer(steps: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def fault_key(table: Field, at: str) -> str:
    """Among a form's faults, the key of what is at this pointer."""
    return ".".join(map(str, table.path)) + at


def load(text: str) -> Held:
    if text and not is_held(text):
        raise InvalidAnswer(UNREADABLE)
    return dict(json.loads(text or "{}"))


def is_held(text: Any) -> bool:
    try:
        held = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return False
    return isinstance(held, dict) and all(key[:1] in ("", "/") for key in held)


def initial(cell: Field) -> Any:
    """As `Field.initial`, in JSON."""
    return (cell.value or "") if cell.kind == "date" else cell.initial


@dataclass(frozen=True)
class Row:
    path: Path
    start: dict[str, Any]
    """The proposal's row, or what an added one begins as."""
    group: Group
    cells: list[Field]
    """With the field of each table that is inside it."""
    tables: dict[str, "Table"]
    """By pointer."""

    @property
    def is_blank(self) -> bool:
        return self.group.start is not None

    def pointer(self, cell: Field) -> str:
        return pointer(cell.path[len(self.path) :])

    def typed(self, held: Held) -> list[tuple[Field, Any]]:
        """Each cell with what it holds. A table holds its own part of `held`."""
        return [(cell, self._typed(cell, held)) for cell in self.cells]

    def _typed(self, cell: Field, held: Held) -> Any:
        at = self.pointer(cell)
        if cell.kind == "table":
            return _below(held, at) or cell.initial
        if at not in held or held[at] == initial(cell):
            return cell.initial
        is_text = isinstance(initial(cell), str)
        if not (isinstance(held[at], str) if is_text else cell.can_hold(held[at])):
            raise InvalidAnswer(UNREADABLE)
        return (held[at].strip() or None) if cell.kind == "date" else held[at]


@dataclass(frozen=True)
class Table:
    field: Field
    rows: list[Row]
    blanks: list[Row]
    """One for each kind of row that can be added."""

    @classmethod
    def of(cls, field: Field, fields: Iterable[Field]) -> "Table":
        """`fields` hold its cells, and may hold others."""
        depth, by_row = len(field.path), defaultdict[Any, list[Field]](list)
        for each in fields:
            if _is_inside(each, field):
                by_row[each.path[depth]].append(each)
        rows = [_row(field, index, by_row[index]) for index in sorted(by_row)]
        return cls(field, rows[: len(field.value)], rows[len(field.value) :])

    def row(self, id: int) -> Row:
        """Added rows take the kinds in turn, so that an id says which kind its row is."""
        if id < len(self.rows):
            return self.rows[id]
        return self.blanks[(id - len(self.rows)) % len(self.blanks)]

    def kept(self, held: Held) -> Iterator[tuple[int, Held]]:
        """In their order, the rows that are not removed, each with its own part of `held`."""
        return ((id, own) for id, own in self._listed(held) if not own.get(""))

    def pointer_to(self, steps: Sequence[str], held: Held) -> str:
        """From a path in the rows that were sent, which counts them as they stood."""
        kept = {str(index): row for index, row in enumerate(self.kept(held))}
        if not steps or steps[0] not in kept:
            return ""
        (id, own), rest = kept[steps[0]], pointer(steps[1:])
        for at, inner in self.row(id).tables.items():
            if rest.startswith(f"{at}/"):
                rest = at + inner.pointer_to(steps[1 + at.count("/") :], _below(own, at))
                break
        return f"/{id}{rest}"

    def in_words(self, held: Held, label: str) -> dict[str, Any]:
        """For someone who can no longer see the table that they changed."""
        said: dict[str, Any] = {}
        for id, own in self._listed(held):
            row, name = self.row(id), entries.label(label, id + 1)
            if own.get(""):
                said[name] = "Removed"
                continue
            for cell, typed in row.typed(own) if own else ():
                if typed == cell.initial:
                    continue
                if inner := row.tables.get(row.pointer(cell)):
                    said |= inner.in_words(typed, f"{name} › {cell.column}")
                else:
                    said[f"{name} › {cell.column}"] = _chosen(cell, typed)
        if (order := held.get("", [])) != sorted(order):
            said[f"Order of {label}"] = ", ".join(str(id + 1) for id in order)
        return said

    def _listed(self, held: Held) -> list[tuple[int, Held]]:
        proposed = range(len(self.rows))
        order = held.get("", list(proposed))
        if not (isinstance(order, list) and all(type(id) is int and id >= 0 for id in order)):
            raise InvalidAnswer(UNREADABLE)
        is_whole = len(set(order)) == len(order) and set(order).issuperset(proposed)
        if not is_whole or (len(order) > len(proposed) and not self.blanks):
            raise InvalidAnswer(UNREADABLE)
        own = defaultdict[str, Held](dict)
        for at, value in held.items():
            id, slash, rest = at[1:].partition("/")
            own[id][slash + rest] = value
        return [(id, own[str(id)]) for id in order]


def without_those_holding(
    fields: Sequence[Field], places: Collection[tuple[int, Path]]
) -> Sequence[Field]:
    """A table with a cell at one of these calls and paths gives way to a widget for each cell."""
    for table in [each for each in fields if each.kind == "table" and not each.is_cell]:
        if not any(n == table.call and path[: len(table.path)] == table.path for n, path in places):
            continue
        opened = [
            replace(each, column=None) if _is_inside(each, table) else each
            for each in fields
            if not (each is table or (each.kind == "table" and _is_inside(each, table)))
        ]
        if sum(not each.is_cell for each in opened) <= MAX_FIELDS:
            fields = opened
    return fields


def _below(held: Held, at: str) -> Held:
    return {key.removeprefix(at): v for key, v in held.items() if f"{key}/".startswith(f"{at}/")}


def _is_inside(field: Field, table: Field) -> bool:
    depth = len(table.path)
    is_below = len(field.path) > depth and field.path[:depth] == table.path
    return is_below and field.call == table.call


def _row(table: Field, index: int, fields: list[Field]) -> Row:
    path, group = (*table.path, index), fields[0].within[len(table.within)]
    cells: list[Field] = []
    inner: list[Field] = []
    for each in fields:  # A table's cells follow it.
        if each.path != path and not (inner and _is_inside(each, inner[-1])):
            cells.append(each)
            inner += [each] if each.kind == "table" else []
    tables = {pointer(each.path[len(path) :]): Table.of(each, fields) for each in inner}
    return Row(
        path, table.value[index] if group.start is None else group.start, group, cells, tables
    )


def _chosen(cell: Field, typed: Any) -> Any:
    if cell.kind == "many":
        return [cell.options[index] for index in typed]
    return cell.options[typed] if cell.options and typed is not None else typed
