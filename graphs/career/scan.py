"""One pass of a language's patterns over a text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from sys import maxsize
from typing import Any

from signoff.kit import Language, Reading

from .vocabulary import languages

Span = tuple[int, int]

_TAKEN = "\0"
_REACH = 60
_CLAUSE_SO_FAR = re.compile(r"[^\0\n,.;，。；]*\Z")
_WORD_START = re.compile(r"(?<!\w)\w|[\u3400-\u9fff]")


class Mixed(Language):
    """Several languages at once, for a text such as "Web Developer в Яндексе"."""

    def __init__(self, members: tuple[Language, ...]) -> None:
        super().__init__(members[0].code, {})
        self._members = members
        self._words: dict[str, dict[str, Any]] = {}

    def words(self, name: str) -> dict[str, Any]:
        if name not in self._words:
            tables = (one.words(name) for one in reversed(self._members))
            self._words[name] = {word: meant for table in tables for word, meant in table.items()}
        return self._words[name]

    def patterns(self, name: str) -> list[re.Pattern[str]]:
        return [pattern for one in self._members for pattern in one.patterns(name)]


_mix = cache(Mixed)


def languages_of(text: str) -> tuple[Language, ...]:
    """The languages of which `text` shows a `sign`, the one with most signs first."""
    signs = {
        one: sum(len(list(islice(sign.finditer(text), 50))) for sign in one.patterns("sign"))
        for one in languages()
    }
    # A language that has no signs lends its words to every text, as English does its job titles.
    found = [one for one in signs if signs[one] or not one.patterns("sign")]
    return tuple(sorted(found, key=lambda one: -signs[one]))


class Scan:
    """Collects facts from a text. Words that gave one fact are taken, and give no other."""

    def __init__(self, text: str, language: Language | None = None) -> None:
        """By default it uses all the languages that the text is in."""
        self.text = text
        self.language = language or _mix(languages_of(text))
        self._letters = list(text)
        self._rest: str | None = text
        self._facts: dict[str, list[tuple[Any, list[int]]]] = defaultdict(list)
        self._lists: dict[str, list[tuple[list[int], str]]] = defaultdict(list)
        self._denied: set[int] | None = None

    @property
    def rest(self) -> str:
        """The text with what is taken blanked out, so that offsets still hold."""
        if self._rest is None:
            self._rest = "".join(self._letters)
        return self._rest

    def at(self, span: Span) -> str:
        return self.text[slice(*span)]

    def find(self, name: str) -> Iterator[re.Match[str]]:
        for pattern in self.language.patterns(name):
            yield from pattern.finditer(self.rest)

    def take(self, name: str) -> Iterator[re.Match[str]]:
        """Like `find`, but takes each match, and skips those after a word such as "not"."""
        for match in self.find(name):
            self.blank(*match.span())
            if not self.is_denied(match.start()):
                yield match

    def all_within(self, name: str, start: int = 0, end: int = maxsize) -> Iterator[re.Match[str]]:
        """Each match in that part of the whole text, taken or not, pattern by pattern."""
        for pattern in self.language.patterns(name):
            yield from pattern.finditer(self.text, start, end)

    def within(self, name: str, start: int = 0, end: int = maxsize) -> re.Match[str] | None:
        return next(self.all_within(name, start, end), None)

    def before(self, name: str, offset: int) -> re.Match[str] | None:
        """A match that ends at `offset`. Its pattern has to end in `$`."""
        return self.within(name, max(0, offset - _REACH), offset)

    def after(self, name: str, offset: int) -> re.Match[str] | None:
        matches = (one.match(self.text, offset) for one in self.language.patterns(name))
        return next(filter(None, matches), None)

    def opening(self, name: str, offset: int) -> re.Match[str] | None:
        """Like `after`, but also inside a word, as in "90k". Offsets count from `offset`."""
        words = self.text[offset : offset + _REACH]
        return next(filter(None, (one.match(words) for one in self.language.patterns(name))), None)

    def between(self, cuts: list[Span], start: int, end: int, lead: str) -> Iterator[Span]:
        """The stretches that `cuts` leave, without white space or an opening such as "also"."""
        for first, last in [*sorted(cuts), (end, end)]:
            if start < first and (opening := self.after(lead, start)):
                start = min(opening.end(), first)
            words = self.text[start:first]
            if words.strip():
                yield start + len(words) - len(words.lstrip()), start + len(words.rstrip())
            start = max(start, last)

    def blank(self, start: int, end: int) -> None:
        self._letters[start:end] = _TAKEN * (end - start)
        self._rest = None

    def is_taken(self, offset: int) -> bool:
        return self._letters[offset] == _TAKEN

    def is_denied(self, start: int) -> bool:
        if self._denied is None:
            self._denied = {match.end() for match in self.all_within("denial")}
        return start in self._denied

    def is_of_another(self, start: int) -> bool:
        """Whether the clause has come to someone else since its last fact: "my wife works in"."""
        clause = _CLAUSE_SO_FAR.search(self.rest, max(0, start - _REACH), start)
        words = _WORD_START.finditer(self.text, clause.start() if clause else start, start)
        return any(self.before("someone_else", word.start()) for word in words)

    def whole(self, name: str) -> re.Match[str] | None:
        matches = (pattern.fullmatch(self.text) for pattern in self.language.patterns(name))
        return next(filter(None, matches), None)

    def is_wholly(self, name: str, words: str) -> bool:
        return any(pattern.fullmatch(words) for pattern in self.language.patterns(name))

    def currency(self, word: str | None) -> str | None:
        """The code of the currency that has this name or sign."""
        return self.language.words("currency").get((word or "").lower())

    def meaning(self, table: str, word: str) -> float:
        # Ignoring case, a pattern also matches a few letters that `lower` does not map back.
        value: float = self.language.words(table).get(word.lower(), 0)
        return value

    def number(self, match: re.Match[str]) -> float:
        """The match's group `n`, plus its `half`, times its `scale`. With no `n` it is one."""
        parts = match.groupdict()
        written = parts.get("n") or "1"
        value = _digits(written) if written[0].isdigit() else self.meaning("count", written)
        value += 0.5 if parts.get("half") else 0
        value *= self.meaning("scale", parts["scale"]) if parts.get("scale") else 1
        return int(value) if value == int(value) else value

    def is_difference(self) -> bool:
        """Whether a number says by how much something changes ("$10 cheaper"), not to what."""
        return self.within("difference") is not None

    def base_forms(self, words: str) -> Iterator[str]:
        """`words`, then what they may be without a case ending: "Москве" gives "Москва"."""
        yield words
        for ending, replacements in self.language.words("endings").items():
            if words.endswith(ending):
                yield from (words.removesuffix(ending) + other for other in replacements)

    def note(self, field: str, value: Any, span: Span) -> None:
        self._facts[field].append((value, list(span)))

    def claim(self, field: str, value: Any, span: Span) -> None:
        """Notes a fact, and takes its words."""
        self.note(field, value, span)
        self.blank(*span)

    def add(self, field: str, entry: str, span: Span) -> None:
        """Notes one entry of a list."""
        self._lists[field].append((list(span), entry))

    def has(self, field: str) -> bool:
        return field in self._facts or field in self._lists

    def reading(self) -> Reading:
        """The facts found. A field for which the text gives two values stays blank."""
        reading = Reading()
        for field, facts in self._facts.items():
            if all(value == facts[0][0] for value, _ in facts):
                reading.values[field], reading.spans[field] = facts[0][0], [facts[0][1]]
        for field, entries in self._lists.items():
            first: dict[str, tuple[list[int], str]] = {}
            for span, entry in sorted(entries):
                first.setdefault(entry.casefold(), (span, entry))
            reading.values[field] = [entry for _, entry in first.values()]
            reading.spans[field] = [span for span, _ in first.values()]
        return reading


def _digits(written: str) -> float:
    # A mark before one or two digits is a decimal mark in any language: "29,99 €".
    decimals = re.search(r"[.,](\d\d?)$", written)
    whole = re.sub(r"\D", "", written[: decimals.start()] if decimals else written)
    return float(f"{whole}.{decimals[1] if decimals else 0}")
