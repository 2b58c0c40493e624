"""Any JSON value, laid out for reading."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from signoff.items import OMIT
from signoff.ui import wording
from signoff.ui.text import Html, exact, fold, tag

BLANK: tuple[Any, ...] = (None, "", [], {})
MAX_ENTRIES = 100
"""Of one list or mapping, before the rest is folded."""
MAX_LINES = 2000
"""Of a whole value, before the rest of each inner list or mapping is folded."""
SHORT = 30
MINOR = "Ids and blank fields"
MAX_DEPTH = 60


def readable(value: Any) -> Html:
    """Labelled lines for a mapping, a list for a list. A long tail is folded, and none is cut."""
    room = MAX_LINES

    def draw(part: Any, depth: int, may_fold: bool) -> Html:
        nonlocal room
        if not isinstance(part, dict | list) or not part or depth >= MAX_DEPTH:
            return exact(words(part), "span")
        if isinstance(part, list) and all(map(_is_short, part)):
            return exact(", ".join(part), "span")
        keys = list(part if isinstance(part, dict) else range(len(part)))
        drawn: list[Html] = []
        # Top-level lines stay in view, however many the ones before them have taken.
        while may_fold and len(drawn) < min(len(keys), MAX_ENTRIES) and (room > 0 or not depth):
            room -= 1
            drawn.append(draw(part[keys[len(drawn)]], depth + 1, True))
        in_view = len(drawn) if may_fold else len(keys)
        drawn += [draw(part[key], depth + 1, False) for key in keys[len(drawn) :]]
        if isinstance(part, list):
            return with_tail(drawn, bullets, in_view=in_view)
        pairs = list(zip(map(wording.field_name, map(str, keys)), drawn, strict=True))
        return with_tail(pairs, lines, "fields", in_view)

    return draw(value, 0, True)


def lines(pairs: Iterable[tuple[str, Html]]) -> Html:
    parts = (part for name, drawn in pairs for part in (exact(name, "dt"), tag("dd", drawn)))
    return tag("dl", *parts, css="so-values")


def bullets(entries: Iterable[Html]) -> Html:
    return tag("ul", *(tag("li", entry) for entry in entries), css="so-list")


def small_print(pairs: Iterable[tuple[str, Any]]) -> Html | None:
    """Labelled ids and blanks, on one line."""
    listed = list(pairs)
    said = [f"{name}: {words(value)}" for name, value in listed if value not in BLANK]
    if blank := [name for name, value in listed if value in BLANK]:
        said.append(f"Blank: {', '.join(blank)}")
    return exact(" · ".join(said), "span") if said else None


def with_tail(
    entries: Sequence[Any],
    lay_out: Callable[[Sequence[Any]], Html],
    noun: str = "entries",
    in_view: int = MAX_ENTRIES,
) -> Html:
    """All the entries. Those past `in_view` are on the page too, and one click opens them."""
    head, tail = entries[:in_view], entries[in_view:]
    if not tail:
        return lay_out(head)
    amount = f"the other {len(tail):,} of {len(entries):,}" if head else f"all {len(tail):,}"
    folded = fold(f"Show {amount} {noun}", lay_out(tail), css="so-tail")
    return tag("div", lay_out(head) if head else None, folded)


def _is_short(entry: Any) -> bool:
    """Whether it can stand among others between commas, and still be read as it is."""
    is_text = isinstance(entry, str) and 0 < len(entry) <= SHORT
    return is_text and "," not in entry and entry == " ".join(entry.split())


def essentials(value: Any) -> Any:
    """`value` without the blanks and ids in its mappings."""
    if isinstance(value, list):
        return [essentials(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    return {
        key: essentials(entry)
        for key, entry in value.items()
        if entry not in BLANK and key != "id" and not key.endswith("_id")
    }


def spelt_out(changes: Mapping[str, Any]) -> dict[str, Any]:
    """A reviewer's changes, with words for the values that would all read as a dash."""

    def spelt(value: Any) -> Any:
        if value == OMIT:
            return "(left out)"
        return "(no value)" if value is None else "(empty)" if value in BLANK else value

    return {name: spelt(value) for name, value in changes.items()}


def of_changes(changes: Any) -> Any:
    """As `spelt_out`, for the value of any decision but a reply. It may answer several calls."""
    if not isinstance(changes, dict):
        return changes
    answers = changes.get("calls") if len(changes) == 1 else None
    if not (answers and isinstance(answers, list) and all(isinstance(a, dict) for a in answers)):
        return spelt_out(changes)
    return {
        "calls": [
            each | {"value": spelt_out(each["value"])}
            if isinstance(each.get("value"), dict)
            else each
            for each in answers
        ]
    }


def words(value: Any) -> str:
    if value in BLANK:
        return "—"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str).removesuffix(".0")
