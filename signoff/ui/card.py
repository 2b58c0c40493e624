"""An item on the Review page: its heading, then the layout for its format.

A new format adds a function to `LAYOUTS`, made of the parts in frame.py.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

import streamlit as st

from signoff.items import Item
from signoff.ui import buttons, evidence, frame, links, proposal, text, values, visit, wording
from signoff.ui.answer import Answering
from signoff.ui.drafts import Typing, key_of
from signoff.ui.fields import fields_of
from signoff.user_desk import UserDesk

PRODUCERS = {"rules": "Read by rules", "model": "Read by a model"}
PLAIN_ANSWERS: dict[str, Literal["words", "number", "json"] | None] = {
    "Text": "words",
    "Yes or no": None,
    "Number": "number",
    "JSON": "json",
}


def draw(user: UserDesk, item: Item) -> None:
    editable = "edit" in item.actions and isinstance(item.data, dict)
    fields = fields_of(item.data, item.schema) if editable else []
    answering = Answering(visit.current(), Typing.load(user, item, fields))
    heading(
        item,
        f"Waiting {wording.age(item.since)}",
        PRODUCERS.get(item.producer or ""),
        f"{wording.count(user.count_waiting(), 'item')} in the inbox",
    )
    # Whatever comes and goes has a container, so that the form keeps its place and its focus.
    with st.container(key="preface"):
        if item.progress:
            proposal.draw_progress(item.progress)
        if item.notice:
            text.notice("warn", item.notice)
        if item.description and item.description != item.title:
            text.show(item.description, css="so-prose")
    LAYOUTS[item.format](answering)
    _details(item)


def _details(item: Item) -> None:
    details = st.expander("Details", type="compact", key="details", on_change="rerun")
    if not details.open:
        return
    with details:
        with st.container(horizontal=True, vertical_alignment="center"):
            links.onward(links.THREADS, "Open the thread", thread=item.thread_id)
            links.copy_link(links.REVIEW, item=item.id)
        names = {"graph": item.graph, "node": item.node, "thread": item.thread_id, "item": item.id}
        st.json({**names, "data": item.data})


def heading(item: Item, *facts: str | None) -> None:
    name, kind = wording.names(item)
    above = kind if item.format == "signoff" else None
    text.heading(name, wording.whose(item.owner), *facts, above=above)


def _proposal(answering: Answering) -> None:
    item, held, editable = answering.item, answering.held, answering.typing.fields
    # In Signoff's own format the options are ways to reply. In a choice they are the decision.
    own = item.format == "signoff"
    shown = editable or (fields_of(item.data, item.schema) if isinstance(item.data, dict) else [])
    found = evidence.gather(item, shown)
    with frame.form(answering):
        sheet = frame.sheet()
        if item.source or item.conversation:
            with sheet.container(key="source"):
                proposal.draw_source(item, found)
        with sheet.container(key="proposal"):
            proposal.draw(answering.typing, found, held.fields if held else {})
        if "reply" in item.actions:
            with sheet.container(key="reply"):
                frame.reply_box(answering)
                if own and item.options:
                    with st.container(key="ready", gap="xsmall"):
                        frame.options(answering, width="stretch", wrap=True)
        with frame.actions(answering):
            if "approve" in item.actions:
                key = None if held and held.to_confirm else "A"
                icon = ":material/check:"
                frame.button(answering, "Approve", "approve", on=key, type="primary", icon=icon)
            if editable:
                label = "Edit" if own else "Approve with changes"
                frame.button(answering, label, "edit", on="E", icon=":material/edit:")
            if not own:
                frame.options(answering)
            if "cancel" in item.actions:
                frame.cancel(answering)


def _plain(answering: Answering) -> None:
    item = answering.item
    if not isinstance(item.data, str | None):
        with st.container(border=True):
            text.show(values.readable(item.data))
    begun = (kind for kind, box in PLAIN_ANSWERS.items() if box in answering.typing.boxes)
    st.session_state.setdefault(f"kind-{item.id}", next(begun, "Text"))
    kind = st.segmented_control("Answer with", PLAIN_ANSWERS, required=True, key=f"kind-{item.id}")
    box = PLAIN_ANSWERS[kind or "Text"]
    with frame.form(answering):
        with st.container(key="answer"):
            if box == "number":
                key = key_of(item, box)
                st.number_input("Your answer", value=None, step=1.0, format="%g", key=key)
            elif box:
                hint = '{"approved": true}' if box == "json" else None
                st.text_area("Your answer", key=key_of(item, box), placeholder=hint)
        with frame.actions(answering):
            if box is None:
                frame.button(answering, "Yes", "reply", True, on="Y", type="primary")
                frame.button(answering, "No", "reply", False, on="N")
            elif box == "words":
                frame.button(answering, "Send answer", "reply", on="Send", type="primary")
            else:
                send, key = partial(answering.send_box, box), f"send-{box}-{item.id}"
                buttons.submit("Send answer", send, key=buttons.on("Send", key), type="primary")
            frame.end(answering)


LAYOUTS: dict[str, Callable[[Answering], None]] = {
    "signoff": _proposal,
    "choice": _proposal,
    "plain": _plain,
}
