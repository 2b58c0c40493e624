"""An item on the Review page: its source, its proposal and the ways to answer it.

All of it is one form, so that a value still being typed goes with whichever button is clicked.
"""

from functools import partial
from typing import Any, Literal

import streamlit as st

from signoff.items import Item
from signoff.ui import buttons, links, proposal, text, values, visit, wording
from signoff.ui.answer import Answering, key_of
from signoff.ui.fields import fields_of
from signoff.ui.visit import Held

PRODUCERS = {"rules": "Read by rules", "model": "Read by a model"}
PLAIN_ANSWERS = ["Text", "Yes or no", "Number", "JSON"]


def draw(item: Item, waiting: int) -> None:
    here = visit.current()
    held = here.held_for(item.id)
    editable = "edit" in item.actions and isinstance(item.data, dict)
    answering = Answering(here, item, fields_of(item.data, item.schema) if editable else [])
    heading(
        item,
        f"Waiting {wording.age(item.since)}",
        PRODUCERS.get(item.producer or ""),
        f"{wording.count(waiting, 'item')} in the inbox",
    )
    # Whatever comes and goes has a container, so that the form keeps its place and its focus.
    with st.container():
        if item.progress:
            proposal.draw_progress(item.progress)
        if item.notice:
            text.notice("warn", item.notice)
        if item.description and item.description != item.title:
            text.show(item.description, css="so-prose")
    if item.format == "plain":
        _plain(answering, held)
    else:
        _proposal(answering, held)
    with st.expander("Details", type="compact"):
        links.onward(links.THREADS, "Open the thread", thread=item.thread_id)
        names = {"graph": item.graph, "node": item.node, "thread": item.thread_id, "item": item.id}
        st.json({**names, "data": item.data})


def heading(item: Item, *facts: str | None) -> None:
    name, kind = wording.names(item)
    above = kind if item.format == "signoff" else None
    text.heading(name, wording.whose(item.owner), *facts, above=above)


def _proposal(answering: Answering, held: Held | None) -> None:
    item = answering.item
    with st.form(f"form-{item.id}", border=False, enter_to_submit=False):
        sheet = st.container(key="sheet")
        if item.source or item.conversation:
            with sheet.container(key="source"):
                proposal.draw_source(item)
        with sheet.container(key="proposal"):
            proposal.draw(item, answering.fields, held.fields if held else {})
        if "reply" in item.actions:
            with sheet.container(key="reply"):
                _reply_box(answering)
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
                box: Literal["number", "json"] = "number" if kind == "Number" else "json"
                send = partial(answering.send_box, box)
                buttons.submit("Send answer", send, key=f"send-{box}-{item.id}", type="primary")
            with st.popover("End", icon=":material/close:", key=f"ending-{item.id}"):
                text.muted("Closes the thread unanswered. Nothing more runs.")
                buttons.submit("End the thread", answering.end, key=f"end-{item.id}")


def _held(answering: Answering, held: Held | None) -> None:
    if held and held.to_confirm:
        text.notice("info", "Your changes go to the workflow as this sentence:", held.message)
        action = "approve" if "approve" in answering.item.actions else "edit"
        _button(answering, "Send this sentence", action, ..., held.message, type="primary")
    elif held:
        at_fields = answering.fields and held.fields
        text.notice("bad", "Not sent.", "See the marked fields." if at_fields else held.message)


def _button(answering: Answering, label: str, *args: Any, **look: Any) -> None:
    # The key names the item, so a click that arrives late cannot reach the next one.
    key = f"press-{answering.item.id}-{args!r}"
    buttons.submit(label, partial(answering.press, *args), key=key, **look)
