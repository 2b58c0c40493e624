"""Any payload that comes with a `response_schema`. It takes a value that fits."""

from dataclasses import replace
from typing import Any

from signoff.domain.items import Action, Question
from signoff.formats import plain
from signoff.formats.changes import check_whole

NAME = "typed"


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question | None:
    if response_schema is None:
        return None
    return replace(plain.read(payload, None), format=NAME, answer_schema=response_schema)


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    # LangGraph does not enforce a schema that was given as a dict, and a wrong answer would stick.
    check_whole(value, question.answer_schema or {})
    return value
