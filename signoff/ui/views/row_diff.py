"""Two versions of a list of records as one table, with the rows and cells that went and came."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from signoff.domain import rows
from signoff.domain.json_values import is_same
from signoff.domain.rows import Row
from signoff.domain.words import counted
from signoff.ui.base import readable
from signoff.ui.base.readable import Columns
from signoff.ui.base.text import Html, fold, tag
from signoff.ui.fields.building import LONG_TEXT
from signoff.ui.views import word_diff

MOST_UNCHANGED_IN_VIEW = 10


def table(
    old: Sequence[Row],
    new: Sequence[Row],
    titles: Mapping[str, str] | None = None,
    *,
    unfolded: bool = False,
) -> Html:
    """Rows stand in their new order, and one that was removed after the row that it followed."""
    columns = Columns.of([*new, *old], titles)
    origins = rows.origins(old, new)
    moved = rows.moved(origins)
    drawn: list[tuple[bool, Html]] = []
    for was, now in _in_order(len(old), len(new), origins):
        number, before, after = "" if now is None else str(now + 1), _at(old, was), _at(new, now)
        if before is None or after is None:
            element, said = ("del", "Removed") if after is None else ("ins", "Added")
            own = after if before is None else before
            assert own is not None
            cells = {key: _marked(element, columns, key, value) for key, value in own.items()}
        else:
            cells = {key: _cell(columns, key, before, after) for key in {**before, **after}}
            is_changed = not is_same(before, after)
            notes = ["Changed"] * is_changed + [f"Was row {(was or 0) + 1}"] * (now in moved)
            said = ", ".join(notes).capitalize()
        lead = tag("span", number, " ", tag("small", said))
        drawn.append((bool(said), columns.row(cells, lead)))
    same = [row for is_marked, row in drawn if not is_marked]
    lay_out = partial(columns.table, has_lead=True)
    if len(same) <= MOST_UNCHANGED_IN_VIEW:
        return readable.with_tail([row for _, row in drawn], lay_out, "rows")
    changed = readable.with_tail([row for is_marked, row in drawn if is_marked], lay_out, "rows")
    rest = readable.with_tail(same, lay_out, "rows")
    return tag("div", changed, fold(counted(len(same), "unchanged row"), rest, is_open=unfolded))


def _in_order(
    old: int, new: int, origins: Mapping[int, int]
) -> Iterator[tuple[int | None, int | None]]:
    """Each row's old index and new one. `old` and `new` are the numbers of rows."""
    kept = set(origins.values())

    def removed_from(index: int) -> Iterator[tuple[int, None]]:
        while index < old and index not in kept:
            yield index, None
            index += 1

    yield from removed_from(0)
    for now in range(new):
        yield (was := origins.get(now)), now
        yield from () if was is None else removed_from(was + 1)


def _at(listed: Sequence[Row], index: int | None) -> Row | None:
    return None if index is None else listed[index]


def _cell(columns: Columns, key: str, before: Row, after: Row) -> Html:
    old, new = before.get(key), after.get(key)
    if is_same(old, new):
        return columns.draw(key, new)
    if old and new and rows.are_records(old) and rows.are_records(new):
        return table(old, new, unfolded=True)
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > LONG_TEXT:
        return word_diff.words(old, new)
    sides = (("del", old), ("ins", new))
    return tag(
        "div", *(tag(name, columns.draw(key, value)) for name, value in sides), css="so-both"
    )


def _marked(element: str, columns: Columns, key: str, value: Any) -> Html:
    drawn = columns.draw(key, value)
    return drawn if value in readable.BLANK else tag(element, drawn)
