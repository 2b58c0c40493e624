"""Any JSON value, laid out for reading."""

import json
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import Any

from signoff.items import OMIT
from signoff.ui import wording
from signoff.ui.text import Html, clip, exact, tag

BLANK: tuple[Any, ...] = (None, "", [], {})
MAX_ENTRIES = 100
MAX_LINES = 2000
SHORT = 30
MAX_DEPTH = 60
MAX_CHARACTERS = 500_001
"""An item that is deeper or has a longer text is held, so no text that can be approved is cut."""


def readable(value: Any) -> Html:
    """Labelled lines for a mapping, a list for a list. What is left out is said to be."""
    return _readable(value, 0, iter(range(MAX_LINES)))


def _readable(value: Any, depth: int, room: Iterator[int]) -> Html:
    if not isinstance(value, dict | list) or not value or depth >= MAX_DEPTH:
        return exact(clip(words(value), MAX_CHARACTERS), "span")
    if isinstance(value, list) and all(map(_is_short, value)):
        return exact(clip(", ".join(value), MAX_CHARACTERS), "span")
    keys = islice(value if isinstance(value, dict) else range(len(value)), MAX_ENTRIES)
    # Every top-level line is shown, however many the ones before it have taken.
    paid = zip(keys, room if depth else count(), strict=False)
    entries = {key: _readable(value[key], depth + 1, room) for key, _ in paid}
    left_out = len(value) - len(entries)
    more = tag("div", f"and {left_out:,} more", css="so-muted") if left_out else None
    if isinstance(value, list):
        return tag("div", tag("ul", *(tag("li", e) for e in entries.values()), css="so-list"), more)
    lines = [
        part
        for key, entry in entries.items()
        for part in (tag("dt", wording.field_name(str(key))), tag("dd", entry))
    ]
    return tag("div", tag("dl", *lines, css="so-values"), more)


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
