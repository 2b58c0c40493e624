"""The operator's rules for one person's desk."""

from collections.abc import Callable
from dataclasses import dataclass

from signoff.domain.items import Item, Verdict


@dataclass(frozen=True, kw_only=True)
class Permissions:
    undo_seconds: float = 0
    reserve_seconds: float = 0
    self_approval: bool = True
    still_admitted: Callable[[], bool] = lambda: True
    """Asked at every call, because a page keeps its desk after a logout or a change of role."""

    def delay_for(self, item: Item, verdict: Verdict) -> float:
        """An answer that lets the graph act waits a moment, in which it can be undone."""
        only_moves_on = verdict == "revised" or (item.interim and verdict == "approved")
        return 0 if only_moves_on else self.undo_seconds
