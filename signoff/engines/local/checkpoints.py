"""Reads what a checkpoint has due, and writes a changed copy of one without taking a step."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    Checkpoint,
    CheckpointTuple,
    copy_checkpoint,
)
from langgraph.checkpoint.base.id import uuid6
from langgraph.types import StateSnapshot

from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.langgraph_private import BRANCH, SENDS

_KEPT_METADATA = ("parents", "counters_since_delta_snapshot")


def saver_of(graph: Graph) -> BaseCheckpointSaver[Any]:
    return cast(BaseCheckpointSaver[Any], graph.checkpointer)


def load(graph: Graph, config: RunnableConfig) -> CheckpointTuple:
    saved = saver_of(graph).get_tuple(config)
    assert saved is not None
    return saved


def namespace_of(saved: CheckpointTuple | StateSnapshot) -> str:
    return str(saved.config["configurable"].get("checkpoint_ns", ""))


def due_nodes(checkpoint: Checkpoint) -> list[str]:
    values = checkpoint["channel_values"]
    pulled = [name.removeprefix(BRANCH) for name in values if name.startswith(BRANCH)]
    return pulled + [send.node for send in values.get(SENDS, ())]


def is_of(graph: Any, checkpoint: Checkpoint) -> bool:
    """A function may call other subgraphs than the one that LangGraph found in it."""
    return checkpoint["channel_versions"].keys() <= getattr(graph, "channels", {}).keys()


def amend(
    graph: Graph,
    saved: CheckpointTuple,
    config: RunnableConfig,
    changed: Mapping[str, Any],
    removed: Collection[str] = (),
) -> None:
    """Unlike `update_state`, which is a step, and so empties every channel that lasts for one."""
    saver, (step, copy) = saver_of(graph), _next_copy(saved)
    values = copy["channel_values"] | dict(changed)
    copy["channel_values"] = {name: values[name] for name in values if name not in removed}
    version = saver.get_next_version(max(copy["channel_versions"].values()), None)
    versions = dict.fromkeys([*changed, *removed], version)
    copy["channel_versions"] |= versions
    copy["updated_channels"] = None
    metadata: Any = {name: kept for name, kept in saved.metadata.items() if name in _KEPT_METADATA}
    address = config["configurable"] | saved.config["configurable"]
    metadata |= {"source": "update", "step": step}
    saver.put({**config, "configurable": address}, copy, metadata, versions)


def fork(graph: Graph, config: RunnableConfig) -> None:
    """Makes a copy of the checkpoint the newest one, without its writes."""
    step, copy = _next_copy(saved := load(graph, config))
    first: RunnableConfig = {"configurable": saved.config["configurable"] | {"checkpoint_id": None}}
    parent = saved.parent_config or first
    saver_of(graph).put(parent, copy, {**saved.metadata, "source": "fork", "step": step}, {})


def _next_copy(saved: CheckpointTuple) -> tuple[int, Checkpoint]:
    step, copy = saved.metadata.get("step", 0) + 1, copy_checkpoint(saved.checkpoint)
    copy["id"], copy["ts"] = str(uuid6(clock_seq=step)), datetime.now(UTC).isoformat()
    return step, copy
