"""Labels, numbers and dates as invoices print them."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from babel.dates import get_month_names
from babel.numbers import NumberFormatError, parse_decimal

_WORDS = tomllib.loads(Path(__file__).with_name("labels.toml").read_text("utf-8"))
LABELS = {name: f"(?:{'|'.join(words)})".replace(" ", " *+") for name, words in _WORDS.items()}
_SIGNED = r"(?<![\w.,/-])(?:(?P<minus>[-−])|(?P<bracket>\())?(?:[$€£¥₹] ?)?(?P<inner>[-−])?"
_END = r"(?![.,/]?\d|-| ?%)(?(bracket)\))"
# "1 200,00" may be one number or two, so both are offered.
_NUMBERS = [
    re.compile(rf"(?=(?P<all>{_SIGNED}(?P<digits>{digits}){_END}))")
    for digits in (r"\d{1,3}(?:[ '’]\d{3}){1,4}(?:[.,]\d{1,6})?", r"\d(?:[\d.,]{0,18}\d)?")
]
DATE = (
    r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}"
    r"|\d\d?(?:st|nd|rd|th|er)?[. -]{1,2}[^\W\d]{3,9}[., -]{1,2}\d{4}"
    r"|[^\W\d]{3,9}\.? \d\d?(?:st|nd|rd|th)? ?,? ?\d{4}"
)


class Found(NamedTuple):
    value: Any
    start: int
    end: int


def agreed(candidates: Iterable[Found]) -> Found | None:
    """The first, unless another differs from it."""
    found = list(candidates)
    return found[0] if len({one.value for one in found}) == 1 else None


def numbers(line: re.Match[str], locale: str) -> Iterator[Found]:
    """Each number of a line that is well formed in the locale. Some overlap."""
    for match in (m for pattern in _NUMBERS for m in pattern.finditer(line.string, *line.span())):
        start, digits = match.start(), re.sub("[ '’]", "", match["digits"])
        if re.search(r"(?:[$€£¥₹] ?|[(−])\Z", line.string[max(start - 2, 0) : start]):
            continue  # It was found with its sign.
        with suppress(NumberFormatError):
            value = parse_decimal(digits, locale=locale, strict=True)
            is_negative = match["minus"] or match["bracket"] or match["inner"]
            yield Found(-value if is_negative else value, *match.span("all"))


def day(words: str) -> date | None:
    """None unless the words can mean only one day, which 03/04/2027 cannot."""
    if not re.fullmatch(DATE, words, re.IGNORECASE):
        return None
    parts = [int(part) for part in re.findall(r"\d+", words)]
    if name := re.search(r"[^\W\d]{3,}", words):
        orders = [(parts[1], _months().get(name[0].lower(), 0), parts[0])]
    elif parts[0] > 31:
        orders = [(parts[0], parts[1], parts[2])]
    else:  # Whoever writes dots puts the day first.
        orders = [(parts[2], parts[1], parts[0])]
        orders += [] if "." in words else [(parts[2], parts[0], parts[1])]
    days = set()
    for order in orders:
        with suppress(ValueError):
            days.add(date(*order))
    return days.pop() if len(days) == 1 else None


@cache
def _months() -> dict[str, int]:
    return {
        name.lower().rstrip("."): month
        for locale in ("en", "fr", "de", "nl")
        for names in (get_month_names(locale=locale), get_month_names("abbreviated", locale=locale))
        for month, name in names.items()
    }
