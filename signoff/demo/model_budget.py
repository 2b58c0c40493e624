"""How many requests the demo's visitors may make with the operator's model key."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from signoff.config.settings import Settings
from signoff.kit.model.endpoint import ModelFailure


class Budget:
    """One day's requests. It outlives every sandbox, so getting a new one gains nothing."""

    def __init__(self, settings: Settings, today: Callable[[], date]) -> None:
        self._settings, self._today = settings, today
        self._day, self._spent = today(), Counter[str]()
        self._lock = threading.RLock()

    def left(self, visitor: str) -> int:
        with self._lock:
            if self._day != self._today():
                self._day, self._spent = self._today(), Counter()
            return min(
                self._settings.demo_visitor_requests - self._spent[visitor],
                self._settings.demo_daily_requests - self._spent.total(),
            )

    def spend(self, visitor: str) -> None:
        with self._lock:
            if not self.left(visitor):
                raise ModelFailure("Today's model requests are used up. Retry to use the rules.")
            self._spent[visitor] += 1


@dataclass(frozen=True)
class Allowance:
    """One visitor's share of a budget. Without a budget, the rules do everything."""

    budget: Budget | None
    visitor: str

    @property
    def used_up(self) -> bool:
        return self.budget is not None and not self.left()

    def left(self) -> int:
        return self.budget.left(self.visitor) if self.budget else 0

    def spend(self) -> None:
        if self.budget is None:
            raise ModelFailure("This demo does not use a model.")
        self.budget.spend(self.visitor)
