"""Static breakpoints: telling that a thread stands at one, and what led there."""

import builtins
import dataclasses
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from langgraph.checkpoint.base import Checkpoint
from langgraph.types import PregelTask, StateSnapshot
from pydantic import BaseModel

from signoff.engines.breakpoint_stops import Step, Stop
from signoff.engines.item_builder import checkpoint_id
from signoff.engines.local.checkpoints import load
from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.langgraph_private import ASKED, ROOT, SENDS, is_internal

_PLAIN = (str, int, float, Decimal, list, tuple, dict, set, frozenset)


def stop_at(graph: Graph, level: Graph, snapshot: StateSnapshot) -> Stop | None:
    if not (level.interrupt_before_nodes or level.interrupt_after_nodes) or not snapshot.next:
        return None
    begun = len(snapshot.next) < len(snapshot.tasks) or any(
        task.interrupts or task.error or _has_gone_inside(task, snapshot) for task in snapshot.tasks
    )
    guarded = {node for node in snapshot.next if _among(node, level.interrupt_before_nodes)}
    if begun or not (guarded or level.interrupt_after_nodes):
        return None
    before = _step_before(graph, snapshot)
    # A run that saved only its last checkpoint is over, so something has stopped it here.
    is_after = before is None or any(_among(n, level.interrupt_after_nodes) for n in before.nodes)
    return _stop(graph, level, snapshot, guarded, before or Step()) if guarded or is_after else None


def _has_gone_inside(task: PregelTask, snapshot: StateSnapshot) -> bool:
    """With `checkpointer=True`, a subgraph also has the state in which an earlier call ended."""
    inner = task.state
    if not isinstance(inner, StateSnapshot) or not inner.metadata:
        return False
    return bool(inner.tasks) or checkpoint_id(inner) > checkpoint_id(snapshot)


def stop_raised_by(graph: Graph, level: Graph, snapshot: StateSnapshot, node: str) -> Stop:
    """For a node that raised `NodeInterrupt`. A change would begin its siblings anew."""
    before = _step_before(graph, snapshot) if len(snapshot.tasks) == 1 else None
    return _stop(graph, level, snapshot, {node}, before or Step())


def _stop(
    graph: Graph, level: Graph, snapshot: StateSnapshot, guarded: set[str], before: Step
) -> Stop:
    checkpoint = load(graph, snapshot.config).checkpoint
    sends, kept = checkpoint["channel_values"].get(SENDS, ()), ()
    builder: Any = getattr(level, "builder", None)
    if builder is None or ROOT in level.channels:  # Its state has no fields.
        return Stop(snapshot, guarded, False, level, sends)
    # A `Send` carries its own input, which a change reaches only if a router sends anew.
    has_router = any(builder.branches.get(node) for node in before.nodes)
    can_edit = bool(before.nodes) and (has_router or not sends)
    if sends and snapshot.parent_config and (snapshot.metadata or {}).get("source") == "update":
        earlier = load(graph, snapshot.parent_config).checkpoint["channel_versions"]
        if earlier.get(SENDS) == checkpoint["channel_versions"][SENDS]:
            sends, kept = (), sends
    schemas = {builder.nodes[n].input_schema: None for n in snapshot.next if n in builder.nodes}
    defaults, made_later = _unset_fields(schemas, snapshot.values | builder.managed)
    return Stop(snapshot, guarded, can_edit, level, sends, kept, before, defaults, made_later)


def _step_before(graph: Graph, snapshot: StateSnapshot) -> Step | None:
    """The step that ran last, whatever has been written by hand since. None if it is not known."""
    values = None
    while True:
        parent = graph.get_state(snapshot.parent_config) if snapshot.parent_config else None
        if not (parent and _is_by_hand(snapshot, parent)):
            break
        snapshot, values = parent, parent.values
    follows_parent = parent and _step(parent) == _step(snapshot) - 1
    if follows_parent or (snapshot.metadata or {}).get("source") != "loop":
        return Step([t.name for t in parent.tasks], parent.config, values) if parent else Step()
    # With durability="exit", the steps since the parent left no checkpoints.
    nodes = _last_triggered(load(graph, snapshot.config).checkpoint)
    return Step(nodes) if nodes else None


def _is_by_hand(snapshot: StateSnapshot, parent: StateSnapshot) -> bool:
    """Whether it is an edit of its parent, or the copy of one that repeats a failed step."""
    source = (snapshot.metadata or {}).get("source")
    if source == "fork" and _step(parent) == _step(snapshot) - 2:
        return all(task.result is None for task in parent.tasks)
    return source == "update"


def _step(snapshot: StateSnapshot) -> int:
    return (snapshot.metadata or {}).get("step", 0)


def _last_triggered(checkpoint: Checkpoint) -> list[str] | None:
    """Each step gives the channels that it changes the next version, and a node notes its own."""
    versions = {name: _number(each) for name, each in checkpoint["channel_versions"].items()}
    last = max(versions.values(), default=0)
    if versions.get(SENDS) == last and not checkpoint["channel_values"].get(SENDS):
        return None  # A node that is sent to notes nothing.
    return [
        node
        for node, seen in checkpoint["versions_seen"].items()
        if node != ASKED and max(map(_number, seen.values()), default=-1) == last - 1
    ] or None


def _number(version: str | int | float) -> int:
    return int(str(version).partition(".")[0])


def _among(node: str, nodes: Any) -> bool:
    return not is_internal(node) if nodes == "*" else node in nodes


# What a Pydantic or dataclass state gives a node for the fields that nothing has set


def _unset_fields(
    schemas: Iterable[Any], values: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The defaults that can be known now, and the names of those that are made when a node runs."""
    known: dict[str, Any] = {}
    unknown: list[str] = []
    for schema in schemas:
        factories = _factories(schema)
        if not (unset := [name for name in factories if name not in values]):
            continue
        given = {name: values[name] for name in factories if name in values}
        try:  # Twice, since a validator may make a value too.
            one, other = schema(**given), schema(**given)
        except (TypeError, ValueError):  # No node can run with this state.
            continue
        for name in unset:
            value = getattr(one, name, None)
            is_fixed = _is_constant(factories[name]) and value == getattr(other, name, None)
            if not is_fixed or known.setdefault(name, value) != value:
                unknown.append(name)
    return {n: v for n, v in known.items() if n not in unknown}, [*dict.fromkeys(unknown)]


def _factories(schema: Any) -> dict[str, Any]:
    """Each field's default factory, or None."""
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        return {name: field.default_factory for name, field in schema.model_fields.items()}
    fields = dataclasses.fields(schema) if dataclasses.is_dataclass(schema) else ()
    return {
        field.name: None if field.default_factory is dataclasses.MISSING else field.default_factory
        for field in fields
    }


def _is_constant(factory: Any) -> bool:
    """Calling it cannot tell: `date.today` gives the same twice, and another day when approved."""
    if factory is None or factory in _PLAIN:
        return True
    if fields := _factories(factory):
        return all(map(_is_constant, fields.values()))
    code = getattr(factory, "__code__", None)
    if code is None or code.co_freevars or code.co_argcount:
        return False
    names = vars(builtins) | factory.__globals__
    used = [names.get(name) for name in code.co_names]
    has_inner_code = any(isinstance(each, type(code)) for each in code.co_consts)
    return not has_inner_code and all(isinstance(each, _PLAIN) or each in _PLAIN for each in used)
