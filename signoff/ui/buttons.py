"""Buttons that act through a callback, also in a tab that outlived the server."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from signoff.ui import text, visit

_PRESSES = Path(__file__).with_name("presses.js").read_text(encoding="utf-8")


def listen() -> None:
    """Give the tab its shortcuts, and its guard against double clicks and held keys."""
    text.script(_PRESSES)


def on(shortcut: str | None, key: str) -> str:
    """A widget's key, which tells presses.js its shortcut: a capital, a digit or "Send"."""
    return f"on_{shortcut}-{key}" if shortcut else key


def submit(label: str, act: Callable[[], None], *, key: str, **look: Any) -> None:
    """A button that submits the form it stands in."""
    _catch_up(st.form_submit_button(label, on_click=act, key=key, **look), act)


def button(label: str, act: Callable[[], None], *, key: str, **look: Any) -> None:
    _catch_up(st.button(label, on_click=act, key=key, **look), act)


def _catch_up(clicked: bool, act: Callable[[], None]) -> None:
    # After a restart, a click opens a new session, which has no callback to call yet.
    # The shell calls it once the page is drawn and all that was typed can be read.
    here = visit.current()
    if clicked and not here.drawn:
        here.missed = act
