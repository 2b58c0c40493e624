"""Splitting a CV or a life story into its jobs, each with its learning."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from .headings import Heading, headings
from .periods import periods
from .scan import Scan, Span
from .titles import employer, titles
from .vocabulary import platforms

_LINE = re.compile(r"[^\n]++")
_FULL_STOP = re.compile(r"(?<!\b[A-ZА-Яг])(?<!\b[SJMD]r)[.!?;](?=\s)|[。！？；]")
_BULLET = re.compile(r"\s{0,8}[-•*·▪–—●◦‣]\s")


@dataclass
class Passage:
    """One job's text, and the spans of the courses taken during or after it."""

    start: int
    end: int
    learning: list[Span] = field(default_factory=list)


def split_story(text: str) -> list[Passage]:
    """The jobs in the order in which the text gives them."""
    scan = Scan(text)
    return passages(scan, list(headings(scan)))


def passages(scan: Scan, found: list[Heading]) -> list[Passage]:
    entries = {heading.start: heading.end for heading in found}
    jobs: list[Passage] = []
    loose: list[Span] = []
    section, job, read_to, is_entry = "jobs", None, 0, False
    for line in _LINE.finditer(scan.text):
        start, end = line.span()
        if start < read_to or not line[0].strip():
            continue
        if kind := _section(scan, line[0]):
            section, job = kind, None
        elif section == "courses":
            loose.append(_trimmed(scan.text, start, end))
        elif section == "other":
            loose += [span for span in sentences(scan, start, end) if _is_course(scan, span)]
        elif start in entries and not _is_course(scan, (start, entries[start])):
            read_to, is_entry = entries[start], True
            jobs.append(job := Passage(start, read_to))
        else:
            for span in sentences(scan, start, end):
                # Under a CV's heading, "Mentored an intern at Acme" is no new job.
                is_detail = job is not None and is_entry
                opens = _opens_job(scan, span, job, needs_dates=is_detail or bool(entries))
                if opens and not (is_detail and _BULLET.match(line[0])):
                    jobs.append(job := Passage(*span))
                    is_entry = "\n" in scan.text[max(0, span[0] - 1) : span[0]] and bool(entries)
                if _is_course(scan, span):
                    (job.learning if job else loose).append(span)
                elif job:
                    job.end = span[1]
    _share_out(scan, jobs, loose)
    return jobs


def sentences(scan: Scan, start: int, end: int) -> Iterator[Span]:
    """The sentences of a line, also cut before words such as "then"."""
    cuts = {stop.end() for stop in _FULL_STOP.finditer(scan.text, start, end)}
    # "Jan. 2020" and "Inc. in Paris" go on.
    cuts = {cut for cut in cuts if not scan.before("abbreviation", cut)}
    for pattern in scan.language.patterns("next_step"):
        cuts |= {match.end() for match in pattern.finditer(scan.text, start, end)}
    for cut in sorted(cuts | {end}):
        if scan.text[start:cut].strip():
            yield _trimmed(scan.text, start, cut)
        start = cut


def _trimmed(text: str, start: int, end: int) -> Span:
    words = text[start:end]
    bullet = _BULLET.match(words)
    skipped = bullet.end() if bullet else len(words) - len(words.lstrip())
    return start + skipped, start + len(words.rstrip())


def _section(scan: Scan, line: str) -> str | None:
    words = line.strip(" \r\t#*_=-:：")
    if len(words) > 50 or not scan.is_wholly("section", words):
        return None
    if scan.is_wholly("jobs_section", words):
        return "jobs"
    if scan.is_wholly("part_of_a_job", words):
        return None
    return "courses" if scan.is_wholly("courses_section", words) else "other"


def _opens_job(scan: Scan, span: Span, job: Passage | None, *, needs_dates: bool) -> bool:
    title = next(titles(scan, *span), None)
    if not title and not scan.within("hired", *span):
        return False
    is_dated = next(periods(scan, *span), None) is not None
    if needs_dates and not is_dated:
        return False
    firm = employer(scan, title, *span)
    if job and job.end - job.start < 300 and not is_dated:
        # "I work at Acme. I am an analyst." is one job.
        own_title = next(titles(scan, job.start, job.end), None)
        own_firm = employer(scan, own_title, job.start, job.end)
        if not (title and own_title) and not (firm and own_firm):
            return False
    if not title:
        return firm is not None
    return bool(firm or is_dated or scan.before("held", title[0]))


def _is_course(scan: Scan, span: Span) -> bool:
    if not scan.within("studied", *span) or scan.within("taught", *span):
        return False
    words = scan.text[slice(*span)]
    return any(platforms().mentions(words)) or scan.within("took_course", *span) is not None


def _share_out(scan: Scan, jobs: list[Passage], courses: list[Span]) -> None:
    """A course that stands apart goes with the job held at its date, or else with the latest."""
    if not jobs or not courses:
        return
    dated = sorted((_began(scan, job.start, job.end) or "", job.start, job) for job in jobs)
    starts = [began for began, _, _ in dated]
    for span in courses:
        if began := _began(scan, *span):
            job = dated[max(0, bisect_right(starts, began + "~") - 1)][2]
        else:
            job = jobs[0] if span[0] < jobs[0].start else dated[-1][2]
        job.learning.append(span)


def _began(scan: Scan, start: int, end: int) -> str | None:
    return next((period.first.value for period in periods(scan, start, end)), None)
