"""Other programs' threads that name no graph, and the way for a person to name it."""

from functools import partial

import streamlit as st

from signoff.errors import SignoffError
from signoff.items import Unassigned
from signoff.ui import buttons, links, shell, text, visit, wording
from signoff.ui.visit import Outcome, Visit
from signoff.user_desk import UserDesk


def draw(group: Unassigned, titles: dict[str, str], *, may_assign: bool) -> None:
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
            with st.container(horizontal=True, vertical_alignment="center"):
                waited = f"Waiting {wording.age(thread.updated_at)}"
                facts = text.facts(f"Thread {thread.id}", waited)
                text.show(text.tag("div", thread.subject), facts)
                if may_assign and group.suggestions and group.count > 1:
                    _button("Only this one", group, graph, thread.id, type="tertiary")
        if (more := group.count - len(group.threads)) > 0:
            text.muted(f"and {more:,} more")


def way_back(user: UserDesk, thread_id: str) -> None:
    """For a thread's own page."""
    history = user.history(thread_id)
    if user.may("admin") and history and history[-1].kind == "assigned":
        links.onward(links.UNASSIGNED, "Wrong graph? Take it back")


def _button(
    label: str, group: Unassigned, graph: str | None, thread_id: str | None, type: str
) -> None:
    confirm = partial(_confirm, visit.current(), group.key, graph or "", thread_id)
    key = f"assign-{group.key}-{thread_id}"
    buttons.button(label, confirm, key=key, disabled=graph is None, type=type)


def _confirm(here: Visit, group_key: str, graph: str, thread_id: str | None) -> None:
    try:
        count = shell.user().assign(group_key, graph, thread_id)
    except SignoffError as error:
        here.outcome = Outcome("warn", str(error))
    else:
        here.outcome = Outcome("good", f"Assigned {wording.count(count, 'thread')}.")
