"""A program's access to the HTTP API."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from signoff.domain.people import TOKEN_PREFIX

TokenRole = Literal["submitter", "viewer", "reviewer"]


@dataclass(frozen=True, kw_only=True)
class Token:
    """All that is stored of one, but for its hash."""

    name: str
    role: TokenRole
    graphs: list[str]
    """Those that it is narrowed to. With none, it has all."""
    queues: list[str]
    created_at: datetime
    created_by: str
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    @property
    def acts_as(self) -> str:
        return TOKEN_PREFIX + self.name

    @property
    def state(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= datetime.now(UTC) else "active"

    def has_graph(self, graph: str) -> bool:
        return not self.graphs or graph in self.graphs
