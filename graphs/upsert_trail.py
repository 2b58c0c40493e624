"""Add a learning plan: read it from a message, have it reviewed, and add it to a story."""

from signoff.kit import Case, review_graph

from .career import trail_rules
from .career.records import Record, Trail, new_id, trail_name
from .career.story import Story, whose


def normalise(case: Case) -> Record:
    """The trail starts at whichever job is current, which may change while it waits."""
    story = Story.load(case)
    if story.trail(case.data["trail_id"]):  # Saved already, by a run that lost its checkpoint.
        return {}
    job = story.latest_job(case.today)
    return trail_rules.normalise(case) | {"from_context_id": job["context_id"] if job else None}


def save(trail: Trail, case: Case) -> str:
    Story.load(case).with_trail(case.data).save(case)
    return f"Saved {trail_name(case.data)} to {whose(case)} learning plans."


graph = review_graph(
    Trail,
    save,
    title="Add a learning plan",
    subject=trail_name,
    ids=lambda case: {"trail_id": new_id("trl")},
    aliases=trail_rules.aliases(),
    extract=trail_rules.extract,
    edit=trail_rules.edit,
    normalise=normalise,
)
