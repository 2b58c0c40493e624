"""Who acts."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["viewer", "reviewer", "admin"]


@dataclass(frozen=True)
class Person:
    """Who uses a page. `timezone` is an IANA name, and decides what "today" is for them."""

    name: str
    timezone: str | None = None
    role: Role | None = None
    """Someone who was given no role may do nothing."""
    verified: bool = False
    browser: str | None = None
    """Tells apart visitors who gave no name, and so have the same."""

    @property
    def key(self) -> str:
        """What their drafts and reservations are kept under, which no typed name can match."""
        if self.browser:
            return f"browser:{self.browser}"
        return f"{'verified' if self.verified else 'typed'}:{self.name}"

    @property
    def by(self) -> str:
        """The name that their acts are stored under."""
        return VerifiedName(self.name) if self.verified else self.name


class VerifiedName(str):
    """A `by` that a login vouches for. No text that is typed or passed as a flag can be one."""
