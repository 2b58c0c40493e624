"""Makes the decisions that rules call for, through the one `decide`, and meets their deadlines."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from signoff.background import Every
from signoff.desk import deciding
from signoff.desk.core import Core
from signoff.domain.items import Item
from signoff.errors import Conflict, InvalidAnswer, Unavailable

POLL_SECONDS = 0.5

log = logging.getLogger("signoff")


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
        for thread_id in core.rule_actions.due_threads([entry.name for entry in core.catalog]):
            if self._loop.closing.is_set():
                return
            self.apply(core.queries.items_of([thread_id]))

    def _decide(self, item: Item) -> bool:
        core, action = self._core, item.ruling["automatic"]
        try:
            if action != "end":
                deciding.decide_by_rule(core, item.id, action, item.ruling["decided_by"])
            elif self._can_end(item) and core.rule_actions.end(item.id, item.thread_id):
                core.workers.wake()
            else:
                return False
        except InvalidAnswer as error:
            core.rule_actions.give_up(
                item.id, item.thread_id, f"It refused a rule's answer. {error}"
            )
        except Conflict:  # Someone was quicker, or the rule has left it to a person after all.
            return core.queries.item(item.id)[0] != item
        except Unavailable:
            return False
        return True

    def _can_end(self, item: Item) -> bool:
        """The thread may have moved on, and one of an old format must not be written to."""
        return self._core.item(item.id).held_for != "format"


def _is_overdue(item: Item) -> bool:
    deadline = item.ruling.get("deadline")
    return bool(deadline and datetime.fromisoformat(deadline["at"]) <= datetime.now(UTC))
