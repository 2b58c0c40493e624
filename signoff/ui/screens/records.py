"""What graphs saved: by owner where that is declared, and any other kind of record by its key."""

from datetime import date
from typing import Any

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.records.store import Holding, Namespace, RecordKind
from signoff.ui.base import readable, text, wording
from signoff.ui.screens import lists
from signoff.ui.views import layouts

OWNED: Namespace = ()


def choose_kind(kinds: list[Namespace]) -> Namespace:
    if len(kinds) == 1:
        return kinds[0]
    return st.selectbox(
        "Kind",
        kinds,
        format_func=lambda kind: " › ".join(map(wording.field_name, kind)) or "By owner",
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
        on_change=lists.first_page,
        placeholder="Everyone" if kind == OWNED else "All",
        icon=":material/search:",
        width=280,
    ).strip()


def draw(user: UserDesk, kind: Namespace, wanted: str) -> None:
    others = {} if kind == OWNED else user.records(kind)
    names = user.owners() if kind == OWNED else list(others)
    found = [wanted] if wanted in names else [n for n in names if wanted.casefold() in n.casefold()]
    declared = next((each for each in user.declared_records() if each.covers(kind)), None)
    listing = st.container()
    offset = lists.pager(len(found))
    with listing:
        if not found:
            text.empty("Nothing is saved under that name", "Try a part of it.")
        for name in found[offset : offset + lists.PAGE_SIZE]:
            with st.container(border=True):
                text.show(text.tag("h2", name), css="so-heading so-owner")
                if kind == OWNED:
                    _holdings(user.holdings(name), user.today())
                else:
                    text.show(_record(declared, others[name], user.today()))


def _holdings(holdings: list[Holding], today: date) -> None:
    sections = (
        text.tag("div", text.tag("div", held.kind.name, css="so-section"), _held(held, today))
        for held in holdings
        if held.records
    )
    text.show(*sections, css="so-columns")


def _held(held: Holding, today: date) -> text.Html:
    kind = held.kind
    records = sorted(held.records, key=lambda each: layouts.rank(kind.view, each.value))
    entries = (_record(kind, each.value, today, None if kind.key else each.key) for each in records)
    return readable.bullets(entries, "records")


def _record(kind: RecordKind | None, value: Any, today: date, key: str | None = None) -> text.Html:
    """One that is not as it was declared is shown as it is, under its key."""
    if kind and kind.expects(value) and (drawn := layouts.draw(kind.view, value, today=today)):
        return drawn
    title = key and text.tag("div", key, css="so-card-title")
    return text.tag("div", title, readable.draw(value))
