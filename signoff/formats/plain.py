"""Any other payload. It takes any JSON value, and its node's code may tell which make sense."""

from collections.abc import Mapping
from typing import Any

from signoff.domain.items import Action, Choice, Question
from signoff.domain.json_values import gist, is_same, json_text
from signoff.formats.merging import with_exact_values
from signoff.formats.prompts import split_prompt

NAME = "plain"
FIELD = "$field"


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question:
    title, description, rest = split_prompt(payload)
    return Question(
        format=NAME,
        title=title,
        subject=gist(rest),
        description=description,
        actions=["reply"],
        data=payload,
    )


def answer(question: Question, action: Action, value: Any, note: str | None) -> Any:
    return value


def with_real_values(question: Question, answer: Any, payload: Any) -> Any:
    """A corrected copy of the proposal keeps the proposal's decimals and dates."""
    for in_answer, in_payload in question.wire.get("restored", ()):
        answer = with_exact_values(answer, in_answer, payload, in_payload)
    return answer


def starts(form: Mapping[str, Any] | None) -> dict[str, Any]:
    """What each field of `Question.form` holds before the reviewer has changed it."""
    return {name: each.get("default") for name, each in (form or {}).get("properties", {}).items()}


def filled(choice: Choice, held: Mapping[str, Any]) -> Any:
    """Its answer with what its fields hold. A blank one is left out, if the node allows."""

    def fill(value: Any) -> Any:
        if _is_field(value):
            given = held.get(value[FIELD])
            is_blank = given is None or given == ""
            return value.get("blank", value.get("emptied", ...)) if is_blank else given
        if isinstance(value, dict):
            kept = {key: new for key, entry in value.items() if (new := fill(entry)) is not ...}
            return kept if kept or not value or value is choice["value"] else ...
        return [*map(fill, value)] if isinstance(value, list) else value

    return None if (whole := fill(choice["value"])) is ... else whole


def sends_blank(choice: Choice, name: str) -> bool:
    """Whether the node gets to know that this field was emptied."""

    def is_in(value: Any) -> bool:
        if _is_field(value):
            return bool(value[FIELD] == name and "emptied" in value)
        inner = value.values() if isinstance(value, dict) else value
        return isinstance(value, dict | list) and any(map(is_in, inner))

    return is_in(choice["value"])


def is_made_from(choice: Choice, answer: Any) -> bool:
    def fits(value: Any, given: Any) -> bool:
        if isinstance(value, dict) and not _is_field(value):
            is_mapping = isinstance(given, dict) and given.keys() <= value.keys()
            return is_mapping and all(fits(entry, given.get(key)) for key, entry in value.items())
        if isinstance(value, list):
            is_list = isinstance(given, list) and len(given) == len(value)
            return is_list and all(map(fits, value, given))
        return _is_field(value) or is_same(value, given)

    return not _is_field(choice["value"]) and fits(choice["value"], answer)


def spelt(choice: Choice) -> str:
    """Its answer in JSON, with a field's name in place of what is written there."""
    placeholders = {name: f"<{name}>" for name in choice["fields"]}
    return json_text(filled(choice, placeholders))


def _is_field(value: Any) -> bool:
    return isinstance(value, dict) and FIELD in value
