"""Finding the one day that a sentence names.

The phrase is found first, by a language's own patterns, and only then read. A general date parser
that searches a sentence takes "May I" and "$49" for dates.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from signoff.kit import Language, languages

from .days import Phrase
from .text import LONGEST, ending, fold, has, likeliest, starting

# A kind beats those after it: "buy the Christmas tree tomorrow" is due tomorrow.
_KINDS = ("day_word", "weekday", "calendar", "holiday")
_MOST_MENTIONS = 20
# "The invoice of 2 March" and "the bug reported on Tuesday" say which one, and not by when.
_DESCRIBES = re.compile(
    r"(?:\b(?:from|of|dated|since|every|each|du|de|depuis|chaque|от|за|со?|кажд\w+)(?: the)?"
    r"|\b(?:was|were|had|did|sent|got|\w{2,}[^\We]ed)(?: \w+){0,2} on(?: the)?)\s*\Z",
    re.I,
)
_OWNS = re.compile(r"'s\b|的")
_NAME_GOES_ON = re.compile(r" [A-Z][a-z]")
_DECIMAL = re.compile(r"\d+\.\d+")
_JUST_OVER = 60


@dataclass(frozen=True)
class Mention:
    day: date | None
    """None for a day that does not exist, such as 30 February."""
    start: int
    end: int
    kind: str
    language: Language


def find_day(
    text: str, today: date, *, past: bool = False, context: str = "", in_task: bool = False
) -> Mention | None:
    """The day that `text` names, with words such as "by" in its span. None unless it is plain.

    `context` is more text by the same person, whose language says what 3/4 means.
    """
    text = fold(text.rstrip())
    if len(text) > LONGEST or any(has(one, "foreign", text) for one in languages("todo")):
        return None
    speaker = likeliest(text) or likeliest(fold(context[:LONGEST]))
    mentions = _outermost(list(_mentions(text, today, past)), speaker)
    if len(mentions) > _MOST_MENTIONS:
        return None
    mentions = [one for one in mentions if not _is_in_a_name(one, text, in_task=in_task)]
    mentions = _outermost([_shifted(one, text) for one in mentions], speaker)
    denials = {one: ending(one.language, "denied", text, one.start) for one in mentions}
    meant = [one for one in mentions if not denials[one]]
    dated = {one.day.weekday() for one in meant if one.day and one.kind == "calendar"}
    # In "Friday at 3, on 6 July" the weekday only describes the date.
    meant = [
        one
        for one in meant
        if not (one.kind == "weekday" and one.day and one.day.weekday() in dated)
    ]
    if not meant:
        return None
    best = min(meant, key=lambda one: _KINDS.index(one.kind))
    is_disputed = any(one.kind == best.kind and one.day != best.day for one in meant)
    if best.day is None or is_disputed or ending(best.language, "vague", text, best.start):
        return None
    best = _with_cues(best, text)
    for one, denial in denials.items():
        # "Not tomorrow, today" is all about the day.
        if denial and max(denial.start() - best.end, best.start - one.end) <= len(", but "):
            best = replace(best, start=min(best.start, denial.start()), end=max(best.end, one.end))
    return best


def find_due(task: str, today: date) -> Mention | None:
    """The day by which a task is to be done. None if the day may as well be part of the task."""
    due, text = find_day(task, today, in_task=True), fold(task)
    if not due or not due.day or due.day < today:
        return None
    if ending(due.language, "denied", text, due.start):
        return None
    if due.kind == "day_word":  # Unlike "Monday", "tomorrow" cannot be one that is over.
        return due
    bare = _outermost(list(_mentions(text, today, past=False)), due.language)
    inside = ((one.start, one.end) for one in bare if due.start <= one.start < due.end)
    start, end = min(inside, default=(due.start, due.end))
    if _DESCRIBES.search(text, 0, start) or _OWNS.match(text, end):
        return None
    if start == due.start and start:
        # As in "the Sunday Times" and "version 3.12".
        is_name = text[:start].lower().endswith(" the ") and _NAME_GOES_ON.match(text, end)
        is_number = _DECIMAL.fullmatch(text, start, end) and likeliest(text) is not due.language
        if is_name or is_number:
            return None
    # On 11 March, "by 5 March" is as likely overdue as due next year.
    last = find_day(task, today, past=True, in_task=True)
    is_overdue = last and last.day and 0 < (today - last.day).days <= _JUST_OVER
    return None if is_overdue and (due.day - today).days > 365 - _JUST_OVER else due


def find_move(text: str, day: date) -> Mention | None:
    """Where words such as "a week later" take `day`, unless they name another day as well."""
    text = fold(text[:LONGEST])
    for language in languages("todo"):
        for pattern in language.patterns("moved"):
            if (match := pattern.search(text)) and not find_day(pattern.sub(" ", text), day):
                moved = day + Phrase.of(language, match).length()
                return Mention(moved, *match.span(), "calendar", language)
    return None


def _mentions(text: str, today: date, past: bool) -> Iterator[Mention]:
    for language in languages("todo"):
        for kind in _KINDS:
            for pattern in language.patterns(kind):
                for match in pattern.finditer(text):
                    day = Phrase.of(language, match).day(today, past=past)
                    yield Mention(day, *match.span(), kind, language)


def _is_in_a_name(one: Mention, text: str, *, in_task: bool) -> bool:
    """As in "Black Friday", and among the other words of a task also in "Sunday roast"."""
    names = ("name", "name_in_task") if in_task else ("name",)
    return any(
        match.start() < one.end and one.start < match.end()
        for language in languages("todo")
        for name in names
        for pattern in language.patterns(name)
        for match in pattern.finditer(text)
    )


def _outermost(mentions: list[Mention], speaker: Language | None) -> list[Mention]:
    """Of phrases that overlap, the longest. Equals both stay, unless one is the speaker's."""

    def weight(one: Mention) -> tuple[int, bool]:
        return one.end - one.start, one.language is speaker

    return [
        one
        for one in mentions
        if not any(
            other.start < one.end and one.start < other.end and weight(other) > weight(one)
            for other in mentions
        )
    ]


def _shifted(one: Mention, text: str) -> Mention:
    """Take in "two days before" and the like, also in "a week from the day after tomorrow"."""
    for _ in range(2):
        before = ending(one.language, "shift_before", text, one.start)
        shift = before or starting(one.language, "shift_after", text, one.end)
        if not shift or not one.day:
            break
        day = one.day + Phrase.of(one.language, shift).length()
        start, end = min(one.start, shift.start()), max(one.end, shift.end())
        one = replace(one, day=day, start=start, end=end)
    return one


def _with_cues(one: Mention, text: str) -> Mention:
    cue = ending(one.language, "cue", text, one.start)
    trail = starting(one.language, "trail", text, one.end)
    start, end = cue.start() if cue else one.start, trail.end() if trail else one.end
    return replace(one, start=start, end=end)
