"""What graphs saved: each owner's career and todos, and any other kind of record as it is."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import streamlit as st

from signoff.records import Holdings, Namespace
from signoff.ui import career, listing, text, values, wording
from signoff.user_desk import UserDesk

OWNED: Namespace = ()
STATUSES: dict[str, tuple[str, text.Tone]] = {
    "todo": ("To do", "warn"),
    "wip": ("In progress", "info"),
    "done": ("Done", "good"),
}


def choose_kind(kinds: list[Namespace]) -> Namespace:
    if len(kinds) == 1:
        return kinds[0]
    return st.selectbox(
        "Kind",
        kinds,
        format_func=lambda kind: " › ".join(map(wording.field_name, kind)) or "Careers and todos",
        key="kind",
        bind="query-params",
        on_change=st.session_state.update,
        kwargs={"owner": "", "page": 1},
        width=280,
    )


def name_filter(kind: Namespace) -> str:
    return st.text_input(
        "Owner" if kind == OWNED else "Name",
        key="owner",
        bind="query-params",
        on_change=listing.first_page,
        placeholder="Everyone" if kind == OWNED else "All",
        icon=":material/search:",
        width=280,
    ).strip()


def draw(user: UserDesk, kind: Namespace, wanted: str) -> None:
    others = {} if kind == OWNED else user.records(kind)
    names = user.owners() if kind == OWNED else list(others)
    found = [wanted] if wanted in names else [n for n in names if wanted.casefold() in n.casefold()]
    shelf = st.container()
    offset = listing.pager(len(found))
    with shelf:
        if not found:
            text.empty("Nothing is saved under that name", "Try a part of it.")
        for name in found[offset : offset + listing.PAGE_SIZE]:
            with st.container(border=True):
                text.show(text.tag("h2", text.clip(name, 200)), css="so-heading so-owner")
                if kind == OWNED:
                    _holdings(user.holdings(name), user.today())
                else:
                    text.show(values.readable(others[name]))


def _holdings(holdings: Holdings, today: date) -> None:
    parts = []
    if story := holdings.story:
        drawn = career.timeline(story) if career.is_story(story) else values.readable(story)
        parts.append(("Career", drawn))
    if holdings.todos:
        parts.append(("Todos", _todos(holdings.todos, today)))
    sections = (text.tag("div", text.tag("div", t, css="so-section"), body) for t, body in parts)
    text.show(*sections, css="so-columns")


def _todos(todos: list[dict[str, Any]], today: date) -> text.Html:
    """Open ones first, each kind by its due date."""
    ordered = sorted(
        todos, key=lambda todo: (todo.get("status") == "done", str(todo.get("due_date")))
    )
    return text.tag("ul", *(_todo(todo, today) for todo in ordered), css="so-list")


def _todo(todo: Mapping[str, Any], today: date) -> text.Html:
    status, due = str(todo.get("status")), str(todo.get("due_date"))
    late = status != "done" and due < today.isoformat()
    return text.tag(
        "li",
        text.tag("div", values.words(todo.get("title")), css="so-card-title"),
        text.facts(
            text.badge(*STATUSES.get(status, (status, "quiet"))),
            text.badge("Overdue", "bad") if late else None,
            f"Due {due}",
            todo.get("completed_at") and f"Completed {todo['completed_at']}",
        ),
        text.tag("div", str(todo.get("description") or ""), css="so-prose"),
    )
