"""Keeps what may be a secret out of subjects, which go into lists and notifications.

It hides more than `Secrets` does: a subject loses little by a false alarm, since the card is whole.
"""

import os
import re
import time
from functools import lru_cache
from typing import Any

from signoff.domain.secrets import Secrets

HIDDEN = "[hidden]"

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_SECRET_WORDS = {"password", "passwd", "passphrase", "passcode", "pwd", "pass", "secret", "apikey"}
_SECRET_WORDS |= {"credential", "cookie", "authorization", "auth", "bearer", "jwt", "dsn", "pin"}
_SECRET_WORDS |= {"otp", "totp", "cvv", "cvc", "ssn", "mnemonic"}
_FORMS = {"key", "value", "header", "hash", "code", "number", "string", "url", "json"}
_SECRET_NAMES = re.compile(
    r"(?:api|access|private|signing|encryption|license|ssh)key|.token$|cardnumber|creditcard"
    r"|(?:security|verification|recovery)code|seedphrase|connectionstring|password|secret$"
)
_ASSIGNED = re.compile(
    r"(?i)((?:pass(?:word|wd|phrase)|pwd|secret|token|(?:api|access|private)[ _-]?key|\bsig)"
    r"[\"']?(?:\s{0,3}[=:]\s{0,3}| is )|--(?:password|token|api-key) |authorization: \w+ )"
    r"(?:\"[^\"]*\"|'[^']*'|[^\s&,;]+)"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+]{20,}")
_CHANGE = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z]{2})")
_SHORTEST = 4


class Masker:
    def __init__(self) -> None:
        self._secrets = _secrets(int(time.monotonic()), len(os.environ))
        self._known: set[str] = set()

    def learn(self, value: Any) -> None:
        """A secret that its field's name gives away may also stand inside another text."""
        if isinstance(value, str) and len(value) >= _SHORTEST:
            self._known.add(value)

    def certain(self, text: str) -> str:
        """For a title, or a subject that the graph worded."""
        return self._secrets.hide(text)

    def likely(self, text: str) -> str:
        for secret in sorted(self._known, key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return _ASSIGNED.sub(rf"\1{HIDDEN}", self._secrets.hide(text))

    def possible(self, text: str) -> str:
        """Also whatever looks random, though it may only be an id."""
        return _LONG_RUN.sub(
            lambda run: HIDDEN if _is_random(run[0]) else run[0], self.likely(text)
        )


@lru_cache(maxsize=1)
def _secrets(second: int, variables: int) -> Secrets:
    """Searching the environment anew for each item would slow the indexing down by a quarter."""
    return Secrets()


def masked(text: str) -> str:
    """For the words that a thread is listed by."""
    return text and Masker().likely(text[:4000])


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """The words in "payee_name", "payeeName" or "Payee-Name"."""
    return tuple(word.lower() for word in _WORDS.findall(name[-80:]))


def is_secret_field(name: str, value: Any) -> bool:
    if words_of(name) in (("token",), ("key",)):  # A short one is a currency, or a ticket.
        return isinstance(value, str) and len(value) >= 12
    return _is_secret_name(name)


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    """Such as "auth_header", but not "auth_status"."""
    words = words_of(name)
    last = next((word for word in reversed(words) if word not in _FORMS), "")
    return bool(
        _SECRET_WORDS & {last, last.removesuffix("s")} or _SECRET_NAMES.search("".join(words))
    )


def _is_random(run: str) -> bool:
    """Unlike an IBAN or a long name, it changes often between letters and digits."""
    return len(_CHANGE.findall(run)) >= 5 or (len(run) >= 32 and not run.isupper())
