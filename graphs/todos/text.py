"""Matching a language's patterns against a short text."""

import re
import unicodedata
from collections.abc import Iterable

from signoff.kit import Language, languages

LONGEST = 1000
"""The rules read no more than this, so their time is bounded whatever the text."""

_PLAIN = str.maketrans(
    {letter: unicodedata.normalize("NFD", letter)[0] for letter in map(chr, range(0xC0, 0x100))}
    | {"ё": "е", "Ё": "Е", "’": "'", "‑": "-", "\u00a0": " "}
)
_REACH = 60


def fold(text: str) -> str:
    """The text without accents, which people leave out. Offsets stay the same."""
    return text.translate(_PLAIN)


def has(language: Language, name: str, text: str) -> bool:
    return any(pattern.search(text) for pattern in language.patterns(name))


def starting(language: Language, name: str, text: str, at: int = 0) -> re.Match[str] | None:
    """The longest match that starts at `at`, or after the spaces there."""
    at = len(text) - len(text[at:].lstrip())
    return longest(pattern.match(text, at) for pattern in language.patterns(name))


def ending(language: Language, name: str, text: str, at: int) -> re.Match[str] | None:
    """The longest match that ends at `at`, or before the spaces there."""
    at = len(text[:at].rstrip())
    return longest(
        pattern.fullmatch(text, start, at)
        for pattern in language.patterns(name)
        for start in range(max(0, at - _REACH), at)
    )


def longest(matches: Iterable[re.Match[str] | None]) -> re.Match[str] | None:
    return max(filter(None, matches), key=lambda match: len(match[0]), default=None)


def likeliest(text: str) -> Language | None:
    """The language with the most of its common words in `text`, if one stands out."""
    counts = {
        language: sum(len(pattern.findall(text)) for pattern in language.patterns("common"))
        for language in languages("todo")
    }
    best = [language for language, count in counts.items() if count == max(counts.values())]
    return best[0] if len(best) == 1 else None
