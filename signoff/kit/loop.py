"""`review_graph()`: the review loop's wiring."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypedDict, TypeVar, get_type_hints

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel

from signoff.kit.clerk import Clerk
from signoff.kit.form import sentence_case
from signoff.kit.hooks import Case, Context, Data, Reading
from signoff.kit.state import State
from signoff.kit.steps import Steps

Record = TypeVar("Record", bound=BaseModel)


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
        merge_keys=merge_keys,
    )
    builder = StateGraph(
        _state_with(merge_keys or ()), context_schema=Context, input_schema=MessagesState
    )
    builder.add_node("extract", steps.extract, input_schema=State)
    builder.add_node("validate", steps.validate)
    builder.add_node("show", steps.show)
    builder.add_node("parse_decision", steps.parse_decision)
    builder.add_node("edit", steps.edit)
    builder.add_node("persist", steps.persist)
    builder.add_node("cancel", steps.cancel)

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
    match state["intent"]:
        case "approve":
            return "edit" if state["changes"] else "persist"
        case "edit":
            return "edit"
        case "cancel":
            return "cancel"
        case _:
            return "show"


def _taking_case(save: Callable[..., object]) -> Callable[[Any, Case], object]:
    if inspect.iscoroutinefunction(save):
        raise TypeError("review_graph() needs a plain save function, not an async one.")
    try:
        inspect.signature(save).bind("record")
    except TypeError:
        return save
    return lambda record, case: save(record)
