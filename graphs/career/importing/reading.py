"""Reading a CV: first only which jobs it has, then each job that the reviewer kept."""

from dataclasses import replace
from typing import TypedDict

from signoff.kit import Case, Draft, Reading, current_model

from ..cv_rules import split_story
from ..duplicates import LIKELY_JOB, RETITLED_JOB, twins
from ..layout import without_markup
from ..periods import read_period
from ..records import Record, job_name, new_id
from ..scan import Scan
from .cards import JOBS, MOST_JOBS, TRAILS, Chapter, Heading, Plan, chapter_clerk, heading

_MOST_COURSES = 50  # For one job. With a model, each is a request.


class Finding(TypedDict):
    """A job as it was found, and the words that it was found in."""

    job: Record
    text: str
    courses: list[str]


def find_jobs(text: str, case: Case) -> tuple[list[Finding], Reading]:
    """The jobs, and the plan of them. It stops looking once they are too many."""
    blank = JOBS.clerk.draft(case)["data"]
    found = []
    for passage in split_story(text)[: MOST_JOBS + 1]:
        words = text[passage.start : passage.end]
        job = blank | JOBS.clerk.read_by_rules(words, replace(case, data=blank)).values
        if passage.head and not (job["start"] or job["end"]):
            job |= _dates_of(text[passage.start : passage.head], case)
        courses = [text[start:end] for start, end in passage.learning]
        found.append(Finding(job=heading(job), text=words, courses=courses))
    plan = Reading()
    if text.strip() and len(found) <= MOST_JOBS and (model := current_model()):
        plan = model.extract(Plan, text, today=case.today)
        sure = [dict(finding["job"]) for finding in found]
        _add(plan.values.get("contexts", []), found)
        if sure == [finding["job"] for finding in found]:  # Nothing of the model's is in the plan.
            plan = replace(plan, spans={"contexts": []})
    for finding in found:
        finding["job"]["context_id"] = new_id("ctx")
    return found, replace(plan, values={"contexts": [finding["job"] for finding in found]})


def _dates_of(head: str, case: Case) -> Record:
    """Apart from its CV, nothing shows that the year in "2018   Acme" dates an entry."""
    scan = Scan(without_markup(head))
    read_period(scan, case.today, (0, len(head)))
    # After other words, as in "graduated in Fall 2023", a lone date is as likely no job's.
    return scan.reading().values if scan.is_taken(0) else {}


def _add(jobs: list[Record], found: list[Finding]) -> None:
    """A model's jobs fill the rules' blanks, and add the jobs that the rules missed."""
    sure = [finding["job"] for finding in found]
    tests = (*LIKELY_JOB, RETITLED_JOB, _same_time)
    for job, twin in zip(jobs, twins(jobs, sure, tests), strict=True):
        if twin:
            twin.update({name: value for name, value in job.items() if not twin[name]})
        else:
            found.append(Finding(job=heading(job), text="", courses=[]))


def _same_time(one: Record, other: Record) -> bool:
    """Two readings of one text may word a job differently, but will date it alike."""
    return bool(one.get("start")) and all(one.get(n) == other.get(n) for n in ("start", "end"))


def read_job(planned: Record, finding: Finding | None, text: str, case: Case) -> Draft:
    """A job with its trails. What the approved plan says of it stands."""
    clerk = chapter_clerk({"trails": []})
    case = replace(case, data=clerk.draft(case)["data"])
    reading = Reading()
    if finding and finding["courses"]:
        reading = _with_courses(JOBS.clerk.read(finding["text"], case), finding["courses"], case)
    elif finding and finding["text"]:
        reading = clerk.read(finding["text"], case)
    elif finding and (model := current_model()):
        only = f"The text tells of several jobs. Read only this one: {job_name(planned)}"
        only += f", from {planned['start']}." if planned["start"] else "."
        reading = model.extract(Chapter, text, today=case.today, instructions=only)
    first = finding["job"] if finding else {}
    settled = {
        name: value
        for name, value in planned.items()
        if value != reading.values.get(name) and (value or first.get(name))
    }
    spans = {**reading.spans, **{name: [] for name in Heading.model_fields if name in settled}}
    draft = clerk.draft(case, replace(reading, values=reading.values | settled, spans=spans))
    if reading.unread:
        draft["notice"] = f"No course could be read from “{'; '.join(reading.unread)[:200]}”."
    return draft


def source_of(finding: Finding | None, text: str) -> str:
    """What `read_job` read, in such a way that its spans hold."""
    if not finding or not finding["text"]:
        return text
    elsewhere = [course for course in finding["courses"] if course not in finding["text"]]
    return "\n\n".join([finding["text"], *elsewhere])


def _with_courses(job: Reading, courses: list[str], case: Case) -> Reading:
    case = TRAILS.blank(case)
    readings = {course: TRAILS.clerk.read(course, case) for course in courses[:_MOST_COURSES]}
    drafts = [TRAILS.clerk.draft(case, reading) for reading in readings.values()]
    is_supported = not any(draft["unsupported"] for draft in drafts)
    return replace(
        job,
        values=job.values | {"trails": [draft["data"] for draft in drafts]},
        spans=job.spans | ({"trails": []} if is_supported else {}),
        unread=[course for course in courses if not readings.get(course, Reading()).values],
    )
