"""The card of a held item: why it cannot be decided, what it asks, and what can be done."""

from functools import partial

import streamlit as st

from signoff.items import Item
from signoff.ui import buttons, frame, proposal, text, visit
from signoff.ui.answer import Answering
from signoff.ui.context import SUPPLY, ContextForm
from signoff.ui.drafts import Typing
from signoff.user_desk import UserDesk


def draw(user: UserDesk, item: Item) -> None:
    lacks_context = item.held_for == "context"
    with st.container(key="preface"):
        notice(user, item.held or "", lacks_context=lacks_context)
    if not user.may("reviewer"):
        proposal.draw_to_read(item)
        return
    # With no fields, so that a draft from before it was held is left as it is.
    answering = Answering(visit.current(), Typing(item, []))
    can_supply = lacks_context and user.may("admin")
    context = ContextForm.of(user, item.graph, item.thread_id) if can_supply else None
    with frame.form(answering):
        if context:  # First, so that no default is confirmed out of sight.
            with st.container(key="supply", border=True):
                text.section("Context")
                context.draw(answering.unsent.fields if answering.unsent else {})
        proposal.draw_to_read(item)
        with frame.actions(answering):
            if context:
                key = buttons.on("Send", f"supply-{item.id}")
                buttons.submit(SUPPLY, partial(answering.supply, context), key=key, type="primary")
            if "cancel" in item.actions:
                frame.cancel(answering)
            if item.held_for != "format":
                frame.end(answering)
    answering.visit.filled = None  # It keeps its id when it is released, and then needs its form.


def notice(user: UserDesk, sentence: str, *, lacks_context: bool) -> None:
    text.notice("warn", "Held.", text.with_code(sentence))
    if lacks_context and not user.may("admin"):
        text.muted("You are not an admin, so pass this page's link to one.")
