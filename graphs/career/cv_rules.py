"""Splitting a CV or a life story into its jobs, each with its learning."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from .headings import Heading, headings
from .layout import BULLET, LINE, Section, sections, without_digressions, without_markup
from .periods import Period, periods
from .scan import Scan, Span
from .titles import employer, titles
from .vocabulary import platforms

_FULL_STOP = re.compile(r"(?<!\b[A-ZА-Яг])(?<!\b[SJMD]r)[.!?;](?=\s)|[。！？；]")
_WORD_NEXT = re.compile(r" [^\W\d]")
_YEAR_COLUMN = re.compile(r"(?:19|20)\d\d(?: {2,}|\t)\s*\w")
_LETTERS = re.compile(r"[^\W\d]++")


@dataclass
class Passage:
    """One job's text, and the spans of the courses taken during or after it."""

    start: int
    end: int
    learning: list[Span] = field(default_factory=list)
    head: int | None = None
    """Where a CV entry's heading ends. What follows names neither its title nor its employer."""


def split_story(text: str) -> list[Passage]:
    """The jobs in the order in which the text gives them."""
    scan = Scan(without_digressions(without_markup(text)))
    return passages(scan, list(headings(scan)))


def passages(scan: Scan, found: list[Heading]) -> list[Passage]:
    entries = {heading.start: heading for heading in found}
    openings = {line.start(): kind for line, kind in sections(scan)}
    jobs: list[Passage] = []
    loose: list[Span] = []
    # What stands above a section of jobs is a name, a headline and a summary.
    is_headed = "jobs" in openings.values()
    section: Section = "doubtful" if is_headed else "jobs"
    job, read_to, is_entry = None, 0, False
    above: list[Span] = []
    for line in LINE.finditer(scan.text):
        start, end = line.span()
        if start < read_to or not line[0].strip():
            continue
        if start in openings:
            section, job, above = openings[start], None, []
            if section != "doubtful":
                continue
        heading = entries.get(start)
        if section == "courses":
            loose.append(_trimmed(scan.text, start, end))
        elif heading and _holds_a_job(scan, section, (start, heading.end)):
            read_to, is_entry, above = heading.end, True, []
            jobs.append(job := Passage(start, read_to, head=read_to))
        elif section == "other":
            loose += [span for span in sentences(scan, start, end) if _is_course(scan, span)]
        else:
            is_bullet, is_short = BULLET.match(line[0]), _could_head_an_entry(line[0])
            is_marked, line_end = line[0].lstrip().startswith("#"), start + len(line[0].rstrip())
            for span in sentences(scan, start, end):
                # Under a CV's heading, "Mentored an intern at Acme" is no new job.
                is_detail = job is not None and is_entry
                needs_dates = is_detail or bool(entries) or section != "jobs"
                opens = _opens_job(scan, span, job, needs_dates=needs_dates)
                # Nor is "Promoted to lead in 2012", or a summary's "a developer since 2005".
                if opens and (
                    (is_detail and job and job.head) or (is_headed and section != "jobs")
                ):
                    opens = _is_whole_job(scan, span)
                is_listed = is_headed and section == "jobs" and span[0] == start
                is_dated = _is_dated_entry(scan, span) or (is_listed and _has_year(scan, span, job))
                if opens and not (is_detail and is_bullet):
                    jobs.append(job := Passage(*span))
                    is_entry = "\n" in scan.text[max(0, span[0] - 1) : span[0]] and bool(entries)
                    if span[1] >= line_end and (is_marked or _is_dated_entry(scan, span)):
                        job.head = span[1]
                    above = []
                elif is_dated and not (is_bullet and _has_bullets(scan, job)):
                    kind = section if is_headed or section != "jobs" else "unknown"
                    if entry := _unread_entry(scan, kind, span, above, job):
                        jobs += [] if entry is job else [entry]
                        job, is_entry = entry, is_entry or not is_bullet
                    above = []
                elif is_short:
                    above = [*above[-1:], span]
                else:
                    above = []
                if _is_course(scan, span):
                    (job.learning if job else loose).append(span)
                elif job:
                    job.end = span[1]
    _share_out(scan, jobs, loose)
    return jobs


def _holds_a_job(scan: Scan, section: Section, span: Span) -> bool:
    if section == "other" or _is_course(scan, span):
        return False
    if section == "jobs":
        return True
    if not any(
        one.last or section != "doubtful" or _is_open(scan, one) for one in periods(scan, *span)
    ):
        return False
    if scan.within("role", *span):
        return True
    return section == "unknown" and not _is_schooling(scan, span)


def _is_open(scan: Scan, period: Period) -> bool:
    """Unlike the day on which a CV was last updated."""
    first, last = period.span
    return bool(scan.before("date_lead", first)) or scan.text[last : last + 2].strip() in ("-", "–")


def _is_whole_job(scan: Scan, span: Span) -> bool:
    """Whether a sentence has an employer or a range of dates."""
    firm = employer(scan, next(titles(scan, *span), None), *span)
    return firm is not None or any(period.last for period in periods(scan, *span))


def _is_schooling(scan: Scan, span: Span) -> bool:
    degree = scan.within("schooling", *span)
    # "Boston MA" names no degree, and "MA in History" does.
    return degree is not None and bool(
        len(degree[0]) > 2 or _WORD_NEXT.match(scan.text, degree.end())
    )


def _is_dated_entry(scan: Scan, span: Span) -> bool:
    """Whether a range of dates stands at an end of these words or apart, as an entry's does."""
    for period in periods(scan, *span):
        first, last = period.span
        cue = scan.before("date_lead", first)
        before = scan.text[span[0] : cue.start() if cue else first]
        after = scan.text[last : span[1]]
        is_apart = not before.strip(" #") or not _WORD_NEXT.match(after)
        is_stay = after.startswith(("- ", "– ")) or (cue and len(f"{before}{after}".split()) < 8)
        if (period.last or is_stay) and is_apart:
            return not _is_course(scan, span)
    return False


def _has_year(scan: Scan, span: Span, last: Passage | None) -> bool:
    """Whether a year stands in a column of its own, in a list whose entries begin with dates."""
    is_such_a_list = last is None or scan.text[last.start].isdigit()
    return is_such_a_list and _YEAR_COLUMN.match(scan.text, *span) is not None


def _has_bullets(scan: Scan, job: Passage | None) -> bool:
    """Whether a bullet is one of this job's details, rather than the next in a list of jobs."""
    if job is None:
        return False
    line = scan.text.rfind("\n", 0, job.start) + 1
    return not BULLET.match(scan.text, line)


def _could_head_an_entry(line: str) -> bool:
    words = line.split()
    is_sentence = words[-1].endswith((".", "。")) and (len(words[-1]) > 5 or line.islower())
    return len(words) <= 10 and not is_sentence and not BULLET.match(line)


def _unread_entry(
    scan: Scan, section: Section, span: Span, above: list[Span], job: Passage | None
) -> Passage | None:
    """The entry that these dates belong to, so that it is shown even if nothing else is read."""
    is_near = job and span[0] - job.start < 500 and scan.text.count("\n", job.start, span[0]) <= 4
    if job and is_near and not any(periods(scan, job.start, job.end)):
        job.head = job.head and span[1]
        return job
    # Dates with few words of their own belong to the lines above.
    words = sum(len(word) > 2 for word in _LETTERS.findall(scan.text, *span))
    marked = [line for line in above if scan.text.startswith("#", line[0])]
    head = marked[-1:] or (above if words <= 4 else [])
    start = head[0][0] if head else span[0]
    if section == "doubtful" or (section == "unknown" and _is_schooling(scan, (start, span[1]))):
        return None
    if job:
        job.end = job.start + len(scan.text[job.start : min(start, job.end)].rstrip())
    return Passage(start, span[1], head=span[1])


def sentences(scan: Scan, start: int, end: int) -> Iterator[Span]:
    """The sentences of a line, also cut before words such as "then"."""
    cuts = {stop.end() for stop in _FULL_STOP.finditer(scan.text, start, end)}
    # "Jan. 2020" and "Inc. in Paris" go on.
    cuts = {cut for cut in cuts if not scan.before("abbreviation", cut)}
    cuts |= {match.end() for match in scan.all_within("next_step", start, end)}
    for cut in sorted(cuts | {end}):
        if scan.text[start:cut].strip():
            yield _trimmed(scan.text, start, cut)
        start = cut


def _trimmed(text: str, start: int, end: int) -> Span:
    words = text[start:end]
    bullet = BULLET.match(words)
    skipped = bullet.end() if bullet else len(words) - len(words.lstrip())
    return start + skipped, start + len(words.rstrip())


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
    words = scan.at(span)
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
