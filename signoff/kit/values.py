"""Plain values: making them JSON, reading them from words, and merging changes to them."""

import math
import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from signoff.domain import rows
from signoff.kit.hooks import Data
from signoff.kit.parsing.language import fold, languages, look_up, patterns

_DEEPEST = 60
_LARGEST = 2**63  # A checkpoint cannot hold a larger integer.
_AMOUNT = re.compile(r"[$€£¥₽₹]?\s?([-+]?\d[\d., ]{0,17})\s?[$€£¥₽₹]?")
_GROUPING_SPACE = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
_QUOTED = re.compile(r"""["“«「]([^"“”«»「」]*+)["”»」]|'([^']*+)'""")


def to_json(value: Any) -> Any:
    """`value` as JSON values, with amounts as numbers where Pydantic would make them text."""
    if isinstance(value, BaseModel):
        return {name: to_json(getattr(value, name)) for name in type(value).model_fields}
    if isinstance(value, Mapping):
        return {str(to_json(key)): to_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(entry) for entry in value]
    if isinstance(value, set | frozenset):
        return sorted((to_json(entry) for entry in value), key=str)
    if isinstance(value, Decimal):
        is_whole = value.is_finite() and abs(value) < _LARGEST and value == int(value)
        if is_whole:
            return int(value)
        # One with more digits than a float holds stays exact, as text.
        is_rounded = value.is_finite() and Decimal(repr(float(value))) != value
        return str(value) if is_rounded else float(value)
    return to_jsonable_python(value)


def is_json(value: Any, depth: int = 0) -> bool:
    if depth > _DEEPEST:
        return False
    if isinstance(value, dict):
        return all(isinstance(k, str) and is_json(v, depth + 1) for k, v in value.items())
    if isinstance(value, list):
        return all(is_json(entry, depth + 1) for entry in value)
    if isinstance(value, float):
        return math.isfinite(value)
    return abs(value) < _LARGEST if isinstance(value, int) else isinstance(value, str | None)


def is_blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def plain(value: Any) -> str:
    """A value as it is compared with typed words: without case, accents or extra space."""
    return " ".join(fold(str(value)).lower().split())


def parse(words: str, shape: Mapping[str, Any]) -> Any:
    """The value of that shape that `words` spell out, or None if they spell out none."""
    words = words.strip()
    kind = shape.get("type", "string")
    if kind == "array":
        entries = [parse(entry, shape.get("items", {})) for entry in _entries(words)]
        return None if None in entries else entries or None
    if quoted := _QUOTED.fullmatch(words):
        words = (quoted[1] or quoted[2] or "").strip()
    if "enum" in shape:
        return next((one for one in shape["enum"] if plain(one) == plain(words)), None)
    if kind == "boolean":
        return look_up("booleans", words)
    if kind in ("integer", "number"):
        return _number(words)
    if shape.get("format") == "uri" and len(words.split()) > 1:
        return None
    return words or None if kind == "string" else None


def _entries(words: str) -> list[str]:
    for joint in patterns("list_joint"):
        words = joint.sub("\n", words)
    return [entry for entry in words.splitlines() if entry.strip()]


def _number(words: str) -> Any:
    from babel.numbers import NumberFormatError, parse_decimal

    if not (amount := _AMOUNT.fullmatch(fold(words))):
        return look_up("count", words)
    digits = _GROUPING_SPACE.sub("", amount[1].strip())
    if " " in digits:
        return None
    for language in languages():
        try:
            # Strict, or "29,99" would be 2999 in English.
            return to_json(parse_decimal(digits, locale=language.code, strict=True))
        except NumberFormatError:
            continue
    return None


def rebase(data: Data, old: Data, new: Data, editable: Collection[str]) -> Data:
    """`new`, with whatever `data` changes in `old`. Lists gain and lose single entries."""
    return {
        name: _carry(value, old.get(name), new.get(name))
        if name in editable
        else new.get(name, value)
        for name, value in data.items()
    }


def _carry(ours: Any, old: Any, new: Any) -> Any:
    if ours == old or (is_blank(ours) and is_blank(old)):
        return new
    if not isinstance(ours, list) or not isinstance(new, list):
        return ours
    old = old or []
    if old == new:
        return ours
    if all(map(rows.are_records, (ours, old, new))):
        return _carry_rows(ours, old, new)
    kept = [entry for entry in new if entry in ours or entry not in old]
    return kept + [entry for entry in ours if entry not in old and entry not in kept]


def _carry_rows(ours: list[Data], old: list[Data], new: list[Data]) -> list[Data]:
    """Cell by cell. Our order stays, and a row that only `new` has comes last."""
    ours_from, new_from = rows.origins(old, ours), rows.origins(old, new)
    theirs = {was: new[now] for now, was in new_from.items()}
    merged = []
    for index, row in enumerate(ours):
        was = ours_from.get(index)
        if was in theirs:
            keys = {**row, **theirs[was]}
            merged.append(
                {k: _carry(*(r.get(k) for r in (row, old[was], theirs[was]))) for k in keys}
            )
        elif was is None or row != old[was]:  # One that they removed stays only if we changed it.
            merged.append(row)
    added = (row for index, row in enumerate(new) if index not in new_from)
    return merged + [row for row in added if row not in merged]
