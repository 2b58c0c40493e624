"""The card of a held item: why it cannot be decided, what it asks, and what can be done."""

from functools import partial

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.ui.base import buttons, text
from signoff.ui.base.tab import Tab
from signoff.ui.forms.drafts import DraftForm
from signoff.ui.forms.thread_context import SUPPLY, ContextForm
from signoff.ui.review import card_parts, proposal_card
from signoff.ui.review.clicks import Clicks


def draw(user: UserDesk, item: Item) -> None:
    lacks_context = item.held_for == "context"
    with st.container(key="preface"):
        notice(user, item.held or "", lacks_context=lacks_context)
    if not user.may("reviewer"):
        proposal_card.draw_to_read(item)
        return
    # With no fields, so that a draft from before it was held is left as it is.
    clicks = Clicks(Tab.current(), DraftForm(item, []))
    can_supply = lacks_context and user.may("admin")
    context = ContextForm.of(user, item.graph, item.thread_id) if can_supply else None
    with card_parts.form(clicks):
        if context:  # First, so that no default is confirmed out of sight.
            with st.container(key="supply", border=True):
                text.section("Context")
                context.draw(clicks.faults)
        proposal_card.draw_to_read(item)
        with card_parts.actions(clicks):
            if context:
                key = buttons.on("Send", f"supply-{item.id}")
                buttons.submit(SUPPLY, partial(clicks.supply, context), key=key, type="primary")
            if "cancel" in item.actions:
                card_parts.cancel(clicks)
            if item.held_for != "format":
                card_parts.end(clicks)
    clicks.tab.filled = None  # It keeps its id when it is released, and then needs its form.


def notice(user: UserDesk, sentence: str, *, lacks_context: bool) -> None:
    text.notice("warn", "Held.", text.with_code(sentence))
    if lacks_context and not user.may("admin"):
        text.muted("You are not an admin, so pass this page's link to one.")
