"""Pauses for hand-built graphs: `ask()` shows one card, and `review()` asks until it is settled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langgraph.types import interrupt
from pydantic import BaseModel

from signoff.kit.card import OUT_OF_DATE, Answer, approval_notice, card, edit_notice, read_answer
from signoff.kit.clerk import Clerk
from signoff.kit.edits.editor import Editor
from signoff.kit.form import Form, form_of, schema_of
from signoff.kit.hooks import Data, Reading, current_decision
from signoff.kit.values import to_json


def ask(
    data: Data,
    schema: Clerk | type[BaseModel] | Mapping[str, Any],
    *,
    title: str,
    subject: str | None = None,
    description: str | None = None,
    before: Data | None = None,
    source: str | None = None,
    spans: Mapping[str, list[list[int]]] | None = None,
    errors: Mapping[str, str] | None = None,
    notice: str | None = None,
    producer: str | None = None,
    unsupported: Sequence[str] = (),
    progress: Mapping[str, Any] | None = None,
    replies: Sequence[str] = (),
    interim: bool = False,
    on_cancel: str | None = None,
    tool_name: str | None = None,
) -> Answer:
    """Pause exactly once on a card, and read the answer by rules alone.

    A draft's keys are arguments: `ask(**draft, schema=clerk, title="Book")`. Keep the answer in
    the state and give it to `Clerk.revise` in the next node, which may ask a model.
    """
    form = schema.form if isinstance(schema, Clerk) else form_of(schema)
    shown = card(
        data,
        form,
        title=title,
        subject=subject,
        description=description,
        before=before,
        source=source,
        spans=spans,
        errors=errors,
        notice=notice,
        producer=producer,
        unsupported=list(unsupported),
        progress=progress,
        replies=list(replies),
        interim=interim,
        on_cancel=on_cancel,
        tool_name=tool_name,
    )
    return read_answer(interrupt(shown), data, errors or {}, form)


@dataclass(frozen=True)
class Verdict:
    approved: bool
    data: dict[str, Any]
    """The proposal with the reviewer's changes, as JSON values. Act on this, not the original."""
    note: str | None = None
    signoff_decision: dict[str, Any] | None = field(default_factory=current_decision, compare=False)
    """The decision that settled it: its `id`, `by`, `verified` and `rule`."""

    def __bool__(self) -> bool:
        # Without this, `if review(...):` would act on a cancellation.
        return self.approved


def review(
    data: Mapping[str, Any] | BaseModel,
    *,
    title: str = "Review",
    schema: type[BaseModel] | Mapping[str, Any] | None = None,
    before: Mapping[str, Any] | BaseModel | None = None,
    subject: str | None = None,
    description: str | None = None,
    source: str | None = None,
    on_cancel: str | None = None,
) -> Verdict:
    """Pause until a person approves `data`, perhaps with changes, or cancels it.

    It asks again after an edit, an unclear reply or an invalid change, so approved data is valid
    and is what the reviewer saw. `schema` is a Pydantic model or a JSON Schema. `on_cancel` tells
    the reviewer what Cancel does.

    LangGraph runs a node from its start on each resume: compute `data` in an earlier node.
    """
    if not isinstance(data, Mapping | BaseModel):
        raise TypeError(f"review() takes a mapping or a Pydantic model, not {type(data).__name__}.")
    if schema is None:
        schema = type(data) if isinstance(data, BaseModel) else schema_of(to_json(data))
    form = form_of(schema)
    proposal, errors = _first_proposal(to_json(data), form)
    details = {
        "title": title,
        "subject": subject,
        "description": description,
        "before": to_json(before),
        "source": source,
        "on_cancel": on_cancel,
    }
    notice = None
    while True:
        value = interrupt(card(proposal, form, errors=errors, notice=notice, **details))
        answer = read_answer(value, proposal, errors, form)
        notice = answer["notice"]
        if notice == OUT_OF_DATE:
            # Asking again is not safe: LangGraph replays this answer on every later resume, so it
            # would approve, even after a cancel, if the data ever came back to what it was.
            raise RuntimeError(
                "The proposal changed after it was shown, so it was not approved. "
                "Compute it in an earlier node than the one that calls review()."
            )
        if answer["intent"] == "cancel":
            return Verdict(False, proposal, answer["note"])
        if answer["intent"] == "unclear":
            continue
        edit = Reading(answer["changes"])
        if answer["edit_instructions"]:
            edit = Editor(form, proposal, errors).read(answer["edit_instructions"])
        if answer["intent"] == "edit":
            notice = notice or edit_notice(edit, proposal)
        sent = proposal | edit.values
        proposal, errors = form.check(sent)
        if answer["intent"] == "approve":
            notice = approval_notice(sent, proposal, errors)
            if not notice:
                return Verdict(True, proposal, answer["note"])


def _first_proposal(data: Data, form: Form) -> tuple[Data, dict[str, str]]:
    data = {name: shape.get("default") for name, shape in form.shapes.items()} | data
    first, errors = form.check(data)
    again, _ = form.check(data)
    # A default such as a new id would differ on each resume, and could never be approved.
    if unsteady := [name for name in first if first[name] != again[name]]:
        raise ValueError(f"Give review() a value for {unsteady[0]}: its default keeps changing.")
    return first, errors
