"""The desk as one person uses it. Pages get only this, so they cannot act in another's name, or
beyond their role.

It serves Signoff's own pages and command, and may change with them. `Desk` is the public API.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from signoff.desk import unknown_graphs
from signoff.desk.desk import Desk
from signoff.desk.importing import Batch
from signoff.desk.threads import UserView
from signoff.domain.decisions import Decision
from signoff.domain.items import Action, Draft, Item, Verdict
from signoff.domain.limits import check_json, check_name
from signoff.domain.people import Person
from signoff.domain.threads import Thread
from signoff.errors import Conflict, Forbidden
from signoff.files import exporting
from signoff.policy.permissions import Permissions
from signoff.policy.roles import needs
from signoff.storage.import_progress import Progress, progress_of
from signoff.storage.review_order import ReviewOrder


class UserDesk(UserView):
    def __init__(self, desk: Desk, person: Person, permissions: Permissions) -> None:
        super().__init__(desk, person, permissions)
        self._name = person.by
        self._line = ReviewOrder(desk._database, person)

    # Acts

    @needs("reviewer")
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

    @needs("reviewer")
    def decide(
        self,
        item_id: str,
        action: Action,
        value: Any = ...,
        *,
        note: str | None = None,
        allow: Collection[str] = (),
    ) -> Decision:
        """An answer that lets the graph act waits a moment, in which it can be undone."""
        item = self._desk._item(item_id)
        if action != "cancel" and self.is_barred_from(item):
            raise Forbidden("You submitted this, so another reviewer must answer it.")
        note = note if not isinstance(note, str) or note.strip() else None
        _, verdict = self._desk._answer(item, action, value, note, self._name)
        only_moves_on = verdict == "revised" or (item.interim and verdict == "approved")
        delay = 0 if only_moves_on else self.permissions.undo_seconds
        return self._desk.decide(
            item_id, action, value, by=self._name, note=note, delay=delay, allow=allow
        )

    @needs("reviewer")
    def is_barred_from(self, item: Item) -> bool:
        """Whether they may only cancel it. A reply or an edit can amount to an approval."""
        return not self.permissions.self_approval and self._line.has_submitted(item.thread_id)

    @needs("reviewer")
    def preview(self, item_id: str, action: Action, value: Any = ...) -> Any:
        """What `decide` would send to the graph. Raises as it would, and stores nothing."""
        return self._desk._answer(self._desk._item(item_id), action, value, None, self._name)[0]

    @needs("reviewer")
    def verdict(self, item_id: str, action: Action, value: Any = ...) -> Verdict:
        """What that would amount to. A reply is "cancelled" only if its node takes it for a no."""
        return self._desk._answer(self._desk._item(item_id), action, value, None, self._name)[1]

    @needs("reviewer")
    def undo(self, decision_id: str) -> None:
        decision = self.decision(decision_id)
        if decision.by != self._name or decision.verified != self.person.verified:
            raise Conflict(f"Only {decision.by} can undo this decision.")
        if self.person.browser and not self.has_made(decision):
            raise Conflict(
                "This decision was not made in this browser, so it cannot be undone here."
            )
        self._desk.undo(decision_id, by=self._name)

    @needs("reviewer")
    def submit_batch(self, batch: Batch) -> Iterator[int]:
        """Stores a file's rows a few at a time, and yields how many of each few were new."""
        for submissions in batch.submissions(self._catalog[batch.graph], self.today()):
            added = self._desk._ledger.submit(submissions, self._name)
            self._desk._workers.wake(everyone=True)
            yield added

    @needs("reviewer")
    def progress_of(self, thread_ids: Sequence[str]) -> dict[str, Progress]:
        """For the account of an import. It leaves out the threads that are not stored."""
        return progress_of(self._desk._database, thread_ids)

    @needs("reviewer")
    def retry(self, thread_id: str) -> None:
        self._desk.retry(thread_id, by=self._name)

    @needs("reviewer")
    def reopen(self, thread_id: str) -> None:
        self._desk.reopen(thread_id, by=self._name)

    @needs("reviewer")
    def stop(self, thread_id: str) -> None:
        self._desk.stop(thread_id, by=self._name)

    @needs("reviewer")
    def end(self, thread_id: str) -> None:
        self._desk.end(thread_id, by=self._name)

    # This person's own line

    @needs("reviewer")
    def next_item(self) -> Item | None:
        """Of those that this person may answer and nobody else has open."""
        return self._line.next_item(own_too=self.permissions.self_approval)

    @needs("reviewer")
    def take_next(self) -> Item | None:
        """Reserves the next item. Of two people who ask at once, each gets another."""
        item = self.next_item()
        while item and self._reservations.reserve(item.id):
            item = self.next_item()
        return item

    @needs("reviewer")
    def reserve(self, item_id: str) -> str | None:
        """Takes or renews the item's reservation, or else names the person who has it."""
        return self._reservations.reserve(check_name(item_id, "The item id"))

    @needs("reviewer")
    def release(self, item_id: str) -> None:
        self._reservations.release(check_name(item_id, "The item id"))

    @needs("reviewer")
    def skip(self, item_id: str) -> None:
        self._line.skip(check_name(item_id, "The item id"))

    @needs("reviewer")
    def draft(self, item: Item) -> Draft | None:
        return self._line.draft(item)

    @needs("reviewer")
    def draft_left_on(self, item_id: str) -> Draft | None:
        """For an item that no longer waits, whatever became of it."""
        return self._line.draft_left_on(check_name(item_id, "The item id"))

    @needs("reviewer")
    def save_draft(self, item: Item, typed: dict[str, Any]) -> None:
        self._line.save_draft(item, check_json(typed, "The draft"))

    @needs("reviewer")
    def has_made(self, decision: Decision) -> bool:
        return self._reports.has_made(self.person, decision.id)

    @needs("reviewer")
    def recent_decisions(self, limit: int = 5) -> list[Decision]:
        return self._desk._as_of_now(self._reports.recent(self.person, limit))

    @needs("reviewer")
    def failed_decisions(self, limit: int = 5) -> list[Decision]:
        """This person's decisions that failed, for as long as nobody has seen to their threads."""
        return self._reports.failed(self.person, limit)

    @needs("reviewer")
    def asked_after(self, decisions: Sequence[Decision]) -> dict[str, Item]:
        """By decision id, what its thread asks now: its own question before a parallel one.

        Of a thread's decisions, the first counts.
        """
        last = {decision.thread_id: decision for decision in reversed(decisions)}
        ran = {id: d for id, d in last.items() if d.state in ("done", "stale", "refused")}
        asked: dict[str, Item] = {}
        for item in self._reports.items_of(ran):
            decision = ran[item.thread_id]
            if decision.id not in asked or item.question_id == decision.question:
                asked[decision.id] = item
        return asked

    # What reaches beyond one thread

    @needs("admin")
    def export(self, kind: exporting.Kind, format: exporting.Format) -> bytes:
        if kind == "records":
            rows = self._records.rows()
        elif kind == "history":
            in_order = sorted(self._reports.decisions(), key=lambda decision: decision.at)
            rows = map(exporting.history_row, self._desk._as_of_now(in_order))
        else:
            rows = exporting.dataset_rows(self._reports.decisions())
        return exporting.render(rows, format)

    @needs("admin")
    def assign(self, group_key: str, graph: str, thread_id: str | None = None) -> int:
        """Confirms the graph of one thread of a group, or of all. Returns how many that were."""
        assigned = unknown_graphs.assign(
            self._catalog, self._outside_changes, group_key, graph, thread_id, self._name
        )
        self._desk._watcher.observe(*assigned[: unknown_graphs.SHOWN])
        self._desk._watcher.sweep_soon()
        return len(assigned)

    @needs("admin")
    def assignments(self) -> list[unknown_graphs.Assignment]:
        """Those that can still be taken back."""
        return unknown_graphs.reversible(self._desk._database)

    @needs("admin")
    def unassign(self, graph: str, thread_ids: list[str]) -> int:
        """Takes these threads back from `graph`, unless it is too late. Returns how many."""
        taken = unknown_graphs.take_back(self._desk._database, graph, thread_ids, self._name)
        self._desk._watcher.observe(*taken[: unknown_graphs.SHOWN])
        self._desk._watcher.sweep_soon()
        return len(taken)

    @needs("admin")
    def supply_context(self, thread_id: str, context: Mapping[str, Any]) -> None:
        self._desk.supply_context(thread_id, context, by=self._name)

    @needs("admin")
    def save_check(self, graph: str, report: Any) -> None:
        self._outside_changes.save_check(graph, check_json(report, "The report"))
