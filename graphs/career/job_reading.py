"""Reading every field of one job from its text."""

import re
from collections.abc import Iterator
from itertools import islice

from signoff.kit import Case, Reading

from .headings import Heading
from .job_facts import read_education, read_industry, read_salary
from .periods import periods, read_period
from .places import is_region, note_city, note_place, read_place, spoken_languages
from .scan import Scan, Span
from .story import Story
from .titles import employer, employer_text, title_text, titles
from .vocabulary import Vocabulary, skills

_LIST_END = re.compile(r"[\n。！？\0]|[.!?](?:\s|\Z)|\Z")
_COMMA = re.compile(r"[,，、;；|•·]|\s/\s")
_WORD_BEFORE = re.compile(r"(?<!\w)(?!only|just)[^\W\d]+ \Z")
_WORD = re.compile(r"[^\W\d]{1,12} ")
_LONGEST_LIST = 1000
_MOST_LISTS = 100


def read_job(scan: Scan, case: Case, source: Heading | Span | None = None) -> Reading:
    """The position and the employer come from `source`, the rest from all that is not taken."""
    known = skills(Story.load(case).skills)
    heading = None
    title: Span | None
    if isinstance(source, Heading):
        heading, title = source, _read_heading(scan, source)
    else:
        title = _read_sentence(scan, *(source or (0, len(scan.text))))
    _read_languages(scan)
    _read_labelled_lists(scan, known)
    read_salary(scan, is_over=_is_over(scan, case, title))
    read_period(scan, case.today, (heading.start, heading.end) if heading else None)
    read_education(scan)
    # Under a heading, a place or an industry is as likely a client's.
    if not heading:
        read_industry(scan)
        read_place(scan)
    _read_skills(scan, known, title)
    return scan.reading()


def _is_over(scan: Scan, case: Case, title: Span | None) -> bool:
    if case.data.get("end") or (title and scan.within("past", max(0, title[0] - 60), title[0])):
        return True
    return any(one.last and one.last.value for one in periods(scan, 0, len(scan.text)))


def _read_heading(scan: Scan, heading: Heading) -> Span:
    _note(scan, heading.position, heading.company)
    for start, end in heading.places:
        if scan.has("city") or note_place(scan, start, is_sure=True, end=end):
            continue
        if len(words := scan.text[start:end]) > 3 and not is_region(words):
            note_city(scan, words, (start, end))
    return heading.position


def _read_sentence(scan: Scan, start: int, end: int) -> Span | None:
    """Prefers a title that an employer follows, as in "a mother and an analyst at Acme"."""
    found = list(islice(titles(scan, start, end), 4))
    title = next((one for one in found if employer(scan, one, start, start)), None)
    title = title or next(iter(found), None) or _unlisted_title(scan, start, end)
    company = employer(scan, title, start, end)
    _note(scan, title, company)
    if company and (joint := scan.after("employer_to_place", company[1])):
        note_place(scan, joint.end())
    return title


def _unlisted_title(scan: Scan, start: int, end: int) -> Span | None:
    match = scan.within("any_title", start, end)
    if not match or any(scan.is_wholly("plain_word", word) for word in match["name"].split()):
        return None
    return match.span("name")


def _note(scan: Scan, title: Span | None, company: Span | None) -> None:
    if title:
        scan.claim("position", title_text(scan, title), title)
    if company:
        scan.claim("company", employer_text(scan, company), company)


def entries(scan: Scan, start: int, end: int, *, is_prose: bool = True) -> Iterator[Span]:
    """The entries of a list. After a label, "Research and Development, Sales" has just two."""
    cuts = [comma.span() for comma in _COMMA.finditer(scan.text, start, end)]
    if is_prose or not cuts:
        cuts += [joint.span() for joint in scan.all_within("and", start, end)]
    return scan.between(cuts, start, end, "entry_lead")


def _read_languages(scan: Scan) -> None:
    for start, end in _lists(scan, "speaks"):
        for name, first, last in spoken_languages().mentions(scan.text[start:end]):
            scan.add("languages", name, (start + first, start + last))
            scan.blank(start + first, start + last)
    for match in scan.find("fluent"):
        if spoken := spoken_languages().exact(match["name"]):
            scan.add("languages", spoken, match.span("name"))
            scan.blank(*match.span("name"))


def _read_labelled_lists(scan: Scan, known: Vocabulary) -> None:
    for field in ("domains", "skills"):
        for start, end in _lists(scan, f"{field}_label"):
            for first, last in entries(scan, start, end, is_prose=False):
                words = scan.text[first:last]
                if scan.within("next_label", first, last):
                    end = first
                    break
                if len(words) <= 60 and not scan.is_taken(first):
                    name = known.match(words) if field == "skills" else None
                    scan.add(field, name or words, (first, last))
            scan.blank(start, end)


def _read_skills(scan: Scan, known: Vocabulary, title: Span | None) -> None:
    """Known names anywhere, and any name in a list that follows a cue or holds a known one."""
    _skip_denied(scan)
    cued: set[int] = set()
    for cue, is_sure in (("skilled_in", True), ("using", False)):
        for start, end in _lists(scan, cue):
            cued.update(_read_list(scan, known, start, end, is_sure=is_sure))
    text = scan.rest
    if title:
        text = text[: title[0]] + scan.at(title) + text[title[1] :]
    for name, start, end in known.mentions(text):
        words = text[start:end]
        verb = _WORD_BEFORE.search(text, max(0, start - 16), start)  # "Never touched Java".
        if scan.is_denied(start) or (verb and scan.is_denied(verb.start())):
            continue
        if spoken_languages().exact(name):
            continue
        in_title = title and title[0] <= start < title[1] and name == words and len(name) < 5
        if start in cued or in_title or not scan.is_wholly("everyday_word", words):
            scan.add("skills", name, (start, end))


def _skip_denied(scan: Scan) -> None:
    """Takes the list after "not using" or "never worked with", up to the next such verb."""
    for denial in islice(scan.find("denial"), _MOST_LISTS):
        word = _WORD.match(scan.text, denial.end())
        starts = (denial.end(), word.end() if word else denial.end())
        cues = (scan.after(cue, start) for start in starts for cue in ("skilled_in", "using"))
        if cue := next(filter(None, cues), None):
            stop = _LIST_END.search(scan.text, cue.end(), cue.end() + _LONGEST_LIST)
            end = stop.start() if stop else cue.end()
            turn = scan.within("using", cue.end(), end)
            scan.blank(cue.start(), turn.start() if turn else end)


def _read_list(scan: Scan, known: Vocabulary, start: int, end: int, *, is_sure: bool) -> list[int]:
    """Notes the entries that `mentions` would miss. Gives the offsets of all entries."""
    found: list[tuple[str | None, Span]] = []
    for first, last in entries(scan, start, end):
        if stop := scan.within("entry_end", first, last):
            last = first + len(scan.text[first : stop.start()].rstrip())
        words = scan.text[first:last]
        if not words or len(words) > 40 or len(words.split()) > 3:
            break
        if scan.is_wholly("plain_word", words.split()[0]) and not known.exact(words):
            break
        found.append((known.match(words), (first, last)))
        if stop:
            break
    has_known = any(name for name, _ in found)
    for name, (first, last) in found:
        words = scan.text[first:last]
        if scan.is_denied(first) or spoken_languages().exact(words):
            continue
        if name and name.casefold() != words.casefold():
            scan.add("skills", name, (first, last))
        elif not name and not any(known.mentions(words)) and not scan.is_wholly("vague", words):
            is_name = words[0].isupper() and len(words.split()) < 3
            if is_sure or (has_known and is_name):
                scan.add("skills", words, (first, last))
    return [first for name, (first, _) in found if name]


def _lists(scan: Scan, cue: str) -> Iterator[Span]:
    """What follows each such cue, to the end of its sentence."""
    rest = scan.rest
    for match in islice(scan.find(cue), _MOST_LISTS):
        if not scan.is_denied(match.start()):
            stop = _LIST_END.search(rest, match.end(), match.end() + _LONGEST_LIST)
            yield match.end(), stop.start() if stop else match.end()
