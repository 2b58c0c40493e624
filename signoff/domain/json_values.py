"""A graph's values, which may be anything, as JSON values and as words."""

import dataclasses
import hashlib
import json
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from itertools import islice, takewhile
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel

from signoff.domain.words import humanize, one_line

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 60

Kind = Literal["decimal", "number", "date", "datetime", "time", "uuid", "bytes", "text", "object"]


class Display(str):
    """Text that stands for a value which JSON cannot hold. It is never sent back as that value."""

    kind: Kind
    type_name: str


def to_json(value: Any, decimal: Callable[[Decimal], Any] | None = None) -> Any:
    """Never fails, and gives the same result in every process, so that it can be hashed.

    A `Decimal` becomes its exact text, unless `decimal` converts it.
    """
    match value:
        case Enum():
            return to_json(value.value, decimal)
        case None | bool() | int() | str():
            return value
        case float():
            return float(value) if math.isfinite(value) else _display(value, "number", str(value))
        case Mapping():
            return {str(key): to_json(entry, decimal) for key, entry in value.items()}
        case list() | tuple() | deque():
            return [to_json(entry, decimal) for entry in value]
        case set() | frozenset():
            return sorted((to_json(entry, decimal) for entry in value), key=repr)
        case Decimal():
            return decimal(value) if decimal else _display(value, "decimal", str(value))
        case bytes() | bytearray():
            digest = hashlib.sha256(value).hexdigest()[:16]
            return _display(value, "bytes", f"{len(value):,} bytes (SHA-256 {digest})")
        case datetime():
            return _display(value, "datetime", value.isoformat())
        case date() | time():
            return _display(value, "date" if isinstance(value, date) else "time", value.isoformat())
        case BaseModel():
            return to_json(dict(value), decimal)
        case _ if dataclasses.is_dataclass(value):
            members = dataclasses.fields(value)
            return {each.name: to_json(getattr(value, each.name), decimal) for each in members}
        case UUID():
            return _display(value, "uuid", str(value))
    return _display(value, "text" if _has_words(value) else "object", str(value))


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def as_text(value: Any) -> str:
    """A text as it is, and any other JSON value in JSON."""
    return value if isinstance(value, str) else json_text(value)


def json_type(value: Any) -> str | None:
    """The JSON Schema type of a JSON value, with "number" for any number and None for null."""
    kinds = {bool: "boolean", int: "number", float: "number", str: "string", list: "array"}
    return None if value is None else kinds.get(type(value), "object")


def _display(value: Any, kind: Kind, text: str) -> Display:
    shown = Display(text)
    shown.kind, shown.type_name = kind, type(value).__name__
    return shown


def _has_words(value: Any) -> bool:
    """Whether it has a `__str__`, as a path does. The default one gives an address in memory."""
    return any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])


def kinds_in(shown: Any, path: str = "") -> dict[str, str]:
    """Of each `Display` in what `to_json` gave, by its dotted path without positions in lists."""
    if isinstance(shown, Display):
        return {path: shown.kind}
    found: dict[str, str] = {}
    if isinstance(shown, dict):
        for key, entry in shown.items():
            found |= kinds_in(entry, f"{path}.{key}" if path else key)
    elif isinstance(shown, list):
        for entry in shown:
            found |= kinds_in(entry, path)
    return found


def is_same(one: Any, other: Any) -> bool:
    """Of JSON values. To Python, True, 1 and 1.0 are equal."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(is_same(entry, other[key]) for key, entry in one.items())
    if isinstance(one, list):
        return all(map(is_same, one, other))
    return all(isinstance(one, kind) == isinstance(other, kind) for kind in (bool, float))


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


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with each of its texts changed. Keys stay as they are."""
    if isinstance(value, dict):
        return {key: map_texts(entry, change) for key, entry in value.items()}
    if isinstance(value, list):
        return [map_texts(entry, change) for entry in value]
    return change(value) if isinstance(value, str) else value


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
