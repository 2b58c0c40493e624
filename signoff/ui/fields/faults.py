"""Where in a form each fault is shown: under its field, on its record, or by itself."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from signoff.ui.fields.entries import reworded
from signoff.ui.fields.fields import Field, Path
from signoff.ui.fields.tables import fault_key

MAX_COLONS = 10
"""A label may hold some itself."""


@dataclass
class Placed:
    at: dict[Path, str] = field(default_factory=dict)
    """By the path of a field or of a group."""
    in_rows: dict[Path, dict[str, str]] = field(default_factory=dict)
    """Those of what was typed in a table: by the table's path, and then by pointer."""
    alone: list[str] = field(default_factory=list)


def about(faults: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    """Those in these top-level fields."""
    inside = tuple(f"{name}{mark}" for name in names for mark in "./")
    return {key: said for key, said in faults.items() if key in names or key.startswith(inside)}


def place(faults: Mapping[str, str], fields: Sequence[Field]) -> Placed:
    """A fault's key is a path, such as `lines.0.price`.

    A line of it that begins with the label of something inside, as in "Line 1 › Price: ...",
    belongs there. No fault is shown under a field that it is not about.
    """
    placed = Placed()
    if not faults:
        return placed
    labels = {group.path: group.label for each in fields for group in each.within}
    labels |= {each.path: each.label for each in fields if each.kind != "remove"}
    keys = {".".join(map(str, path)): path for path in labels}
    named = {(str(p[0]), _compared(label)): p for p, label in labels.items() if len(p) > 1}
    with_parts = {name for name, _ in named}
    outermost = [each for each in fields if each.kind == "table" and not each.is_cell]
    for key, fault in faults.items():
        if table := next((t for t in outermost if key.startswith(fault_key(t, "/"))), None):
            at = key.removeprefix(fault_key(table, ""))
            placed.in_rows.setdefault(table.path, {})[at] = fault
            continue
        steps = key.split(".")
        outer = (".".join(steps[:length]) for length in range(len(steps), 0, -1))
        nearest = next((keys[each] for each in outer if each in keys), None)
        # A program needs the raw name, and a person does not.
        fault = re.sub(rf" \({re.escape(key)}(\.[^()]*)?\)", "", fault)
        for line in fault.split("\n") if key in with_parts else [fault]:
            path = nearest
            for colon in islice(re.finditer(": ", line), MAX_COLONS):
                if inner := named.get((key, _compared(line[: colon.start()]))):
                    path, line = inner, line[colon.end() :]
                    break
            if path is None:
                placed.alone.append(line)
            else:
                placed.at[path] = f"{placed.at.get(path, '')} {line}".lstrip()
    return placed


def _compared(label: str) -> str:
    return reworded(label).casefold()
