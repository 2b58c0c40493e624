"""Makes items of a thread's interrupts and breakpoints."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from langgraph.types import Interrupt, StateSnapshot

from signoff import formats
from signoff.conversation import conversation, first_words
from signoff.items import Item, Question
from signoff.runs.breakpoints import Stop
from signoff.storage.rows import Origin
from signoff.values import bounded, gist, one_line, to_json

_sorted_json = json.JSONEncoder(sort_keys=True).encode


@dataclass(frozen=True)
class Asker:
    origin: Origin
    title: str
    """For a question that has none of its own."""
    root: StateSnapshot

    def interrupt(
        self, snapshot: StateSnapshot, node: str, pause: Interrupt, repeats: bool
    ) -> Item:
        payload = to_json(pause.value)
        shown, cut = bounded(payload)
        schema = pause.response_schema if isinstance(pause.response_schema, dict) else None
        question = formats.read(shown, schema)
        return self._item(question, cut, snapshot, node, pause.id, payload, repeats)

    def breakpoint(self, stops: list[Stop]) -> Item:
        """One item for all of them, since going on passes every one."""
        snapshot = stops[0].snapshot
        nodes = list(dict.fromkeys(node for stop in stops for node in stop.snapshot.next))
        states = [to_json(stop.snapshot.values) for stop in stops]
        state = states[0] if len(stops) == 1 else {"states": states}
        can_edit = len(stops) == 1 and stops[0].can_edit
        sent = [(send.node, to_json(send.arg)) for stop in stops for send in stop.sends]
        question, cut = formats.breakpoint.question(state, nodes, can_edit, sent)
        place = " ".join(["breakpoint", *(checkpoint_id(stop.snapshot) for stop in stops)])
        return self._item(question, cut, snapshot, nodes[0], place, nodes, repeats=False)

    def _item(
        self,
        question: Question,
        cut: bool,
        snapshot: StateSnapshot,
        node: str,
        interrupt_id: str,
        payload: Any,
        repeats: bool,
    ) -> Item:
        identity = [self.origin.id, checkpoint_id(snapshot), interrupt_id, payload]
        question = formats.as_clipped(question) if cut else question
        source = question.source or first_words(self.root.values)
        filled_in: dict[str, Any] = {
            "title": question.title or self.title,
            "subject": question.subject or (one_line(source) if source else gist(question.data)),
            "source": source,
        }
        if not question.source:  # A paused subgraph has the newer messages.
            filled_in["conversation"] = conversation(snapshot.values) or conversation(
                self.root.values
            )
        return Item(
            **vars(question) | filled_in,
            id=hashlib.sha256(_sorted_json(identity).encode()).hexdigest()[:24],
            thread_id=self.origin.id,
            graph=self.origin.graph,
            owner=self.origin.owner,
            since=datetime.fromisoformat(snapshot.created_at or "").astimezone(UTC),
            node=node,
            repeats=repeats,
            interrupt_id=interrupt_id,
            checkpoint_id=checkpoint_id(self.root),
        )


def checkpoint_id(snapshot: StateSnapshot) -> str:
    return str(snapshot.config["configurable"]["checkpoint_id"])
