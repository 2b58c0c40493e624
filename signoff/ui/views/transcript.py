"""A thread's conversation, which ends with the last message and all that followed it."""

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from signoff.domain.items import Turn
from signoff.domain.words import counted
from signoff.ui.base import text
from signoff.ui.base.text import Html, tag
from signoff.ui.views import document

SPEAKERS = {"user": "Person", "assistant": "Assistant", "tool": "Tool", "note": "Not shown here"}
OPEN_EXCHANGES = 3
LONG_TEXT = 1000
"""A longer text, such as a document's, would push the answer out of view."""


def draw(turns: Sequence[Turn], on_its_way: str | None = None) -> Html:
    """`on_its_way` is a message that is stored, and that the graph does not have yet."""
    turns = [turn for turn in turns if turn["role"] != "system"]
    asked = [n for n, turn in enumerate(turns) if turn["role"] == "user"]
    start = asked[-OPEN_EXCHANGES] if len(asked) > OPEN_EXCHANGES else 0
    earlier = tag("div", *_drawn(turns[:start], ends=False), css="so-transcript")
    return tag(
        "div",
        text.fold(f"Show {counted(start, 'earlier message')}", earlier) if start else None,
        *_drawn(turns[start:], ends=True),
        _message({"role": "user", "text": on_its_way}) if on_its_way else None,
        css="so-transcript",
    )


def _drawn(turns: Sequence[Turn], *, ends: bool) -> Iterator[Html]:
    """Calls that have their results are folded with them."""

    def is_tool_use(pair: tuple[Turn, Turn | None]) -> bool:
        turn, following = pair
        is_call = turn["role"] == "assistant" and following and following["role"] == "tool"
        return turn["role"] == "tool" or bool(is_call)

    for uses_tools, pairs in groupby(zip_longest(turns, turns[1:]), is_tool_use):
        some = [turn for turn, _ in pairs]
        if uses_tools:
            results = counted(sum(turn["role"] == "tool" for turn in some), "tool call")
            yield text.fold(
                f"Show {results}", tag("div", *map(_message, some), css="so-transcript")
            )
        else:
            for turn in some:
                is_answer = ends and turn is turns[-1] and turn["role"] == "assistant"
                yield _message(turn, is_whole=is_answer)


def _message(turn: Turn, *, is_whole: bool = False) -> Html:
    role, words = turn["role"], turn["text"]
    rest = "" if is_whole or len(words) < 2 * LONG_TEXT else words[LONG_TEXT:]
    return tag(
        "div",
        tag("div", SPEAKERS.get(role, role), css="so-small"),
        text.exact(words[: len(words) - len(rest)]),
        text.fold(f"Show {counted(len(rest), 'more character')}", text.exact(rest))
        if rest
        else None,
        document.images(turn.get("images", [])),
        css="so-said so-by-user" if role == "user" else "so-said",
    )
