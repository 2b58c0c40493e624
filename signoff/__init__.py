"""A review inbox for LangGraph. Open a `Desk`; graph authors want `signoff.kit`."""

from typing import TYPE_CHECKING, Any

from signoff.domain.decisions import Account, Decision, Event
from signoff.domain.items import OMIT, Item
from signoff.domain.threads import Thread
from signoff.errors import (
    Conflict,
    InvalidAnswer,
    InvalidInput,
    NotFound,
    SignoffError,
    StorageError,
    Unavailable,
)

if TYPE_CHECKING:
    from signoff.desk.desk import Desk

__all__ = [
    "OMIT",
    "Account",
    "Conflict",
    "Decision",
    "Desk",
    "Event",
    "InvalidAnswer",
    "InvalidInput",
    "Item",
    "NotFound",
    "SignoffError",
    "StorageError",
    "Thread",
    "Unavailable",
]


def __getattr__(name: str) -> Any:
    # On first use, so that a graph which imports the kit does not load the desk and its SQL.
    if name == "Desk":
        from signoff.desk.desk import Desk

        return Desk
    raise AttributeError(f"module 'signoff' has no attribute {name!r}")
