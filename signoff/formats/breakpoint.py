"""A static breakpoint. Nothing asks, so the proposal is the state that the next nodes will get."""

from dataclasses import replace
from typing import Any

from signoff.domain.items import Action, Question
from signoff.domain.json_values import bounded, gist, json_text, kinds_in
from signoff.domain.words import humanize, one_line
from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_changes, check_declared

NAME = "breakpoint"
TOOL_CALLS = "tool_calls"


def question(
    state: Any, nodes: list[str], can_edit: bool, sent: list[tuple[str, Any]], made_later: list[str]
) -> tuple[Question, bool]:
    """Also says whether it was cut. Of the messages, only the last one's tool calls are data."""
    data, wire = state, {"nodes": nodes, "has_calls": False}
    newest = None
    if isinstance(state, dict) and isinstance(messages := state.get("messages"), list):
        data = {name: value for name, value in state.items() if name != "messages"}
        last = messages[-1] if messages and isinstance(messages[-1], dict) else {}
        newest = last.get("content")
        if last.get(TOOL_CALLS) and TOOL_CALLS not in data:
            data[TOOL_CALLS] = [{"name": c["name"], "args": c["args"]} for c in last[TOOL_CALLS]]
            wire["has_calls"] = True
    can_edit = can_edit and isinstance(data, dict) and bool(data)
    data, cut = bounded(data)
    # A node that was sent an input of its own never reads the state.
    inputs = [f"“{node}” gets {json_text(arg)}" for node, arg in sent]
    unset = [f"“{humanize(name)}” gets its value only when this runs." for name in made_later]
    title = "Run " + " and ".join(f"“{humanize(node)}”" for node in nodes)
    whole = [] if one_line(title) == title else [title]
    said, cut_too = bounded("\n\n".join(whole + (unset if wire["has_calls"] else inputs + unset)))
    asked = Question(
        format=NAME,
        title=one_line(title),
        subject=gist(data),
        actions=["approve", "edit", "cancel"] if can_edit else ["approve", "cancel"],
        description=said or None,
        data=data,
        kinds=kinds_in(data),
        wire=wire,
    )
    # The nodes may act on the newest message, which the card has in its conversation.
    return asked, cut or cut_too or bounded(newest if isinstance(newest, str) else None)[1]


def nodes_shown(question: Question) -> set[str]:
    return set(question.wire["nodes"])


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    """The changes to make to the state before going on."""
    if action != "edit" and value in (None, {}):
        return {}
    if "edit" not in question.actions:
        raise InvalidAnswer("This item cannot be changed: approve it as it is, or cancel it.")
    changes = check_changes(question.data, None, value, question.kinds)
    if question.has_calls_in_data and TOOL_CALLS in changes:
        names = [call["name"] for call in question.data[TOOL_CALLS]]
        if names != [_name(call) for call in changes[TOOL_CALLS] or []]:
            fault = "Only the arguments of the tool calls can be changed."
            raise InvalidAnswer(fault, {TOOL_CALLS: fault})
    check_declared(question.data, question.schema or {}, changes)
    return changes


def _name(call: Any) -> Any:
    is_call = isinstance(call, dict) and isinstance(call.get("args"), dict)
    return call.get("name") if is_call else None


def in_several_subgraphs(asked: Question) -> Question:
    """Notes that its `data["states"]` are theirs, and no field of a state."""
    return replace(asked, wire=asked.wire | {"has_states": True})
