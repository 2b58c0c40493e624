"""What the functions, methods and classes that people use on an answer do with it."""

import copy
import dataclasses
import decimal
import json
import re
import typing
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from functools import partial
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from langchain_core.messages import BaseMessage
from langgraph.types import Command, Send
from pydantic import BaseModel, TypeAdapter, ValidationError
from typing_extensions import is_typeddict

from signoff.domain.type_hints import is_model, is_required
from signoff.node_analysis.interpreter import operations
from signoff.node_analysis.interpreter.frames import Raised
from signoff.node_analysis.interpreter.notes import Notes
from signoff.node_analysis.interpreter.operations import computed, entries_of, entry, plain
from signoff.node_analysis.interpreter.values import (
    Fields,
    Items,
    Known,
    Unknown,
    Value,
    known,
    made_from,
    sources_of,
)

TYPES: dict[Any, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    decimal.Decimal: "number",
    dict: "object",
    list: "array",
}
# After these, a text still says what it said.
_TIDYING = {"lower", "upper", "casefold", "strip", "lstrip", "rstrip", "title", "capitalize"}
_PURE = (len, abs, min, max, round, sum, sorted, repr, range, zip, enumerate, next, json.dumps)
_SEARCHES = (re.match, re.search, re.fullmatch)


def call_method(
    notes: Notes, owner: Value, name: str, args: list[Value], keywords: Fields
) -> Value | None:
    """The result, if it is a method of plain data that changes nothing."""
    held = owner.value if isinstance(owner, Known) else ...
    if isinstance(owner, Fields) and owner.kind is not dict:
        if name == "model_copy":
            return owner.with_layer(keywords.entries.get("update", Fields()))
        return replace(owner, kind=dict) if name in ("model_dump", "dict") else None
    if isinstance(held, re.Pattern) and name in ("match", "search", "fullmatch") and args:
        return _search(notes, getattr(held, name), held.pattern, args[0])
    if held is not ... and type(held) not in (*TYPES, tuple, set, type(None)):
        return None
    if name == "result" and not args:  # Of a `@task`, whose call gives its value here.
        return owner
    is_for_text, is_for_mapping = hasattr(str, name), name in ("get", "items", "keys", "values")
    notes.treat_as(owner, *["string"] * is_for_text, *["object"] * is_for_mapping)
    if held is not ... and not hasattr(held, name):
        raise Raised(AttributeError)
    if name in ("get", "pop") and args and (name == "get" or owner.parts):
        found = entry(notes, owner, args[0], args[1] if len(args) > 1 else Known(None))
        # A mapping of the program may change, so it counts only where the answer is looked up.
        return Unknown() if isinstance(owner, Known) and not sources_of(owner, args[0]) else found
    if name == "copy":
        return owner
    if is_for_mapping:
        keys = entries_of(owner)
        if keys is None:
            return Unknown(getattr(owner, "origin", None), sources=sources_of(owner))
        pairs = [Items((key, entry(notes, owner, Known(plain(key))))) for key in keys]
        position = {"keys": 0, "values": 1}.get(name)
        return Items(tuple(p if position is None else p.entries[position] for p in pairs))
    return _text_method(notes, owner, name, args) if is_for_text else None


def _text_method(notes: Notes, text: Value, name: str, args: list[Value]) -> Value:
    if name in ("startswith", "endswith") and args and not sources_of(args[0]):
        words = plain(args[0])
        operations.note_compared(notes, text, *(words if type(words) is tuple else [words]))
    if name == "format":
        return operations.formatted(notes, [text, Unknown(), *args])
    result = computed(lambda own, *rest: getattr(own, name)(*rest), text, *args)
    if name not in _TIDYING:
        return result
    origin = text.origin if isinstance(text, Unknown) else None
    return replace(Unknown(origin) if origin else result, parts=text.parts, sources=result.sources)


def _search(notes: Notes, search: Callable[[str], Any], pattern: Any, text: Value) -> Value:
    notes.treat_as(text, "string")
    if isinstance(pattern, str):
        words = re.findall(r"[^\W\d_]{2,}", re.sub(r"\\\w|\(\?\w+\)", " ", pattern))
        operations.note_compared(notes, text, *words)
    found = computed(lambda own: search(own) is not None, text)
    if not isinstance(found, Known):
        return found
    return Unknown(truth=True, sources=found.sources) if found.value else known(None, found.sources)


def call_function(notes: Notes, function: Any, args: list[Value], keywords: Fields) -> Value | None:
    """The result, if the function or class is one whose meaning is known."""
    first = args[0] if args else None
    if function is typing.cast and len(args) == 2:
        declare(notes, args[1], first.value if isinstance(first, Known) else None)
        return args[1]
    if issubclass(type(function), type):
        return _construct(notes, function, args, keywords)
    if first is None:
        return None
    if function is isinstance and len(args) == 2:
        return is_instance(notes, first, args[1])
    if function in (any, all):
        return _any_or_all(notes, first, is_any=function is any)
    if function in (copy.copy, copy.deepcopy):
        return first
    if function in (getattr, hasattr) and isinstance(name := plain(args[1]), str):
        if isinstance(first, Known) and first.parts and not hasattr(first.value, name):
            return known(False, first.sources) if function is hasattr else [*args, Unknown()][2]
        return operations.attribute(notes, first, name) if function is getattr else Unknown()
    if function in _SEARCHES and len(args) > 1 and isinstance(pattern := plain(first), str):
        flags = plain([*args[2:], *keywords.entries.values(), Known(0)][0])
        if isinstance(flags, int):
            return _search(notes, lambda text: function(pattern, text, flags), pattern, args[1])
    if function is json.loads:
        notes.treat_as(first, "string")
        return computed(json.loads, first)
    if function is len and isinstance(first, Items) and first.is_complete:
        return known(len(first.entries), first.sources)
    if function is sum and (entries := entries_of(first, or_known=True)):
        return made_from(*entries)
    if function in _PURE:
        return computed(len, first) if function is len else made_from(*args)
    return None


def is_instance(notes: Notes, value: Value, kinds: Value) -> Value:
    listed = entries_of(kinds) or [kinds]
    classes: list[Any] = [each.value if isinstance(each, Known) else ... for each in listed]
    classes = [type(None) if each is None else get_origin(each) or each for each in classes]
    if not all(issubclass(type(each), type) for each in classes):
        return made_from(value)
    for kind in classes:
        is_mapping = kind.__name__ in ("Mapping", "MutableMapping")
        notes.treat_as(value, *filter(None, ["object" if is_mapping else TYPES.get(kind)]))
    own = value.kind if isinstance(value, Fields) else None
    own = type(value.value) if isinstance(value, Known) else own
    if own is None:
        return made_from(value)
    return known(any(issubclass(own, kind) for kind in classes), value.sources)


def _any_or_all(notes: Notes, whole: Value, *, is_any: bool) -> Value:
    entries = entries_of(whole, or_known=True)
    truths = [operations.test(notes, each) for each in entries or ()]
    if is_any in truths or (entries is not None and None not in truths):
        return known(is_any if is_any in truths else not is_any, sources_of(whole))
    return made_from(whole)


def _construct(notes: Notes, kind: Any, args: list[Value], keywords: Fields) -> Value | None:
    first = args[0] if args else None
    if kind is dict or is_typeddict(kind):
        below = operations.merged(notes, Fields(), first) if first else Fields()
        return below.with_layer(keywords)
    if kind in (list, tuple, set, frozenset):
        entries = entries_of(first) if first else []
        return Items(tuple(entries)) if entries is not None else first
    if kind is Command or kind is Send or issubclass(kind, BaseMessage):
        names = ("node", "arg") if kind is Send else ("content",)
        made = Fields((dict(zip(names, args, strict=False)),), kind).with_layer(keywords)
        notes.treat_as(made.entries.get("content", Unknown()), "string")
        return made
    if issubclass(kind, BaseException):
        return Fields((dict(enumerate(args)),), kind)
    if is_model(kind):
        given = dict(zip(_members(kind), args, strict=False))
        return validate(notes, kind, Fields((given,)).with_layer(keywords))
    if first is None:
        return None
    if kind is bool:
        return operations.negated(notes, operations.negated(notes, first))
    if kind is type:
        return known(type(first.value), first.sources) if isinstance(first, Known) else Unknown()
    if kind is str and isinstance(first, Unknown):
        notes.treat_as(first, "words")
        return replace(first, truth=None)
    if kind in (str, int, float, decimal.Decimal) or issubclass(kind, Enum):
        declare(notes, first, kind)
        convert: Any = float if kind is decimal.Decimal else kind
        if issubclass(kind, Enum):
            convert = partial(_enum_member, kind)
        return replace(computed(convert, first), parts=first.parts)
    return None


def _enum_member(kind: Any, value: Any) -> Any:
    for member in kind._member_map_.values():
        if member is value or member._value_ == value:
            return member
    raise ValueError


def declare(notes: Notes, value: Value, annotation: Any) -> None:
    """Notes the type that the code gives to a part of the answer."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if not value.parts:
        return
    if origin in (Union, UnionType):
        for each in arguments:
            declare(notes, value, each)
    elif origin in (typing.Annotated, typing.Required, typing.NotRequired):
        declare(notes, value, arguments[0])
    elif origin is Literal or (isinstance(annotation, type) and issubclass(annotation, Enum)):
        words = [known(each).value for each in arguments or annotation]
        for use in notes.of(value):
            use.allowed = [getattr(word, "_value_", word) for word in words]
    elif is_typeddict(annotation) or is_model(annotation):
        notes.treat_as(value, "object")
        for name, (member, _) in _members(annotation).items() if isinstance(value, Unknown) else ():
            if max(map(len, value.parts)) < 3:  # A type may hold itself.
                declare(notes, entry(notes, value, Known(name)), member)
    elif isinstance(kind := origin or annotation, type) and kind in TYPES:
        notes.treat_as(value, TYPES[kind])


def _members(kind: Any) -> dict[str, tuple[Any, Value | None]]:
    """Each field's type, and its default if it has one."""
    if issubclass(kind, BaseModel):
        return {
            name: (each.annotation, None if each.is_required() else _default(each))
            for name, each in kind.model_fields.items()
        }
    if dataclasses.is_dataclass(kind):
        return {
            each.name: (each.type, None if is_required(each) else _default(each))
            for each in dataclasses.fields(kind)
        }
    return {name: (member, None) for name, member in kind.__annotations__.items()}


def _default(member: Any) -> Value:
    return known(member.default) if plain(known(member.default)) is not ... else Unknown()


def validate(notes: Notes, kind: Any, given: Value) -> Value:
    """What a model, a dataclass or a type makes of a value."""
    if not is_model(kind):
        declare(notes, given, kind)
        return _coerced(kind, given)
    if not sources_of(given):
        return Fields(given.layers, kind) if isinstance(given, Fields) else Unknown()
    decorators = getattr(kind, "__pydantic_decorators__", None)
    has_own_code = decorators and (decorators.field_validators or decorators.model_validators)
    aliases = any(each.alias for each in getattr(kind, "model_fields", {}).values())
    if has_own_code or aliases or hasattr(kind, "__post_init__"):
        return made_from(given)
    entries = {}
    for name, (annotation, default) in _members(kind).items():
        try:
            member = entry(notes, given, Known(name), default)
        except Raised:
            raise Raised(ValidationError if decorators else TypeError) from None
        if decorators and member.parts:
            member = validate(notes, annotation, member)
        declare(notes, member, annotation)
        entries[name] = member
    return Fields((entries,), kind)


def _coerced(annotation: Any, value: Value) -> Value:
    """Pydantic reads "no" as false, and refuses a word that a `Literal` does not list."""
    if not isinstance(value, Known) or not _is_simple(annotation):
        return value
    try:
        checked = TypeAdapter(annotation).validate_python(value.value)
        return replace(value, value=known(checked).value)
    except ValidationError:
        raise Raised(ValidationError) from None


def _is_simple(annotation: Any) -> bool:
    if get_origin(annotation) in (Union, UnionType):
        return all(map(_is_simple, get_args(annotation)))
    is_enum = isinstance(annotation, type) and issubclass(annotation, Enum)
    is_scalar = any(annotation is each for each in (str, bool, int, float, type(None)))
    return is_scalar or is_enum or get_origin(annotation) is Literal
