"""A reply to another graph's question, in a few words or exactly."""

import json
from typing import Any

from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.json_values import is_same
from signoff.formats import plain
from signoff.ui.base import text, wording


def goes_to_the_node(item: Item) -> bool:
    """Whether a reply is the node's own to read. The kit and a tool's gate know what one means."""
    return not item.traits.is_conversation and not item.calls


def as_json(value: Any) -> str:
    one_line = json.dumps(value, ensure_ascii=False)
    return one_line if len(one_line) <= 80 else json.dumps(value, ensure_ascii=False, indent=2)


def spelt(value: Any) -> Any:
    """For `readable.draw`, which draws false and "No" alike, and every blank as a dash."""
    if isinstance(value, dict | list) and value:
        return value
    if isinstance(value, str) and value.strip() and not _is_json(value):
        return value
    return json.dumps(value, ensure_ascii=False)


def brief(decision: Decision, limit: int) -> str | None:
    """The button that was pressed and what was written for it, or else the value."""
    item, value = decision.item, decision.value
    if decision.action != "reply" or decision.erased or not goes_to_the_node(item):
        return None
    for choice in item.choices:
        if not choice["needs"] and is_same(plain.filled(choice, {}), value):
            return text.clip(choice["label"], limit)
    if not (isinstance(value, dict) and value):
        return text.clip(json.dumps(value, ensure_ascii=False), limit)
    label, rest = None, value
    if pressed := next((c for c in item.choices if plain.is_made_from(c, value)), None):
        fixed = pressed["value"]
        rest = {key: entry for key, entry in value.items() if not is_same(fixed[key], entry)}
        # A verdict is told by the word before the brackets.
        label = pressed["label"] if decision.verdict == "answered" and rest != value else None
    said = (
        f"{wording.field_name(key)}: {json.dumps(entry, ensure_ascii=False)}"
        for key, entry in rest.items()
    )
    return text.clip(" · ".join(filter(None, [label, *said])), limit) or None


def _is_json(words: str) -> bool:
    try:
        json.loads(words)
    except (ValueError, RecursionError):
        return False
    return True
