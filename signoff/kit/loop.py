"""`review_graph()`: the review loop's state, wiring and nodes."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict, TypeVar, cast, get_type_hints

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import interrupt
from pydantic import BaseModel

from signoff.domain import images
from signoff.kit.card import Answer, approval_notice, card, read_answer
from signoff.kit.clerk import Clerk, Draft, draft_of
from signoff.kit.form import ModelForm, sentence_case
from signoff.kit.hooks import Case, Context, Data, Reading
from signoff.kit.parsing.replies import Intent
from signoff.kit.values import is_json, rebase, to_json

Record = TypeVar("Record", bound=BaseModel)
STORED_CHANGED = "The saved record changed in the meantime. Here are your changes on top of it."
REPLACES = "A record like this is saved already. Approving replaces it."
LOOK_AGAIN = "Nothing was saved yet, so that you can compare this with what is saved now."
LINK_CHANGED = "A record that this one refers to changed in the meantime. Please look again."


# Waiting threads hold these names, so they never change.
class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]

    # Fixed at the start: a plain resume brings no context.
    owner: str
    today: str
    source: str
    ids: Data

    # The card.
    data: Data
    before: Data | None
    spans: dict[str, list[list[int]]]
    errors: dict[str, str]
    notice: str | None
    producer: str
    unsupported: list[str]

    # The latest resume value, and how it was read.
    decision: Any
    intent: Intent | None
    changes: Data
    words: str | None
    edit_target: str | None
    edit_instructions: str | None
    note: str | None

    # The outcome.
    phase: Literal["reviewing", "saved", "cancelled", "answered"]
    answer: str | None
    unchanged: bool


def review_graph(
    model: type[Record],
    save: Callable[[Record, Case], object] | Callable[[Record], object],
    *,
    title: str | None = None,
    description: str | None = None,
    on_cancel: str | None = None,
    subject: Callable[[Data], str] | None = None,
    aliases: Mapping[str, str] | None = None,
    ids: Callable[[Case], Data] | None = None,
    extract: Callable[[str, Case], Reading] | None = None,
    edit: Callable[[str, str | None, Case], Reading] | None = None,
    normalise: Callable[[Case], Data] | None = None,
    stored: Callable[[Case], Data | None] | None = None,
    merge: bool = True,
    merge_keys: tuple[str, str, str] | None = None,
) -> CompiledStateGraph[State, Context, MessagesState, State]:
    """A graph that reads a `model` from a message, has it reviewed, and saves it if approved.

    The graph has no checkpointer or store of its own.

    Args:
        save: Gets exactly the record that was shown, and may return the closing sentence, which
            is used unless the record was already saved like this. It runs again after a crash,
            so it should write under the record's id.
        on_cancel: Tells the reviewer what Cancel does, if there is more to it than not saving.
        subject: What tells this proposal from others, such as "Rust on Udemy".
        aliases: More words for fields, such as `{"price": "cost"}`.
        ids: Values for read-only fields. Called once a thread.
        extract: Reads the message. Whatever it labels as "field: value" is read anyway.
        edit: Reads one clause of an edit, or only its value if the clause names a field.
        normalise: The fields of `case.data` to respell. Called before each showing.
        stored: The saved record that `case.data` would replace, if any. The proposal is merged
            into it and shown beside it, and once more if it has changed by the time of approval.
        merge: If false, the proposal takes only read-only fields from the saved record, and the
            card says that approving replaces it.
        merge_keys: More state fields, to hold the saved record, the changes and the result.
    """
    steps = Steps(
        clerk=Clerk(model, aliases=aliases, extract=extract, edit=edit, normalise=normalise),
        save=_taking_case(save),
        title=title or f"Review {sentence_case(model.__name__).lower()}",
        description=description,
        on_cancel=on_cancel,
        subject=subject,
        ids=ids,
        stored=stored,
        merge=merge,
        merge_keys=merge_keys,
    )
    builder = StateGraph(
        _state_with(merge_keys or ()), context_schema=Context, input_schema=MessagesState
    )
    builder.add_node("extract", steps.extract, input_schema=State)
    for name in ("validate", "show", "parse_decision", "edit", "persist", "cancel"):
        builder.add_node(name, getattr(steps, name))

    builder.add_edge(START, "extract")
    builder.add_conditional_edges("extract", _validate_unless_over)
    builder.add_conditional_edges("validate", _after_validate)
    builder.add_edge("show", "parse_decision")
    builder.add_conditional_edges("parse_decision", _after_decision)
    builder.add_edge("edit", "validate")
    builder.add_conditional_edges("persist", _validate_unless_over)
    builder.set_finish_point("cancel")
    return builder.compile()


def _state_with(keys: tuple[str, ...]) -> type[State]:
    if not keys:
        return State
    fields = get_type_hints(State, include_extras=True) | dict.fromkeys(keys, Data | None)
    return TypedDict("State", fields, total=False)  # type: ignore[operator, no-any-return]


def _validate_unless_over(state: State) -> Literal["validate", "__end__"]:
    return "validate" if state["phase"] == "reviewing" else "__end__"


def _after_validate(state: State) -> Literal["show", "persist"]:
    return "persist" if state["intent"] == "approve" else "show"


def _after_decision(state: State) -> Literal["persist", "edit", "cancel", "show"]:
    intent = state["intent"]
    if intent == "approve":
        return "edit" if state["changes"] else "persist"
    return intent if intent in ("edit", "cancel") else "show"


def _taking_case(save: Callable[..., object]) -> Callable[[Any, Case], object]:
    if inspect.iscoroutinefunction(save):
        raise TypeError("review_graph() needs a plain save function, not an async one.")
    try:
        inspect.signature(save).bind("record")
    except TypeError:
        return save
    return lambda record, case: save(record)


@dataclass(frozen=True, kw_only=True)
class Steps:
    """The loop's nodes, in the order in which a thread meets them. See `review_graph`."""

    clerk: Clerk
    save: Callable[[Any, Case], object]
    title: str
    description: str | None
    on_cancel: str | None
    subject: Callable[[Data], str] | None
    ids: Callable[[Case], Data] | None
    stored: Callable[[Case], Data | None] | None
    merge: bool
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
        before = self._stored(Case.of(start, runtime, data)) if self.merge else None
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
        elif not self.merge:
            data |= {name: before.get(name, value) for name, value in state["ids"].items()}
        elif before != state["before"]:
            data = rebase(data, state["before"] or {}, before, self.form.editable)
        data, errors = self.form.check(data)
        checked: State = {"data": data, "before": before, "errors": errors}
        checked |= self._merge_view(before, data)
        if state["intent"] != "approve":
            return checked
        notice = approval_notice(state["data"], data, errors)
        if before != state["before"]:
            notice = self._changed_notice if before or self.merge else notice
        return checked | {"intent": "edit", "notice": notice} if notice else checked

    def show(self, state: State) -> State:
        # This runs again on resume, so it only reads the state.
        draft = _draft(state)
        if state["before"] and not self.merge:
            draft["notice"] = f"{REPLACES} {draft['notice'] or ''}".strip()
        decision = interrupt(
            card(
                form=self.form,
                title=self.title,
                description=self.description,
                on_cancel=self.on_cancel,
                subject=self._subject(state["data"]),
                before=state["before"],
                source=state["source"],
                **draft,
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
            return {"intent": None, "notice": self._changed_notice}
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

    @property
    def _changed_notice(self) -> str:
        return STORED_CHANGED if self.merge else LOOK_AGAIN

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
        "source": images.IN_TEXT.sub("(image)", str(said[-1].text)) if said else "",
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
