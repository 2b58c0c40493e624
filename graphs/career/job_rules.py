"""Reading a job by rules. The words themselves are in each language's file."""

import re
from typing import Any

from signoff.kit import Case, Reading

from .cv_rules import passages
from .headings import headings
from .job_changes import other_employer, read_changes, read_field
from .job_facts import is_for_less_than_a_year
from .job_reading import read_job
from .layout import without_digressions, without_markup
from .periods import periods, read_moment
from .places import country_code, spoken_languages
from .records import distinct
from .scan import Scan
from .story import Story
from .titles import employer
from .vocabulary import currency_code, skills, words_of

__all__ = ["aliases", "edit", "extract", "normalise", "other_employer", "read_changes"]

_MONTH = re.compile(r"\d{4}(-\d\d)?")


def aliases() -> dict[str, str]:
    # A word for monthly pay does not name the salary, which is yearly.
    return {
        word: name
        for word, name in words_of("job_fields").items()
        if not is_for_less_than_a_year(Scan(word), len(word), len(word))
    }


def extract(text: str, case: Case) -> Reading:
    """The job that `text` tells of. Of several, it is the first that is not over."""
    text = without_digressions(without_markup(text))
    scan = Scan(text)
    found = list(headings(scan))
    jobs = passages(scan, found)
    if not jobs:
        return read_job(scan, case)
    chosen = next((job for job in jobs if not _is_over(scan, job.start, job.end)), jobs[0])
    if chosen is jobs[0] and _follows_the_current_job(scan, chosen.start):
        return read_job(Scan(text[: chosen.start]), case)
    for job in jobs:
        # "She is also the founder of a club and loves Python" is still about the same person.
        is_dated = any(periods(scan, job.start, job.end))
        if job is not chosen and (is_dated or _is_over(scan, job.start, job.end)):
            scan.blank(job.start, job.end)
        for start, end in job.learning:
            if start != job.start:
                scan.blank(start, end)
    heading = next((one for one in found if one.start == chosen.start), None)
    return read_job(scan, case, heading or (chosen.start, chosen.head or chosen.end))


def edit(words: str, field: str | None, case: Case) -> Reading:
    return read_changes(words, case) if field is None else read_field(words, field, case)


def normalise(case: Case) -> dict[str, Any]:
    data = case.data
    respelt: dict[str, Any] = {}
    known = {"skills": skills(Story.load(case).skills), "languages": spoken_languages()}
    for field in ("skills", "languages", "domains"):
        if isinstance(listed := data.get(field), list) and all(isinstance(x, str) for x in listed):
            names = [entry.strip() for entry in listed]
            if field in known:
                names = [known[field].match(name) or name for name in names]
            respelt[field] = distinct(names)
    if isinstance(country := data.get("country_code"), str) and country.strip():
        respelt["country_code"] = country_code(country) or country.strip().upper()
    if isinstance(currency := data.get("currency"), str) and currency.strip():
        respelt["currency"] = currency_code(currency)
    for field in ("start", "end"):
        if isinstance(when := data.get(field), str) and not _MONTH.fullmatch(when):
            scan = Scan(when)
            is_now = field == "end" and scan.is_wholly("present", when.strip())
            respelt[field] = None if is_now else read_moment(scan, case.today) or when
    return respelt


def _follows_the_current_job(scan: Scan, start: int) -> bool:
    """As in "Lee leads a team at Acme. Previously…", where the current job has no title."""
    if not scan.after("earlier", start) or scan.within("studied", 0, start):
        return False
    return employer(scan, None, 0, start) is not None


def _is_over(scan: Scan, start: int, end: int) -> bool:
    if period := next((one for one in periods(scan, start, end) if one.last), None):
        return bool(period.last and period.last.value)
    return scan.within("past", start, min(end, start + 60)) is not None
