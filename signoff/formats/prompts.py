"""Which part of a payload is the question, and which is what it asks about."""

import re
from typing import Any

MAX_TITLE = 100

_PROMPT_KEYS = ("title", "question", "prompt", "message", "description", "instruction")
_ASKING_KEYS = ("title", "question", "prompt")
_ADDRESS_KEYS = {"to", "cc", "bcc", "from", "recipient", "recipients", "subject", "channel"}
_ADDRESS_KEYS |= {"email", "to_email", "phone"}
_BODY_KEYS = {"body", "content", "draft", "text"}
_ASKS_THE_REVIEWER = re.compile(
    r"\s*(?:please )?(?:approve|confirm|review|proceed|allow|authori[sz]e|send|pay|should i|ok to"
    r"|do you (?:want|approve|confirm))\b",
    re.IGNORECASE,
)


def split_prompt(payload: Any) -> tuple[str, str | None, dict[str, Any]]:
    """A title, the graph's words in full, and the rest of the payload.

    The title is a whole first line of those words, or blank. It is never a cut one.
    """
    if not isinstance(payload, dict):
        payload = {"question": payload}
    prompts = {key: text for key in _PROMPT_KEYS if isinstance(text := payload.get(key), str)}
    if prompts.get("message", "").strip() and _is_proposed(payload, prompts):
        del prompts["message"]
    if not prompts:  # As in {"action": "Please review this reply"}, and unlike "send_mail".
        said = ((key, payload.get(key)) for key in ("action", "task"))
        prompts = {
            k: v
            for k, v in said
            if isinstance(v, str) and _ASKS_THE_REVIEWER.match(v) and " " in v.strip()
        }
    texts = [text for text in prompts.values() if text.strip()]
    rest = {key: value for key, value in payload.items() if key not in prompts}
    return _title(texts[0]) if texts else "", "\n\n".join(texts) or None, rest


def below_title(title: str, words: str | None) -> str:
    """The graph's words without their first line, if that is the title, and otherwise exact."""
    first, rest = _first_line(words or "")
    return rest.lstrip("\r\n") if first.strip() == title else words or ""


def _is_proposed(payload: dict[str, Any], prompts: dict[str, str]) -> bool:
    """Whether `message` is the text to be sent, and not words for the reviewer."""
    keys = {key.casefold() for key in payload}
    if "data" in keys or keys & _BODY_KEYS or _ASKS_THE_REVIEWER.match(prompts["message"]):
        return False
    has_question = any(prompts.get(key, "").strip() for key in _ASKING_KEYS)
    has_remark = any(prompts.get(key, "").strip() for key in ("description", "instruction"))
    return has_question or bool(keys & _ADDRESS_KEYS) or (has_remark and not _asks(prompts))


def _asks(prompts: dict[str, str]) -> bool:
    return _title(prompts["message"]).endswith(("?", "\uff1f"))


def _title(words: str) -> str:
    first, rest = _first_line(words)
    line = first.strip()
    # Such as "Dear Kim," or a line of code, which must stay with the lines after it.
    is_part = bool(rest.strip()) or first[:1].isspace()
    if is_part and not line.endswith(("?", ":", ".", "\uff1f", "\uff1a", "\u3002")):
        return ""
    return line if len(line) <= MAX_TITLE else ""


def _first_line(words: str) -> tuple[str, str]:
    first, _, rest = words.lstrip("\r\n").partition("\n")
    return first, rest
