"""Changes the state at a static breakpoint.

All else stays as it was shown. Only where the routers of the step before choose otherwise for the
new values than for the old is their choice replaced, and whatever else led to a node still does.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.channels import BaseChannel, LastValueAfterFinish, NamedBarrierValueAfterFinish
from langgraph.errors import GraphBubbleUp
from langgraph.types import Send
from pydantic import BaseModel, ValidationError

from signoff.catalog.input_check import sentences
from signoff.domain.json_values import is_same, to_json
from signoff.domain.words import humanize
from signoff.engines.breakpoint_stops import Stop
from signoff.engines.local.checkpoints import amend, load, saver_of
from signoff.errors import InvalidAnswer, StorageError, describe
from signoff.formats.breakpoint import TOOL_CALLS
from signoff.formats.merging import merge
from signoff.formats.tool_calls import member, with_real_args
from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.langgraph_private import BRANCH, READ, SENDS, WRITE, whole_if_delta

UNCLEAR = "This change would alter which nodes run next, in a way that cannot be worked out here."
CALLS_SENT = "These tool calls have been handed on already, so a change would not reach them."


@dataclass
class _Choice:
    """Where the edges and routers of a step lead."""

    nodes: Counter[str] = field(default_factory=Counter)
    """By a node's channel, how often it is led to."""
    sends: list[Send] = field(default_factory=list)


def edit(graph: Graph, stop: Stop, changes: dict[str, Any], config: RunnableConfig) -> None:
    config = merge_configs(graph.config, config)
    saved = load(graph, stop.snapshot.config)
    old, stored = stop.snapshot.values, saved.checkpoint["channel_values"]
    update = _real_values(stop, changes)
    changed = {name: _as_stored(stop.level.channels[name], update[name], name) for name in update}

    was, now = _choice(stop, old, config), _choice(stop, old | update, config)
    if not _same_sends(was.sends, now.sends):
        changed[SENDS] = _without(stored.get(SENDS, []), was.sends) + now.sends
    elif stored.get(SENDS) and TOOL_CALLS in changes.keys() - update.keys():
        raise InvalidAnswer(CALLS_SENT)
    removed: set[str] = set()
    if was.nodes.keys() != now.nodes.keys():
        if not was.nodes.keys() <= stored.keys():
            raise InvalidAnswer(UNCLEAR)
        removed = _led_to_only_by_routers(graph, stop, was, now, config)
        changed |= _triggers(stop.level, stored, now.nodes.keys() - stored.keys(), removed)
    amend(graph, saved, config, changed, removed)


# The values


def _real_values(stop: Stop, changes: dict[str, Any]) -> dict[str, Any]:
    level, shown, changes = stop.level, stop.values, dict(changes)
    update = {}
    if TOOL_CALLS in changes and TOOL_CALLS not in shown:
        update["messages"] = _with_calls(shown["messages"], changes.pop(TOOL_CALLS))
    for name, new in changes.items():
        update[name] = merge(shown[name], new, name, level.channels[name].ValueType)
    if issubclass(level.builder.state_schema, BaseModel):  # It would refuse to be read ever again.
        try:
            level.builder.state_schema.model_validate(stop.snapshot.values | update)
        except ValidationError as error:
            path, fault = next(iter(sentences(error, changes).items()))
            raise InvalidAnswer(f"{humanize(path)}: {fault}" if path else fault) from None
    return update


def _with_calls(messages: list[Any], calls: list[dict[str, Any]]) -> list[Any]:
    *earlier, last = messages
    pairs = zip(member(last, TOOL_CALLS), calls, strict=True)
    edited = {TOOL_CALLS: [old | {"args": with_real_args(new, old)["args"]} for old, new in pairs]}
    return [*earlier, last | edited if isinstance(last, dict) else last.model_copy(update=edited)]


def _as_stored(channel: BaseChannel[Any, Any, Any], value: Any, name: str) -> Any:
    stored = whole_if_delta(channel, value)
    if isinstance(channel, LastValueAfterFinish):
        stored = (value, True)
    try:  # A channel of another kind may keep its value in another form, or not at all.
        loaded = channel.from_checkpoint(stored)
        is_kept = loaded.get() == value if loaded.is_available() else value == []
    except Exception:
        is_kept = False
    if not is_kept:
        raise InvalidAnswer(f"The graph cannot keep this value for {name}.")
    return stored


# What runs next


def _choice(stop: Stop, values: dict[str, Any], config: RunnableConfig) -> _Choice:
    choice = _Choice()
    for node, times in Counter(stop.before.nodes).items():
        for channel, value in _writes(stop.level, node, values, config) * times:
            if channel == SENDS:
                choice.sends.append(value)
            elif channel.startswith(BRANCH) and channel in stop.level.channels:
                choice.nodes[channel] += 1
    return choice


def _writes(
    level: Any, node: str, values: dict[str, Any], config: RunnableConfig
) -> list[tuple[str, Any]]:
    """What LangGraph would write if the node returned nothing in this state."""
    writes: list[tuple[str, Any]] = []
    steps = SimpleNamespace(step=0, stop=config.get("recursion_limit", 10_000))
    state = values | {name: each.get(steps) for name, each in level.builder.managed.items()}

    def read(select: list[str], fresh: bool) -> dict[str, Any]:
        return {name: state[name] for name in select if name in state}

    config = merge_configs(config, {"configurable": {WRITE: writes.extend, READ: read}})
    routers = level.builder.branches.get(node, {}).values()
    is_async = any(getattr(router.path, "func", True) is None for router in routers)
    try:
        for writer in level.nodes[node].flat_writers:
            if is_async:
                asyncio.run(writer.ainvoke(None, config))
            else:
                writer.invoke(None, config)
    except (StorageError, GraphBubbleUp):
        raise
    except Exception as error:
        raise InvalidAnswer(f"The router after “{node}” failed: {describe(error)}") from error
    return writes


def _same_sends(some: list[Send], others: list[Send]) -> bool:
    return is_same(*([[s.node, to_json(s.arg)] for s in sends] for sends in (some, others)))


def _without(sends: list[Send], routed: list[Send]) -> list[Send]:
    """Those that a `Command(goto=...)` made."""
    if Counter(send.node for send in sends) == Counter(send.node for send in routed):
        return []  # Also if a router puts a new id or the time in each.
    rest = list(sends)
    for send in routed:
        alike = [n for n, each in enumerate(rest) if _same_sends([each], [send])]
        if not alike:
            raise InvalidAnswer(UNCLEAR)
        del rest[alike[-1]]
    return rest


def _led_to_only_by_routers(
    graph: Graph, stop: Stop, was: _Choice, now: _Choice, config: RunnableConfig
) -> set[str]:
    """Of the nodes that they no longer choose. Any other write that the step stored is a goto."""
    before, dropped = stop.before, was.nodes.keys() - now.nodes.keys()
    if not dropped:
        return set()
    if not (step := before.began_at and saver_of(graph).get_tuple(before.began_at)):
        raise InvalidAnswer(UNCLEAR)
    routed = (was if before.values is None else _choice(stop, before.values, config)).nodes
    written = Counter(channel for _, channel, _ in step.pending_writes or ())
    if routed - written:
        raise InvalidAnswer(UNCLEAR)
    deferred = {  # By an earlier step.
        name
        for name in dropped & step.checkpoint["channel_values"].keys()
        if name.removeprefix(BRANCH) not in before.nodes
    }
    return dropped - (written - routed).keys() - deferred


def _triggers(
    level: Any, stored: dict[str, Any], added: set[str], removed: set[str]
) -> dict[str, Any]:
    """The channels that make nodes due. A deferred node is due only when no other is."""
    waits = (LastValueAfterFinish, NamedBarrierValueAfterFinish)
    names = (stored.keys() & level.trigger_to_nodes.keys() | added) - removed
    deferred = {name for name in names if isinstance(level.channels[name], waits)}
    is_last = not any(
        level.channels[name].from_checkpoint(stored.get(name)).is_available()
        for name in names - deferred
    )
    triggers: dict[str, Any] = dict.fromkeys(added)
    for name in deferred:
        value, _ = stored.get(name, (None, False))
        is_join = isinstance(channel := level.channels[name], NamedBarrierValueAfterFinish)
        triggers[name] = (value, is_last and (not is_join or value == channel.names))
    return triggers
