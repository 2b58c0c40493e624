"""A draft knows its boxes by position, and another version may have had other fields there.

It also has each changed field's label, with what was typed, so that is what they are matched by.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from signoff.ui.fields import tables
from signoff.ui.fields.entries import reworded
from signoff.ui.fields.fields import Field


def label_of(field: Field) -> str:
    return f"Call {field.call} › {field.label}" if field.call else field.label


def matched(
    typed: Mapping[str, Any], fields: Sequence[Field], others: Collection[str]
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The draft's `boxes` and `earlier` for these fields. What fits none is added to `earlier`.

    `others` are the labels of the boxes that are no fields.
    """
    boxes, said, earlier = typed["boxes"], typed["said"], typed["earlier"]
    held = {int(name): value for name, value in boxes.items() if name.isdigit()}
    if not (held and fields):
        return dict(boxes), earlier
    if all(n < len(fields) and _fits(fields[n], value) for n, value in held.items()):
        labels = {label_of(fields[n]) for n in held}
        if labels <= said.keys() <= labels.union(others):
            return _with_cells_in_tables(boxes, fields), earlier
    kept = {name: value for name, value in boxes.items() if not name.isdigit()}
    lost, by_label = {}, defaultdict(list)
    for position, each in enumerate(fields):
        by_label[reworded(label_of(each))].append(position)
    for label, value in said.items():
        if label in others and value in kept.values():
            continue
        named = by_label[reworded(label)]
        if len(named) == 1 and (new := _as_held(fields[named[0]], value)) is not ...:
            kept[str(named[0])] = new
        else:
            lost[label] = value
    return _with_cells_in_tables(kept, fields), [*earlier, lost] if lost else earlier


def _as_held(field: Field, said: Any) -> Any:
    """`...` if its widget cannot hold it. A choice is said as its value, and held as an index."""
    if field.options and said is not None:
        chosen = said if field.kind == "many" and isinstance(said, list) else [said]
        if not all(each in field.options for each in chosen):
            return ...
        indexes = [field.options.index(each) for each in chosen]
        return indexes if field.kind == "many" else indexes[0]
    return said if _fits(field, said) else ...


def _fits(field: Field, held: Any) -> bool:
    """A row that is added has no cells of its own to put a value in."""
    if field.kind == "table":
        return not field.is_cell and tables.is_held(held)
    is_added = field.is_cell and any(group.start is not None for group in field.within)
    return field.can_hold(held) and not is_added


def _with_cells_in_tables(boxes: Mapping[str, Any], fields: Sequence[Field]) -> dict[str, Any]:
    """Where a list is not drawn as a table, each of its cells has a box."""
    kept, cells = {}, defaultdict[int, tables.Held](dict)
    for name, held in boxes.items():
        if name.isdigit() and (cell := fields[int(name)]).is_cell:
            at = next(n for n in range(int(name), -1, -1) if not fields[n].is_cell)
            is_typed = cell.kind == "date" or isinstance(cell.initial, str)
            typed = ("" if held is None else str(held)) if is_typed else held
            cells[at][tables.pointer(cell.path[len(fields[at].path) :])] = typed
        else:
            kept[name] = held
    return kept | {str(at): json.dumps(held) for at, held in cells.items()}
