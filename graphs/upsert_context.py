"""Add a job in its place by date, or merge it with the same job if that is saved already."""

from signoff.kit import Case, review_graph

from .career import job_rules
from .career.duplicates import RETITLED_JOB, SAME_JOB, twins
from .career.records import Job, Record, job_name, new_id
from .career.story import Story, whose


def same_job(case: Case) -> Record | None:
    story = Story.load(case)
    # On a card that already shows a merge, a new title corrects the saved one.
    shown = story.job(case.data["context_id"])
    if shown and RETITLED_JOB(case.data, shown):
        return shown
    return twins([case.data], story.contexts, SAME_JOB)[0]


def save(job: Job, case: Case) -> str:
    Story.load(case).with_job(case.data, case.today).save(case)
    return f"Saved {job_name(case.data)} to {whose(case)} career."


graph = review_graph(
    Job,
    save,
    title="Add a job",
    subject=job_name,
    ids=lambda case: {"context_id": new_id("ctx")},
    aliases=job_rules.aliases(),
    extract=job_rules.extract,
    edit=job_rules.edit,
    normalise=job_rules.normalise,
    stored=same_job,
)
