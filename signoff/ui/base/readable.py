"""Any JSON value, laid out for reading."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from signoff.domain.items import OMIT
from signoff.ui.base import outline, unseen, wording
from signoff.ui.base.text import Html, exact, fold, tag

LayOut = Callable[[Sequence[Html]], Html]

BLANK: tuple[Any, ...] = (None, "", [], {})
MAX_ENTRIES = 100
"""Of one list or mapping, before the rest is folded."""
MAX_ELEMENTS = 3000
"""Of one list or mapping. A browser takes seconds over ten times as many, even in a fold."""
FEW_ELEMENTS = 30
SHORT = 30
MAX_COLUMNS, LONGEST_CELL = 7, 200
MINOR = "Ids and blank fields"
MAX_DEPTH = 60
_MADE_UP_ID = re.compile(r"\w{0,10}[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MONEY = re.compile(r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:amount|price|(sub)?total|cost|tax|fee)$")


class Block(Html):
    """A view of one or more fields that names them itself, and takes the whole width."""


def draw(value: Any, depth: int = 0) -> Html:
    """Labelled lines for a mapping, a list for a list. A long tail is folded, and none is cut."""
    if isinstance(value, Block):
        return value
    if not isinstance(value, dict | list) or not value or depth >= MAX_DEPTH:
        return exact(words(value), "span")
    if isinstance(value, dict):
        return lines((wording.field_name(str(k)), named(k, v, depth + 1)) for k, v in value.items())
    if all(map(_is_short, value)):
        return exact(", ".join(value), "span")
    if _is_table(value):
        columns = Columns.of(value)
        rows = [columns.row({k: columns.draw(k, v) for k, v in row.items()}) for row in value]
        return with_tail(rows, columns.table, "rows")
    return bullets(draw(entry, depth + 1) for entry in value)


def named(name: Any, value: Any, depth: int = 0) -> Html:
    """As `draw`, for the value of a field."""
    is_amount = has_fraction(value) and is_money(str(name))
    return exact(with_cents(value), "span") if is_amount else draw(value, depth)


@dataclass(frozen=True)
class Columns:
    """Draws records as the rows of a table."""

    titles: dict[str, str]
    numbers: set[str]
    amounts: set[str]

    @classmethod
    def of(
        cls, records: Sequence[Mapping[str, Any]], titles: Mapping[str, str] | None = None
    ) -> "Columns":
        """`titles` are those of a schema, in its order."""
        filled: dict[str, list[Any]] = {}
        for key, value in (pair for record in records for pair in record.items()):
            filled.setdefault(key, []).extend([] if value is None else [value])
        known = {key: title for key, title in (titles or {}).items() if key in filled}
        rest = {key: wording.field_name(str(key)) for key in filled if key not in known}
        numbers = {key for key, some in filled.items() if some and all(map(_is_number, some))}
        amounts = {k for k in numbers if is_money(str(k)) and any(map(has_fraction, filled[k]))}
        return cls(known | rest, numbers, amounts)

    def draw(self, key: str, value: Any) -> Html:
        is_amount = key in self.amounts and isinstance(value, int | float)
        return exact(with_cents(value), "span") if is_amount else draw(value)

    def row(self, cells: Mapping[str, Html], lead: Html | None = None) -> Html:
        """On a narrow screen, or with many columns, each cell is shown under its own title."""
        keys = self.titles if len(self.titles) <= MAX_COLUMNS else cells
        drawn = (
            tag("td", cells.get(key), css=self._css(key), **{"data-label": self._label(key)})
            for key in keys
        )
        return tag("tr", lead and tag("th", lead, scope="row"), *drawn)

    def table(self, rows: Sequence[Html], *, has_lead: bool = False) -> Html:
        titles = (tag("th", title, css=self._css(key)) for key, title in self.titles.items())
        head = tag("thead", tag("tr", tag("th", "Row") if has_lead else None, *titles))
        is_stacked = len(self.titles) > MAX_COLUMNS
        size = "so-many" if is_stacked else "so-several" if len(self.titles) + has_lead > 3 else ""
        table = tag("table", None if is_stacked else head, tag("tbody", *rows))
        return tag("div", table, css=f"so-records {size}".strip())

    def _css(self, key: str) -> str:
        return "so-number" if key in self.numbers else ""

    def _label(self, key: str) -> str:
        return unseen.spelt(self.titles[key])


def _is_table(entries: Sequence[Any]) -> bool:
    """Whether they are small records of one kind."""
    if len(entries) < 2 or not all(isinstance(entry, dict) for entry in entries):
        return False
    count = len({key for entry in entries for key in entry})
    is_alike = 0 < count <= MAX_COLUMNS and all(2 * len(entry) >= count for entry in entries)
    return is_alike and all(_is_cell(value) for entry in entries for value in entry.values())


def _is_cell(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) <= MAX_COLUMNS and all(map(_is_short, value))
    is_long = isinstance(value, str) and (len(value) > LONGEST_CELL or "\n" in value)
    return not (is_long or isinstance(value, dict | Html))


def _is_number(value: Any) -> bool:
    is_decimal = isinstance(value, str) and bool(re.fullmatch(r"-?\d{1,20}\.\d{1,20}", value))
    return is_decimal or type(value) in (int, float)


def lines(pairs: Iterable[tuple[str, Html]]) -> Html:
    listed = list(pairs)
    drawn = _affordable([value for _, value in listed[:MAX_ENTRIES]])
    drawn += [value for _, value in listed[MAX_ENTRIES:]]
    entries = [
        tag("dd", value, css="so-wide")
        if isinstance(value, Block)
        else Html(exact(name, "dt").markup + tag("dd", value).markup)
        for (name, _), value in zip(listed, drawn, strict=True)
    ]
    return _fold_tail(entries, MAX_ENTRIES, lambda e: tag("dl", *e, css="so-values"), "fields")


def bullets(entries: Iterable[Html], noun: str = "entries") -> Html:
    listed = [tag("li", entry) for entry in entries]
    return with_tail(listed, lambda part: tag("ul", *part, css="so-list"), noun)


def is_made_up_id(value: Any) -> bool:
    """Such an id tells a reviewer nothing."""
    return isinstance(value, str) and bool(_MADE_UP_ID.fullmatch(value))


def tells_rows_apart(value: Any) -> bool:
    return not (isinstance(value, dict | list) or value in BLANK or is_made_up_id(value))


def is_money(name: str) -> bool:
    return bool(_MONEY.search(name))


def has_fraction(value: Any) -> bool:
    return isinstance(value, float) and not value.is_integer()


def with_cents(amount: float) -> str:
    """JSON has no 19.90, only 19.9. No digit is rounded away."""
    is_exact = abs(amount) < 1e13 and round(amount, 2) == amount
    return f"{amount:.2f}" if is_exact else json.dumps(amount)


def small_print(pairs: Iterable[tuple[str, Any]]) -> Html | None:
    """Labelled ids and blanks, on one line."""
    listed = list(pairs)
    said = [f"{name}: {words(value)}" for name, value in listed if value not in BLANK]
    if blank := [name for name, value in listed if value in BLANK]:
        said.append(f"Blank: {', '.join(blank)}")
    return exact(" · ".join(said), "span") if said else None


def with_tail(entries: Sequence[Html], lay_out: LayOut, noun: str = "entries") -> Html:
    """All the entries. Those of a long tail are on the page too, and one click opens them."""
    sizes = accumulate(map(_elements, entries[:MAX_ENTRIES]))
    return _fold_tail(entries, max(sum(size <= MAX_ELEMENTS for size in sizes), 1), lay_out, noun)


def _fold_tail(entries: Sequence[Html], in_view: int, lay_out: LayOut, noun: str) -> Html:
    head, tail = lay_out(entries[:in_view]), entries[in_view:]
    if not tail:
        return head
    rest = lay_out(tail)
    rest = rest if _elements(rest) <= MAX_ELEMENTS // 3 else outline.draw(rest)
    summary = f"Show the other {len(tail):,} of {len(entries):,} {noun}"
    return tag("div", head, fold(summary, rest, css="so-tail"))


def _affordable(values: Sequence[Html]) -> list[Html]:
    """A short field stays in view, however much the ones before it have taken."""
    kept, room = [], MAX_ELEMENTS
    for value in values:
        if room > 0 or _elements(value) <= FEW_ELEMENTS:
            room -= _elements(value)
            kept.append(value)
        else:
            text = outline.draw(value)
            summary = f"Show its {text.markup.count('&#10;') + text.markup.count('<div>'):,} lines"
            kept.append(fold(summary, text, css="so-tail"))
    return kept


def _elements(drawn: Html) -> int:
    return drawn.markup.count("</")


def _is_short(entry: Any) -> bool:
    """Whether it can stand among others between commas, and still be read as it is."""
    is_text = isinstance(entry, str) and 0 < len(entry) <= SHORT
    return is_text and "," not in entry and entry == " ".join(entry.split())


def essentials(value: Any) -> Any:
    """`value` without the blanks and ids in its mappings."""
    if isinstance(value, list):
        return [essentials(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    return {
        key: essentials(entry)
        for key, entry in value.items()
        if entry not in BLANK and key != "id" and not key.endswith("_id")
    }


def spelt_out(changes: Mapping[str, Any]) -> dict[str, Any]:
    """A reviewer's changes, with words for the values that would all read as a dash."""

    def spelt(value: Any) -> Any:
        if value == OMIT:
            return "(left out)"
        return "(no value)" if value is None else "(empty)" if value in BLANK else value

    return {name: spelt(value) for name, value in changes.items()}


def of_changes(changes: Any) -> Any:
    """As `spelt_out`, for the value of any decision but a reply. It may answer several calls."""
    if not isinstance(changes, dict):
        return changes
    answers = changes.get("calls") if len(changes) == 1 else None
    if not (answers and isinstance(answers, list) and all(isinstance(a, dict) for a in answers)):
        return spelt_out(changes)
    return {"calls": [_spelt_answer(answer) for answer in answers]}


def _spelt_answer(answer: dict[str, Any]) -> dict[str, Any]:
    value = answer.get("value")
    return answer | {"value": spelt_out(value)} if isinstance(value, dict) else answer


def words(value: Any) -> str:
    if value in BLANK:
        return "—"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str).removesuffix(".0")
