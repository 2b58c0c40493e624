"""The New page's form, and the way from its buttons to the resulting item or answer."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import streamlit as st

from signoff import documents
from signoff.errors import InvalidInput
from signoff.items import Thread, Workflow
from signoff.ui import fields, line, links, text
from signoff.user_desk import UserDesk

_IDS = "submitted"


@dataclass(frozen=True)
class Entered:
    words: str
    owner: str | None
    file: tuple[str, bytes] | None = None


def ask(workflow: Workflow) -> tuple[Entered | None, Any]:
    """Draw the form. Returns what was just submitted, if anything, and a place to answer."""
    # The examples are in the form, so that they go with an owner who is still being typed.
    with st.form("new", border=False, enter_to_submit=False):
        words = st.text_area(
            "Your text" if workflow.takes_text else "Input, as a JSON object",
            key=f"input-{workflow.name}",
            placeholder=next(iter(workflow.examples), None),
            height=130,
        )
        upload = workflow.document and st.file_uploader(
            text.label(f"Or a {workflow.document} as a text, PDF or Word file"),
            type=documents.SUFFIXES,
            max_upload_size=documents.MAX_FILE_BYTES // 10**6,
        )
        whose = workflow.default_owner or "Whose records this is about"
        owner = st.text_input("Owner", placeholder=whose, key="for", width=280).strip() or None
        entered = None
        if st.form_submit_button("Submit", type="primary", icon=":material/send:"):
            entered = Entered(words, owner, (upload.name, upload.getvalue()) if upload else None)
        answer = st.container()
        if example := _examples(workflow):
            entered = Entered(example, owner)
    if entered is None:
        st.session_state.pop(_IDS, None)
    return entered, answer


def _examples(workflow: Workflow) -> str | None:
    if workflow.examples:
        text.section("Or try an example")
    with st.container(gap="xsmall", key="examples"):
        clicked = [
            example
            for position, example in enumerate(workflow.examples)
            if st.form_submit_button(text.label(example), key=f"ex-{position}", width="stretch")
        ]
    return next(iter(clicked), None)


def start(user: UserDesk, workflow: Workflow, entered: Entered) -> None:
    """Start a thread, and go to its first question, or show how it ended."""
    # Both halves of a double click name the same thread, and a known thread is not started again.
    ids: dict[object, str] = st.session_state.setdefault(_IDS, {})
    thread_id = ids.setdefault((workflow.name, hash(entered)), str(uuid4()))
    try:
        given = _input(workflow, entered)
        user.submit(workflow.name, given, owner=entered.owner, thread_id=thread_id)
    except InvalidInput as error:
        text.notice("bad", str(error))
        return
    thread = line.settle(user, thread_id)
    if thread.items:
        links.go(links.REVIEW, item=thread.items[0].id)
    if thread.status == "failed":
        links.go(links.THREADS, thread=thread.id)
    ids.clear()  # Asking the same again should give a fresh answer.
    _show_answer(user, thread)


def _show_answer(user: UserDesk, thread: Thread) -> None:
    text.notice("good", "Nothing to review.", user.history(thread.id)[-1].text)
    links.onward(links.THREADS, "Open the thread", thread=thread.id)


def _input(workflow: Workflow, entered: Entered) -> Any:
    if entered.file:
        if entered.words.strip():
            raise InvalidInput("You gave both a text and a file. Remove one of them.")
        return documents.read_document(*entered.file)
    if workflow.takes_text:
        return entered.words
    value = fields.read_json(entered.words)
    if not isinstance(value, dict):
        raise InvalidInput('This workflow takes a JSON object, such as {"amount": 40}.')
    return value
