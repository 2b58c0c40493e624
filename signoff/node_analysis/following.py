"""Follows an answer out of its node: into the state, the routers and the nodes that come next."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langgraph.channels import BinaryOperatorAggregate
from langgraph.constants import END
from langgraph.types import Command, Send

from signoff.domain.type_hints import is_model
from signoff.langgraph_support.graph_parts import Graph, function_of
from signoff.node_analysis.interpreter import library, operations, values
from signoff.node_analysis.interpreter.calls import Reader, unwrapped
from signoff.node_analysis.interpreter.frames import CannotFollow, Frame, Raised
from signoff.node_analysis.interpreter.notes import Effect
from signoff.node_analysis.interpreter.values import Fields, Items, Known, Unknown, Value

MAX_NODES = 6
STATE = Unknown(("state",))


@dataclass(frozen=True, eq=False)
class Node:
    """A node of a graph, and the node that this graph is, if it is a subgraph."""

    graph: Graph
    name: str
    parent: "Node | None" = None

    @property
    def builder(self) -> Any:
        return getattr(self.graph, "builder", None)

    @property
    def state_class(self) -> type:
        """A model or a dataclass may have properties that a router asks."""
        schema = self.builder.state_schema
        return schema if is_model(schema) else dict

    @property
    def runnable(self) -> Any:
        return self.graph.nodes[self.name].bound


@dataclass(frozen=True, eq=False)
class Start:
    """A function that LangGraph or an agent calls."""

    function: Any
    node: Node | None = None
    is_tool: bool = False


def follow(reader: Reader, start: Start, facts: dict[str, Any] | None = None) -> None:
    """Fills in the reader's notes. `facts` are those of `facts_of`."""
    node = start.node if start.node and start.node.builder is not None else None
    fields = STATE if facts is None else {name: _fact(name, each) for name, each in facts.items()}
    state = Fields((fields,), node.state_class if node else dict)
    frame = reader.run(start.function, [state] if node else [], is_answered=False)
    for value in _results(reader, frame):
        if node:
            _Follower(reader, node).leave(node, state, value, depth=0)
            continue
        reader.notes.effects.add(Effect("return", "", values.constants_in(value)))
        reader.notes.pass_on(value, "the result")
        if start.is_tool:  # Its result goes to a model.
            reader.notes.treat_as(value, "words")
        elif start.node is None:  # Whoever called it goes on with that.
            reader.notes.lost |= values.sources_of(value)


def facts_of(state: Mapping[str, Any]) -> dict[str, Any]:
    """A state's numbers and flags, and the length of each short list. The rest is left unknown."""

    def fact(value: Any) -> Any:
        if type(value) is list and len(value) <= operations.MAX_ENTRIES:
            return [None] * len(value)
        is_finite = type(value) is float and math.isfinite(value)
        return value if value is None or type(value) in (bool, int) or is_finite else "?"

    return {name: fact(value) for name, value in state.items()}


def _fact(name: str, value: Any) -> Value:
    if isinstance(value, list):
        return Items((Unknown(),) * len(value))
    return Unknown(("state", name)) if value == "?" else Known(value)


def _results(reader: Reader, frame: Frame) -> list[Value]:
    for scope, error in frame.raised:
        if scope.is_answered and error.is_meant:
            reader.notes.effects.add(Effect("raise", error.kind.__name__))
        elif scope.is_answered:
            reader.notes.fails = True
    return [value for scope, value in frame.returned if scope.is_answered]


class _Follower:
    def __init__(self, reader: Reader, asker: Node) -> None:
        self._reader, self._notes, self._visited = reader, reader.notes, [(asker.graph, asker.name)]

    def leave(self, node: Node, state: Fields, result: Value, depth: int) -> None:
        """What happens once the node has returned `result`."""
        routed: list[list[list[str | None]]] = []
        if isinstance(result, Items) and len(result.entries) == 1:
            result = result.entries[0]
        if isinstance(result, Fields) and result.kind is Command:
            gotos = _alternatives(result.entries.get("goto", Items()))
            routed.append([_destinations(each, None) for each in gotos])
            if "graph" in result.entries and node.parent:
                node = node.parent
            result = result.entries.get("update", Known(None))
        state = self._updated(node, state, result)
        sure = sorted(end for start, end in node.builder.edges if start == node.name)
        branches = node.builder.branches.get(node.name, {}).values()
        routed += [self._route(each, state) for each in branches]
        unsure: list[str | None] = []
        for ways in routed:
            if len(ways) == 1 and None not in ways[0]:
                sure += filter(None, ways[0])
            else:
                unsure += [name for way in ways for name in way]
        for name in [*sure, *unsure]:
            is_followed = name in sure or depth == 0
            if name != END:
                kind: Any = "goto" if is_followed else "may go to"
                self._notes.effects.add(Effect(kind, name or "?", (node.name,)))
            if is_followed and name in node.graph.nodes:
                self._visit(Node(node.graph, str(name), node.parent), state, depth + 1)
        if node.parent and node.parent.builder and not {*sure, *unsure} - {END}:
            shared = {k: v for k, v in state.entries.items() if k in node.parent.graph.channels}
            self.leave(node.parent, Fields((STATE,)), Fields((shared,)), depth)

    def _visit(self, node: Node, state: Fields, depth: int) -> None:
        function = function_of(node.runnable)
        is_new = not any(node.graph is graph and node.name == name for graph, name in self._visited)
        asks = unwrapped(function, [], Fields())[0] in self._reader.asking if function else False
        self._notes.comes_back |= (node.graph, node.name) == self._visited[0]
        if asks or not is_new or len(self._visited) > MAX_NODES:
            return
        lost = set(self._notes.lost)
        self._visited.append((node.graph, node.name))
        results: list[Value] = [Known(None)]
        with suppress(CannotFollow):
            frame = self._reader.run(function, [state], is_answered=True)
            results = _results(self._reader, frame)
        for result in results:
            self.leave(node, state, result, depth)
        self._notes.lost = lost  # By now the answer is only data, such as a model's input.

    def _updated(self, node: Node, state: Fields, update: Value) -> Fields:
        notes = self._notes
        if update == Known(None) or (isinstance(update, Unknown) and not update.sources):
            return state
        try:
            layers = operations.merged(notes, Fields(), update).layers
        except Raised:  # LangGraph takes only a mapping for an update.
            notes.fails = True
            return state
        for layer in layers:
            if not isinstance(layer, dict):
                notes.pass_on(layer, "the state")
                for use in notes.of(layer):
                    use.replaces.append(STATE.origin or ())
                state = state.with_layer(layer) if layer.sources else state
                continue
            for name, value in layer.items():
                channel: Any = node.graph.channels.get(name)
                if channel is None or state.entries.get(name) is value:
                    continue
                notes.effects.add(Effect("write", name, values.constants_in(value)))
                notes.pass_on(value, name)
                library.declare(notes, value, channel.ValueType)
                if channel.ValueType is str and isinstance(value, Unknown):
                    notes.treat_as(values.part(value.sources), "words")
                for use in notes.of(value):
                    use.names.append(name)
                    use.replaces.append(("state", name))
                is_added = isinstance(channel, BinaryOperatorAggregate)
                state = state.with_layer({name: _added(value) if is_added else value})
        return state

    def _route(self, branch: Any, state: Fields) -> list[list[str | None]]:
        """Each choice of nodes that the router may make. None stands for any node."""
        try:
            frame = self._reader.run(function_of(branch.path), [state], is_answered=True)
        except CannotFollow:
            self._notes.lost |= values.sources_of(state)
            return [[None]]
        ways = []
        results = _results(self._reader, frame)
        for result in (each for found in results for each in _alternatives(found)):
            operations.note_compared(self._notes, result, *(branch.ends or ()))
            if isinstance(result, Unknown):
                self._notes.lost |= result.sources
            try:
                way = _destinations(result, branch.ends)
            except (KeyError, TypeError):  # Its map of paths has no such key.
                self._notes.fails = True
            else:
                ways += [way] if way not in ways else []
        return ways


def _added(value: Value) -> Value:
    """What a reducer makes of it, which for messages and lists has it at the end."""
    if isinstance(value, Fields):
        value = Items((value,))
    if not isinstance(value, Items):
        return values.made_from(value)
    messages = (
        Fields(({"content": each.entries[1]},))
        if isinstance(each, Items) and len(each.entries) == 2
        else each
        for each in value.entries
    )
    return Items(tuple(messages), is_complete=False)


def _alternatives(value: Value) -> list[Value]:
    names = sorted(value.among) if isinstance(value, Unknown) else []
    return [*map(Known, names)] or [value]


def _destinations(value: Value, ends: dict[Any, str] | None) -> list[str | None]:
    found: list[str | None] = []
    for each in value.entries if isinstance(value, Items) else [value]:
        is_sent = isinstance(each, Fields) and each.kind is Send
        name = operations.plain(each.entries["node"] if is_sent else each)  # type: ignore[attr-defined]
        found.append(None if name is ... else ends[name] if ends and not is_sent else str(name))
    return found
