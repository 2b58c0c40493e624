"""Who acts."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from signoff.errors import InvalidInput

Role = Literal["viewer", "reviewer", "admin"]
TOKEN_PREFIX = "token:"
"""A token acts under its name, after this."""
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
    claimed_address: str | None = None
    """One that the login does not vouch for. It earns nothing, but can bar a self-approval."""
    is_token: bool = False
    """Then it is a program, and none of the people that a rule demands."""
    queues: frozenset[str] = frozenset()
    """Those that it is in whoever their members are."""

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

    def expect_own_name(self) -> None:
        """Raises if they would pass for a token."""
        if not self.is_token and same_name(self.name).startswith(TOKEN_PREFIX):
            raise InvalidInput(f"Only a token can act under a name that begins with {TOKEN_PREFIX}")


class VerifiedName(str):
    """A `by` that a login vouches for. No text that is typed or passed as a flag can be one."""
