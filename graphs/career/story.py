"""A person's story, kept as one document in the LangGraph store."""

from dataclasses import asdict, dataclass, replace
from datetime import date

from signoff.kit import Case

from .records import Record

# The owner is the key, not part of the namespace, which cannot hold a period.
NAMESPACE = ("career",)


@dataclass(frozen=True)
class Story:
    contexts: list[Record]
    """Jobs, oldest first."""
    trails: list[Record]

    @classmethod
    def load(cls, case: Case) -> "Story":
        item = case.store.get(NAMESPACE, case.owner) if case.store else None
        document = item.value if item else {}
        return cls(document.get("contexts", []), document.get("trails", []))

    def save(self, case: Case) -> None:
        if case.store is None:
            raise RuntimeError("There is nowhere to save: compile the graph with a store.")
        if self != Story.load(case):
            case.store.put(NAMESPACE, case.owner, asdict(self))

    def current_job(self, today: date) -> Record | None:
        """Of the jobs that have not ended, the last to begin."""
        month = f"{today:%Y-%m}"

        def certainty(job: Record) -> tuple[bool, bool]:
            # A job that ends this month, or some time this year, may be over already.
            start, end = _dates(job)
            return start <= month, not end or end > month

        held = [job for job in self.contexts if not _has_ended(job, month)]
        return max(reversed(held), key=certainty, default=None)

    def latest_job(self, today: date) -> Record | None:
        """The job that learning starts from: the current one, or between jobs the last."""
        return self.current_job(today) or next(reversed(self.contexts), None)

    @property
    def skills(self) -> list[str]:
        used = [skill for job in self.contexts for skill in job.get("skills") or []]
        return used + [trail["skill"] for trail in self.trails]

    def job(self, context_id: str | None) -> Record | None:
        return next((job for job in self.contexts if job["context_id"] == context_id), None)

    def trail(self, trail_id: str | None) -> Record | None:
        return next((trail for trail in self.trails if trail["trail_id"] == trail_id), None)

    def with_trail(self, trail: Record) -> "Story":
        """The story with this trail in it. One that is there already stays as it is."""
        if self.trail(trail["trail_id"]):
            return self
        return replace(self, trails=[*self.trails, trail])

    def with_job(self, job: Record, today: date) -> "Story":
        """The story with this job in its place. A new current job closes the open trails."""
        old = self.job(job["context_id"])
        if old and _dates(old) == _dates(job):
            return replace(self, contexts=[job if one is old else one for one in self.contexts])
        contexts = in_order([job], among=[one for one in self.contexts if one is not old])
        if old or Story(contexts, []).latest_job(today) is not job:
            return replace(self, contexts=contexts)
        id = job["context_id"]
        closed = [one | {"to_context_id": one.get("to_context_id") or id} for one in self.trails]
        return Story(contexts, closed)


def whose(case: Case) -> str:
    return "your" if case.owner == "me" else f"{case.owner}'s"


def in_order(jobs: list[Record], among: list[Record] | None = None) -> list[Record]:
    """`among`, with each of `jobs` put in its place by date."""
    ordered = list(among or [])
    for job in jobs:
        ordered.insert(_place(job, ordered), job)
    return ordered


def _place(job: Record, jobs: list[Record]) -> int:
    if any(_dates(job)):
        for index, other in enumerate(jobs):
            if any(_dates(other)) and _is_later(other, job):
                return index
    place = len(jobs)
    # A job with no dates is taken to be going on, so one that has ended comes before it.
    while job.get("end") and place and not any(_dates(jobs[place - 1])):
        place -= 1
    return place


def _is_later(job: Record, other: Record) -> bool:
    (start, end), (other_start, other_end) = _dates(job), _dates(other)
    start, other_start = start or end, other_start or other_end
    if start.startswith(other_start) or other_start.startswith(start):
        # "2020" may be before or after "2020-06", so the ends decide.
        return (end or "9999") > (other_end or "9999")
    return start > other_start


def _has_ended(job: Record, month: str) -> bool:
    end = _dates(job)[1]
    return end < month[: len(end)]


def _dates(job: Record) -> tuple[str, str]:
    return str(job.get("start") or ""), str(job.get("end") or "")
