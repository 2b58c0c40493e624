"""The messages in a graph's state, as words."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from signoff.domain import images
from signoff.domain.items import Turn
from signoff.domain.json_values import MAX_CHARACTERS, as_text, is_same, to_json
from signoff.domain.references import Reference, fold, in_arguments
from signoff.domain.words import counted, humanize

MAX_NEWEST = MAX_CHARACTERS // 2
"""The newest message is as whole as any text of a proposal."""
MAX_EARLIER = 200_000
"""Characters of all the others. Each card and each decision stores its conversation."""
ELSEWHERE = "The thread's page has {rest}, in its state."
MAX_EXCERPTS, AROUND = 30, 60
_ROLES = {"human": "user", "ai": "assistant"}


def first_words(values: Any) -> str | None:
    """What the person who started the thread wrote."""
    said = map(_turn, _messages(values)[:5])
    return next((turn["text"] for turn in said if turn["role"] == "user"), None)


def request(values: Any) -> str | None:
    """What the person wrote last, which is what this turn is about."""
    said = map(_turn, reversed(_messages(values)))
    return next((turn["text"] for turn in said if turn["role"] == "user"), None)


def request_images(values: Any) -> list[str]:
    """The digests of the images that came with the `request`."""
    said = map(_turn, reversed(_messages(values)))
    return next((turn.get("images", []) for turn in said if turn["role"] == "user"), [])


def last_answer(values: Any) -> str | None:
    """What the graph said, if it has the last word."""
    last = next(map(_turn, reversed(_messages(values))), None)
    return last["text"] or None if last and last["role"] == "assistant" else None


def is_same_input(one: Any, other: Any) -> bool:
    """LangGraph may have respelt an input's messages, and given them ids, before storing it."""
    return is_same(_comparable(to_json(one)), _comparable(to_json(other)))


def _comparable(input: Any) -> Any:
    def said(message: Any) -> Any:
        content = _member(message, "content")
        return [_turn(message), content if isinstance(content, list) else None]

    messages = input.get("messages") if isinstance(input, dict) else None
    if messages is None:
        return input
    return input | {
        "messages": [*map(said, messages if isinstance(messages, list) else [messages])]
    }


def image(values: Any, digest: str) -> str | None:
    """The base64 of the image that a turn names."""
    held = (each for message in reversed(_messages(values)) for each in _images(message))
    return next((each for each in held if images.digest(each) == digest), None)


def last_calls(messages: Any) -> list[dict[str, Any]]:
    """The tool calls that end a conversation and have no result yet."""
    answered = set()
    for message in reversed(messages) if isinstance(messages, list) else ():
        if id := _member(message, "tool_call_id"):
            answered.add(id)
        else:
            calls = _member(message, "tool_calls")
            found = (c for c in calls if isinstance(c, dict)) if isinstance(calls, list) else ()
            return [call for call in found if call.get("id") and call["id"] not in answered]
    return []


def tool_results(values: Iterable[Any]) -> Iterator[tuple[str, str | None]]:
    """Each answered call's id, and what its tool said if it failed.

    A value may be a message or several.
    """
    for message in (each for v in values for each in (v if isinstance(v, list) else [v])):
        if isinstance(id := _member(message, "tool_call_id"), str):
            has_failed = _member(message, "status") == "error"
            yield id, _text(_member(message, "content")) if has_failed else None


def conversation(values: Any) -> list[Turn]:
    """The messages, each with its `role` and `text`, without the system's instructions.

    Of what is left out, it keeps the excerpts that the waiting calls' addresses, ids and amounts
    came from. Otherwise those would look invented.
    """
    messages = _messages(values)
    parsed, turns, room = dict[int, Turn](), dict[int, Turn](), MAX_EARLIER
    for n in reversed(range(len(messages))):
        if room <= 0:
            rest = counted(n + 1, "earlier message")
            turns[-1] = {"role": "note", "text": ELSEWHERE.format(rest=rest)}
            break
        parsed[n] = turn = _turn(messages[n])
        if turn["text"] and turn["role"] != "system":
            # One long tool result must not push out the request that led to it.
            text = _shortened(turn["text"], MAX_EARLIER // 2 if turns else MAX_NEWEST)
            room -= len(text) + 50 if turns else 0
            turns[n] = turn | {"text": text}
    arguments = to_json([call.get("args") for call in last_calls(messages)])
    wanted = [*dict.fromkeys(islice(in_arguments(arguments), MAX_EXCERPTS))]
    for turn in turns.values():
        wanted = [each for each in wanted if not _excerpt(turn, each)]
    for n in reversed(range(len(messages))):
        if not wanted:
            break
        turn = parsed.get(n) or _turn(messages[n])
        found = {each: words for each in wanted if (words := _excerpt(turn, each))}
        if found:
            shown = [turns[n]["text"]] if n in turns else []
            turns[n] = turn | {"text": "\n".join([*shown, *dict.fromkeys(found.values())])}
            wanted = [each for each in wanted if each not in found]
    return [turns[n] for n in sorted(turns)]


def _excerpt(turn: Turn, reference: Reference) -> str | None:
    if turn["role"] == "assistant" or not (span := reference.find(fold(turn["text"]))):
        return None
    if turn["role"] == "system":  # Nothing that the call does not show anyway.
        return f"… {reference.said} …"
    return f"… {turn['text'][max(span[0] - AROUND, 0) : span[1] + AROUND]} …"


def _member(message: Any, name: str) -> Any:
    return message.get(name) if isinstance(message, dict) else getattr(message, name, None)


def _messages(values: Any) -> list[Any]:
    found = values.get("messages") if isinstance(values, dict) else getattr(values, "messages", [])
    return found if isinstance(found, list) else []


def _turn(message: Any) -> Turn:
    match to_json(message):
        case {"content": content} as fields:
            role = str(fields.get("role") or fields.get("type"))
            lines = [_text(content), *map(_call, fields.get("tool_calls") or [])]
        case [str(role), content]:
            lines = [_text(content)]
        case other:
            role, lines = "user", [_text(other)]
    turn: Turn = {"role": _ROLES.get(role, role), "text": "\n".join(filter(None, lines))}
    if digests := [*map(images.digest, _images(message))]:
        turn["images"] = digests
    return turn


def _images(message: Any) -> Iterator[str]:
    """From the message itself, since its JSON may be cut short."""
    is_pair = isinstance(message, list | tuple) and len(message) == 2
    return images.held_in(message[1] if is_pair else _member(message, "content") or message)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        if content.get("text"):
            return _text(str(content["text"]))
        if "type" in content:  # A block, such as an image.
            return images.in_words(content) if images.is_image(content) else f"({content['type']})"
        return as_text(content)
    return "" if content is None else images.IN_TEXT.sub("(image)", str(content))


def _call(call: Any) -> str:
    fields = call if isinstance(call, dict) else {}
    given = fields.get("args") or {}
    pairs = given.items() if isinstance(given, dict) else [("arguments", given)]
    arguments = " · ".join(f"{humanize(name)}: {as_text(value)}" for name, value in pairs)
    return f"Calls {fields.get('name', 'a tool')}" + (f" ({arguments})" if arguments else "")


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    rest = f"the other {counted(len(text) - limit, 'character')}"
    return f"{text[:limit]}…\n({ELSEWHERE.format(rest=rest)})"
