"""Joins a few details into one short line."""

from collections.abc import Sequence
from typing import NamedTuple

from signoff.subjects.details import Detail

MAX_PARTS = 3
MAX_LINE = 100
MIN_TEXT = 24
DIFFERENCE = 8
"""How much of a text is shown from where it differs, at least."""


class Part(NamedTuple):
    detail: Detail
    differs_at: int = 0
    """Where its text first differs from its neighbours'."""


def line(parts: Sequence[Part]) -> str:
    """Short texts are whole, and the long ones share what room is left."""
    leads = [f"{part.detail.label}: " if part.detail.label else "" for part in parts]
    room = MAX_LINE - sum(map(len, leads)) - len(" · ") * (len(parts) - 1)
    texts: dict[int, str] = {}
    for index in sorted(range(len(parts)), key=lambda index: len(parts[index].detail.text)):
        share = max(room // (len(parts) - len(texts)), MIN_TEXT)
        texts[index] = _fitted(parts[index].detail.text, parts[index].differs_at, share)
        room -= len(texts[index])
    return " · ".join(lead + texts[index] for index, lead in enumerate(leads))


def _fitted(text: str, differs_at: int, width: int) -> str:
    if len(text) > width and differs_at + DIFFERENCE >= width:
        earliest = max(min(differs_at - width // 3, len(text) - width + 1), 0)
        text = "…" + text[max(text.find(" ", earliest, differs_at) + 1, earliest) :]
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"
