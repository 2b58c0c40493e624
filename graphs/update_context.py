"""Update the current job: read only the changes, and show the job before and after them."""

from signoff.kit import Case, Reading, review_graph

from .career import job_rules
from .career.records import Job, Record, job_name
from .career.story import Story, whose

NO_JOB = (
    "There is no job to update yet: add one, or import a CV, and then send these changes again."
)
ALL_ENDED = (
    "Every saved job has ended, so there is no current job to update. To change an earlier one, "
    "add it again with the same title, company and start."
)
NEW_JOB = (
    "That names another employer, so {job} was left as it is. Add it as a new job, or to correct "
    "the name, send “company is {company}”."
)


def job_to_update(case: Case) -> Record | None:
    """The job that was current at the start, even if a later one has been added since."""
    story = Story.load(case)
    return story.job(case.data["context_id"]) or story.current_job(case.today)


def read_changes(text: str, case: Case) -> Reading:
    if case.data["context_id"] is None:
        return Reading(answer=ALL_ENDED if Story.load(case).contexts else NO_JOB)
    if company := job_rules.other_employer(text, case):
        return Reading(answer=NEW_JOB.format(job=job_name(case.data), company=company))
    reading = job_rules.read_changes(text, case)
    return reading if reading.values else Reading(unread=[text])


def edit(words: str, field: str | None, case: Case) -> Reading:
    if field is None and job_rules.other_employer(words, case):
        return Reading()
    return job_rules.edit(words, field, case)


def save(job: Job, case: Case) -> str:
    Story.load(case).with_job(case.data, case.today).save(case)
    return f"Updated {job_name(case.data)} in {whose(case)} career."


graph = review_graph(
    Job,
    save,
    title="Update the current job",
    subject=job_name,
    aliases=job_rules.aliases(),
    extract=read_changes,
    edit=edit,
    normalise=job_rules.normalise,
    stored=job_to_update,
    merge_keys=("current_context", "extracted_updates", "merged_context"),
)
