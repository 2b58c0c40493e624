"""What an import's three cards hold: the plan, a job with its trails, and the whole story."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from pydantic import BaseModel, ConfigDict, Field, field_validator

from signoff.kit import Case, Clerk

from .. import job_rules, trail_rules
from ..duplicates import CORRECTED_JOB, CORRECTED_TRAIL, Test, twins
from ..records import Job, Month, Record, Trail, new_id
from ..story import Story, in_order
from .merging import linked

MOST_JOBS = 100


class Heading(BaseModel):
    """A job in the plan. Whatever it lacks is asked for on the job's own card."""

    model_config = ConfigDict(str_strip_whitespace=True)

    context_id: str = Field(title="Job id", json_schema_extra={"readOnly": True})
    position: str | None = Field(None, max_length=200)
    company: str | None = Field(None, max_length=200)
    start: Month | None = Field(None, description=Job.model_fields["start"].description)
    end: Month | None = Field(None, description=Job.model_fields["end"].description)


class Plan(BaseModel):
    contexts: list[Heading] = Field(
        title="Jobs", max_length=MOST_JOBS, description="Each job that the person has held."
    )

    @field_validator("contexts")
    @classmethod
    def _has_a_job(cls, jobs: list[Heading]) -> list[Heading]:
        if not jobs:
            raise ValueError("No job is left. Reply “add job: POSITION at COMPANY”, or cancel.")
        return jobs


class Chapter(Job):
    trails: list[Trail] = Field(
        default_factory=list, title="Courses", description="Taken during or just after this job."
    )


class WholeStory(BaseModel):
    contexts: list[Job] = Field(title="Jobs")
    trails: list[Trail] = Field(title="Courses")


@dataclass(frozen=True)
class Kind:
    """A kind of record that cards list."""

    noun: str
    field: str
    key: str
    prefix: str
    clerk: Clerk
    tests: Sequence[Test]

    def blank(self, case: Case) -> Case:
        """The case, with a record of this kind that has nothing filled in."""
        return replace(case, data=self.clerk.draft(replace(case, data={}))["data"])

    def tidy(self, entries: list[Record] | None, shown: list[Record], case: Case) -> list[Record]:
        """Edited entries, each with an id of its own and normalised. An emptied one is dropped."""
        editable = self.clerk.form.editable
        entries = [entry for entry in entries or [] if any(map(entry.get, editable))]
        free = {record[self.key]: record for record in shown}
        olds = [free.pop(str(entry.get(self.key)), None) for entry in entries]
        # A model, or a program, may send the list back without its ids.
        unknown = [entry for entry, old in zip(entries, olds, strict=True) if old is None]
        found = iter(twins(unknown, list(free.values()), self.tests))
        return [
            self._tidied(entry, old or next(found), case)
            for entry, old in zip(entries, olds, strict=True)
        ]

    def _tidied(self, entry: Record, old: Record | None, case: Case) -> Record:
        if entry == old:
            return entry
        form = self.clerk.form
        fixed = {name: value for name, value in (old or {}).items() if name not in form.editable}
        data = {name: entry[name] for name in form.editable if name in entry}
        data |= fixed or {self.key: new_id(self.prefix)}
        if not all(form.fits(name, data.get(name)) for name in form.editable):
            return data  # The rules rely on the types. The card will name the field.
        return self.clerk.draft(replace(case, data=data))["data"]


def _job_clerk(model: type[Job], normalise: Callable[[Case], Record]) -> Clerk:
    return Clerk(
        model,
        aliases=job_rules.aliases(),
        extract=job_rules.extract,
        edit=job_rules.edit,
        normalise=normalise,
    )


_JOB_CLERK = _job_clerk(Job, job_rules.normalise)
_TRAIL_CLERK = Clerk(
    Trail,
    aliases=trail_rules.aliases(),
    extract=trail_rules.extract,
    edit=trail_rules.edit,
    normalise=trail_rules.normalise,
)
JOBS = Kind("job", "contexts", "context_id", "ctx", _JOB_CLERK, CORRECTED_JOB)
TRAILS = Kind("course", "trails", "trail_id", "trl", _TRAIL_CLERK, CORRECTED_TRAIL)


def heading(job: Record) -> Record:
    return {name: job.get(name) for name in Heading.model_fields}


def chapter(story: Story, context_id: str) -> Record | None:
    trails = [trail for trail in story.trails if trail.get("from_context_id") == context_id]
    job = story.job(context_id)
    return job and job | {"trails": trails}


def with_chapter(story: Story, chapter: Record) -> Story:
    """Records keep their places, so that an import that changes nothing writes nothing."""
    id = chapter["context_id"]
    job = {name: value for name, value in chapter.items() if name != "trails"}
    jobs = {one["context_id"]: one for one in story.contexts} | {id: job}
    own = {trail["trail_id"]: trail for trail in chapter["trails"]}
    kept = {
        trail["trail_id"]: trail
        for trail in story.trails
        if trail["from_context_id"] != id or trail["trail_id"] in own
    }
    return Story(list(jobs.values()), list((kept | own).values()))


def without_chapter(story: Story, context_id: str, saved: Story) -> Story:
    """The import then adds nothing of that job or its trails. What is saved of them stays."""
    if kept := chapter(saved, context_id):
        return with_chapter(story, kept)
    return Story(
        [job for job in story.contexts if job["context_id"] != context_id],
        [trail for trail in story.trails if trail["from_context_id"] != context_id],
    )


def plan_clerk(shown: Record) -> Clerk:
    def normalise(case: Case) -> Record:
        jobs = JOBS.tidy(case.data["contexts"], shown["contexts"], case)
        return {"contexts": [heading(job) for job in in_order(jobs)]}

    return Clerk(Plan, normalise=normalise)


def chapter_clerk(shown: Record) -> Clerk:
    def normalise(case: Case) -> Record:
        link = {"from_context_id": case.data["context_id"]}
        trails = TRAILS.tidy(case.data["trails"], shown["trails"], case)
        return job_rules.normalise(case) | {"trails": [trail | link for trail in trails]}

    return _job_clerk(Chapter, normalise)


def story_clerk(shown: Record, saved: Story) -> Clerk:
    def normalise(case: Case) -> Record:
        jobs = JOBS.tidy(case.data["contexts"], shown["contexts"], case)
        trails = TRAILS.tidy(case.data["trails"], shown["trails"], case)
        return asdict(linked(Story(in_order(jobs), trails), saved, case.today))

    return Clerk(WholeStory, normalise=normalise)
