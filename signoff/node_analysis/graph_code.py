"""Finds the places where a graph asks, and which of them asked a given question."""

import logging
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import FunctionType
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.constants import START
from langgraph.pregel import Pregel
from langgraph.types import interrupt

from signoff.domain.words import humanize
from signoff.langgraph_support import graph_parts
from signoff.langgraph_support.graph_parts import Graph, function_of, parts_of
from signoff.node_analysis.answer_shapes import BLANK, Shape
from signoff.node_analysis.following import Node, Start, follow
from signoff.node_analysis.interpreter import source
from signoff.node_analysis.interpreter.calls import Reader, unwrapped
from signoff.node_analysis.interpreter.frames import Site
from signoff.node_analysis.interpreter.notes import Notes, subscript
from signoff.node_analysis.interpreter.values import SCALARS, Fields, Items, Known, Unknown, Value
from signoff.node_analysis.usage import Usage

NO_SOURCE = "The code that asks this could not be found or followed"
SEVERAL = "Several places in the code could be asking this, and they read their answers differently"
MAX_CACHED = 256

Facts = dict[str, Any] | None
"""What is known of the state that the node is given."""

log = logging.getLogger("signoff")


@dataclass(eq=False)
class InterruptSite:
    """One place that asks."""

    start: Start
    site: Site
    payload: Value
    asking: set[FunctionType]
    is_called: bool
    _usages: dict[str, Usage | None] = field(default_factory=dict)

    def read(
        self, payload: Any, answer: Any, assumed: bool | None = None, facts: Facts = None
    ) -> Notes:
        reader = Reader(self.asking, self.site, answer, assumed, Notes(payload))
        follow(reader, self.start, facts)
        return reader.notes

    @cached_property
    def _notes(self) -> Notes:
        return self.read(None, ...)

    def usage(self, payload: Any, facts: Facts = None) -> Usage | None:
        """Shared by the payloads that differ only in values which the reading does not need."""
        offered = _options_in(payload)
        try:
            places = [use.echoes for use in self._notes.uses.values() if use.echoes is not None]
            echoed = [subscript(payload, each) for each in places]
            if (key := repr([_outline(payload), offered, echoed, facts])) not in self._usages:
                if len(self._usages) >= MAX_CACHED:
                    self._usages.clear()
                self._usages[key] = None
                read = partial(self.read, payload)
                usage = Usage(Shape(self._notes, payload), read, offered, facts, self.is_called)
                _ = usage.choices, usage.schema
                self._usages[key] = usage
        except Exception:  # Whatever stops the reading, the question can still be put.
            log.debug("A node's code could not be followed.", exc_info=True)
            return None
        return self._usages[key]

    def is_in(self, node: str) -> bool:
        return self.start.node is not None and self.start.node.name == node

    @property
    def sketch(self) -> Any:
        """Its payload as far as the code tells, with None for the rest."""
        return _sketch(self.payload)


class GraphCode:
    """Reads a graph's source on demand. None of its code is run."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._lock = graph, threading.RLock()
        self._of_node: dict[str, list[InterruptSite | None]] = {}
        self._of_start: dict[Any, tuple[list[InterruptSite | None], set[FunctionType]]] = {}

    def usage(self, node: str, payload: Any, facts: Facts = None) -> Usage | str:
        """How the answer to this question is used, or why that cannot be told."""
        found = self.candidates(node, payload, facts)
        if not found or None in found or not (first := found[0]):
            return NO_SOURCE
        is_alike = all(each and each.choices == first.choices for each in found)
        return first if is_alike else SEVERAL

    def candidates(self, node: str, payload: Any, facts: Facts = None) -> list[Usage | None]:
        """One for each place that could have asked it."""
        with self._lock:
            asked = self.questions(node)
            # A value that the code takes from a global may have changed since it was read.
            for is_exact in (True, False):
                if found := [q for q in asked if not q or _fits(q.payload, payload, is_exact)]:
                    break
            # A tool, or a subgraph that the node calls, has a state of its own.
            return [
                q.usage(payload, facts if q.is_in(node) else None) if q else None for q in found
            ]

    def questions(self, node: str) -> list[InterruptSite | None]:
        """Those that a node of this name may ask. None stands for code that cannot be read."""
        with self._lock:
            if node not in self._of_node:
                named = (each for each in self._nodes if each.name == node) if self._asking else ()
                self._of_node[node] = [*dict.fromkeys(q for n in named for q in self._asked_in(n))]
            return self._of_node[node]

    @cached_property
    def nodes(self) -> list[str]:
        """The names of all its nodes, also inside its subgraphs."""
        return [*dict.fromkeys(node.name for node in self._nodes)]

    @cached_property
    def askers(self) -> list[str]:
        """The nodes that an item may name, and whose code may ask."""
        inner = (node.name for node in self._nodes if not isinstance(node.runnable, Pregel))
        return [name for name in dict.fromkeys(inner) if self.questions(name)]

    def outline(self) -> list[Any]:
        """Changes if the code comes to read an answer in another way."""
        with self._lock:
            asked = ((node, q) for node in self.askers for q in self.questions(node) if q)
            found = ((node, q.sketch, q.usage(q.sketch)) for node, q in asked)
            return [[node, sketch, usage and usage.choices] for node, sketch, usage in found]

    def tools(self, name: str) -> list[BaseTool]:
        return [p for p in self._parts if issubclass(type(p), BaseTool) and p.name == name]

    @cached_property
    def _parts(self) -> list[Any]:
        return parts_of(self._graph)

    @cached_property
    def _nodes(self) -> list[Node]:
        """Also those of a graph that a node only calls, which LangGraph may take for a subgraph."""
        found = [*_nodes_of(self._graph, None)]
        for graph in graph_parts.graphs_in(self._parts):
            if not any(node.graph is graph for node in found):
                found += _nodes_of(graph, None)
        return found

    @cached_property
    def _asking(self) -> set[FunctionType]:
        functions = (each for each in self._parts if type(each) is FunctionType)
        names = {f: source.names_in(f.__code__) for f in functions if graph_parts.is_own_code(f, f)}
        asking: set[Any] = {interrupt}
        while more := {
            function
            for function, used in names.items()
            if function not in asking and _may_call(function, used, asking)
        }:
            asking |= more
        return asking - {interrupt}

    def _asked_in(self, node: Node) -> Iterator[InterruptSite | None]:
        """In its own function, in its tools, and in the graphs that it calls."""
        parts = parts_of(node.runnable)
        called = [graph for graph in graph_parts.graphs_in(parts) if graph is not node.graph]
        inner = [each for each in self._nodes if any(each.graph is graph for graph in called)]
        starts = [Start(function_of(each.runnable), each) for each in (node, *inner)]
        tools = (each for each in parts if issubclass(type(each), BaseTool))
        starts += [Start(function_of(tool), is_tool=True) for tool in tools]
        entered: set[FunctionType] = set()
        for start in starts:
            yield from self._asked_from(start, entered)
        # Such a function is called in a way that was not followed, so what it returns is lost.
        rest = [each for each in parts if type(each) is FunctionType and each in self._asking]
        elsewhere = {_plain(function_of(each.runnable)) for each in self._nodes}
        for function in rest:
            if function not in entered and function not in elsewhere:
                yield from self._asked_from(Start(function), entered)

    def _is_called(self, node: Node | None) -> bool:
        while node and node.parent:
            node = node.parent
        return node is not None and node.graph is not self._graph

    def _asked_from(self, start: Start, entered: set[FunctionType]) -> list[InterruptSite | None]:
        function = _plain(start.function)
        if function not in self._asking:
            return []
        key = function, start.node, start.is_tool
        if key not in self._of_start:
            reader = Reader(self._asking)
            try:
                follow(reader, start)
                found: list[InterruptSite | None] = [
                    InterruptSite(start, site, payload, self._asking, self._is_called(start.node))
                    for site, payload in reader.payloads.items()
                ]
            except Exception:  # Whatever stops the reading, the question can still be put.
                log.debug("A node's code could not be followed.", exc_info=True)
                found = [None]
            self._of_start[key] = found, {function, *reader.entered}
        entered |= self._of_start[key][1]
        return self._of_start[key][0]


def _options_in(payload: Any) -> dict[str, str]:
    """Their words, each with its label. One may be a mapping that has both."""
    options = payload.get("options", payload.get("choices")) if isinstance(payload, dict) else None
    found = {}
    for each in options if isinstance(options, list) else ():
        entry = each if isinstance(each, dict) else {"value": each}
        word = next((entry[key] for key in ("value", "id", "action", "key") if key in entry), None)
        if not isinstance(word, str):
            return {}
        found[word] = label if isinstance(label := entry.get("label"), str) else humanize(word)
    return found


def _plain(function: Any) -> Any:
    found = unwrapped(function, [], Fields())[0]
    return found if type(found) is FunctionType else None


def _nodes_of(graph: Graph, parent: Node | None) -> Iterator[Node]:
    for name in graph.nodes:
        if name != START:
            yield (node := Node(graph, name, parent))
            if isinstance(node.runnable, Pregel):
                yield from _nodes_of(node.runnable, node)


def _may_call(function: FunctionType, names: set[str], asking: set[Any]) -> bool:
    """By what its names stand for, or by a name alone, as that of a method."""
    meant = (source.look_up(function, name) for name in names)
    if any(_plain(each) in asking for each in meant if not issubclass(type(each), type)):
        return True
    return not names.isdisjoint(each.__name__ for each in asking)


def _fits(written: Value, payload: Any, is_exact: bool) -> bool:
    """Whether the code could have made this payload."""
    match written:
        case Known() if type(written.value) in SCALARS:
            return bool(
                written.value == payload or (not is_exact and not isinstance(payload, dict))
            )
        case Unknown() if written.template:
            pieces = filter(None, written.template if is_exact else ())
            return isinstance(payload, str) and all(piece in payload for piece in pieces)
        case Fields() if written.kind is dict:
            entries = {str(key): value for key, value in written.entries.items()}
            if not isinstance(payload, dict) or (written.is_complete and payload.keys() - entries):
                return False
            # A key that is set on some paths only has no origin, and may be missing.
            return all(
                _fits(value, payload[key], is_exact) if key in payload else value == Unknown()
                for key, value in entries.items()
            )
        case Items():
            return isinstance(payload, list)
    return True


def _sketch(written: Value) -> Any:
    if isinstance(written, Fields):
        return {str(key): _sketch(value) for key, value in written.entries.items()}
    if isinstance(written, Items):
        return [*map(_sketch, written.entries)]
    if isinstance(written, Unknown) and written.template:
        return "".join(piece or "…" for piece in written.template)
    data = written.value if isinstance(written, Known) else None
    return data if type(data) in (*SCALARS, list) else None


def _outline(payload: Any, depth: int = 4) -> Any:
    if isinstance(payload, dict) and depth:
        return {key: _outline(value, depth - 1) for key, value in payload.items()}
    return type(payload).__name__, isinstance(payload, str) and bool(BLANK.search(payload[:2000]))
