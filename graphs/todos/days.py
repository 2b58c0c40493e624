"""The day that a matched phrase stands for. A language's patterns name the phrase's parts:

| group | holds |
| --- | --- |
| `days`, `holiday` | a key of `words.day_word` or `words.holiday` |
| `count`, `unit`, `more_days`, `back` | a length of time, and whether it runs backwards |
| `weekday`, `day`, `month`, `year`, `short_year` | a name or a number |
| `weeks`, `months`, `years` | a key of `words.step`, such as "next" |
| `nth`, `final` | which weekday of a month; `final` alone is its last day |
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Any

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekday
from rapidfuzz.distance import Prefix

from signoff.kit import Language

from .text import fold


@dataclass(frozen=True)
class Phrase:
    language: Language
    parts: dict[str, str]

    @classmethod
    def of(cls, language: Language, match: re.Match[str]) -> "Phrase":
        found = match.groupdict().items()
        return cls(language, {name: " ".join(text.lower().split()) for name, text in found if text})

    def day(self, today: date, *, past: bool) -> date | None:
        """The nearest day that fits from today on, or up to today if `past`."""
        if "days" in self.parts:
            return today + timedelta(self._meaning("day_word", "days"))
        if self.parts.keys() & {"day", "nth", "final", "holiday"}:
            fitting = list(self._on_calendar(today))
            if self.parts.keys() & {"year", "short_year", "years", "months"}:
                return fitting[0] if fitting else None
            if past:
                return max((day for day in fitting if day <= today), default=None)
            return min((day for day in fitting if day >= today), default=None)
        if "weekday" in self.parts:
            return self._in_week(today, past)
        return today + self.length()

    def length(self) -> relativedelta:
        size, unit = self._meaning("unit", "unit").split()
        count = int(size) * (self._number("count") or 1)
        length = relativedelta(months=count) if unit == "months" else relativedelta(days=count)
        length += relativedelta(days=self._number("more_days"))
        return -length if "back" in self.parts else length

    def _in_week(self, today: date, past: bool) -> date:
        ahead = self._weekday() - today.weekday()
        if "unit" in self.parts:
            then = today + self.length()
            return then + timedelta(self._weekday() - then.weekday())
        if "weeks" in self.parts:
            weeks = self._meaning("step", "weeks")
            # On a Saturday, "this Monday" is the one to come.
            return today + timedelta(ahead + 7 * weeks if weeks or past else ahead % 7)
        return today - timedelta(-ahead % 7) if past else today + timedelta(ahead % 7 or 7)

    def _on_calendar(self, today: date) -> Iterator[date]:
        for first in self._months(today):
            # Not every month has a 31st, nor every year a 29 February.
            with suppress(ValueError):
                yield self._in_month(first)

    def _in_month(self, first: date) -> date:
        if "holiday" in self.parts:
            when = self._meaning("holiday", "holiday")
            is_easter = when == "easter"
            return easter(first.year) if is_easter else date.fromisoformat(f"{first.year}-{when}")
        if "final" in self.parts:
            last = weekday(self._weekday(), -1) if "weekday" in self.parts else None
            return first + relativedelta(day=31, weekday=last)
        if "nth" in self.parts:
            day = first + relativedelta(weekday=weekday(self._weekday(), self._number("nth")))
            return first.replace(day=(day - first).days + 1)
        day = first.replace(day=self._number("day"))
        is_open = "weekday" in self.parts and not self.parts.keys() & {"month", "months"}
        if is_open and day.weekday() != self._weekday():
            raise ValueError("It falls on another weekday in this month.")
        return day

    def _months(self, today: date) -> list[date]:
        """The first day of each month that may be meant."""
        this = today.replace(day=1)
        if "months" in self.parts:
            return [this + relativedelta(months=self._meaning("step", "months"))]
        if not self.parts.keys() & {"month", "holiday"}:
            return [this + relativedelta(months=step) for step in range(-11, 12)]
        month = self._named("month") if "month" in self.parts else 1
        years = self._years(today)
        return [date(year, month, 1) for year in years if 1 <= month <= 12 and 1900 < year < 2200]

    def _years(self, today: date) -> list[int]:
        if "years" in self.parts:
            return [today.year + self._meaning("step", "years")]
        if year := self._number("year") or self._number("short_year"):
            return [year + 2000 if year < 100 else year]
        return list(range(today.year - 4, today.year + 5))

    def _weekday(self) -> int:
        special: int | None = self.language.words("weekday_number").get(self.parts["weekday"])
        return (special or self._named("weekday")) - 1

    def _named(self, part: str) -> int:
        """A month or weekday, counted from 1. Its ending may differ from the calendar's."""
        word = self.parts[part]
        if word.isdecimal() or set(word) <= self.language.words("number").keys():
            return self._number(part)
        names = _names(self.language.code, part)
        return names[max(names, key=lambda name: Prefix.similarity(name, word))]

    def _number(self, part: str) -> int:
        words = self.parts.get(part, "")
        if digits := re.match(r"\d+", words):
            return int(digits[0])
        table = self.language.words("number")
        stems = re.findall("|".join(sorted(table, key=len, reverse=True)), words)
        values: list[int] = [table[stem] for stem in stems]
        if len(values) > 1 and max(values) < 10:
            return int("".join(map(str, values)))  # Digit by digit, as in 二〇二六.
        total = 0
        for value in values:
            total = total * value if 0 < total < value else total + value
        return total

    def _meaning(self, table: str, part: str) -> Any:
        meanings = self.language.words(table)
        return meanings[max(filter(self.parts[part].startswith, meanings), key=len)]


@cache
def _names(locale: str, part: str) -> dict[str, int]:
    from babel import Locale

    calendar = Locale.parse(locale)
    forms, first = (calendar.months, 0) if part == "month" else (calendar.days, 1)
    return {
        fold(name.lower()): number + first
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in forms[context][width].items()
    }
