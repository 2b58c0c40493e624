"""Who is at the page. Without login that is an optional name, by default the system user."""

import getpass
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, unquote
from zoneinfo import available_timezones

import streamlit as st

from signoff.items import Person
from signoff.ui import text

KEY = "signoff_name"
MAX_NAME = 80
COOKIE_SECONDS = 365 * 24 * 3600

_timezones = cache(available_timezones)


def name_box() -> None:
    """Ask for a name. The browser keeps it, so that a reload does not change who decides."""
    name = st.text_input(
        "Your name",
        value=unquote(st.context.cookies.get(KEY, ""))[:MAX_NAME],
        key=KEY,
        placeholder=_system_user(),
        max_chars=MAX_NAME,
        icon=":material/person:",
        help="Optional. It goes on your decisions.",
        persist_state="session",
    )
    cookie = f"{KEY}={quote(name, safe='')}; path=/; max-age={COOKIE_SECONDS}; samesite=strict"
    text.script(f'document.cookie = "{cookie}"')  # quote() leaves nothing that ends the string


def named_in(state: Mapping[str, Any]) -> Person:
    timezone = st.context.timezone
    return Person(
        name=state.get(KEY, "").strip() or _system_user(),
        timezone=timezone if timezone in _timezones() else None,
    )


def _system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "reviewer"
