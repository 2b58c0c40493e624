"""LangChain's `HumanInTheLoopMiddleware`, which asks about one call or about a batch."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from signoff.domain.items import Action, Question
from signoff.domain.schemas import followed
from signoff.formats import tool_calls
from signoff.formats.changes import check_whole

NAME = "middleware"
# "respond" is passed off as the tool's successful result. Feedback is a "reject" with a message.
_ACTIONS: dict[str, Action] = {
    "approve": "approve",
    "edit": "edit",
    "reject": "cancel",
    "respond": "reply",
}


class _Call(BaseModel, extra="allow"):
    name: str
    args: dict[str, Any]
    description: str | None = None


class _PerCall(_Call):
    type: Literal["tool_approval"]
    tool_call_id: Any = None


class _Config(BaseModel, extra="allow"):
    action_name: str
    allowed_decisions: list[str]
    args_schema: dict[str, Any] | None = None


class _Batch(BaseModel, extra="allow"):
    action_requests: list[_Call] = Field(min_length=1)
    review_configs: list[_Config]


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question | None:
    try:
        if isinstance(payload, dict) and payload.get("type") == "tool_approval":
            return _per_call(_PerCall.model_validate(payload), response_schema)
        if isinstance(payload, dict) and "action_requests" in payload:
            return _batch(_Batch.model_validate(payload))
    except (ValidationError, LookupError):
        pass  # Someone else's use of the same words.
    return None


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    decisions = [_decision(each) for each in tool_calls.answers(question, action, value, note)]
    return decisions[0] if is_per_call(question) else {"decisions": decisions}


def is_per_call(question: Question) -> bool:
    """Whether it was asked inside the tool's own task, and not for a batch beforehand."""
    return bool(question.wire.get("per_call"))


def with_real_values(answer: Any, payload: Any) -> Any:
    if "decisions" in answer:
        pairs = zip(answer["decisions"], tool_calls.member(payload, "action_requests"), strict=True)
        return {"decisions": [with_real_values(*pair) for pair in pairs]}
    if answer["type"] != "edit":
        return answer
    return answer | {"edited_action": tool_calls.with_real_args(answer["edited_action"], payload)}


def _batch(request: _Batch) -> Question:
    configs = {config.action_name: config for config in request.review_configs}
    found = []
    for each in request.action_requests:
        config = configs[each.name]
        allowed = _allowed(config.allowed_decisions)
        found.append(
            tool_calls.call(each.name, each.args, allowed, each.description, config.args_schema)
        )
    unknown = [tool_calls.unknown_in(each, configs[each.name]) for each in request.action_requests]
    return tool_calls.question(NAME, found, unknown, tool_calls.unknown_in(request))


def _per_call(request: _PerCall, schema: dict[str, Any] | None) -> Question:
    """What is allowed, and the arguments' types, are only in the schema of the answer."""
    kinds: dict[str, Any] = dict.fromkeys(["approve", "reject"])
    args_schema = None
    if schema:
        branches = [followed(branch, schema) for branch in schema.get("oneOf", [schema])]
        kinds = {branch["properties"]["type"]["const"]: branch for branch in branches}
        if "edit" in kinds:
            edited = followed(kinds["edit"]["properties"]["edited_action"], schema)
            args_schema = followed(edited["properties"]["args"], schema)
            args_schema["$defs"] = schema.get("$defs", {})
    call = tool_calls.call(
        request.name, request.args, _allowed(kinds), request.description, args_schema
    )
    asked = tool_calls.question(NAME, [call], [tool_calls.unknown_in(request)], {})
    return replace(asked, wire={"per_call": True})


def _decision(answer: tool_calls.Answer) -> dict[str, Any]:
    if answer.action == "approve":
        return {"type": "approve"}
    if answer.action != "edit":
        kind = "respond" if answer.action == "reply" else "reject"
        return {"type": kind} | ({"message": answer.words} if answer.words else {})
    args = answer.args
    # What was left alone is only a copy for showing, which may not fit as its original does.
    check_whole(args, answer.call["schema"] or {}, only=answer.changes)
    # The name is never taken from the reviewer: another tool might have no gate of its own.
    return {"type": "edit", "edited_action": {"name": answer.call["name"], "args": args}}


def _allowed(decisions: Any) -> set[Action]:
    return {_ACTIONS[decision] for decision in decisions if decision in _ACTIONS}
