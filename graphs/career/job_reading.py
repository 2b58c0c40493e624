"""Reading every field of one job from its text."""

from itertools import islice

from signoff.kit import Case, Reading

from .headings import Heading
from .job_facts import read_education, read_industry, read_salary
from .job_lists import read_labelled_lists, read_languages, read_skills
from .periods import periods, read_period
from .places import is_region, note_city, note_place, read_place
from .scan import Scan, Span
from .story import Story
from .titles import employer, employer_text, title_text, titles
from .vocabulary import skills


def read_job(scan: Scan, case: Case, source: Heading | Span | None = None) -> Reading:
    """The position and the employer come from `source`, the rest from all that is not taken."""
    known = skills(Story.load(case).skills)
    heading = None
    title: Span | None
    if isinstance(source, Heading):
        heading, title = source, _read_heading(scan, source)
    else:
        title = _read_sentence(scan, *(source or (0, len(scan.text))))
    read_languages(scan)
    read_labelled_lists(scan, known)
    read_salary(scan, is_over=_is_over(scan, case, title))
    read_period(scan, case.today, (heading.start, heading.end) if heading else None)
    read_education(scan)
    # Under a heading, a place or an industry is as likely a client's.
    if not heading:
        read_industry(scan)
        read_place(scan)
    read_skills(scan, known, title)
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
        scan.note("position", title_text(scan, title), title)
        scan.blank(*title)
    if company:
        scan.note("company", employer_text(scan, company), company)
        scan.blank(*company)
