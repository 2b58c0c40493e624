"""Python's operators on what is known of values. Only plain data is ever computed with."""

import ast
import inspect
import operator
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from types import FunctionType, MethodType
from typing import Any

from signoff.domain.yes_no import polarity
from signoff.node_analysis.interpreter.frames import Raised
from signoff.node_analysis.interpreter.notes import Effect, Notes, subscript
from signoff.node_analysis.interpreter.values import (
    CONTAINERS,
    SCALARS,
    Fields,
    Items,
    Known,
    Unknown,
    Value,
    constants_in,
    known,
    made_from,
    part,
    sources_of,
    truth_of,
)

MAX_ENTRIES = 200
ANY_KEY = ...
"""In a mapping that holds an answer for each of some unknown keys."""
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.Is: lambda one, other: type(one) is type(other) and one == other,
    ast.In: lambda one, other: one in other,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NEGATED = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}


def json_type(value: Any) -> str | None:
    kinds = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
    return "string" if isinstance(value, str) else kinds.get(type(value))


def plain(value: Value) -> Any:
    """The value as plain data, or `...` if not all of it is known."""
    if isinstance(value, Known):
        return value.value if _is_data(value.value) else ...
    if isinstance(value, Items) and value.is_complete:
        entries = tuple(map(plain, value.entries))
        return ... if ... in entries else entries
    if isinstance(value, Fields) and value.is_complete and value.kind is dict:
        members = {key: plain(entry) for key, entry in value.entries.items()}
        return ... if ... in members.values() else members
    return ...


def _is_data(value: Any) -> bool:
    if type(value) in CONTAINERS:
        entries = [*value, *value.values()] if type(value) is dict else value
        return len(value) <= MAX_ENTRIES and all(map(_is_data, entries))
    return type(value) in SCALARS or issubclass(type(value), Enum)


def computed(function: Callable[..., Any], *values: Value) -> Value:
    """`function` is Python's own, and has no effects."""
    data = [*map(plain, values)]
    if ... in data:
        return made_from(*values)
    try:
        return known(function(*data), sources_of(*values))
    except Exception as error:
        raise Raised(type(error)) from None


def test(notes: Notes, value: Value) -> bool | None:
    """Its truth, as a condition asks for it."""
    for use in notes.of(value):
        use.is_tested = True
    if (truth := truth_of(value)) is None and isinstance(value, Unknown):
        notes.lost |= value.sources
        if value.numbers and notes.is_answered:  # Such as a count of the votes in favour.
            notes.effects.add(Effect("test", "", constants_in(value)))
    notes.is_forked |= truth is None
    return notes.assumed if truth is None else truth


def negated(notes: Notes, value: Value) -> Value:
    truth = test(notes, value)
    return made_from(value) if truth is None else known(not truth, sources_of(value))


def compare(notes: Notes, kind: type, left: Value, right: Value) -> Value:
    if kind in _NEGATED:
        return negated(notes, compare(notes, _NEGATED[kind], left, right))
    left, right = _as_shown(notes, left, right), _as_shown(notes, right, left)
    if kind is ast.In:
        return _contains(notes, left, right)
    for one, other in ((left, right), (right, left)):
        if kind not in (ast.Eq, ast.Is):
            notes.treat_as(one, "number")
        elif not other.sources:
            note_compared(notes, one, plain(other))
    if isinstance(left, Known) and isinstance(right, Known) and callable(right.value):
        return known(left.value is right.value, sources_of(left, right))  # `type(answer) is str`
    if isinstance(left, Fields | Items) and right == Known(None):
        return known(False)
    return computed(_COMPARISONS[kind], left, right)


def note_compared(notes: Notes, value: Value, *constants: Any) -> None:
    for constant in constants:
        constant = constant._value_ if issubclass(type(constant), Enum) else constant
        for use in notes.of(value) if type(constant) in SCALARS else ():
            if not any(type(each) is type(constant) and each == constant for each in use.compared):
                use.compared.append(constant)


def _as_shown(notes: Notes, value: Value, other: Value) -> Value:
    """What the answer is compared with may be unknown from the code, but stand in the payload."""
    place = notes.place_of(value) if other.parts else None
    if place is None:
        return value
    for use in notes.of(other):
        use.echoes = place
    found = subscript(notes.payload, place) if notes.payload is not None else ...
    return value if found is ... or not _is_data(found) else Known(found)


def _contains(notes: Notes, member: Value, whole: Value) -> Value:
    key = plain(member)
    if whole.parts and not member.sources and isinstance(key, str):
        # A key of a mapping or a word in a text: answers of both kinds are tried.
        if polarity(key) is not None or any("string" in use.types for use in notes.of(whole)):
            note_compared(notes, whole, key)
        elif key.isidentifier():
            notes.of(part((*path, key) for path in whole.parts))
    if isinstance(whole, Fields) and key is not ...:
        if key in whole.entries or whole.is_complete:
            note_compared(notes, member, *whole.entries)
            return known(key in whole.entries, sources_of(member))
        return made_from(member)
    if isinstance(whole, Fields | Known) and not whole.sources:
        held = whole.entries if isinstance(whole, Fields) else whole.value
        if type(held) in CONTAINERS:
            if not held:  # The program may fill it later.
                return made_from(member)
            keys = sorted(held, key=repr) if isinstance(held, set | frozenset) else [*held]
            whole = Items(tuple(map(known, keys[:MAX_ENTRIES])), len(keys) <= MAX_ENTRIES)
            if isinstance(held, dict | set | frozenset) and isinstance(key, dict | list):
                raise Raised(TypeError)
    if isinstance(whole, Items):
        note_compared(notes, member, *(plain(each) for each in whole.entries if not each.sources))
    return computed(_COMPARISONS[ast.In], member, whole)


def entry(notes: Notes, whole: Value, key: Value, default: Value | None = None) -> Value:
    """`whole[key]`, or with a default `whole.get(key, default)`."""
    name = plain(key)
    if key.parts and isinstance(whole, Fields | Known) and not whole.sources:
        held = whole.entries if isinstance(whole, Fields) else whole.value
        note_compared(notes, key, *(held if type(held) is dict else ()))
    if isinstance(whole, Fields) and ANY_KEY in whole.entries and not key.parts:
        return whole.entries.get(name if type(name) in SCALARS else ANY_KEY, whole.entries[ANY_KEY])
    if type(name) not in SCALARS and not issubclass(type(name), Enum):
        if isinstance(name, dict | list):
            raise Raised(TypeError)
        for use in notes.of(whole):
            notes.treat_as(whole, "object")
            use.keys_from += [key.origin[:-1]] if isinstance(key, Unknown) and key.origin else []
        return made_from(whole, key)
    found = _entry(notes, whole, name, default)
    if found is None and default is None:
        raise Raised(KeyError)
    found = found or default or Unknown()
    return replace(found, sources=found.sources | key.sources) if key.sources else found


def _entry(notes: Notes, whole: Value, key: Any, default: Value | None) -> Value | None:
    if whole.parts:
        return _part_of_answer(notes, whole, key, default)
    match whole:
        case Fields():
            for layer in reversed(whole.layers):
                if isinstance(layer, dict):
                    found: Value | None = layer.get(key)
                else:
                    found = _entry(notes, layer, key, Known(None) if layer.parts else None)
                if found is not None:
                    return found
            return None
        case Items() if type(key) is int and (key < 0 or whole.is_complete):
            if -len(whole.entries) <= key < len(whole.entries):
                return whole.entries[key]
        case Known() if type(whole.value) in (dict, list, tuple) and whole.value:
            is_table = type(whole.value) is not dict or type(key) in SCALARS
            if is_table and (held := subscript(_listed(whole.value), (key,))) is not ...:
                return known(held, whole.sources)
            return None
        case Unknown() if whole.origin:
            return Unknown((*whole.origin, key), sources=whole.sources)
    return made_from(whole)


def _listed(container: Any) -> Any:
    return [*container] if type(container) is tuple else container


def _part_of_answer(notes: Notes, whole: Value, key: Any, default: Value | None) -> Value | None:
    held = whole.value if isinstance(whole, Known) else ...
    if type(key) is int and any("string" in use.types for use in notes.of(whole)):
        letter = computed(operator.getitem, whole, Known(key))  # `answer.lower()[0] == "y"`
        return replace(letter, parts=whole.parts)
    notes.treat_as(whole, "array" if type(key) is int else "object")
    found = part((*path, key) for path in whole.parts)
    for use in notes.of(found) if default else ():
        if isinstance(default, Unknown) and default.origin:
            use.replaces.append(default.origin)
        elif default and (constant := plain(default)) not in (..., None) and not default.sources:
            use.default = _listed(constant)
            notes.treat_as(found, *filter(None, [json_type(use.default)]))
    if held is ...:
        notes.of(found)
        # Where the key is missing, another part of the answer may stand in for it.
        both = found.parts | (default.parts if default else frozenset())
        return part(both)
    try:
        return part(found.parts, held[key])
    except KeyError:
        return None
    except (IndexError, TypeError) as error:
        raise Raised(type(error)) from None


def attribute(notes: Notes, whole: Value, name: str) -> Value:
    """Reads an object of the program without waking any property of it."""
    if isinstance(whole, Fields):
        found = _entry(notes, whole, name, None)
        is_own = name in whole.entries or whole.kind is dict
        member = ... if is_own else inspect.getattr_static(whole.kind, name, ...)
        is_code = type(member) in (FunctionType, property)
        return Known(member) if is_code else found or made_from(whole)
    if isinstance(whole, Known) and name == "value":
        if issubclass(type(whole.value), Enum):
            return replace(whole, value=whole.value._value_)
        if type(whole.value) in (str, int):  # See `known`.
            return whole
    if isinstance(whole, Known) and whole.parts:
        raise Raised(AttributeError)
    if isinstance(whole, Known):
        return _member(whole.value, name)
    if isinstance(whole, Unknown) and name == "value" and whole.parts:
        return whole
    origin = (*whole.origin, name) if isinstance(whole, Unknown) and whole.origin else None
    return Unknown(origin, sources=sources_of(whole))


def _member(owner: Any, name: str) -> Value:
    is_class = issubclass(type(owner), type)
    if is_class and issubclass(owner, Enum) and name in owner._member_map_:
        return known(owner._member_map_[name])
    found = inspect.getattr_static(owner, name, ...)
    if type(found) in (staticmethod, classmethod):
        bound_to = owner if is_class else type(owner)
        is_static = type(found) is staticmethod
        return Known(found.__func__ if is_static else MethodType(found.__func__, bound_to))
    if type(found) is FunctionType and inspect.getattr_static(type(owner), name, None) is found:
        return Known(MethodType(found, owner))
    if found is ... or (
        inspect.isdatadescriptor(found) and (is_class or type(found) is not property)
    ):
        return Unknown()
    return known(found)


def under_any_key(key: Value, value: Value) -> dict[Any, Value] | Value:
    """The layer for `{key: value}`, where the key is not known."""
    return {ANY_KEY: value} if sources_of(value) and not key.sources else made_from(key, value)


def entries_of(value: Value, *, or_known: bool = False) -> list[Value] | None:
    """What a loop over it would get, if that is known. Or else the entries that hold the answer."""
    if isinstance(value, Items) and (
        value.is_complete or (or_known and sources_of(*value.entries))
    ):
        return [*value.entries]
    if isinstance(value, Fields) and value.is_complete:
        return [*map(known, value.entries)]
    if isinstance(value, Known) and type(value.value) in CONTAINERS:
        held = value.value
        if len(held) > MAX_ENTRIES or not (held or value.sources):
            return None
        if value.parts and type(held) is list:
            return [part(((*p, n) for p in value.parts), each) for n, each in enumerate(held)]
        ordered = sorted(held, key=repr) if isinstance(held, set | frozenset) else held
        return [known(each, value.sources) for each in ordered]
    return None


def combine(notes: Notes, kind: type, left: Value, right: Value) -> Value:
    """A binary operator."""
    if kind is ast.BitOr and all(_is_class(each) for each in (left, right)):
        return Items(tuple(e for v in (left, right) for e in getattr(v, "entries", [v])))
    if kind is ast.BitOr and (right.parts or any(isinstance(v, Fields) for v in (left, right))):
        return merged(notes, merged(notes, Fields(), left), right)
    if kind is ast.Add and isinstance(right, Items):
        if isinstance(left, Items) and right.is_complete:
            return Items(left.entries + right.entries, left.is_complete)
        return Items(right.entries, False, sources=sources_of(left))
    are_numbers = all(type(plain(v)) in (int, float) and not v.sources for v in (left, right))
    if are_numbers and kind in (ast.Add, ast.Sub):  # Such as a count of rounds.
        return computed(operator.add if kind is ast.Add else operator.sub, left, right)
    for one, other in ((left, right), (right, left)):
        is_text = isinstance(plain(other), str) or bool(getattr(other, "template", ()))
        if is_text and kind is ast.Add:
            return formatted(notes, [left, right])
        if type(plain(other)) in (int, float) or kind in (ast.Sub, ast.Mult, ast.Div):
            notes.treat_as(one, "number")
    return made_from(left, right)


def _is_class(value: Value) -> bool:
    if isinstance(value, Items):
        return bool(value.entries) and all(map(_is_class, value.entries))
    return isinstance(value, Known) and (value.value is None or type(value.value) is type)


def merged(notes: Notes, below: Fields, layer: Value) -> Fields:
    """`{**below, **layer}`."""
    notes.treat_as(layer, "object")
    for use in notes.of(layer):
        use.replaces += [o.origin for o in below.layers if isinstance(o, Unknown) and o.origin]
    if isinstance(layer, Known) and layer.parts and not isinstance(layer.value, dict):
        raise Raised(TypeError)
    return below.with_layer(layer)


def formatted(notes: Notes, pieces: list[Value]) -> Value:
    template: list[str | None] = []
    for piece in pieces:
        if isinstance(piece, Unknown) and piece.template:
            template += piece.template
        else:
            is_fixed = isinstance(plain(piece), str) and not piece.sources
            template.append(plain(piece) if is_fixed else None)
        notes.treat_as(piece, "words")
    if None not in template:
        return Known("".join(filter(None, template)))
    truth = True if any(template) else None
    return Unknown(None, truth, tuple(template), sources=sources_of(*pieces))
