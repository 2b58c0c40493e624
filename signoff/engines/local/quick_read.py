"""Reads a thread from its newest checkpoint alone, without LangGraph.

That is enough for a plain thread, and several times quicker than `get_state`.
"""

from typing import Any

from langgraph.channels import BinaryOperatorAggregate, LastValue
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.constants import START
from langgraph.types import StateSnapshot

from signoff.engines.item_builder import GraphInfo, ItemBuilder, path_part
from signoff.engines.local.snapshot import CHECKPOINT_FORMAT
from signoff.engines.state import ThreadState, takes_answers
from signoff.langgraph_support import langgraph_private as private
from signoff.langgraph_support.graph_parts import Graph
from signoff.storage.rows import NewestCheckpoint, ThreadConfig

# Besides a branch or a `Send`, what can make a node due: input, or an edge from several nodes.
_OTHER_TRIGGERS = (START, private.JOIN)


def is_plain(graph: Graph) -> bool:
    """Whether its checkpoints hold its messages whole, and its pauses are all interrupts."""
    messages = graph.channels.get("messages")
    return (
        hasattr(graph, "builder")
        and not (graph.interrupt_before_nodes or graph.interrupt_after_nodes)
        and (messages is None or type(messages) in (LastValue, BinaryOperatorAggregate))
    )


def read(
    graph: Graph,
    serde: SerializerProtocol,
    thread: ThreadConfig,
    info: GraphInfo,
    newest: NewestCheckpoint,
) -> ThreadState | None:
    """The same as `snapshot.read`, or None unless the thread has finished or only asks."""
    checkpoint = newest.load(serde.loads_typed)
    stored = checkpoint["channel_values"]
    due = _due_tasks(stored)
    asking = {path: value for path, channel, value in newest.writes if channel == private.ASKED}
    if (
        newest.has_newer_subgraph
        or checkpoint["v"] < CHECKPOINT_FORMAT
        or any(channel not in (private.ASKED, private.ANSWERED) for _, channel, _ in newest.writes)
        or any(value for name, value in stored.items() if name.startswith(_OTHER_TRIGGERS))
        or START in stored
        or due.keys() != asking.keys()
        or any(node not in graph.nodes for node, _ in due.values())
    ):
        return None
    values = {name: value for name, value in stored.items() if private.is_field(name)}
    config: Any = {"configurable": {"checkpoint_id": checkpoint["id"]}}
    root = StateSnapshot(values, (), config, None, checkpoint["ts"], None, (), ())
    builder = ItemBuilder(thread, info, root)
    answered = {
        path
        for path, channel, value in newest.writes
        if channel == private.ANSWERED and serde.loads_typed(value)
    }
    asked = [(path, pause) for path in due for pause in serde.loads_typed(asking[path])]
    if not all(takes_answers(pause) for _, pause in asked):
        return None
    if any(path in answered and not private.has_own_id(pause) for path, pause in asked):
        return None
    pauses = [
        builder.interrupt(root, due[path][0], pause, path in answered, due[path][1])
        for path, pause in asked
    ]
    return ThreadState(
        revision=newest.revision,
        checkpoint_id=checkpoint["id"],
        metadata=newest.stamp.metadata,
        values=values,
        finished=not due,
        pauses=pauses,
    )


def _due_tasks(stored: dict[str, Any]) -> dict[str, tuple[str, str]]:
    """By the path that its writes are stored under, each one's node and question id."""
    pulled = (
        name.removeprefix(private.BRANCH) for name in stored if name.startswith(private.BRANCH)
    )
    return {private.PULL_PATH + node: (node, path_part(node)) for node in pulled} | {
        private.PUSH_PATH.format(number): (send.node, path_part(send.node, (private.PUSH, number)))
        for number, send in enumerate(stored.get(private.SENDS, ()))
    }
