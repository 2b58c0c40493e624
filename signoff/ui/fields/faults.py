"""Where in a form each fault is shown: under its field, on its record, or by itself."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from signoff.ui.fields.entries import reworded
from signoff.ui.fields.fields import Field, Path


@dataclass
class Placed:
    at: dict[Path, str] = field(default_factory=dict)
    """By the path of a field or of a group."""
    alone: list[str] = field(default_factory=list)


def place(faults: Mapping[str, str], fields: Sequence[Field]) -> Placed:
    """A fault's key is a path, such as `lines.0.price`.

    A line of it that begins with the label of something inside, as in "Line 1 › Price: ...",
    belongs there. No fault is shown under a field that it is not about.
    """
    labels = {group.path: group.label for each in fields for group in each.within}
    labels |= {each.path: each.label for each in fields if each.kind != "remove"}
    keys = {".".join(map(str, path)): path for path in labels}
    placed = Placed()
    for key, fault in faults.items():
        steps = key.split(".")
        outer = (".".join(steps[:length]) for length in range(len(steps), 0, -1))
        nearest = next((keys[each] for each in outer if each in keys), None)
        inside = {p: label for p, label in labels.items() if str(p[0]) == key and len(p) > 1}
        # A program needs the raw name, and a person does not.
        fault = re.sub(rf" \({re.escape(key)}(\.[^()]*)?\)", "", fault)
        for line in fault.split("\n") if inside else [fault]:
            path = nearest
            for inner, label in inside.items():
                if (said := _after(label, line)) is not None:
                    path, line = inner, said
                    break
            if path is None:
                placed.alone.append(line)
            else:
                placed.at[path] = f"{placed.at.get(path, '')} {line}".lstrip()
    return placed


def _after(label: str, line: str) -> str | None:
    """The rest of a line that begins with this label."""
    *lead, said = line.split(": ", label.count(": ") + 1)
    return said if reworded(": ".join(lead)).casefold() == reworded(label).casefold() else None
