"""Which item Review shows next, or why there is none."""

import time
from typing import Any

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.domain.threads import Thread
from signoff.ui.base import approvals, links, readable, streamlit_private, text, wording
from signoff.ui.base.tab import Move, Tab, UnsentClick
from signoff.ui.review import card
from signoff.ui.shell import reservations, shell
from signoff.ui.views import summaries

POLL_SECONDS = 0.25
MOMENT_SECONDS = 1
MAX_PASSED = 200


def is_working(user: UserDesk) -> bool:
    """Whether Review stays with a thread that takes more than a moment."""
    tab = Tab.current()
    is_link_followed = tab.is_address_new and st.query_params.get("item") != tab.shown
    if tab.move is None or tab.move.after is None or is_link_followed:
        return False
    tab.reserver = None
    return not _has_settled(user, tab.move.after.thread_id, MOMENT_SECONDS)


def show_working(user: UserDesk) -> None:
    """In a fragment of its own, since a run that waits would keep Undo waiting too."""
    tab = Tab.current()
    assert tab.move and tab.move.after
    tab.filled, tab.is_address_new = None, False
    card.heading(tab.move.after.item)
    shell.fragment(_follow, every=2 * POLL_SECONDS)(user, tab.move.after.thread_id)


def _follow(user: UserDesk, thread_id: str) -> None:
    if _has_settled(user, thread_id, 0):
        st.rerun()
    _say_working(user, thread_id)


def _has_settled(user: UserDesk, thread_id: str, seconds: float) -> bool:
    try:
        user.wait(thread_id, seconds)
    except TimeoutError:
        return False
    return True


def _say_working(user: UserDesk, thread_id: str) -> None:
    doing = user.waits_for(thread_id) or ":shimmer[Working on it…]"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{doing} You need not wait.", width="content")
        links.onward(links.REVIEW, "Review the next item")


def item_to_show(user: UserDesk) -> str | None:
    """The item in the address, or the next once that is answered. None if nothing waits."""
    tab = Tab.current()
    address, queue = st.query_params.get("item"), st.query_params.get("queue")
    chosen = (tab.is_address_new and queue) or tab.queue
    tab.queue = chosen if chosen and chosen in user.queues() else None
    # A browser that reconnects may still have the address of the item that it has just decided.
    is_left = address and address == tab.left and not streamlit_private.went_back()
    if address and is_left and user.item(address) is None:
        tab.is_address_new = False
    wanted = address if tab.is_address_new else tab.shown
    if tab.move and wanted == tab.shown:
        tab.left, wanted = tab.shown, _destination(user, tab.move)
    elif wanted != tab.shown:  # a link was followed
        tab.message = None
    is_opened = wanted != tab.shown or (tab.is_address_new and not tab.unsent)
    if wanted and is_opened and user.decision_on(wanted):
        wanted = approvals.current_id(user, wanted)
    if not wanted and (item := _next(user, tab.queue)):
        wanted = item.id
    if wanted != tab.shown or (wanted != address and tab.is_address_new):
        tab.filled = None
    tab.shown, tab.move, tab.reserver = wanted, None, None
    tab.active_at, tab.is_address_new = time.monotonic(), False
    # The address pins the item, so that a rerun or a reload never swaps it for another.
    if wanted != address or (tab.queue and not queue):
        links.set_query(**{"item": wanted} if wanted else {}, **links.in_queue(tab.queue))
    return wanted


def _next(user: UserDesk, queue: str | None) -> Item | None:
    if not user.may("reviewer"):
        return next(iter(user.waiting(limit=1, queue=queue)), None)
    item, passed = user.take_next(queue=queue), set[str]()
    if item is None or not item.held:
        return item
    # Held items are skipped, so that one comes up only when nothing else does.
    while item and item.held and item.id not in passed and len(passed) < MAX_PASSED:
        passed.add(item.id)
        user.skip(item.id)
        item = user.next_item(queue=queue)
    return user.take_next(queue=queue)


def _destination(user: UserDesk, move: Move) -> str | None:
    if move.after is None:
        return move.to
    asked = user.thread(move.after.thread_id).items
    return next((item.id for item in asked if not approvals.has_approved(user, item)), None)


def settle(user: UserDesk, thread_id: str) -> Thread:
    """Wait for a thread's workers. The visitor may leave meanwhile: the work goes on."""
    slot = st.empty()
    while not _has_settled(user, thread_id, POLL_SECONDS):
        streamlit_private.stop_if_left()
        with slot:
            _say_working(user, thread_id)
    slot.empty()
    return user.thread(thread_id)


def show_gone(user: UserDesk, item_id: str) -> None:
    """Say what became of an item that no longer waits."""
    tab = Tab.current()
    unsent = tab.unsent_for(item_id)
    decision = user.decision_on(item_id)
    changed = decision and approvals.changed_proposal(user, item_id)
    if changed:
        card.heading(changed)
        lead = "Your answer was not sent." if unsent else "This has changed."
        text.notice("warn", lead, summaries.changed_meanwhile(changed))
        links.onward(links.REVIEW, "Review it as it is now", item=changed.id)
        decision = None
    elif decision:
        card.heading(decision.item)
        when = wording.moment(decision.at, tab.timezone)
        if unsent:
            text.notice("warn", "Your answer was not sent.", f"{decision.summary}, {when}.")
        else:
            text.notice("info", decision.summary + ",", f"{when}.")
        account = decision.account
        text.show(summaries.badge(account), text.tag("div", account.sentence, css="so-prose"))
        is_reply = decision.action == "reply"
        value = decision.value if is_reply else readable.of_changes(decision.value)
        said = {"answer": value, "reason": decision.note}
        if said := {key: value for key, value in said.items() if value is not None}:
            text.show(readable.draw(said))
    else:
        hint = "The question may have changed, or its thread was ended."
        if user.is_outside_a_queue():
            hint += " It may also be in a queue that you are not in."
        text.empty("This item is not waiting", unsent.message if unsent else hint)
    if typed := _typed(user, item_id, unsent):
        text.section("What you had typed")
        text.show(*map(readable.draw, typed))
    with st.container(horizontal=True):
        links.onward(links.REVIEW, "Review the next item")
        if decision:
            links.onward(links.RECEIPT, "See the receipt", decision=decision.id)
            links.onward(links.THREADS, "Open the thread", thread=decision.thread_id)


def _typed(user: UserDesk, item_id: str, unsent: UnsentClick | None) -> list[dict[str, Any]]:
    """Also what was typed for its earlier versions, and still stood above its form."""
    draft = user.draft_left_on(item_id) if user.may("reviewer") else None
    kept = draft.typed if draft else {}
    last = (unsent and unsent.typed) or kept.get("said")
    return [said for said in [*kept.get("earlier", ()), last] if said]


@shell.live
def show_all_clear(user: UserDesk) -> None:
    queue = Tab.current().queue
    waiting, where = user.count_waiting(queue=queue), f" in {queue}" if queue else ""
    is_free = waiting and (not user.may("reviewer") or user.next_item(queue=queue))
    if is_free:
        text.empty(f"{wording.count(waiting, 'item')} waiting{where}", "Start when you are ready.")
    elif waiting:
        text.empty(f"Nothing is free for you{where}", reservations.why_none_is_free(user, queue))
    else:
        text.empty(f"Nothing is waiting{where}", "New items show up here by themselves.")
    with st.container(horizontal=True, horizontal_alignment="center"):
        if is_free:
            links.onward(links.REVIEW, "Review the next item")
        elif waiting:
            links.onward(links.INBOX, "See them in the inbox")
        elif queue:
            links.onward(links.INBOX, "See the whole inbox")
        links.onward(links.RECORDS, "See what was saved")
        links.something_new(user)
