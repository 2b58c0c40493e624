"""A graph's values, which may be anything, as JSON values and as words."""

import dataclasses
import hashlib
import math
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from itertools import islice, takewhile
from typing import Any

from pydantic import BaseModel

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 60


def to_json(value: Any) -> Any:
    """Never fails, and gives the same result in every process, so that it can be hashed."""
    match value:
        case Enum():
            return to_json(value.value)
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else str(value)
        case Mapping():
            return {str(key): to_json(entry) for key, entry in value.items()}
        case list() | tuple() | deque():
            return [to_json(entry) for entry in value]
        case set() | frozenset():
            return sorted(map(to_json, value), key=repr)
        case bytes() | bytearray():
            return f"{len(value):,} bytes (SHA-256 {hashlib.sha256(value).hexdigest()[:16]})"
        case date() | time():
            return value.isoformat()
        case BaseModel():
            return to_json(dict(value))
        case _ if dataclasses.is_dataclass(value):
            return {f.name: to_json(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return str(value)


def bounded(value: Any) -> tuple[Any, bool]:
    """A JSON value cut to a size that can be stored and shown, and whether it was cut."""
    # Most values are small, and their repr tells so much sooner than a walk does.
    if (
        len(text := repr(value)) < MAX_CHARACTERS // 10
        and text.count("{") + text.count("[") < MAX_DEPTH
    ):
        return value, False
    room, cut = MAX_CHARACTERS, False

    def fit(part: Any, depth: int) -> Any:
        nonlocal room, cut
        room -= 10
        if isinstance(part, str):
            keep = max(min(room, MAX_CHARACTERS // 2), 200)
            room, cut = room - min(len(part), keep), cut or len(part) > keep
            return part if len(part) <= keep else part[:keep] + "…"
        if not isinstance(part, dict | list):
            return part
        if depth >= MAX_DEPTH:
            cut = True
            return "…"
        # A few entries are always kept, so that a request's other keys outlast one huge value.
        entries = enumerate(part.items() if isinstance(part, dict) else part)
        kept = (e for _, e in takewhile(lambda e: room > 0 or (depth < 4 and e[0] < 8), entries))
        if isinstance(part, dict):
            fitted: Any = {fit(key, depth): fit(entry, depth + 1) for key, entry in kept}
        else:
            fitted = [fit(entry, depth + 1) for entry in kept]
        cut = cut or len(fitted) < len(part)
        return fitted

    return fit(value, 0), cut


def words_in(value: Any) -> Iterator[str]:
    """The text and numbers in a JSON value, in order."""
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from words_in(entry)
    elif value is not None and not isinstance(value, bool) and value != "":
        yield str(value)


def gist(value: Any) -> str:
    """A few words that tell a JSON value from others of its kind."""
    if not isinstance(value, dict):
        return one_line(", ".join(islice(words_in(value), 5)))
    said = ((key, gist(entry)) for key, entry in value.items() if not isinstance(entry, dict))
    return one_line(" · ".join(islice((f"{humanize(k)}: {text}" for k, text in said if text), 3)))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def humanize(name: str) -> str:
    """Turns "send_invoice" into "Send invoice"."""
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]
