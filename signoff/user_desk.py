"""The desk as one person uses it. Pages get only this, so they cannot act in another's name.

It serves Signoff's own pages and command, and may change with them. `Desk` is the public API.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from signoff import assigning, exporting, formats, records
from signoff.desk import Desk
from signoff.errors import Conflict, InvalidInput
from signoff.importing import Batch
from signoff.items import (
    Action,
    Checkpoint,
    Decision,
    Diagram,
    Draft,
    Event,
    Item,
    Person,
    Position,
    Receipt,
    StateField,
    Status,
    Thread,
    ThreadSummary,
    Unassigned,
    Workflow,
)
from signoff.limits import check_json, check_name, check_page
from signoff.records import Holdings, Namespace
from signoff.runs.position import position_of
from signoff.storage.line import Line
from signoff.storage.reports import Reports
from signoff.storage.sightings import Sightings
from signoff.submission import prepare

if TYPE_CHECKING:
    from signoff.insights import Insights

# Few, because a decision waits for the transaction that is under way.
ROWS_AT_A_TIME = 50


class UserDesk:
    def __init__(self, desk: Desk, person: Person, undo_seconds: float) -> None:
        self.person, self._undo_seconds = person, undo_seconds
        self._name = check_name(person.name, "Your name")
        self._desk, self._queries, self._catalog = desk, desk._queries, desk._catalog
        self._line, self._reports = Line(desk._database, self._name), Reports(desk._database)
        self._sightings = Sightings(desk._database)

    # Acts

    def submit(
        self,
        graph: str,
        input: str | Mapping[str, Any],
        *,
        owner: str | None = None,
        thread_id: str | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Thread:
        has_today = "today" in self._catalog[graph].context_fields
        context = ({"today": self.today().isoformat()} if has_today else {}) | dict(context or {})
        return self._desk.submit(
            graph, input, owner=owner, by=self._name, context=context, thread_id=thread_id
        )

    def decide(
        self, item_id: str, action: Action, value: Any = ..., *, note: str | None = None
    ) -> Decision:
        """An answer that lets the graph act waits a moment, in which it can be undone."""
        item = self._desk._item(item_id)
        formats.answer(item, action, value, None)
        verdict = formats.verdict(item, action, value)
        only_moves_on = verdict == "revised" or (item.interim and verdict == "approved")
        delay = 0 if only_moves_on else self._undo_seconds
        return self._desk.decide(item_id, action, value, by=self._name, note=note, delay=delay)

    def undo(self, decision_id: str) -> None:
        if (by := self.decision(decision_id).by) != self._name:
            raise Conflict(f"Only {by} can undo this decision.")
        self._desk.undo(decision_id, by=self._name)

    def submit_batch(self, batch: Batch) -> Iterator[int]:
        """Stores a file's rows a few at a time, and yields how many of each few were new."""
        entry = self._catalog[batch.graph]
        for start in range(0, len(batch.rows), ROWS_AT_A_TIME):
            submissions = [
                prepare(
                    entry, row.input, today=self.today(), thread_id=row.thread_id, owner=row.owner
                )
                for row in batch.rows[start : start + ROWS_AT_A_TIME]
            ]
            added = self._desk._ledger.submit(submissions, self._name)
            self._desk._workers.wake(everyone=True)
            yield added

    def count_started(self, batch: Batch) -> int:
        """Of a submitted batch's threads."""
        ids = [row.thread_id for row in batch.rows]
        some = (ids[start : start + 500] for start in range(0, len(ids), 500))
        return len(ids) - sum(map(self._queries.count_unstarted, some))

    def retry(self, thread_id: str) -> None:
        self._desk.retry(thread_id, by=self._name)

    def reopen(self, thread_id: str) -> None:
        self._desk.reopen(thread_id, by=self._name)

    def end(self, thread_id: str) -> None:
        self._desk.end(thread_id, by=self._name)

    # Items and decisions

    def waiting(
        self,
        *,
        graph: str | None = None,
        search: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Item]:
        return self._desk.waiting(graph=graph, search=search, limit=limit, offset=offset)

    def count_waiting(self, *, graph: str | None = None, search: str | None = None) -> int:
        check_page(search)
        return self._queries.count_waiting(graph, search)

    def item(self, item_id: str) -> Item | None:
        """The item, if it can be decided now."""
        try:
            return self._desk._item(item_id)
        except (Conflict, InvalidInput):
            return None

    def preview(self, item_id: str, action: Action, value: Any = ...) -> Any:
        """What `decide` would send to the graph. Raises as it would, and stores nothing."""
        return formats.answer(self._desk._item(item_id), action, value, None)

    def decision_on(self, item_id: str) -> Decision | None:
        return self._queries.decision_on(item_id)

    def decision(self, decision_id: str) -> Decision:
        return self._desk._decision(decision_id)

    def receipt(self, decision_id: str) -> Receipt:
        decision = self.decision(decision_id)
        origin = self._desk._stored(decision.thread_id).origin
        ran = self._desk._engine.nodes_run(origin, decision.id)
        # A node that asked again or raised has completed no step, but it did run.
        reached = [decision.node] if decision.state in ("done", "failed") else []
        return Receipt(
            decision=decision,
            sent=self._queries.sent(decision.id),
            ran=ran or reached,
            events=[e for e in self.history(origin.id) if e.decision_id == decision.id],
        )

    # This person's own line

    def next_item(self) -> Item | None:
        return self._line.next_item()

    def skip(self, item_id: str) -> None:
        self._line.skip(check_name(item_id, "The item id"))

    def draft(self, item: Item) -> Draft | None:
        return self._line.draft(item)

    def save_draft(self, item: Item, typed: dict[str, Any]) -> None:
        self._line.save_draft(item, check_json(typed, "The draft"))

    def recent_decisions(self, limit: int = 5) -> list[Decision]:
        return self._reports.recent(self._name, limit)

    def failed_decisions(self, limit: int = 5) -> list[Decision]:
        """This person's decisions that failed, for as long as nobody has seen to their threads."""
        return self._reports.failed(self._name, limit)

    def asked_after(self, decisions: Sequence[Decision]) -> dict[str, Item]:
        """By decision id, what its thread asks now. Of a thread's decisions, the first counts."""
        last = {decision.thread_id: decision for decision in reversed(decisions)}
        ran = {id: d for id, d in last.items() if d.state in ("done", "stale", "refused")}
        return {ran[item.thread_id].id: item for item in self._reports.items_of(ran)}

    # Reports

    def insights(self, graph: str | None = None, since: datetime | None = None) -> "Insights":
        from signoff.insights import gather  # pandas is slow to import.

        return gather(self._reports, graph, since)

    def export(self, kind: exporting.Kind, format: exporting.Format) -> bytes:
        if kind == "records":
            rows = exporting.record_rows(self._desk.store)
        elif kind == "history":
            in_order = sorted(self._reports.decisions(), key=lambda decision: decision.at)
            rows = map(exporting.history_row, in_order)
        else:
            rows = exporting.dataset_rows(self._reports.decisions())
        return exporting.render(rows, format)

    # Threads

    def wait(self, thread_id: str, timeout: float = 30) -> Thread:
        return self._desk.wait(thread_id, timeout)

    def thread(self, thread_id: str) -> Thread:
        return self._desk.thread(thread_id)

    def threads(
        self,
        *,
        status: Status | None = None,
        graph: str | None = None,
        search: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[ThreadSummary]:
        """The most recently changed first."""
        check_page(search, limit, offset)
        return self._queries.threads(status, graph, search, limit, offset)

    def count_threads(
        self, *, status: Status | None = None, graph: str | None = None, search: str | None = None
    ) -> int:
        check_page(search)
        return self._queries.count_threads(status, graph, search)

    def history(self, thread_id: str) -> list[Event]:
        return self._desk.history(thread_id)

    def checkpoints(self, thread_id: str, limit: int = 50) -> list[Checkpoint]:
        """Newest first."""
        return self._desk._engine.checkpoints(self._desk._stored(thread_id).origin, limit)

    def position(self, thread_id: str) -> Position:
        return position_of(self._desk._stored(thread_id), self._desk._engine)

    # Other programs' threads

    @property
    def is_on_server(self) -> bool:
        return self._catalog.is_on_server

    def trouble(self) -> str | None:
        """Why the server cannot be asked, if so. All else is then as it was last known."""
        return self._desk._engine.trouble

    def indexing(self) -> tuple[int, int] | None:
        """While many threads are being indexed: how many are done, and all of them."""
        return self._desk._watcher.progress

    def count_unassigned(self) -> int:
        return self._queries.count_unassigned()

    def unassigned(self) -> list[Unassigned]:
        return assigning.groups(self._catalog, self._sightings)

    def assign(self, group_key: str, graph: str, thread_id: str | None = None) -> int:
        """Confirms the graph of one thread of a group, or of all. Returns how many that were."""
        assigned = assigning.assign(
            self._catalog, self._sightings, group_key, graph, thread_id, self._name
        )
        self._desk._watcher.observe(*assigned[: assigning.SHOWN])
        self._desk._watcher.sweep_soon()
        return len(assigned)

    # Graphs

    def state_fields(self, graph: str) -> list[StateField]:
        return self._catalog[graph].state_fields

    def schemas(self, graph: str) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
        """The JSON Schemas of the graph's input and context, where it has them."""
        return self._catalog[graph].schemas

    def last_check(self, graph: str) -> Any:
        """The report that `signoff check` last saved, as JSON values, or None."""
        return self._sightings.last_check(graph)

    def save_check(self, graph: str, report: Any) -> None:
        self._sightings.save_check(graph, check_json(report, "The report"))

    def load_errors(self) -> list[str]:
        """Of the graphs that were needed so far. It loads none."""
        return [entry.known_error for entry in self._catalog if entry.known_error]

    def workflows(self) -> list[Workflow]:
        return [entry.describe() for entry in self._catalog]

    def workflow(self, graph: str) -> Workflow:
        if (found := self._catalog[graph].describe()).error:
            raise InvalidInput(found.error)
        return found

    def diagram(self, graph: str) -> Diagram:
        return self._catalog[graph].diagram

    # Records

    def record_kinds(self) -> list[Namespace]:
        """The store's namespaces. The empty one stands for all that have owners."""
        found = records.namespaces(self._desk.store)
        return sorted({() if records.has_owners(each) else each for each in found})

    def records(self, namespace: Namespace) -> dict[str, Any]:
        return {each.key: each.value for each in records.within(self._desk.store, namespace)}

    def owners(self) -> list[str]:
        return records.owners(self._desk.store)

    def holdings(self, owner: str) -> Holdings:
        return records.holdings(self._desk.store, owner)

    def today(self) -> date:
        try:
            zone = ZoneInfo(self.person.timezone) if self.person.timezone else None
        except (ZoneInfoNotFoundError, ValueError):  # The browser's word, which may be anything.
            zone = None
        return datetime.now().astimezone(zone).date()
