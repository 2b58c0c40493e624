"""A reviewer's way along the line of items: which one to show, and what came of the last."""

import streamlit as st

from signoff.items import Decision, Thread, past_tense
from signoff.ui import card, links, shell, text, values, visit, wording
from signoff.ui.visit import Outcome
from signoff.user_desk import UserDesk

GLANCE_SECONDS = 0.25


def item_to_show(user: UserDesk) -> str | None:
    """The item in the address, or the next once that is answered. None if nothing waits."""
    here = visit.current()
    wanted = st.query_params.get("item")
    decision = here.decision
    # The second half of a double click still carries the address of the decided item.
    if decision and decision.item_id == wanted and (here.following or here.just_clicked()):
        text.script(f"/* {decision.id} */ document.querySelector('.stMain').scrollTo(0, 0)")
        thread = settle(user, decision.thread_id)
        if here.following:
            here.note_click()  # count from now, when the screen changes under the pointer
        here.outcome = _outcome(user.decision(decision.id), thread)
        wanted = thread.items[0].id if thread.items else None
    elif wanted and wanted == here.ended:
        wanted = None
    elif here.drawn and wanted != here.shown:  # a link was followed
        here.outcome = None
        here.note_click()
    if not wanted:
        wanted = next((item.id for item in user.waiting(limit=1)), None)
    # The address pins the item, so that a rerun or a reload never swaps it for another.
    if wanted != st.query_params.get("item"):
        links.set_query(**{"item": wanted} if wanted else {})
    here.shown, here.following, here.ended = wanted, False, None
    return wanted


def settle(user: UserDesk, thread_id: str) -> Thread:
    """Wait for a thread's workers. The visitor may leave meanwhile: the work goes on."""
    slot = st.empty()
    while True:
        try:
            thread = user.wait(thread_id, GLANCE_SECONDS)
        except TimeoutError:
            with slot.container(horizontal=True, vertical_alignment="center"):
                st.markdown(":shimmer[Working on it…] You need not wait.", width="content")
                links.onward(links.REVIEW, "Review the next item")
        else:
            slot.empty()
            return thread


def show_outcome() -> None:
    outcome = visit.current().outcome
    if outcome:
        text.notice(outcome.tone, outcome.lead, outcome.detail)
        if outcome.tone == "bad":
            links.onward(links.THREADS, "Open the failed thread", thread=outcome.thread_id)


def show_gone(user: UserDesk, item_id: str) -> None:
    """Say what became of an item that no longer waits."""
    here = visit.current()
    held = here.held_for(item_id)
    decision = user.decision_on(item_id)
    if decision:
        card.heading(decision.item)
        when = wording.moment(decision.at, here.timezone)
        if held:
            text.notice("warn", "Your answer was not sent.", f"{decision.summary}, {when}.")
        else:
            text.notice("info", decision.summary + ",", f"{when}.")
        said = {"answer": decision.value, "reason": decision.note, "outcome": decision.outcome}
        if said := {key: value for key, value in said.items() if value is not None}:
            text.show(values.readable(said))
    else:
        hint = "The question may have changed, or its thread was ended."
        text.empty("This item is not waiting", held.message if held else hint)
    if held and held.typed:
        text.section("What you had typed")
        text.show(values.readable(held.typed))
    with st.container(horizontal=True):
        links.onward(links.REVIEW, "Review the next item")
        if decision:
            links.onward(links.THREADS, "Open the thread", thread=decision.thread_id)


@shell.live
def show_all_clear(user: UserDesk) -> None:
    waiting = user.count_waiting()
    if waiting:
        text.empty(f"{wording.count(waiting, 'new item')} came in", "Start when you are ready.")
    else:
        text.empty("Nothing is waiting", "New items show up here by themselves.")
    with st.container(horizontal=True, horizontal_alignment="center"):
        if waiting:
            links.onward(links.REVIEW, "Review the next item")
        links.onward(links.RECORDS, "See what was saved")
        links.onward(links.NEW, "Start something new")


def _outcome(decision: Decision, thread: Thread) -> Outcome:
    did = past_tense(decision.action, decision.value)
    name = text.clip(wording.names(decision.item)[0], 80)
    name += "" if name.endswith((".", "?", "!", "…")) else "."
    if thread.status == "failed":
        return Outcome("bad", f"{did}, but it failed: {name}", thread.error, thread.id)
    if decision.state in ("stale", "refused"):
        return Outcome("warn", "Your answer was not used.", decision.outcome, thread.id)
    if thread.items:
        return Outcome("info", f"{did}.", "It is back for another look.", thread.id)
    tone: text.Tone = "quiet" if thread.status == "cancelled" else "good"
    # The changes may have been to the very fields that the name was made of.
    renamed = decision.action == "approve" and decision.value
    return Outcome(tone, f"{did}." if renamed else f"{did}: {name}", decision.outcome, thread.id)
