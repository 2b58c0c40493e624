"""Who has logged in at this tab, by the secrets as they are now."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from signoff.errors import InvalidInput, SignoffError
from signoff.items import Person
from signoff.login import Claims, Login
from signoff.settings import Settings

COOKIE_SECONDS = 30 * 24 * 3600

_last_read: tuple[dict[str, Any], Settings, Login | None] | None = None
_logged_out: dict[str, float] = {}
"""Streamlit logs out one tab. The browser's other tabs keep the claims that they opened with."""


@dataclass(frozen=True)
class Identity:
    person: Person
    holds: Callable[[], bool]
    """Whether they are still logged in, in the same role. A download asks outside any run."""


class Stranger(SignoffError):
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


def identify(login: Login) -> Identity:
    claims = st.user.to_dict()
    person = _person(login, claims)
    if person is None or person.role is None:
        raise Stranger(login, person)

    def holds() -> bool:
        try:
            now = login_for(login.settings)
        except SignoffError:
            return False
        return now is not None and _person(now, claims) == person

    return Identity(person, holds)


def log_out() -> None:
    now = time.time()
    for key, at in list(_logged_out.items()):
        if now - at > COOKIE_SECONDS:
            _logged_out.pop(key, None)
    _logged_out[_login_id(st.user.to_dict())] = now
    st.logout()


def _person(login: Login, claims: Claims) -> Person | None:
    return None if _login_id(claims) in _logged_out else login.person(claims)


def _login_id(claims: Claims) -> str:
    return repr([claims.get(name) for name in ("sub", "iat", "nonce")])
