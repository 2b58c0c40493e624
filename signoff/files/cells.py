"""A row of a table, whichever kind of file it came from."""

from dataclasses import dataclass

MAX_COLUMNS = 16_384  # Excel's own limit


@dataclass(frozen=True)
class BadCell:
    holds: str
    """What it has in place of a value, such as "the error #REF!"."""


Cell = str | BadCell
Cells = dict[int, Cell]
"""The filled cells by their position, so that an empty column costs nothing."""
