"""One pass of one language's patterns over a text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from signoff.kit import Language, Reading

_TAKEN = "\0"


class Scan:
    """Collects facts from a text. Words that gave one fact are taken, and give no other."""

    def __init__(self, text: str, language: Language) -> None:
        self.text = text
        self.language = language
        self._letters = list(text)
        self._facts: dict[str, list[tuple[Any, list[int]]]] = defaultdict(list)
        self._denied = {match.end() for match in self.find("denial")}

    @property
    def rest(self) -> str:
        """The text with what is taken blanked out, so that offsets still hold."""
        return "".join(self._letters)

    def find(self, name: str) -> Iterator[re.Match[str]]:
        for pattern in self.language.patterns(name):
            yield from pattern.finditer(self.rest)

    def take(self, name: str) -> Iterator[re.Match[str]]:
        """Like `find`, but takes each match, and skips those after a word such as "not"."""
        for match in self.find(name):
            self.blank(*match.span())
            if not self.is_denied(match.start()):
                yield match

    def skip(self, name: str) -> None:
        for match in self.find(name):
            self.blank(*match.span())

    def blank(self, start: int, end: int) -> None:
        self._letters[start:end] = _TAKEN * (end - start)

    def is_denied(self, start: int) -> bool:
        return start in self._denied

    def is_wholly(self, name: str, words: str) -> bool:
        return any(pattern.fullmatch(words) for pattern in self.language.patterns(name))

    def note(self, field: str, value: Any, span: tuple[int, int]) -> None:
        self._facts[field].append((value, list(span)))

    def has(self, field: str) -> bool:
        return field in self._facts

    def reading(self) -> Reading:
        """The facts found. A field for which the text gives two values stays blank."""
        sure = {
            field: facts[0]
            for field, facts in self._facts.items()
            if all(value == facts[0][0] for value, _ in facts)
        }
        return Reading(
            {field: value for field, (value, _) in sure.items()},
            spans={field: [span] for field, (_, span) in sure.items()},
        )
