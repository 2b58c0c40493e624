"""Makes items of a thread's interrupts and breakpoints."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from langgraph.types import Interrupt, StateSnapshot

from signoff import formats, subjects
from signoff.config.signoff_toml import GraphConfig
from signoff.domain.items import Item, Question
from signoff.domain.json_values import bounded, kinds_in, to_json
from signoff.domain.messages import conversation, last_calls, request, request_images
from signoff.engines import blank_types, shown_state
from signoff.engines.breakpoint_stops import Stop
from signoff.formats import comparing
from signoff.langgraph_support.langgraph_private import PUSH
from signoff.langgraph_support.versions import response_schema
from signoff.node_analysis import GraphCode
from signoff.node_analysis.declared_answers import question_for
from signoff.storage.rows import ThreadConfig

TOO_LARGE = (
    "This is too large to show whole, so it cannot be approved or answered: "
    "cancel it or end its thread, and have the graph ask about less at a time."
)

_sorted_json = json.JSONEncoder(sort_keys=True).encode


@dataclass(frozen=True)
class GraphInfo:
    """What is known of a graph, besides its threads, when its questions are made into items."""

    title: str
    """For a question that has none of its own."""
    config: GraphConfig
    code: GraphCode | None = None


@dataclass(frozen=True)
class ItemBuilder:
    thread_config: ThreadConfig
    graph: GraphInfo
    root: StateSnapshot

    def interrupt(
        self,
        snapshot: StateSnapshot,
        node: str,
        pause: Interrupt,
        repeats: bool,
        question_id: str,
        inner_values: Any = None,
    ) -> Item:
        """`inner_values` are those of the subgraph that asks, if the snapshot does not show it."""
        hashed, payload = _as_hashed(pause.value)
        shown, cut = bounded(payload)
        schema = response_schema(pause)
        question = formats.read(shown, schema if isinstance(schema, dict) else None)
        declaration, code = self.graph.config.questions.get(node), self.graph.code
        state = None if "#" in question_id else snapshot.values  # A sent task has its own input.
        question = question_for(
            question, shown, declaration, code, node, repeats=repeats, cut=cut, state=state
        )
        question = blank_types.typed_calls(question, code)
        if comparing.needs_payload(question):
            question = replace(question, payload=shown)
        position = {"node": node, "question_id": question_id, "interrupt_id": pause.id}
        item = self._item(
            question, cut, snapshot, hashed, inner_values, repeats=repeats, **position
        )
        return item if hashed is payload or item.calls else _with_decimals(item)

    def breakpoint(self, stops: list[Stop]) -> Item:
        """One item for all of them, since going on passes every one."""
        nodes = list(dict.fromkeys(node for stop in stops for node in stop.snapshot.next))
        interrupt_id = " ".join(["breakpoint", *(checkpoint_id(stop.snapshot) for stop in stops)])
        position = {"node": nodes[0], "question_id": f"/{nodes[0]}", "interrupt_id": interrupt_id}
        question, cut = _before(nodes, stops, self.graph.code)
        return self._item(question, cut, stops[0].snapshot, nodes, **position)

    def raised(self, stop: Stop, node: str, pause: Interrupt, question_id: str) -> Item:
        """A `NodeInterrupt` is decided as a breakpoint is: by going on, perhaps with a change."""
        question, cut = _before([node], [stop], self.graph.code)
        hashed, why = _as_hashed(pause.value)
        text = why if isinstance(why, str) else json.dumps(why, ensure_ascii=False)
        said, cut_too = bounded(text)
        description = "\n\n".join(filter(None, [said, question.description]))
        question = replace(question, description=description)
        position = {"node": node, "question_id": question_id, "interrupt_id": pause.id}
        return self._item(question, cut or cut_too, stop.snapshot, hashed, **position)

    def _item(
        self,
        question: Question,
        cut: bool,
        snapshot: StateSnapshot,
        hashed: Any,
        inner_values: Any = None,
        **position: Any,
    ) -> Item:
        config = self.graph.config
        levels = (inner_values, snapshot.values, self.root.values)  # The innermost is the newest.
        values = shown_state.merged(levels)
        shown, is_shown_cut = shown_state.shown(values, config.show)
        identity = [
            self.thread_config.id,
            checkpoint_id(snapshot),
            position["interrupt_id"],
            hashed,
        ]
        # The checkpoint's id stands for the rest, so no decision outlasts a change in what it saw.
        if written := shown_state.written_since([snapshot, self.root], config):
            identity.append({name: shown[name] for name in written if name in shown})
        if cut or is_shown_cut:
            question = formats.held(question, "size", TOO_LARGE if cut else shown_state.TOO_LARGE)
        source = question.source or request(self.root.values)
        filled_in = subjects.describe(question, values, source, config)
        filled_in["title"] = filled_in["title"] or self.graph.title
        filled_in |= {"source": source, "state": shown}
        if question.source:
            filled_in["source_images"] = request_images(self.root.values)
        else:
            filled_in["conversation"] = next(filter(None, map(conversation, levels)), [])
        if question.calls or question.has_calls_in_data:
            filled_in["call_ids"] = _call_ids(question, levels)
        return Item(
            **vars(question) | filled_in,
            **position,
            id=item_id(identity),
            thread_id=self.thread_config.id,
            graph=self.thread_config.graph,
            owner=self.thread_config.owner,
            since=datetime.fromisoformat(snapshot.created_at or "").astimezone(UTC),
            checkpoint_id=checkpoint_id(self.root),
        )


def item_id(identity: list[Any]) -> str:
    return hashlib.sha256(_sorted_json(identity).encode()).hexdigest()[:24]


def checkpoint_id(snapshot: StateSnapshot) -> str:
    return str(snapshot.config["configurable"]["checkpoint_id"])


def path_part(node: str, path: Sequence[Any] | None = None) -> str:
    """A task's part of a question's id. Tasks that were sent to one node differ by their number."""
    return f"/{node}#{path[1]}" if path and path[0] == PUSH else f"/{node}"


def with_remark(item: Item, sentence: str) -> Item:
    return replace(item, description="\n\n".join(filter(None, [item.description, sentence])))


def _before(nodes: list[str], stops: list[Stop], code: GraphCode | None) -> tuple[Question, bool]:
    states = [to_json(stop.values) for stop in stops]
    state = states[0] if len(stops) == 1 else {"states": states}
    sent = [(s.node, to_json(s.arg)) for stop in stops for s in stop.sends or stop.kept_sends]
    can_edit = len(stops) == 1 and stops[0].can_edit
    made_later = [name for stop in stops for name in stop.made_later]
    question, cut = formats.breakpoint.question(state, nodes, can_edit, sent, made_later)
    if len(stops) > 1:
        question = formats.breakpoint.in_several_subgraphs(question)
    return blank_types.typed_state(question, stops[0].level, code), cut


def _with_decimals(item: Item) -> Item:
    """Tool calls and breakpoints have theirs among their `kinds`."""
    kinds = kinds_in({"data": item.data, "before": item.before})
    return replace(item, decimals=[path for path, kind in kinds.items() if kind == "decimal"])


def _as_hashed(value: Any) -> tuple[Any, Any]:
    """A payload for its item's id, and for showing. Stored ids took decimals for floats."""
    found: list[Decimal] = []

    def as_float(number: Decimal) -> Any:
        found.append(number)
        return float(number) if number.is_finite() and math.isfinite(number) else str(number)

    hashed = to_json(value, as_float)
    return hashed, to_json(value) if found else hashed


def _call_ids(question: Question, levels: Sequence[Any]) -> list[str | None]:
    """Few requests name their calls' ids, but the message that made the calls does."""
    states = (values for values in levels if isinstance(values, dict))
    made = next(filter(None, (last_calls(values.get("messages")) for values in states)), [])
    if not question.calls:
        return [call["id"] for call in made]
    if isinstance(question.payload, dict) and (id := question.payload.get("tool_call_id")):
        return [str(id)]
    ids: list[str | None] = []
    for call in question.calls:
        alike = (c for c in made if c.get("name") == call["name"] and c["id"] not in ids)
        ids.append(next((c["id"] for c in alike if to_json(c.get("args")) == call["args"]), None))
    return ids
