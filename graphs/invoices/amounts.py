"""An invoice's rows, tax and total. Arithmetic decides what the numbers mean."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, product

from .records import holds
from .values import LABELS, Found, agreed, numbers

Cells = dict[str, Found]

_MOST_NUMBERS = 10
_DESCRIPTION = re.compile(r"(?!x )\w.*[^\s:,@=×-]")
_WORD, _MEASURE = re.compile(r"\b[^\W\d]{2,}\b"), re.compile(rf"(?i){LABELS['unit']}\W*")
_RATE, _UNIT = r"(?:[(@ ]*+\d[\d.,]*+ ?%\)?)?", r" ?(?:\(?(?-i:[A-Z]{3})\)?|[$€£¥₹]){0,2} ?"
_AMOUNT = r"[-−($€£¥₹]{0,3}\d[\d.,]*+(?:[ '’]\d{3}[\d.,]*+)*+\)?"
_INCLUDED, _BASE = f"(?: ?{LABELS['included']} ?)?", r"(?: (?:on|sur|auf) \S+(?: \S+)??)?"
# A line that is a label and one amount, such as "VAT (20%) on 100.00: EUR 20.00".
_SUMS = {
    name: re.compile(rf"(?i){label}{_UNIT}:?{_UNIT}{_AMOUNT}{_UNIT}(?:ttc|\.)?")
    for name, label in {
        "subtotal": LABELS["subtotal"],
        "tax": f"{_INCLUDED}{_RATE} ?{LABELS['tax']}{_RATE}{_INCLUDED}{_BASE}",
        "total": LABELS["total"],
    }.items()
}


def read_amounts(text: str, currency: str | None) -> tuple[list[Cells], Cells]:
    """The rows and the sums, read both with a decimal point and with a decimal comma.

    Where the two differ, as on "1,234", the one that adds up counts, or else neither.
    """
    readings = [_read(text, locale, currency) for locale in ("en", "de")]
    readings = [each for each in readings if _adds_up(*each)] or readings
    (rows, sums), (other_rows, other_sums) = readings[0], readings[-1]
    kept = {at: row for at, row in (rows | other_rows).items() if rows.get(at, row) == row}
    both = {name: one for name, one in (sums | other_sums).items() if sums.get(name, one) == one}
    return [kept[at] for at in sorted(kept)], both


def _read(text: str, locale: str, currency: str | None) -> tuple[dict[int, Cells], Cells]:
    rows, price_first = dict[int, Cells](), None
    labelled: dict[str, list[Found]] = {name: [] for name in _SUMS}
    for line in re.finditer(r"(?m)^.{1,300}$", text):
        words = " ".join(line[0].split())
        found = sorted(numbers(line, locale), key=lambda one: (-one.end, one.start))
        if name := next((name for name in _SUMS if _SUMS[name].fullmatch(words)), None):
            is_last = found and not re.search(r"\d", text[found[0].end : line.end()])
            # "Total 150 750.00" may be a count and an amount.
            if is_last and not re.match(r"\d+ \d+\.", text[found[0].start : found[0].end]):
                labelled[name].append(found[0])
        elif row := next(_rows(line, found[:_MOST_NUMBERS], price_first, currency), None):
            rows[line.start()] = row
        elif not found and not words.endswith("."):  # It may be the table's heading.
            price, count = (
                re.search(rf"(?i)\b{LABELS[n]}\b", words) for n in ("price", "quantity")
            )
            price_first = price.start() < count.start() if price and count else price_first
    return rows, _sums(text, _sum(rows), **labelled)


def _rows(
    line: re.Match[str], found: list[Found], price_first: bool | None, currency: str | None
) -> Iterator[Cells]:
    """The ways in which two numbers multiply to a later one. `found` has the last number first."""
    text = line.string
    for amount, second, first in combinations(found, 3):
        if not (first.end <= second.start and second.end <= amount.start and amount.value):
            continue
        money = [
            n for n in (first, second) if re.search(r"[.,]\d\d|[$€£¥₹]", text[n.start : n.end])
        ]
        is_swapped = money == [first] if price_first is None else price_first
        quantity, price = (second, first) if is_swapped else (first, second)
        is_sold = money or price_first is not None or re.search(" [x×@] ", line[0])
        if is_sold and holds(quantity.value, price.value, amount.value, currency):
            gaps = [(line.start(), first.start)]
            if not re.search(r"[^\W\d]", text[slice(*gaps[0])]):  # As in "3 x Cable 2.00 6.00".
                gaps.append((first.end, second.start))
            said = (_DESCRIPTION.search(text, *gap) for gap in gaps)
            # An article's code and a unit describe nothing.
            named = [m for m in said if m and _WORD.search(m[0]) and not _MEASURE.fullmatch(m[0])]
            cells = {"description": Found(named[0][0], *named[0].span())} if named else {}
            yield cells | {"quantity": quantity, "unit_price": price, "amount": amount}


def _sums(
    text: str, lines: Decimal, subtotal: list[Found], tax: list[Found], total: list[Found]
) -> Cells:
    """The tax and the total. Of several, those that add up; several taxes may count together."""
    taxes, totals = ({one.value: one for one in reversed(each[-20:])} for each in (tax, total))
    if len(tax) > 1:
        together = sum(one.value for one in tax)
        taxes.setdefault(together, Found(together, tax[0].start, tax[-1].end))
    nets = {lines, *totals, *(one.value for one in subtotal)}
    pairs = [(taxes[a], totals[b]) for a, b in product(taxes, totals) if b - a in nets]
    chosen = pairs[0] if len(pairs) == 1 else (agreed(tax), agreed(total))
    sums = {name: one for name, one in zip(("tax", "total"), chosen, strict=True) if one}
    said = re.search(rf"(?i)\b{LABELS['included']}", text)
    if said and len(sums) == 2 and sums["tax"].value and lines == sums["total"].value:
        sums["tax_included"] = Found(True, *said.span())
    return sums


def _adds_up(rows: dict[int, Cells], sums: Cells) -> bool:
    tax = sums["tax"].value if "tax" in sums and "tax_included" not in sums else 0
    return bool(rows) and "total" in sums and _sum(rows) + tax == sums["total"].value


def _sum(rows: dict[int, Cells]) -> Decimal:
    return sum((row["amount"].value for row in rows.values()), Decimal())
