"""Any JSON value, laid out for reading."""

import json
from typing import Any

from signoff.ui import wording
from signoff.ui.text import Html, clip, tag

BLANK: tuple[Any, ...] = (None, "", [], {})
MAX_ENTRIES = 100
SHORT = 30
MAX_DEPTH = 5
MAX_CHARACTERS = 20_000


def readable(value: Any, depth: int = 0) -> Html:
    """Labelled lines for a mapping, a list for a list. What is left out is said to be."""
    if not isinstance(value, dict | list) or not value or depth >= MAX_DEPTH:
        return tag("span", clip(words(value), MAX_CHARACTERS), css="so-prose")
    if isinstance(value, list) and all(isinstance(e, str) and len(e) <= SHORT for e in value):
        return tag("span", clip(", ".join(value), MAX_CHARACTERS), css="so-prose")
    left_out = len(value) - MAX_ENTRIES
    more = tag("div", f"and {left_out:,} more", css="so-muted") if left_out > 0 else None
    if isinstance(value, dict):
        lines = [
            part
            for key, entry in list(value.items())[:MAX_ENTRIES]
            for part in (
                tag("dt", wording.field_name(str(key))),
                tag("dd", readable(entry, depth + 1)),
            )
        ]
        return tag("div", tag("dl", *lines, css="so-values"), more)
    entries = [tag("li", readable(entry, depth + 1)) for entry in value[:MAX_ENTRIES]]
    return tag("div", tag("ul", *entries, css="so-list"), more)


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


def words(value: Any) -> str:
    if value in BLANK:
        return "—"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str).removesuffix(".0")
