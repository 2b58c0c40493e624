"""A name that the operator has misspelt is refused, since ignoring it could let anyone in."""

from collections.abc import Iterable
from difflib import get_close_matches


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(get_close_matches(name, list(known), n=1, cutoff=cutoff)), None)


def hint(meant: str | None) -> str:
    """The end of a sentence."""
    return f": did you mean {meant}?" if meant else "."
