"""What every page starts with: the access check, the sidebar, and the only way to the desk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import wraps
from typing import ParamSpec

import streamlit as st

from signoff.config.paths import STATIC
from signoff.demo.pool import Full, Seat
from signoff.desk.user import UserDesk
from signoff.domain.people import Role
from signoff.errors import SignoffError, StorageError
from signoff.policy.roles import covers
from signoff.ui.base import buttons, links, streamlit_private, text
from signoff.ui.base.tab import Tab, UnsentClick
from signoff.ui.shell import access, account, demo, login_page, reservations
from signoff.ui.shell.identity import Identity, NotAdmitted

P = ParamSpec("P")

REFRESH_SECONDS = 2
LOGIN_CHECK_SECONDS = 5
_STYLE = "<style>{}</style>".format(
    "\n".join(sheet.read_text(encoding="utf-8") for sheet in sorted(STATIC.glob("*.css")))
)
NAVIGATION = [
    (links.INBOX, "Inbox", ":material/inbox:"),
    (links.REVIEW, "Review", ":material/rate_review:"),
    (links.NEW, "New", ":material/add_circle:"),
    (links.THREADS, "Threads", ":material/timeline:"),
    (links.RECORDS, "Records", ":material/folder_open:"),
    (links.INSIGHTS, "Insights", ":material/insights:"),
    (links.RULES, "Rules", ":material/rule:"),
    (links.GRAPHS, "Graphs", ":material/account_tree:"),
]
NEEDS: dict[str, Role] = {links.REVIEW: "reviewer", links.NEW: "reviewer"}


@contextmanager
def page(title: str) -> Iterator[UserDesk]:
    """Open a page. Its body runs only for a visitor who may come in."""
    streamlit_private.start_page()
    st.set_page_config(
        page_title=f"{title} · Signoff",
        page_icon=STATIC / "icon.svg",
        layout="wide",
        initial_sidebar_state=230,
    )
    st.html(_STYLE)
    at_start = title == "Inbox" and not st.query_params
    try:
        served = access.admit()
    except NotAdmitted as refused:
        login_page.draw(refused, at_start=at_start)
        st.stop()
    except Full as error:
        demo.show_full(error)
        st.stop()
    except SignoffError as error:
        text.heading("Signoff is not available")
        text.notice("warn", str(error))
        st.stop()
    seat = served if isinstance(served, Seat) else None
    if seat:
        demo.arrive(seat, title)
    visitor = None if isinstance(served, Seat) else served.visitor
    tab = Tab.current()
    tab.admitted = visitor.holds if visitor else lambda: True
    _sidebar(seat, visitor)
    buttons.add_scripts()
    if visitor:
        login_page.resume(at_start=at_start)
    tab.enter(title)
    tab.timezone = account.named_in({}).timezone
    if seat:
        _demo(seat, first_screen=title == "Inbox")
    with _errors_as_sentences(is_live=False):
        desk = user()
        if tab.reserver and (title != "Review" or tab.reserver.person != desk.person):
            reservations.release(tab)
        if desk.is_on_server:
            live(_server_trouble)(desk)
        if not desk.has_workers:
            live(_no_worker)(desk)
        yield desk
    missed, tab.missed, tab.drawn = tab.missed, None, True
    if missed:
        missed()
        st.rerun()


def user() -> UserDesk:
    """The desk as the visitor's own. A callback calls this, as the name may have just changed."""
    served = access.admit()
    if isinstance(served, Seat):
        return served.sandbox.as_user(account.named_in(st.session_state.to_dict(), served))
    who = account.named_in(st.session_state.to_dict())
    visitor, settings = served.visitor, served.settings
    return served.desk.as_user(
        replace(visitor.person, timezone=who.timezone) if visitor else who,
        undo_seconds=settings.undo_seconds,
        reserve_seconds=settings.reserve_seconds,
        self_approval=settings.self_approval,
        still_admitted=visitor.holds if visitor else lambda: True,
    )


def live(draw: Callable[P, None]) -> Callable[P, None]:
    """Redraw a part of the page every few seconds. Keep boxes that people type in outside it."""
    return fragment(draw, every=REFRESH_SECONDS)


def fragment(draw: Callable[P, None], every: float | None = None) -> Callable[P, None]:
    """A click in this part of the page redraws it alone, which spares the browser the sidebar."""

    @wraps(draw)
    def redraw(*args: P.args, **kwargs: P.kwargs) -> None:
        if not Tab.current().admitted():
            st.rerun()  # The whole page, which asks anew who is there.
        with _errors_as_sentences(is_live=every is not None):
            if not demo.has_expired():
                draw(*args, **kwargs)

    return st.fragment(redraw, run_every=every)


def _sidebar(seat: Seat | None, visitor: Identity | None) -> None:
    role = visitor.person.role if visitor else "admin"
    st.logo(STATIC / "logo.svg", icon_image=STATIC / "icon.svg", size="large")
    with st.sidebar:
        with st.container(gap="xsmall"):
            for script, title, icon in NAVIGATION:
                if covers(role, NEEDS.get(script, "viewer")) and _is_in_use(script):
                    links.link(script, title, icon=icon, width="stretch")
        st.space("small")
        if visitor:
            account.account(visitor.person)
            fragment(_watch_login, every=LOGIN_CHECK_SECONDS)()
        else:
            account.name_box(seat)


def _is_in_use(script: str) -> bool:
    if script != links.RULES:
        return True
    with suppress(SignoffError):  # The page itself says what is wrong.
        return user().has_rules()
    return False


def _watch_login() -> None:
    """Draws nothing. Its redrawing clears even a page with no live part once the login ends."""


def _server_trouble(desk: UserDesk) -> None:
    if trouble := desk.trouble():
        kept = "This is what was last known. Decisions are kept until it is back."
        text.notice("warn", trouble, kept)


def _no_worker(desk: UserDesk) -> None:
    with suppress(StorageError):  # The page itself says that.
        if desk.is_stalled():
            kept = "Decisions and new threads are stored, and run as soon as one starts."
            text.notice("warn", "No worker is running.", kept)


def _demo(seat: Seat, *, first_screen: bool) -> None:
    guest = user()
    top = _errors_as_sentences(is_live=True)(demo.show_top)
    st.fragment(top, run_every=REFRESH_SECONDS)(seat, guest, first_screen=first_screen)
    if not first_screen:
        with st.sidebar:
            st.space("xsmall")
            live(demo.show_tour)(guest)
    demo.check_uploads(seat)


@contextmanager
def _errors_as_sentences(*, is_live: bool) -> Iterator[None]:
    try:
        yield
    except SignoffError as error:
        if is_live or not isinstance(error, StorageError):  # A live part tries again by itself.
            text.notice("bad", str(error))
        else:
            _outage(error)


def _outage(error: StorageError) -> None:
    tab = Tab.current()
    tab.filled = None  # Streamlit forgets the widgets of a form that is not drawn.
    if unsent := tab.unsent:
        text.notice("bad", "Your last click did not go through.", str(error))
        tab.unsent = UnsentClick(unsent.about, "The database was away.", typed=unsent.typed)
    else:
        text.notice("bad", str(error))
    st.button("Try again", icon=":material/refresh:", key="after-outage")
