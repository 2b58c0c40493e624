"""A CSV, TSV or Excel file as numbered rows of text under their header."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from signoff.documents import MAX_FILE_BYTES, check_unpacked_size, decode, suffix_of
from signoff.errors import InvalidInput
from signoff.values import one_line

SUFFIXES = ("csv", "tsv", "xlsx")
MAX_ROWS = 100_000
_HEADER_WITHIN = 200
_MAX_ROW_LINES = 5000
_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\x1f"  # A delimiter that no text holds, so that a row's commas stay its own.

Cells = list[str] | None
"""None is a row that could not be split."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[tuple[int, Cells]]
    """Those that are not empty, numbered as a spreadsheet would."""


def folded(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return "".join(name.casefold().replace("_", " ").split())


def read_sheet(name: str, content: bytes, columns: Collection[str], encoding: str | None) -> Sheet:
    """The header is the first row that holds one of `columns`."""
    wanted = {folded(column) for column in columns}
    if suffix_of(name) == "xlsx":
        tables = _excel(name, content)
    else:
        tables = {name: _delimited(decode(name, content, encoding), wanted)}
    found = {}
    for title, table in tables.items():
        if len(table) > MAX_ROWS:
            raise InvalidInput(f"{name} has more than the limit of {MAX_ROWS:,} rows: split it.")
        rows = [(n, cells) for n, cells in enumerate(table, 1) if cells is None or any(cells)]
        for position, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
            if cells and wanted.intersection(map(folded, cells)):
                found[title] = Sheet(cells, [r for r in rows[position + 1 :] if r[1] != cells])
                break
    if len(found) > 1:
        raise InvalidInput(
            f"{name} has that column on the sheets {' and '.join(found)}: save one sheet alone."
        )
    if not found:
        starts = [cells for table in tables.values() for cells in table[:10] if cells]
        fullest = max(starts, key=lambda cells: sum(map(bool, cells)), default=[])
        seen = one_line(", ".join(filter(None, fullest)), 200) or "nothing"
        raise InvalidInput(
            f"{name} has no column named {' or '.join(map(repr, columns))} (it starts with: "
            f"{seen}). Name the column that holds the text."
        )
    return next(iter(found.values()))


def _delimited(text: str, wanted: set[str]) -> list[Cells]:
    lines = io.StringIO(text).readlines()
    return list(islice(_split(lines, _delimiter(lines, wanted)), MAX_ROWS + 1))


def _delimiter(lines: list[str], wanted: set[str]) -> str:
    """Taken from the header alone: a title above it, or prose below, would mislead."""
    for line in lines[:_HEADER_WITHIN]:
        try:
            sample = line[:5000].strip("\n").replace('"', "")
            delimiter = csv.Sniffer().sniff(sample, _DELIMITERS).delimiter
        except csv.Error:
            delimiter = _ONE_COLUMN
        (cells,) = _split([line], delimiter)
        if cells and wanted.intersection(map(folded, cells)):
            return delimiter
    return ","


def _split(lines: list[str], delimiter: str) -> Iterator[Cells]:
    position = 0
    while position < len(lines):
        rest = map(lines.__getitem__, range(position, min(position + _MAX_ROW_LINES, len(lines))))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            yield [cell.strip() for cell in next(reader)]
            position += reader.line_num
        except csv.Error:
            yield None
            position += 1  # Only its first line is lost, not those that an open quote swallowed.


def _excel(name: str, content: bytes) -> dict[str, list[Cells]]:
    from openpyxl import load_workbook

    tables: dict[str, list[Cells]] = {}
    try:
        check_unpacked_size(name, content)
        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Many programs write them wrong.
            rows = islice(sheet.iter_rows(values_only=True), MAX_ROWS + 1)
            if sheet.sheet_state == "visible":
                tables[sheet.title] = [
                    ["" if c is None else str(c).strip() for c in r] for r in rows
                ]
    except InvalidInput:
        raise
    except Exception:  # The library raises errors of many kinds for a damaged file.
        raise InvalidInput(f"{name} is damaged, has a password, or is not an .xlsx file.") from None
    return tables
