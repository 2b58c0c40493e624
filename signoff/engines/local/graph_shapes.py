"""What a thread that names no graph tells of the graph that wrote it."""

from itertools import islice

from langgraph.checkpoint.base import Checkpoint

from signoff import formats
from signoff.domain.json_values import bounded, gist, to_json
from signoff.domain.messages import first_words
from signoff.engines.local.checkpoints import due_nodes
from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.langgraph_private import (
    ASKED,
    BRANCH,
    PULL_PATH,
    is_field,
    is_internal,
)
from signoff.storage.checkpoints.saver import load_loosely
from signoff.storage.rows import NewestCheckpoint, Shape


def shape_of(checkpoint: Checkpoint, newest: NewestCheckpoint) -> Shape:
    names = {name.removeprefix(BRANCH) for name in checkpoint["channel_versions"] if BRANCH in name}
    names |= {*checkpoint["versions_seen"], *due_nodes(checkpoint)}
    asking = [
        path.removeprefix(PULL_PATH) for path, channel, _ in newest.writes if channel == ASKED
    ]
    return Shape(
        nodes=sorted(name for name in names if name and not is_internal(name)),
        fields=sorted(filter(is_field, checkpoint["channel_versions"])),
        waits_at=sorted(set(due_nodes(checkpoint)) or {name or "a question" for name in asking}),
    )


def words_of(checkpoint: Checkpoint, newest: NewestCheckpoint) -> str:
    """What a person can tell a thread's graph by: its question, and its first words or state."""
    values = checkpoint["channel_values"]
    state = {name: value for name, value in values.items() if is_field(name)}
    asked = (load_loosely(value) for _, channel, value in newest.writes if channel == ASKED)
    first = islice((pause for pauses in asked for pause in pauses), 1)
    payloads = (bounded(to_json(pause.value))[0] for pause in first)
    titles = [formats.read(payload, None).title or gist(payload) for payload in payloads]
    return " · ".join(filter(None, [*titles, first_words(values) or gist(to_json(state))]))


def fits(shape: Shape, graph: Graph) -> bool:
    """Whether the graph could have written the thread. That is never proof that it did."""
    return set(shape.nodes) <= graph.nodes.keys() and set(shape.fields) <= graph.channels.keys()
