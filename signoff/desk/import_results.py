"""Stores an import's rows, and says what came of each. The page and the command both show this."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple, get_args

from signoff.desk.importing import Batch, Place, Row, renewed
from signoff.desk.user import UserDesk
from signoff.domain.words import counted, one_line
from signoff.storage.import_progress import AT_A_TIME, Progress

State = Literal["waiting", "decided", "reading", "skipped", "failed", "unreviewed"]

NO_WORKER = "No worker is running for this workflow, so the rest is stored until one starts."
_NOT_STORED = "It is not stored: import it again."
_NOT_SEEN = "It is not stored, or someone else has imported it into a queue that you are not in."
_VERBS: dict[State, tuple[str, str]] = {
    "waiting": ("waits for review", "wait for review"),
    "decided": ("has been reviewed", "have been reviewed"),
    "reading": ("is still being read", "are still being read"),
    "skipped": ("was skipped", "were skipped"),
    "failed": ("failed", "failed"),
    "unreviewed": ("ended without a review", "ended without a review"),
}
_LABELS = {"skipped": "Skipped", "failed": "Failed", "unreviewed": "Ended without a review"}
# Looking at all rows takes at most one part in this many of the time, however large the import.
_PAUSE_FACTOR = 20


class Result(NamedTuple):
    place: Place
    state: State
    why: str | None = None
    """Of a row that was skipped, failed or ended without a review."""
    thread_id: str | None = None
    was_there: bool = False

    @property
    def sentence(self) -> str:
        return f"{self.place}: {_LABELS[self.state]}. {self.why}"


@dataclass(frozen=True, kw_only=True)
class ImportAccount:
    rows: list[Result]
    """Every row of every file, in order."""
    started: int
    obstacle: str | None
    """Why the rows that are left are not being read just now."""

    @cached_property
    def counts(self) -> Counter[State]:
        return Counter(row.state for row in self.rows)

    @cached_property
    def lost(self) -> list[Result]:
        """The rows that reach no review unless someone sees to them."""
        return [row for row in self.rows if row.state in _LABELS]

    @property
    def already_there(self) -> int:
        return len(self.rows) - self.counts["skipped"] - self.started

    @property
    def is_complete(self) -> bool:
        """Whether every row has reached a review."""
        return not (self.lost or self.counts["reading"])

    @cached_property
    def summary(self) -> str:
        """For example "58 rows: 24 wait for review, 34 ended without a review."."""
        verbs = dict(_VERBS)
        if self.obstacle:
            verbs["reading"] = "is not read yet", "are not read yet"
        noun = noun_for(row.place for row in self.rows)
        parts = [(self.counts[state], verbs[state]) for state in verbs if self.counts[state]]
        if len(parts) == 1:
            return f"{counted(len(self.rows), noun)} {parts[0][1][len(self.rows) > 1]}."
        said = ", ".join(counted(count, *verb) for count, verb in parts)
        return f"{counted(len(self.rows), noun)}: {said}."

    @cached_property
    def notes(self) -> list[str]:
        notes = [self.obstacle] if self.obstacle else []
        if count := self.already_there:
            were = f"{counted(count, 'was', 'were')} there already"
            which = one_line(_ranges([row.place for row in self.rows if row.was_there]), 300)
            if not self.started:
                notes.append(f"Nothing new was started: {were}.")
            else:
                notes.append(f"Not started again: {were}" + (f" ({which})." if which else "."))
        return notes

    def as_json(self) -> dict[str, Any]:
        return {
            "started": self.started,
            "already_there": self.already_there,
            "left_out": [f"{row.place}: {row.why}" for row in self.lost if row.state == "skipped"],
            **{state: self.counts[state] for state in get_args(State)},
            "obstacle": self.obstacle,
            "rows": [
                {"file": place.file, "row": place.number, "state": state, "why": why}
                | {"thread_id": thread_id, "already_there": was_there}
                for place, state, why, thread_id, was_there in self.rows
            ],
        }


class Import:
    """Files that were read, from when their rows are stored."""

    def __init__(self, batches: Sequence[Batch]) -> None:
        self._batches = batches
        self._known: set[str] | None = None
        self._started = 0
        self._last: ImportAccount | None = None
        self._next_full_read = 0.0

    @property
    def _ids(self) -> list[str]:
        return [row.thread_id for batch in self._batches for row in batch.rows]

    def store(self, user: UserDesk) -> Iterator[int]:
        """Yields after each few rows. After an error it can be called again, and adds the rest."""
        if self._known is None:
            self._known = self._find_threads(user)
        for batch in self._batches:
            for added in user.submit_batch(batch):
                self._started += added
                yield added

    def _find_threads(self, user: UserDesk) -> set[str]:
        """Those that are stored. One that `forget` erased keeps its id, so its row gets another."""
        for batch in self._batches:
            batch.rows = [_with_earlier_thread(user, row) for row in batch.rows]
        while True:
            found = user.progress_of(self._ids)
            if not (erased := {id for id, thread in found.items() if thread.is_erased}):
                return set(found)
            for batch in self._batches:
                batch.renew(erased)

    def account(self, user: UserDesk) -> ImportAccount:
        began = time.monotonic()
        lacking = _NOT_STORED if user.queues() == user.all_queues() else _NOT_SEEN
        account = self._remember(user, list(self._results(user.progress_of(self._ids), lacking)))
        self._next_full_read = began + _PAUSE_FACTOR * (time.monotonic() - began)
        return account

    def recent_account(self, user: UserDesk) -> ImportAccount:
        """For a caller that asks again and again. In between, only the next rows are looked at."""
        if self._last is None or time.monotonic() >= self._next_full_read:
            return self.account(user)
        if not self._last.counts["reading"]:
            return self._last
        rows = list(self._last.rows)
        unread = ((at, row) for at, row in enumerate(rows) if row.state == "reading")
        # Workers take them in order, so beyond a stretch with no news there is seldom any.
        while some := list(islice(unread, AT_A_TIME)):
            progress = user.progress_of([row.thread_id or "" for _, row in some])
            for at, row in some:
                if thread := progress.get(row.thread_id or ""):
                    rows[at] = Result(row.place, *_state_of(thread), row.thread_id, row.was_there)
            if all(rows[at] == row for at, row in some):
                return self._remember(user, rows)
        # The final account reads all rows, since an earlier one may have been decided or ended.
        return self._remember(user, rows) if _is_reading(rows) else self.account(user)

    def _remember(self, user: UserDesk, rows: list[Result]) -> ImportAccount:
        obstacle = _obstacle(user, self._batches[0].graph) if _is_reading(rows) else None
        self._last = ImportAccount(rows=rows, started=self._started, obstacle=obstacle)
        return self._last

    def _results(self, progress: dict[str, Progress], lacking: str) -> Iterator[Result]:
        known = set(self._known or ())
        for batch in self._batches:
            found = [Result(place, "skipped", why) for place, why in batch.skipped]
            for row in batch.rows:
                if thread := progress.get(id := row.thread_id):
                    found.append(Result(row.place, *_state_of(thread), id, id in known))
                    known.add(id)  # A later file may have the same row.
                else:
                    found.append(Result(row.place, "skipped", batch.refused.get(id, lacking)))
            yield from sorted(found, key=lambda row: row.place.number or 0)


def _with_earlier_thread(user: UserDesk, row: Row) -> Row:
    """A thread that went by a file's text is this file's, unless it is known to have another."""
    id, attachment = row.id_by_text, row.document and row.document.attachment
    while id and attachment and (thread := user.progress_of([id]).get(id)):
        if not thread.is_erased:
            known = user.document(id) or attachment.document
            return replace(row, thread_id=id) if known.sha256 == attachment.document.sha256 else row
        id = renewed(id)
    return row


def noun_for(places: Iterable[Place]) -> str:
    return "row" if any(place.number for place in places) else "document"


def _is_reading(rows: Sequence[Result]) -> bool:
    return any(row.state == "reading" for row in rows)


def _state_of(thread: Progress) -> tuple[State, str | None]:
    if thread.asks or thread.status == "waiting":
        return "waiting", None
    said = one_line(thread.last_words or "", 300)
    if thread.status == "failed":
        return "failed", said
    if thread.was_decided:
        return "decided", None
    if thread.status == "running":
        return "reading", None
    if thread.is_erased:
        return "unreviewed", "It was erased with its owner: import it again to start it anew."
    if not said:
        return "unreviewed", "Another program answered it or deleted it."
    if said in ("Finished.", "Cancelled."):
        return "unreviewed", "The workflow came to its end, and asked nothing."
    return "unreviewed", said


def _obstacle(user: UserDesk, graph: str) -> str | None:
    return user.trouble() if user.has_worker_for(graph) else NO_WORKER


def _ranges(places: Sequence[Place]) -> str:
    """For example "plans.csv, rows 2 to 40, 43; cv.pdf"."""
    said = []
    for file, of_file in groupby(places, lambda place: place.file):
        numbers = [place.number for place in of_file if place.number]
        consecutive = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
        runs = ([n for _, n in run] for _, run in consecutive)
        spans = ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)
        said.append(f"{file}, row{'s' if numbers[1:] else ''} {spans}" if numbers else file)
    return "; ".join(said)
