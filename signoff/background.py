"""The one loop for whatever a process does again and again in the background."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger("signoff")


class Every:
    """Calls `step` in a thread of its own, with a pause before each call. It outlives errors."""

    def __init__(self, seconds: float, step: Callable[[], object], *, failure: str) -> None:
        """`failure` is what to log if `step` raises."""
        self.seconds = seconds
        self.closing = threading.Event()
        """A long step can look at this, and end early."""
        self._step, self._failure = step, failure
        self._thread: threading.Thread | None = None

    def start(self, *, at_once: bool = False) -> None:
        self._thread = threading.Thread(
            target=self._loop, args=[at_once], name="signoff-background", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        """Waits for a step that is under way."""
        self.closing.set()
        if self._thread:
            self._thread.join()

    def _loop(self, at_once: bool) -> None:
        was_failing = False
        while at_once or not self.closing.wait(self.seconds):
            at_once = False
            try:
                self._step()
                was_failing = False
            except Exception:
                if not was_failing:  # Once for an outage, and not at every step of it.
                    log.exception(self._failure)
                was_failing = True
