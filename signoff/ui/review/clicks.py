"""What a click on Review sends to the desk.

It runs as the button's callback, before the page is drawn, for the item that was on the screen.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.items import Action, Item
from signoff.domain.show_as import ShowAs
from signoff.domain.yes_no import reads_as_no
from signoff.errors import InvalidAnswer, InvalidInput, SignoffError
from signoff.ui.base import readable, text, wording
from signoff.ui.base.tab import Message, Tab, UnsentClick
from signoff.ui.fields import read_numbers, read_values
from signoff.ui.forms import allow_to_differ, call_arguments, several_calls
from signoff.ui.forms.choices import Choices, Chosen
from signoff.ui.forms.drafts import DraftForm, key_of
from signoff.ui.forms.thread_context import ContextForm, expect_unchanged
from signoff.ui.forms.typed_answer import TypedAnswerForm
from signoff.ui.shell import reservations, shell
from signoff.ui.views import replies


@dataclass(frozen=True)
class Typed:
    """Everything that the reviewer put into an item's form."""

    changes: dict[str, Any]
    words: str = ""
    reason: str = ""
    json: str = ""
    number: str = ""


@dataclass(frozen=True)
class Box:
    """The box that holds the whole answer, where nothing is known of what it should be."""

    name: Literal["words", "number", "json"]

    def answer(self, typed: Typed) -> Any:
        if self.name == "number" and typed.number:
            return read_numbers.number(typed.number, prefer_whole=True)
        if self.name == "json" and typed.json:
            return read_values.read_json(typed.json)
        if self.name == "words" and typed.words:
            return typed.words
        raise InvalidAnswer("Type an answer first.")


@dataclass(frozen=True)
class SameReply:
    """The reply that an earlier approver gave, whatever the form holds."""

    value: Any
    allowed: list[str]
    """The fields that they allowed to differ. With others, it would not count as the same."""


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
    if isinstance(given, SameReply):
        return action, given.value, None
    if len(item.calls) > 1:
        note = compose("approve" if action == "edit" else action, replace(typed, changes={}))[1]
        return *several_calls.compose(item, action, typed.changes), note
    if isinstance(given, Chosen):
        return action, Choices.of(item).answer(given, typed.changes), None
    if isinstance(given, Box):
        return action, given.answer(typed), None
    if not item.traits.has_answer_schema:
        return action, *compose(action, typed, given)
    if typed.changes and typed.json:
        raise InvalidAnswer("You filled in both the form and the JSON. Clear one of them.")
    if given is not ...:
        if typed.json or any(value not in (None, given) for value in typed.changes.values()):
            raise InvalidAnswer("You typed an answer. Send it, or clear it first.")
        return action, given, None
    form = TypedAnswerForm.of_item(item)
    if not (typed.json or form.fields):
        raise InvalidAnswer("Type an answer first.")
    return (
        action,
        read_values.read_json(typed.json) if typed.json else form.answer(typed.changes),
        None,
    )


def _to_confirm(
    user: UserDesk, item: Item, action: Action, value: Any, given: Any
) -> UnsentClick | None:
    """What the reviewer must see first, where the button does not tell what the graph gets."""
    if action != "reply":
        if item.traits.options_decide and value is not ...:
            sentence = str(user.preview(item.id, action, value))
            return UnsentClick(item.id, sentence, to_confirm="sentence")
        return None
    if not replies.goes_to_the_node(item):
        return None
    is_no = reads_as_no(value) and user.verdict(item.id, action, value) != "cancelled"
    has_choice = item.choices or item.options or len(item.actions) > 1
    if (has_choice or item.traits.has_answer_schema or isinstance(given, SameReply)) and not is_no:
        return None
    exact = replies.as_json(user.preview(item.id, action, value))
    return UnsentClick(item.id, exact, to_confirm="no" if is_no else "value", given=given)


def _in_words(item: Item, typed: Typed) -> Any:
    if len(item.calls) > 1:
        return {f"Call {n}": readable.spelt_out(changed) for n, changed in typed.changes.items()}
    return readable.spelt_out(typed.changes)


@dataclass(frozen=True)
class Clicks:
    """The callbacks of one item's buttons."""

    tab: Tab
    form: DraftForm

    @property
    def item(self) -> Item:
        return self.form.item

    @property
    def show_as(self) -> ShowAs:
        return shell.user().show_as(self.item.graph)

    @property
    def unsent(self) -> UnsentClick | None:
        return self.tab.unsent_for(self.item.id)

    @property
    def faults(self) -> dict[str, str]:
        """By field, why the last click did not go through."""
        return self.unsent.fields if self.unsent else {}

    @property
    def is_confirming(self) -> bool:
        return bool(self.unsent and self.unsent.to_confirm)

    def press(self, action: Action, given: Any = ..., confirmed: str | None = None) -> None:
        """Decide the item. `confirmed` is the sentence or the JSON that the reviewer agreed to."""
        tab, item = self.tab, self.item
        if not tab.is_at(item.id):
            return
        tab.unsent = tab.message = None
        typed = Typed({})
        try:
            user, state = shell.user(), st.session_state.to_dict()
            # Undo brings the draft back. One past its size limit must not stop a Cancel.
            with suppress(InvalidInput):
                self.form.save(user, tab, state)
            if not isinstance(given, SameReply):
                typed = self._typed(state, action, given)
            elif self.form.boxes:
                raise InvalidAnswer("You typed an answer. Send it, or clear it first.")
            action, value, note = compose_for(item, action, typed, given)
            to_confirm = _to_confirm(user, item, action, value, given)
            if to_confirm and to_confirm.message != confirmed:
                tab.unsent = to_confirm
                return
            expect_unchanged(user, item)
            allow = allow_to_differ.allowed(item, state)
            if isinstance(given, SameReply):
                if not set(allow) <= set(given.allowed):
                    raise InvalidAnswer("With a field that you ticked, it is not the same reply.")
                allow = given.allowed
            decision = user.decide(item.id, action, value, note=note, allow=allow)
        except SignoffError as error:
            said = {"changes": _in_words(item, typed), "reply": typed.words, "reason": typed.reason}
            said["answer"] = typed.json or typed.number
            tab.unsent = UnsentClick.refused(item.id, error, **{k: v for k, v in said.items() if v})
        else:
            if is_partial := decision.state == "partial":
                reservations.release(tab)  # It is the next approver's now.
            tab.leave(after=None if is_partial or decision.due_at > decision.at else decision)

    def save(self, *, discard: bool = False) -> None:
        """Keep what is typed as a draft."""
        self.tab.active_at = time.monotonic()
        if not self.tab.is_at(self.item.id):
            return
        try:
            state = st.session_state.to_dict()
            self.form.save(shell.user(), self.tab, state, discard=discard)
        except SignoffError as error:
            self.tab.message = Message("warn", "Your draft was not saved.", str(error))

    def skip(self) -> None:
        """Put the item last in this reviewer's order, with its draft."""
        if not self.tab.is_at(self.item.id):
            return
        try:
            user = shell.user()
            self.form.save(user, self.tab, st.session_state.to_dict())
            user.skip(self.item.id)
            following = user.next_item(queue=self.tab.queue)
            alone = following is None or following.id == self.item.id
        except SignoffError as error:
            self.tab.unsent = UnsentClick(self.item.id, str(error))
        else:
            self.tab.leave()
            name = text.clip(wording.names(self.item)[0], 80)
            where = "Nothing else waits for you." if alone else "It is at the end of your line."
            self.tab.message = Message("quiet", f"Skipped: {name}", f"· {where}")

    def hand_over(self, queue_key: str, note_key: str) -> None:
        """Move the item to the queue that is chosen. Its draft is kept."""
        tab, item, state = self.tab, self.item, st.session_state.to_dict()
        if not tab.is_at(item.id):
            return
        try:
            user = shell.user()
            self.form.save(user, tab, state)
            if (queue := state.get(queue_key)) is None:
                raise InvalidInput("Choose the queue to hand it to.")
            user.hand_over(item.id, queue, state.get(note_key, "").strip() or None)
            if queue in user.queues():  # Or else it would be their next item at once.
                user.skip(item.id)
        except SignoffError as error:
            tab.unsent = UnsentClick(item.id, str(error))
        else:
            tab.leave()
            name = text.clip(wording.names(item)[0], 80)
            tab.message = Message("quiet", f"Handed to {queue}: {name}")

    def withdraw(self, decision_id: str) -> None:
        """Take back this person's approval, and show the item as it is without that."""
        tab, item = self.tab, self.item
        if not tab.is_at(item.id):
            return
        try:
            user = shell.user()
            user.undo(decision_id)
            # Their changes go with it, unless another approver has agreed to them.
            back = item.id if user.item(item.id) else item.as_asked.id
        except SignoffError as error:
            tab.message = Message("warn", "Your approval was not withdrawn.", str(error))
        else:
            tab.leave(to=back)
            tab.message = Message("quiet", "Your approval is withdrawn.", "Nothing ran.")

    def change_kind(self) -> None:
        """The box of another kind of answer comes back with what it held."""
        self.tab.unsent = self.tab.filled = None

    def start_from(self, box: Box, proposal: str) -> None:
        key = key_of(self.item, box.name)
        if st.session_state.get(key, "").strip() not in ("", proposal.strip()):
            self.save()
            fault = "Clear the box first, or your text is lost."
            self.tab.unsent = UnsentClick(self.item.id, fault)
        else:
            self._put({key: proposal})

    def start_again(self, positions: Sequence[int]) -> None:
        """Put the proposal back into these fields."""
        fields = {n: self.form.fields[n] for n in positions}
        self._put({key_of(self.item, n): f.initial for n, f in fields.items() if f.has_widget})

    def _put(self, held: Mapping[str, Any]) -> None:
        st.session_state.update(held)
        self.tab.unsent = None  # An answer that waited to be confirmed is out of date.
        self.save()

    def end(self) -> None:
        """Close the item's thread without answering."""
        tab, item = self.tab, self.item
        if not tab.is_at(item.id):
            return
        try:
            user = shell.user()
            # Ending names a thread, which may have gone on to a question that was never shown.
            if user.item(item.id) is None:
                return
            user.end(item.thread_id)
            late = user.waits_for(item.thread_id) if user.trouble() else None
        except SignoffError as error:
            tab.unsent = UnsentClick(item.id, str(error))
        else:
            tab.leave()
            tab.message = Message("quiet", f"Ended: {item.title}")
            if late:
                tab.message = Message("warn", f"Not ended yet: {item.title}", late)

    def supply(self, context: ContextForm) -> None:
        """Supply the context that the item is held for, and show it as it can now be decided."""
        tab, item = self.tab, self.item
        if not tab.is_at(item.id):
            return
        try:
            user = shell.user()
            # The thread may have gone on to another turn, or have been given a context meanwhile.
            if (now := user.item(item.id)) is None or not now.held:
                tab.message = Message("warn", "Your context was not used.", "The item changed.")
                return
            context.supply(user, st.session_state.to_dict())
            asked = user.thread(item.thread_id).items
        except SignoffError as error:
            tab.unsent = UnsentClick.refused(item.id, error)
        else:
            tab.leave(to=next((i.id for i in asked if i.question_id == item.question_id), None))
            tab.message = Message("info", "Context supplied.", "Nothing has run yet.")

    def _typed(self, state: Mapping[str, Any], pressed: Action, given: Any) -> Typed:
        item, held = self.item, self.form.held(state)
        if len(item.calls) > 1:
            changes = several_calls.changes(item, held, pressed)
        elif isinstance(given, Chosen):
            changes = Choices.of(item).changes(given, held)
        elif pressed == "cancel":  # It drops the changes, so a fault in one must not stop it.
            changes = {}
            with suppress(InvalidAnswer):
                changes = read_values.changes(item.data, held)
        elif item.calls:
            changes = call_arguments.changes(item.calls[0], held)
        elif item.traits.has_answer_schema:
            changes = read_values.changes(TypedAnswerForm.of_item(item).blank, held)
        else:
            changes = read_values.changes(item.data, held)
        words, reason, json = (state.get(key_of(item, b), "") for b in ("words", "reason", "json"))
        # A whole answer may be a corrected text, whose white space is part of it.
        words = words if isinstance(given, Box) and words.strip() else words.strip()
        number = state.get(key_of(item, "number"), "").strip()
        return Typed(changes, words, reason.strip(), json.strip(), number)
