"""Where the reading of a function stands."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from types import FunctionType

from signoff.node_analysis.interpreter.values import Raised, Unknown, Value, either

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
    raised: list[tuple[Scope, Raised]] = field(default_factory=list)
    broken: list[Scope] = field(default_factory=list)
    continued: list[Scope] = field(default_factory=list)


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
