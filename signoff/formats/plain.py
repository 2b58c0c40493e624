"""Any other payload. Nothing says what its graph expects, so it takes any JSON value."""

from typing import Any

from signoff.items import Action, Question
from signoff.values import gist, one_line

NAME = "plain"
_PROMPT_KEYS = ("title", "question", "prompt", "message", "description", "instruction")


def read(payload: Any, response_schema: dict[str, Any] | None) -> Question:
    title, description, rest = split_prompt(
        payload if isinstance(payload, dict) else {"question": payload}
    )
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


def split_prompt(payload: dict[str, Any]) -> tuple[str, str | None, dict[str, Any]]:
    """A title, the graph's words in full, and the rest of the payload."""
    prompts = {key: text for key in _PROMPT_KEYS if isinstance(text := payload.get(key), str)}
    texts = [text for text in prompts.values() if text.strip()]
    rest = {key: value for key, value in payload.items() if key not in prompts}
    return one_line(texts[0]) if texts else "", "\n\n".join(texts) or None, rest
