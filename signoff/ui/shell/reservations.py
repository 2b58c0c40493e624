"""Working beside others: keeping the open item reserved, and saying who else has it."""

import time
from contextlib import suppress

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.errors import SignoffError
from signoff.ui.base import approvals, links, text, wording
from signoff.ui.base.tab import Tab
from signoff.ui.views import summaries

IDLE_SPANS = 4
"""A tab stops renewing its reservation once it is idle for this many times `reserve_seconds`."""


def keep(user: UserDesk, tab: Tab) -> None:
    """Called every few seconds while Review is open, so a closed tab's reservation runs out."""
    if tab.shown is None:
        return
    if tab.reserver and tab.move is None and user.item(tab.shown) is None:
        _say_gone(user, tab.shown)
        return
    is_idle = time.monotonic() - tab.active_at > IDLE_SPANS * user.permissions.reserve_seconds
    if tab.reserver and not is_idle:
        holder = user.reserve(tab.shown)
    else:
        holder = user.holders().get(tab.shown)
    if holder:
        rest = "You can still decide it: the first decision counts." if tab.reserver else None
        with st.container(horizontal=True):
            text.notice("warn" if tab.reserver else "info", f"{holder} has this item open.", rest)


def _say_gone(user: UserDesk, item_id: str) -> None:
    """The form stays, since the reviewer may be typing in it."""
    changed = approvals.changed_proposal(user, item_id)
    lead = summaries.meanwhile(user.decision_on(item_id)) or "This no longer waits."
    lead = summaries.changed_meanwhile(changed) if changed else lead
    with st.container(key="gone", horizontal=True, vertical_alignment="center"):
        text.notice("warn", lead, "An answer here would not be used.")
        if changed:
            links.onward(links.REVIEW, "Review it as it is now", item=changed.id)
        else:
            links.onward(links.REVIEW, "Review the next item")


def release(tab: Tab) -> None:
    user, tab.reserver = tab.reserver, None
    if user and tab.shown and user.permissions.reserve_seconds:
        with suppress(SignoffError):  # It runs out by itself.
            user.release(tab.shown)


def why_none_is_free(user: UserDesk, queue: str | None) -> str:
    waiting = user.waiting(queue=queue)  # Its first page is enough to tell the reasons.
    ids = {item.id for item in waiting}
    holders = {id: name for id, name in user.holders().items() if id in ids}
    approved = {item.id for item in waiting if approvals.has_approved(user, item)}
    automatic = {item.id for item in waiting if "automatic" in item.ruling}
    reasons = []
    if holders:
        names = sorted(set(holders.values()))
        others = f" and {len(names) - 3} more" if len(names) > 3 else ""
        items = wording.count(len(holders), "item")
        reasons.append(f"Others have {items} open: {', '.join(names[:3])}{others}.")
    if approved:
        reasons.append("What you have approved waits for another approver.")
    if automatic:
        reasons.append("Rules are about to decide some items.")
    if ids.difference(holders, approved, automatic) and not user.permissions.self_approval:
        reasons.append("What you submitted waits for another reviewer.")
    return " ".join(reasons)
