"""Receipt: all that is known of one decision."""

import streamlit as st

from signoff.ui.base import links, text
from signoff.ui.screens import receipt
from signoff.ui.shell import shell

with shell.page("Receipt") as user:
    if decision_id := st.query_params.get("decision"):
        receipt.draw(user, decision_id)
    else:
        text.empty("Every decision has a receipt", "Its thread's timeline links to it.")
        links.onward(links.THREADS, "All threads")
