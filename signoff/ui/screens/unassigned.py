"""Other programs' threads that name no graph, and the ways to name it and to take that back."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.desk.unknown_graphs import SHOWN, Assignment
from signoff.desk.user import UserDesk
from signoff.domain.threads import ThreadSummary, UnknownGraph
from signoff.domain.words import counted
from signoff.errors import SignoffError
from signoff.ui.base import buttons, links, text, wording
from signoff.ui.base.tab import Message, Tab
from signoff.ui.shell import shell


def draw(group: UnknownGraph, titles: dict[str, str], *, may_assign: bool) -> None:
    steps = " and ".join(f"“{node}”" for node in group.waits_at)
    them = "it" if group.count == 1 else "them"
    with st.container(border=True, gap="xsmall", width=720):
        text.show(f"{wording.count(group.count, 'thread')} at {steps}", css="so-card-title")
        graph = None
        if not group.suggestions:
            text.notice(
                "warn",
                "No graph fits.",
                f"Add the graph that wrote {them} to langgraph.json. If one of its nodes or state "
                "fields was renamed, give it the old name back.",
            )
        elif may_assign:
            # Nothing is chosen beforehand, even if only one fits: it is a suggestion.
            graph = st.selectbox(
                f"Which graph wrote {them}?",
                group.suggestions,
                index=None,
                format_func=titles.__getitem__,
                placeholder="Choose among those that fit",
                key=f"graph-{group.key}",
                width=320,
            )
            label = "Confirm" if group.count == 1 else f"Confirm for all {group.count:,}"
            _button(label, group, graph, None, type="primary")
        for thread in group.threads:
            with _row():
                _name(thread, f"Waiting {wording.age(thread.updated_at)}")
                if may_assign and group.suggestions and group.count > 1:
                    _button("Only this one", group, graph, thread.id, type="secondary")
        if (more := group.count - len(group.threads)) > 0:
            text.muted(f"and {more:,} more")


def draw_assigned(made: Assignment, titles: dict[str, str]) -> None:
    ids, title = [thread.id for thread in made.threads], titles.get(made.graph, made.graph)
    with st.container(border=True, gap="xsmall", width=720):
        text.show(f"{counted(len(ids), 'thread')} of “{title}”", css="so-card-title")
        text.show(text.facts(f"Assigned by {made.by}", f"{wording.age(made.at)} ago"))
        label = "Take back" if len(ids) == 1 else f"Take back all {len(ids):,}"
        take_back = partial(_take_back, Tab.current(), made.graph)
        buttons.button(label, partial(take_back, ids), key=f"unassign-all-{made.at}-{len(ids)}")
        for thread in made.threads[:SHOWN]:
            with _row():
                _name(thread, "Failed" if thread.status == "failed" else None)
                if len(ids) > 1:
                    one, key = partial(take_back, [thread.id]), f"unassign-{thread.id}"
                    buttons.button("Take back this one", one, key=key)
        if (more := len(ids) - SHOWN) > 0:
            text.muted(f"and {more:,} more")


def link_to_take_back(user: UserDesk, thread_id: str) -> None:
    """For a thread's own page, since the Inbox links here only while some are unassigned."""
    if user.may("admin") and any(event.kind == "assigned" for event in user.history(thread_id)):
        for made in user.assignments():
            if any(thread.id == thread_id for thread in made.threads):
                links.onward(links.UNASSIGNED, "Wrong graph? Take it back")


def _row() -> DeltaGenerator:
    """A button that wrapped would stand between two threads, and seem to belong to either."""
    return st.container(horizontal=True, vertical_alignment="center", wrap=False)


def _name(thread: ThreadSummary, fact: str | None) -> None:
    text.show(text.tag("div", thread.subject), text.facts(f"Thread {thread.id}", fact))


def _button(
    label: str, group: UnknownGraph, graph: str | None, thread_id: str | None, type: str
) -> None:
    confirm = partial(_confirm, Tab.current(), group.key, graph or "", thread_id)
    key = f"assign-{group.key}-{thread_id}"
    buttons.button(label, confirm, key=key, disabled=graph is None, type=type)


def _confirm(tab: Tab, group_key: str, graph: str, thread_id: str | None) -> None:
    try:
        count = shell.user().assign(group_key, graph, thread_id)
    except SignoffError as error:
        tab.message = Message("warn", str(error))
    else:
        tab.message = Message("good", f"Assigned {wording.count(count, 'thread')}.")


def _take_back(tab: Tab, graph: str, thread_ids: list[str]) -> None:
    try:
        count = shell.user().unassign(graph, thread_ids)
    except SignoffError as error:
        tab.message = Message("warn", str(error))
    else:
        said = f"Took back {counted(count, 'thread')}."
        if left := len(thread_ids) - count:
            said += f" For {left:,} more it was too late."
        tab.message = Message("warn" if left else "good", said)
