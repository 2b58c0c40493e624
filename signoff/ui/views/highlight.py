"""Code in colour. Pygments only says where each token ends, so it cannot alter a character."""

import re
import time
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from signoff.ui.base import unseen
from signoff.ui.base.text import Html, tag

MAX_CHARACTERS = 20_000
MAX_SECONDS = 0.25
"""Of the processor. What is not read by then has no colour."""
_SLOW = re.compile(r"^[^\n]{1000}|(?<!\s)\s{200}", re.M)
"""Some lexers' patterns backtrack for minutes on these, and a pattern cannot be interrupted."""
_ODD_SPACE = re.compile(r"([\xa0\u1680\u2000-\u200a\u202f\u205f\u2800])")
_STYLES = {
    "Comment.Preproc": "k",
    "Comment": "c",
    "Keyword": "k",
    "Operator.Word": "k",
    "Literal.String": "s",
    "Literal.Number": "n",
    "Name.Builtin": "f",
    "Name.Function": "f",
    "Name.Class": "f",
    "Name.Decorator": "f",
    "Name.Tag": "k",
    "Name.Attribute": "f",
    "Name.Variable": "n",
}
"""By token type, a letter. code.css has the class `so-t` and that letter."""
PLAIN = " "


def styles(text: str, language: str | None) -> str:
    """A letter of `_STYLES`, or `PLAIN`, for each character."""
    if language is None or len(text) > MAX_CHARACTERS or _SLOW.search(text):
        return PLAIN * len(text)
    return _lexed(text, language)


def coloured(text: str, letters: str) -> Sequence[Html | str]:
    parts: list[Html | str] = []
    for run in re.finditer(r"(.)\1*+", letters):
        words = _with_odd_spaces(text[run.start() : run.end()])
        parts += words if run[1] == PLAIN else [tag("span", *words, css=f"so-t{run[1]}")]
    return parts


def draw(text: str, language: str | None) -> Html:
    # A browser reads CR LF as LF too. Parted by a tag, the CR would be named as a stray one.
    text = re.sub(r"(?<!\r)\r\n", "\n", text)
    return tag("div", *coloured(text, styles(text, language)), css="so-code")


def _with_odd_spaces(text: str) -> Sequence[Html | str]:
    """To a shell or a compiler they are no spaces."""
    parts = _ODD_SPACE.split(text)
    if len(parts) > 400:
        return [_ODD_SPACE.sub(lambda found: f"⟨{unseen.code(found[0])}⟩", text)]
    return [
        tag("span", unseen.code(p), css="so-unseen") if n % 2 else p for n, p in enumerate(parts)
    ]


@lru_cache(maxsize=32)  # A card is drawn again at each click.
def _lexed(text: str, language: str) -> str:
    lexer, letters, done = _lexer(language), list[str](), 0
    deadline = time.thread_time() + MAX_SECONDS
    ended = f"{text}\n"  # Lexers expect it.
    for _, kind, token in lexer.get_tokens_unprocessed(ended):
        if not ended.startswith(token, done) or time.thread_time() > deadline:
            break
        letters.append(_letter(kind) * len(token))
        done += len(token)
    return "".join(letters)[: len(text)].ljust(len(text), PLAIN)


@cache
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, startinline=True)  # PHP, also with no `<?php` before it


@cache
def _letter(kind: tuple[str, ...]) -> str:
    names = (".".join(kind[:end]) for end in (2, 1))
    return next((_STYLES[name] for name in names if name in _STYLES), PLAIN)
