"""Reading a learning plan by rules. The words themselves are in each language's file."""

import re
from typing import Any

from signoff.kit import Case, Reading

from .scan import Scan, Span, languages_of
from .story import Story
from .vocabulary import Vocabulary, currency_code, platforms, skills, words_of

_LINK = re.compile(
    r"(?<![\w.@/-])(?:https?://|www\.|(?:[a-z0-9-]{1,63}\.){1,3}(?:com|org|net|io|dev|edu|ai)/)"
    r"[^\s<>\"”\0]++",
    re.IGNORECASE,
)
_QUANTITIES = ("duration_weeks", "sessions_per_week", "hours_per_session", "cost", "rating")


def aliases() -> dict[str, str]:
    return words_of("trail_fields")


def extract(text: str, case: Case) -> Reading:
    return _read(text, case, is_edit=False)


def edit(words: str, field: str | None, case: Case) -> Reading:
    if Scan(words).is_difference():
        return Reading()
    if field is None:
        return _read(words, case, is_edit=True)
    # A quantity may come in another unit ("2 months"). Text is the kit's to take as typed.
    if field in _QUANTITIES and field in (reading := _read(words, case, is_edit=True)).values:
        return reading
    return Reading()


def normalise(case: Case) -> dict[str, Any]:
    data, respelt = case.data, {}
    if skill := data["skill"]:
        respelt["skill"] = skills(Story.load(case).skills).match(skill) or skill
    if platform := data["platform"]:
        respelt["platform"] = platforms().match(platform) or platform
    if currency := data["currency"]:
        respelt["currency"] = currency_code(currency)
    if (link := data["course_link"]) and "://" not in link and _LINK.fullmatch(link):
        respelt["course_link"] = f"https://{link}"
    return respelt


def _read(text: str, case: Case, *, is_edit: bool) -> Reading:
    """The reading of whichever language finds the most."""
    known = skills(Story.load(case).skills)
    readings = []
    for language in languages_of(text):
        scan = Scan(text, language)
        links = _read_links(scan)
        _read_text(scan, "feedback")
        _read_text(scan, "course_name")
        _read_quantities(scan, lone_hours=is_edit)
        _read_platform(scan, known, links)
        _read_skill(scan, known, is_edit=is_edit)
        readings.append(scan.reading())
    return max(readings, key=lambda reading: len(reading.values))


def _read_links(scan: Scan) -> list[Span]:
    spans = []
    for match in _LINK.finditer(scan.text):
        link = match[0].rstrip(".,;:!?)]'")
        spans.append((match.start(), match.start() + len(link)))
        scan.claim("course_link", link, spans[-1])
    return spans


def _read_text(scan: Scan, field: str) -> None:
    """The first pattern to match gives the field, in its group `text`."""
    for match in scan.find(field):
        start, end = match.span("text")
        if words := scan.text[start:end].rstrip():
            scan.note(field, words, (start, start + len(words)))
            # An opinion's own words may still hold the rating or the price.
            if "open" not in match.groupdict():
                scan.blank(start, end)
            return


def _read_platform(scan: Scan, known_skills: Vocabulary, links: list[Span]) -> None:
    cued = {match.start("name") for match in scan.find("platform")}
    for name, start, end in platforms().mentions(scan.rest):
        if start in cued or not scan.is_wholly("everyday_word", scan.text[start:end]):
            scan.blank(start, end)
            if not scan.is_denied(start):
                scan.note("platform", name, (start, end))
    if scan.has("platform"):
        return
    for match in scan.find("platform"):
        words = match["name"]
        if scan.is_denied(match.start("name")) or known_skills.exact(words):
            continue
        is_sure = "sure" in match.groupdict() and not scan.is_wholly("not_a_platform", words)
        if (respelt := platforms().match(words)) or is_sure:
            scan.claim("platform", respelt or words, match.span("name"))
    if scan.has("platform"):
        return
    for start, end in links:
        host = scan.text[start:end].split("://")[-1].partition("/")[0]
        for name, _, _ in platforms().mentions(host):
            scan.note("platform", name, (start, end))


def _read_skill(scan: Scan, known: Vocabulary, *, is_edit: bool) -> None:
    """From the surest sign to the weakest: a cue such as "learning", then a known name."""
    rest = scan.rest
    mentions = list(known.mentions(rest))
    # "Learning" is no cue in "Machine Learning".
    inside = {offset for _, start, end in mentions for offset in range(start + 1, end)}
    ends = {start: end for _, start, end in mentions}
    for match in scan.find("skill"):
        start, end = match.span("name")
        end = max(end, ends.get(start, 0))  # "Ruby on Rails" goes on past "on".
        if match.start() in inside or scan.is_wholly("not_a_skill", rest[start:end]):
            continue
        if scan.is_denied(match.start()) or scan.is_denied(start):
            scan.blank(start, end)
        elif (name := known.match(rest[start:end])) or "sure" in match.groupdict():
            scan.note("skill", name or rest[start:end], (start, end))
            return
    if is_edit:  # There a name in passing, as in "I prefer Java", changes nothing.
        return
    _note_mentions(scan, known, scan.rest)
    if not scan.has("skill"):
        for start, end in scan.reading().spans.get("course_name", []):
            _note_mentions(scan, known, " " * start + scan.text[start:end])


def _note_mentions(scan: Scan, known: Vocabulary, text: str) -> None:
    for name, start, end in known.mentions(text):
        if not scan.is_denied(start) and not scan.is_wholly("everyday_word", text[start:end]):
            scan.note("skill", name, (start, end))


def _read_quantities(scan: Scan, *, lone_hours: bool) -> None:
    """`lone_hours` reads a bare "2 hours" as a session's length, where it could be a total."""
    for match in scan.find("other_quantity"):
        scan.blank(*match.span())
    for match in scan.take("rating"):
        scan.note("rating", scan.number(match), match.span())
    _read_money(scan)
    _read_hours(scan, "session_length")
    for match in scan.take("sessions"):
        scan.note("sessions_per_week", scan.number(match), match.span())
    if not scan.has("sessions_per_week"):
        for match in scan.take("frequency"):
            scan.note("sessions_per_week", scan.meaning("frequency", match[0]), match.span())
    if not scan.has("hours_per_session") and (lone_hours or scan.has("sessions_per_week")):
        _read_hours(scan, "hours")
    for match in scan.take("duration"):
        count = scan.number(match)
        weeks = count * scan.meaning("weeks", match["unit"])
        if weeks >= 1 or not count:
            scan.note("duration_weeks", round(weeks), match.span())


def _read_money(scan: Scan) -> None:
    for match in scan.take("money"):
        scan.note("cost", scan.number(match), match.span())
        if code := scan.currency(match.groupdict().get("currency")):
            scan.note("currency", code, match.span())
    if not scan.has("cost"):
        for match in scan.take("free"):
            scan.note("cost", 0, match.span())


def _read_hours(scan: Scan, pattern: str) -> None:
    for match in scan.take(pattern):
        hours = scan.number(match) * scan.meaning("minutes", match["unit"]) / 60
        scan.note("hours_per_session", round(hours, 2), match.span())
