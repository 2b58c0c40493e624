"""A graph's values, which may be anything, as JSON values and as words."""

import dataclasses
import hashlib
import math
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from itertools import islice
from typing import Any

from pydantic import BaseModel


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


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def humanize(name: str) -> str:
    """Turns "send_invoice" into "Send invoice"."""
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]
