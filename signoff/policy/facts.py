"""What a rule's condition sees of an item. Each tool call is judged alone."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from signoff.domain.documents import NO_TEXT
from signoff.domain.items import Item
from signoff.domain.references import fold, search

MAX_SEARCHES = 1000
_LARGEST = 2**63


def of(item: Item, submitter: str | None, *, with_support: bool = True) -> list[dict[str, Any]]:
    """`submitter` sent the last message. Without `with_support`, `supported` is left out."""
    shared = {"graph": item.graph, "node": item.node, "before": _readable(item.before, "", {})}
    shared |= {"owner": item.owner or "", "submitter": str(submitter or "")}
    found = []
    for tool, data, kinds, at in _parts(item):
        facts = shared | {"tool": tool, "data": _readable(data, at, kinds)}
        facts |= {"supported": _is_supported(item, data)} if with_support else {}
        found.append({name: value for name, value in facts.items() if value is not ...})
    return found


def _parts(item: Item) -> list[tuple[str, Any, Mapping[str, str], str]]:
    """Each with its tool, its values, their kinds, and the path at which those begin."""
    if item.calls:
        return [(call["name"], call["args"], call.get("kinds", {}), "") for call in item.calls]
    if item.has_calls_in_data and (calls := item.data.get("tool_calls")):
        return [(call["name"], call["args"], item.kinds, "tool_calls.args") for call in calls]
    return [("", item.data, item.kinds, "")]


def _readable(value: Any, path: str, kinds: Mapping[str, str]) -> Any:
    """With decimals as numbers. One that CEL would round is `...`, and is left out as missing."""
    if isinstance(value, dict):
        inner = {k: _readable(v, f"{path}.{k}" if path else k, kinds) for k, v in value.items()}
        return {key: entry for key, entry in inner.items() if entry is not ...}
    if isinstance(value, list):
        entries = [_readable(entry, path, kinds) for entry in value]
        return ... if any(entry is ... for entry in entries) else entries
    if isinstance(value, str) and kinds.get(path) == "decimal":
        try:
            exact = Decimal(value)
        except ArithmeticError:
            return value
        return float(exact) if exact.is_finite() and Decimal(repr(float(exact))) == exact else ...
    return ... if type(value) is int and abs(value) >= _LARGEST else value


def _is_supported(item: Item, data: Any) -> bool:
    """What the assistant said is no evidence for what it proposes."""
    said = [turn["text"] for turn in item.conversation if turn["role"] != "assistant"]
    texts = [fold(text) for text in [item.source, *said] if text and text != NO_TEXT]
    if not texts or item.unsupported:
        return False
    if item.producer:  # Such a graph has checked for itself: "tomorrow" bears out a date.
        return True
    values = {repr(value): value for value in _leaves(data)}.values()
    is_found = (any(search(text, value) for text in texts) for value in values)
    return len(values) <= MAX_SEARCHES and all(is_found)


def _leaves(value: Any) -> Iterator[str | float]:
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _leaves(entry)
    elif not isinstance(value, bool | None) and str(value).strip():
        yield value
