"""Reading a reply in words: does it approve, edit or cancel?"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from signoff.kit.language import WORD_EDGE, is_wholly, patterns, starts_with

Intent = Literal["approve", "edit", "cancel", "unclear"]

# Safest first, since the order settles a tie, also between languages that share a word.
_KINDS = ("doubt", "refuse", "turn", "courtesy", "cancel", "assent", "approve")
# No question mark and no symbol: "ok?" and "ok 👎" are not approvals.
_GAP = re.compile(r"[\s.,;:!…\-–—，。、；：！]*+")
_MOST_PHRASES = 20


@dataclass(frozen=True)
class Reply:
    intent: Intent
    edit_target: str | None = None
    """The first field that an edit names."""
    edit_instructions: str | None = None
    """An edit without its lead-in: "make it 8 weeks" from "Yes, but make it 8 weeks"."""


def read_reply(text: str, fields: Mapping[str, str] | None = None) -> Reply:
    """Read a reviewer's words. `fields` maps what people call a field to its name.

    Only a reply that is wholly an approval approves, and only one that is wholly a cancellation
    cancels: a single word that is not known, in any language, rules out both.
    """
    kinds, rest = split_lead_in(text)
    if not rest:
        return Reply(_intent(kinds))
    is_question = rest.endswith(("?", "？")) and starts_with("question", rest)
    if is_question or not any(character.isalnum() for character in rest):
        return Reply("unclear")
    if not split_lead_in(rest.rstrip("?？"))[1]:
        return Reply("unclear")
    if is_wholly("wish_to_edit", rest):
        return Reply("edit")
    return Reply("edit", _first_named(rest, fields or {}), rest)


def split_lead_in(text: str) -> tuple[set[str], str]:
    """The kinds of stock phrase that open `text`, and the rest: "" if there is nothing else."""
    text = text.strip()
    kinds: set[str] = set()
    position = start = 0
    for _ in range(_MOST_PHRASES):
        kind, end = _phrase_at(text, position)
        if kind is None:
            break
        kinds.add(kind)
        gap = _GAP.match(text, end)
        position = gap.end() if gap else end
        # "No, Coursera" has a lead-in; "no rating" and "Great Expectations" have none.
        if text[end:position].strip() or kind in ("assent", "turn", "courtesy"):
            start = position
    return kinds, "" if position == len(text) else text[start:]


def _phrase_at(text: str, position: int) -> tuple[str | None, int]:
    longest: tuple[str | None, int] = (None, position)
    for kind in _KINDS:
        for pattern in patterns(kind):
            if (match := pattern.match(text, position)) and match.end() > longest[1]:
                longest = (kind, match.end())
    return longest


def _intent(kinds: set[str]) -> Intent:
    kinds = kinds - {"courtesy"}
    if kinds and kinds <= {"approve", "assent"}:
        return "approve"
    if "cancel" in kinds and not kinds & {"approve", "doubt"}:
        return "cancel"
    return "unclear"


def any_of(names: Mapping[str, str]) -> str:
    """A regular expression for any of these names, as whole words."""
    choices = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    return f"{WORD_EDGE}(?i:{choices or '(?!)'}){WORD_EDGE}"


def _first_named(text: str, fields: Mapping[str, str]) -> str | None:
    names = {name.lower(): field for name, field in fields.items()}
    match = re.search(any_of(names), text)
    return names.get(match[0].lower()) if match else None
