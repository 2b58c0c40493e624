"""The nodes of the review loop, in the order in which a thread meets them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from signoff.kit.card import Answer, approval_notice, card, read_answer
from signoff.kit.clerk import Clerk, Draft, draft_of
from signoff.kit.form import ModelForm
from signoff.kit.hooks import Case, Context, Data
from signoff.kit.merge import rebase
from signoff.kit.state import State
from signoff.kit.values import is_json, to_json

STORED_CHANGED = "The saved record changed in the meantime. Here are your changes on top of it."
LINK_CHANGED = "A record that this one refers to changed in the meantime. Please look again."


@dataclass(frozen=True, kw_only=True)
class Steps:
    """The loop's nodes for one workflow. `review_graph` describes the functions it is given."""

    clerk: Clerk
    save: Callable[[Any, Case], object]
    title: str
    description: str | None
    on_cancel: str | None
    subject: Callable[[Data], str] | None
    ids: Callable[[Case], Data] | None
    stored: Callable[[Case], Data | None] | None
    merge_keys: tuple[str, str, str] | None

    @property
    def form(self) -> ModelForm:
        return cast(ModelForm, self.clerk.form)

    def extract(self, state: State, runtime: Runtime[Context]) -> State:
        start = _fresh_state(state, runtime.context or Context())
        data = self.form.defaults()
        if self.ids:
            data |= to_json(self.ids(Case.of(start, runtime, data)))
        ids = {name: value for name, value in data.items() if name not in self.form.editable}
        before = self._stored(Case.of(start, runtime, data))
        case = Case.of(start, runtime, data | (before or {}))
        reading = self.clerk.read(start["source"], case, as_changes=before is not None)
        if reading.answer:
            return _ending(start | {"phase": "answered"}, reading.answer)
        return {**start, **draft_of(case.data, reading), "ids": ids, "before": before}

    def validate(self, state: State, runtime: Runtime[Context]) -> State:
        respelt = self.clerk.respelt(Case.of(state, runtime, state["data"]))
        data = state["data"] | respelt
        before = self._stored(Case.of(state, runtime, data))
        if before is None:
            data |= {name: respelt.get(name, value) for name, value in state["ids"].items()}
        elif before != state["before"]:
            data = rebase(data, state["before"] or {}, before, self.form.editable)
        data, errors = self.form.check(data)
        checked: State = {"data": data, "before": before, "errors": errors}
        checked |= self._merge_view(before, data)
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
                form=self.form,
                title=self.title,
                description=self.description,
                on_cancel=self.on_cancel,
                subject=self._subject(state["data"]),
                before=state["before"],
                source=state["source"],
                **_draft(state),
            )
        )
        return {"decision": decision if is_json(decision) else None}

    def parse_decision(self, state: State, runtime: Runtime[Context]) -> State:
        answer = read_answer(state["decision"], state["data"], state["errors"], self.form)
        case = Case.of(state, runtime, state["data"])
        return cast(State, self.clerk.hear(answer, _draft(state), case))

    def edit(self, state: State, runtime: Runtime[Context]) -> State:
        case = Case.of(state, runtime, state["data"])
        return cast(State, self.clerk.amend(cast(Answer, state), _draft(state), case))

    def persist(self, state: State, runtime: Runtime[Context]) -> State:
        case = Case.of(state, runtime, state["data"])
        # If the record equals the proposal, another thread or a cut-off run of this node saved it.
        if (stored := self._stored(case)) not in (state["before"], case.data):
            return {"intent": None, "notice": STORED_CHANGED}
        if self._has_moved(case):
            return {"intent": None, "notice": LINK_CHANGED}
        record = self.form.build(case.data)
        if to_json(record) != case.data:
            raise ValueError(
                f"{type(record).__name__} changes a value each time it is validated,"
                " so what was approved cannot be saved."
            )
        said = self.save(record, case)
        answer = said if isinstance(said, str) else f"Saved {self._name(case.data)}."
        if stored == case.data:
            answer = f"Nothing changed: {self._name(case.data)} was already saved like this."
        return _ending({"phase": "saved", "unchanged": stored == case.data}, answer)

    def cancel(self, state: State) -> State:
        answer = f"Cancelled, so {self._name(state['data'])} was not saved."
        return _ending({"phase": "cancelled"}, answer)

    def _has_moved(self, case: Case) -> bool:
        """Whether a read-only field that follows the store, such as a link, is out of date."""
        respelt = self.clerk.respelt(case).items()
        return any(
            new != case.data[name] for name, new in respelt if name not in self.form.editable
        )

    def _merge_view(self, before: Data | None, data: Data) -> State:
        if not self.merge_keys:
            return {}
        changed = {name: new for name, new in data.items() if new != (before or {}).get(name)}
        return cast(State, dict(zip(self.merge_keys, (before, changed, data), strict=True)))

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
    return {
        "owner": context.owner,
        "today": context.fixed()["today"],
        "source": str(said[-1].text) if said else "",
        "phase": "reviewing",
        "intent": None,
        "note": None,
        "notice": None,
        "answer": None,
    }


def _draft(state: State) -> Draft:
    return Draft(
        data=state["data"],
        errors=state["errors"],
        notice=state["notice"],
        spans=state["spans"],
        producer=state["producer"],
        unsupported=state.get("unsupported", []),
    )


def _ending(outcome: State, answer: str) -> State:
    return outcome | {"answer": answer, "messages": [AIMessage(answer)]}
