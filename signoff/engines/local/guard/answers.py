"""A task's stored answers, each of which goes only to the question that it was given for.

LangGraph hands them out in the order of the calls. But a node may ask something else when it runs
again, and tools that run side by side in one node ask in any order.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from signoff import formats
from signoff.domain.decisions import Decision
from signoff.domain.items import Difference, Item
from signoff.domain.json_values import to_json
from signoff.langgraph_support.langgraph_private import Call
from signoff.storage.checkpoints.saver import LooselyLoaded


@dataclass(frozen=True)
class Slot:
    """What is known of the answer at one index of the list. Of another program's, nothing is."""

    id: str | None = None
    item: Item | None = None
    decision: Decision | None = None
    is_new: bool = False


Compare = Callable[[Slot, Any, Callable[[], Any]], list[Difference]]
"""Of a slot, a payload and what gives its answer's schema. Empty if the answer may be used."""


class Answers:
    def __init__(self, values: list[Any], slots: Sequence[Slot], compare: Compare) -> None:
        """`values` is LangGraph's own list, from which `interrupt()` returns."""
        self.values, self.slots, self._compare = values, slots, compare
        self._sent = list(values)
        self._used: dict[object, set[int]] = {}
        self._lock = threading.Lock()
        self.is_reordered = False

    @property
    def used(self) -> set[int]:
        """In the task's latest try."""
        return next(reversed(self._used.values()), set())

    @property
    def first_unused(self) -> int | None:
        return next((n for n in range(len(self.slots)) if n not in self.used), None)

    def take(self, call: Call) -> int | None:
        """The index of the call's answer, or None if it must ask."""
        with self._lock:
            used = self._used.setdefault(call.try_key, set())
            free = [n for n in range(len(self.slots)) if n not in used]
            index = next((n for n in free if self._fits(n, call, is_next=n == free[0])), None)
            if index is not None:
                self._restore(index, call)
                used.add(index)
                self.is_reordered |= index != free[0]
            return index

    def _fits(self, index: int, call: Call, *, is_next: bool) -> bool:
        slot = self.slots[index]
        return not self._compare(slot, call.value, call.schema) if slot.item else is_next

    def _restore(self, index: int, call: Call) -> None:
        """A new answer has only copies of the graph's values, and so may a stored one."""
        slot, sent = self.slots[index], self._sent[index]
        if slot.item is None:
            return
        is_loose = isinstance(self.values, LooselyLoaded)
        if slot.is_new or slot.item.traits.is_conversation or is_loose:
            copy = to_json(sent)
            self.values[index] = formats.with_real_values(
                slot.item, copy, call.value, slot.decision
            )
