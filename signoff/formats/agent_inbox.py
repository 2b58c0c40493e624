"""Agent Inbox's requests, alone or in a list. The answer is always a list."""

from typing import Any

from pydantic import BaseModel, ValidationError

from signoff.domain.items import Action, Question, ToolCall
from signoff.formats import tool_calls

NAME = "agent-inbox"
# For each action, the type of its response, and the key of `config` that allows it.
_ACTIONS: dict[Action, tuple[str, str]] = {
    "approve": ("accept", "allow_accept"),
    "edit": ("edit", "allow_edit"),
    "cancel": ("ignore", "allow_ignore"),
    "reply": ("response", "allow_respond"),
}


class _Action(BaseModel, extra="allow"):
    action: str
    args: dict[str, Any] | None = None


class _Request(BaseModel, extra="allow"):
    action_request: _Action
    config: dict[str, Any]
    description: str | None = None


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question | None:
    listed = payload if isinstance(payload, list) else [payload]
    if not (listed and all(isinstance(each, dict) and "action_request" in each for each in listed)):
        return None
    try:
        requests = [_Request.model_validate(each) for each in listed]
    except ValidationError:
        return None
    unknown = [tool_calls.unknown_in(each, each.action_request) for each in requests]
    return tool_calls.question(NAME, [_call(request) for request in requests], unknown, {})


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    return [_response(each) for each in tool_calls.answers(question, action, value, note)]


def with_real_values(answer: Any, payload: Any) -> Any:
    requests = payload if isinstance(payload, list | tuple) else [payload]
    return [_with_real_args(*pair) for pair in zip(answer, requests, strict=True)]


def _with_real_args(response: Any, request: Any) -> Any:
    if response["type"] not in ("accept", "edit"):
        return response
    asked = tool_calls.member(request, "action_request")
    return response | {"args": tool_calls.with_real_args(response["args"], asked)}


def _call(request: _Request) -> ToolCall:
    allowed = {action for action, (_, flag) in _ACTIONS.items() if request.config.get(flag)}
    asked = request.action_request
    return tool_calls.call(asked.action, asked.args or {}, allowed, request.description)


def _response(answer: tool_calls.Answer) -> dict[str, Any]:
    args: Any = answer.words if answer.action == "reply" else None
    if answer.action in ("approve", "edit"):
        args = {"action": answer.call["name"], "args": answer.args}
    return {"type": _ACTIONS[answer.action][0], "args": args}
