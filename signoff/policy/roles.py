"""What each role may do. Every method of a person's desk names the least role that it needs."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from signoff.domain.people import Person, Role
from signoff.errors import Forbidden
from signoff.policy.permissions import Permissions

ROLES: tuple[Role, ...] = ("viewer", "reviewer", "admin")
"""Each may do all that the one before it may."""


class Guarded(Protocol):
    person: Person
    permissions: Permissions


G = TypeVar("G", bound=Guarded)
P = ParamSpec("P")
R = TypeVar("R")


def needs(
    role: Role,
) -> Callable[[Callable[Concatenate[G, P], R]], Callable[Concatenate[G, P], R]]:
    def guard(method: Callable[Concatenate[G, P], R]) -> Callable[Concatenate[G, P], R]:
        @wraps(method)
        def guarded(self: G, /, *args: P.args, **kwargs: P.kwargs) -> R:
            _require(self.person, self.permissions, role)
            return method(self, *args, **kwargs)

        return guarded

    return guard


def covers(held: Role | None, needed: Role) -> bool:
    return held in ROLES[ROLES.index(needed) :]


def _require(person: Person, permissions: Permissions, role: Role) -> None:
    if person.role is None or not permissions.still_admitted():
        raise Forbidden("You have no access to this inbox, or have logged out.")
    if not covers(person.role, role):
        held = with_article(person.role)
        raise Forbidden(f"Only {with_article(role)} can do this, and you are {held}.")


def with_article(role: Role) -> str:
    return f"{'an' if role == 'admin' else 'a'} {role}"
