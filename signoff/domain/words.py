"""A name that the operator has misspelt is refused, since ignoring it could let anyone in."""

from collections.abc import Iterable
from difflib import get_close_matches


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(get_close_matches(name, list(known), n=1, cutoff=cutoff)), None)


def hint(meant: str | None) -> str:
    """The end of a sentence."""
    return f": did you mean {meant}?" if meant else "."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def humanize(name: str) -> str:
    """Turns "send_invoice" into "Send invoice"."""
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]
