"""Bulk: confirm a decision on the items selected in the Inbox, and see what came of each."""

import streamlit as st

from signoff.ui.base import links, text
from signoff.ui.screens import bulk, bulk_plan, bulk_result
from signoff.ui.shell import shell

with shell.page("Bulk") as user:
    state = bulk_plan.current()
    links.back(links.INBOX, "Back to the inbox", state.filters)
    if state.plan is None:
        text.empty("Nothing is selected", "Tick rows in the inbox to decide them together.")
    elif state.plan.sent:
        bulk_result.follow(user, state.plan)
    else:
        with st.container(key="card"):
            bulk.ask(state, state.plan)
