"""What rules add to any card on Review, and the card of someone who has approved already."""

from functools import partial

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.ui.base import approvals, buttons, text
from signoff.ui.base.tab import Tab
from signoff.ui.forms.drafts import DraftForm
from signoff.ui.review import card_parts, proposal_card
from signoff.ui.review.clicks import Clicks
from signoff.ui.shell import shell
from signoff.ui.views import ruling


def preface(user: UserDesk, item: Item) -> None:
    with st.container(key="ruling", gap="xsmall"):
        if ruling.standing(item, None):
            _standing(user, item)
        if reasons := ruling.reasons(item):
            text.show(*reasons, css="so-stack")
        if answer := ruling.earlier_answer(item, user.show_as(item.graph)):
            text.show(answer)


@shell.live
def _standing(user: UserDesk, drawn: Item) -> None:
    """A colleague may approve meanwhile, which makes this person's approval the last."""
    item = user.item(drawn.id) or drawn
    text.show(*ruling.standing(item, Tab.current().timezone), css="so-stack")


def draw_approved(user: UserDesk, item: Item) -> None:
    text.notice("info", "You have approved this.", "Nothing runs until it has all its approvals.")
    proposal_card.draw_to_read(item)
    clicks = Clicks(Tab.current(), DraftForm(item, []))
    with card_parts.form(clicks), card_parts.actions(clicks):
        if own := approvals.own_approval(user, item):
            withdraw, key = partial(clicks.withdraw, own.id), f"withdraw-{own.id}"
            buttons.submit("Withdraw my approval", withdraw, key=key, icon=":material/undo:")
        card_parts.refuse(clicks)
    clicks.tab.filled = None  # It keeps its id when the approval is withdrawn, and needs its form.
