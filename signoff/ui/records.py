"""What graphs saved: a view for each kind of record that Signoff knows, and one for the rest."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from signoff.ui import listing, text, values, wording
from signoff.user_desk import UserDesk

Namespace = tuple[str, ...]
Record = Mapping[str, Any]

CAREER: Namespace = ("career",)


def choose_namespace(namespaces: list[Namespace]) -> Namespace:
    if len(namespaces) == 1:
        return namespaces[0]
    return st.selectbox(
        "Kind",
        sorted(namespaces, key=lambda namespace: (namespace != CAREER, namespace)),
        format_func=lambda namespace: " › ".join(map(wording.field_name, namespace)),
        key="kind",
        bind="query-params",
        on_change=st.session_state.update,
        kwargs={"owner": "", "page": 1},
        width=280,
    )


def draw(user: UserDesk, namespace: Namespace) -> None:
    """One page of a namespace's records, or the one that is asked for by name."""
    wanted = st.text_input(
        "Owner" if namespace == CAREER else "Name",
        key="owner",
        bind="query-params",
        placeholder="Everyone" if namespace == CAREER else "All",
        icon=":material/search:",
        width=280,
    ).strip()
    shelf = st.container()
    if wanted:
        record = user.record(namespace, wanted)
        found = {} if record is None else {wanted: record}
    else:
        # The store cannot count, so look one record past the page that is open.
        skipped = (listing.page_number() - 1) * listing.PAGE_SIZE
        page = user.records(namespace, limit=listing.PAGE_SIZE + 1, offset=skipped)
        if listing.pager(skipped + len(page)) != skipped or (skipped and not page):
            page = user.records(namespace, limit=listing.PAGE_SIZE, offset=0)
        # The store also returns what is in the namespaces below this one.
        own = [item for item in page[: listing.PAGE_SIZE] if item.namespace == namespace]
        found = {item.key: item.value for item in own}
    with shelf:
        if not found:
            text.empty("Nothing is saved under that name", "Names must match exactly.")
        for key, value in found.items():
            text.show(text.tag("h2", text.clip(key, 200)), css="so-heading")
            VIEWS.get(namespace, _anything)(value)


def _anything(record: Record) -> None:
    with st.container(border=True):
        text.show(values.readable(record))


def _career(story: Record) -> None:
    for part, title in (("contexts", "Jobs"), ("trails", "Learning plans")):
        entries = story.get(part)
        if not entries:
            continue
        text.section(title)
        if isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries):
            text.show(*map(_entry, reversed(entries)), css="so-cards")
        else:
            _anything({part: entries})


def _entry(entry: Record) -> text.Html:
    shown = values.essentials(entry)
    named = [("skill", " on ", "platform"), ("position", " at ", "company")]
    title = next(
        (f"{shown.pop(a)}{word}{shown.pop(b)}" for a, word, b in named if {a, b} <= shown.keys()),
        None,
    )
    if isinstance(shown.get("duration_weeks"), int):
        shown = {"duration": wording.count(shown.pop("duration_weeks"), "week"), **shown}
    if "cost" in shown and "currency" in shown:
        shown["cost"] = f"{values.words(shown['cost'])} {shown.pop('currency')}"
    return text.tag(
        "div",
        text.tag("div", title, css="so-card-title"),
        values.readable(shown) if shown else None,
        css="so-card",
    )


VIEWS: dict[Namespace, Callable[[Record], None]] = {CAREER: _career}
