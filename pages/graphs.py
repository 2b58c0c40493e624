"""Graphs: each one's steps, state and last check, and those that could not be loaded."""

import streamlit as st

from signoff.ui.base import text
from signoff.ui.screens import graphs
from signoff.ui.shell import shell

with shell.page("Graphs") as user:
    text.heading("Graphs", "What each workflow is made of, and whether it is safe to review.")
    if user.may("admin") and (notice := user.config_notice()):
        text.notice("warn", "Not in force.", text.with_code(notice))
    for broken in user.workflows():
        if broken.error:
            text.notice("bad", f"{broken.title}:", broken.error)
    loaded = {workflow.name: workflow for workflow in user.workflows() if not workflow.error}
    if loaded:
        titles = user.given_titles()
        labels = {name: f"{titles[name]} ({name})" if name in titles else name for name in loaded}
        name = st.selectbox(
            "Graph",
            loaded,
            format_func=labels.__getitem__,
            key="graph",
            bind="query-params",
            width=320,
        )
        graphs.draw(user, loaded[name])
    else:
        text.empty("No graph is loaded", "List your graphs in langgraph.json.")
