"""Signoff's own format, which `signoff.kit` sends. docs/formats.md describes it."""

from typing import Annotated, Any, Literal, cast

from pydantic import BaseModel, Field, ValidationError

from signoff.domain.items import Action, Progress, Question, Verdict
from signoff.domain.limits import check_text
from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_changes

NAME = "signoff"
# For other programs that read the kit's cards.
_OWN = ("type", "phase")


class _Progress(BaseModel):
    step: int
    of: int = Field(ge=1)
    label: str | None = None


class _Request(BaseModel, extra="allow"):
    signoff: Literal[1]
    title: str | None = None
    subject: str | None = None
    description: str | None = None
    data: Any = None
    before: Any = None
    options: list[str] = ["approve", "edit", "cancel"]
    data_schema: dict[str, Any] | None = Field(None, alias="schema")
    source: str | None = None
    spans: dict[str, list[Annotated[list[int], Field(min_length=2, max_length=2)]]] = {}
    errors: dict[str, str] = {}
    notice: str | None = None
    producer: str | None = None
    unsupported: list[str] = []
    progress: _Progress | None = None
    replies: list[str] = []
    interim: bool = False
    on_cancel: str | None = None
    tool_name: str | None = None
    digest: str | None = None


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question | None:
    if not isinstance(payload, dict) or "signoff" not in payload:
        return None
    try:
        request = _Request.model_validate(payload)
    except ValidationError:
        return None  # Someone else's use of the word, or a later version: words still reach it.
    offered: tuple[Action, ...] = ("approve", "edit", "cancel")
    return Question(
        format=NAME,
        title=request.title or "",
        subject=request.subject or "",
        description=request.description,
        actions=[*(action for action in offered if action in request.options), "reply"],
        data=request.data,
        before=request.before,
        beside={k: v for k, v in (request.model_extra or {}).items() if k not in _OWN} or None,
        schema=request.data_schema,
        source=request.source,
        spans=request.spans,
        errors=request.errors,
        notice=request.notice,
        producer=request.producer,
        unsupported=request.unsupported,
        progress=cast(Progress, request.progress.model_dump()) if request.progress else None,
        options=request.replies,
        interim=request.interim,
        on_cancel=request.on_cancel,
        tool_name=request.tool_name,
        wire={"digest": request.digest},
    )


def with_real_values(answer: Any, payload: Any) -> Any:
    """The question is known to match, though its hash may not: a volatile field is part of it."""
    has_digest = isinstance(answer, dict) and isinstance(payload, dict) and answer.get("digest")
    return answer | {"digest": payload.get("digest")} if has_digest else answer


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    if action == "reply":
        check_text(value, "The reply", fault=InvalidAnswer)
    elif action == "edit" or value not in (None, {}):
        if "edit" not in question.actions:
            raise InvalidAnswer("This item cannot be changed: approve it as it is, or cancel it.")
        check_changes(question.data, question.schema, value)
    elif action == "approve" and question.errors:
        name, message = next(iter(question.errors.items()))
        can_edit = name and "edit" in question.actions  # Only an edit needs the field's name.
        about = f"Fill in or correct {name}" if can_edit else "Correct this"
        raise InvalidAnswer(f"{about} before approving: {message}", question.errors)
    return {"action": action, "value": value or None, "note": note, **question.wire}


def verdict(action: Action, value: Any) -> Verdict:
    from signoff.kit.parsing.replies import read_reply  # What the graph will read it with.

    intent = read_reply(value).intent if action == "reply" else action
    return "approved" if intent == "approve" else "cancelled" if intent == "cancel" else "revised"
