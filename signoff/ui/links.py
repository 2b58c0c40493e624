"""The pages, and every way between them."""

from typing import Any

import streamlit as st

INBOX = "app.py"
REVIEW = "pages/review.py"
NEW = "pages/new.py"
THREADS = "pages/threads.py"
RECORDS = "pages/records.py"

SANDBOX = "sandbox"


def link(page: str, label: str, query: dict[str, str] | None = None, **look: Any) -> None:
    """`label` is Markdown, so outside text goes through `text.label`."""
    st.page_link(page, label=label, query_params=_carried() | (query or {}), **look)


def onward(page: str, label: str, **query: str) -> None:
    link(page, label, query, icon=":material/arrow_forward:", icon_position="right")


def back(page: str, label: str) -> None:
    link(page, label, icon=":material/arrow_back:")


def go(page: str, **query: str) -> None:
    st.switch_page(page, query_params=_carried() | query)


def set_query(**query: str) -> None:
    st.query_params.from_dict(_carried() | query)


def _carried() -> dict[str, str]:
    """A demo visitor's sandbox is named in the address, so every link must keep it."""
    return {SANDBOX: st.query_params[SANDBOX]} if SANDBOX in st.query_params else {}
