"""Where a model answers, and the error for a request that failed."""

from dataclasses import dataclass, field

from signoff.errors import SignoffError

OPENAI = "https://api.openai.com/v1"
MALFORMED = "The model's answer was malformed, so nothing was taken from it."


class ModelFailure(SignoffError):
    """The model gave no usable answer. The message never holds a key or a password."""


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """Settings that are known to be usable. `url` has no password in it."""

    url: str
    model: str
    timeout: float
    key: str = field(repr=False)
    login: tuple[str, str] | None = field(repr=False)
