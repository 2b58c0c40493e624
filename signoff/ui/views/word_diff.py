"""Two versions of a long text as one, with the words that went and came."""

import re
from collections.abc import Iterator, Sequence

from signoff.domain.words import counted, shared_start
from signoff.ui.base.text import Html, fold, tag

CONTEXT_WORDS = 12
MAX_COMPARED = 5000
"""Comparing takes quadratic time. A longer stretch of changes is shown as replaced whole."""

# Chinese and Japanese put no space between words, so each of their characters counts as one.
_WORD = re.compile(r"(?:[^\W\u3040-\u9fff]+|\S)\s*|\s+")


def words(old: str, new: str) -> Html:
    before, after = _WORD.findall(old), _WORD.findall(new)
    parts: list[Html] = []
    for is_same, went, came in compared(before, after):
        parts += [_folded(before[went])] if is_same else _replaced(before[went], after[came])
    return tag("div", *parts, css="so-diff")


def compared(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, slice, slice]]:
    """Stretches that are the same and that differ, by turns."""
    from rapidfuzz.distance import Indel

    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    ends = len(old) - tail, len(new) - tail
    same = [(0, 0, head)]
    if max(ends) - head <= MAX_COMPARED:
        numbers: dict[str, int] = {}  # rapidfuzz would compare texts by their hashes.
        one, other = (
            [numbers.setdefault(each, len(numbers)) for each in side[head:end]]
            for side, end in zip((old, new), ends, strict=True)
        )
        blocks = Indel.editops(one, other).as_matching_blocks()
        same += [(head + block.a, head + block.b, block.size) for block in blocks if block.size]
    done = 0, 0
    for at, new_at, size in [*same, (*ends, tail)]:
        if (at, new_at) != done:
            yield False, slice(done[0], at), slice(done[1], new_at)
        done = at + size, new_at + size
        if size:
            yield True, slice(at, done[0]), slice(new_at, done[1])


def _replaced(went: list[str], came: list[str]) -> list[Html]:
    return [tag(name, "".join(run)) for name, run in (("del", went), ("ins", came)) if run]


def _folded(same: list[str]) -> Html:
    if len(same) <= 4 * CONTEXT_WORDS:
        return tag("span", "".join(same))
    middle = same[CONTEXT_WORDS:-CONTEXT_WORDS]
    first, last = "".join(same[:CONTEXT_WORDS]), "".join(same[-CONTEXT_WORDS:])
    return tag("span", first, fold(counted(len(middle), "unchanged word"), "".join(middle)), last)
