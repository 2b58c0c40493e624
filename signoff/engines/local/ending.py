"""Ends a thread without running any node, and leaves it fit for another turn."""

import copy
from contextlib import suppress
from typing import Any, cast

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.channels import LastValue
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.constants import END

from signoff.domain.messages import last_calls
from signoff.engines.base import ENDED, ROUNDS_TO_END
from signoff.engines.local.checkpoints import amend, due_nodes, is_of, namespace_of, saver_of
from signoff.formats.tool_calls import member
from signoff.langgraph_support.graph_parts import Graph, graphs_in, parts_of
from signoff.langgraph_support.langgraph_private import BRANCH, CHECKPOINTER, JOIN, NULL_TASK, SENDS
from signoff.storage.checkpoints.saver import BlockedType


def end(graph: Graph, config: RunnableConfig) -> None:
    saver = saver_of(graph)
    _end_level(graph, config)
    for saved in _lasting_subgraphs(graph, config):
        if subgraph := _subgraph_of(graph, saved):
            # As a graph of its own, since LangGraph finds no second call by its namespace.
            subgraph = copy.copy(subgraph)
            subgraph.checkpointer = saver
            address = {"checkpoint_ns": namespace_of(saved), CHECKPOINTER: saver}
            _end_level(subgraph, {**config, "configurable": config["configurable"] | address})
        else:
            _end_unknown(graph, saved, config)


def forget_old_joins(graph: Graph, config: RunnableConfig) -> None:
    """Before a turn. One that ran to its end may also have finished only a part of a join."""
    _forget_joins(graph, config)
    inner = (each for each in graphs_in(parts_of(graph)) if each.checkpointer is True)
    if any(name.startswith(JOIN) for each in inner for name in each.channels):
        for saved in _lasting_subgraphs(graph, config):
            values = saved.checkpoint["channel_values"]
            if begun := [name for name in values if name.startswith(JOIN) and values[name]]:
                amend(graph, saved, config, {}, begun)


def _lasting_subgraphs(graph: Graph, config: RunnableConfig) -> list[CheckpointTuple]:
    """With `checkpointer=True`, a subgraph's namespace has no task id, and serves every turn."""
    thread = {"thread_id": config["configurable"]["thread_id"]}
    newest: dict[str, CheckpointTuple] = {}
    with suppress(BlockedType):  # A thread can be ended though a part of it cannot be read.
        for saved in saver_of(graph).list({"configurable": thread}):  # Newest first.
            if (namespace := namespace_of(saved)) and ":" not in namespace:
                newest.setdefault(namespace, saved)
    return [*newest.values()]


def _subgraph_of(graph: Graph, saved: CheckpointTuple) -> Graph | None:
    path = "|".join(part for part in namespace_of(saved).split("|") if not part.isdigit())
    for _, found in graph.get_subgraphs(namespace=path, recurse=True):
        if is_of(found, saved.checkpoint):
            return cast(Graph, found)
    return None


def _end_unknown(graph: Graph, saved: CheckpointTuple, config: RunnableConfig) -> None:
    """For a subgraph whose code is not at hand, such as one that a tool calls."""
    values, changed = saved.checkpoint["channel_values"], {}
    for name, messages in values.items():
        if ids := [call["id"] for call in last_calls(messages)]:
            written = (new for _, channel, new in saved.pending_writes or () if channel == name)
            added = (each for new in written for each in (new if isinstance(new, list) else [new]))
            finished = {id: each for each in added if (id := member(each, "tool_call_id")) in ids}
            so_far = [*messages, *finished.values()]
            changed[name] = so_far + _results(so_far)
    if changed or due_nodes(saved.checkpoint):
        due = [name for name in values if name.startswith((BRANCH, JOIN, SENDS))]
        amend(graph, saved, config, changed, due)


def _end_level(graph: Graph, config: RunnableConfig) -> None:
    state = graph.get_state(config)
    for _ in range(ROUNDS_TO_END):
        if state.tasks:
            graph.update_state(config, None, as_node=END)
            state = graph.get_state(config)
    # As input to no node, since a node's update would set off its routers.
    if results := _results_for_open_calls(graph, state.values):
        saver_of(graph).put_writes(state.config, results, NULL_TASK)
        graph.update_state(config, None, as_node=END)
    _forget_joins(graph, config)


def _forget_joins(graph: Graph, config: RunnableConfig) -> None:
    """A node that waits for several would count, in the next turn, those that had finished."""
    joins = [name for name in graph.channels if name.startswith(JOIN)]
    saved = saver_of(graph).get_tuple(config) if joins else None
    values = saved.checkpoint["channel_values"] if saved else {}
    if saved and (begun := [name for name in joins if values.get(name)]):
        amend(graph, saved, config, {}, begun)


def _results_for_open_calls(graph: Graph, values: Any) -> list[tuple[str, Any]]:
    """A model refuses a conversation in which a tool call has no result."""
    writes = []
    for name, messages in values.items() if isinstance(values, dict) else ():
        if results := _results(messages):
            is_replaced = isinstance(graph.channels.get(name), LastValue)
            writes.append((name, messages + results if is_replaced else results))
    return writes


def _results(messages: Any) -> list[Any]:
    return [
        {"role": "tool", "content": ENDED, "tool_call_id": call["id"]}
        if isinstance(messages[-1], dict)
        else ToolMessage(ENDED, name=call["name"], tool_call_id=call["id"], status="error")
        for call in last_calls(messages)
    ]
