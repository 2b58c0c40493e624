"""Several tool calls in one item: a form and a choice for each, and the one answer they make."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from signoff.domain.items import Action, Item
from signoff.errors import InvalidAnswer
from signoff.ui.fields import read_values
from signoff.ui.fields.fields import Field
from signoff.ui.forms import call_arguments

MAX_CALLS = 20
"""Past this, the calls are listed, and decided together."""
CHOICE, WORDS = "(choice)", "(words)"
"""The names of a call's two fields that are no arguments."""
_CHOICES = {"approve": "Approve", "edit": "Approve", "cancel": "Cancel", "reply": "Reply"}
_AS_RESULT = "Answer in its place"


def fields_of(item: Item) -> list[Field]:
    if len(item.calls) > MAX_CALLS:
        return []
    found, last = [], []
    for number, call in enumerate(item.calls, 1):
        own = call_arguments.fields_of(call) if "edit" in call["actions"] else []
        words = _CHOICES | ({"reply": _AS_RESULT} if item.traits.reply_is_result else {})
        choices = list(dict.fromkeys(words[action] for action in call["actions"]))
        own.append(Field((CHOICE,), "Decision", "choice", None, choices))
        uses = {"cancel": "Reason to cancel", "reply": "Reply"}
        if item.traits.reply_is_result:
            uses["reply"] = "Your answer"
        if offered := [use for action, use in uses.items() if action in call["actions"]]:
            own.append(Field((WORDS,), ", or ".join(offered).capitalize(), "text", None))
        found += [replace(field, call=number) for field in own]
        last += [replace(field, call=number) for field in call_arguments.leaving_out(call)]
    return found + last


def changes(item: Item, held: Sequence[tuple[Field, Any]], pressed: Action) -> dict[str, Any]:
    """By a call's number: its changed arguments, and its `CHOICE` and `WORDS` if it has them."""
    found = {}
    for number, call in enumerate(item.calls, 1):
        own = [pair for pair in held if pair[0].call == number]
        chosen = (read_values.parse(field, typed) for field, typed in own if field.name == CHOICE)
        if pressed == "cancel" or "Cancel" in chosen:  # A fault in what is dropped stops nothing.
            own = [pair for pair in own if pair[0].name in (CHOICE, WORDS)]
        try:
            changed = call_arguments.changes(call, own)
        except InvalidAnswer as error:
            faults = {f"{number}.{name}": fault for name, fault in error.fields.items()}
            raise InvalidAnswer(f"Call {number}: {error}", faults) from None
        if changed:
            found[str(number)] = changed
    return found


def compose(item: Item, action: Action, changed: dict[str, Any]) -> tuple[Action, Any]:
    """The action and value for Approve all, Cancel all, or each call's own choice ("edit")."""
    if not changed and action != "edit":
        return action, ...
    answers = [
        _answer(number, dict(changed.get(str(number), {})), action)
        for number in range(1, len(item.calls) + 1)
    ]
    for same in ("approve", "cancel"):
        if same in item.actions and all(answer == {"action": same} for answer in answers):
            return same, ...
    return "edit", {"calls": answers}


def _answer(number: int, changed: dict[str, Any], pressed: Action) -> dict[str, Any]:
    choice, words = changed.pop(CHOICE, None), changed.pop(WORDS, None)
    if pressed == "edit" and choice is None:
        raise _about(number, "Choose what to do with this call.", CHOICE)
    action = pressed if choice is None else {"Approve": "approve", "Cancel": "cancel"}.get(choice)
    if pressed not in ("edit", action):
        fault = f"You chose “{choice}” here. Send your choices, or change this one."
        raise _about(number, fault, CHOICE)
    if action == "cancel":
        return {"action": "cancel"} | ({"note": words} if words else {})
    if action == "approve":
        if words:
            raise _about(number, "An approval takes no words. Clear them first.", WORDS)
        return {"action": "edit", "value": changed} if changed else {"action": "approve"}
    if changed:
        raise _about(number, "This call will not run, so your change would be lost.", *changed)
    if not words:
        raise _about(number, "Type the reply first.", WORDS)
    return {"action": "reply", "value": words}


def _about(number: int, fault: str, *names: str) -> InvalidAnswer:
    return InvalidAnswer(f"Call {number}: {fault}", {f"{number}.{name}": fault for name in names})
