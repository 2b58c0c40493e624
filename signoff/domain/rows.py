"""Which row of one version of a list of records is which row of another."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]

MOST_ALIKE = 30
"""A value that more rows share tells nothing about which row it is."""


def are_records(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)


def origins(old: Sequence[Row], new: Sequence[Row]) -> dict[int, int]:
    """By index in `new`, the index in `old` of each row that was there.

    That is an equal row, else one with the same `id`, else one with half of its values.
    """
    equal = defaultdict[str, deque[int]](deque)
    for index, row in enumerate(old):
        equal[_spelt(row)].append(index)
    found = {n: same.popleft() for n, row in enumerate(new) if (same := equal[_spelt(row)])}
    left = {index for indexes in equal.values() for index in indexes}
    holders = defaultdict[str, list[int]](list)
    for index in sorted(left):
        for cell in _cells(old[index]):
            holders[cell].append(index)
    candidates = []
    for n, row in enumerate(new):
        telling = (some for cell in _cells(row) if len(some := holders[cell]) <= MOST_ALIKE)
        alike = Counter(index for some in telling for index in some) if n not in found else ()
        scores = ((_likeness(old[index], row), index) for index in alike)
        candidates += [
            (-score, abs(index - n), n, index) for score, index in scores if score >= 0.5
        ]
    for *_, n, index in sorted(candidates):
        if n not in found and index in left:
            found[n] = index
            left.remove(index)
    return dict(sorted(found.items()))


def moved(origins: Mapping[int, int]) -> set[int]:
    """The fewest rows of `new` whose moving explains its order."""
    from rapidfuzz.distance import Indel

    new, old = list(origins), list(origins.values())
    return {new[step.src_pos] for step in Indel.editops(old, sorted(old)) if step.tag == "delete"}


def _likeness(old: Row, new: Row) -> float:
    if old.get("id") is not None and new.get("id") is not None and old["id"] == new["id"]:
        return 2
    before, after = set(_cells(old)), set(_cells(new))
    return len(before & after) / max(len(before), len(after))


def _cells(row: Row) -> Iterator[str]:
    return (_spelt([key, value]) for key, value in row.items() if value not in (None, "", []))


def _spelt(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)
