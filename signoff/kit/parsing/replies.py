"""Reading a reply in words: does it approve, edit or cancel?"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from signoff.kit.parsing.language import WORD_EDGE, fold, is_wholly, patterns, starts_with

Intent = Literal["approve", "edit", "cancel", "unclear"]

# Safest first, since the order settles a tie, also between languages that share a word.
_KINDS = ("doubt", "refuse", "turn", "courtesy", "filler", "cancel", "assent", "approve")
# No question mark, symbol or minus sign: "ok?" and "ok 👎" are not approvals.
_GAP = re.compile(r"(?:[\s.,;:!…–—~，。、；]|-(?!\d))*+")
_MOST_PHRASES = 20


@dataclass(frozen=True)
class Reply:
    intent: Intent
    edit_target: str | None = None
    """The first field that an edit names."""
    edit_instructions: str | None = None
    """An edit without its lead-in: "make it 8 weeks" from "Yes, but make it 8 weeks"."""
    sure: bool = field(default=True, kw_only=True, compare=False)
    """False if the intent is a fallback for words that the rules do not know, such as "ja"."""


def read_reply(text: str, fields: Mapping[str, str] | None = None) -> Reply:
    """Read a reviewer's words. `fields` maps what people call a field to its name.

    Only a reply that is wholly an approval approves, and only one that is wholly a cancellation
    cancels: a single word that is not known, in any language, rules out both.
    """
    fields = fields or {}
    kinds, rest = split_lead_in(text)
    if not rest:
        intent = _intent(kinds)
        # "Cancel the booking" is about one field, if the form has a field of that name.
        own_names = {name.replace("_", " "): name for name in fields.values()}
        if intent == "cancel" and (target := _first_named(text, own_names)):
            return Reply("edit", target, text.strip())
        return Reply(intent)
    is_question = rest.endswith(("?", "？")) and starts_with("question", rest)
    if is_question or not any(character.isalnum() for character in rest):
        return Reply("unclear", sure=False)
    if not split_lead_in(rest.rstrip("?？"))[1] or is_wholly("asking_back", text.strip()):
        return Reply("unclear")
    if is_wholly("wish_to_edit", rest.rstrip(".!。！")):
        return Reply("edit")
    target = _first_named(rest, fields)
    return Reply("edit", target, rest, sure=bool(target) or starts_with("verb", rest))


def split_lead_in(text: str) -> tuple[set[str], str]:
    """The kinds of stock phrase that open `text`, and the rest: "" if there is nothing else."""
    text = text.strip()
    folded = fold(text)
    kinds: set[str] = set()
    position = start = 0
    for _ in range(_MOST_PHRASES):
        kind, end = _phrase_at(folded, position)
        if kind is None:
            break
        kinds.add(kind)
        # "No, Coursera" has a lead-in; "no rating", "no-code" and "Y Combinator" have none.
        stands_alone = kind in ("assent", "turn", "courtesy") and end - position > 1
        gap = _GAP.match(folded, end)
        position = gap.end() if gap else end
        if text[end:position] != "-" and (text[end:position].strip() or stands_alone):
            start = position
    if kinds == {"filler"}:  # By itself, "now" may be a value.
        return set(), text
    return kinds, "" if position == len(text) else text[start:]


def _phrase_at(text: str, position: int) -> tuple[str | None, int]:
    longest: tuple[str | None, int] = (None, position)
    for kind in _KINDS:
        for pattern in patterns(kind):
            if (match := pattern.match(text, position)) and match.end() > longest[1]:
                longest = (kind, match.end())
    return longest


def _intent(kinds: set[str]) -> Intent:
    kinds = kinds - {"courtesy", "filler"}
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
    names = {fold(name).lower(): field for name, field in fields.items()}
    match = re.search(any_of(names), fold(text))
    return names.get(match[0].lower()) if match else None
