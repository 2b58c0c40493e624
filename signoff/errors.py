"""What Signoff raises. Every message is one sentence, fit to show to a person."""

from collections.abc import Mapping


class SignoffError(Exception):
    """The base of every error that Signoff raises on purpose."""


class Conflict(SignoffError):
    """Someone else got there first, or the question is no longer asked. Nothing was changed."""


class Forbidden(SignoffError):
    """This person may not do that. Nothing was changed."""


class InvalidInput(SignoffError, ValueError):
    """An argument or setting cannot be used. Nothing was stored.

    `fields` maps a field to its fault, where that is known.
    """

    def __init__(self, message: str | None, fields: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.fields = dict(fields or {})


class InvalidAnswer(InvalidInput):
    """The answer does not fit its item, which still waits."""


class NotFound(InvalidInput, LookupError):
    """No graph, thread or decision has that name."""


class StorageError(SignoffError):
    """The database cannot be opened or written."""


class Unavailable(SignoffError):
    """The LangGraph server cannot be asked just now. Stored decisions wait for it."""


def describe(error: BaseException) -> str:
    """Any error as one line that can be stored and shown."""
    said = str(error) if isinstance(error, SignoffError) else f"{type(error).__name__}: {error}"
    return " ".join(said[:2000].split()).removesuffix(":").encode(errors="replace").decode()
