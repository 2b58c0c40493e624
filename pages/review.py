"""Review: one item, and the ways to answer it."""

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.ui.review import card, card_parts, navigation, recent
from signoff.ui.shell import shell


@shell.fragment
def review(user: UserDesk) -> None:
    above = st.container(key="strip", gap="xsmall")
    is_working = navigation.is_working(user)
    item_id = None if is_working else navigation.item_to_show(user)
    item = None
    with st.container(key="card"):
        if is_working:
            navigation.show_working(user)
        elif item_id is None:
            navigation.show_all_clear(user)
        elif item := user.item(item_id):
            card.draw(user, item)
        else:
            navigation.show_gone(user, item_id)
    with above:  # last, because the reviewer is waiting for the item
        recent.draw(user)
    if item:
        card.serve_pictures(user, item)


with shell.page("Review") as user:
    review(user)
    card_parts.after_saving()
