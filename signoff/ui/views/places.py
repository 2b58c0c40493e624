"""Where in a document's text each value of a proposal stands.

A place is sure if the graph names it, or if nothing else could be meant. A box on the wrong "2"
would vouch for a wrong value, so where there are several, none is chosen.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import islice, permutations
from typing import Any

from signoff.domain.items import Item
from signoff.domain.references import Span, fold, stands_whole
from signoff.ui.fields.fields import Field, Path

MAX_VALUES = 6000
MAX_MATCHES = 2000
"""A value that stands in more places than this has none."""
MAX_CANDIDATES = 12
MAX_CELLS_COMPARED = 12
_LONGEST_VALUE = 1000
_NOT_VALUES = ("choice", "switch", "remove")

# Not a part of a word, a date, a time or an id such as INV-12.
_START, _END = r"(?=\d)(?<![\w.,])(?<!\w[-/])(?<!\d:)", r"(?![-/:.,]?\d)"
_NUMBERS = [
    re.compile(rf"{_START}\d{{1,20}}(?:[.,'’]\d{{1,20}}){{0,6}}{_END}"),
    re.compile(rf"{_START}\d{{1,3}}(?:[ \u00a0\u202f]\d{{3}}){{1,5}}(?:[.,]\d{{1,6}})?{_END}"),
]
_SPELLINGS = [
    re.compile(r"(\d+|\d{1,3}(?:[,'’\s]\d{3})+)(?:\.(\d+))?"),
    re.compile(r"(\d+|\d{1,3}(?:[.'’\s]\d{3})+)(?:,(\d+))?"),
]
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,19})(?:\.\d{1,20})?")


@dataclass
class Place:
    position: int
    """Of its field, in the form."""
    path: Path
    label: str
    row: str
    """The same for the cells of one row, and empty for any other value."""
    value: Any
    spans: list[Span] = field(default_factory=list)
    is_sure: bool = False
    """Otherwise each of `spans` is a place where it may have come from."""
    matches: int = 0


def find(item: Item, fields: Sequence[Field], text: str) -> list[Place]:
    places, source = list(islice(_values(fields), MAX_VALUES)), _Text(text)
    rows, others = defaultdict[str, list[Place]](list), list[Place]()
    for place in places:
        given = item.spans.get(".".join(map(str, place.path)), []) if item.source == text else []
        named = [(s[0], s[1]) for s in given if 0 <= s[0] < s[1] <= len(text)]
        if _is_blank(place.value):
            continue
        if named and (place.row or item.producer != "model"):
            place.spans, place.is_sure = named, True
        else:  # For a model's value, the kit names the first match, in whatever spelling.
            spelt = (span for start, end in named for span in source.words(text[start:end]))
            place.spans = sorted({*source.matches(place.value)} or {*spelt} or named)
        (rows[place.row] if place.row else others).append(place)
    _in_rows(list(rows.values()), source)
    _elsewhere(others, {span for place in places if place.is_sure for span in place.spans})
    for place in places:
        place.matches = len(place.spans)
        if not place.is_sure and place.matches > MAX_CANDIDATES:
            place.spans = []
    return places


def _is_blank(value: Any) -> bool:
    return value is None or not str(value).strip()


def _values(fields: Sequence[Field]) -> Iterator[Place]:
    for position, each in enumerate(fields):
        if each.is_proposed and each.kind not in _NOT_VALUES:
            for path, value in _leaves(each.path, each.value):
                steps = [n for n, step in enumerate(path[:-1]) if isinstance(step, int)]
                row = repr([each.call, *path[: steps[-1] + 1]]) if steps else ""
                yield Place(position, path, each.label, row, value)


def _leaves(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        for step, entry in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves((*path, step), entry)
    elif not isinstance(value, bool):
        yield path, value


class _Text:
    def __init__(self, text: str) -> None:
        self._text = text
        self._known: dict[str, list[Span]] = {}

    def matches(self, value: Any) -> list[Span]:
        said = str(value).strip()
        if _PLAIN_NUMBER.fullmatch(said):
            found = self._numbers.get(abs(Decimal(said)), [])
            return found if len(found) <= MAX_MATCHES else []
        return self.words(said) if len(said) <= _LONGEST_VALUE else []

    def words(self, said: str) -> list[Span]:
        """In any letter case, and also over the end of a line."""
        if said not in self._known:
            (folded, offsets), wanted = self._closed_up, " ".join(fold(said).split())
            starts = [*islice(_starts(folded, wanted), MAX_MATCHES + 1)] if wanted else []
            self._known[said] = [
                (offsets[start], offsets[start + len(wanted) - 1] + 1)
                for start in starts
                if len(starts) <= MAX_MATCHES and stands_whole(folded, start, start + len(wanted))
            ]
        return self._known[said]

    def line(self, span: Span) -> int:
        """Where the line of its first character begins."""
        return self._text.rfind("\n", 0, span[0]) + 1

    @cached_property
    def _closed_up(self) -> tuple[str, list[int]]:
        """With one space for each run of them, and where each character stood."""
        folded, offsets, done = fold(self._text), list[int](), 0
        for spaces in re.finditer(r"\s{2,}", folded):
            offsets += range(done, spaces.start() + 1)
            done = spaces.end()
        offsets += range(done, len(folded))
        return " ".join(f"x{folded}x".split())[1:-1], offsets

    @cached_property
    def _numbers(self) -> dict[Decimal, list[Span]]:
        """Each under all that it can mean: "1,250" is one thing in London and one in Paris."""
        spelt, found = defaultdict(list), defaultdict[Decimal, list[Span]](list)
        for number in (each for pattern in _NUMBERS for each in pattern.finditer(self._text)):
            spelt[number[0]].append(number.span())
        for said, spans in spelt.items():
            parts = filter(None, (spelling.fullmatch(said) for spelling in _SPELLINGS))
            for value in {Decimal(re.sub(r"\D", "", p[1]) + "." + (p[2] or "")) for p in parts}:
                found[value] += spans
        return found


def _starts(text: str, wanted: str) -> Iterator[int]:
    start = -1
    while (start := text.find(wanted, start + 1)) >= 0:
        yield start


def _in_rows(rows: list[list[Place]], source: _Text) -> None:
    """A row stands on the line that has the most of its cells, and its cells are sought there."""
    by_line: dict[str, dict[int, list[Span]]] = {}

    def lines_of(cell: Place) -> dict[int, list[Span]]:
        key = repr(cell.spans if cell.is_sure else cell.value)  # A 1 may stand in every row.
        if key not in by_line:
            by_line[key] = {}
            for span in cell.spans:
                by_line[key].setdefault(source.line(span), []).append(span)
        return by_line[key]

    alike = defaultdict(list)
    for row in rows:
        alike[repr([(cell.path[-1], cell.value) for cell in row])].append(row)
    claims = defaultdict[int, list[tuple[int, list[Place]]]](list)
    for twins in alike.values():
        counts = Counter[int]()
        for cell in {repr(cell.value): cell for cell in twins[0]}.values():
            counts.update(lines_of(cell).keys())
        most = max(counts.values(), default=0)
        best = sorted(line for line, count in counts.items() if count == most)
        if most > 1 and len(best) == len(twins):  # Equal rows take equal lines in turn.
            for line, row in zip(best, twins, strict=True):
                claims[line].append((most, row))
    lines = {}
    for line, rivals in claims.items():
        (most, row), *rest = sorted(rivals, key=lambda rival: -rival[0])
        if not rest or rest[0][0] < most:
            lines[id(row)] = line
    for row in rows:
        for cell in (cell for cell in row if not cell.is_sure):
            on_line = lines_of(cell).get(lines.get(id(row), -1), [])
            is_words = not _PLAIN_NUMBER.fullmatch(str(cell.value).strip())
            # Words may go on in the next line, but a number in another line is another row's.
            cell.spans = on_line or (cell.spans if is_words or id(row) not in lines else [])
            cell.is_sure = is_words and len(cell.spans) == 1
    placed = [row for row in rows if id(row) in lines]
    for row in placed:
        _within_line(row, source, lines[id(row)])
    _by_columns(placed)


def _within_line(row: list[Place], source: _Text, line: int) -> None:
    """The 2 of "2 m cable" is no quantity."""
    taken = [span for cell in row if cell.is_sure for span in cell.spans]
    for cell in (cell for cell in row if not cell.is_sure):
        cell.spans = [s for s in cell.spans if not any(a < s[1] and s[0] < b for a, b in taken)]
    uses = Counter(span for cell in row for span in cell.spans)
    for cell in (cell for cell in row if not cell.is_sure and len(cell.spans) == 1):
        cell.is_sure = uses[cell.spans[0]] == 1 and source.line(cell.spans[0]) == line


def _by_columns(rows: list[list[Place]]) -> None:
    """A price that equals its amount is told from it by the columns' order in the other rows."""
    precedes = set()
    for row in rows:
        sure = [cell for cell in row if cell.is_sure][:MAX_CELLS_COMPARED]
        precedes |= {
            (a.path[-1], b.path[-1]) for a, b in permutations(sure, 2) if a.spans < b.spans
        }
    for row in rows:
        unsure = [cell for cell in row if not cell.is_sure and len(cell.spans) == 2]
        for a, b in permutations(unsure[:MAX_CELLS_COMPARED], 2):
            names = a.path[-1], b.path[-1]
            if a.spans == b.spans and names in precedes and names[::-1] not in precedes:
                a.spans, b.spans, a.is_sure, b.is_sure = a.spans[:1], b.spans[1:], True, True


def _elsewhere(places: list[Place], taken: set[Span]) -> None:
    """A match is sure if it is the only one that no other value has, or could have."""
    unsure = [place for place in places if not place.is_sure]
    free = [[span for span in place.spans if span not in taken] for place in unsure]
    uses = Counter(span for spans in free for span in spans)
    for place, spans in zip(unsure, free, strict=True):
        if len(spans) == 1 and uses[spans[0]] == 1:
            place.spans, place.is_sure = spans, True
