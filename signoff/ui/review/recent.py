"""My recent decisions: what came of each, above the item on Review, and the way to undo one."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.reviews import as_approved
from signoff.domain.yes_no import polarity
from signoff.errors import SignoffError
from signoff.ui.base import approvals, buttons, links, text
from signoff.ui.base.tab import Message, Tab
from signoff.ui.shell import reservations, shell
from signoff.ui.views import replies, summaries

LISTED = 5
BACK = ("came_back", "not_used")
WATCHED = 30
"""A quick reviewer is many items further on by the time that a delayed decision runs."""
MAX_ALERTS = 3
ICONS = {"cancelled": "close", "answered": "reply", "undone": "undo", "revised": "edit"}
ICONS |= {"in_part": "rule", "partial": "group", "counted": "group"}
TONE_ICONS = {
    "good": "check",
    "info": "arrow_forward",
    "quiet": "remove",
    "warn": "warning",
    "bad": "error",
}
COLOURS = {"warn": "orange", "bad": "red"}


def draw(user: UserDesk) -> None:
    if not user.may("reviewer"):
        shell.live(reservations.keep)(user, Tab.current())
        return
    _recent(user)
    # Always there, so that U works before the decision that it is meant for has been drawn.
    undo = partial(_undo, Tab.current())
    buttons.button("Undo", undo, key=buttons.on("U", "undo"), icon=":material/undo:")


@shell.live
def _recent(user: UserDesk) -> None:
    tab = Tab.current()
    recent, failed = user.recent_decisions(WATCHED), user.failed_decisions(MAX_ALERTS + 1)
    asked = user.asked_after(recent)
    listed, latest = recent[:LISTED], tab.message
    if latest is None and listed and listed[0] not in failed:
        again = asked.get(listed[0].id)
        back = again is not None and again.id == tab.shown
        if back or again is None or listed[0].account.kind not in BACK:  # Or else an alert says it.
            latest = _message(listed[0], back=back)
    with st.container(key="latest"):
        if latest:
            _latest(latest, _to_undo(user, recent, tab))
    with st.container(key="recent", horizontal=True, wrap=False, gap="xsmall"):
        for decision in listed:
            _chip(decision)
    with st.container(key="alerts", gap="xsmall"):
        _warnings(listed if tab.message else listed[1:])
        _alerts(failed, [(d, asked[d.id]) for d in recent if d.id in asked], tab)
        reservations.keep(user, tab)


def _latest(message: Message, pending: Decision | None) -> None:
    words = text.tag("strong", message.lead), message.detail and f" {message.detail}"
    timer = None
    if pending:
        seconds = (pending.due_at - pending.at).total_seconds()
        timer = text.tag("i", css="so-timer", id=f"timer-{pending.id}", style=f"--for: {seconds}s")
    text.show(text.banner(message.tone, *words, timer))


def _chip(decision: Decision) -> None:
    account, did = decision.account, _did(decision, 20)
    state = text.label(account.after(did)) if account.tone in ("good", "info") else account.label
    if account.kind in ("cancelled", "answered"):
        state = text.label(did)
    if colour := COLOURS.get(account.tone):
        state = f":{colour}[{state}]"
    icon = "schedule" if account.is_open else ICONS.get(account.kind) or TONE_ICONS[account.tone]
    label = f"**{state}** · {text.label(text.clip(_name(as_approved(decision)), 26))}"
    links.link(links.RECEIPT, label, {"decision": decision.id}, icon=f":material/{icon}:")


def _warnings(listed: Sequence[Decision]) -> None:
    """The thread has gone on, so there is nothing to deal with. Each stays while it is listed."""
    doubtful = [d for d in listed if d.account.kind in ("tool_error", "repeated")]
    for decision in doubtful[:MAX_ALERTS]:
        with _alert(_message(decision)):
            links.onward(links.RECEIPT, "See the receipt", decision=decision.id)


def _alerts(failed: Sequence[Decision], asked: Sequence[tuple[Decision, Item]], tab: Tab) -> None:
    """What still needs the reviewer. Each stays until it has been dealt with."""
    for decision in failed[:MAX_ALERTS]:
        with _alert(_message(decision)):
            links.onward(links.THREADS, "Open the failed thread", thread=decision.thread_id)
    if len(failed) > MAX_ALERTS:
        links.onward(links.THREADS, "See all failed threads", status="Failed")
    elsewhere = [(decision, item) for decision, item in asked if item.id != tab.shown]
    for decision, item in elsewhere[:MAX_ALERTS]:
        message = _message(decision)
        if decision.account.went_through or decision.account.kind == "tool_error":
            message = Message("info", f"Its thread asks: {_sentence(item)}", item.notice)
        with _alert(message):
            links.onward(links.REVIEW, "Review it", item=item.id)


def _alert(message: Message) -> DeltaGenerator:
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        text.notice(message.tone, message.lead, message.detail)
    return row


def _message(decision: Decision, *, back: bool = False) -> Message:
    """`back` says that its thread has asked again, and that Review shows the new question."""
    account, did = decision.account, _did(decision, 60)
    name = _sentence(as_approved(decision))
    detail = " ".join(filter(None, [summaries.left_out(decision), account.sentence]))
    if account.kind == "undone":
        return Message(account.tone, f"{account.label}: {name}", detail)
    if account.kind in ("pending", "running"):
        return Message(account.tone, f"{did}: {name}", detail)
    if back and decision.state == "stale":
        detail += " The new question is below."
    # The changes may have been to the very fields that the name was made of.
    renamed = decision.verdict == "approved" and decision.action != "reply" and decision.value
    if account.went_through and (back or renamed):
        return Message(account.tone, f"{account.after(did)}.", detail)
    return Message(account.tone, f"{account.after(did)}: {name}", detail)


def _did(decision: Decision, limit: int) -> str:
    """With the answer, unless "Approved" or "Declined" says it all."""
    said = replies.brief(decision, limit)
    is_verdict = decision.verdict != "answered" and polarity(said) is not None
    return decision.did if said is None or is_verdict else f"{decision.did} ({said})"


def _name(item: Item) -> str:
    return text.clip(summaries.name(item), 80)


def _sentence(item: Item) -> str:
    name = _name(item)
    return name if name.endswith((".", "?", "!", "…")) else f"{name}."


def _to_undo(user: UserDesk, recent: Sequence[Decision], tab: Tab) -> Decision | None:
    """A partial approval can wait for days, so it is meant only while the strip tells of it."""
    told = recent[:1] if tab.message is None else []
    meant = [*told, *(decision for decision in recent if decision.state == "stored")]
    return next(iter(approvals.undoable(user, meant)), None)


def _undo(tab: Tab) -> None:
    """Take back the newest decision that still waits, and go back to its item."""
    try:
        user = shell.user()
        decision = _to_undo(user, user.recent_decisions(WATCHED), tab)
        if decision is None:
            tab.message = Message("warn", "Nothing was undone.", "No decision still waits to run.")
            return
        user.undo(decision.id)
    except SignoffError as error:
        tab.message = Message("warn", "Nothing was undone.", str(error))
    else:
        tab.leave(to=decision.item_id)
        tab.message = Message("quiet", f"Undone: {_sentence(decision.item)}", "Nothing ran.")
