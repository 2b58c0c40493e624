"""The operator's rules for one person's desk."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Permissions:
    """The operator's rules for one person's desk."""

    undo_seconds: float = 0
    reserve_seconds: float = 0
    self_approval: bool = True
    still_admitted: Callable[[], bool] = lambda: True
    """Asked at every call, because a page keeps its desk after a logout or a change of role."""
