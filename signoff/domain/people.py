"""Who acts."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

Role = Literal["viewer", "reviewer", "admin"]
MEMBER = re.compile(r"group:\S.*|[^@\s*:,;]*@[\w-]+(\.[\w-]+)*")
"""An entry of a role or a queue: name@example.com, @example.com or group:NAME."""


def as_listed(entry: str) -> str:
    """ASCII only: `str.lower` would make a k of the Kelvin sign, and so one address of two."""
    return entry if entry.startswith("group:") else entry.encode().lower().decode()


def same_name(name: str) -> str:
    """Equal for names that must not pass for two people."""
    visible = "".join(each for each in name if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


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
    known_as: frozenset[str] | None = None
    """The address, domain and groups that a login vouches for."""

    @property
    def memberships(self) -> frozenset[str]:
        """The entries that name them. With no login, the name is trusted and is in no group."""
        if self.known_as is not None:
            return self.known_as
        address = as_listed(self.name.strip())
        is_address = MEMBER.fullmatch(address) and not address.startswith(("group:", "@"))
        return frozenset([address, address[address.index("@") :]] if is_address else [])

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
