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

from signoff.ui.base import approvals, buttons, readable, streamlit_private, text
from signoff.ui.base.tab import UnsentClick
from signoff.ui.forms import allow_to_differ, drafts
from signoff.ui.review.clicks import Clicks, SameReply
from signoff.ui.shell import shell
from signoff.ui.views import item_view

NO_REFUSAL = "The step does not treat it as a refusal, and the workflow goes on."
PERHAPS_NO_REFUSAL = "The step may not treat it as a refusal. The workflow goes on, and may act."


@contextmanager
def form(clicks: Clicks) -> Iterator[None]:
    """Draw in it a `sheet`, and then `actions`."""
    with buttons.deciding_form("answering"):
        clicks.form.fill()
        with st.container(key="earlier"):
            _earlier(clicks)
        allow_to_differ.ask(clicks.item)
        yield
    clicks.tab.filled = clicks.item.id


def sheet() -> DeltaGenerator:
    """Holds containers with the keys `source`, `proposal` and `reply`, and lays them out."""
    return st.container(key="sheet")


@contextmanager
def actions(clicks: Clicks) -> Iterator[None]:
    """The bar of buttons. It adds those of every card, and says why a press did not go through."""
    item_id = clicks.item.id
    with st.container(key="actions", gap="xsmall"):
        with st.container(key="unsent", gap="xsmall"):
            _unsent(clicks)
        with st.container(key="bar", horizontal=True, vertical_alignment="center", gap="xsmall"):
            _saver(clicks)
            _same_reply(clicks)
            yield
            _hand_over(clicks)
            skip = buttons.on("S", f"skip-{item_id}")
            buttons.submit("Skip", clicks.skip, key=skip, type="tertiary", disabled=False)
        buttons.form_end(item_id)


def button(clicks: Clicks, label: str, *args: Any, on: str | None = None, **look: Any) -> None:
    """A button that calls `clicks.press(*args)`. `on` is its shortcut."""
    # The key names the item, so a click that arrives late cannot reach the next one.
    key = buttons.on(on, f"press-{clicks.item.id}-{args!r}")
    buttons.submit(label, partial(clicks.press, *args), key=key, **look)


def approve(
    clicks: Clicks, label: str = "Approve", *, icon: str = ":material/check:", on: str | None = "A"
) -> None:
    button(clicks, label, "approve", on=on, type="primary", icon=icon)


def options(clicks: Clicks, **look: Any) -> None:
    for number, option in enumerate(dict.fromkeys(clicks.item.options), 1):
        digit = str(number) if number < 10 else None
        button(clicks, text.label(option), "reply", option, on=digit, **look)


def reply_box(
    clicks: Clicks,
    label: str = "Reply in words",
    send: str = "Send reply",
    hint: str | None = None,
) -> None:
    st.text_area(
        label,
        key=drafts.key_of(clicks.item, "words"),
        placeholder="Say what should change" if clicks.form.fields and not hint else None,
        height=68 if hint else 96,
    )
    if hint:
        text.muted(hint)
    button(clicks, send, "reply", on="Send", icon=":material/send:")


def cancel(
    clicks: Clicks,
    label: str = "Cancel",
    *,
    send: str = "Cancel this item",
    hint: str | None = None,
) -> None:
    item = clicks.item
    hint = item_view.on_cancel(item) or hint
    with buttons.popover(label, icon=":material/close:", key=buttons.on("X", f"cancel-{item.id}")):
        if hint:
            text.show(hint, css="so-muted so-hint")
        st.text_input("Reason (optional)", key=drafts.key_of(item, "reason"), width=280)
        button(clicks, send, "cancel", on="Send")


def end(clicks: Clicks, *, has_key: bool = False) -> None:
    """For an item whose Cancel lets the graph go on, or that has none: then End gets its key."""
    item = clicks.item
    key = buttons.on("X" if has_key or "cancel" not in item.actions else None, f"ending-{item.id}")
    with buttons.popover("End", icon=":material/stop_circle:", key=key):
        hint = "Closes the thread unanswered. Nothing more runs, and there is no Undo."
        text.show(hint, css="so-muted so-hint")
        buttons.submit("End the thread", clicks.end, key=buttons.on("Send", f"end-{item.id}"))


def refuse(clicks: Clicks) -> None:
    """For someone who may not approve."""
    (cancel if "cancel" in clicks.item.actions else end)(clicks)


def _same_reply(clicks: Clicks) -> None:
    item, reply = clicks.item, clicks.item.approvals.reply
    if not reply or "reply" not in item.actions or clicks.is_confirming:
        return
    user = shell.user()
    if not (approvals.has_approved(user, item) or user.is_barred_from(item)):
        # Each reply has a button of its own, so that a late click cannot give the next one.
        key = f"same-{sha256(ascii(reply).encode()).hexdigest()[:16]}-{item.id}"
        send = partial(clicks.press, "reply", SameReply(reply["value"], reply.get("allowed", [])))
        buttons.submit("Give the same reply", send, key=key, icon=":material/done_all:")


def _hand_over(clicks: Clicks) -> None:
    item = clicks.item
    if not (others := [queue for queue in shell.user().all_queues() if queue != item.queue]):
        return
    keys = f"hand-to-{item.id}", f"hand-note-{item.id}"
    with buttons.popover("Hand over", icon=":material/forward:", key=f"handing-{item.id}"):
        only = 0 if len(others) == 1 else None
        st.radio("To the queue", others, only, format_func=text.label, key=keys[0])
        st.text_input("Note (optional)", key=keys[1], width=280)
        send = partial(clicks.hand_over, *keys)
        buttons.submit("Hand it over", send, key=buttons.on("Send", f"hand-{item.id}"))


@st.fragment(key="nothing")
def after_saving() -> None:
    """What is drawn again when a draft is saved. It outlives the card, as a save may come late."""


def _saver(clicks: Clicks) -> None:
    """The hidden button that presses.js sends drafts with."""

    def save() -> None:
        clicks.save()
        if streamlit_private.is_fragment_run():  # A save may also come with a reconnection.
            st.rerun("nothing")  # Above all not the form, in which someone is typing.

    pressed = st.form_submit_button("Save draft", on_click=save, key=f"save-{clicks.item.id}")
    if pressed and not clicks.tab.drawn:
        clicks.tab.missed = clicks.save


def _earlier(clicks: Clicks) -> None:
    form = clicks.form
    if form.has_edits:
        text.show("Your unsent changes are in the form.", css="so-edited so-muted")
    if form.earlier:
        lead = text.tag("strong", "This item changed while you had a draft.")
        said = map(readable.draw, form.earlier)
        rest = " The form shows the new proposal. You had typed:"
        text.show(text.banner("warn", lead, rest, *said))
        discard = partial(clicks.save, discard=True)
        buttons.submit("Discard this text", discard, key=f"discard-{clicks.item.id}")


def _unsent(clicks: Clicks) -> None:
    unsent = clicks.unsent
    if unsent and unsent.to_confirm == "sentence":
        text.notice("info", "Your changes go to the workflow as this sentence:", unsent.message)
        action = "approve" if "approve" in clicks.item.actions else "edit"
        button(clicks, "Send this sentence", action, ..., unsent.message, on="A", type="primary")
    elif unsent and unsent.to_confirm:
        _confirm_value(clicks, unsent)
    elif unsent:
        at_fields = (clicks.form.fields or clicks.item.held) and unsent.fields
        text.notice("bad", "Not sent.", "See the marked fields." if at_fields else unsent.message)


def _confirm_value(clicks: Clicks, unsent: UnsentClick) -> None:
    item = clicks.item
    exact = text.tag("div", text.exact(unsent.message, "code"), css="so-exact")
    send = partial(clicks.press, "reply", unsent.given, unsent.message)
    # Each value has a button of its own, so that a late click cannot confirm the next one.
    key = f"confirm-{sha256(ascii(unsent.message).encode()).hexdigest()[:16]}-{item.id}"
    if unsent.to_confirm == "value":
        text.notice("info", "Not sent yet.", text.tag("span", "The step will get exactly:", exact))
        buttons.submit("Send this value", send, key=buttons.on("Send", key), type="primary")
        return
    why = PERHAPS_NO_REFUSAL if item.unread else NO_REFUSAL
    how = "To refuse, end the thread, which cannot be undone. The step would get exactly:"
    rest = text.tag("span", f"{why} {how}", exact)
    text.notice("warn", "Not sent yet: this reads as a no.", rest)
    with st.container(horizontal=True, gap="xsmall"):  # Neither has a key: each must be chosen.
        refuse = f"choice_end-cancelled-{item.id}"  # It looks like any other refusal.
        buttons.submit("Refuse and end", clicks.end, key=refuse, icon=":material/stop_circle:")
        buttons.submit("Send it anyway", send, key=key)
