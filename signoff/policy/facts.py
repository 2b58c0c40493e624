"""What a rule's condition sees of an item. Each tool call is judged alone, and so is each
node that a breakpoint guards.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from signoff.domain.documents import NO_TEXT
from signoff.domain.items import Item
from signoff.domain.messages import last_calls
from signoff.domain.references import fold, search

MAX_SEARCHES = 1000
_LARGEST = 2**63
_BEFORE_A_PART = re.compile(r"(?:(?<!\w)[-\u2212][$€£]?|\d\s)$")
_AFTER_A_PART = re.compile(r"\s\d{3}(?!\d)|\s?(?:k|m|bn|hundred|thousand|million|billion)\b")


class _Part(NamedTuple):
    tool: str
    data: Any
    at: str
    """Its dotted path in the item."""
    decimals: Collection[str]
    """As `Item.decimals`."""


def of(item: Item, submitter: str | None, *, with_support: bool = True) -> list[dict[str, Any]]:
    """`submitter` sent the last message. Without `with_support`, `supported` is left out."""
    shared = {"graph": item.graph, "before": _readable(item.before, "before", item.decimals)}
    shared |= {"owner": item.owner or "", "submitter": str(submitter or "")}
    found = []
    for tool, data, at, decimals in _parts(item):
        facts = shared | {"tool": tool, "data": _readable(data, at, decimals)}
        facts |= {"supported": _is_supported(item, data)} if with_support else {}
        found += [facts | {"node": node} for node in item.nodes]
    return found


def _parts(item: Item) -> list[_Part]:
    if item.calls:
        at = "data" if len(item.calls) == 1 else "data.calls.args"
        return [_call(call, at, _decimals(item, call.get("kinds", {}), at)) for call in item.calls]
    decimals = _decimals(item, item.kinds, "data")
    if item.has_calls_in_data and (calls := item.data.get("tool_calls")):
        return [_call(call, "data.tool_calls.args", decimals) for call in calls]
    if item.has_several_states:
        return [part for state in item.data["states"] for part in _of_state(state, decimals)]
    return [_Part(item.tool_name or "", item.data, "data", decimals)]


def _of_state(state: Any, decimals: Collection[str]) -> list[_Part]:
    calls = last_calls(state.get("messages")) if isinstance(state, dict) else []
    parts = [_call(call, "data.states.messages.tool_calls.args", decimals) for call in calls]
    return parts or [_Part("", state, "data.states", decimals)]


def _call(call: Mapping[str, Any], at: str, decimals: Collection[str]) -> _Part:
    return _Part(call.get("name", ""), call.get("args"), at, decimals)


def _decimals(item: Item, kinds: Mapping[str, str], at: str) -> set[str]:
    return {*item.decimals, *(f"{at}.{path}" for path, kind in kinds.items() if kind == "decimal")}


def _readable(value: Any, path: str, decimals: Collection[str]) -> Any:
    """With decimals as numbers, and no whole number that is too large for CEL."""
    if isinstance(value, dict):
        return {key: _readable(entry, f"{path}.{key}", decimals) for key, entry in value.items()}
    if isinstance(value, list):
        return [_readable(entry, path, decimals) for entry in value]
    if isinstance(value, str):
        return _number(value) if path in decimals else str(value)
    return _number(value) if type(value) is int and abs(value) >= _LARGEST else value


def _number(value: str | int) -> float | str | None:
    """It is never rounded to the number beside it, so that 50.000000000000000001 is above 50."""
    try:
        exact = Decimal(value)
    except ArithmeticError:
        return str(value)
    if not (exact.is_finite() and math.isfinite(near := float(exact))):
        return None
    rounded = Decimal(repr(near))
    if rounded == exact:
        return near
    return math.nextafter(near, math.inf if exact > rounded else -math.inf)


def _is_supported(item: Item, data: Any) -> bool:
    """What the assistant said is no evidence for what it proposes."""
    said = [turn["text"] for turn in item.conversation if turn["role"] != "assistant"]
    texts = [fold(text) for text in [item.source, *said] if text and text != NO_TEXT]
    if not texts or item.unsupported:
        return False
    if item.producer:  # Such a graph has checked for itself: "tomorrow" bears out a date.
        return True
    values = {repr(value): value for value in _leaves(data)}.values()
    is_found = (any(_stands_in(text, value) for text in texts) for value in values)
    return len(values) <= MAX_SEARCHES and all(is_found)


def _stands_in(text: str, value: str | float) -> bool:
    """A 5 does not stand in "-5", "5k" or "5 000"."""
    span = search(text, value)
    if span is None or isinstance(value, str):
        return span is not None
    before, after = text[max(span[0] - 3, 0) : span[0]], text[span[1] : span[1] + 12]
    return not (_BEFORE_A_PART.search(before) or _AFTER_A_PART.match(after))


def _leaves(value: Any) -> Iterator[str | float]:
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _leaves(entry)
    elif not isinstance(value, bool | None) and str(value).strip():
        yield value
