"""The variables and calls of the code that is being read, and the ways in which a path ends."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from types import FunctionType

from signoff.node_analysis.interpreter.source import Definition
from signoff.node_analysis.interpreter.values import Unknown, Value, either

Site = tuple[ast.AST, ...]
"""One place that asks: a call of `interrupt()`, after the calls that lead to it."""


@dataclass
class Scope:
    """The local variables on one path through a function."""

    names: dict[str, Value] = field(default_factory=dict)
    is_answered: bool = False

    def copy(self) -> "Scope":
        return Scope(dict(self.names), self.is_answered)


@dataclass
class Frame:
    """One call of a function, and the ways in which it has been left so far."""

    function: FunctionType
    calls: Site = ()
    callers: tuple[FunctionType, ...] = ()
    shared: set[str] = field(default_factory=set)
    """The names that are `global` or `nonlocal`."""
    returned: list[tuple[Scope, Value]] = field(default_factory=list)
    raised: list[tuple[Scope, "Raised"]] = field(default_factory=list)
    broken: list[Scope] = field(default_factory=list)
    continued: list[Scope] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Function(Value):
    """A lambda or a `def` inside the code that is read."""

    definition: Definition
    frame: Frame = field(repr=False)
    names: dict[str, Value] = field(repr=False)

    def __eq__(self, other: object) -> bool:
        return self is other


class Raised(Exception):
    """The code that is read would raise here."""

    def __init__(self, kind: type[BaseException], *, is_meant: bool = False) -> None:
        self.kind, self.is_meant = kind, is_meant


class CannotFollow(Exception):
    """The code does something that is not modelled."""


class DeadEnd(Exception):
    """The path that is being read goes no further."""


def joined(scopes: Iterable[Scope | None]) -> Scope | None:
    """Where paths meet. One that never asked the question is not the one that runs."""
    alive = [scope for scope in scopes if scope]
    alive = [scope for scope in alive if scope.is_answered] or alive
    if len(alive) < 2:
        return next(iter(alive), None)
    names = {
        name: reduce(either, (scope.names.get(name, Unknown()) for scope in alive))
        for name in {name for scope in alive for name in scope.names}
    }
    return Scope(names, alive[0].is_answered)


def joined_results(results: list[tuple[Scope, Value]]) -> tuple[Scope, Value]:
    scope = joined(Scope(each.names | {"": value}, each.is_answered) for each, value in results)
    if scope is None:
        raise DeadEnd
    return scope, scope.names.pop("")
