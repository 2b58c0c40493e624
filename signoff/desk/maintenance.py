"""An operator's tasks: health, `prune` and `forget`. Each erasure is planned, then carried out."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from signoff.desk.core import Core
from signoff.domain.limits import check_name
from signoff.domain.threads import Status
from signoff.errors import Conflict, InvalidInput
from signoff.records import store
from signoff.storage.database import awaited
from signoff.storage.erasing import FINISHED, Erasing
from signoff.storage.health import Health
from signoff.storage.record_writers import RecordId, RecordWriters
from signoff.storage.rows import StoredThread

PATIENCE_SECONDS = 60.0


@dataclass(frozen=True)
class OwnerData:
    threads: dict[str, Status]
    decisions: int
    records: list[RecordId]
    unsure: list[str]
    """The path of each record that bears the name and is not known to be theirs."""


class Maintenance:
    def __init__(self, core: Core) -> None:
        self._core, self._database, self._engine = core, core.database, core.engine
        self._erasing = Erasing(self._database)

    def health(self) -> Health:
        return self._core.heartbeats.health()

    def prunable(self, days: float, *, others: bool = False) -> dict[str, str]:
        """The threads that finished more than `days` ago, each with its graph.

        Another program's are left unless asked for: an idle conversation looks finished too.
        """
        if self._core.catalog.is_on_server:
            raise InvalidInput("A LangGraph server keeps its own checkpoints: prune them there.")
        self._core.watcher.sweep()
        return self._finished(days, others)

    def count_of_others(self, days: float) -> int:
        """How many threads `prunable` has just left out, for being other programs'."""
        return len(self._finished(days, True).keys() - self._finished(days, False).keys())

    def _finished(self, days: float, others: bool) -> dict[str, str]:
        found = self._erasing.finished_before(datetime.now(UTC) - timedelta(days=days), others)
        # What ran is read through the graph, so without it the receipts would lose that.
        graphs = {id: graph for id, graph in found if self._core.catalog.can_load(graph)}
        return {id: graphs[id] for id in self._core.with_known_graph(graphs)}

    def prune(self, thread_id: str, *, by: str) -> bool:
        """Removes a thread's checkpoints and document, unless it has come back to life since."""
        if not self._if_finished(thread_id):
            return False
        with ExitStack() as held:
            try:  # A worker lets go of a thread only after it has stored its end.
                held.enter_context(self._lock("thread", thread_id))
            except Conflict:
                return False
            if not (thread := self._if_finished(thread_id)):
                return False
            decided = filter(None, {event.decision_id for event in self._core.history(thread_id)})
            ran = {id: self._engine.nodes_run(thread.thread_config, id) for id in decided}
            self._erasing.keep_receipts(thread_id, ran)
            self._core.documents.remove(thread_id, keep_facts=True)
            self._engine.erase(thread_id)
            self._erasing.note_pruned(thread_id, by)
        return True

    def _if_finished(self, thread_id: str) -> StoredThread | None:
        thread = self._core.queries.thread(thread_id)
        if thread and thread.indexed and not thread.busy and thread.summary.status in FINISHED:
            return thread
        return None

    def owners(self) -> list[str]:
        return sorted({*self._erasing.owners(), *self._core.records.owners()})

    def data_of(self, owner: str, paths: Sequence[str] = ()) -> OwnerData:
        check_name(owner, "The owner")
        for path in paths:
            if store.OWNER not in path.split("/"):
                raise InvalidInput(
                    f"The path {path} does not say where the owner's name stands: "
                    f"write it as in memories/{store.OWNER}."
                )
        self._core.watcher.sweep()
        records, unsure = self._records_of(owner, paths)
        threads = dict(self._erasing.threads_of(owner))
        return OwnerData(threads, self._erasing.count_decisions(owner), records, unsure)

    def _records_of(self, owner: str, paths: Sequence[str]) -> tuple[list[RecordId], list[str]]:
        """`OwnerData.records` and `OwnerData.unsure`."""
        theirs, unsure, stored = [], [], self._core.records
        for record in stored.naming(owner):
            if stored.is_theirs(record, owner, paths):
                theirs.append((record.namespace, record.key))
            else:
                unsure.append(store.path_to(record, owner))
        return theirs, unsure

    def forget(self, owner: str, paths: Sequence[str] = (), *, by: str) -> OwnerData:
        """Erases what is the owner's by now. If it is cut short, doing it again finishes it."""
        # Under the owner's lock, no decision can save a record behind it.
        with self._lock("owner", owner):
            theirs = self.data_of(owner, paths)
            for thread_id in theirs.threads:
                with self._lock("thread", thread_id):
                    self._erasing.stop(thread_id)
                    self._core.documents.remove(thread_id, keep_facts=False)
                    self._engine.erase(thread_id)
                    self._erasing.erase(thread_id, owner, by)
            # Anew, since a start takes no owner's lock and may have saved one meanwhile.
            for namespace, key in self._records_of(owner, paths)[0]:
                self._engine.store.delete(namespace, key)
                RecordWriters(self._database).forget((namespace, key))
        self._database.compact()
        return theirs

    def _lock(self, kind: str, name: str) -> AbstractContextManager[None]:
        late = Conflict("One of their threads is still running: try again when it has finished.")
        return awaited(self._database.locks, kind, name, PATIENCE_SECONDS, late)
