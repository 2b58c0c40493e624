"""Who is at the page. Without login that is an optional name, by default the system user's."""

import getpass
import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, unquote
from zoneinfo import available_timezones

import streamlit as st

from signoff.demo.pool import Seat
from signoff.domain.people import Person
from signoff.ui.base import text
from signoff.ui.base.tab import Tab
from signoff.ui.shell import access, reservations

KEY = "signoff_name"
BROWSER = "signoff_browser"
VISITOR = "Visitor"
MAX_NAME = 80
COOKIE_SECONDS = 365 * 24 * 3600

_timezones = cache(available_timezones)


def account(person: Person) -> None:
    with st.container(key="account", gap="xsmall"):
        role = text.badge(str(person.role).capitalize(), "info")
        local, at, domain = person.name.partition("@")
        name = text.tag("span", local, text.tag("wbr"), at + domain)
        text.show(name, role, css="so-account")
        st.button("Log out", icon=":material/logout:", type="tertiary", on_click=_log_out)


def _log_out() -> None:
    reservations.release(Tab.current())
    access.log_out()


def name_box(seat: Seat | None) -> None:
    """Ask for a name. A cookie or the sandbox keeps it, so a reload does not change who decides."""
    kept = seat.name if seat else unquote(st.context.cookies.get(KEY, ""))[:MAX_NAME]
    name = st.text_input(
        "Your name",
        value=kept,
        key=KEY,
        placeholder=_default(seat),
        max_chars=MAX_NAME,
        icon=":material/person:",
        help="Optional. It goes on your decisions, marked as unverified.",
        persist_state="session",
    )
    if seat:
        seat.name = name
        return
    text.script(_keep(KEY, name) + _keep(BROWSER, _browser() or ""))


def _keep(key: str, value: str) -> str:
    cookie = f"{key}={quote(value, safe='')}; path=/; max-age={COOKIE_SECONDS}; samesite=strict"
    return f'document.cookie = "{cookie}";'  # quote() leaves nothing that ends the string


def _browser() -> str | None:
    """An id that this browser's tabs share. At its first visit, that of its first tab."""
    if st.context.url is None:
        return None
    kept = st.context.cookies.get(BROWSER, "")
    return kept if re.fullmatch("[0-9a-f]{32}", kept) else Tab.current().id


def named_in(state: Mapping[str, Any], seat: Seat | None = None) -> Person:
    timezone, name = st.context.timezone, state.get(KEY, "").strip()
    return Person(
        name=name or _default(seat),
        timezone=timezone if timezone in _timezones() else None,
        role="admin",  # Without a login, whoever gets in may do everything.
        browser=None if name or seat else _browser(),
    )


def _default(seat: Seat | None) -> str:
    if seat:
        return VISITOR
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "reviewer"
