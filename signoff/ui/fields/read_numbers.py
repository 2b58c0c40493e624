"""A typed number, as its writer means it.

Numbers have text boxes, because a browser's number box drops a comma: "29,99" becomes 2999.
"""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal

import streamlit as st
from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from signoff.errors import InvalidAnswer

PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
MAX_LENGTH = 1000
_COMMA = re.compile(r"[+-]?\d*,\d+", re.ASCII)
# Thousands, also in India's pairs. The decimal mark is not the one that groups them.
_GROUPED = re.compile(
    r"([+-]?[1-9]\d{0,2}([,. '’])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?", re.ASCII
)
_EITHER = re.compile(r"([+-]?[1-9]\d{0,2})([.,])(\d{3})", re.ASCII)


def numeral(typed: str, shown: object = None) -> str:
    """In digits, with a point and no groups. `shown` is the value that the box began with."""
    said = unicodedata.normalize("NFKC", typed[: MAX_LENGTH + 1]).strip().replace("\u2212", "-")
    if either := _EITHER.fullmatch(said):
        whole, mark, rest = either.groups()
        # Boxes show a point, so it is in doubt only to someone who groups thousands with one.
        if mark == "," or (_writes_decimal_commas() and not _EITHER.fullmatch(str(shown))):
            raise InvalidAnswer(f"Type {whole}{rest} or {whole}.{rest}0: “{said}” could be either.")
    if len(said) <= MAX_LENGTH:
        if PLAIN.fullmatch(said):
            return said
        if _COMMA.fullmatch(said):
            return said.replace(",", ".")
        if grouped := _GROUPED.fullmatch(said):
            whole, mark, rest = grouped.groups()
            return whole.replace(mark, "") + (f".{rest}" if rest else "")
    raise InvalidAnswer("Type a number in digits, such as 19.90.")


def number(typed: str, shown: object = None, *, prefer_whole: bool) -> int | float:
    """6.5 is sent as it is where a whole number is wanted, perhaps to be refused, and never cut."""
    exact = Decimal(numeral(typed, shown))
    if prefer_whole and exact == exact.to_integral_value():
        return int(exact)
    if Decimal(repr(float(exact))) != exact:
        raise InvalidAnswer("This field cannot keep so many digits, and would round them.")
    return float(exact)


def looks_like_one(typed: str, wanted: str) -> bool:
    """For a box that takes text too. `wanted` is "integer" or "number". "007" is a code."""
    rest = r"\d*" if wanted == "integer" else r"(?:[\s'’.,]?\d)*"
    return bool(re.fullmatch(rf"[-\u2212]?(?!0\d)\d{rest}", typed.strip()))


def _writes_decimal_commas() -> bool:
    with suppress(ValueError, UnknownLocaleError):
        return get_decimal_symbol(Locale.parse(st.context.locale or "en", sep="-")) == ","
    return False
