"""A graph's type annotations: those of a value's parts, and what Pydantic can make of them."""

import dataclasses
import types
import typing
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import typing_extensions
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

_UNIONS = (Union, types.UnionType)


class _Schema(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        """Otherwise it cannot be told from `float | str`."""
        return {"anyOf": [{"type": "number"}, {"type": "string", "format": "decimal"}]}


def is_model(kind: Any) -> bool:
    """Whether it is a Pydantic model or a dataclass."""
    is_class = isinstance(kind, type)
    return is_class and (issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind))


def is_required(member: dataclasses.Field[Any]) -> bool:
    return member.default is member.default_factory is dataclasses.MISSING


def adapter(hint: Any) -> TypeAdapter[Any] | None:
    """None for a type that Pydantic cannot check."""
    while get_origin(hint) in (Required, NotRequired):
        hint = get_args(hint)[0]
    with suppress(Exception):  # It raises several ways.
        made = TypeAdapter(portable(hint))
        made.rebuild(raise_errors=True)
        return made
    return None


def json_schema(hint: Any) -> dict[str, Any] | None:
    with suppress(Exception):
        if made := adapter(hint):
            return made.json_schema(by_alias=False, schema_generator=_Schema)
    return None


def portable(hint: Any, outer: tuple[Any, ...] = ()) -> Any:
    """The same type without typing's own TypedDict, which Pydantic refuses before Python 3.12."""
    if typing.is_typeddict(hint):
        if hint in outer:
            return dict
        members = {}
        for name, member in typing.get_type_hints(hint, include_extras=True).items():
            if get_origin(member) not in (Required, NotRequired):
                member = member if name in hint.__required_keys__ else NotRequired[member]
            members[name] = portable(member, (*outer, hint))
        make: Any = typing_extensions.TypedDict
        return make(hint.__name__, members)
    origin, args = get_origin(hint), get_args(hint)
    if origin is Literal or (new := tuple(portable(each, outer) for each in args)) == args:
        return hint
    generic: Any = Union if origin in _UNIONS else origin
    return generic[new[0] if len(new) == 1 else new]


def of_part(hint: Any, key: str | int) -> Any:
    """The type of a record's field, a mapping's value or a list's entry. `Any` if not known."""
    origin, args = get_origin(hint), get_args(hint)
    if origin in (Annotated, Required, NotRequired):
        return of_part(args[0], key)
    if origin in _UNIONS:
        real = [each for each in args if each is not type(None)]
        return of_part(real[0], key) if len(real) == 1 else Any
    if isinstance(key, int):
        if origin is tuple and ... not in args:
            return args[key] if key < len(args) else Any
        return args[0] if args else Any
    if isinstance(origin, type) and issubclass(origin, Mapping) and len(args) == 2:
        return args[1]
    if origin is None and isinstance(hint, type) and issubclass(hint, BaseModel):
        return hint.model_fields[key].annotation if key in hint.model_fields else Any
    if dataclasses.is_dataclass(hint) or typing_extensions.is_typeddict(hint):
        with suppress(Exception):  # An annotation may name what cannot be found.
            return typing_extensions.get_type_hints(hint)[key]
    return Any
