"""How long a reviewer waits for the next item and its first page, which was never drawn before.

It is timed in the browser as `click` is, as the median of 7. The manual has the middle one of three
such runs, which ranged from 6.24 to 7.09 for the first ratio and from 1.04 to 1.33 for the second.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import BaseModel

from benchmarks.clicks import APPROVE, NEXT_ITEM, click, empty_click, two_pages
from benchmarks.measure import Ratio, manifest, ms
from signoff import Desk
from signoff.kit import Case, Reading, review_graph
from tests.support import raw_files

WARM_UP, ROUNDS = 2, 7
MANY_ROWS, FEW_PAGES, MANY_PAGES = (50, 1), (3, 2), (3, 200)
"""Rows and pages."""
# The item whose page has a box, once the buttons are that item's too.
WITH_PAGE = f"""(id => ({NEXT_ITEM})?.includes(id) && id)(
    document.querySelector('.so-document:has(.so-box)')?.dataset.about)"""


class Line(BaseModel):
    description: str
    quantity: int
    amount: Decimal


class Bill(BaseModel):
    number: str
    lines: list[Line]


def bill() -> Any:
    def extract(text: str, case: Case) -> Reading:
        rows = (line.rsplit(" ", 2) for line in text.splitlines() if line.startswith("Part"))
        lines = [dict(zip(Line.model_fields, row, strict=True)) for row in rows]
        return Reading({"number": text.split()[1], "lines": lines})

    return review_graph(Bill, lambda record: None, extract=extract)


def opening(folder: Path) -> Iterator[Ratio]:
    graphs = manifest(folder, {"bill": "benchmarks.documents:bill"})
    with Desk.open(folder / "signoff.db", graphs) as desk:
        # Each follows a form of its own size, since taking the last one down is part of the wait.
        shapes = [MANY_ROWS] * (1 + WARM_UP + ROUNDS) + [FEW_PAGES, MANY_PAGES] * (WARM_UP + ROUNDS)
        for number, shape in enumerate(shapes):
            desk.wait(desk.submit("bill", document=("bill.pdf", _pdf(number, *shape))).id)
    with two_pages(folder, graphs) as (review, bare):
        review.wait_for_selector(".so-box")
        approve = partial(click, review, APPROVE, WITH_PAGE)
        rows, empty = _medians(approve, partial(empty_click, bare))
        short, long = _medians(approve, approve)
    work = "Approve to 50 rows and their page / a click on an empty page"
    yield Ratio(work, rows / empty, "at most", 6, ms(rows, empty))
    yield Ratio(
        "Approve to a PDF of 200 pages / of 2", long / short, "at most", 1.5, ms(long, short)
    )


def _medians(*clicks: Callable[[], float]) -> list[float]:
    times = [[each() for each in clicks] for _ in range(WARM_UP + ROUNDS)]
    return [median(column) for column in zip(*times[WARM_UP:], strict=True)]


def _pdf(number: int, rows: int, pages: int) -> bytes:
    def written(lines: list[str], pages: int) -> bytes:
        drawn = "".join(f"({line}) Tj 0 -14 Td " for line in lines)
        return raw_files.pdf(f"BT /F 9 Tf 20 770 Td {drawn}ET", pages=pages)  # type: ignore[no-untyped-call, no-any-return]

    first = [f"Bill B{number}", *(f"Part {n:03}x {n % 7 + 1} {n + 10}.25" for n in range(rows))]
    terms = [f"Clause {n} of the terms of sale applies." for n in range(24)]
    parts = [written(first, 1), *([written(terms, pages - 1)] if pages > 1 else [])]
    return raw_files.joined(*parts)  # type: ignore[no-untyped-call, no-any-return]
