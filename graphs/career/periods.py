"""Reading when a job began and ended, as "2021-03" or "2021"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache

from .scan import Scan, Span
from .vocabulary import languages

_YEAR = re.compile(
    r"(?<![\d$€£¥a-zA-Z])(?:19[5-9]|20[0-4])\d(?![\d$€£₽%+k]|\s[$€£₽])"
    r"|(?<=\s)['’‘](?P<short>\d\d)(?![\w'’])"
)
_MONTH = r"(1[0-2]|0?[1-9])"
_NUMBER_BEFORE = re.compile(rf"(?<![\d/.])(?:[0-3]?\d[/.])?{_MONTH}\s?[/.-]\s?\Z")
_NUMBER_AFTER = re.compile(rf"[/.-]{_MONTH}(?:[/.-][0-3]\d)?(?!\d|[/.]\d)")
_NAME_BEFORE = re.compile(r"(?<!\w)([^\W\d]{3,10})\.?(?: \d\d?)?,?[ \u00a0]{1,2}\Z")
_DASH = re.compile(r" {0,2}[-–—−~～→]")
_BROKEN_RANGE = re.compile(r"\d{4} ?[-–—] ?([^\W\d]{3,10})\.? ?\n(?=\d{4}\b)")
_OPEN_RANGE = re.compile(r"(?<!\w)([^\W\d]{3,10})\.? ?(?:[-–—]|[^\W\d]{1,2}(?= )) ?\Z")


@dataclass(frozen=True)
class Moment:
    value: str | None
    """None stands for "until now"."""
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end


@dataclass(frozen=True)
class Period:
    first: Moment
    last: Moment | None = None

    @property
    def span(self) -> Span:
        return self.first.start, (self.last or self.first).end


def periods(scan: Scan, start: int, end: int) -> Iterator[Period]:
    """Each range of dates in that part of the text, and each date that is in no range."""
    moments = list(_moments(scan, start, end))[::-1]
    while moments:
        first = moments.pop()
        joint = scan.after("range_joint", first.end)
        if joint and moments and moments[-1].start == joint.end():
            yield Period(first, moments.pop())
        elif now := scan.after("present", joint.end() if joint else first.end):
            yield Period(first, Moment(None, *now.span()))
        else:
            yield _within_a_year(scan, first) or Period(first)


def with_whole_ranges(text: str) -> str:
    """`text` without a line break between a range's last month and its year. Offsets hold."""

    def joined(match: re.Match[str]) -> str:
        return match[0].replace("\n", " ") if match[1].lower() in _months() else match[0]

    return _BROKEN_RANGE.sub(joined, text)


def read_period(scan: Scan, today: date, heading: Span | None) -> None:
    """Takes the first range. A lone date needs a cue such as "since", or to be in the heading."""
    for period in periods(scan, *(heading or (0, len(scan.text)))):
        if scan.is_taken(period.first.start):
            continue
        if period.last is None and heading and _is_whole_stay(scan, period.first, today):
            scan.note("start", period.first.value, period.span)
            scan.note("end", period.first.value, period.span)
        elif period.last is None:
            _note_lone(scan, period.first, "start" if heading else None)
        elif not scan.has("start"):
            scan.note("start", period.first.value, period.first.span)
            scan.note("end", period.last.value, period.last.span)
        scan.blank(*period.span)
        if scan.has("start") and scan.has("end"):
            return
    if not heading:
        for moment in _relative_moments(scan, today):
            _note_lone(scan, moment, None)


def read_moment(scan: Scan, today: date) -> str | None:
    """The one date that a few words give."""
    moments = list(_moments(scan, 0, len(scan.text))) or list(_relative_moments(scan, today))
    if not moments and (month := _months().get(scan.text.strip().lower())):
        return _latest(month, today)
    return moments[0].value if len(moments) == 1 else None


def _is_whole_stay(scan: Scan, moment: Moment, today: date) -> bool:
    """In a heading, "Summer 2022" or a past year alone says when the job was, not since when."""
    if any(scan.before(cue, moment.start) for cue in ("since", "until")):
        return False
    if scan.has("start") or _DASH.match(scan.text, moment.end):
        return False
    is_past_year = len(moment.value or "") == 4 and str(moment.value) < str(today.year)
    return is_past_year or scan.before("date_lead", moment.start) is not None


def _note_lone(scan: Scan, moment: Moment, default: str | None) -> None:
    field = default
    if scan.before("until", moment.start) or scan.after("then_left", moment.end):
        field = "end"
    elif scan.before("since", moment.start) or scan.after("then_joined", moment.end):
        field = "start"
    if field and not scan.has(field):
        scan.claim(field, moment.value, moment.span)


def _moments(scan: Scan, start: int, end: int) -> Iterator[Moment]:
    text = scan.text
    for year in _YEAR.finditer(text, start, end):
        (first, last), month = year.span(), None
        reach = max(start, first - 20)
        if number_after := _NUMBER_AFTER.match(text, last):
            month, last = int(number_after[1]), number_after.end()
        elif number_before := _NUMBER_BEFORE.search(text, reach, first):
            month, first = int(number_before[1]), number_before.start()
        elif (name := _NAME_BEFORE.search(text, reach, first)) and name[1].lower() in _months():
            month, first = _months()[name[1].lower()], name.start()
        if (short := year["short"]) and first == year.start():
            continue  # Only after a month is ’17 sure to be a year.
        value = f"{19 if short >= '50' else 20}{short}" if short else year[0]
        if tail := scan.opening("year_tail", last):
            last += tail.end()
            if written := tail.groupdict().get("month"):
                month = int(written) if written.isdigit() else _months().get(written + tail["unit"])
        start = last
        yield Moment(f"{value}-{month:02}" if month else value, first, last)


def _within_a_year(scan: Scan, last: Moment) -> Period | None:
    """As in "June – September 2024"."""
    name = _OPEN_RANGE.search(scan.text, max(0, last.start - 20), last.start)
    if not name or not last.value or not (month := _months().get(name[1].lower())):
        return None
    value = f"{last.value[:4]}-{month:02}"
    return Period(Moment(value, *name.span(1)), last) if value <= last.value else None


def _relative_moments(scan: Scan, today: date) -> Iterator[Moment]:
    for match in scan.find("ago"):
        if count := scan.number(match):
            months = round(count * scan.meaning("weeks", match["unit"]) * 12 / 52)
            yield Moment(_back(today, months, is_year=months % 12 == 0 < months), *match.span())
    for match in scan.find("recent_year"):
        year = today.year - int(scan.meaning("years_back", match["year"]))
        named = (match.groupdict().get("month") or "").lower()
        month = _months().get(named)
        yield Moment(f"{year}-{month:02}" if month else str(year), *match.span())
    for match in scan.find("recent_month"):
        yield Moment(_back(today, int(scan.meaning("months_back", match[0]))), *match.span())
    for match in scan.find("bare_month"):
        if month := _months().get(match["month"].lower()):
            yield Moment(_latest(month, today), *match.span("month"))


def _back(today: date, months: int, *, is_year: bool = False) -> str:
    year, month = divmod(today.year * 12 + today.month - 1 - months, 12)
    return str(year) if is_year else f"{year}-{month + 1:02}"


def _latest(month: int, today: date) -> str:
    return _back(today, (today.month - month) % 12)


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    months: dict[str, int] = {}
    for language in languages():
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                names = get_month_names(width, context, language.code)
                months |= {name.lower().rstrip("."): month for month, name in names.items()}
        months |= language.words("other_months")
    return months
