"""A CSV, TSV or Excel file as numbered rows of text under their header."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from signoff.domain.words import one_line
from signoff.errors import InvalidInput
from signoff.files.cells import MAX_COLUMNS, BadCell, Cell, Cells
from signoff.files.documents import MAX_FILE_BYTES, decode, suffix_of

SUFFIXES = ("csv", "tsv", "xlsx")
MAX_ROWS = 100_000
_HEADER_WITHIN = 200
_ONE_COLUMN = "\x1f"  # A delimiter that no text holds, so that a row's commas stay its own.
_DELIMITERS = f"{_ONE_COLUMN}\t;|,"  # The comma comes last, since a heading may hold one.
# What is left of a failed formula in a CSV file, or once it has been pasted as a value.
_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!"}
# A size such as 27", 15.6" or 3/4" once its mark is gone, unlike a year or a time of day.
_INCHES = re.compile(r"(?<![\d:])\d{1,3}\Z")

Rows = Iterator[tuple[int, Cells | None]]
"""Those that are not empty, numbered as a spreadsheet would. None could not be split."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


class SeveralSheets(InvalidInput):
    """A page or a command adds how to choose one."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: Rows
    """Read as they are asked for, so a limit or damage may raise here."""


def folded(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return "".join(name.casefold().replace("_", " ").split())


def cell_at(cells: Cells, position: int) -> Cell:
    cell = cells.get(position, "")
    return BadCell(f"the error {cell}") if cell in _ERRORS else cell


def sheet_titles(name: str, content: bytes) -> list[str]:
    """Empty unless it is a workbook that can be opened."""
    if suffix_of(name) == "xlsx":
        from signoff.files.excel import Workbook

        with suppress(InvalidInput):
            return list(Workbook(name, content).sheets)
    return []


def read_sheet(
    name: str, content: bytes, columns: Collection[str], encoding: str | None, title: str | None
) -> Sheet:
    """The header is the first row that holds one of `columns`. `title` picks a workbook's sheet."""
    wanted = {folded(column) for column in columns}
    if suffix_of(name) == "xlsx":
        tables = _excel(name, content, title)
    else:
        lines = io.StringIO(decode(name, content, encoding)).readlines()
        delimiter = _delimiter(name, lines, wanted)
        tables = {name: _split(name, lines, delimiter, wanted, _line_ends(content))}
    found = {}
    fullest: Cells = {}
    for each in list(tables):
        rows = tables.pop(each)  # So that a sheet without the column frees its memory.
        above: tuple[int, Cells | None] = 0, None
        for position, (number, cells) in enumerate(islice(rows, _HEADER_WITHIN)):
            if cells and _is_header(cells, wanted):
                if len(wanted) > 1 and above[0] == number - 1 and _are_alike(above[1], cells):
                    raise _unsure(name, number, cells, wanted)
                found[each] = Sheet(_names(cells), _below(name, cells, rows))
                break
            if cells and position < 10 and _filled(cells) > _filled(fullest):
                fullest = cells
            above = number, cells
    if len(found) > 1:
        raise SeveralSheets(
            f"{name} has that column on the sheets {one_line(' and '.join(found), 200)}."
        )
    if not found:
        seen = one_line(", ".join(filter(None, _names(fullest))), 200) or "nothing"
        raise InvalidInput(
            f"{name} has no column named {' or '.join(map(repr, columns))} (it starts with: "
            f"{seen}). Name the column that holds the text."
        )
    return next(iter(found.values()))


def _is_header(cells: Cells, wanted: set[str]) -> bool:
    return any(isinstance(cell, str) and folded(cell) in wanted for cell in set(cells.values()))


def _are_alike(above: Cells | None, cells: Cells) -> bool:
    """Whether two rows fill the same columns, as those of one table do and a title does not."""
    columns = [{at for at, cell in each.items() if cell} for each in (above or {}, cells)]
    return len(columns[1]) > 1 and columns[0] == columns[1]


def _unsure(name: str, number: int, cells: Cells, wanted: set[str]) -> InvalidInput:
    """A column of kinds may hold "message", and the rows above that would be lost."""
    word = next(cell for cell in _names(cells) if folded(cell) in wanted)
    return InvalidInput(
        f"{name} has {word!r} in row {number}, which may be its header or one of its rows. "
        "Name the column that holds the text."
    )


def _filled(cells: Cells) -> int:
    return sum(map(bool, cells.values()))


def _names(header: Cells) -> list[str]:
    cells = (header.get(position) for position in range(max(header, default=-1) + 1))
    return [cell if isinstance(cell, str) else "" for cell in cells]


def _below(name: str, header: Cells, rows: Rows) -> Rows:
    for count, (number, cells) in enumerate(rows, 1):
        if count > MAX_ROWS:
            raise _too_long(name)
        if cells != header:
            yield number, cells


def _too_long(name: str) -> InvalidInput:
    return InvalidInput(f"{name} has more than the limit of {MAX_ROWS:,} rows: split it.")


def _excel(name: str, content: bytes, title: str | None) -> dict[str, Rows]:
    from signoff.files.excel import Workbook

    book = Workbook(name, content)
    titles = list(book.sheets)
    if title is not None:
        titles = [title] if title in titles else [t for t in titles if folded(t) == folded(title)]
    if not titles:
        known = one_line(", ".join(book.sheets), 200)
        raise InvalidInput(f"{name} has no sheet named {title!r} (it has: {known}).")
    return {each: book.rows(each) for each in titles}


def _delimiter(name: str, lines: list[str], wanted: set[str]) -> str:
    """The one that gives a header soonest: a title above it, or prose below, would mislead."""
    best, start, soonest = ",", lines[: 2 * _HEADER_WITHIN], MAX_ROWS
    for delimiter in _DELIMITERS:
        with suppress(InvalidInput):  # Too many columns, perhaps only with this delimiter.
            for number, cells in _split(name, start, delimiter, wanted, b""):
                if number >= soonest:
                    break
                if cells and _is_header(cells, wanted):
                    best, soonest = delimiter, number
    return best


def _line_ends(content: bytes) -> bytes:
    """A byte for each line: CR if it ended in CR LF before decoding, and LF if in LF alone."""
    others = bytes(set(range(256)) - set(b"\r\n"))
    return content.translate(None, others).replace(b"\r\n", b"\r")


def _split(name: str, lines: list[str], delimiter: str, wanted: set[str], ends: bytes) -> Rows:
    position = number = swallowed = width = 0
    while position < len(lines):
        if (number := number + 1) > MAX_ROWS + _HEADER_WITHIN:
            raise _too_long(name)
        # A quote that opens among lines which another has swallowed would fail where that one
        # did. Not following it again keeps the time linear.
        end = position + 1 if position < swallowed else len(lines)
        rest = map(lines.__getitem__, range(position, end))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            row = next(reader)
            if reader.line_num > 1 and width:
                taken = slice(position, position + reader.line_num)
                # Excel ends a row with CR LF, and a line within a cell with LF alone.
                is_from_excel = ends[taken] == b"\n" * (reader.line_num - 1) + b"\r"
                if not is_from_excel and _are_rows(lines[taken], row, delimiter, width):
                    raise csv.Error("a stray quote was closed by another")
        except csv.Error:
            yield number, None
            swallowed = max(swallowed, position + reader.line_num - 1)
            position += 1  # Only its first line is lost.
            continue
        position += reader.line_num
        if any(islice(row, MAX_COLUMNS, None)):
            raise InvalidInput(
                f"{name} has more than the limit of {MAX_COLUMNS:,} columns in row {number}."
            )
        del row[MAX_COLUMNS:]
        cells: Cells = {n: text for n, cell in enumerate(row) if (text := cell.strip())}
        if cells:
            # An empty last cell is kept, since a header is as wide as its unnamed columns.
            cells.setdefault(len(row) - 1, "")
            if not width and _is_header(cells, wanted):
                width = len(row)
            yield number, cells


def _are_rows(lines: list[str], row: list[str], delimiter: str, width: int) -> bool:
    """Whether lines that quotes join into `row` are more likely rows of their own.

    An unclosed quote and a later 27" make valid CSV, so only the lines' shape tells them apart.
    """
    joined = [cell for cell in row if "\n" in cell]
    if any('"' in cell for cell in joined):  # Whoever doubles a quote also closes one.
        return False
    has_inches = any(_INCHES.search(cell[-4:]) for cell in joined)
    if width == 1:
        return has_inches
    mark = re.escape(delimiter)
    quoted = re.compile(rf'(?<![^{mark}]) *+"[^"]*+"(?![^{mark}\n])')
    # Prose has a space after a comma, which a table has only if it does so between its cells too.
    is_spaced = f'{delimiter} "' in lines[0] or f'"{delimiter} ' in lines[-1]
    between = re.compile(mark if is_spaced else f"{mark}(?! )")
    widths = [len(between.findall(quoted.sub("", line))) + 1 for line in lines if line.strip()]
    if has_inches:
        return widths[0] == widths[-1] == width or width in widths[1:-1] or len(row) != width
    return len(widths) > 2 and set(widths) == {width}
