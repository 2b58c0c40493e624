"""What a click on Review sends to the desk.

It runs as the button's callback, before the page is drawn, for the item that was on the screen.
It draws nothing, because drawing is where Streamlit stops a run whose tab has closed.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import streamlit as st

from signoff.errors import InvalidAnswer, InvalidInput, SignoffError
from signoff.items import Action, Item
from signoff.ui import arguments, batch, differences, fields, shell, text, values, wording
from signoff.ui.asked import Asked
from signoff.ui.context import ContextForm, expect_unchanged
from signoff.ui.drafts import Typing, key_of
from signoff.ui.visit import Outcome, Unsent, Visit


@dataclass(frozen=True)
class Typed:
    """Everything that the reviewer put into an item's form."""

    changes: dict[str, Any]
    words: str = ""
    reason: str = ""
    json: str = ""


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


def compose_for(
    item: Item, action: Action, typed: Typed, given: Any = ...
) -> tuple[Action, Any, str | None]:
    """As `compose`, also where a form is more than changes to the item's data."""
    if len(item.calls) > 1:
        note = compose("approve" if action == "edit" else action, replace(typed, changes={}))[1]
        return *batch.compose(item, action, typed.changes), note
    if item.format != "typed":
        return action, *compose(action, typed, given)
    if typed.changes and typed.json:
        raise InvalidAnswer("You filled in both the form and the JSON. Clear one of them.")
    if given is not ...:
        if typed.json or any(value not in (None, given) for value in typed.changes.values()):
            raise InvalidAnswer("You typed an answer. Send it, or clear it first.")
        return action, given, None
    asked = Asked.of(item.answer_schema or {})
    if not (typed.json or asked.fields):
        raise InvalidAnswer("Type an answer first.")
    return action, fields.read_json(typed.json) if typed.json else asked.answer(typed.changes), None


def _in_words(item: Item, typed: Typed) -> Any:
    if len(item.calls) > 1:
        return {f"Call {n}": values.spelt_out(changed) for n, changed in typed.changes.items()}
    return values.spelt_out(typed.changes)


@dataclass(frozen=True)
class Answering:
    """The callbacks of one item's buttons."""

    visit: Visit
    typing: Typing

    @property
    def item(self) -> Item:
        return self.typing.item

    @property
    def unsent(self) -> Unsent | None:
        return self.visit.unsent_for(self.item.id)

    def press(self, action: Action, given: Any = ..., confirmed: str | None = None) -> None:
        """Decide the item. `confirmed` is the sentence that the reviewer agreed to send."""
        visit, item = self.visit, self.item
        if not visit.is_at(item.id):
            return
        visit.unsent = visit.outcome = None
        typed = Typed({})
        try:
            user, state = shell.user(), st.session_state.to_dict()
            # Undo brings the draft back. One past its size limit must not stop a Cancel.
            with suppress(InvalidInput):
                self.typing.save(user, visit, state)
            typed = self._typed(state, action)
            action, value, note = compose_for(item, action, typed, given)
            if item.format == "choice" and typed.changes and action != "cancel":
                sentence = str(user.preview(item.id, action, value))
                if sentence != confirmed:
                    visit.unsent = Unsent(item.id, sentence, to_confirm=True)
                    return
            expect_unchanged(user, item)
            allow = differences.allowed(item, state)
            decision = user.decide(item.id, action, value, note=note, allow=allow)
        except SignoffError as error:
            faults = error.fields if isinstance(error, InvalidAnswer) else {}
            said = {"changes": _in_words(item, typed), "reply": typed.words, "reason": typed.reason}
            said["answer"] = typed.json
            visit.unsent = Unsent(item.id, str(error), faults, {k: v for k, v in said.items() if v})
        else:
            visit.leave(after=None if decision.due_at > decision.at else decision)

    def save(self, *, discard: bool = False) -> None:
        """Keep what is typed as a draft."""
        self.visit.active_at = time.monotonic()
        if not self.visit.is_at(self.item.id):
            return
        try:
            state = st.session_state.to_dict()
            self.typing.save(shell.user(), self.visit, state, discard=discard)
        except SignoffError as error:
            self.visit.outcome = Outcome("warn", "Your draft was not saved.", str(error))

    def skip(self) -> None:
        """Put the item at the end of this reviewer's line, with its draft."""
        if not self.visit.is_at(self.item.id):
            return
        try:
            user = shell.user()
            self.typing.save(user, self.visit, st.session_state.to_dict())
            user.skip(self.item.id)
            following = user.next_item()
            alone = following is None or following.id == self.item.id
        except SignoffError as error:
            self.visit.unsent = Unsent(self.item.id, str(error))
        else:
            self.visit.leave()
            name = text.clip(wording.names(self.item)[0], 80)
            place = "Nothing else waits for you." if alone else "It is at the end of your line."
            self.visit.outcome = Outcome("quiet", f"Skipped: {name}", f"· {place}")

    def send_box(self, box: Literal["number", "json"]) -> None:
        """Reply with the value in a plain item's box."""
        held = st.session_state.to_dict().get(key_of(self.item, box))
        try:
            if held in (None, ""):
                raise InvalidAnswer("Type an answer first.")
            held = fields.read_json(held) if box == "json" else fields.whole_if_it_is(held)
        except InvalidAnswer as error:
            self.visit.unsent = Unsent(self.item.id, str(error))
        else:
            self.press("reply", held)

    def end(self) -> None:
        """Close the item's thread without answering."""
        visit, item = self.visit, self.item
        if not visit.is_at(item.id):
            return
        try:
            user = shell.user()
            # Ending names a thread, which may have gone on to a question that was never shown.
            if user.item(item.id) is None:
                return
            user.end(item.thread_id)
        except SignoffError as error:
            visit.unsent = Unsent(item.id, str(error))
        else:
            visit.leave()
            visit.outcome = Outcome("quiet", f"Ended: {item.title}")

    def supply(self, context: ContextForm) -> None:
        """Supply the context that the item is held for, and show it as it can now be decided."""
        visit, item = self.visit, self.item
        if not visit.is_at(item.id):
            return
        try:
            user = shell.user()
            # The thread may have gone on to another turn, or have been given a context meanwhile.
            if (now := user.item(item.id)) is None or not now.held:
                visit.outcome = Outcome("warn", "Your context was not used.", "The item changed.")
                return
            context.supply(user, st.session_state.to_dict())
            asked = user.thread(item.thread_id).items
        except SignoffError as error:
            faults = error.fields if isinstance(error, InvalidAnswer) else {}
            visit.unsent = Unsent(item.id, str(error), faults)
        else:
            visit.leave(to=next((i.id for i in asked if i.question_id == item.question_id), None))
            visit.outcome = Outcome("info", "Context supplied.", "Nothing has run yet.")

    def _typed(self, state: Mapping[str, Any], pressed: Action) -> Typed:
        item, held = self.item, self.typing.held(state)
        if len(item.calls) > 1:
            changes = batch.changes(item, held, pressed)
        elif pressed == "cancel":  # It drops the changes, so a fault in one must not stop it.
            changes = {}
            with suppress(InvalidAnswer):
                changes = fields.changes(item.data, held)
        elif item.calls:
            changes = arguments.changes(item.calls[0], held)
        elif item.format == "typed":
            changes = fields.changes(Asked.of(item.answer_schema or {}).blank, held)
        else:
            changes = fields.changes(item.data, held)
        boxes = (state.get(key_of(item, box), "").strip() for box in ("words", "reason", "json"))
        return Typed(changes, *boxes)
