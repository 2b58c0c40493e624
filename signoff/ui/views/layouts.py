"""A record in the layout that is declared for it. Each of its fields is drawn somewhere."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from signoff.domain.declared_views import SLOT, Layout, Series, View
from signoff.domain.rows import are_records
from signoff.domain.words import counted
from signoff.ui.base import readable, wording
from signoff.ui.base.text import SMALL_PRINT, Html, badge, exact, fold, tag

Record = Mapping[str, Any]


def draw(
    view: View | None, record: Any, *, today: date | None = None, unfolded: bool = False
) -> Html | None:
    """None if it does not have the shape that the view is for."""
    if view is None or not _fits(view, record):
        return None
    series = [each for each in view.timeline if are_records(record.get(each.field))]
    drawn = {each.field for each in series if record[each.field]}
    head, minor = _record(view, {k: v for k, v in record.items() if k not in drawn}, today)
    entries, notes = [], [minor and tag("div", minor)]
    for each, number, entry in _in_order(series, record, view.newest_first):
        name = f"{each.label} {number}"
        tone = "info" if each is series[0] else "quiet"
        body, minor = _record(each, entry, today, tag("span", name, css=f"so-badge so-{tone}"))
        entries.append(tag("li", body, css=f"so-{tone}"))
        notes.append(minor and tag("div", f"{name} · ", minor))
    timeline = readable.with_tail(entries, lambda part: tag("ol", *part, css="so-timeline"))
    small = tag("div", *notes)
    records = [(view, record), *((each, entry) for each in series for entry in record[each.field])]
    ids = (each.get(name) for layout, each in records for name in _ids(layout))
    is_open = unfolded and not all(id in readable.BLANK or readable.is_made_up_id(id) for id in ids)
    return tag(
        "div",
        head,
        timeline if entries else None,
        fold(readable.MINOR, small, is_open=is_open, css=SMALL_PRINT) if any(notes) else None,
    )


def names_in(view: View) -> set[str]:
    """The fields to which it gives a place of their own."""
    layouts: list[Layout] = [view, *view.timeline]
    phrases = (phrase for layout in layouts for phrase in (*layout.title, *layout.facts))
    named = {name for phrase in phrases for name, _ in SLOT.findall(phrase)}
    return named | {each.field for layout in layouts for each in layout.badges}


def _fits(view: View, record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    if view.timeline:
        return are_records(record.get(view.timeline[0].field))
    return any(_is_filled(phrase, record) for phrase in view.title)


def rank(view: View | None, record: Any) -> tuple[bool, str]:
    """Open records first, each kind by its due date."""
    if view is None or not isinstance(record, dict):
        return True, ""
    is_closed = any(each.closed and record.get(each.field) == each.value for each in view.badges)
    return is_closed, str(record.get(view.due) or "")


def _in_order(
    series: Sequence[Series], record: Record, newest_first: bool
) -> list[tuple[Series, int, Record]]:
    if not series:
        return []
    first = record[series[0].field]
    positions = {repr(entry.get(series[0].id)): n for n, entry in enumerate(first)}
    positions.pop(repr(None), None)

    def position(each: Series, number: int, entry: Record) -> float:
        if each is series[0]:
            return number - 1
        if (before := positions.get(repr(entry.get(each.before or "")))) is not None:
            return before - 0.5
        return positions.get(repr(entry.get(each.after or "")), len(first)) + 0.5

    entries = [(s, n, entry) for s in series for n, entry in enumerate(record[s.field], 1)]
    entries.sort(key=lambda each: position(*each))
    return entries[::-1] if newest_first else entries


def _record(
    layout: Layout, record: Record, today: date | None, lead: Html | None = None
) -> tuple[Html, Html | None]:
    """What it says, and apart from that its ids and blank fields."""
    rest = dict(record)
    title = next(iter(_take(layout.title, rest, only_one=True)), None)
    badges, is_closed = [lead] if lead else [], False
    for each in layout.badges:
        if rest.get(each.field) == each.value:
            del rest[each.field]
            badges.append(badge(each.label, each.tone))
            is_closed = is_closed or each.closed
    due = record.get(layout.due or "")
    if today and not is_closed and _is_day(due) and str(due) < today.isoformat():
        badges.append(badge("Overdue", "bad"))
    facts = " · ".join(_take(layout.facts, rest))
    ids = _ids(layout)
    minor = [name for name, value in rest.items() if name in ids or value in readable.BLANK]
    small = readable.small_print((wording.field_name(name), rest.pop(name)) for name in minor)
    said = tag(
        "div",
        title and tag("div", exact(title), css="so-card-title"),
        tag("div", *badges, exact(facts, "span"), css="so-facts") if badges or facts else None,
        readable.draw(rest) if rest else None,
    )
    return said, small


def _ids(layout: Layout) -> set[str]:
    others = (layout.after, layout.before) if isinstance(layout, Series) else ()
    return {name for name in (layout.id, *others) if name}


def _take(phrases: Iterable[str], rest: dict[str, Any], only_one: bool = False) -> list[str]:
    """Fills in the phrases that can be, and takes their fields out of `rest`."""
    said = []
    for phrase in phrases:
        if _is_filled(phrase, rest):
            said.append(SLOT.sub(lambda slot: _spelt(rest[slot[1]], slot[2]), phrase))
            for name, _ in SLOT.findall(phrase):
                rest.pop(name, None)
            if only_one:
                break
    return said


def _is_filled(phrase: str, record: Record) -> bool:
    found = (record.get(name) for name, _ in SLOT.findall(phrase))
    return all(type(v) in (int, float) or (isinstance(v, str) and v.strip()) for v in found)


def _spelt(value: Any, style: str | None) -> str:
    if not style:
        return readable.words(value)
    if isinstance(value, str):
        return value if style == "," else f"{value} {style}s"
    return f"{value:,}".removesuffix(".0") if style == "," else counted(value, style)


def _is_day(value: Any) -> bool:
    return isinstance(value, str) and bool(re.match(r"\d{4}-\d\d-\d\d", value))
