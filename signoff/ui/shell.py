"""What every page starts with: the access check, the sidebar, and the only way to the desk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import ParamSpec

import streamlit as st

from signoff.errors import SignoffError
from signoff.ui import access, links, person, text, visit
from signoff.user_desk import UserDesk

P = ParamSpec("P")

HERE = Path(__file__).parent
REFRESH_SECONDS = 2
NAVIGATION = [
    (links.INBOX, "Inbox", ":material/inbox:"),
    (links.REVIEW, "Review", ":material/rate_review:"),
    (links.NEW, "New", ":material/add_circle:"),
    (links.THREADS, "Threads", ":material/timeline:"),
    (links.RECORDS, "Records", ":material/folder_open:"),
    (links.INSIGHTS, "Insights", ":material/insights:"),
]


@contextmanager
def page(title: str) -> Iterator[UserDesk]:
    """Open a page. Its body runs only for a visitor who may come in."""
    st.set_page_config(
        page_title=f"{title} · Signoff",
        page_icon=HERE / "icon.svg",
        layout="wide",
        initial_sidebar_state=230,
    )
    for sheet in sorted(HERE.glob("*.css")):
        st.html(sheet)
    try:
        served = access.admit()
    except SignoffError as error:
        text.heading("Signoff is not available")
        text.notice("warn", str(error))
        st.stop()
    _sidebar()
    here = visit.current()
    here.enter(title)
    here.timezone = person.named_in({}).timezone
    if here.too_soon:
        here.too_soon = False
        st.toast("That looked like a double click, so it did nothing. Click again if you meant it.")
    if served.throwaway:
        text.notice("quiet", "Demo.", "Everything here is gone when the server stops.")
    with _errors_as_sentences():
        yield user()
    missed, here.missed, here.drawn = here.missed, None, True
    if missed:
        missed()
        st.rerun()


def user() -> UserDesk:
    """The desk as the visitor's own. A callback calls this, as the name may have just changed."""
    served, who = access.admit(), person.named_in(st.session_state.to_dict())
    return served.desk.as_user(who, undo_seconds=served.settings.undo_seconds)


def live(draw: Callable[P, None]) -> Callable[P, None]:
    """Redraw a part of the page every few seconds. Keep boxes that people type in outside it."""

    @wraps(draw)
    def redraw(*args: P.args, **kwargs: P.kwargs) -> None:
        with _errors_as_sentences():
            draw(*args, **kwargs)

    return st.fragment(redraw, run_every=REFRESH_SECONDS)


def _sidebar() -> None:
    st.logo(HERE / "logo.svg", icon_image=HERE / "icon.svg", size=28)
    with st.sidebar:
        with st.container(gap="xsmall"):
            for script, title, icon in NAVIGATION:
                links.link(script, title, icon=icon, width="stretch")
        st.space("small")
        person.name_box()


@contextmanager
def _errors_as_sentences() -> Iterator[None]:
    try:
        yield
    except SignoffError as error:
        text.notice("bad", str(error))
