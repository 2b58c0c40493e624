"""Small pieces of wording: counts, labels, one-line texts, and "did you mean" for a typo."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(get_close_matches(name, list(known), n=1, cutoff=cutoff)), None)


def hint(meant: str | None) -> str:
    """Ends a sentence about an unknown name, with the `nearest` known one if there is any."""
    return f": did you mean {meant}?" if meant else "."


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listed(names: Sequence[str], word: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {word} {last}" if others else last


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def humanize(name: str) -> str:
    """Turns "send_invoice" into "Send invoice"."""
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters, words or lines the two begin with alike."""
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
