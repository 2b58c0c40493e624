"""What is known of a value in a node's code, and which parts of the answer it comes from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

Path = tuple[str | int, ...]
"""Keys and positions that lead into an answer or a payload. The empty path is all of it."""
SCALARS = (str, bool, int, float, type(None))
CONTAINERS = (dict, list, tuple, set, frozenset)


@dataclass(frozen=True, kw_only=True)
class Value:
    parts: frozenset[Path] = frozenset()
    """The parts of the answer that it is, though perhaps trimmed or in another letter case."""
    sources: frozenset[Path] = frozenset()
    """Those that it was made from."""


@dataclass(frozen=True)
class Unknown(Value):
    origin: Path | None = None
    """Where it comes from, such as ("state", "draft"), so that it is recognised in the payload."""
    truth: bool | None = None
    template: tuple[str | None, ...] = ()
    """For a formatted text: its pieces, with None for each that is filled in."""
    numbers: tuple[float, ...] = ()
    """Those that it was computed from, so that a fee of 5 is told from one of 0."""
    among: frozenset[str] = frozenset()
    """The texts that it may be, if they are known, such as the names of two nodes."""


@dataclass(frozen=True, eq=False)
class Known(Value):
    """Plain data, or an object of the loaded program, such as a function or a class."""

    value: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Known) or type(self.value) is not type(other.value):
            return False
        is_data = type(self.value) in SCALARS or (self.sources and other.sources)
        is_same = self.value == other.value if is_data else self.value is other.value
        return bool(is_same) and (self.parts, self.sources) == (other.parts, other.sources)


@dataclass(frozen=True)
class Fields(Value):
    """A mapping or an object that the code has made, such as a state, a message or a `Command`."""

    layers: tuple[dict[Any, Value] | Value, ...] = ()
    """A later one hides an earlier one, as in `{**first, **second}`."""
    kind: type = dict

    def with_layer(self, layer: dict[Any, Value] | Value) -> "Fields":
        layers = [*self.layers]
        for each in layer.layers if isinstance(layer, Fields) else [layer]:
            if isinstance(each, dict) and layers and isinstance(layers[-1], dict):
                layers[-1] = layers[-1] | each
            else:
                layers.append(each)
        return replace(self, layers=tuple(layers))

    @property
    def entries(self) -> dict[Any, Value]:
        return {k: v for layer in self.layers if isinstance(layer, dict) for k, v in layer.items()}

    @property
    def is_complete(self) -> bool:
        return all(isinstance(layer, dict) for layer in self.layers)


@dataclass(frozen=True)
class Items(Value):
    """A list, a tuple or a set that the code has made."""

    entries: tuple[Value, ...] = ()
    is_complete: bool = True
    """If not, unknown entries come before these."""


def known(value: Any, sources: frozenset[Path] = frozenset()) -> Known:
    """A member of an enum of texts or numbers behaves as its value does."""
    is_plain_member = issubclass(type(value), Enum) and issubclass(type(value), str | int)
    return Known(value._value_ if is_plain_member else value, sources=sources)


def part(paths: Iterable[Path], value: Any = ...) -> Value:
    """Those parts of the answer, whose value is `...` while any answer is considered."""
    parts = frozenset(paths)
    return replace(Unknown() if value is ... else Known(value), parts=parts, sources=parts)


def held(value: Value) -> Any:
    """The data or the object itself, or None if it is not known."""
    return value.value if isinstance(value, Known) else None


def inside(value: Value) -> Iterator[Value]:
    """The value, and all that it holds."""
    yield value
    if isinstance(value, Fields):
        for layer in value.layers:
            for each in layer.values() if isinstance(layer, dict) else [layer]:
                yield from inside(each)
    elif isinstance(value, Items):
        for each in value.entries:
            yield from inside(each)


def sources_of(*values: Value) -> frozenset[Path]:
    return frozenset(path for value in values for each in inside(value) for path in each.sources)


def made_from(*values: Value) -> Unknown:
    numbers: list[float] = []
    for value in values:
        is_own = type(held(value)) in (int, float, bool) and not value.parts
        numbers += [held(value)] if is_own else getattr(value, "numbers", ())
    return Unknown(numbers=tuple(numbers[:8]), sources=sources_of(*values))


def constants_in(value: Value) -> tuple[str, ...]:
    """What the code itself put into it. The answer's own words are left out, its verdict is not."""
    found: list[Any] = []
    for each in inside(value):
        if isinstance(each, Known) and type(each.value) in SCALARS:
            if not each.sources or (type(each.value) is bool and not each.parts):
                found.append(each.value)
        elif isinstance(each, Known) and issubclass(type(each.value), Enum) and not each.parts:
            found.append(each.value._name_)
        elif isinstance(each, Unknown):
            found += [*filter(None, each.template), *each.numbers]
            found += sorted(each.among if not each.parts else ())
        elif isinstance(each, Items):
            found.append(len(each.entries))
    return tuple(map(repr, found))


def truth_of(value: Value) -> bool | None:
    match value:
        case Unknown():
            return value.truth
        case Known() if type(value.value) in (*SCALARS, tuple, frozenset) or value.sources:
            return bool(value.value)
        case Fields() if value.kind is not dict or value.entries:
            return True
        case Items() if value.entries:
            return True
        case Fields() | Items() if value.is_complete:
            return False
    return None  # A list or an object of the program may be another by the time that it runs.


def either(one: Value, other: Value) -> Value:
    """What is known of a value that may be either."""
    if one == other:
        return one
    if isinstance(one, Fields) and isinstance(other, Fields) and one.kind is other.kind:
        below = [[each for each in f.layers if not isinstance(each, dict)] for f in (one, other)]
        if below[0] == below[1]:
            a, b = one.entries, other.entries
            entries = {key: either(a.get(key, Unknown()), b.get(key, Unknown())) for key in a | b}
            return Fields((*below[0], entries), one.kind)
    if (
        isinstance(one, Items)
        and isinstance(other, Items)
        and len(one.entries) == len(other.entries)
    ):
        entries_of_both = tuple(map(either, one.entries, other.entries))
        return Items(entries_of_both, one.is_complete and other.is_complete)
    truth, texts = truth_of(one), [_texts(one), _texts(other)]
    return Unknown(
        among=texts[0] | texts[1] if all(texts) else frozenset(),
        parts=one.parts | other.parts,
        sources=sources_of(one, other),
        truth=truth if truth == truth_of(other) else None,
    )


def _texts(value: Value) -> frozenset[str]:
    if isinstance(value, Unknown):
        return value.among
    return frozenset([held(value)] if type(held(value)) is str else ())
