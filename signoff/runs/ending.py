"""Closes a thread without running any node, and leaves it fit for another turn."""

from typing import Any, cast

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.channels import LastValue
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import END

from signoff.catalog import Graph
from signoff.conversation import last_calls
from signoff.runs.langgraph_private import NULL_TASK

ENDED = "This call was not carried out, because a person ended the thread."


def end(graph: Graph, config: RunnableConfig) -> None:
    state = graph.get_state(config)
    # A parallel task that had finished leaves a successor, which takes a second round.
    for _ in range(2):
        if state.tasks:
            graph.update_state(config, None, as_node=END)
            state = graph.get_state(config)
    # As input to no node, since a node's update would set off its routers.
    if results := _results_for_open_calls(graph, state.values):
        cast(BaseCheckpointSaver[Any], graph.checkpointer).put_writes(
            state.config, results, NULL_TASK
        )
        graph.update_state(config, None, as_node=END)


def _results_for_open_calls(graph: Graph, values: Any) -> list[tuple[str, Any]]:
    """A model refuses a conversation in which a tool call has no result."""
    writes = []
    for name, messages in values.items() if isinstance(values, dict) else ():
        if calls := last_calls(messages):
            results: list[Any] = [
                {"role": "tool", "content": ENDED, "tool_call_id": call["id"]}
                if isinstance(messages[-1], dict)
                else ToolMessage(ENDED, name=call["name"], tool_call_id=call["id"], status="error")
                for call in calls
            ]
            is_replaced = isinstance(graph.channels.get(name), LastValue)
            writes.append((name, messages + results if is_replaced else results))
    return writes
