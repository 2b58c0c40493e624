"""The demo's seats: who has a sandbox, and for how long."""

import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from signoff.background import Every
from signoff.catalog.catalog import Catalog
from signoff.config.settings import Settings
from signoff.demo import history
from signoff.demo.model_budget import Allowance, Budget
from signoff.demo.samples import add_samples
from signoff.demo.sandbox import Sandbox
from signoff.desk.thread_actions import local_today
from signoff.errors import SignoffError

SWEEP_SECONDS = 5


class Full(SignoffError):
    """Every seat is in use."""


@dataclass
class Seat:
    token: str
    sandbox: Sandbox
    allowance: Allowance
    used_at: float
    seen_at: float
    """When one of its tabs was last known to be open."""
    tabs: set[str] = field(default_factory=set)
    name: str = ""
    """The visitor's. A demo inside an iframe may have no cookie to keep it in."""


class SandboxPool:
    """`is_open` says whether a browser tab, known by any id, is still connected.

    `forget` is told of each tab whose sandbox has been removed.
    """

    def __init__(
        self,
        settings: Settings,
        is_open: Callable[[str], bool],
        *,
        forget: Callable[[str], None] = lambda tab: None,
        clock: Callable[[], float] = time.monotonic,
        today: Callable[[], date] = local_today,
    ) -> None:
        self.settings = settings
        self._is_open, self._forget, self._clock, self._today = is_open, forget, clock, today
        self._catalog = Catalog(settings.graphs)
        self._budget = Budget(settings, today) if settings.demo_model else None
        self.folder = Path(tempfile.mkdtemp(prefix="signoff-demo-"))
        self._template: tuple[date, bytes] | None = None
        self._making_template = threading.Lock()
        self._seats: dict[str, Seat] = {}
        self._lock = threading.Lock()
        failure = "Idle sandboxes could not be removed, or the samples not be renewed"
        self._sweeper = Every(SWEEP_SECONDS, self._sweep_and_renew, failure=failure)
        self._sweeper.start()

    def find(self, token: str | None, tab: str) -> Seat | None:
        """The seat with this token, or else the tab's own. Looking does not count as using it."""
        with self._lock:
            return self._find(token, tab)

    def enter(self, token: str | None, tab: str, visitor: str) -> Seat:
        """As `find`, or else a new seat under a new token. `visitor` is who the model charges."""
        with self._lock:
            if seat := self._find(token, tab):
                return self._use(seat, tab)
        template, gone = self.template(), None
        try:
            with self._lock:
                if len(self._seats) >= self.settings.demo_sandboxes:
                    gone = self._seats.pop(self._longest_away().token)
                allowance, now = Allowance(self._budget, visitor), self._clock()
                sandbox = self._open(template, allowance)
                seat = Seat(secrets.token_urlsafe(24), sandbox, allowance, now, now)
                self._seats[seat.token] = seat
                return self._use(seat, tab)
        finally:
            if gone:  # Outside the lock, since closing waits for a running job.
                self._remove(gone)

    def reset(self, seat: Seat) -> None:
        """Puts the samples back. The seat keeps its token, and what it has spent on the model."""
        template = self.template()
        with self._lock:
            if seat.token not in self._seats:
                return
            old, seat.sandbox = seat.sandbox, self._open(template, seat.allowance)
        old.close()

    def sweep(self) -> None:
        """Removes the sandboxes that have been idle for too long, open tab or not."""
        with self._lock:
            self._without_tabs()
            oldest = self._clock() - self.settings.demo_idle_minutes * 60
            idle = [seat for seat in self._seats.values() if seat.used_at < oldest]
            for seat in idle:
                del self._seats[seat.token]
        for seat in idle:
            self._remove(seat)

    def close(self) -> None:
        self._sweeper.close()
        with self._lock:
            seats, self._seats = self._seats, {}
        for seat in seats.values():
            seat.sandbox.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def template(self) -> bytes:
        """A database of the samples. They say "tomorrow", so it is made anew each day."""
        with self._making_template:
            today = self._today()
            if self._template is None or self._template[0] != today:
                maker = self._open(b"", Allowance(None, ""))
                try:
                    history.add_history(maker.desk)  # First, so that it is last in every list.
                    add_samples(maker.desk)
                    history.add_large_invoice(maker.desk)
                    maker.desk.close()  # This moves the write-ahead log into the file.
                    self._template = today, maker.path.read_bytes()
                finally:
                    maker.close()
            return self._template[1]

    def _sweep_and_renew(self) -> None:
        self.sweep()
        if self._template:  # So that the day's first visitor need not wait for it.
            self.template()

    def _open(self, template: bytes, allowance: Allowance) -> Sandbox:
        return Sandbox(self.folder, template, self._catalog, allowance, self.settings)

    def _remove(self, seat: Seat) -> None:
        for tab in seat.tabs:
            self._forget(tab)
        seat.sandbox.close()

    def _find(self, token: str | None, tab: str) -> Seat | None:
        own = (seat for seat in self._seats.values() if tab in seat.tabs)
        return self._seats.get(token or "") or next(own, None)

    def _use(self, seat: Seat, tab: str) -> Seat:
        for other in self._seats.values():
            other.tabs.discard(tab)
        seat.tabs = {tab, *filter(self._is_open, seat.tabs)}
        seat.used_at = seat.seen_at = self._clock()
        return seat

    def _without_tabs(self) -> list[Seat]:
        """The seats that have no open tab. The others are noted as seen."""
        found = []
        for seat in self._seats.values():
            if any(map(self._is_open, seat.tabs)):
                seat.seen_at = self._clock()
            else:
                found.append(seat)
        return found

    def _longest_away(self) -> Seat:
        """A closed tab keeps its seat for a while, since it may only be reloading."""
        since = self._clock() - self.settings.demo_away_seconds
        away = [seat for seat in self._without_tabs() if seat.seen_at <= since]
        if not away:
            raise Full("Sorry, every sandbox is in use just now.")
        return min(away, key=lambda seat: seat.seen_at)
