"""The attempts that are under way in this process, and which may run beside which.

A job whose earlier attempt left no outcome may be what killed that process. So such a recovery
runs alone, and if it kills this process too, it takes no other job along.
"""

import threading
import time

from signoff.engines.attempt import Attempt

# How long a recovery and new jobs wait for each other, since either may hang. Two recoveries
# never overlap.
ALONE_SECONDS = 10.0
# A worker whose job has stored nothing for this long is stuck, and not just busy.
STUCK_SECONDS = 30.0
# A waiting recovery is tried again at each poll, unless another process has taken it.
_WAITING_SECONDS = 0.5


class Running:
    def __init__(self) -> None:
        self._attempts: dict[str, Attempt] = {}
        self._lock = threading.Lock()
        self._recovery_waits_until = self._recovery_blocked_until = 0.0

    def all(self) -> list[Attempt]:
        with self._lock:
            return [*self._attempts.values()]

    def has(self, thread_id: str) -> bool:
        return thread_id in self._attempts

    def admit(self, attempt: Attempt, *, is_recovery: bool) -> bool:
        with self._lock:
            now = time.monotonic()
            if is_recovery and any(each.is_recovery for each in self._attempts.values()):
                self._recovery_blocked_until = now + _WAITING_SECONDS
                return False
            if is_recovery and self._recent():
                self._recovery_waits_until = now + _WAITING_SECONDS
                return False
            if is_recovery:
                self._recovery_waits_until = 0.0
            elif self.takes_only_recoveries():
                return False
            attempt.is_recovery, self._attempts[attempt.thread_id] = is_recovery, attempt
            return True

    def remove(self, attempt: Attempt) -> bool:
        """Says whether it was still there, which only one caller finds."""
        with self._lock:
            if is_there := self._attempts.get(attempt.thread_id) is attempt:
                del self._attempts[attempt.thread_id]
            return is_there

    def takes_only_recoveries(self) -> bool:
        is_waiting = time.monotonic() < self._recovery_waits_until
        return is_waiting or any(attempt.is_recovery for attempt in self._recent())

    def count_stuck(self, workers: int) -> int:
        """All of them, if a stuck recovery keeps them from another."""
        now = time.monotonic()
        stuck = [each for each in self.all() if now - each.active_at > STUCK_SECONDS]
        is_blocked = now < self._recovery_blocked_until and any(each.is_recovery for each in stuck)
        return workers if is_blocked else len(stuck)

    def _recent(self) -> list[Attempt]:
        since = time.monotonic() - ALONE_SECONDS
        return [attempt for attempt in [*self._attempts.values()] if attempt.began > since]
