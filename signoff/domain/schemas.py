"""Following `$ref` in a JSON Schema, and checking values against one. Nothing is ever fetched.

The libraries are imported on first use, since the kit and the command must start quickly.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

Schema = Mapping[str, Any]


def target(reference: str, root: Schema) -> dict[str, Any]:
    """What a `$ref` points to within `root`. It is empty if that is missing, or elsewhere."""
    found = look_up(reference, root)
    return dict(found) if isinstance(found, Mapping) else {}


def look_up(reference: str, root: Schema) -> Any:
    """As `target`, but whatever is there, or None."""
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable

    resolver = Registry().resolver_with_root(Resource.opaque(root))
    try:
        return resolver.lookup(reference).contents
    except (Unresolvable, TypeError, ValueError):  # The last two: a path through a plain value.
        return None


def followed(schema: Schema, root: Schema) -> dict[str, Any]:
    """With what its `$ref` points to in that key's place. Its own keys win."""
    own = dict(schema)
    return target(str(own.pop("$ref")), root) | own if "$ref" in own else own


def validator(root: Schema, *, checks_formats: bool = True) -> Any:
    """Of the draft that `root` names, or else of 2020-12."""
    from jsonschema.validators import Draft202012Validator, validator_for
    from referencing import Registry

    draft = validator_for(root, default=Draft202012Validator)
    formats = draft.FORMAT_CHECKER if checks_formats else None
    return _extended(draft)(root, registry=Registry(), format_checker=formats)


@lru_cache(256)
def linear_matcher(pattern: str) -> Callable[[str], bool] | None:
    """A search that never backtracks. None if the pattern needs that, or is not valid."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        text = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
        return SchemaValidator(text).isinstance_python
    except SchemaError:
        return None


@cache
def _extended(draft: Any) -> Any:
    from jsonschema import ValidationError
    from jsonschema.validators import extend

    def pattern(validator: Any, wanted: str, value: Any, schema: Schema) -> Iterator[Any]:
        if (matches := linear_matcher(wanted)) is None:  # Only a graph's author can give one.
            yield from draft.VALIDATORS["pattern"](validator, wanted, value, schema)
        elif isinstance(value, str) and not matches(value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def multiple_of(validator: Any, step: Any, value: Any, schema: Schema) -> Iterator[Any]:
        """By the digits as written. In floats, 19.99 is no multiple of 0.01."""
        with suppress(ValueError):  # It is not finite.
            if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
                yield ValidationError(f"{value!r} is not a multiple of {step}")

    def unique_items(validator: Any, is_wanted: Any, value: Any, schema: Schema) -> Iterator[Any]:
        """The library compares each row with every other, which takes minutes for thousands."""
        if is_wanted and isinstance(value, list) and len({*map(_hashable, value)}) < len(value):
            yield ValidationError(f"{value!r} has non-unique elements")

    own = {"pattern": pattern, "multipleOf": multiple_of, "uniqueItems": unique_items}
    return extend(draft, own)  # type: ignore[no-untyped-call]


def _hashable(value: Any) -> Any:
    """Equal for equal JSON values: 1 is 1.0, but is not true."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(entry)) for key, entry in value.items())
    if isinstance(value, list):
        return "list", *map(_hashable, value)
    return isinstance(value, bool), value
