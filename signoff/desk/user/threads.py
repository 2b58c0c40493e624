"""Starting threads, reading them, and retrying or ending those that failed."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from signoff.desk import thread_actions, turns
from signoff.desk.importing import Batch
from signoff.desk.user import withholding
from signoff.desk.user.base import UserBase
from signoff.domain import as_json
from signoff.domain.decisions import Decision, Event
from signoff.domain.limits import check_name, check_page
from signoff.domain.threads import Checkpoint, Remedies, Status, Thread, ThreadSummary
from signoff.domain.webhooks import OutboxEvent
from signoff.errors import Forbidden
from signoff.files.documents import Source
from signoff.policy.roles import needs
from signoff.storage.event_feed import START, EventFeed
from signoff.storage.import_progress import Progress, progress_of

T = TypeVar("T")
U = TypeVar("U")


class Threads(UserBase):
    @needs("reviewer")
    def submit(
        self,
        graph: str,
        input: str | Mapping[str, Any] | None = None,
        *,
        document: Source | None = None,
        owner: str | None = None,
        thread_id: str | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Thread:
        thread = thread_actions.submit(
            self._core,
            graph,
            input,
            document=document,
            owner=owner,
            by=self.person.by,
            context=context,
            thread_id=thread_id,
            today=self.today(),
            is_hidden=self._is_anothers,
            is_strict=self.person.is_token,
        )
        return self._as_shown(thread)

    def _is_anothers(self, thread_id: str) -> bool:
        if self.person.is_token:
            return not self._is_tokens_own(thread_id)
        hidden = self._hidden()
        return bool(hidden.threads([thread_id])) and not hidden.has_sent(thread_id)

    def _is_tokens_own(self, thread_id: str) -> bool:
        """A token continues and ends what it has submitted, into whichever queue that went."""
        person, thread_id = self.person, check_name(thread_id, "The thread id")
        return person.is_token and self._core.queries.was_submitted_by(person.name, thread_id)

    @needs("reviewer")
    def submit_batch(self, batch: Batch) -> Iterator[int]:
        """Stores a file's rows in small transactions, and yields how many each one added."""
        for submissions in batch.submissions(self._core.catalog[batch.graph], self.today()):
            added = self._core.ledger.submit(submissions, self.person.by)
            self._core.workers.wake(everyone=True)
            yield added

    @needs("reviewer")
    def send(self, thread_id: str, input: str | Mapping[str, Any]) -> Thread:
        if not self._is_tokens_own(thread_id):
            self._expect_whole(thread_id)
        thread = turns.send(self._core, thread_id, input, by=self.person.by, today=self.today())
        return self._as_shown(thread)

    @needs("reviewer")
    def bar_to_sending(self, thread_id: str) -> str | None:
        """Why the thread takes no message just now, if so."""
        read = partial(turns.bar_to_sending, self._core, thread_id)
        return self._read(thread_id, read, withholding.NOT_YOURS)

    @needs("viewer")
    def message_on_its_way(self, thread: Thread) -> str | None:
        words = turns.on_its_way(self._core, thread)
        return None if words and self._hidden().threads([thread.id]) else words

    @needs("reviewer")
    def progress_of(self, thread_ids: Sequence[str]) -> dict[str, Progress]:
        """For the account of an import. It leaves out the threads that are not stored."""
        return progress_of(self._core.database, thread_ids, self._visible())

    @needs("viewer")
    def wait(self, thread_id: str, timeout: float = 30) -> Thread:
        self._sees_whole(thread_id)
        return self._as_shown(self._core.wait(thread_id, timeout))

    @needs("viewer")
    def thread(self, thread_id: str) -> Thread:
        """Of one that `sees_thread` denies: its status, and the items that this person sees."""
        self._sees_whole(thread_id)
        return self._as_shown(self._core.thread(thread_id))

    @needs("viewer")
    def sees_thread(self, thread_id: str) -> bool:
        """Whether this person is in every queue that it has had, or else sees only its status."""
        if self._visible().hides_nothing:
            return True
        return self._read(thread_id, lambda: bool(self._core.stored(thread_id)), False)

    @needs("viewer")
    def answer_of(self, thread: Thread) -> Any:
        """What a program is told that it has come to."""
        entry = self._core.catalog.get(thread.graph)
        if entry is None or thread.was_ended or not self.sees_thread(thread.id):
            return None
        return as_json.answer(thread.status, as_json.output(thread.values, entry.output_fields))

    def _as_shown(self, thread: Thread) -> Thread:
        if self._sees_whole(thread.id):
            return thread
        visible = self._visible()
        items = [item for item in thread.items if visible.shows(item.queue)]
        return replace(withholding.status_of(thread), values={}, items=items)

    def _read(self, thread_id: str, read: Callable[[], T], instead: U) -> T | U:
        """It asks twice, since a thread may come into a queue while it is read."""
        if not self._sees_whole(thread_id):
            return instead
        found = read()
        return found if self._sees_whole(thread_id) else instead

    def _expect_whole(self, thread_id: str) -> None:
        if not self.sees_thread(thread_id):
            raise Forbidden(withholding.NOT_YOURS)

    @needs("viewer")
    def threads(
        self,
        *,
        status: Status | None = None,
        graph: str | None = None,
        search: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[ThreadSummary]:
        """The most recently changed first. Each last decision says what came of it."""
        check_page(search, limit, offset)
        found = self._core.queries.threads(status, graph, search, limit, offset, self._visible())
        last = self._core.queries.last_decisions([each.id for each in found if each.last_decision])
        by_thread = {d.thread_id: d for d in self._core.as_of_now(last)}
        hidden = self._hidden().threads([each.id for each in found])
        return [
            withholding.status_of(t) if t.id in hidden else _with_account(t, by_thread.get(t.id))
            for t in found
        ]

    @needs("viewer")
    def count_threads(
        self, *, status: Status | None = None, graph: str | None = None, search: str | None = None
    ) -> int:
        check_page(search)
        return self._core.queries.count_threads(status, graph, search, self._visible())

    @needs("viewer")
    def history(self, thread_id: str) -> list[Event]:
        self._sees_whole(thread_id)
        events = self._core.history(thread_id)
        if self._sees_whole(thread_id):
            return events
        decided = self._core.queries.decisions({e.decision_id for e in events if e.decision_id})
        shown = self._as_seen(self._core.as_of_now(decided))
        return withholding.own_events(events, shown, self.person.name)

    @needs("viewer")
    def events(
        self,
        after: str = START,
        *,
        limit: int = 100,
        graphs: Collection[str] = (),
        own_only: bool = False,
    ) -> list[OutboxEvent]:
        """What webhooks send, after the event with that id."""
        submitter = self.person.name if own_only else None
        feed = EventFeed(self._core.database, self._visible())
        return feed.after(after, limit, graphs, submitter)

    @needs("viewer")
    def checkpoints(self, thread_id: str, limit: int = 50) -> list[Checkpoint]:
        """Newest first."""

        def read() -> list[Checkpoint]:
            return self._core.engine.checkpoints(self._core.stored(thread_id).thread_config, limit)

        return self._read(thread_id, read, [])

    @needs("viewer")
    def remedies(self, thread_id: str) -> Remedies:
        def read() -> Remedies:
            return self._core.remedies(self._core.stored(thread_id))

        return self._read(thread_id, read, withholding.NO_REMEDIES)

    @needs("viewer")
    def waits_for(self, thread_id: str) -> str | None:
        """Why the thread's stored work does not run, if so."""
        stored = self._core.stored(thread_id)
        self._sees_whole(thread_id)
        return self._core.why_no_job_runs(stored.thread_config.graph) if stored.busy else None

    @needs("reviewer")
    def retry(self, thread_id: str) -> None:
        self._expect_whole(thread_id)
        thread_actions.retry(self._core, thread_id, by=self.person.by)

    @needs("reviewer")
    def reopen(self, thread_id: str) -> None:
        self._expect_whole(thread_id)
        thread_actions.reopen(self._core, thread_id, by=self.person.by)

    @needs("reviewer")
    def stop(self, thread_id: str) -> None:
        self._expect_whole(thread_id)
        thread_actions.stop(self._core, thread_id, by=self.person.by)

    @needs("reviewer")
    def end(self, thread_id: str) -> None:
        """It is the only no to an item without Cancel, so seeing all that waits is enough."""
        if not (self._is_tokens_own(thread_id) or self.sees_thread(thread_id)):
            waiting, visible = self._core.queries.items_of([thread_id]), self._visible()
            is_busy = self._core.stored(thread_id).busy  # With another's decision, perhaps.
            if is_busy or not (waiting and all(visible.shows(item.queue) for item in waiting)):
                raise Forbidden(withholding.NOT_YOURS)
        thread_actions.end(self._core, thread_id, by=self.person.by)

    @needs("admin")
    def supply_context(self, thread_id: str, context: Mapping[str, Any]) -> None:
        thread_actions.supply_context(self._core, thread_id, context, by=self.person.by)

    # Whether their jobs can run

    @property
    @needs("viewer")
    def has_workers(self) -> bool:
        """In this process."""
        return self._core.workers.count_alive() > 0

    @needs("viewer")
    def is_stalled(self) -> bool:
        """Whether jobs are due, and no process has a worker for them."""
        health = self._core.heartbeats.health()
        return health.jobs > 0 and not health.workers

    @needs("viewer")
    def has_worker_for(self, graph: str) -> bool:
        return self._core.has_worker_for(graph)

    @property
    @needs("viewer")
    def is_on_server(self) -> bool:
        return self._core.catalog.is_on_server

    @needs("viewer")
    def trouble(self) -> str | None:
        """Why the server cannot be asked, if so. All else is then as it was last known."""
        return self._core.engine.trouble

    @needs("viewer")
    def indexing(self) -> tuple[int, int] | None:
        """While many threads are being indexed: how many are done, and all of them."""
        return self._core.watcher.progress


def _with_account(thread: ThreadSummary, last: Decision | None) -> ThreadSummary:
    # An undoing, an end or an erasure since has left its own words.
    if last is None or (thread.last_decision or "").startswith(("Undone", "Ended", "Erased")):
        return thread
    return replace(thread, last_decision=last.account.after(last.summary))
