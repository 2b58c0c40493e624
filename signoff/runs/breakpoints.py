"""Static breakpoints: telling that a thread stands at one, and changing its state there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.channels import LastValue
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint
from langgraph.types import Command, Overwrite, Send, StateSnapshot, StateUpdate
from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from signoff.catalog import Graph
from signoff.errors import InvalidAnswer
from signoff.formats.breakpoint import TOOL_CALLS
from signoff.formats.calls import member, with_real_args
from signoff.merging import merge
from signoff.runs.langgraph_private import ASKED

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
    before: Sequence[str] = ()
    """The nodes of the step before, in whose name a change is written."""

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
    # A run that saved only its last checkpoint is over, so something has stopped it here.
    is_after = before is None or any(_among(n, level.interrupt_after_nodes) for n in before)
    return _stop(graph, level, snapshot, guarded, before or []) if guarded or is_after else None


def stop_raised_by(graph: Graph, level: Graph, snapshot: StateSnapshot, node: str) -> Stop:
    """For a node that raised `NodeInterrupt`. A change would begin its siblings anew."""
    before = _step_before(graph, snapshot) if len(snapshot.tasks) == 1 else None
    return _stop(graph, level, snapshot, {node}, before or [])


def _stop(
    graph: Graph, level: Graph, snapshot: StateSnapshot, guarded: set[str], before: list[str]
) -> Stop:
    sends = _checkpoint(graph, snapshot)["channel_values"].get(SENDS, ())
    builder = getattr(level, "builder", None)
    can_edit = bool(builder and before) and _gone_to(builder, before, snapshot) is not None
    # A `Send` carries its own input, which a change reaches only if a router sends anew.
    can_edit = can_edit and (not sends or any(_routers(builder, before)))
    return Stop(snapshot, guarded, can_edit, level, sends, before)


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

    first, *others = before = list(stop.before)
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


def _step_before(graph: Graph, snapshot: StateSnapshot) -> list[str] | None:
    """The nodes that ran last, whatever has been written by hand since. None if it is not known."""
    while (metadata := snapshot.metadata or {}).get("source") == "update":
        if not snapshot.parent_config:
            return []
        snapshot = graph.get_state(snapshot.parent_config)
    parent = graph.get_state(snapshot.parent_config) if snapshot.parent_config else None
    if metadata.get("source") != "loop" or (
        parent and (parent.metadata or {}).get("step") == metadata.get("step", 0) - 1
    ):
        return list(dict.fromkeys(task.name for task in parent.tasks)) if parent else []
    # With durability="exit", the steps since the parent left no checkpoints.
    return _last_triggered(_checkpoint(graph, snapshot))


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


def _checkpoint(graph: Graph, snapshot: StateSnapshot) -> Checkpoint:
    saved = cast(BaseCheckpointSaver[Any], graph.checkpointer).get_tuple(snapshot.config)
    assert saved is not None
    return saved.checkpoint


def _write(level: Graph, name: str, new: Any, old: Any) -> Any:
    """The changed value, in the old one's place: a reducer would add it to the old."""
    channel: Any = level.channels[name]
    if name != "messages":
        new = merge(old, new, name) if old else _as_declared(channel, old, new, name)
    return new if isinstance(channel, LastValue) else Overwrite(new)


def _as_declared(channel: Any, old: Any, new: Any, name: str) -> Any:
    """An empty value has no types to keep, so the state's schema gives them."""
    if new is None or not isinstance(old, list | dict | set | tuple | None):
        return merge(old, new, name)
    try:
        return TypeAdapter(channel.ValueType).validate_python(new)
    except PydanticUserError:  # It declares types that cannot be checked.
        return merge(old, new, name)
    except ValidationError:
        raise InvalidAnswer(f"The new {name} does not fit its type.") from None


def _with_calls(messages: list[Any], calls: list[dict[str, Any]]) -> list[Any]:
    *earlier, last = messages
    pairs = zip(member(last, TOOL_CALLS), calls, strict=True)
    edited = {TOOL_CALLS: [old | {"args": with_real_args(new, old)["args"]} for old, new in pairs]}
    return [*earlier, last | edited if isinstance(last, dict) else last.model_copy(update=edited)]


def _among(node: str, nodes: Any) -> bool:
    return not node.startswith("__") if nodes == "*" else node in nodes
