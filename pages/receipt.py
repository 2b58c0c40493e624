"""Receipt: all that is known of one decision."""

import streamlit as st

from signoff.ui import links, receipt, shell, text

with shell.page("Receipt") as user:
    if decision_id := st.query_params.get("decision"):
        receipt.draw(user, decision_id)
    else:
        text.empty("Every decision has a receipt", "Its thread's timeline links to it.")
        links.onward(links.THREADS, "All threads")
