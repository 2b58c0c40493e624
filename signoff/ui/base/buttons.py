"""Buttons that act through a callback, also in a tab that outlived the server."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.config.paths import STATIC
from signoff.ui.base import text, unseen
from signoff.ui.base.tab import Tab

_SCRIPTS = "".join(
    (STATIC / name).read_text(encoding="utf-8")
    for name in ("tables.js", "button_guard.js", "presses.js", "address.js", "edited.js")
)
_UNSEEN = f'window.signoffUnseen = new RegExp({json.dumps(unseen.IN_JAVASCRIPT)}, "gsu");'


def add_scripts() -> None:
    """Give the tab its shortcuts, its guards against clicks that must not count, and Back."""
    text.script(_UNSEEN + _SCRIPTS)


@contextmanager
def deciding_form(key: str) -> Iterator[None]:
    """A form whose buttons work only while all of the container "card" around it is on the page.

    button_guard.js sees to that, and ticks the hidden box to say that it is there. Until then the
    buttons are sent disabled. Draw `form_end` after them.
    """
    tab = Tab.current()
    is_ticked = st.checkbox("Guarded", tab.is_guarded, key="unseen-guard")
    tab.is_guarded = is_ticked or tab.is_guarded
    tab.is_locked = not tab.is_guarded and st.context.url is not None  # None with no browser
    try:
        with st.form(key, border=False, enter_to_submit=False):
            yield
    finally:
        tab.is_locked = False


def form_end(about: str) -> None:
    """Tells button_guard.js that the form is drawn. There it says why the buttons are off."""
    attributes = {"data-about": about, "data-run": uuid4().hex, "aria-live": "polite"}
    st.html(text.tag("div", css="so-guard", **attributes).markup)


def on(shortcut: str | None, key: str) -> str:
    """A widget's key, which tells presses.js its shortcut: a capital, a digit or "Send"."""
    return f"on_{shortcut}-{key}" if shortcut else key


def submit(label: str, act: Callable[[], None], *, key: str, **look: Any) -> None:
    """A button that submits the form it stands in."""
    look.setdefault("disabled", Tab.current().is_locked)
    _catch_up(st.form_submit_button(label, on_click=act, key=key, **look), act)


def popover(label: str, *, icon: str, key: str) -> DeltaGenerator:
    """Shut until button_guard.js has ticked its box, since that click would close it."""
    return st.popover(label, icon=icon, key=key, disabled=Tab.current().is_locked)


def button(label: str, act: Callable[[], None], *, key: str, **look: Any) -> None:
    _catch_up(st.button(label, on_click=act, key=key, **look), act)


def _catch_up(clicked: bool, act: Callable[[], None]) -> None:
    # After a restart, a click opens a new session, which has no callback to call yet.
    # The shell calls it once the page is drawn and all that was typed can be read.
    tab = Tab.current()
    if clicked and not tab.drawn:
        tab.missed = act
