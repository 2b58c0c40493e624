"""New: start a thread and land on what it asks, or start many from files."""

import streamlit as st

from signoff.ui.base import streamlit_private, text
from signoff.ui.base.tab import Tab
from signoff.ui.screens import new, new_import
from signoff.ui.shell import shell

came_from = Tab.current().page
with shell.page("New") as user, st.container(width=720):
    text.heading("New", "Start a workflow, then review what it proposes.")
    if not user.may("reviewer"):
        text.empty("You are a viewer", "Starting a workflow takes the role of reviewer.")
        st.stop()
    workflows = {workflow.name: workflow for workflow in user.workflows() if workflow.offered}
    # On the way to an item, Streamlit leaves this page in the history with the item's query.
    has_others_query = {"item", "thread"} & st.query_params.keys()
    is_back = came_from != "New" and (has_others_query or streamlit_private.went_back())
    if is_back and (last := st.session_state.get("last-on-new")) and last["start"] in workflows:
        st.session_state["back-on-new"] = last
        st.rerun()  # In the run that Back starts, the address overrules the state.
    st.session_state.update(st.session_state.pop("back-on-new", {}))
    name = st.selectbox(
        "Workflow",
        workflows,
        format_func=lambda name: workflows[name].title,
        key="start",
        bind="query-params",
    )
    if name is None:
        text.empty("There are no workflows", "List your graphs in langgraph.json.")
        st.stop()
    workflow = workflows[name]
    text.muted(workflow.description or "")
    one, many = st.tabs(["Start one", "Import"], key="tab", on_change="rerun", bind="query-params")
    st.session_state["last-on-new"] = {"start": name, "tab": "Import" if many.open else "Start one"}
    if many.open:
        with many:
            new_import.draw(user, workflow)
    else:
        with one:
            entered, answer = new.ask(user, workflow)
        if entered:
            with answer:
                new.start(user, workflow, entered)
