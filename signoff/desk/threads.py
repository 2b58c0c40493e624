"""The reading half of a person's desk: all that a viewer may do."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from signoff.desk import unknown_graphs
from signoff.desk.callers import Settable, settable
from signoff.desk.desk import Desk
from signoff.domain import accounts
from signoff.domain.decisions import Decision, Event, Receipt
from signoff.domain.items import Item
from signoff.domain.limits import check_name, check_page
from signoff.domain.people import Person, Role
from signoff.domain.threads import Checkpoint, Remedies, Status, Thread, ThreadSummary, UnknownGraph
from signoff.domain.views import View
from signoff.domain.workflows import Diagram, StateField, Workflow
from signoff.errors import Conflict, Forbidden, InvalidInput
from signoff.node_analysis.suggesting import Suggestion, suggestions
from signoff.policy.permissions import Permissions
from signoff.policy.roles import covers, needs, with_article
from signoff.records import store
from signoff.records.store import Holding, Namespace, RecordKind, Records
from signoff.storage.health import Heartbeats
from signoff.storage.outside_changes import OutsideChanges
from signoff.storage.reports import Reports
from signoff.storage.reservations import Reservations

if TYPE_CHECKING:
    from signoff.desk.insights import Insights


class UserView:
    def __init__(self, desk: Desk, person: Person, permissions: Permissions) -> None:
        check_name(person.name, "Your name")
        self.person, self.permissions = person, permissions
        self._desk, self._queries, self._catalog = desk, desk._queries, desk._catalog
        self._reports, self._outside_changes = (
            Reports(desk._database),
            OutsideChanges(desk._database),
        )
        self._reservations = Reservations(desk._database, person, permissions.reserve_seconds)

    def may(self, role: Role) -> bool:
        """Whether this person has that role or a higher one, for a page to offer what works."""
        return covers(self.person.role, role)

    def _require(self, role: Role) -> None:
        if self.person.role is None or not self.permissions.still_admitted():
            raise Forbidden("You have no access to this inbox, or have logged out.")
        if not self.may(role):
            held = with_article(self.person.role)
            raise Forbidden(f"Only {with_article(role)} can do this, and you are {held}.")

    # Items and decisions

    @needs("viewer")
    def waiting(
        self,
        *,
        graph: str | None = None,
        search: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Item]:
        return self._desk.waiting(graph=graph, search=search, limit=limit, offset=offset)

    @needs("viewer")
    def count_waiting(self, *, graph: str | None = None, search: str | None = None) -> int:
        check_page(search)
        return self._queries.count_waiting(graph, search)

    @needs("viewer")
    def item(self, item_id: str) -> Item | None:
        """The item, if it can be decided now."""
        try:
            return self._desk._item(item_id)
        except (Conflict, InvalidInput):
            return None

    @needs("viewer")
    def holders(self) -> dict[str, str]:
        """By an item's id, the other person who has it open."""
        return self._reservations.of_others()

    @needs("viewer")
    def decision_on(self, item_id: str) -> Decision | None:
        decision = self._queries.decision_on(item_id)
        return decision and self._desk._as_of_now([decision])[0]

    @needs("viewer")
    def decision(self, decision_id: str) -> Decision:
        return self._desk.decision(decision_id)

    @needs("viewer")
    def decisions(self, ids: Sequence[str]) -> list[Decision]:
        """In the order of their ids."""
        found = {each.id: each for each in self._desk._as_of_now(self._queries.decisions(ids))}
        return [found[id] for id in ids if id in found]

    @needs("viewer")
    def receipt(self, decision_id: str) -> Receipt:
        decision = self.decision(decision_id)
        stored = self._desk._stored(decision.thread_id)
        run = self._queries.run_of(decision.id)
        ran = self._queries.ran(decision.id) or self._desk._engine.nodes_run(
            stored.thread_config, run
        )
        events = accounts.by_decision(self.history(decision.thread_id)).get(decision.id, [])
        failed = decision.failed_at
        if failed is None and events and events[-1].kind == "failed":  # From an earlier version.
            failed = self._desk._now(stored).failed_at
        # A node that asked again or raised has completed no step, but it did run.
        is_done = decision.state == "done"
        ran = ran or ([decision.node] if is_done else [])
        if decision.item.format == "breakpoint" and decision.action == "cancel":
            ran = []
        return Receipt(
            decision=decision,
            sent=self._queries.sent(decision.id),
            ran=ran + [node for node in failed or () if not (is_done and node in ran)],
            failed=failed or [],
            events=events,
        )

    @needs("viewer")
    def insights(self, graph: str | None = None, since: datetime | None = None) -> "Insights":
        from signoff.desk.insights import gather  # pandas is slow to import.

        return gather(self._reports, graph, since)

    # Threads

    @needs("viewer")
    def wait(self, thread_id: str, timeout: float = 30) -> Thread:
        return self._desk.wait(thread_id, timeout)

    @needs("viewer")
    def thread(self, thread_id: str) -> Thread:
        return self._desk.thread(thread_id)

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
        found = self._queries.threads(status, graph, search, limit, offset)
        last = self._queries.last_decisions([each.id for each in found if each.last_decision])
        told = {d.thread_id: d for d in self._desk._as_of_now(last)}
        return [_with_account(thread, told.get(thread.id)) for thread in found]

    @needs("viewer")
    def count_threads(
        self, *, status: Status | None = None, graph: str | None = None, search: str | None = None
    ) -> int:
        check_page(search)
        return self._queries.count_threads(status, graph, search)

    @needs("viewer")
    def history(self, thread_id: str) -> list[Event]:
        return self._desk.history(thread_id)

    @needs("viewer")
    def checkpoints(self, thread_id: str, limit: int = 50) -> list[Checkpoint]:
        """Newest first."""
        return self._desk._engine.checkpoints(self._desk._stored(thread_id).thread_config, limit)

    @needs("viewer")
    def position(self, thread_id: str) -> Remedies:
        return self._desk._position(self._desk._stored(thread_id))

    @needs("viewer")
    def waits_for(self, thread_id: str) -> str | None:
        """Why the thread's stored work does not run, if so."""
        stored = self._desk._stored(thread_id)
        return self._desk._why_no_job_runs(stored.thread_config.graph) if stored.busy else None

    # Workers

    @property
    @needs("viewer")
    def has_workers(self) -> bool:
        """In this process."""
        return self._desk._workers.count_alive() > 0

    @needs("viewer")
    def is_stalled(self) -> bool:
        """Whether jobs are due, and no process has a worker for them."""
        health = Heartbeats(self._desk._database).health()
        return health.jobs > 0 and not health.workers

    @needs("viewer")
    def has_worker_for(self, graph: str) -> bool:
        return self._desk._has_worker_for(graph)

    # Other programs' threads

    @property
    @needs("viewer")
    def is_on_server(self) -> bool:
        return self._catalog.is_on_server

    @needs("viewer")
    def trouble(self) -> str | None:
        """Why the server cannot be asked, if so. All else is then as it was last known."""
        return self._desk._engine.trouble

    @needs("viewer")
    def indexing(self) -> tuple[int, int] | None:
        """While many threads are being indexed: how many are done, and all of them."""
        return self._desk._watcher.progress

    @needs("viewer")
    def count_unassigned(self) -> int:
        return self._queries.count_unassigned()

    @needs("viewer")
    def unassigned(self) -> list[UnknownGraph]:
        return unknown_graphs.groups(self._catalog, self._outside_changes)

    # Graphs

    @needs("viewer")
    def state_fields(self, graph: str) -> list[StateField]:
        return self._catalog[graph].state_fields

    @needs("viewer")
    def schemas(self, graph: str) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
        """The JSON Schemas of the graph's input and context, where it has them."""
        return self._catalog[graph].schemas

    @needs("viewer")
    def settable(self, graph: str) -> Settable:
        """What an assistant may give when it starts the graph."""
        self._desk._config.refresh()  # A field that the operator has withdrawn is so at once.
        return settable(self._catalog[graph], self._catalog.config.of(graph))

    @needs("viewer")
    def declared_answers(self, graph: str) -> tuple[list[Suggestion], list[Suggestion]]:
        """Those that are in force, and what the graph's code suggests for its other questions."""
        self._desk._config.refresh()
        declared = self._catalog.config.of(graph).questions
        in_force = [Suggestion(node, each) for node, each in declared.items()]
        return in_force, suggestions(self._catalog[graph].code, but=declared)

    @needs("viewer")
    def last_check(self, graph: str) -> Any:
        """The report that `signoff check` last saved, as JSON values, or None."""
        return self._outside_changes.last_check(graph)

    @needs("viewer")
    def load_errors(self) -> list[str]:
        """Of the graphs that were needed so far. It loads none."""
        return [entry.known_error for entry in self._catalog if entry.known_error]

    @needs("viewer")
    def config_notice(self) -> str | None:
        """Says so, if this process was started beside a signoff.toml that is not in force."""
        return self._desk._config.notice

    @needs("viewer")
    def given_titles(self) -> dict[str, str]:
        """By their graphs' names, the titles in signoff.toml. It loads no graph."""
        return {name: g.title for name, g in self._catalog.config.graphs.items() if g.title}

    @needs("viewer")
    def workflows(self) -> list[Workflow]:
        return [entry.describe() for entry in self._catalog]

    @needs("viewer")
    def workflow(self, graph: str) -> Workflow:
        if (found := self._catalog[graph].describe()).error:
            raise InvalidInput(found.error)
        return found

    @needs("viewer")
    def diagram(self, graph: str) -> Diagram:
        return self._catalog[graph].diagram

    @needs("viewer")
    def view(self, graph: str) -> View | None:
        """The layout that is declared for its proposals. It loads no graph."""
        return self._catalog.view_of(graph)

    # Records

    @property
    def _records(self) -> Records:
        return Records(self._desk.store, self._catalog.record_kinds)

    @needs("viewer")
    def declared_records(self) -> list[RecordKind]:
        return self._catalog.record_kinds

    @needs("viewer")
    def record_kinds(self) -> list[Namespace]:
        """The store's namespaces. The empty one stands for all that have owners."""
        found, stored = store.namespaces(self._desk.store), self._records
        return sorted({() if stored.has_owners(each) else each for each in found})

    @needs("viewer")
    def records(self, namespace: Namespace) -> dict[str, Any]:
        return {each.key: each.value for each in store.within(self._desk.store, namespace)}

    @needs("viewer")
    def owners(self) -> list[str]:
        return self._records.owners()

    @needs("viewer")
    def holdings(self, owner: str) -> list[Holding]:
        return self._records.holdings(owner)

    @needs("viewer")
    def today(self) -> date:
        try:
            zone = ZoneInfo(self.person.timezone) if self.person.timezone else None
        except (ZoneInfoNotFoundError, ValueError):  # The browser's word, which may be anything.
            zone = None
        return datetime.now().astimezone(zone).date()


def _with_account(thread: ThreadSummary, last: Decision | None) -> ThreadSummary:
    # An undoing, an end or an erasure since has left its own words.
    if last is None or (thread.last_decision or "").startswith(("Undone", "Ended", "Erased")):
        return thread
    return replace(thread, last_decision=last.account.after(last.summary))
