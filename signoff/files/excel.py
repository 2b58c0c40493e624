"""The filled cells of an Excel file.

openpyxl's own reader pads each row to its last formatted column, and cannot tell an empty cell
from a formula that was never calculated. So only its conversions are used.
"""

from collections.abc import Iterator
from functools import cached_property
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.utils.escape import unescape

from signoff.errors import InvalidInput
from signoff.files.cells import MAX_COLUMNS, BadCell, Cell, Cells
from signoff.files.office import Package, attribute, damage_as

MAX_UNPACKED_BYTES = 30_000_000
MAX_ELEMENTS = 1_100_000
MAX_CHARACTERS = 50_000_000
# Converting a date, or importing a row, takes about as long as reading this many elements.
_DATE_COST, _ROW_COST = 3, 5
_MAX_FORMAT = 255  # Excel's own limit


class Workbook:
    def __init__(self, name: str, content: bytes) -> None:
        self._name = name
        self._damaged = f"{name} is damaged, has a password, or is not an .xlsx file."
        self._characters = 0
        with damage_as(self._damaged):
            self._package = Package(name, content, MAX_UNPACKED_BYTES, MAX_ELEMENTS)
            related = self._package.related(self._package.main)
            self._parts = dict(related.values())
            self._epoch = WINDOWS_EPOCH
            self.sheets: dict[str, str] = {}
            """The visible ones: the path of each, by its title."""
            for tag, element in self._package.stream(self._package.main):
                if tag == "workbookPr" and element.get("date1904") in ("1", "true"):
                    self._epoch = MAC_EPOCH
                elif tag == "sheet" and element.get("state", "visible") == "visible":
                    kind, path = related[attribute(element, "id") or ""]
                    if kind == "worksheet":
                        self.sheets[element.attrib["name"]] = path
            if not self.sheets:
                raise ValueError("not a workbook")

    def rows(self, title: str) -> Iterator[tuple[int, Cells]]:
        """Those that are not empty, with their numbers."""
        number, column = 0, -1
        cells: Cells = {}
        stored: str | None = None
        runs: list[str] = []
        formula = False
        with damage_as(self._damaged):
            for tag, element in self._package.stream(self.sheets[title]):
                if tag == "v":
                    stored = element.text or ""
                elif tag == "c":
                    letters = element.get("r", "").rstrip("0123456789")
                    column = column_index_from_string(letters) - 1 if letters else column + 1
                    if column >= MAX_COLUMNS:
                        raise InvalidInput(
                            f"{self._name} has more than the limit of {MAX_COLUMNS:,} columns."
                        )
                    if runs or stored or formula:
                        cell = self._cell(element, "".join(runs) if runs else stored)
                        if cell:
                            cells[column] = cell
                    stored, runs, formula = None, [], False
                elif tag == "row":
                    number, column = int(float(element.get("r", number + 1))), -1
                    if cells:
                        self._package.count(_ROW_COST)
                        yield number, cells
                        cells = {}
                elif tag == "f":
                    formula = True
                else:
                    _collect(runs, tag, element)

    def _cell(self, element: Element, stored: str | None) -> Cell:
        kind = element.get("t", "n")
        if stored is None or (not stored and kind not in ("str", "inlineStr")):
            return BadCell("a formula with no stored value: open the file in Excel and save it")
        if kind == "e":
            return BadCell(f"the error {stored[:20]}")
        if kind == "n":
            return self._number(stored, int(element.get("s") or 0))
        if kind == "b":
            return str(stored in ("1", "true"))
        if kind == "d":
            self._package.count(_DATE_COST)
            return str(from_ISO8601(stored))
        text = self._strings[int(stored)] if kind == "s" else self._plain(stored)
        self._characters += len(text)  # A text is stored once, however many cells hold it.
        if self._characters > MAX_CHARACTERS:
            raise InvalidInput(
                f"{self._name} has more than the limit of {MAX_CHARACTERS:,} characters: split it."
            )
        return text

    def _number(self, stored: str, style: int) -> Cell:
        number = int(stored) if stored.lstrip("-").isdigit() else float(stored)
        if style not in self._dates:
            return str(number)
        self._package.count(_DATE_COST)
        try:
            moment = from_excel(number, self._epoch, timedelta=self._dates[style])
        except (OverflowError, ValueError):
            return BadCell("a date that is out of range")
        return str(moment).removesuffix(" 00:00:00")  # A date alone is stored as its midnight.

    def _plain(self, text: str) -> str:
        if escapes := text.count("_x"):  # Such as _x000D_. An emoji is escaped as two halves.
            self._package.count(escapes + 1)
            text = unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n").strip()

    @cached_property
    def _strings(self) -> list[str]:
        strings: list[str] = []
        runs: list[str] = []
        for tag, element in self._part("sharedStrings"):
            if tag == "si":
                strings.append(self._plain("".join(runs)))
                runs = []
            else:
                _collect(runs, tag, element)
        return strings

    @cached_property
    def _dates(self) -> dict[int, bool]:
        """The styles that show a number as a date or a time, and whether it is a duration."""
        formats = dict(BUILTIN_FORMATS)
        used: list[int] = []
        for tag, element in self._part("styles"):
            if tag == "numFmt":
                formats[int(element.attrib["numFmtId"])] = element.get("formatCode", "")
            elif tag == "xf":
                used.append(int(element.get("numFmtId", 0)))
            elif tag == "cellStyleXfs":  # Named styles, to which cells do not refer.
                used = []
            elif tag == "cellXfs":
                break
        codes = {id: formats.get(id, "")[:_MAX_FORMAT] for id in set(used)}
        dates = {id: is_timedelta_format(c) for id, c in codes.items() if is_date_format(c)}
        return {style: dates[id] for style, id in enumerate(used) if id in dates}

    def _part(self, kind: str) -> Iterator[tuple[str, Element]]:
        if kind in self._parts:
            yield from self._package.stream(self._parts[kind])


def _collect(runs: list[str], tag: str, element: Element) -> None:
    if tag == "t":
        runs.append(element.text or "")
    elif tag == "rPh" and len(element):  # What came last was a pronunciation guide.
        runs.pop()
