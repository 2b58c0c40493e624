"""Items and decisions, and this person's skips, drafts and reservations."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from signoff.desk import deciding
from signoff.desk.core import unknown_decision, unknown_item
from signoff.desk.user import withholding
from signoff.desk.user.base import UserBase
from signoff.domain import outcomes
from signoff.domain.decisions import Decision, Receipt
from signoff.domain.items import Action, Draft, DraftContent, Item, Place, Verdict
from signoff.domain.limits import check_json, check_name, check_page
from signoff.errors import Conflict, InvalidInput
from signoff.policy.roles import needs
from signoff.storage.drafts import Drafts
from signoff.storage.review_order import ReviewOrder
from signoff.storage.visibility import Visibility


class Reviewing(UserBase):
    @cached_property
    def _drafts(self) -> Drafts:
        return Drafts(self._core.database, self.person)

    @cached_property
    def _order(self) -> ReviewOrder:
        return ReviewOrder(self._core.database, self.person, self.permissions.reserve_seconds)

    # Items

    @needs("viewer")
    def waiting(
        self,
        *,
        graph: str | None = None,
        search: str | None = None,
        limit: int = 50,
        offset: int = 0,
        queue: str | None = None,
    ) -> list[Item]:
        """With no `queue`, all that this person may see."""
        return self._core.waiting(graph, search, limit, offset, queue, self._visible())

    @needs("viewer")
    def waiting_after(
        self,
        last: Place | None = None,
        *,
        graphs: Collection[str] = (),
        search: str | None = None,
        limit: int = 50,
        queue: str | None = None,
    ) -> list[Item]:
        """For a program, whose next page must not shift when it decides this one's items."""
        check_page(search, limit)
        visible = self._visible_in(queue)
        return self._core.queries.waiting_after(last, graphs, search, limit, visible)

    @needs("viewer")
    def count_waiting(
        self, *, graph: str | None = None, search: str | None = None, queue: str | None = None
    ) -> int:
        check_page(search)
        return self._core.queries.count_waiting(graph, search, self._visible_in(queue))

    def _visible_in(self, queue: str | None) -> Visibility:
        return self._visible().within(self._core.known_queue(queue))

    @needs("viewer")
    def item(self, item_id: str) -> Item | None:
        """The item, if it can be decided now."""
        try:
            return self._item(item_id)
        except (Conflict, InvalidInput):
            return None

    def _item(self, item_id: str) -> Item:
        """As `Core.item`. It may be moved while it is read, or by being read."""
        self._expect_shown(item_id)
        try:
            item = self._core.item(item_id)
        except Conflict:
            self._expect_shown(item_id)
            raise
        if not self._visible().shows(item.queue):
            raise unknown_item(item_id)
        return item

    def _expect_shown(self, item_id: str) -> None:
        if self._hides(item_id):
            raise unknown_item(item_id)

    def _hides(self, item_id: str) -> bool:
        return self._hidden().item(check_name(item_id, "The item id"))

    @needs("viewer")
    def holders(self) -> dict[str, str]:
        """By an item's id, the other person who has it open."""
        return self._order.holders(self._visible())

    @needs("reviewer")
    def next_item(self, *, besides: str = "", queue: str | None = None) -> Item | None:
        """Of those that this person may answer and nobody else has open. `besides` is an id."""
        own_too, visible = self.permissions.self_approval, self._visible_in(queue)
        return self._order.next_item(own_too=own_too, besides=besides, visible=visible)

    @needs("reviewer")
    def take_next(self, *, queue: str | None = None) -> Item | None:
        """Reserves the next item. Of two people who ask at once, each gets another."""
        item = self.next_item(queue=queue)
        while item and self._order.reserve(item.id):
            item = self.next_item(queue=queue)
        return item

    @needs("reviewer")
    def hand_over(self, item_id: str, queue: str, note: str | None = None) -> None:
        """To any queue, also one that this person is not in."""
        item = self._item(item_id)
        deciding.hand_over(self._core, item, queue, note, self.person.by)
        self._order.release(item.id)

    @needs("reviewer")
    def reserve(self, item_id: str) -> str | None:
        """Takes or renews the item's reservation, or else names the person who has it."""
        return None if self._hides(item_id) else self._order.reserve(item_id)

    @needs("reviewer")
    def release(self, item_id: str) -> None:
        self._order.release(check_name(item_id, "The item id"))

    @needs("reviewer")
    def skip(self, item_id: str) -> None:
        self._order.skip(check_name(item_id, "The item id"))

    @needs("reviewer")
    def draft(self, item: Item) -> Draft | None:
        return self._drafts.find(item) if self._visible().shows(item.queue) else None

    @needs("reviewer")
    def draft_left_on(self, item_id: str) -> Draft | None:
        """For an item that no longer waits, whatever became of it."""
        return None if self._hides(item_id) else self._drafts.left_on(item_id)

    @needs("reviewer")
    def save_draft(self, item: Item, typed: DraftContent) -> None:
        self._drafts.save(item, check_json(typed, "The draft"))

    # Decisions

    @needs("reviewer")
    def decide(
        self,
        item_id: str,
        action: Action,
        value: Any = ...,
        *,
        note: str | None = None,
        allow: Collection[str] = (),
        delay: float | None = None,
    ) -> Decision:
        """With no `delay`, it has the operator's time for undoing."""
        if not self._visible().hides_nothing:  # It is checked again as the decision is stored.
            self._item(item_id)
        try:
            answer = item_id, action, value, note, allow
            return deciding.decide(self._core, self.person, self.permissions, *answer, delay)
        except Conflict:
            self._expect_shown(item_id)
            raise

    @needs("reviewer")
    def is_barred_from(self, item: Item) -> bool:
        return deciding.is_barred(self._core, self.person, self.permissions, item)

    @needs("reviewer")
    def preview(self, item_id: str, action: Action, value: Any = ...) -> Any:
        """What `decide` would send to the graph. Raises as it would, and stores nothing."""
        return self._answer(item_id, action, value)[0]

    @needs("reviewer")
    def verdict(self, item_id: str, action: Action, value: Any = ...) -> Verdict:
        """What that would amount to. A reply is "cancelled" only if its node takes it for a no."""
        return self._answer(item_id, action, value)[1]

    def _answer(self, item_id: str, action: Action, value: Any) -> tuple[Any, Verdict]:
        shown, by = self._item(item_id), self.person.by
        action, value = deciding.as_asked(shown, action, value, None, by)
        return deciding.answer(self._core, shown.as_asked, action, value, None, by)

    @needs("reviewer")
    def undo(self, decision_id: str) -> None:
        decision = self.decision(decision_id)
        if decision.by != self.person.by or decision.verified != self.person.verified:
            raise Conflict(f"Only {decision.by} can undo this decision.")
        if self.person.browser and not self.has_made(decision):
            raise Conflict(
                "This decision was not made in this browser, so it cannot be undone here."
            )
        deciding.undo(self._core, decision, self.person.by)

    @needs("viewer")
    def decision_on(self, item_id: str) -> Decision | None:
        decision = self._core.queries.decision_on(item_id)
        if decision is None or self._hidden().item(item_id):
            return None
        return next(iter(self._as_seen(self._core.as_of_now([decision]))), None)

    @needs("viewer")
    def decision(self, decision_id: str) -> Decision:
        if not (shown := self._as_seen([self._core.decision(decision_id)])):
            raise unknown_decision()
        return shown[0]

    @needs("viewer")
    def decisions(self, ids: Sequence[str]) -> list[Decision]:
        """In the order of their ids."""
        shown = self._as_seen(self._core.as_of_now(self._core.queries.decisions(ids)))
        found = {each.id: each for each in shown}
        return [found[id] for id in ids if id in found]

    @needs("viewer")
    def decisions_of(self, thread_id: str) -> list[Decision]:
        """Those that settle the items of its last turn, oldest first."""
        found = self._core.queries.decisions_of_last_turn(check_name(thread_id, "The thread id"))
        return self._as_seen(self._core.as_of_now(found)) if found else []

    @needs("viewer")
    def receipt(self, decision_id: str) -> Receipt:
        decision = self.decision(decision_id)
        stored = self._core.stored(decision.thread_id)
        run, sent, ran_before_pruning = self._core.queries.run_of(decision.id)
        ran = ran_before_pruning or self._core.engine.nodes_run(stored.thread_config, run)
        events = outcomes.by_decision(self._core.history(decision.thread_id)).get(decision.id, [])
        failed = decision.failed_at
        if failed is None and events and events[-1].kind == "failed":  # From an earlier version.
            failed = self._core.state_of(stored).failed_at
        # A node that asked again or raised has completed no step, but it did run.
        is_done = decision.state == "done"
        ran = ran or ([decision.node] if is_done else [])
        if decision.item.traits.is_breakpoint and decision.action == "cancel":
            ran = []
        if self._hidden().threads([decision.thread_id]):
            events = withholding.own_events(events, [decision], self.person.name)
        return Receipt(
            decision=decision,
            sent=sent,
            ran=ran + [node for node in failed or () if not (is_done and node in ran)],
            failed=failed or [],
            events=events,
            document=self._core.documents.of_turn(decision.thread_id, decision.at),
        )

    @needs("reviewer")
    def has_made(self, decision: Decision) -> bool:
        return self._core.queries.has_made(self.person, decision.id)

    @needs("reviewer")
    def recent_decisions(self, limit: int = 5) -> list[Decision]:
        recent = self._core.queries.recent_decisions(self.person, limit, self._visible())
        return self._as_seen(self._core.as_of_now(recent))

    @needs("reviewer")
    def failed_decisions(self, limit: int = 5) -> list[Decision]:
        """This person's decisions that failed, for as long as nobody has seen to their threads."""
        failed = self._core.queries.failed_decisions(self.person, limit, self._visible())
        return self._as_seen(failed)

    @needs("reviewer")
    def asked_after(self, decisions: Sequence[Decision]) -> dict[str, Item]:
        """By decision id, what its thread asks now: its own question before a parallel one.

        Of a thread's decisions, the first counts.
        """
        last = {decision.thread_id: decision for decision in reversed(decisions)}
        ran = {id: d for id, d in last.items() if d.state in ("done", "stale", "refused")}
        asked: dict[str, Item] = {}
        items, visible = self._core.queries.items_of(ran), self._visible()
        for item in (each for each in items if visible.shows(each.queue)):
            decision = ran[item.thread_id]
            if decision.id not in asked or item.question_id == decision.question:
                asked[decision.id] = item
        return asked
