"""An item on the Review page: its source, its proposal and the ways to answer it.

All of it is one form, so that a value still being typed goes with whichever button is clicked.
"""

from typing import Any

import streamlit as st

from signoff.items import Item
from signoff.ui import form, links, text, values, visit, wording
from signoff.ui.answer import Answering, key_of
from signoff.ui.fields import fields_of
from signoff.ui.visit import Held

PRODUCERS = {"rules": "Read by rules", "model": "Read by a model"}
PLAIN_ANSWERS = ["Text", "Yes or no", "Number", "JSON"]


def draw(item: Item, waiting: int) -> None:
    here = visit.current()
    held = here.held if here.held and here.held.item_id == item.id else None
    editable = "edit" in item.actions and isinstance(item.data, dict)
    answering = Answering(here, item, fields_of(item.data, item.schema) if editable else [])
    text.heading(
        item.subject or item.title,
        wording.whose(item.owner),
        f"Waiting {wording.age(item.since)}",
        PRODUCERS.get(item.producer or ""),
        f"{wording.count(waiting, 'item')} in the inbox",
        above=item.title if item.subject else None,
    )
    # Whatever comes and goes has a container, so that the form keeps its place and its focus.
    with st.container():
        if item.notice:
            text.notice("warn", item.notice)
        if item.description and item.description not in (item.title, item.subject):
            text.show(item.description, css="so-prose")
    if item.format == "plain":
        _plain(answering, held)
    else:
        _proposal(answering, held)
    with st.expander("Details", type="compact"):
        links.onward(links.THREADS, "Open the thread", thread=item.thread_id)
        names = {"graph": item.graph, "node": item.node, "thread": item.thread_id, "item": item.id}
        st.json({**names, "data": item.data})


def _proposal(answering: Answering, held: Held | None) -> None:
    item = answering.item
    with st.form(f"form-{item.id}", border=False, enter_to_submit=False):
        context, proposal = st.columns([2, 3], gap="large")
        with context:
            if item.source:
                text.section("Source")
                text.show(item.source, css="so-source")
            if "reply" in item.actions:
                _reply_box(answering)
        with proposal:
            if answering.fields:
                text.section("Proposal")
                form.draw(item.id, answering.fields, item.errors | (held.fields if held else {}))
            elif item.data is not None:
                text.section("Proposal")
                text.show(values.readable(item.data))
                for error in item.errors.values():
                    text.notice("bad", error)
        with st.container(key="actions"):
            _held(answering, held)
            with st.container(horizontal=True, vertical_alignment="center"):
                _buttons(answering)


def _reply_box(answering: Answering) -> None:
    item = answering.item
    st.text_area(
        "Reply in words",
        key=key_of(item, "words"),
        placeholder="Say what should change" if answering.fields else None,
        height=96,
    )
    _button(answering, "Send reply", "reply", icon=":material/send:")


def _buttons(answering: Answering) -> None:
    item = answering.item
    if "approve" in item.actions:
        _button(answering, "Approve", "approve", type="primary", icon=":material/check:")
    if "edit" in item.actions and item.format == "signoff":
        _button(answering, "Edit", "edit", icon=":material/edit:")
    elif "edit" in item.actions and answering.fields:
        _button(answering, "Approve with changes", "edit", icon=":material/edit:")
    for option in dict.fromkeys(item.options):
        _button(answering, text.label(option), "reply", option)
    if "cancel" in item.actions:
        with st.popover("Cancel", icon=":material/close:", key=f"cancel-{item.id}"):
            st.text_input("Reason (optional)", key=key_of(item, "reason"), width=280)
            _button(answering, "Cancel this item", "cancel")


def _plain(answering: Answering, held: Held | None) -> None:
    item = answering.item
    if not isinstance(item.data, str | None):
        with st.container(border=True):
            text.show(values.readable(item.data))
    kind = st.segmented_control(
        "Answer with", PLAIN_ANSWERS, default="Text", required=True, key=f"kind-{item.id}"
    )
    with st.form(f"form-{item.id}", border=False, enter_to_submit=False):
        if kind == "Text":
            st.text_area("Your answer", key=key_of(item, "words"))
        elif kind == "Number":
            number = key_of(item, "number")
            st.number_input("Your answer", value=None, step=1.0, format="%g", key=number, width=280)
        elif kind == "JSON":
            st.text_area("Your answer", key=key_of(item, "json"), placeholder='{"approved": true}')
        _held(answering, held)
        with st.container(horizontal=True):
            if kind == "Yes or no":
                _button(answering, "Yes", "reply", True, type="primary")
                _button(answering, "No", "reply", False)
            elif kind == "Text":
                _button(answering, "Send answer", "reply", type="primary")
            else:
                send, box = answering.send_box, kind.lower()
                key = f"send-{box}-{item.id}"
                st.form_submit_button("Send answer", None, send, (box,), key=key, type="primary")
            with st.popover("End", icon=":material/close:", key=f"ending-{item.id}"):
                text.muted("Closes the thread unanswered. Nothing more runs.")
                st.form_submit_button(
                    "End the thread", on_click=answering.end, key=f"end-{item.id}"
                )


def _held(answering: Answering, held: Held | None) -> None:
    if held and held.to_confirm:
        text.notice("info", "Your changes go to the workflow as this sentence:", held.message)
        _button(answering, "Send this sentence", "edit", ..., held.message, type="primary")
    elif held:
        at_fields = answering.fields and held.fields
        text.notice("bad", "Not sent.", "See the marked fields." if at_fields else held.message)


def _button(answering: Answering, label: str, *args: Any, **look: Any) -> None:
    # The key names the item, so a click that arrives late cannot reach the next one.
    key = f"press-{answering.item.id}-{args!r}"
    st.form_submit_button(label, on_click=answering.press, args=args, key=key, **look)
