"""The demo's places: who has a sandbox, and for how long."""

import logging
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from signoff.catalog.catalog import Catalog
from signoff.config.settings import Settings
from signoff.demo.model_budget import Allowance, Budget
from signoff.demo.samples import add_samples
from signoff.demo.sandbox import Sandbox
from signoff.errors import SignoffError

SWEEP_SECONDS = 5

log = logging.getLogger("signoff")


class Full(SignoffError):
    """Every place is in use."""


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
    """The visitor's. A frame may have no cookie to keep it in."""


def _today() -> date:
    return datetime.now().astimezone().date()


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
        today: Callable[[], date] = _today,
    ) -> None:
        self.settings = settings
        self._is_open, self._clock, self._today = is_open, clock, today
        self._forget = forget
        self._catalog = Catalog(settings.graphs)
        self._budget = Budget(settings, today) if settings.demo_model else None
        self.folder = Path(tempfile.mkdtemp(prefix="signoff-demo-"))
        self._template: tuple[date, bytes] | None = None
        self._making_template = threading.Lock()
        self._places: dict[str, Seat] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        threading.Thread(target=self._keep_sweeping, name="signoff-sweeper", daemon=True).start()

    def find(self, token: str | None, tab: str) -> Seat | None:
        """The place with this token, or else the one that the tab is in. This is no use of it."""
        with self._lock:
            return self._find(token, tab)

    def enter(self, token: str | None, tab: str, visitor: str) -> Seat:
        """As `find`, or else a new place under a new token. `visitor` is who the model charges."""
        with self._lock:
            if place := self._find(token, tab):
                return self._use(place, tab)
        template, gone = self.template(), None
        try:
            with self._lock:
                if len(self._places) >= self.settings.demo_sandboxes:
                    gone = self._places.pop(self._longest_away().token)
                allowance, now = Allowance(self._budget, visitor), self._clock()
                sandbox = self._open(template, allowance)
                place = Seat(secrets.token_urlsafe(24), sandbox, allowance, now, now)
                self._places[place.token] = place
                return self._use(place, tab)
        finally:
            if gone:  # Outside the lock, since closing waits for a running job.
                self._remove(gone)

    def reset(self, place: Seat) -> None:
        """Puts the samples back. The place keeps its token, and what it has spent on the model."""
        template = self.template()
        with self._lock:
            if place.token not in self._places:
                return
            old, place.sandbox = place.sandbox, self._open(template, place.allowance)
        old.close()

    def sweep(self) -> None:
        """Removes the sandboxes that have been idle for too long, open tab or not."""
        with self._lock:
            self._without_tabs()
            oldest = self._clock() - self.settings.demo_idle_minutes * 60
            idle = [place for place in self._places.values() if place.used_at < oldest]
            for place in idle:
                del self._places[place.token]
        for place in idle:
            self._remove(place)

    def close(self) -> None:
        self._closing.set()
        with self._lock:
            places, self._places = self._places, {}
        for place in places.values():
            place.sandbox.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def template(self) -> bytes:
        """A database of the samples. They say "tomorrow", so it is made anew each day."""
        with self._making_template:
            today = self._today()
            if self._template is None or self._template[0] != today:
                maker = self._open(b"", Allowance(None, ""))
                try:
                    add_samples(maker.desk)
                    maker.desk.close()  # This moves the write-ahead log into the file.
                    self._template = today, maker.path.read_bytes()
                finally:
                    maker.close()
            return self._template[1]

    def _open(self, template: bytes, allowance: Allowance) -> Sandbox:
        return Sandbox(self.folder, template, self._catalog, allowance, self.settings)

    def _remove(self, place: Seat) -> None:
        for tab in place.tabs:
            self._forget(tab)
        place.sandbox.close()

    def _find(self, token: str | None, tab: str) -> Seat | None:
        own = (place for place in self._places.values() if tab in place.tabs)
        return self._places.get(token or "") or next(own, None)

    def _use(self, place: Seat, tab: str) -> Seat:
        for other in self._places.values():
            other.tabs.discard(tab)
        place.tabs = {tab, *filter(self._is_open, place.tabs)}
        place.used_at = place.seen_at = self._clock()
        return place

    def _without_tabs(self) -> list[Seat]:
        """The places that have no open tab. The others are noted as seen."""
        found = []
        for place in self._places.values():
            if any(map(self._is_open, place.tabs)):
                place.seen_at = self._clock()
            else:
                found.append(place)
        return found

    def _longest_away(self) -> Seat:
        """A closed tab keeps its place for a while, since it may only be reloading."""
        since = self._clock() - self.settings.demo_away_seconds
        away = [place for place in self._without_tabs() if place.seen_at <= since]
        if not away:
            raise Full("Sorry, every sandbox is in use just now.")
        return min(away, key=lambda place: place.seen_at)

    def _keep_sweeping(self) -> None:
        while not self._closing.wait(SWEEP_SECONDS):
            try:
                self.sweep()
            except Exception:
                log.exception("Idle sandboxes could not be removed")
