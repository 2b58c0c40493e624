"""What a thread's newest checkpoint tells by itself, with no graph run over it.

That is enough for a plain thread, and several times quicker than `get_state`. It is also all there
is for a thread whose graph is not known.
"""

from typing import Any

from langgraph.channels import BinaryOperatorAggregate, LastValue
from langgraph.checkpoint.base import Checkpoint
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.types import StateSnapshot

from signoff.catalog import Graph
from signoff.runs.asking import Asker
from signoff.runs.failures import ANSWERED, ASKED
from signoff.runs.reading import BRANCH, Reading, due_nodes
from signoff.storage.rows import Head, Origin, Shape

_PULL = "~__pregel_pull, "
# Besides a branch, what can make a node due: input, a `Send`, or an edge from several nodes.
_OTHER_TRIGGERS = ("__start__", "__pregel_tasks", "join:")


def is_plain(graph: Graph) -> bool:
    """Whether its checkpoints hold its messages whole, and its pauses are all interrupts."""
    messages = graph.channels.get("messages")
    return (
        hasattr(graph, "builder")
        and not (graph.interrupt_before_nodes or graph.interrupt_after_nodes)
        and (messages is None or type(messages) in (LastValue, BinaryOperatorAggregate))
    )


def read(
    graph: Graph, serde: SerializerProtocol, origin: Origin, title: str, head: Head
) -> Reading | None:
    """The same as a full reading, or None unless the thread has finished or only asks."""
    checkpoint = head.load(serde.loads_typed)
    values, due = checkpoint["channel_values"], set(due_nodes(checkpoint))
    asking = {
        path.removeprefix(_PULL): value for path, channel, value in head.writes if channel == ASKED
    }
    if (
        head.has_newer_subgraph
        or any(channel not in (ASKED, ANSWERED) for _, channel, _ in head.writes)
        or any(value for name, value in values.items() if name.startswith(_OTHER_TRIGGERS))
        or "__start__" in values
        or due != asking.keys()
        or not due <= graph.nodes.keys()
    ):
        return None
    config: Any = {"configurable": {"checkpoint_id": checkpoint["id"]}}
    root = StateSnapshot(values, (), config, None, checkpoint["ts"], None, (), ())
    asker = Asker(origin, title, root)
    answered = {path.removeprefix(_PULL) for path, channel, _ in head.writes if channel == ANSWERED}
    pauses = [
        asker.interrupt(root, node, pause, repeats=node in answered)
        for node, value in asking.items()
        for pause in serde.loads_typed(value)
    ]
    return Reading(mark=head.mark, values=values, finished=not due, pauses=pauses)


def shape_of(checkpoint: Checkpoint, head: Head) -> Shape:
    names = {name.removeprefix(BRANCH) for name in checkpoint["channel_versions"] if BRANCH in name}
    names |= checkpoint["versions_seen"].keys()
    asking = [path.removeprefix(_PULL) for path, channel, _ in head.writes if channel == ASKED]
    return Shape(
        nodes=sorted(
            name
            for name in names | set(due_nodes(checkpoint))
            if name and not name.startswith("__")
        ),
        fields=sorted(
            n for n in checkpoint["channel_versions"] if n.isidentifier() and n[:2] != "__"
        ),
        waits_at=sorted(set(due_nodes(checkpoint)) or set(asking)),
    )


def fits(shape: Shape, graph: Graph) -> bool:
    """Whether the graph could have written the thread. That is never proof that it did."""
    return set(shape.nodes) <= graph.nodes.keys() and set(shape.fields) <= graph.channels.keys()
