"""Update the current job: read only the changes, and show the job before and after them."""

from signoff.kit import Case, Reading, review_graph

from .career import job_rules
from .career.records import Job, Record, job_name
from .career.story import Story, whose

NO_JOB = (
    "There is no job to update yet: add one, or import a CV, and then send these changes again."
)


def job_to_update(case: Case) -> Record | None:
    """The job that was current at the start, even if a later one has been added since."""
    story = Story.load(case)
    return story.job(case.data["context_id"]) or story.current_context


def read_changes(text: str, case: Case) -> Reading:
    if case.data["context_id"] is None:
        return Reading(answer=NO_JOB)
    reading = job_rules.read_changes(text, case)
    return reading if reading.values else Reading(unread=[text])


def save(job: Job, case: Case) -> str:
    Story.load(case).with_job(case.data).save(case)
    return f"Updated {job_name(case.data)} in {whose(case)} career."


graph = review_graph(
    Job,
    save,
    title="Update the current job",
    subject=job_name,
    aliases=job_rules.aliases(),
    extract=read_changes,
    edit=job_rules.edit,
    normalise=job_rules.normalise,
    stored=job_to_update,
    merge_keys=("current_context", "extracted_updates", "merged_context"),
)
