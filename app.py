"""The Inbox: what waits for a decision."""

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.ui.base import links, text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.screens import lists, selection
from signoff.ui.shell import shell


@shell.live
def inbox(user: UserDesk, graph: str | None, search: str | None, queue: str | None) -> None:
    waiting = user.count_waiting(graph=graph, search=search, queue=queue)
    failed = user.count_threads(status="failed")
    with st.container(horizontal=True, vertical_alignment="center"):
        text.section(f"{wording.count(waiting, 'item')} waiting")
        if failed:
            label = f":red[{wording.count(failed, 'failed thread')}]"
            links.link(links.THREADS, label, {"status": "Failed"}, icon=":material/error:")
        if unassigned := user.count_unassigned():
            label = f":orange[{wording.count(unassigned, 'unassigned thread')}]"
            links.link(links.UNASSIGNED, label, icon=":material/help:")
    with st.container():
        if indexing := user.indexing():
            done, total = indexing
            st.progress(done / total, f"Reading the database: {done:,} of {total:,} threads")
    if waiting:
        rows = st.container(key="rows", gap=None)
        offset = lists.pager(waiting)
        items = user.waiting(
            graph=graph, search=search, queue=queue, limit=lists.PAGE_SIZE, offset=offset
        )
        with rows:
            lists.item_rows(user, items, queue)
    elif graph or search:
        text.empty("Nothing matches", "Try other words, or another workflow.")
    else:
        where = f" in {queue}" if queue else ""
        text.empty(f"Nothing is waiting{where}", "New items show up here by themselves.")
        links.something_new(user)


with shell.page("Inbox") as user:
    order = "highest priority first, then oldest" if user.has_priorities() else "oldest first"
    text.heading("Inbox", f"What waits for a decision, {order}.")
    queue = Tab.current().queue = lists.queue_tabs(user.queues())
    with st.container(horizontal=True):
        search = lists.search_box()
        workflows = lists.titles(user.workflows())
        graph = lists.choice("Workflow", workflows, everything="All workflows")
    inbox(user, graph, search, queue)
    selection.bar(user)
