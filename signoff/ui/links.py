"""The pages, and links between them."""

import streamlit as st

INBOX = "app.py"
REVIEW = "pages/review.py"
NEW = "pages/new.py"
THREADS = "pages/threads.py"
RECORDS = "pages/records.py"


def onward(page: str, label: str, **query: str) -> None:
    """A link that leads on. `label` is Markdown, so outside text goes through `text.label`."""
    st.page_link(
        page,
        label=label,
        icon=":material/arrow_forward:",
        icon_position="right",
        query_params=query,
    )


def back(page: str, label: str) -> None:
    st.page_link(page, label=label, icon=":material/arrow_back:")
