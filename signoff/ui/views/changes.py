"""What an approval changes in an item: on its receipt, and for the next approver."""

from typing import Any

from signoff.domain.decisions import past_tense
from signoff.domain.items import CallAnswer, Item, ToolCall
from signoff.domain.show_as import ShowAs
from signoff.formats import declared
from signoff.ui.base import readable
from signoff.ui.base.text import Html, tag
from signoff.ui.views import before_after, item_view, passages


def of(item: Item, value: Any, show_as: ShowAs, *, with_declined: bool = False) -> Html | None:
    """`with_declined` adds the arguments of the calls that will not run."""
    if value and item.traits.has_declared_answers:
        return before_after.of_call({"args": declared.record(item), "schema": None}, value, show_as)
    if not (value and isinstance(item.data, dict)):
        return None
    if len(item.calls) > 1:
        pairs = enumerate(zip(item.calls, value["calls"], strict=True), 1)
        calls = (_call(number, *pair, show_as, with_declined) for number, pair in pairs)
        return tag("ul", *calls, css="so-list")
    if item.calls:
        return before_after.of_call(item.calls[0], value, show_as)
    found = passages.find(item.data | value, item.schema, show_as)
    return before_after.table(item.data, item.data | value, item.schema, found=found)


def _call(
    number: int, call: ToolCall, answer: CallAnswer, show_as: ShowAs, with_declined: bool
) -> Html:
    action, value = answer["action"], answer.get("value")
    said = value if action == "reply" else answer.get("note")
    did = past_tense("approve" if action == "edit" else action, value)
    has_arguments = with_declined and action in ("cancel", "reply") and call["args"]
    return tag(
        "li",
        tag("b", item_view.call_name(number, call)),
        f" · {did}",
        said and tag("div", said, css="so-prose so-muted"),
        readable.draw(call["args"]) if has_arguments else None,
        before_after.of_call(call, value, show_as) if value and action != "reply" else None,
    )
