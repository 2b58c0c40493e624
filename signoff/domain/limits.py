"""What the desk accepts from outside. The limits lie well above real use."""

import math
from collections.abc import Mapping
from typing import Any

from signoff.errors import InvalidInput

COUNT_LIMIT = 1000
"""Lists are counted to just past this, or a page's cost would grow with the inbox."""
MAX_TEXT = 200_000
MAX_NAME = 200
MAX_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_DELAY = 30 * 24 * 3600

Fault = type[InvalidInput]


def check_text(text: Any, what: str, limit: int = MAX_TEXT, fault: Fault = InvalidInput) -> str:
    """Returns `text` if it is text that is not blank, fits `limit` and can be stored."""
    if not isinstance(text, str):
        raise fault(f"{what} must be text, not {type(text).__name__}.")
    if len(text) > limit:
        raise fault(f"{what} has {len(text):,} characters, and the limit is {limit:,}.")
    if not text.strip():
        raise fault(f"{what} is empty.")
    _size(text, what, fault)
    return text


def check_name(name: Any, what: str) -> str:
    if "\0" in check_text(name, what, MAX_NAME):
        raise InvalidInput(f"{what} must not contain a NUL character.")
    return str(name)


def check_page(search: str | None, limit: int = 0, offset: int = 0) -> None:
    if search is not None and (not isinstance(search, str) or search.strip()):
        check_name(search, "The search")
    if not all(isinstance(number, int) and 0 <= number < 2**31 for number in (limit, offset)):
        raise InvalidInput("The limit and the offset must be whole numbers, 0 or more.")


def check_json(value: Any, what: str, fault: Fault = InvalidInput) -> Any:
    """Returns a copy of `value` if it is a JSON value within the limits. Stops at a fault."""
    room = MAX_BYTES

    def copy(part: Any, depth: int) -> Any:
        nonlocal room
        room -= 1 + (_size(part[: room + 1], what, fault) if isinstance(part, str) else 0)
        if room < 0:
            raise fault(f"{what} is larger than the limit of 1 MB.")
        if isinstance(part, Mapping | list | tuple):
            if depth >= MAX_DEPTH:
                raise fault(f"{what} is nested deeper than the limit of {MAX_DEPTH} levels.")
            if not isinstance(part, Mapping):
                return [copy(entry, depth + 1) for entry in part]
            if not all(isinstance(key, str) for key in part):
                raise fault(f"{what} has a key that is not text.")
            return {copy(key, depth): copy(entry, depth + 1) for key, entry in part.items()}
        if isinstance(part, int | float):
            # Checkpoints hold 64-bit integers, and JSON has no NaN or infinity.
            if not (-(2**63) <= part < 2**64 if isinstance(part, int) else math.isfinite(part)):
                raise fault(f"{what} holds a number that is too large or not finite.")
            room -= len(repr(part))
        elif not isinstance(part, str | None):
            raise fault(f"{what} must hold JSON values only, not {type(part).__name__}.")
        return part

    return copy(value, 0)


def _size(text: str, what: str, fault: Fault) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise fault(f"{what} is not valid Unicode text.") from None
