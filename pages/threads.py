"""Threads: every thread with its status, or one thread in full."""

from typing import cast

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.threads import Status
from signoff.ui.base import links, text, wording
from signoff.ui.screens import downloads, lists, thread
from signoff.ui.shell import shell


@shell.live
def threads(user: UserDesk, status: Status | None, graph: str | None, search: str | None) -> None:
    total = user.count_threads(status=status, graph=graph, search=search)
    text.section(wording.count(total, "thread"))
    if total:
        workflows = lists.titles(user.workflows())
        rows = st.container(key="rows", gap=None)
        offset = lists.pager(total)
        with rows:
            for row in user.threads(
                status=status, graph=graph, search=search, limit=lists.PAGE_SIZE, offset=offset
            ):
                lists.thread_row(row, workflows.get(row.graph, row.graph))
    elif status or graph or search:
        text.empty("Nothing matches", "Try other words, or clear a filter.")
    else:
        text.empty("No threads yet", "Each run of a workflow is listed here.")
        links.something_new(user)


with shell.page("Threads") as user:
    if thread_id := st.query_params.get("thread"):
        links.back(links.THREADS, "All threads")
        thread.draw(user, thread_id)
    else:
        text.heading("Threads", "Every run of a workflow, most recently changed first.")
        with st.container(horizontal=True):
            search = lists.search_box()
            statuses = {status: status.capitalize() for status in lists.STATUSES}
            status = lists.choice("Status", statuses, everything="Any status")
            workflows = lists.titles(user.workflows())
            graph = lists.choice("Workflow", workflows, everything="All workflows")
            downloads.menu(user, "history")
        threads(user, cast(Status | None, status), graph, search)
