"""An import's state, and for each stage who checks its card and what the card says."""

from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph import add_messages

from signoff.kit import Answer, Clerk, Draft

from ...conversation import Phase
from ..records import Record, job_name, trail_name
from ..story import Story
from . import cards, commands
from .cards import JOBS, TRAILS
from .reading import Finding, source_of

PLAN_HELP = (
    "These jobs were found. Each is shown next, and nothing is saved until the end. To fix the "
    "list, reply “drop job 2”, “job 2: company is Acme” or “add job: Analyst at Acme, 2019”."
)
JOB_HELP = (
    "To fix its courses, reply “course 1: 8 weeks” or “add course: Rust on Udemy”. "
    "“Skip it” leaves out only this job, and “cancel” discards the whole import."
)
STORY_HELP = "Approving saves all of this. To change a job, reopen it."
LEAVE_OUT = "Leave out this job"
DISCARDS_ALL = "Cancel discards the whole import, with every job in it."


# Waiting threads hold these names, so they never change.
class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    owner: str
    today: str
    source: str

    # By job id: where each was found, and its latest draft.
    findings: dict[str, Finding]
    drafts: dict[str, Draft]
    story: Record
    """The import so far, merged with `before`."""
    before: Record
    """The saved story, as last read."""
    jobs: list[str]
    queue: list[str]
    """The jobs still to review; the first is on the card."""
    reopened: bool
    """Whether a job was reopened. From then on, each job on a card was accepted before."""
    left_out: str | None
    """The name of the job that was just left out, for the next card to tell."""

    stage: Literal["plan", "job", "story"]
    draft: Draft
    decision: Answer
    intent: Literal["approve", "edit", "cancel", "unclear", "reopen", "leave_out"]

    phase: Phase
    unchanged: bool
    answer: str | None


def clerk_of(state: State) -> Clerk:
    shown = state["draft"]["data"]
    if state["stage"] == "story":
        return cards.story_clerk(shown, Story(**state["before"]))
    return cards.plan_clerk(shown) if state["stage"] == "plan" else cards.chapter_clerk(shown)


def details(state: State) -> dict[str, Any]:
    data = state["draft"]["data"]
    if state["stage"] == "plan":
        return {
            "title": "Check the jobs found",
            "subject": size(data),
            "description": PLAN_HELP,
            "source": state["source"],
            "replies": commands.buttons("Drop", JOBS, data),
            "interim": True,
            "on_cancel": f"{DISCARDS_ALL} To leave out one job, drop it instead.",
        }
    if state["stage"] == "story":
        return {
            "title": "Save the whole story",
            "subject": size(data),
            "description": _removals(Story(**data), Story(**state["before"])) + STORY_HELP,
            "source": state["source"],
            "before": state["before"] if any(state["before"].values()) else None,
            "replies": commands.buttons("Reopen", JOBS, data),
            "on_cancel": f"{DISCARDS_ALL} To leave out one job, reopen it instead.",
        }
    id, jobs = data["context_id"], state["jobs"]
    if id not in jobs or len(state["queue"]) != len(jobs) - jobs.index(id):
        # It was reopened, so it has the number that it had in the whole story.
        jobs = [job["context_id"] for job in state["story"]["contexts"]]
    return {
        "title": "Check a job",
        "subject": job_name(data),
        "description": JOB_HELP,
        "source": source_of(state["findings"].get(id), state["source"]),
        "before": cards.chapter(Story(**state["before"]), id),
        "progress": {"step": jobs.index(id) + 1, "of": len(jobs), "label": "Job"},
        "replies": [*commands.buttons("Drop", TRAILS, data), LEAVE_OUT],
        "interim": True,
        "on_cancel": f"{DISCARDS_ALL} To keep the others, choose “{LEAVE_OUT}” instead.",
    }


def size(story: Record) -> str:
    counts = {"job": len(story["contexts"]), "course": len(story.get("trails", []))}
    said = [f"{n} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items() if n]
    return " and ".join(said) or "no jobs"


def _removals(story: Story, saved: Story) -> str:
    """A timeline does not show what is no longer in it."""
    gone = [job_name(job) for job in saved.contexts if not story.job(job["context_id"])]
    gone += [trail_name(trail) for trail in saved.trails if not story.trail(trail["trail_id"])]
    return f"This removes from the saved story: {'; '.join(gone)}. " if gone else ""
