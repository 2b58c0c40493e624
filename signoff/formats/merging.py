"""Applies a reviewer's changes, which are JSON values, to the graph's own value.

Whatever they left alone is the graph's own object, and whatever they changed keeps its type.
"""

import copy
import dataclasses
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal, InvalidOperation
from enum import Enum
from typing import Any, Literal, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from signoff.domain import rows, type_hints
from signoff.domain.json_values import Display, is_same, to_json
from signoff.domain.words import one_line
from signoff.errors import InvalidAnswer

_CELL_TYPES = (Decimal, float, date, time, UUID, Enum, dict, list, tuple)


def merge(real: Any, new: Any, name: str, hint: Any = Any) -> Any:
    """`new` is what `real` should look like as JSON. `name` is for the error, if it cannot.

    A blank has no type to keep, so it takes the one that `hint` declares for it.
    """
    if is_same(to_json(real), new):
        return real
    if new is None:
        return None
    if _is_blank(real) and hint is not Any and (declared := type_hints.adapter(hint)):
        try:
            return declared.validate_python(new)
        except ValidationError:
            raise InvalidAnswer(f"The new {one_line(name, 60)} does not fit its type.") from None
    if real is None:
        return new
    try:
        return _changed(real, new, name, hint)
    except InvalidAnswer:
        raise
    except (ValueError, TypeError, InvalidOperation, PydanticUserError):
        said = f"The new {one_line(name, 60)} does not fit its type, {type(real).__name__}."
        raise InvalidAnswer(said) from None


def with_exact_values(answer: Any, at: Sequence[Any], payload: Any, shown_at: Sequence[Any]) -> Any:
    """The answer, in whose part `at` each text that stands for another type has that type again.

    Its mappings and lists stay plain ones, since the node was written to get JSON.
    """
    if at:
        is_there = isinstance(answer, dict) and at[0] in answer
        if not is_there:
            return answer
        return answer | {at[0]: with_exact_values(answer[at[0]], at[1:], payload, shown_at)}
    for key in shown_at:
        payload = _members(payload).get(key)
    if isinstance(answer, dict):
        members = _members(payload)
        return {k: with_exact_values(v, (), members.get(k), ()) for k, v in answer.items()}
    if isinstance(answer, list) and isinstance(payload, list | tuple):
        return [with_exact_values(new, (), old, ()) for old, new in _typed(payload, answer)]
    is_copy = isinstance(to_json(payload), Display) and isinstance(answer, str | int | float)
    return merge(payload, answer, "value") if is_copy else answer


def part_of(value: Any, path: Sequence[Any]) -> Any:
    """The one value at `path`, or `...`. It reads objects' fields too, and takes "0" for 0."""
    for step in map(str, path):
        if isinstance(value, list | tuple | deque):
            value = dict(enumerate(value))
        if (value := _members(value).get(step, ...)) is ...:
            break
    return value


def rebased(shown: Any, changed: Any, now: Any) -> Any:
    """`now` with the changes that were made to `shown`. All three are JSON values."""
    if is_same(shown, changed):
        return now
    if all(isinstance(each, dict) for each in (shown, changed, now)):
        added = {key: entry for key, entry in now.items() if key not in shown}
        return added | {
            key: rebased(shown[key], entry, now[key]) if key in shown and key in now else entry
            for key, entry in changed.items()
        }
    are_lists = all(isinstance(each, list) for each in (shown, changed, now))
    # Rows that have moved cannot be told by their positions.
    if are_lists and len(shown) == len(changed) == len(now):
        sources = (old for old, _ in _paired(shown, changed))
        if all(map(is_same, shown, sources)):
            return [*map(rebased, shown, changed, now)]
    return changed


def _members(real: Any) -> dict[str, Any]:
    if isinstance(real, Mapping):
        return {str(key): entry for key, entry in real.items()}
    if dataclasses.is_dataclass(real):
        return {each.name: getattr(real, each.name) for each in dataclasses.fields(real)}
    return dict(real) if isinstance(real, BaseModel) else {}


def _changed(real: Any, new: Any, name: str, hint: Any) -> Any:
    if isinstance(real, Mapping):
        return _mapping(real, new, hint) if isinstance(new, dict) else new
    if isinstance(real, list | tuple | deque | set | frozenset):
        return _collection(real, new, name, hint) if isinstance(new, list) else new
    if isinstance(real, BaseModel) or dataclasses.is_dataclass(real):
        return _object(real, new)
    if isinstance(real, bytes | bytearray):
        raise InvalidAnswer(f"{one_line(name, 60)} holds bytes, which cannot be changed here.")
    if isinstance(real, Decimal):
        # A float cannot say more than that it is this very number.
        return real if isinstance(new, float) and float(real) == new else _decimal(new)
    if type(real) is float and type(new) is int:
        return float(new)
    if type(real) in (str, int, float, bool):
        return new
    return TypeAdapter(type(real)).validate_python(new)


def _decimal(new: Any) -> Decimal:
    if not (number := Decimal(str(new))).is_finite():
        raise ValueError
    return number


def _mapping(real: Mapping[Any, Any], new: dict[str, Any], hint: Any) -> Any:
    keys = {str(key): key for key in real}
    kinds = {type(key) for key in real}

    def key_for(text: str) -> Any:
        if text in keys or len(kinds) != 1 or kinds == {str}:
            return keys.get(text, text)
        return TypeAdapter(next(iter(kinds))).validate_python(text)

    merged = {
        key_for(text): merge(
            real.get(keys.get(text, text)), entry, text, type_hints.of_part(hint, text)
        )
        for text, entry in new.items()
    }
    if type(real) is dict or not isinstance(real, dict):
        return merged
    same_kind = copy.copy(real)  # Such as a defaultdict, which keeps its factory.
    same_kind.clear()
    same_kind.update(merged)
    return same_kind


def _collection(real: Any, new: list[Any], name: str, hint: Any) -> Any:
    old = list(real)
    merged = []
    for n, (source, entry) in enumerate(_typed(old, new)):
        declared = type_hints.of_part(hint, n)
        # Among records of several kinds, only the declaration says which an added one is.
        if declared is not Any and _is_other_kind(source, entry):
            source = None
        merged.append(merge(source, entry, name, declared))
    if isinstance(real, deque):
        return deque(merged, real.maxlen)
    return real._make(merged) if hasattr(real, "_make") else type(real)(merged)


def _is_other_kind(source: Any, new: Any) -> bool:
    """Whether `new` has other fields than the object, or a tag that its class does not allow."""
    if isinstance(source, Mapping) or not isinstance(new, dict):
        return False
    if (members := _members(source)).keys() != new.keys():
        return True
    changed = (key for key in new if new[key] != to_json(members[key]))
    hints = ((key, type_hints.of_part(type(source), key)) for key in changed)
    return any(get_origin(h) is Literal and new[k] not in to_json(get_args(h)) for k, h in hints)


def _typed(old: Sequence[Any], new: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Each new entry with a value whose types it should have."""
    return [(_with_column_types(source, entry, old), entry) for source, entry in _paired(old, new)]


def _paired(old: Sequence[Any], new: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Each new entry with the old one that it was made from, wherever it has moved to."""
    shown = [to_json(entry) for entry in old]
    sources = {n: n for n, pair in enumerate(zip(shown, new, strict=False)) if is_same(*pair)}
    unused: dict[str, deque[int]] = {}
    for n in range(len(old)):
        if n not in sources:
            unused.setdefault(repr(shown[n]), deque()).append(n)
    for n, entry in enumerate(new):
        if n not in sources and unused.get(repr(entry)):
            sources[n] = unused[repr(entry)].popleft()
    if rows.are_records(shown) and rows.are_records(new):
        taken = set(sources.values())
        origins = rows.origins(shown, new).items()
        sources |= {n: k for n, k in origins if n not in sources and k not in taken}
    left = sorted(set(range(len(old))) - set(sources.values()))
    for n, entry in enumerate(new):
        if n not in sources and old:  # An added entry takes its types from the one most like it.
            ranked = ((_in_common(shown[k], entry), k == n, k) for k in left or range(len(old)))
            sources[n] = max(ranked)[2]
            left = [k for k in left if k != sources[n]]
    return [(old[sources[n]] if old else None, entry) for n, entry in enumerate(new)]


def _with_column_types(source: Any, new: Any, others: Sequence[Any]) -> Any:
    """A blank cell has no type to keep, so one that is filled in takes that of its column."""
    if type(source) is not dict or not isinstance(new, dict):
        return source
    examples = {}
    for key in (key for key in new if _is_blank(source.get(key)) and not _is_blank(new[key])):
        column = (each.get(key) for each in others if isinstance(each, dict))
        if isinstance(first := next((v for v in column if not _is_blank(v)), None), _CELL_TYPES):
            examples[key] = copy.copy(first)
    return source | examples if examples else source


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, list | dict | set | tuple) and not value)


def _in_common(one: Any, other: Any) -> int:
    if isinstance(one, dict) and isinstance(other, dict):
        return sum(is_same(value, other[key]) for key, value in one.items() if key in other)
    return int(is_same(one, other))


def _object(real: Any, new: Any) -> Any:
    shown = to_json(real)
    if not isinstance(new, dict) or new.keys() != shown.keys():
        return TypeAdapter(type(real)).validate_python(new)
    declares = Any if isinstance(real, BaseModel) else type(real)  # A model checks its own.
    changes = {
        name: merge(getattr(real, name), value, name, type_hints.of_part(declares, name))
        for name, value in new.items()
        if not is_same(shown[name], value)
    }
    if not isinstance(real, BaseModel):
        return dataclasses.replace(real, **changes)
    checked = type(real).model_validate(dict(real) | changes, by_name=True, by_alias=False)
    return real.model_copy(update={name: getattr(checked, name) for name in changes})
