"""What was typed for an item and not sent. The desk keeps it, so it outlives the page.

A draft has `boxes`, what each changed widget held; `said`, the same for a person to read; and
perhaps `earlier`, what was said about a question that has changed since.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.items import Draft, DraftContent, Item
from signoff.errors import StorageError
from signoff.ui.base import buttons, streamlit_private
from signoff.ui.base.tab import Tab
from signoff.ui.fields import read_values, tables
from signoff.ui.fields.fields import Field
from signoff.ui.fields.tables import Table
from signoff.ui.forms import older_drafts

BOXES = {"words": "Reply", "reason": "Reason to cancel", "number": "Answer", "json": "Answer"}
"""What can be typed in besides a proposal's fields, and what to call each."""


def key_of(item: Item, box: str | int) -> str:
    """The key of one of `BOXES`, or of the field at a position.

    Keys name the item, so what was typed for one item never shows up in another.
    """
    if isinstance(box, int):
        return f"field-{box}-{item.id}"
    return buttons.on(None if box == "reason" else "R", f"{box}-{item.id}")


def unsent(user: UserDesk, item: Item) -> Draft | None:
    """A draft outlives its decision, for the sake of Undo. One that was sent is not missed."""
    draft = user.draft(item)
    sent = draft and draft.item_id != item.id and user.decision_on(draft.item_id)
    if not (sent and user.has_made(sent)):
        return draft
    # Its changes are in the proposal, also after another approver has added their own.
    is_built_on = item.revision and item.as_asked.id == sent.item.id and sent.state != "undone"
    return None if sent.counts or sent.state == "partial" or is_built_on else draft


@dataclass
class DraftForm:
    """One item's widgets, and the draft that is stored for them."""

    item: Item
    fields: Sequence[Field]
    boxes: dict[str, Any] = field(default_factory=dict)
    earlier: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def load(cls, user: UserDesk, item: Item, fields: Sequence[Field]) -> "DraftForm":
        tab = Tab.current()
        if tab.unsaved:
            user.save_draft(*tab.unsaved)
            tab.unsaved = None
        if (draft := unsent(user, item)) is None:
            return cls(item, fields)
        typed = draft.typed
        if draft.item_id == item.id:
            boxes, earlier = older_drafts.matched(typed, fields, BOXES.values())
            # A draft of format 0001 holds a whole answer's number as a number.
            boxes = {k: str(v) if k in BOXES else v for k, v in boxes.items()}
            return cls(item, fields, boxes, earlier)
        return cls(item, fields, {}, [said for said in [*typed["earlier"], typed["said"]] if said])

    @property
    def has_edits(self) -> bool:
        return any(name.isdigit() for name in self.boxes)

    def fill(self) -> None:
        """Put the proposal and the draft into the widgets. Call it first thing in the form."""
        tab = Tab.current()
        # A browser that outlived the server sends back this hidden box, which still names the
        # earlier `Tab`. Filling the form again would wipe what was typed there.
        reconnected = st.text_input("Visit", tab.id, key=f"unseen-{self.item.id}") != tab.id
        # A widget can be emptied only if its default is empty, so values go in through the state.
        held = {
            key_of(self.item, position): each.restore(self.boxes.get(str(position), each.initial))
            for position, each in enumerate(self.fields)
            if each.has_widget
        }
        held |= {key_of(self.item, box): self.boxes[box] for box in BOXES if box in self.boxes}
        if reconnected or tab.filled == self.item.id:
            # Such a value is sent once, so a widget that was not there to take it would be blank.
            held = {key: held[key] for key in streamlit_private.keys_not_drawn(held)}
        st.session_state.update(held)

    def held(self, state: Mapping[str, Any]) -> list[tuple[Field, Any]]:
        """What was typed in a cell is held by its table."""
        return [
            (each, None if each.is_cell else state.get(key_of(self.item, position), each.initial))
            for position, each in enumerate(self.fields)
        ]

    def save(
        self, user: UserDesk, tab: Tab, state: Mapping[str, Any], *, discard: bool = False
    ) -> None:
        """Store what the widgets hold. `discard` drops what was typed earlier."""
        boxes, said = {}, {}
        for position, (each, held) in enumerate(self.held(state)):
            if not each.is_cell and held != each.initial:
                plain = boxes[str(position)] = held.isoformat() if isinstance(held, date) else held
                if each.kind == "table":
                    plain = Table.of(each, self.fields).in_words(tables.load(held), each.label)
                elif each.options:
                    plain = read_values.parse(each, held)
                said[older_drafts.label_of(each)] = plain
        for box, label in BOXES.items():
            # A box that is not drawn now keeps what it held.
            if (held := state.get(key_of(self.item, box), self.boxes.get(box))) not in (None, ""):
                boxes[box] = said[label] = held
        if boxes != self.boxes or discard or tab.unsaved:
            earlier = [] if discard else self.earlier
            typed = DraftContent(boxes=boxes, said=said, earlier=earlier)
            draft, tab.unsaved = (self.item, typed if boxes or earlier else DraftContent()), None
            try:
                user.save_draft(*draft)
            except StorageError:
                tab.unsaved = draft
                raise
            self.boxes, self.earlier = boxes, earlier
