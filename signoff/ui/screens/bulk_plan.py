"""Deciding several items at once: which go, and which are left out. Nothing here draws."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Self
from uuid import uuid4

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.domain.limits import check_text
from signoff.errors import SignoffError
from signoff.subjects import told_apart
from signoff.ui.base import approvals
from signoff.ui.forms import drafts
from signoff.ui.forms.thread_context import expect_unchanged
from signoff.ui.views import item_view, summaries

BulkAction = Literal["approve", "cancel"]


@dataclass(frozen=True)
class Ticked:
    """A row of the Inbox, as it read when it was ticked."""

    id: str
    name: str
    subject: str
    since: datetime


@dataclass
class Plan:
    """What a confirmation shows. Once it is made, items can drop out of it but never join it."""

    action: BulkAction
    id: str = field(default_factory=lambda: uuid4().hex)
    items: list[Item] = field(default_factory=list)
    """Those still to be decided."""
    left_out: list[tuple[Item | Ticked, str]] = field(default_factory=list)
    """Each with a sentence that says why."""
    decisions: list[Decision] = field(default_factory=list)
    """Each has its item under the name that tells it from the others here."""
    sent: bool = False
    too_late: dict[str, str] = field(default_factory=dict)
    """By a decision's id, why it could not be undone."""

    @classmethod
    def of(cls, user: UserDesk, action: BulkAction, chosen: Iterable[Item | Ticked]) -> Self:
        plan, holders = cls(action), user.holders()
        for ticked in sorted(chosen, key=lambda item: (item.since, item.id)):
            # As it is now: since it was ticked, it may have been held or given a context.
            if (item := user.item(ticked.id)) is None:
                why = summaries.meanwhile(user.decision_on(ticked.id))
                if changed := approvals.changed_proposal(user, ticked.id):
                    why = summaries.changed_meanwhile(changed)
                plan.left_out.append((ticked, why or "It no longer waits."))
            elif obstacle := _obstacle(user, action, item) or _who_has(item, holders):
                plan.left_out.append((ticked, obstacle))
            else:
                plan.items.append(replace(item, subject=ticked.subject))
        plan.items = told_apart(plan.items)
        return plan

    def decide(self, user: UserDesk, note: str | None) -> None:
        """A decision for each item. Raises, and decides none, if the note cannot be used."""
        if note:
            check_text(note, "The reason")
        holders = user.holders()
        items, self.items, self.sent = self.items, [], True
        for item in items:
            if obstacle := _who_has(item, holders):
                self.left_out.append((item, obstacle))
                continue
            try:
                expect_unchanged(user, item)
                decision = user.decide(item.id, self.action, note=note)
                self.decisions.append(replace(decision, item=item))
            except SignoffError as error:
                self.left_out.append((item, str(error)))

    def undo(self, user: UserDesk, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            try:
                user.undo(decision.id)
            except SignoffError as error:
                self.too_late[decision.id] = str(error)


@dataclass
class State:
    plan: Plan | None = None
    decided: str | None = None
    """The id of the last plan that was sent, at which the browser clears its ticks."""
    filters: dict[str, str] = field(default_factory=dict)
    """The Inbox's address, to go back to."""
    fault: str | None = None


def current() -> State:
    state: State = st.session_state.setdefault("bulk", State())
    return state


def _who_has(item: Item, holders: Mapping[str, str]) -> str | None:
    return f"{holders[item.id]} has it open." if item.id in holders else None


def _obstacle(user: UserDesk, action: BulkAction, item: Item) -> str | None:
    if item.held and action not in item.actions:
        return "It is held. Open it to see why, and who can mend that."
    if action not in item.actions:
        return f"It does not offer {action.capitalize()}. Open it to answer."
    if item.ruling.get("is_spot_check"):
        return "It is a spot check of a rule, which needs a real look. Open it."
    if action == "approve" and approvals.has_approved(user, item):
        return "You have approved it already, and it needs someone else."
    if action == "approve" and item.changed:
        return "It changed after it was answered. Open it to see how."
    if action == "approve" and user.is_barred_from(item):
        return "You submitted it, so another reviewer must approve it."
    if action == "approve" and not item_view.fits_in_bulk(item, user.show_as(item.graph)):
        return "It is too long to show whole among others, with nothing folded. Open it to read it."
    if action == "approve" and item.errors:
        labels = (item_view.label(item, name) for name in item.errors)
        return f"It needs details: {', '.join(labels)}."
    if action == "approve" and drafts.unsent(user, item):
        return "You have typed changes for it that are not sent yet."
    return None
