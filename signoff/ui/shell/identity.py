"""Who has logged in at this tab, by the secrets as they are now."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from signoff.config.login import Claims, Login
from signoff.config.settings import Settings
from signoff.domain.people import Person
from signoff.errors import InvalidInput, SignoffError, StorageError
from signoff.storage.logouts import Logouts

_last_read: tuple[dict[str, Any], Settings, Login | None] | None = None
_logged_out: set[str] = set()
"""Streamlit logs out one tab. The browser's other tabs keep the claims that they opened with."""


@dataclass(frozen=True)
class Identity:
    person: Person
    holds: Callable[[], bool]
    """Whether they are still logged in, in the same role. A download asks outside any run."""


class NotAdmitted(SignoffError):
    """Nobody is logged in, or someone who is not listed."""

    def __init__(self, login: Login, person: Person | None) -> None:
        super().__init__("You have no access to this inbox, or have logged out.")
        self.login, self.person = login, person


def secrets() -> dict[str, Any]:
    try:
        return st.secrets.to_dict()
    except StreamlitSecretNotFoundError as error:
        if error.error_id == "no-secrets-found":
            return {}
        # Taking a broken file for no file would switch the login off.
        raise InvalidInput("The secrets file cannot be read: the server's log says why.") from None


def login_for(settings: Settings) -> Login | None:
    """Streamlit reloads a changed secrets file, so a change of roles needs no restart."""
    global _last_read
    now, last = secrets(), _last_read
    if last is None or last[1] is not settings or last[0] != now:
        last = _last_read = now, settings, Login.read(now, settings)
    return last[2]


def identify(login: Login, logouts: Logouts | None) -> Identity:
    claims = st.user.to_dict()
    person = _person(login, claims, logouts)
    if person is None or person.role is None:
        raise NotAdmitted(login, person)

    def holds() -> bool:
        try:
            now = login_for(login.settings)
        except SignoffError:
            return False
        return now is not None and _person(now, claims, logouts) == person

    return Identity(person, holds)


def log_out(logouts: Logouts | None) -> None:
    _logged_out.add(login_id := _login_id(st.user.to_dict()))
    with suppress(StorageError):  # The cookie must go in any case.
        if logouts:
            logouts.add(login_id)
    st.logout()


def _person(login: Login, claims: Claims, logouts: Logouts | None) -> Person | None:
    person, login_id = login.person(claims), _login_id(claims)
    # While the database is away nothing can be read or decided, and a page keeps what was typed.
    with suppress(StorageError):
        if person and logouts and logouts.has(login_id):
            _logged_out.add(login_id)
    return None if login_id in _logged_out else person


def _login_id(claims: Claims) -> str:
    return sha256(repr([claims.get(name) for name in ("sub", "iat", "nonce")]).encode()).hexdigest()
