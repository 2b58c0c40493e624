"""What a click on Review sends to the desk.

It runs as the button's callback, before the page is drawn, for the item that was on the screen.
It draws nothing, because drawing is where Streamlit stops a run whose tab has closed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import streamlit as st

from signoff.errors import InvalidAnswer, SignoffError
from signoff.items import Action, Item
from signoff.ui import fields, form, shell
from signoff.ui.visit import Held, Outcome, Visit

Box = Literal["words", "reason", "number", "json"]


def key_of(item: Item, box: Box) -> str:
    return f"{box}-{item.id}"


@dataclass(frozen=True)
class Typed:
    """Everything that the reviewer put into an item's form."""

    changes: dict[str, Any]
    words: str = ""
    reason: str = ""


def compose(action: Action, typed: Typed, given: Any = ...) -> tuple[Any, str | None]:
    """The value and note for a button. Refuses one that would drop something typed.

    `given` is the reply that the button itself stands for, if any.
    """
    if action == "cancel":
        return ..., "\n".join(filter(None, [typed.reason, typed.words])) or None
    if typed.reason:
        raise InvalidAnswer("You typed a reason to cancel. Cancel, or clear the reason first.")
    if typed.words and (action != "reply" or given is not ...):
        raise InvalidAnswer("You typed a reply. Send it, or clear it first.")
    if action != "reply":
        if action == "edit" and not typed.changes:
            raise InvalidAnswer("Nothing is changed yet. Change a field first.")
        return typed.changes or ..., None
    if typed.changes:
        raise InvalidAnswer("You also changed the form. Send the changes or the reply, not both.")
    if given is ... and not typed.words:
        raise InvalidAnswer("Type a reply first.")
    return typed.words if given is ... else given, None


@dataclass(frozen=True)
class Answering:
    """The callbacks of one item's buttons."""

    visit: Visit
    item: Item
    fields: Sequence[fields.Field]

    def press(self, action: Action, given: Any = ..., confirmed: str | None = None) -> None:
        """Decide the item. `confirmed` is the sentence that the reviewer agreed to send."""
        visit, item = self.visit, self.item
        if self._decided_already() or not visit.accept_click():
            return
        visit.held = visit.outcome = None
        typed = Typed({})
        try:
            user = shell.user()
            typed = self._typed(st.session_state.to_dict())
            value, note = compose(action, typed, given)
            if item.format == "choice" and typed.changes and action != "cancel":
                sentence = str(user.preview(item.id, action, value))
                if sentence != confirmed:
                    visit.held = Held(item.id, sentence, to_confirm=True)
                    visit.note_click()
                    return
            visit.decision = user.decide(item.id, action, value, note=note)
        except SignoffError as error:
            faults = error.fields if isinstance(error, InvalidAnswer) else {}
            unsent = {"changes": typed.changes, "reply": typed.words, "reason": typed.reason}
            visit.held = Held(item.id, str(error), faults, {k: v for k, v in unsent.items() if v})
        else:
            visit.following = True
            visit.note_click()

    def send_box(self, box: Literal["number", "json"]) -> None:
        """Reply with the value in a plain item's box."""
        held = st.session_state.to_dict().get(key_of(self.item, box))
        try:
            if held in (None, ""):
                raise InvalidAnswer("Type an answer first.")
            if box == "json":
                held = fields.read_json(held)
            elif held.is_integer():
                held = int(held)
        except InvalidAnswer as error:
            self.visit.held = Held(self.item.id, str(error))
        else:
            self.press("reply", held)

    def end(self) -> None:
        """Close the item's thread without answering."""
        visit, item = self.visit, self.item
        if not visit.accept_click():
            return
        try:
            user = shell.user()
            # Ending names a thread, which may have gone on to a question that was never shown.
            if user.item(item.id) is None:
                return
            user.end(item.thread_id)
        except SignoffError as error:
            visit.held = Held(item.id, str(error))
        else:
            visit.outcome = Outcome("quiet", f"Ended: {item.title}", None, item.thread_id)
            visit.ended = item.id
            visit.note_click()

    def _decided_already(self) -> bool:
        decision = self.visit.decision
        same = decision is not None and decision.item_id == self.item.id
        return same and (self.visit.following or self.visit.just_clicked())

    def _typed(self, state: Mapping[str, Any]) -> Typed:
        held = [
            (field, state.get(form.key_of(self.item.id, position), field.initial))
            for position, field in enumerate(self.fields)
        ]
        return Typed(
            changes=fields.changes(self.item.data, held),
            words=state.get(key_of(self.item, "words"), "").strip(),
            reason=state.get(key_of(self.item, "reason"), "").strip(),
        )
