"""Keeping the places of values in their source while a proposal changes."""

from collections import defaultdict, deque
from typing import Any

from signoff.kit.hooks import Data
from signoff.kit.values import is_blank

Spans = dict[str, list[list[int]]]
"""By field, or by a cell of a list of records, as in "lines.0.amount"."""


def still_true(spans: Spans, old: Data, new: Data) -> Spans:
    """The spans of the values that `new` has kept. Those of a cell move with its row."""
    kept: Spans = {}
    moves: dict[str, dict[int, int]] = {}
    for path, at in spans.items():
        name, *cell = [path] if path in old else path.split(".", 2)
        before, after = old.get(name), new.get(name)
        if name in old and before == after:
            kept[path] = at
        elif len(cell) == 2 and cell[0].isdecimal() and are_records(before) and are_records(after):
            if name not in moves:
                moves[name] = _moves(old[name], new[name])
            row, column = int(cell[0]), cell[1]
            now = moves[name].get(row)
            if now is not None and old[name][row].get(column) == new[name][now].get(column):
                kept[f"{name}.{now}.{column}"] = at
    return kept


def are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)


def _moves(old: list[Data], new: list[Data]) -> dict[int, int]:
    """For each old row, the new one that equals it, or else that has most of its values."""
    before, after = ([_cells(row) for row in rows] for rows in (old, new))
    places = defaultdict[frozenset[str], deque[int]](deque)
    for position, cells in enumerate(after):
        places[cells].append(position)
    moves = {row: places[cells].popleft() for row, cells in enumerate(before) if places[cells]}
    free = sorted(position for positions in places.values() for position in positions)
    for row, cells in enumerate(before):
        if row not in moves and free:
            best = max(free, key=lambda position: len(cells & after[position]))
            if len(cells & after[best]) * 2 > len(cells):
                moves[row] = best
                free.remove(best)
    return moves


def _cells(row: Data) -> frozenset[str]:
    filled = ((name, value) for name, value in row.items() if not is_blank(value))
    # A form may send 2.0 for 2.
    return frozenset(repr((n, float(v) if type(v) is int else v)) for n, v in filled)
