"""What one pass over a node's code has found out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from signoff.node_analysis.interpreter.values import Path, Unknown, Value, inside


class Effect(NamedTuple):
    """Something that the graph may do once it has the answer."""

    kind: Literal["call", "goto", "may go to", "write", "return", "raise", "ask again", "test"]
    name: str
    detail: tuple[str, ...] = ()
    """The constants that go with it, or the node that it is reached from."""


@dataclass
class Use:
    """How the code treats one part of the answer."""

    compared: list[Any] = field(default_factory=list)
    """The constants that it is compared with."""
    allowed: list[Any] = field(default_factory=list)
    """The only values that its declared type takes."""
    types: list[str] = field(default_factory=list)
    """The JSON types that it is treated as."""
    is_tested: bool = False
    """Whether it is used as a condition."""
    default: Any = ...
    names: list[str] = field(default_factory=list)
    """The variables and the state fields that hold it."""
    echoes: Path | None = None
    """The part of the payload that it must equal, or be one of."""
    replaces: list[Path] = field(default_factory=list)
    """The origins of the values that it stands in for."""
    keys_from: list[Path] = field(default_factory=list)
    """For a mapping, the origins of the lists that name its keys."""


@dataclass
class Notes:
    payload: Any = None
    assumed: bool | None = None
    """What each condition is taken to be that is not known. With None, both ways are read."""
    shown: dict[Path, Path] = field(default_factory=dict)
    """By a value's origin, where the payload has it."""
    uses: defaultdict[Path, Use] = field(default_factory=lambda: defaultdict(Use))
    effects: set[Effect] = field(default_factory=set)
    passed_on: set[tuple[Path, str]] = field(default_factory=set)
    """Each part of the answer that is stored or handed to other code, and where to."""
    lost: set[Path] = field(default_factory=set)
    """The parts on which a condition depends that could not be worked out."""
    is_answered: bool = False
    is_forked: bool = False
    """Whether any condition was not known."""
    comes_back: bool = False
    """Whether the graph goes on to the same question, as after a revision."""
    fails: bool = False
    """Whether the answer makes the code raise an error that it did not mean to."""

    def of(self, value: Value) -> list[Use]:
        return [self.uses[path] for path in sorted(value.parts, key=repr)]

    def treat_as(self, value: Value, *types: str) -> None:
        for use in self.of(value):
            use.types += [each for each in types if each not in use.types]

    def pass_on(self, value: Value, to: str) -> None:
        for each in inside(value):
            is_verdict = not each.parts and type(getattr(each, "value", None)) is bool
            self.passed_on |= {(path, to) for path in each.sources if not is_verdict}

    def place_of(self, value: Value) -> Path | None:
        """Where the payload shows this value, if it does."""
        return place_in(self.shown, value.origin) if isinstance(value, Unknown) else None


def place_in(shown: dict[Path, Path], origin: Path | None) -> Path | None:
    for length in range(len(origin or ()), 0, -1):
        if origin and origin[:length] in shown:
            return (*shown[origin[:length]], *origin[length:])
    return None


def subscript(whole: Any, path: Sequence[Any]) -> Any:
    """`whole[a][b]` in dicts and lists, as the node's code would get it, or `...` if that fails."""
    for key in path:
        try:
            whole = whole[key] if isinstance(whole, dict | list) else ...
        except (KeyError, IndexError, TypeError):
            return ...
    return whole
