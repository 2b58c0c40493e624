"""Deciding several items at once: which are chosen, which of them go, and which are left out.

Nothing here draws, because drawing is where Streamlit stops a run whose tab has closed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self
from uuid import uuid4

import streamlit as st

from signoff.decisions import Decision
from signoff.errors import SignoffError
from signoff.items import Item
from signoff.limits import check_text
from signoff.subjects import told_apart
from signoff.ui import shown
from signoff.ui.context import expect_unchanged
from signoff.user_desk import UserDesk

BulkAction = Literal["approve", "cancel"]


@dataclass
class Plan:
    """What a confirmation shows. Once it is made, items can drop out of it but never join it."""

    action: BulkAction
    id: str = field(default_factory=lambda: uuid4().hex)
    items: list[Item] = field(default_factory=list)
    """Those still to be decided."""
    left_out: list[tuple[Item, str]] = field(default_factory=list)
    """Each with a sentence that says why."""
    decisions: list[Decision] = field(default_factory=list)
    sent: bool = False
    too_late: dict[str, str] = field(default_factory=dict)
    """By a decision's id, why it could not be undone."""
    names: dict[str, str] = field(default_factory=dict)
    """By an item's id, what tells it from the others here."""

    @classmethod
    def of(cls, user: UserDesk, action: BulkAction, chosen: Iterable[Item]) -> Self:
        plan = cls(action)
        for ticked in sorted(chosen, key=lambda item: (item.since, item.id)):
            # As it is now: since it was ticked, it may have been held or given a context.
            if (item := user.item(ticked.id)) is None:
                plan.left_out.append((ticked, _why_gone(user, ticked)))
            elif obstacle := _obstacle(user, action, item):
                plan.left_out.append((item, obstacle))
            else:
                # With the subject that its row had, as long as that is true.
                is_same = item.details and item.details == ticked.details
                plan.items.append(replace(item, subject=ticked.subject) if is_same else item)
        listed = told_apart([*plan.items, *(item for item, _ in plan.left_out)])
        plan.items = listed[: len(plan.items)]
        plan.names = {item.id: item.name for item in listed}
        return plan

    def decide(self, user: UserDesk, note: str | None) -> None:
        """A decision for each item. Raises, and decides none, if the note cannot be used."""
        if note:
            check_text(note, "The reason")
        items, self.items, self.sent = self.items, [], True
        for item in items:
            try:
                expect_unchanged(user, item)
                self.decisions.append(user.decide(item.id, self.action, note=note))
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
    chosen: dict[str, Item] = field(default_factory=dict)
    plan: Plan | None = None
    filters: dict[str, str] = field(default_factory=dict)
    """The Inbox's address, to go back to."""
    fault: str | None = None


def current() -> State:
    state: State = st.session_state.setdefault("bulk", State())
    return state


def _why_gone(user: UserDesk, item: Item) -> str:
    decision = user.decision_on(item.id)
    counts = decision is not None and decision.state in ("stored", "done", "failed")
    return f"{decision.summary} meanwhile." if decision and counts else "It no longer waits."


def _obstacle(user: UserDesk, action: BulkAction, item: Item) -> str | None:
    if item.held and action not in item.actions:
        return "It is held. Open it to see why, and who can mend that."
    if action not in item.actions:
        return f"It does not offer {action.capitalize()}. Open it to answer."
    if action == "approve" and item.changed:
        return "It changed after it was answered. Open it to see how."
    if action == "approve" and user.is_barred_from(item):
        return "You submitted it, so another reviewer must approve it."
    if action == "approve" and item.errors:
        return f"It needs details: {', '.join(shown.label(item, name) for name in item.errors)}."
    if action == "approve" and (draft := user.draft(item)) and draft.typed:
        return "You have typed changes for it that are not sent yet."
    return None
