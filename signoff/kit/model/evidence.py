"""Finding where a text bears out a model's values. The model's own word for it is never taken."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import accumulate
from typing import Any

from signoff.domain.json_values import json_type
from signoff.kit.hooks import Data
from signoff.kit.model import spellings
from signoff.kit.model.schema import Fields

Span = list[int]

_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# A number is one word, or "29,99" would bear out 99; so are "C++" and "C#".
_WORD = re.compile(
    r"(?:(?<!\S)-)?(?:\d{1,3}(?:[ \u00a0\u202f]\d{3}(?!\d)){1,6}|\d++)(?:[.,]\d++)*+"
    rf"|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f])++[+#]{{0,2}}|[{_UNSPACED}$¢-¥₠-₿]"
)
_DATE = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d)(?:T(?P<time>\d\d:\d\d)\S{0,20})?)?")
_YEAR = re.compile(r"\d{4}")
_ENDING = re.compile(r"\D{1,2}")
_YEARS_BACK, _YEARS_AHEAD = 100, 50
_MOST_MATCHES = 50


class Source:
    """A text as its words, without case, accents or punctuation."""

    def __init__(self, text: str, today: date) -> None:
        self._text, self._today = text, today
        self._matches = list(_WORD.finditer(text))
        self._words = [_fold(match[0]) for match in self._matches]
        self._line = f" {' '.join(self._words)} "
        self._starts = [0, *accumulate(len(word) + 1 for word in self._words)]

    def spans(
        self, values: Data, fields: Fields, before: Data | None = None
    ) -> dict[str, list[Span]]:
        """The spans of each field that is borne out in full, or whose change from `before` is."""
        claims = {
            name: list(_leaves(_change(value, (before or {}).get(name)), fields[name]))
            for name, value in values.items()
        }
        uses = Counter(leaf for leaves in claims.values() for leaf, _ in leaves if _is_number(leaf))
        numbers = {number: self._numbers(number) for number in uses}

        def span_of(leaf: Any, shape: Data) -> Span | None:
            if not _is_number(leaf):
                return self._string(leaf, shape) if isinstance(leaf, str) else None
            # One "6" cannot be both the weeks and the hours, and there is no telling which it is.
            return numbers[leaf][0] if len(numbers[leaf]) >= uses[leaf] else None

        found = {name: [span_of(*leaf) for leaf in leaves] for name, leaves in claims.items()}
        return {name: sorted(filter(None, at)) for name, at in found.items() if at and all(at)}

    def _string(self, value: str, shape: Data) -> Span | None:
        if parts := _DATE.fullmatch(value):
            if parts["time"] and not self._first([parts["time"], parts["time"].lstrip("0")]):
                return None
            return self._date(*(int(part) for part in parts.groups()[:3] if part))
        if _YEAR.fullmatch(value) and "YYYY" in str(shape) and not self._is_likely(int(value)):
            return None
        if spellings.is_country(value):  # "IT" is not borne out by "it".
            coded = (self._span(*at) for at in self._places([value]))
            exact = (span for span in coded if self._text[slice(*span)] == value)
            return next(exact, None) or self._first(spellings.of_code(value))
        return self._first([value]) or self._first(spellings.of_code(value))

    def _numbers(self, value: float) -> list[Span]:
        scales = {word for scale in spellings.scales() for word in _words(scale)[-1:]}
        return [
            self._span(first, end)
            for first, end in self._places(spellings.of_number(value))
            if not scales.intersection(self._words[end : end + 1])  # "90k" is not 90.
        ]

    def _date(self, year: int, month: int, day: int | None = None) -> Span | None:
        try:
            when = date(year, month, 1 if day is None else day)
        except ValueError:
            return None
        if not self._is_likely(year):
            return None
        if day is None:
            return self._first(spellings.of_month(when))
        # "Tomorrow" is not meant in "the day after tomorrow".
        longer = list(self._places(spellings.of_other_days(when, self._today)))
        after = (self._words[end : end + n] for _, end in self._places([str(day)]) for n in (1, 2))
        endings = {" ".join(words) for words in after if all(map(_ENDING.fullmatch, words))}
        for first, end in self._places(spellings.of_day(when, self._today, endings)):
            near = self._words[max(0, first - 2) : end + 2]
            other_year = any(_YEAR.fullmatch(word) and int(word) != year for word in near)
            if not other_year and not any(a <= first and end <= b for a, b in longer):
                return self._span(first, end)
        return None

    def _is_likely(self, year: int) -> bool:
        return -_YEARS_BACK <= year - self._today.year <= _YEARS_AHEAD

    def _first(self, phrases: Iterable[str]) -> Span | None:
        return next((self._span(*place) for place in self._places(phrases)), None)

    def _places(self, phrases: Iterable[str]) -> Iterator[tuple[int, int]]:
        """Where each phrase stands: the number of its first word, and of the one after its last."""
        for words in filter(None, dict.fromkeys(map(_words, phrases))):
            needle, at = f" {' '.join(words)} ", -1
            for _ in range(_MOST_MATCHES):
                if (at := self._line.find(needle, at + 1)) < 0:
                    break
                first = bisect_left(self._starts, at)
                yield first, first + len(words)

    def _span(self, first: int, end: int) -> Span:
        return [self._matches[first].start(), self._matches[end - 1].end()]


def _change(new: Any, old: Any) -> Any:
    """Of a list, the entries that came or went."""
    if not (isinstance(new, list) and isinstance(old, list)):
        return new
    return [entry for entry in new if entry not in old] + [e for e in old if e not in new]


def _leaves(value: Any, shape: Data) -> Iterator[tuple[Any, Data]]:
    if isinstance(value, list):
        for entry in value:
            yield from _leaves(entry, shape["items"])
    elif isinstance(value, dict):
        for name, inner in shape.get("fields", {}).items():
            if value.get(name) is not None:
                yield from _leaves(value[name], inner)
    else:
        yield value, shape


def _is_number(value: Any) -> bool:
    return json_type(value) == "number"


def _words(phrase: str) -> tuple[str, ...]:
    return tuple(_fold(word) for word in _WORD.findall(phrase))


def _fold(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(c for c in letters if not (unicodedata.combining(c) or c.isspace()))
