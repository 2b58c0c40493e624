"""The ways in which a number, a date or a code is written in the kit's languages."""

import math
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from typing import Any

from signoff.kit.parsing.language import languages

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)


def of_number(value: float) -> Iterator[str]:
    from babel.numbers import format_compact_decimal, format_decimal

    cents = [f"{value:.2f}"] if round(value, 2) == value else []
    for digits in (str(value).removesuffix(".0"), *cents):
        yield from (digits, digits.replace(".", ","))
    for language in languages():
        code = language.code
        yield format_decimal(value, locale=code, decimal_quantization=False)
        yield format_decimal(value, "#,##0.00", locale=code, decimal_quantization=False)
        yield from (word for word, means in language.words("count").items() if means == value)
        if 1000 <= value < 1e12:
            yield format_compact_decimal(value, locale=code, fraction_digits=6)
            yield format_compact_decimal(value, format_type="long", locale=code, fraction_digits=6)


@cache
def scales() -> frozenset[str]:
    """Short forms that end in a word for thousands or millions: "5K", "5 тысяч", "5万"."""
    amounts = (spelling for value in (5e3, 5e4, 5e6) for spelling in of_number(value))
    return frozenset(amount for amount in amounts if amount[0] == "5" and not amount[-1].isdigit())


def is_country(code: str) -> bool:
    from babel import Locale

    return code.isalpha() and code in Locale("en").territories


def of_code(code: str) -> Iterator[str]:
    """The names of the country or currency that has this code, if one has."""
    from babel import Locale
    from babel.numbers import get_currency_name, get_currency_symbol

    for language in languages():
        locale = Locale(language.code)
        if is_country(code):
            yield locale.territories.get(code, "")
        if code in locale.currencies:
            yield get_currency_symbol(code, locale)
            yield from (get_currency_name(code, count, locale) for count in (1, 2, 5))


def of_month(day: date) -> Iterator[str]:
    year = day.year
    for month in (day.month, f"{day:%m}"):
        yield from (f"{year}-{month}", f"{year}.{month}", f"{month}/{year}", f"{month}.{year}")
    for language in languages():
        yield from _formatted(day, language.code, "yMMMM")
        yield from (f"{name} {year}" for name in _month_names(language.code, day))


def of_day(day: date, today: date, endings: set[str]) -> Iterator[str]:
    """`endings` may follow the day's number, as in "15th of March"."""
    from babel.dates import format_date, format_timedelta

    yield from (day.isoformat(), f"{day:%d.%m.%Y}", f"{day:%d/%m/%Y}", f"{day:%m/%d/%Y}")
    ahead = (day - today).days
    # With no year given, it can only be the last such day or the next.
    year = "" if abs(ahead) <= 366 else f" {day.year}"
    for language in languages():
        code = language.code
        yield from _formatted(day, code, "yMMMMd", "yMd", *([] if year else ["MMMMd"]))
        for month in _month_names(code, day):
            for number in (f"{day.day} {ending}" for ending in {"", *endings}):
                yield from (f"{number} {month}{year}", f"{month} {number}{year}")
        yield from _relative(code, ahead)
        if abs(ahead) <= 7:  # Full names only: "sat" and "mar" are words.
            yield format_date(day, "EEEE", code)
        if ahead:
            yield format_timedelta(timedelta(ahead), "day", math.inf, True, locale=code)
        if ahead and ahead % 7 == 0:
            yield format_timedelta(timedelta(ahead), "week", math.inf, True, locale=code)


def of_other_days(day: date, today: date) -> Iterator[str]:
    """The words for the days around today, other than `day`."""
    for language in languages():
        for ahead in set(range(-3, 4)) - {(day - today).days}:
            yield from _relative(language.code, ahead)


def _formatted(day: date, code: str, *skeletons: str) -> list[str]:
    from babel.dates import format_skeleton

    return [format_skeleton(skeleton, day, locale=code) for skeleton in skeletons]


def _month_names(code: str, day: date) -> list[str]:
    return list(_calendar(code).get(_MONTHS[day.month - 1], []))


def _relative(code: str, ahead: int) -> list[str]:
    key = f"in {ahead} day" if ahead > 0 else f"{-ahead} day ago"
    return list(_calendar(code).get("relative-type", {}).get(key, []))


@cache
def _calendar(code: str) -> dict[str, Any]:
    """dateparser's word lists, which have the inflected and the short names too."""
    from dateparser.languages.loader import default_loader

    return dict(default_loader.get_locale(code).info)
