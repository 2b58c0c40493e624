"""Review: one item, and the ways to answer it."""

import streamlit as st

from signoff.ui import card, frame, line, shell, strip
from signoff.user_desk import UserDesk


@shell.apart
def review(user: UserDesk) -> None:
    above = st.container(key="strip", gap="xsmall")
    is_working = line.is_working(user)
    item_id = None if is_working else line.item_to_show(user)
    with st.container(key="card"):
        if is_working:
            line.show_working(user)
        elif item_id is None:
            line.show_all_clear(user)
        elif item := user.item(item_id):
            card.draw(user, item)
        else:
            line.show_gone(user, item_id)
    with above:  # last, because the reviewer is waiting for the item
        strip.draw(user)


with shell.page("Review") as user:
    review(user)
    frame.after_saving()
