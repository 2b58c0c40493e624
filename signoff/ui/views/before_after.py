"""A proposal beside the record that it would replace, field by field."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from signoff.domain.items import OMIT
from signoff.domain.rows import are_records
from signoff.domain.schemas import Schema
from signoff.domain.show_as import UNDECLARED, ShowAs
from signoff.ui.base import readable
from signoff.ui.base.text import Html, fold, tag
from signoff.ui.fields import building
from signoff.ui.views import line_diff, not_in_form, passage_view, passages, row_diff, word_diff
from signoff.ui.views.passages import Passage

LONG_LINE = 120
"""A text with a longer line is prose, which is read by word and not by line."""


def table(
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    schema: Schema | None,
    *,
    unfolded: bool = False,
    found: Sequence[Passage] = (),
) -> Html:
    """Changes stand out by sign as well as by colour, and what stays the same is folded away.

    `found` are the passages of `after`.
    """
    names = not_in_form.in_order({**before, **after}, schema)
    differs = {n: _differ(_filled(before.get(n)), _filled(after.get(n))) for n in names}
    unchanged = {name: after.get(name) for name in names if not differs[name]}
    same = [((name,), value) for name, value in passage_view.embedded(unchanged, found).items()]
    code = {m.path: each for each in found if each.kind != "mail" for m in each.members}

    def changed_row(name: str) -> Html:
        label, old, new = not_in_form.label((name,), schema), before.get(name), after.get(name)
        if _are_tables(old, new):
            titles = not_in_form.column_titles(name, schema)
            return _across(label, row_diff.table(old or [], new or [], titles, unfolded=unfolded))
        return row(label, old, new, code.get((name,)), name)

    rows = [changed_row(name) for name in names if differs[name]]
    changed = readable.with_tail(rows, partial(grid, "Before", "After"), "changes")
    rest = not_in_form.draw_by_weight(same, schema, unfolded=True)
    return tag(
        "div",
        changed if rows else tag("p", "Nothing changes."),
        fold(f"{len(unchanged):,} unchanged", rest, is_open=unfolded) if same else None,
    )


def of_call(
    call: Mapping[str, Any], changes: Mapping[str, Any], show_as: ShowAs = UNDECLARED
) -> Html:
    """To a tool, an empty argument, null and one that is left out are three things."""
    before = readable.spelt_out({name: call["args"].get(name, OMIT) for name in changes})
    after = readable.spelt_out(changes)
    found = passages.find(call["args"] | after, call["schema"], show_as, call.get("name"))
    return table(call["args"] | before, call["args"] | after, call["schema"], found=found)


def grid(old: str, new: str, rows: Sequence[Html]) -> Html:
    head = tag("div", tag("span"), tag("span", old), tag("span", new), css="so-merge-head")
    return tag("div", head, *rows, css="so-merge")


def row(label: str, old: Any, new: Any, code: Passage | None = None, name: str = "") -> Html:
    if _are_tables(old, new):
        return _across(label, row_diff.table(old or [], new or []))
    if isinstance(old, str | None) and isinstance(new, str) and (code or _by_line(old, new)):
        diff = line_diff.of_texts(old or "", new, code.language if code else None)
        return tag("div", passage_view.of_diff(diff, label))
    if (
        isinstance(old, str)
        and isinstance(new, str)
        and max(len(old), len(new)) > building.LONG_TEXT
    ):
        return tag("div", tag("span", label, css="so-muted"), word_diff.words(old, new))
    if isinstance(_filled(old), list | None) and isinstance(_filled(new), list | None):
        left, right = _marked(old or [], new or [], "del"), _marked(new or [], old or [], "ins")
    else:
        left, right = _whole(old, "del", name), _whole(new, "ins", name)
    blank = [tag("span", "—")]
    cells = (readable.with_tail(side or blank, _side_by_side) for side in (left, right))
    return tag("div", tag("span", label, css="so-muted"), *cells)


def _are_tables(old: Any, new: Any) -> bool:
    filled = [side for side in (old, new) if _filled(side) is not None]
    return bool(filled) and all(map(are_records, filled))


def _across(label: str, drawn: Html) -> Html:
    return tag("div", tag("span", label, css="so-muted"), drawn, css="so-across")


def _by_line(old: str | None, new: str) -> bool:
    """Only that view shows a change of white space."""
    if not (old and new):
        return False
    lines = f"{old}\n{new}".split("\n")
    return old.split() == new.split() or (len(lines) > 2 and max(map(len, lines)) <= LONG_LINE)


def _marked(entries: Sequence[Any], others: Sequence[Any], element: str) -> list[Html]:
    """Those that are not among the others are in `element`."""
    spelt = partial(json.dumps, sort_keys=True)
    known = set(map(spelt, others))
    return [_entry(entry, "span" if spelt(entry) in known else element) for entry in entries]


def _side_by_side(entries: Sequence[Html]) -> Html:
    return tag("div", *entries, css="so-entries")


def _whole(value: Any, element: str, name: str) -> list[Html]:
    entries = value if isinstance(value, list) else [] if _filled(value) is None else [value]
    return [_entry(entry, element, name) for entry in entries]


def _entry(value: Any, element: str, name: str = "") -> Html:
    return tag(element, readable.named(name, value), css="so-entry")


def _differ(old: Any, new: Any) -> bool:
    """To Python, 1 equals True."""
    return bool(old != new or isinstance(old, bool) != isinstance(new, bool))


def _filled(value: Any) -> Any:
    return None if value in readable.BLANK else value
