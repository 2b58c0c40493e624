"""Ticking rows in the Inbox. A tick belongs to an item's id, wherever its row moves."""

from collections.abc import Sequence
from typing import Literal

import streamlit as st

from signoff.items import Item
from signoff.ui import bulk, links, text
from signoff.user_desk import UserDesk


def page_box(items: Sequence[Item]) -> None:
    _box("Select this page", "pick-page", items, "visible")


def row_box(item: Item) -> None:
    _box(text.label(f"Select {item.name}"), f"pick-{item.id}", [item], "collapsed")


def bar(user: UserDesk) -> None:
    """What can be done with the selection. It is there only while there is one."""
    state = bulk.current()
    if not (state.chosen and user.may("reviewer")):
        return
    with st.container(key="selection", horizontal=True, vertical_alignment="center"):
        st.html(text.tag("strong", f"{len(state.chosen):,} selected").markup, width="content")
        approve = st.button("Approve…", key="bulk-approve", type="primary")
        cancel = st.button("Cancel…", key="bulk-cancel")
        st.button("Clear", key="bulk-clear", type="tertiary", on_click=state.chosen.clear)
    if approve or cancel:
        state.plan = bulk.Plan.of(user, "approve" if approve else "cancel", state.chosen.values())
        state.filters = st.query_params.to_dict()
        links.go(links.BULK)


def _box(
    label: str, key: str, items: Sequence[Item], visibility: Literal["visible", "collapsed"]
) -> None:
    chosen = bulk.current().chosen

    def tick() -> None:
        if st.session_state[key]:
            chosen.update((item.id, item) for item in items)
        else:
            for item in items:
                chosen.pop(item.id, None)

    # Streamlit forgets a box that is off the page, so `chosen` is the truth. It is copied only
    # when they differ, lest a refresh undo a click that is still on its way.
    ticked = all(item.id in chosen for item in items)
    if st.session_state.get(key, False) != ticked:
        st.session_state[key] = ticked
    st.checkbox(label, key=key, on_change=tick, label_visibility=visibility)
