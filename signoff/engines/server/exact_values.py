"""Keeps a tool call's arguments from going back to the graph as an inexact copy.

A server gives only JSON, but in two encodings: in the thread's record and in its state. Where these
disagree, as on a decimal or a duration, the real value is neither.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from signoff import formats
from signoff.domain.items import Item, ToolCall
from signoff.engines.item_builder import with_remark
from signoff.engines.server.remote_thread import Json
from signoff.formats import declared
from signoff.formats.merging import part_of

NO_EDITS = (
    "A server cannot be sent one of these values exactly, so the call cannot be changed from here."
)
NO_DATA = (
    "A server cannot be sent one of these values exactly, so no answer that holds them is offered."
)


def payloads_in(record: Json) -> Json:
    listed = (record.get("interrupts") or {}).values()
    return {pause.get("id"): pause.get("value") for pauses in listed for pause in pauses}


def without_inexact_edits(item: Item, other_payload: Any) -> Item:
    """An edit sends all of a call's arguments, so such a call takes none."""
    if item.traits.has_declared_answers:
        proposal = declared.proposal_in(item, other_payload)
        return _declared(_with_decimals(item, proposal), proposal)
    other_question = formats.read(other_payload)
    item = _with_decimals(
        item, other_payload if item.traits.data_is_payload else other_question.data
    )
    others = other_question.calls if item.calls else []
    if len(others) != len(item.calls):
        return item
    calls: list[ToolCall] = [
        call | {"is_copy": True, "actions": [a for a in call["actions"] if a != "edit"]}
        if _disagree(call["args"], other["args"])
        else call
        for call, other in zip(item.calls, others, strict=True)
    ]
    if calls == item.calls:
        return item
    actions = calls[0]["actions"] if len(calls) == 1 else item.actions
    return with_remark(replace(item, calls=calls, actions=actions), NO_EDITS)


def left_out(item: Item, answer: Any) -> Any:
    """Agent Inbox's `accept` may come without arguments, and the node then has only its own."""
    if not item.traits.approval_may_omit_args:
        return answer
    return [
        each | {"args": None} if call.get("is_copy") and each["type"] == "accept" else each
        for each, call in zip(answer, item.calls, strict=True)
    ]


def _declared(item: Item, other: Any) -> Item:
    left = declared.without_data(
        item, lambda steps: _disagree(part_of(item.data, steps), part_of(other, steps))
    )
    return item if left.actions == item.actions else with_remark(left, NO_DATA)


def _with_decimals(item: Item, other_data: Any) -> Item:
    found = sorted({*_decimals(item.data, other_data, "data")})
    return replace(item, decimals=found) if found else item


def _decimals(one: Any, other: Any, path: str) -> Iterator[str]:
    """The paths at which one encoding has a text and the other a number."""
    if isinstance(one, dict) and isinstance(other, dict):
        for key in one.keys() & other.keys():
            yield from _decimals(one[key], other[key], f"{path}.{key}")
    elif isinstance(one, list) and isinstance(other, list):
        for pair in zip(one, other, strict=False):
            yield from _decimals(*pair, path)
    elif isinstance(one, str) and type(other) in (int, float):
        yield path


def _disagree(one: Any, other: Any) -> bool:
    """Only in type: the record may be that of an earlier run."""
    if isinstance(one, dict) and isinstance(other, dict):
        return any(_disagree(one[key], other[key]) for key in one.keys() & other.keys())
    if isinstance(one, list) and isinstance(other, list):
        return any(map(_disagree, one, other))
    return type(other) in (int, float) and isinstance(one, str | list)
