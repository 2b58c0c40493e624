"""The New page's form, and the way from its button to the resulting item."""

from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st

from signoff.errors import InvalidAnswer, InvalidInput
from signoff.items import Workflow
from signoff.ui import buttons, fields, line, links, text
from signoff.user_desk import UserDesk

_IDS = "submitted"


def ask(workflow: Workflow) -> tuple[str, str | None] | None:
    """Draw the form. Returns its text and owner on the run that submits it."""
    key = f"input-{workflow.name}"
    with st.form("new", border=False, enter_to_submit=False):
        words = st.text_area(
            "Your text" if workflow.takes_text else "Input, as a JSON object",
            key=key,
            placeholder=next(iter(workflow.examples), None),
            height=130,
        )
        whose = workflow.default_owner or "Whose records this is about"
        owner = st.text_input("Owner", placeholder=whose, key="for", width=280)
        submitted = st.form_submit_button("Submit", type="primary", icon=":material/send:")
    if submitted:
        return words, owner.strip() or None
    st.session_state.pop(_IDS, None)
    return None


def examples(workflow: Workflow) -> None:
    if not workflow.examples:
        return
    text.section("Or pick an example")
    with st.container(gap="xsmall", key="examples"):
        for position, example in enumerate(workflow.examples):
            fill = partial(st.session_state.update, {f"input-{workflow.name}": example})
            buttons.button(text.label(example), fill, key=f"example-{position}", width="stretch")


def start(user: UserDesk, workflow: Workflow, words: str, owner: str | None) -> None:
    """Start a thread, and go to its first question or else to the thread."""
    # Both halves of a double click name the same thread, and a known thread is not started again.
    ids: dict[object, str] = st.session_state.setdefault(_IDS, {})
    thread_id = ids.setdefault((workflow.name, words, owner), str(uuid4()))
    try:
        user.submit(workflow.name, _input(workflow, words), owner=owner, thread_id=thread_id)
    except InvalidInput as error:
        text.notice("bad", str(error))
        return
    thread = line.settle(user, thread_id)
    if thread.items:
        st.switch_page(links.REVIEW, query_params={"item": thread.items[0].id})
    st.switch_page(links.THREADS, query_params={"thread": thread.id})


def _input(workflow: Workflow, words: str) -> Any:
    if workflow.takes_text:
        return words
    value = fields.read_json(words)
    if not isinstance(value, dict):
        raise InvalidAnswer('This workflow takes a JSON object, such as {"amount": 40}.')
    return value
