"""Makes the decisions that rules call for, through the one `decide`, and meets their deadlines."""

from collections.abc import Sequence
from datetime import UTC, datetime

from signoff.background import Every
from signoff.desk import deciding
from signoff.desk.core import Core
from signoff.domain.items import Item
from signoff.errors import Conflict, InvalidAnswer, Unavailable

POLL_SECONDS = 0.5


class Automation:
    """Any number of processes may do this at once: each decision is checked as it is stored."""

    def __init__(self, core: Core) -> None:
        self._core = core
        core.apply_rules = core.workers.on_asked = self.apply
        if core.workers.count_alive():
            self._loop = Every(POLL_SECONDS, self._look, failure="The rules could not be applied")
            self._loop.start(at_once=True)
            core.on_close(self._loop.close)

    def apply(self, items: Sequence[Item]) -> bool:
        """For one thread's items. Says whether the thread has changed by it."""
        if is_overdue := any(map(_is_overdue, items)):
            items = self._core.rule_actions.renew(items[0].thread_id)
        done = [self._decide(item) for item in items if "automatic" in item.ruling]
        return is_overdue or any(done)

    def _look(self) -> None:
        """For other programs' threads, deadlines, and whatever a crash left."""
        core = self._core
        if not core.catalog.config.rules:
            return
        fault = None
        due = core.rule_actions.due_threads([entry.name for entry in core.catalog.all()])
        for thread_id in core.with_known_graph(due):
            if self._loop.closing.is_set():
                return
            try:
                self.apply(core.queries.items_of([thread_id]))
            except Exception as error:  # It would be first again, and keep the others waiting.
                fault = error
        if fault:
            raise fault

    def _decide(self, item: Item) -> bool:
        """Says whether the item has changed, also if someone else was quicker."""
        core, action = self._core, item.ruling["automatic"]
        try:
            if action != "end":
                deciding.decide_by_rule(core, item.id, action, item.ruling["decided_by"])
                return True
            core.item(item.id)  # Its thread may have moved on.
            if core.rule_actions.end(item.id, item.thread_id):
                core.workers.wake()
        except InvalidAnswer as error:
            core.rule_actions.give_up(
                item.id, item.thread_id, f"It refused a rule's answer. {error}"
            )
        except (Conflict, Unavailable):
            pass
        return core.queries.item(item.id)[0] != item


def _is_overdue(item: Item) -> bool:
    deadline = item.ruling.get("deadline")
    return bool(deadline and datetime.fromisoformat(deadline["at"]) <= datetime.now(UTC))
