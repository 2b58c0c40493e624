"""Static breakpoints: telling that a thread stands at one, and changing its state there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.channels import LastValue
from langgraph.types import Command, Overwrite, Send, StateSnapshot, StateUpdate
from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from signoff.catalog import Graph
from signoff.errors import InvalidAnswer
from signoff.formats.breakpoint import TOOL_CALLS
from signoff.values import to_json

SENDS = "__pregel_tasks"


@dataclass(frozen=True)
class Stop:
    """A step, of the graph or of a subgraph, that a breakpoint keeps from beginning."""

    snapshot: StateSnapshot
    guarded: set[str]
    can_edit: bool
    level: Any = None
    """The graph or subgraph, where its code is at hand."""
    sends: Sequence[Send] = ()

    @property
    def edited_by(self) -> str | None:
        """The decision that changed the state here, if the step has not begun since."""
        metadata: dict[str, Any] = dict(self.snapshot.metadata or {})
        return metadata.get("decision_id") if metadata.get("source") == "update" else None


def stop_at(graph: Graph, level: Graph, snapshot: StateSnapshot) -> Stop | None:
    if not (level.interrupt_before_nodes or level.interrupt_after_nodes) or not snapshot.next:
        return None
    begun = len(snapshot.next) < len(snapshot.tasks) or any(
        task.interrupts or task.error or getattr(task.state, "metadata", None)
        for task in snapshot.tasks
    )
    guarded = {node for node in snapshot.next if _among(node, level.interrupt_before_nodes)}
    if begun or not (guarded or level.interrupt_after_nodes):
        return None
    before = _step_before(graph, snapshot)
    if not (guarded or any(_among(node, level.interrupt_after_nodes) for node in before)):
        return None
    saved = graph.checkpointer.get_tuple(snapshot.config)  # type: ignore[union-attr]
    sends = saved.checkpoint["channel_values"].get(SENDS, ()) if saved else ()
    builder = getattr(level, "builder", None)
    can_edit = bool(builder and before) and _gone_to(builder, before, snapshot) is not None
    # A `Send` carries its own input, which a change reaches only if a router sends anew.
    can_edit = can_edit and (not sends or any(_routers(builder, before)))
    return Stop(snapshot, guarded, can_edit, level, sends)


def edit(graph: Graph, stop: Stop, changes: dict[str, Any], config: RunnableConfig) -> None:
    """Writes the changes as if the step before had, so that its routers choose again."""
    values, builder = dict(stop.snapshot.values), stop.level.builder
    if TOOL_CALLS in changes and TOOL_CALLS not in values:
        changes = dict(changes)
        changes["messages"] = _with_calls(values["messages"], changes.pop(TOOL_CALLS))
    update = {name: _write(stop.level, name, new, values[name]) for name, new in changes.items()}

    if issubclass(builder.state_schema, BaseModel):  # It would refuse to be read ever again.
        plain = {
            name: new.value if isinstance(new, Overwrite) else new for name, new in update.items()
        }
        try:
            builder.state_schema.model_validate(values | plain)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidAnswer(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None

    first, *others = before = _step_before(graph, stop.snapshot)
    goto = _gone_to(builder, before, stop.snapshot)
    written: Any = Command(update=update, goto=goto) if goto else update
    updates = [StateUpdate(written, first)]
    config["configurable"]["checkpoint_ns"] = stop.snapshot.config["configurable"]["checkpoint_ns"]
    graph.bulk_update_state(config, [updates + [StateUpdate(None, node) for node in others]])


def _gone_to(builder: Any, before: list[str], snapshot: StateSnapshot) -> list[str] | None:
    """The next nodes that only a `Command(goto=...)` led to, and that an edit must name again.

    None if that cannot be told, because a router does not list where it may lead.
    """
    routers = _routers(builder, before)
    led_to = {end for start, end in builder.edges if start in before}
    led_to |= {end for _, end in builder.waiting_edges}
    led_to |= {end for router in routers for end in (router.ends or {}).values()}
    rest = [node for node in snapshot.next if node not in led_to]
    if rest and any(router.ends is None for router in routers):
        return [] if len(before) == 1 else None
    return rest


def _routers(builder: Any, nodes: list[str]) -> list[Any]:
    return [router for node in nodes for router in builder.branches.get(node, {}).values()]


def _step_before(graph: Graph, snapshot: StateSnapshot) -> list[str]:
    """The nodes that ran last, whatever has been written by hand since."""
    while snapshot.parent_config:
        by_hand = (snapshot.metadata or {}).get("source") == "update"
        snapshot = graph.get_state(snapshot.parent_config)
        if not by_hand:
            return list(dict.fromkeys(task.name for task in snapshot.tasks))
    return []


def _write(level: Graph, name: str, new: Any, old: Any) -> Any:
    """The new value in the old one's type, and in its place: a reducer would add it to the old."""
    channel: Any = level.channels[name]
    if name != "messages" and new is not None and repr(to_json(old)) != repr(old):
        declared = channel.ValueType if isinstance(old, list | dict) else type(old)
        try:
            new = TypeAdapter(declared).validate_python(new)
        except (ValidationError, PydanticUserError):
            raise InvalidAnswer(f"The new {name} does not fit its type.") from None
    return new if isinstance(channel, LastValue) else Overwrite(new)


def _with_calls(messages: list[Any], calls: list[dict[str, Any]]) -> list[Any]:
    *earlier, last = messages
    edited = [old | {"args": new["args"]} for old, new in zip(last.tool_calls, calls, strict=True)]
    return [*earlier, last.model_copy(update={TOOL_CALLS: edited})]


def _among(node: str, nodes: Any) -> bool:
    return not node.startswith("__") if nodes == "*" else node in nodes
