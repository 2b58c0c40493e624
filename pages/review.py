"""Review: one item, and the ways to answer it."""

import streamlit as st

from signoff.ui import card, line, shell

with shell.page("Review") as user:
    with st.container():
        item_id = line.item_to_show(user)
        line.show_outcome()
    if item_id is None:
        line.show_all_clear(user)
    elif item := user.item(item_id):
        card.draw(item, user.count_waiting())
    else:
        line.show_gone(user, item_id)
