"""A person's story, kept as one document in the LangGraph store."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from signoff.kit import Case

from .records import Trail

# The owner is the key, not part of the namespace, which cannot hold a period.
NAMESPACE = ("career",)


@dataclass(frozen=True)
class Story:
    contexts: list[dict[str, Any]]
    """Jobs, oldest first."""
    trails: list[dict[str, Any]]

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

    @property
    def current_context(self) -> dict[str, Any] | None:
        return self.contexts[-1] if self.contexts else None

    @property
    def skills(self) -> list[str]:
        used = [skill for job in self.contexts for skill in job.get("skills") or []]
        return used + [trail["skill"] for trail in self.trails]

    def with_trail(self, trail: Trail) -> "Story":
        """The story with this trail in it. One that is there already stays as it is."""
        if any(saved["trail_id"] == trail.trail_id for saved in self.trails):
            return self
        return replace(self, trails=[*self.trails, trail.model_dump(mode="json")])
