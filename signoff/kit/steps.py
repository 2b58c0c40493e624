"""The nodes of the review loop, in the order in which a thread meets them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from signoff.kit.card import approval_notice, card, edit_notice, read_answer
from signoff.kit.edits import Editor
from signoff.kit.form import ModelForm
from signoff.kit.hooks import Case, Context, Data, Reading
from signoff.kit.labels import read_labels
from signoff.kit.merge import rebase
from signoff.kit.state import State
from signoff.kit.values import is_json, to_json

STORED_CHANGED = "The saved record changed in the meantime. Here are your changes on top of it."


@dataclass(frozen=True, kw_only=True)
class Steps:
    """The loop's nodes for one workflow. `review_graph` describes the functions it is given."""

    form: ModelForm
    save: Callable[[Any, Case], object]
    title: str
    description: str | None
    subject: Callable[[Data], str] | None
    ids: Callable[[Case], Data] | None
    read_text: Callable[[str, Case], Reading] | None
    read_edit: Callable[[str, str | None, Case], Reading] | None
    normalise: Callable[[Case], Data] | None
    stored: Callable[[Case], Data | None] | None

    def extract(self, state: State, runtime: Runtime[Context]) -> State:
        start = _fresh_state(state, runtime.context or Context())
        data = self.form.defaults()
        if self.ids:
            data |= to_json(self.ids(_case(start, runtime, data)))
        ids = {name: value for name, value in data.items() if name not in self.form.editable}
        before = self._stored(_case(start, runtime, data))
        data |= before or {}
        reading = self._read(start["source"], _case(start, runtime, data))
        if reading.answer:
            return _ending(start | {"phase": "answered"}, reading.answer)
        return {
            **start,
            "ids": ids,
            "data": data | to_json(reading.values),
            "before": before,
            "spans": reading.spans,
            "producer": reading.producer,
        }

    def validate(self, state: State, runtime: Runtime[Context]) -> State:
        data = self._normalised(_case(state, runtime))
        before = self._stored(_case(state, runtime, data))
        if before is None:
            data |= state["ids"]
        elif before != state["before"]:
            data = rebase(data, state["before"] or {}, before, self.form.editable)
        data, errors = self.form.check(data)
        checked: State = {"data": data, "before": before, "errors": errors}
        if state["intent"] != "approve":
            return checked
        notice = approval_notice(state["data"], data, errors)
        if before != state["before"]:
            notice = STORED_CHANGED
        return checked | {"intent": "edit", "notice": notice} if notice else checked

    def show(self, state: State) -> State:
        # This runs again on resume, so it only reads the state.
        decision = interrupt(
            card(
                state["data"],
                self.form,
                title=self.title,
                description=self.description,
                subject=self._subject(state["data"]),
                before=state["before"],
                source=state["source"],
                spans=state["spans"],
                errors=state["errors"],
                notice=state["notice"],
                producer=state["producer"],
            )
        )
        return {"decision": decision if is_json(decision) else None}

    def parse_decision(self, state: State) -> State:
        answer = read_answer(state["decision"], state["data"], state["errors"], self.form)
        return {
            "intent": answer.intent,
            "changes": answer.changes,
            "edit_target": answer.edit_target,
            "edit_instructions": answer.edit_instructions,
            "note": answer.note,
            "notice": answer.notice,
        }

    def edit(self, state: State, runtime: Runtime[Context]) -> State:
        edit = Reading(state["changes"])
        if words := state["edit_instructions"]:
            edit = self._editor(_case(state, runtime), state["errors"]).read(words)
        old, new = state["data"], state["data"] | to_json(edit.values)
        return {
            "data": new,
            # The source no longer vouches for a value that the reviewer replaced.
            "spans": {name: at for name, at in state["spans"].items() if new[name] == old[name]},
            "notice": state["notice"] or edit_notice(edit, old),
            "producer": state["producer"] if edit.producer == "rules" else edit.producer,
        }

    def persist(self, state: State, runtime: Runtime[Context]) -> State:
        case = _case(state, runtime)
        # If the record equals the proposal, this node saved it and then lost its checkpoint.
        if self._stored(case) not in (state["before"], case.data):
            return {"intent": None, "notice": STORED_CHANGED}
        record = self.form.build(case.data)
        if to_json(record) != case.data:
            raise ValueError(
                f"{type(record).__name__} changes a value each time it is validated,"
                " so what was approved cannot be saved."
            )
        said = self.save(record, case)
        answer = said if isinstance(said, str) else f"Saved {self._name(case.data)}."
        return _ending({"phase": "saved"}, answer)

    def cancel(self, state: State) -> State:
        answer = f"Cancelled, so {self._name(state['data'])} was not saved."
        return _ending({"phase": "cancelled"}, answer)

    def _read(self, text: str, case: Case) -> Reading:
        own = self.read_text(text, case) if self.read_text else Reading()
        starts = {start for spans in own.spans.values() for start, _ in spans}
        labelled = read_labels(text, self.form, starts)
        return Reading(
            own.values | labelled.values,
            spans=own.spans | labelled.spans,
            producer=own.producer,
            answer=own.answer,
        )

    def _editor(self, case: Case, asked: dict[str, str]) -> Editor:
        if not (read := self.read_edit):
            return Editor(self.form, case.data, asked)
        return Editor(self.form, case.data, asked, lambda words, name: read(words, name, case))

    def _normalised(self, case: Case) -> Data:
        respelt: Data = to_json(self.normalise(case)) if self.normalise else {}
        return case.data | respelt

    def _stored(self, case: Case) -> Data | None:
        before: Data | None = to_json(self.stored(case)) if self.stored else None
        return before

    def _subject(self, data: Data) -> str:
        if self.subject:
            return self.subject(data)
        texts = (data[name] for name in self.form.editable if isinstance(data[name], str))
        return " ".join(next(texts, "")[:80].split())

    def _name(self, data: Data) -> str:
        return self._subject(data) or "the record"


def _fresh_state(state: State, context: Context) -> State:
    """Nothing of an earlier review may carry over when a thread gets another message."""
    said = [message for message in state.get("messages", []) if isinstance(message, HumanMessage)]
    today = date.fromisoformat(context.today) if context.today else datetime.now().astimezone()
    return {
        "owner": context.owner,
        "today": f"{today:%Y-%m-%d}",
        "source": str(said[-1].text) if said else "",
        "phase": "reviewing",
        "intent": None,
        "note": None,
        "notice": None,
        "answer": None,
    }


def _case(state: State, runtime: Runtime[Context], data: Data | None = None) -> Case:
    return Case(
        owner=state["owner"],
        today=date.fromisoformat(state["today"]),
        store=runtime.store,
        data=state["data"] if data is None else data,
    )


def _ending(outcome: State, answer: str) -> State:
    return outcome | {"answer": answer, "messages": [AIMessage(answer)]}
