"""Two versions of a long text as one, with the words that went and came."""

import re
from collections.abc import Sequence

from signoff.domain.words import counted
from signoff.ui.base.text import Html, fold, tag

CONTEXT_WORDS = 12
MAX_COMPARED = 5000
"""Comparing takes quadratic time. A longer stretch of changes is shown as replaced whole."""

# Chinese and Japanese put no space between words, so each of their characters counts as one.
_WORD = re.compile(r"(?:[^\W\u3040-\u9fff]+|\S)\s*|\s+")


def words(old: str, new: str) -> Html:
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = shared_start(before, after)
    tail = shared_start(before[head:][::-1], after[head:][::-1])
    changed = _compare(before[head : len(before) - tail], after[head : len(after) - tail])
    ends = _folded(before[:head]), _folded(before[len(before) - tail :])
    return tag("div", ends[0], *changed, ends[1], css="so-diff")


def _compare(before: list[str], after: list[str]) -> list[Html]:
    from rapidfuzz.distance import Indel

    if max(len(before), len(after)) > MAX_COMPARED:
        return _replaced(before, after)
    parts, went, came = list[Html](), list[str](), list[str]()
    for kind, start, end, new_start, new_end in Indel.opcodes(before, after).as_list():
        if kind == "equal":
            parts += [*_replaced(went, came), _folded(before[start:end])]
            went, came = [], []
        else:
            went += before[start:end]
            came += after[new_start:new_end]
    return parts + _replaced(went, came)


def _replaced(went: list[str], came: list[str]) -> list[Html]:
    return [tag(name, "".join(run)) for name, run in (("del", went), ("ins", came)) if run]


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _folded(same: list[str]) -> Html:
    if len(same) <= 4 * CONTEXT_WORDS:
        return tag("span", "".join(same))
    middle = same[CONTEXT_WORDS:-CONTEXT_WORDS]
    first, last = "".join(same[:CONTEXT_WORDS]), "".join(same[-CONTEXT_WORDS:])
    return tag("span", first, fold(counted(len(middle), "unchanged word"), "".join(middle)), last)
