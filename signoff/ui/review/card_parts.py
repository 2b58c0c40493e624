"""The parts that every format's card is made of.

A card is one form, so that a value still being typed goes with whichever button is pressed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.ui.base import buttons, readable, streamlit_private, text
from signoff.ui.base.tab import UnsentClick
from signoff.ui.forms import drafts
from signoff.ui.review.clicks import Clicks
from signoff.ui.views import changed_question, item_view

NO_REFUSAL = "The step does not treat it as a refusal, and the workflow goes on."
PERHAPS_NO_REFUSAL = "The step may not treat it as a refusal. The workflow goes on, and may act."


@contextmanager
def form(answering: Clicks) -> Iterator[None]:
    """Draw in it a `sheet`, and then `actions`."""
    with buttons.deciding_form("answering"):
        answering.typing.fill()
        with st.container(key="earlier"):
            _earlier(answering)
        changed_question.ask(answering.item)
        yield
    answering.visit.filled = answering.item.id


def sheet() -> DeltaGenerator:
    """Holds containers with the keys `source`, `proposal` and `reply`, and lays them out."""
    return st.container(key="sheet")


@contextmanager
def actions(answering: Clicks) -> Iterator[None]:
    """The bar of buttons. It adds Skip, and says why the last press did not go through."""
    item_id = answering.item.id
    with st.container(key="actions", gap="xsmall"):
        with st.container(key="unsent", gap="xsmall"):
            _unsent(answering)
        with st.container(key="bar", horizontal=True, vertical_alignment="center", gap="xsmall"):
            _saver(answering)
            yield
            skip = buttons.on("S", f"skip-{item_id}")
            buttons.submit("Skip", answering.skip, key=skip, type="tertiary", disabled=False)
        buttons.form_end(item_id)


def button(answering: Clicks, label: str, *args: Any, on: str | None = None, **look: Any) -> None:
    """A button that calls `answering.press(*args)`. `on` is its shortcut."""
    # The key names the item, so a click that arrives late cannot reach the next one.
    key = buttons.on(on, f"press-{answering.item.id}-{args!r}")
    buttons.submit(label, partial(answering.press, *args), key=key, **look)


def options(answering: Clicks, **look: Any) -> None:
    for number, option in enumerate(dict.fromkeys(answering.item.options), 1):
        digit = str(number) if number < 10 else None
        button(answering, text.label(option), "reply", option, on=digit, **look)


def reply_box(
    answering: Clicks,
    label: str = "Reply in words",
    send: str = "Send reply",
    hint: str | None = None,
) -> None:
    st.text_area(
        label,
        key=drafts.key_of(answering.item, "words"),
        placeholder="Say what should change" if answering.typing.fields and not hint else None,
        height=68 if hint else 96,
    )
    if hint:
        text.muted(hint)
    button(answering, send, "reply", on="Send", icon=":material/send:")


def cancel(
    answering: Clicks,
    label: str = "Cancel",
    *,
    send: str = "Cancel this item",
    hint: str | None = None,
) -> None:
    item = answering.item
    hint = item_view.on_cancel(item) or hint
    with buttons.popover(label, icon=":material/close:", key=buttons.on("X", f"cancel-{item.id}")):
        if hint:
            text.show(hint, css="so-muted so-hint")
        st.text_input("Reason (optional)", key=drafts.key_of(item, "reason"), width=280)
        button(answering, send, "cancel", on="Send")


def end(answering: Clicks, *, has_key: bool = False) -> None:
    """For an item whose Cancel lets the graph go on, or that has none. Then it gets the key."""
    item = answering.item
    key = buttons.on("X" if has_key or "cancel" not in item.actions else None, f"ending-{item.id}")
    with buttons.popover("End", icon=":material/stop_circle:", key=key):
        hint = "Closes the thread unanswered. Nothing more runs, and there is no Undo."
        text.show(hint, css="so-muted so-hint")
        buttons.submit("End the thread", answering.end, key=buttons.on("Send", f"end-{item.id}"))


@st.fragment(key="nothing")
def after_saving() -> None:
    """What is drawn again when a draft is saved. It outlives the card, as a save may come late."""


def _saver(answering: Clicks) -> None:
    """The hidden button that presses.js sends drafts with."""

    def save() -> None:
        answering.save()
        if streamlit_private.is_fragment_run():  # A save may also come with a reconnection.
            st.rerun("nothing")  # Least of all the form, in which someone is typing.

    pressed = st.form_submit_button("Save draft", on_click=save, key=f"save-{answering.item.id}")
    if pressed and not answering.visit.drawn:
        answering.visit.missed = answering.save


def _earlier(answering: Clicks) -> None:
    typing = answering.typing
    if typing.has_edits:
        text.show("Your unsent changes are in the form.", css="so-edited so-muted")
    if typing.earlier:
        lead = text.tag("strong", "This item changed while you had a draft.")
        said = map(readable.readable, typing.earlier)
        rest = " The form shows the new proposal. You had typed:"
        text.show(text.tag("div", lead, rest, *said, css="so-notice so-warn", role="alert"))
        discard = partial(answering.save, discard=True)
        buttons.submit("Discard this text", discard, key=f"discard-{answering.item.id}")


def _unsent(answering: Clicks) -> None:
    unsent = answering.unsent
    if unsent and unsent.to_confirm == "sentence":
        text.notice("info", "Your changes go to the workflow as this sentence:", unsent.message)
        action = "approve" if "approve" in answering.item.actions else "edit"
        button(answering, "Send this sentence", action, ..., unsent.message, on="A", type="primary")
    elif unsent and unsent.to_confirm:
        _confirm_value(answering, unsent)
    elif unsent:
        at_fields = (answering.typing.fields or answering.item.held) and unsent.fields
        text.notice("bad", "Not sent.", "See the marked fields." if at_fields else unsent.message)


def _confirm_value(answering: Clicks, unsent: UnsentClick) -> None:
    item = answering.item
    exact = text.tag("div", text.exact(unsent.message, "code"), css="so-exact")
    send = partial(answering.press, "reply", unsent.given, unsent.message)
    # Each value has a button of its own, so that a late click cannot confirm the next one.
    key = f"confirm-{sha256(ascii(unsent.message).encode()).hexdigest()[:16]}-{item.id}"
    if unsent.to_confirm == "value":
        text.notice("info", "Not sent yet.", text.tag("span", "The step will get exactly:", exact))
        buttons.submit("Send this value", send, key=buttons.on("Send", key), type="primary")
        return
    why = PERHAPS_NO_REFUSAL if item.unread else NO_REFUSAL
    how = "To refuse, end the thread, which cannot be undone. The step would get exactly:"
    text.notice(
        "warn", "Not sent yet: this reads as a no.", text.tag("span", f"{why} {how}", exact)
    )
    with st.container(horizontal=True, gap="xsmall"):  # Neither has a key: each must be chosen.
        refuse = f"choice_end-cancelled-{item.id}"  # It looks like any other refusal.
        buttons.submit("Refuse and end", answering.end, key=refuse, icon=":material/stop_circle:")
        buttons.submit("Send it anyway", send, key=key)
