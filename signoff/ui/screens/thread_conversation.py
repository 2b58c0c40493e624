"""The part of a thread's page with its conversation, and the box for another message."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.documents import text_of
from signoff.domain.items import Turn
from signoff.domain.messages import conversation
from signoff.domain.threads import Thread
from signoff.errors import SignoffError
from signoff.ui.base import buttons, text
from signoff.ui.review import pictures
from signoff.ui.shell import shell
from signoff.ui.views import transcript


@dataclass
class _Box:
    """Once drawn it stays, so that nothing typed is lost when someone else moves the thread."""

    thread_id: str
    number: int
    """Its widgets get new keys with each message, so a second click finds no button."""
    refusal: str | None = None

    @property
    def key(self) -> str:
        return f"message-{self.number}-{self.thread_id}"


def turns_of(user: UserDesk, thread: Thread) -> list[Turn]:
    """A document's text is named instead of repeated, since the page has the document itself."""
    turns, document = conversation(thread.values), pictures.kept_document(user, thread.id)
    if turns and document and turns[0]["text"] == text_of(user.document_pages(thread.id)):
        turns[0] = turns[0] | {"text": f"(The document {document.name})"}
    return turns


def draw(user: UserDesk, thread: Thread, turns: list[Turn], *, takes_text: bool) -> None:
    on_its_way = user.message_on_its_way(thread)
    with st.container():  # Always there, so that the box keeps its place.
        if turns or on_its_way:
            text.section("Conversation")
            text.show(transcript.draw(turns, on_its_way))
    if not (takes_text and user.may("reviewer")):
        return
    why_not, remembered = user.bar_to_sending(thread.id), f"box-{thread.id}"
    if not why_not and remembered not in st.session_state:
        # From the history, so that a tab which has outlived the server finds its keys again.
        sent = sum(event.kind == "sent" for event in user.history(thread.id))
        st.session_state[remembered] = _Box(thread.id, sent)
    if box := st.session_state.get(remembered):
        _form(box, why_not)
    elif why_not and turns and thread.status in ("done", "cancelled"):
        text.show(text.with_code(why_not), css="so-muted")


def _form(box: _Box, why_not: str | None) -> None:
    refusal, box.refusal = box.refusal, None
    with st.form(f"form-{box.key}", border=False):
        st.text_area("Your message", key=box.key, height=90)
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            send = partial(_send, box, box.key)
            look = {"type": "primary", "icon": ":material/send:", "disabled": bool(why_not)}
            buttons.submit("Send", send, key=f"send-{box.key}", **look)
            if why_not and not refusal:
                text.show(text.with_code(why_not), css="so-muted")
        if refusal:
            text.notice("bad", "Not sent.", refusal)


def _send(box: _Box, key: str) -> None:
    if key != box.key:  # The second half of a double click.
        return
    try:
        shell.user().send(box.thread_id, st.session_state.get(key, ""))
        box.number += 1
    except SignoffError as error:
        box.refusal = str(error)
