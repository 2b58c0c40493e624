"""Starting threads, reading them, and retrying or ending those that failed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from signoff.desk import thread_actions, turns
from signoff.desk.importing import Batch
from signoff.desk.user.base import UserBase
from signoff.domain.decisions import Decision, Event
from signoff.domain.limits import check_page
from signoff.domain.threads import Checkpoint, Remedies, Status, Thread, ThreadSummary
from signoff.files.documents import Source
from signoff.policy.roles import needs
from signoff.storage.import_progress import Progress, progress_of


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
        return thread_actions.submit(
            self._core,
            graph,
            input,
            document=document,
            owner=owner,
            by=self.person.by,
            context=context,
            thread_id=thread_id,
            today=self.today(),
        )

    @needs("reviewer")
    def submit_batch(self, batch: Batch) -> Iterator[int]:
        """Stores a file's rows in small transactions, and yields how many each one added."""
        for submissions in batch.submissions(self._core.catalog[batch.graph], self.today()):
            added = self._core.ledger.submit(submissions, self.person.by)
            self._core.workers.wake(everyone=True)
            yield added

    @needs("reviewer")
    def send(self, thread_id: str, input: str | Mapping[str, Any]) -> Thread:
        return turns.send(self._core, thread_id, input, by=self.person.by, today=self.today())

    @needs("reviewer")
    def bar_to_sending(self, thread_id: str) -> str | None:
        """Why the thread takes no message just now, if so."""
        return turns.bar_to_sending(self._core, thread_id)

    @needs("viewer")
    def message_on_its_way(self, thread: Thread) -> str | None:
        return turns.on_its_way(self._core, thread)

    @needs("reviewer")
    def progress_of(self, thread_ids: Sequence[str]) -> dict[str, Progress]:
        """For the account of an import. It leaves out the threads that are not stored."""
        return progress_of(self._core.database, thread_ids)

    @needs("viewer")
    def wait(self, thread_id: str, timeout: float = 30) -> Thread:
        return self._core.wait(thread_id, timeout)

    @needs("viewer")
    def thread(self, thread_id: str) -> Thread:
        return self._core.thread(thread_id)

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
        found = self._core.queries.threads(status, graph, search, limit, offset)
        last = self._core.queries.last_decisions([each.id for each in found if each.last_decision])
        by_thread = {d.thread_id: d for d in self._core.as_of_now(last)}
        return [_with_account(thread, by_thread.get(thread.id)) for thread in found]

    @needs("viewer")
    def count_threads(
        self, *, status: Status | None = None, graph: str | None = None, search: str | None = None
    ) -> int:
        check_page(search)
        return self._core.queries.count_threads(status, graph, search)

    @needs("viewer")
    def history(self, thread_id: str) -> list[Event]:
        return self._core.history(thread_id)

    @needs("viewer")
    def checkpoints(self, thread_id: str, limit: int = 50) -> list[Checkpoint]:
        """Newest first."""
        return self._core.engine.checkpoints(self._core.stored(thread_id).thread_config, limit)

    @needs("viewer")
    def remedies(self, thread_id: str) -> Remedies:
        return self._core.remedies(self._core.stored(thread_id))

    @needs("viewer")
    def waits_for(self, thread_id: str) -> str | None:
        """Why the thread's stored work does not run, if so."""
        stored = self._core.stored(thread_id)
        return self._core.why_no_job_runs(stored.thread_config.graph) if stored.busy else None

    @needs("reviewer")
    def retry(self, thread_id: str) -> None:
        thread_actions.retry(self._core, thread_id, by=self.person.by)

    @needs("reviewer")
    def reopen(self, thread_id: str) -> None:
        thread_actions.reopen(self._core, thread_id, by=self.person.by)

    @needs("reviewer")
    def stop(self, thread_id: str) -> None:
        thread_actions.stop(self._core, thread_id, by=self.person.by)

    @needs("reviewer")
    def end(self, thread_id: str) -> None:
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
