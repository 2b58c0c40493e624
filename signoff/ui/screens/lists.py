"""Filters, rows and paging, as the Inbox and Threads share them. Their state is in the URL."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.desk.user import UserDesk
from signoff.domain.items import Hold, Item
from signoff.domain.limits import COUNT_LIMIT
from signoff.domain.threads import ThreadSummary
from signoff.domain.workflows import Workflow
from signoff.ui.base import links, text, wording
from signoff.ui.screens import selection
from signoff.ui.views import ruling

PAGE_SIZE = 20
STATUSES: dict[str, text.Tone] = {
    "waiting": "warn",
    "running": "info",
    "failed": "bad",
    "done": "quiet",
    "cancelled": "quiet",
}
HOLDS: dict[Hold, str] = {
    "context": "Held: needs its context",
    "format": "Held: from an old LangGraph",
    "size": "Held: too large to show",
}


def titles(workflows: list[Workflow]) -> dict[str, str]:
    """No two are the same, since a filter is kept in the address by its title."""
    uses = Counter(workflow.title for workflow in workflows)
    return {w.name: w.title if uses[w.title] == 1 else f"{w.title} ({w.name})" for w in workflows}


def search_box() -> str | None:
    words = st.text_input(
        "Search",
        key="search",
        bind="query-params",
        on_change=first_page,
        placeholder="Search",
        icon=":material/search:",
        label_visibility="collapsed",
        live=True,
    )
    return words.strip() or None


def choice(label: str, options: Mapping[str, str], *, everything: str) -> str | None:
    """A filter that gives a key of `options`, or None for all of them."""
    return st.selectbox(
        label,
        options,
        index=None,
        format_func=options.__getitem__,
        key=label.lower(),
        bind="query-params",
        on_change=first_page,
        placeholder=everything,
        label_visibility="collapsed",
        width=220,
    )


def queue_tabs(queues: Sequence[str]) -> str | None:
    """A tab for each, if there are any. Gives the chosen one, or None for all."""
    if not queues:
        return None
    # A label is Markdown, and also stands in the address, where a usual name should read as it is.
    labels = [name if re.fullmatch(r"\w[\w-]*", name) else text.label(name) for name in queues]
    _, *tabs = st.tabs(
        ["All items", *labels], key="queue", bind="query-params", on_change=first_page
    )
    return next((name for name, tab in zip(queues, tabs, strict=True) if tab.open), None)


def first_page() -> None:
    st.session_state["page"] = 1


def page_number() -> int:
    """The page that is asked for, before the pager is drawn."""
    asked = str(st.session_state.get("page") or st.query_params.get("page"))
    return max(1, int(asked)) if asked.isdecimal() and len(asked) < 9 else 1


def pager(total: int) -> int:
    """Draw the page numbers, if there are several, and return the offset of the chosen page."""
    pages = math.ceil(total / PAGE_SIZE)
    if total > COUNT_LIMIT:  # the true count is unknown, so there is always a next page
        pages = max(pages, page_number() + 1)
    if pages <= 1:
        return 0
    return (st.pagination(pages, key="page", bind="query-params") - 1) * PAGE_SIZE


def item_rows(user: UserDesk, items: Sequence[Item], queue: str | None = None) -> None:
    titles, holders, selectable = user.given_titles(), user.holders(), user.may("reviewer")
    if selectable:
        with st.container(key="page-box"):
            selection.page_box(items)
    for item in items:
        with _item_row(item, holders.get(item.id), wording.workflow(item, titles), queue):
            if selectable:
                selection.row_box(item)


def _item_row(
    item: Item, holder: str | None, workflow: str | None, queue: str | None
) -> DeltaGenerator:
    name, kind = wording.names(item)
    subject = None if item.traits.subject_leads else kind
    return _row(
        name,
        links.REVIEW,
        {"item": item.id} | links.in_queue(queue),
        *ruling.place(item, with_queue=queue is None),
        *ruling.marks(item),
        text.badge(HOLDS[item.held_for], "warn") if item.held_for else None,
        text.badge("Changed", "warn") if item.changed else None,
        text.badge("Needs details", "warn") if item.errors else None,
        text.badge(f"With {text.clip(holder, 40)}", "info") if holder else None,
        None if subject else kind,
        wording.whose(item.owner),
        workflow,
        subject=subject,
        when=f"Waiting {wording.age(item.since)}",
    )


def thread_row(thread: ThreadSummary, workflow: str) -> None:
    _row(
        thread.subject or workflow,
        links.THREADS,
        {"thread": thread.id},
        status_badge(thread),
        workflow if thread.subject else None,
        wording.whose(thread.owner),
        thread.last_decision,
        when=f"Updated {wording.age(thread.updated_at)} ago",
    )


def status_badge(thread: ThreadSummary) -> text.Html:
    return text.badge(thread.status.capitalize(), STATUSES[thread.status])


def _row(
    title: str,
    page: str,
    query: dict[str, str],
    *facts: text.Html | str | None,
    when: str,
    subject: str | None = None,
) -> DeltaGenerator:
    # A link names its item, so a row that arrives cannot redirect it as it would a table's.
    row = st.container(key=f"row-{next(iter(query.values()))}", gap=None)
    with row:
        links.link(page, text.label(title), query)
        about = text.tag("div", subject, css="so-subject") if subject else None
        below = text.tag("div", about, text.facts(*facts), css="so-about")
        text.show(below, text.facts(when), css="so-spread")
    return row
