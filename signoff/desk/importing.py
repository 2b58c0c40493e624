"""Reads a file into one submission for each of its rows, or one for a whole document."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

from signoff.catalog.entry import Entry
from signoff.desk.submitting import prepare
from signoff.domain.limits import check_json, check_name, check_text
from signoff.domain.workflows import Workflow
from signoff.errors import InvalidInput
from signoff.files import documents, sheets
from signoff.files.cells import BadCell, Cells
from signoff.files.sheets import folded
from signoff.storage.rows import Submission

LINES_SUFFIXES = ("jsonl", "ndjson")
SUFFIXES = (*sheets.SUFFIXES, *LINES_SUFFIXES, *documents.SUFFIXES)
USUAL_COLUMNS = ("text", "message", "input")
IMPORTED = "imported_by_signoff"
"""True in the `configurable` of an imported thread. Names with "signoff_" last only one run."""
# Few, because a decision waits for the transaction that is under way.
ROWS_AT_A_TIME = 50


@dataclass(frozen=True, kw_only=True)
class Options:
    column: str | None = None
    owner: str | None = None
    owner_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.owner is not None and self.owner_column is not None:
            raise InvalidInput("Give either one owner or an owner column, not both.")
        if self.owner is not None:
            check_name(self.owner, "The owner")

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,) if self.column else USUAL_COLUMNS


class Place(NamedTuple):
    file: str
    number: int | None = None
    """A whole document has none."""

    def __str__(self) -> str:
        return self.file if self.number is None else f"{self.file}, row {self.number}"


@dataclass(frozen=True)
class Row:
    place: Place
    input: Any
    owner: str | None
    thread_id: str
    document: documents.Brought | None = None
    """A PDF or an image, whose text is `input`."""
    id_by_text: str | None = None
    """The thread that an earlier version gave such a file."""


@dataclass
class Batch:
    graph: str
    rows: list[Row] = field(default_factory=list)
    skipped: list[tuple[Place, str]] = field(default_factory=list)
    """The rows that could not be read, each with why."""
    refused: dict[str, str] = field(default_factory=dict)
    """By its thread's id, why the graph did not take one of `rows`."""

    @property
    def faults(self) -> list[str]:
        return [f"{place}: {why}" for place, why in self.skipped]

    def renew(self, thread_ids: Collection[str]) -> None:
        """Gives these rows other threads. Every import finds the same, so none is added twice."""
        self.rows = [
            replace(row, thread_id=renewed(row.thread_id)) if row.thread_id in thread_ids else row
            for row in self.rows
        ]

    def submissions(self, entry: Entry, today: date) -> Iterator[list[Submission]]:
        """Its rows, a few at a time. Raises only for what would be wrong with any row."""
        if entry.refusal or len({row.owner for row in self.rows}) == 1:
            owner = self.rows[0].owner if self.rows else None
            prepare(entry, {}, today=today, owner=owner, check_input=False)
        for start in range(0, len(self.rows), ROWS_AT_A_TIME):
            some = []
            for row in self.rows[start : start + ROWS_AT_A_TIME]:
                given: dict[str, Any] = {"thread_id": row.thread_id, "owner": row.owner}
                given |= {"today": today, "configurable": {IMPORTED: True}}
                given |= {"document": row.document}
                try:
                    some.append(prepare(entry, row.input, **given))
                except InvalidInput as error:
                    self.refused[row.thread_id] = str(error)
            yield some


def read_batch(workflow: Workflow, name: str, content: bytes, options: Options) -> Batch:
    """Raises if the file as a whole cannot be read. A bad row is only skipped."""
    batch = Batch(workflow.name)
    seen: Counter[str] = Counter()

    def id_of(owner: str | None, what: Any) -> str:
        said = json.dumps([workflow.name, owner or workflow.default_owner, what], sort_keys=True)
        seen[said] += 1
        return _thread_id(f"{seen[said]} {said}")

    for place, found in _entries(workflow, name, content, options):
        document = None
        if isinstance(found, documents.Brought):
            document, found = found if found.attachment else None, (found.text, None)
        try:
            input, owner = _checked(found, options)
        except InvalidInput as error:
            batch.skipped.append((place, str(error)))
            continue
        # The id comes from its content, so the same rows saved, sorted or named anew add nothing.
        row = Row(place, input, owner, id_of(owner, input))
        if document:  # Two files can have one text, and differ in a stamp or a photo.
            by_content = id_of(owner, hashlib.sha256(content).hexdigest())
            row = replace(row, thread_id=by_content, document=document, id_by_text=row.thread_id)
        batch.rows.append(row)
    if not (batch.rows or batch.skipped):
        raise InvalidInput(f"{name} has no rows.")
    return batch


def renewed(thread_id: str) -> str:
    """The id that follows one which `forget` has used up."""
    return _thread_id(thread_id)


def _thread_id(said: str) -> str:
    return f"import-{hashlib.sha256(said.encode()).hexdigest()[:32]}"


Found = tuple[Any, Any] | InvalidInput
"""An input and its owner, or why a row has none."""


def _checked(found: Found, options: Options) -> tuple[Any, str | None]:
    if isinstance(found, InvalidInput):
        raise found
    input, owner = ("" if each is None else each for each in found)
    if isinstance(input, dict):
        input = check_json(input, "The input")
    else:
        input = check_text(input, "The text").replace("\r\n", "\n").strip()
    if options.owner_column is None:
        return input, options.owner
    return input, check_name(str(owner) if isinstance(owner, int) else owner, "The owner").strip()


def _entries(
    workflow: Workflow, name: str, content: bytes, options: Options
) -> Iterator[tuple[Place, Found | documents.Brought]]:
    suffix = documents.suffix_of(name)
    if suffix not in SUFFIXES:
        raise InvalidInput(f"{name} is of no kind that can be imported ({', '.join(SUFFIXES)}).")
    documents.check_size(name, content)
    if not content:
        raise InvalidInput(f"{name} is empty.")
    if suffix in LINES_SUFFIXES:
        text = documents.decode(name, content, options.encoding)
        yield from _from_lines(name, text, workflow, options)
    elif not workflow.takes_text:
        raise InvalidInput(f"{workflow.name} takes no text: give its inputs as JSON Lines.")
    elif suffix in sheets.SUFFIXES:
        yield from _from_sheet(name, content, options)
    elif options.owner_column:
        raise InvalidInput(f"{name} is one document, with no columns: give its owner by name.")
    else:
        yield Place(name), documents.read(name, content, options.encoding)


def _from_sheet(name: str, content: bytes, options: Options) -> Iterator[tuple[Place, Found]]:
    sheet = sheets.read_sheet(name, content, options.columns, options.encoding, options.sheet)
    delimited = documents.suffix_of(name) != "xlsx"
    text_at = _position(sheet.header, options.columns, name)
    owner_at = None
    if options.owner_column:
        owner_at = _position(sheet.header, [options.owner_column], name)
    for number, cells in sheet.rows:
        found: Found
        if cells is None:
            found = InvalidInput("A quotation mark is out of place, or never closed.")
        elif delimited and any(cell for n, cell in cells.items() if n >= len(sheet.header)):
            found = InvalidInput("It has more cells than the header: put its text in quotes.")
        else:
            found = _from_cells(cells, text_at, owner_at)
        yield Place(name, number), found


def _from_cells(cells: Cells, text_at: int, owner_at: int | None) -> Found:
    text = sheets.cell_at(cells, text_at)
    owner = None if owner_at is None else sheets.cell_at(cells, owner_at)
    for what, cell in (("text", text), ("owner", owner)):
        if isinstance(cell, BadCell):
            return InvalidInput(f"The cell of its {what} holds {cell.holds}.")
    return text, owner


def _from_lines(
    name: str, text: str, workflow: Workflow, options: Options
) -> Iterator[tuple[Place, Found]]:
    lines = text.split("\n", sheets.MAX_ROWS + 1)
    if len(lines) > sheets.MAX_ROWS + 1:
        raise InvalidInput(f"{name} has more than the limit of {sheets.MAX_ROWS:,} rows.")
    # Some of its lines might pass for rows, such as the last text of a list.
    if (text.lstrip().startswith("[") or "\n" in text.strip()) and _is_json(text):
        raise InvalidInput(f"{name} is one JSON value: put each input on one line of its own.")
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield Place(name, number), _from_line(line, workflow, options)


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return True
    return False


def _from_line(line: str, workflow: Workflow, options: Options) -> Found:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return InvalidInput("It is not JSON: each line must be one whole value.")
    if not isinstance(value, Mapping):
        return value, None
    names, cells = list(value), list(value.values())
    try:
        column = options.owner_column
        owner = cells[_position(names, [column], "It")] if column else None
        if workflow.takes_text or options.column:
            return cells[_position(names, options.columns, "It")], owner
    except InvalidInput as error:
        return error
    return value, owner


def _position(header: list[str], columns: Sequence[str], what: str) -> int:
    wanted = {folded(column) for column in columns}
    found = [position for position, name in enumerate(header) if folded(name) in wanted]
    if len(found) > 1:
        both = " and ".join(repr(header[position]) for position in found)
        raise InvalidInput(f"{what} has the columns {both}: name or keep only one of them.")
    if not found:
        raise InvalidInput(f"{what} has no column named {' or '.join(map(repr, columns))}.")
    return found[0]
