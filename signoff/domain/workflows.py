"""A graph as the pages describe it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Diagram:
    nodes: list[str]
    edges: list[tuple[str, str, bool]]
    """Source, target, and whether a router chooses the edge."""


@dataclass(frozen=True, kw_only=True)
class StateField:
    name: str
    type: str
    reducer: str | None


@dataclass(frozen=True, kw_only=True)
class Workflow:
    """A graph as people choose it."""

    name: str
    title: str
    description: str | None
    examples: list[str]
    takes_text: bool
    default_owner: str | None
    document: str | None
    """What to call a file that may be given instead of text, such as "CV"."""
    error: str | None
    """Why it could not be loaded."""
    offered: bool
    """Whether people are invited to start it."""
    needs: list[str] = field(default_factory=list)
    """The fields that its input schema requires. A whole state tells nothing of that."""
