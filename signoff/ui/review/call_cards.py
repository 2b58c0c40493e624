"""The layouts for what is about to run: one tool call, several, or the steps at a breakpoint."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.domain.items import Item, ToolCall
from signoff.domain.schemas import Schema
from signoff.ui.base import readable, text, wording
from signoff.ui.fields import building
from signoff.ui.fields.fields import Field
from signoff.ui.forms import widgets
from signoff.ui.forms.several_calls import CHOICE, WORDS
from signoff.ui.review import card_parts, proposal_card
from signoff.ui.review.clicks import Clicks
from signoff.ui.views import evidence, item_view, not_in_form
from signoff.ui.views.evidence import Evidence
from signoff.ui.views.passages import Passage

AS_RESULT = (
    "The tool does not run, and the agent takes your words for its successful result. "
    "To give feedback, cancel with a reason."
)


def draw(clicks: Clicks) -> None:
    (_several if len(clicks.item.calls) > 1 else _one)(clicks)


def breakpoint(clicks: Clicks) -> None:
    item = clicks.item
    found = evidence.gather(item, clicks.form.fields)
    # The state is the graph's own work. Only a model's calls need a source.
    found.doubted.intersection_update(n for n, f in enumerate(found.fields) if _call_of(item, f))
    with card_parts.form(clicks):
        with _sheet(item, found, None):
            text.section("State")
            _values(clicks, found, item.data, "The state holds nothing else.")
        with card_parts.actions(clicks):
            _approve(clicks)
            hint = "The thread ends here, and this step does not run."
            card_parts.cancel(clicks, send="Cancel and end the thread", hint=hint)


def state_fields(item: Item) -> list[Field]:
    """A breakpoint's form. A tool call's name cannot change, so it leads its arguments' labels."""
    found = []
    for field in building.fields_of(item.data, item.schema, item.kinds):
        field = replace(field, keeps_type=True)
        if not (name := _call_of(item, field)):
            found.append(field)
        elif field.path[2] == "args":
            argument = field.label.split(" › ", 2)[-1]  # Without "Tool calls 1 › Args".
            found.append(replace(field, label=f"{wording.field_name(name)} › {argument}"))
    return found


def _call_of(item: Item, field: Field) -> str | None:
    if field.name != "tool_calls" or len(field.path) < 3 or isinstance(field.path[1], str):
        return None
    call = item.data["tool_calls"][field.path[1]]
    return str(call["name"]) if call.keys() == {"name", "args"} else None


def _one(clicks: Clicks) -> None:
    item = clicks.item
    (call,) = item.calls
    found = evidence.gather(item, clicks.form.fields or building.fields_of(item.data, None))
    if not {"approve", "edit"} & set(item.actions):  # It will not run, whatever it says.
        found.doubted.clear()
    described = item_view.description(item)
    with card_parts.form(clicks):
        # With no arguments, the description is all there is to judge.
        with _sheet(item, found, described if item.data else None):
            if item.data or not described or item_view.has_cut_name(item):
                text.show(_name(call, "Call"))
                _values(clicks, found, item.data, "It has no arguments.")
                widgets.leaving_out(clicks.form)
            else:
                text.show(described, css="so-described")
            if "reply" in item.actions:
                with st.container(key="reply", gap="xsmall"):
                    if item.traits.reply_is_result:
                        label, send = "Answer in the tool's place", "Send as its result"
                        card_parts.reply_box(clicks, label, send, AS_RESULT)
                    else:
                        card_parts.reply_box(clicks)
        with card_parts.actions(clicks):
            _approve(clicks)
            _cancel_or_end(clicks, "Cancel", "Cancel this call")


def _several(clicks: Clicks) -> None:
    item, form = clicks.item, clicks.form
    found = evidence.gather(item, form.fields)
    with card_parts.form(clicks):
        with _sheet(item, found, None):
            if form.fields:
                for number, call in enumerate(item.calls, 1):
                    with st.container(border=True, key=f"call-{number}"):
                        _one_of_several(clicks, found, number, call)
                if item.traits.reply_is_result and any("reply" in c["actions"] for c in item.calls):
                    text.muted(f"“Answer in its place”: {AS_RESULT[0].lower()}{AS_RESULT[1:]}")
            else:
                text.notice("info", "These are too many to decide one by one here.")
                text.show(item_view.calls(item, clicks.show_as))
        with card_parts.actions(clicks):
            if "approve" in item.actions:
                card_parts.approve(clicks, "Approve all", icon=":material/done_all:")
            if form.fields and "edit" in item.actions:
                icon = ":material/checklist:"
                card_parts.button(clicks, "Send choices", "edit", on="E", icon=icon)
                # Ctrl+Enter in one call's field must not approve the others.
                with st.container(key="unseen-send"):
                    card_parts.button(clicks, "Send", "edit", ..., on="Send")
            _cancel_or_end(clicks, "Cancel all", "Cancel all calls")


def _one_of_several(clicks: Clicks, found: Evidence, number: int, call: ToolCall) -> None:
    text.show(_name(call, f"Call {number}"), item_view.call_description(clicks.item, call))
    own = {n: f for n, f in enumerate(clicks.form.fields) if f.call == number}
    passages = item_view.passages_of_call(call, clicks.show_as)
    _not_in_form(call["args"], own.values(), call["schema"], passages)
    faults = {
        name.removeprefix(f"{number}."): fault
        for name, fault in clicks.faults.items()
        if name.startswith(f"{number}.")
    }
    last = {n: field.name for n, field in own.items() if field.name in (CHOICE, WORDS)}
    of_last = {name: faults.pop(name) for name in last.values() if name in faults}
    if len(own) > len(last) or faults:
        arguments = own.keys() - last.keys()
        widgets.draw(clicks.form, faults, found.doubted, arguments, passages, clicks.save)
        widgets.leaving_out(clicks.form, number)
    widgets.draw(clicks.form, of_last, (), only=last)


def _sheet(item: Item, found: Evidence, described: text.Html | None) -> DeltaGenerator:
    """Draws what led to the item, and returns the container beside it."""
    sheet = card_parts.sheet()
    has_source = proposal_card.has_source(item)
    if described or has_source:
        with sheet.container(key="source"):
            if described:
                text.section("Description")
                css = "so-described so-beside" if item.conversation else "so-described"
                text.show(described, css=css)
            if has_source:
                proposal_card.draw_source(item, found)
    proposal = sheet.container(key="proposal")
    if beside := item_view.beside_proposal(item):
        proposal.html(beside.markup)
    return proposal


def _name(call: ToolCall, lead: str) -> text.Html:
    name = text.tag("code", call["name"])
    return text.tag("div", text.tag("span", lead, css="so-section"), name, css="so-call")


def _values(clicks: Clicks, found: Evidence, data: Any, if_empty: str) -> None:
    form, passages = clicks.form, item_view.passages_of(clicks.item, clicks.show_as)
    if form.fields:
        widgets.draw(form, clicks.faults, found.doubted, passages=passages, save=clicks.save)
    elif data in readable.BLANK:
        text.muted(if_empty)
    _not_in_form(data, form.fields, clicks.item.schema, passages)
    if not form.fields and found.doubted:
        text.show(found.warning(), css="so-doubt")


def _not_in_form(
    data: Any, formed: Iterable[Field], schema: Schema | None, passages: Sequence[Passage]
) -> None:
    """Whatever has no field will be used all the same, so it is shown."""
    if not isinstance(data, dict):
        if data not in readable.BLANK:
            text.show(readable.draw(data))
    elif rest := not_in_form.of(data, formed):
        text.show(not_in_form.draw(not_in_form.with_passages(rest, passages), schema))


def _approve(clicks: Clicks) -> None:
    allowed = "approve" in clicks.item.actions
    if allowed:
        card_parts.approve(clicks)
    if clicks.form.fields:
        look = {"icon": ":material/edit:", "type": "secondary" if allowed else "primary"}
        card_parts.button(clicks, "Approve with changes", "edit", on="E", **look)


def _cancel_or_end(clicks: Clicks, label: str, send: str) -> None:
    item = clicks.item
    if "cancel" in item.actions:
        hint = (
            "The agent reads your reason, goes on, and may ask again."
            if item.traits.cancel_sends_reason
            else "The graph is told to ignore it, and may go on. It does not get your reason."
        )
        card_parts.cancel(clicks, label, send=send, hint=hint)
    card_parts.end(clicks)
