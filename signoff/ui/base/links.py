"""The pages, and every way between them."""

from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from signoff.config.paths import SITE
from signoff.desk.user import UserDesk

INBOX = "app.py"
REVIEW = "pages/review.py"
NEW = "pages/new.py"
THREADS = "pages/threads.py"
RECORDS = "pages/records.py"
INSIGHTS = "pages/insights.py"
RULES = "pages/rules.py"
RECEIPT = "pages/receipt.py"
GRAPHS = "pages/graphs.py"
UNASSIGNED = "pages/unassigned.py"
BULK = "pages/bulk.py"

SANDBOX = "sandbox"


def link(page: str, label: str, query: dict[str, str] | None = None, **look: Any) -> None:
    """`label` is Markdown, so outside text goes through `text.label`."""
    st.page_link(page, label=label, query_params=_carried() | (query or {}), **look)


def onward(page: str, label: str, **query: str) -> None:
    link(page, label, query, icon=":material/arrow_forward:", icon_position="right")


def in_queue(queue: str | None) -> dict[str, str]:
    """The part of Review's address that says where its next item comes from."""
    return {"queue": queue} if queue else {}


def something_new(user: UserDesk) -> None:
    if user.may("reviewer"):
        onward(NEW, "Start something new")


def back(page: str, label: str, query: dict[str, str] | None = None) -> None:
    link(page, label, query, icon=":material/arrow_back:")


def go(page: str, **query: str) -> None:
    st.switch_page(page, query_params=_carried() | query)


def set_query(**query: str) -> None:
    st.query_params.from_dict(_carried() | query)


def copy_link(page: str, **query: str) -> None:
    """A page's address, to pass on. It never names the sandbox, which would give that away."""
    with st.popover("Copy link", icon=":material/link:", type="tertiary"):
        st.code(_address(page, query), language=None, wrap_lines=True, width=420)
        if _carried():
            st.caption("Your sandbox is left out. Whoever opens this link gets one of their own.")


def _address(page: str, query: dict[str, str]) -> str:
    url = (st.context.url or "").rstrip("/")
    above, _, last = url.rpartition("/")
    is_page = any(last == script.stem for script in SITE.glob("pages/*.py"))
    root = above if is_page and not above.endswith("/") else url
    path = "" if page == INBOX else PurePosixPath(page).stem
    return f"{root}/{path}?{urlencode(query)}".removesuffix("?")


def _carried() -> dict[str, str]:
    """A demo visitor's sandbox is named in the address, so every link must keep it."""
    return {SANDBOX: st.query_params[SANDBOX]} if SANDBOX in st.query_params else {}
