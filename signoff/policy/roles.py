"""What each role may do. Every method of a person's desk names the least role that it needs."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from signoff.domain.people import Role

ROLES: tuple[Role, ...] = ("viewer", "reviewer", "admin")
"""Each may do all that the one before it may."""


class Guarded(Protocol):
    def _require(self, role: Role) -> None: ...


G = TypeVar("G", bound=Guarded)
P = ParamSpec("P")
R = TypeVar("R")


def needs(
    role: Role,
) -> Callable[[Callable[Concatenate[G, P], R]], Callable[Concatenate[G, P], R]]:
    def guard(method: Callable[Concatenate[G, P], R]) -> Callable[Concatenate[G, P], R]:
        @wraps(method)
        def guarded(self: G, /, *args: P.args, **kwargs: P.kwargs) -> R:
            self._require(role)
            return method(self, *args, **kwargs)

        return guarded

    return guard


def covers(held: Role | None, needed: Role) -> bool:
    return held in ROLES[ROLES.index(needed) :]


def with_article(role: Role) -> str:
    return f"{'an' if role == 'admin' else 'a'} {role}"
