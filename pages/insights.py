"""Insights: how long items wait, how reviews end, and what reviewers keep correcting."""

import streamlit as st

from signoff.ui.base import links, text
from signoff.ui.screens import downloads, insights, lists
from signoff.ui.shell import shell

with shell.page("Insights") as user:
    text.heading("Insights", "What reviewers keep correcting, and how long items wait.")
    workflows = user.workflows()
    with st.container(horizontal=True):
        graph = lists.choice("Workflow", lists.titles(workflows), everything="All workflows")
        periods = {period: period for period in insights.PERIOD_DAYS}
        period = lists.choice("Period", periods, everything="All time")
        st.space("stretch")
        downloads.menu(user, "dataset", "history")
    found = user.insights(graph, insights.start_of(period))
    if not found.backlog.empty:
        insights.draw(found, workflows)
    elif graph or period:
        text.empty("Nothing was reviewed here", "Try a longer period, or another workflow.")
    else:
        hint = "After a few reviews, this page shows which fields a graph gets wrong most."
        text.empty("Nothing has been reviewed yet", hint)
        links.something_new(user)
