"""Add a learning plan: read it from a message, have it reviewed, and add it to a story."""

from typing import Any

from signoff.kit import Case, review_graph

from .career import trail_rules
from .career.records import Trail, new_id
from .career.story import Story


def mint_ids(case: Case) -> dict[str, Any]:
    job = Story.load(case).current_context
    return {"trail_id": new_id("trl"), "from_context_id": job["context_id"] if job else None}


def subject(trail: dict[str, Any]) -> str:
    return " on ".join(filter(None, (trail["skill"], trail["platform"])))


def save(trail: Trail, case: Case) -> str:
    Story.load(case).with_trail(trail).save(case)
    whose = "your" if case.owner == "me" else f"{case.owner}'s"
    return f"Saved {subject(case.data)} to {whose} learning plans."


graph = review_graph(
    Trail,
    save,
    title="Add a learning plan",
    subject=subject,
    ids=mint_ids,
    aliases=trail_rules.aliases(),
    extract=trail_rules.extract,
    edit=trail_rules.edit,
    normalise=trail_rules.normalise,
)
