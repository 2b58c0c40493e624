"""One run of one node, as the trace saw it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from langgraph.channels import UntrackedValue
from langgraph.pregel import Pregel
from langgraph.types import Command
from pydantic import BaseModel

from signoff.domain.json_values import to_json
from signoff.langgraph_support.graph_parts import Graph
from signoff.langgraph_support.langgraph_private import update_of


@dataclass(eq=False)
class Call:
    kind: Literal["tool", "model"]
    name: str
    input: Any
    tick: int
    finished: bool = False


@dataclass(frozen=True)
class Asked:
    value: Any
    tick: int


@dataclass(eq=False, kw_only=True)
class Run:
    node: str
    task: str
    """LangGraph's namespace of it, which is the same each time this task runs."""
    step: int
    leg: int
    """Which invocation of the graph it was part of."""
    parent: "Run | None"
    level: Graph | None
    """The graph that has the node. None for a `@task`, and in a subgraph that cannot be seen."""
    is_task: bool
    in_agent: bool
    """Whether it is part of LangChain's `create_agent`."""
    input: Any
    earlier: "Run | None"
    """The run of the same task that paused before this one."""
    began: bool = False
    """Whether its own code ran."""
    end: Literal["finished", "paused", "failed", "stopped"] | None = None
    """It is "stopped" if the check, or another node's error, did that."""
    output: Any = None
    error: BaseException | None = None
    inner_keys: set[str] = field(default_factory=set)
    """The keys that its subgraphs returned."""
    routed: list[tuple[str, Any]] = field(default_factory=list)
    """Each of its routers' name and result."""
    questions: list[Asked] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def ancestors(self) -> list["Run"]:
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @property
    def name(self) -> str:
        return f"{self.parent.name}/{self.node}" if self.parent else self.node

    @property
    def namespace(self) -> str:
        """Where its graph's checkpoints are."""
        return self.task.rpartition("|")[0]

    @property
    def is_function(self) -> bool:
        """Of the functional API, where a result is one value and no update."""
        return self.is_task or (self.level is not None and not hasattr(self.level, "builder"))

    @property
    def commands(self) -> list[Command[Any]]:
        parts = self.output if isinstance(self.output, list | tuple) else [self.output]
        return [part for part in parts if isinstance(part, Command)]

    @property
    def update(self) -> dict[str, Any]:
        """What it returned for the state."""
        parts = self.output if self.commands and not isinstance(self.output, Command) else None
        update: dict[str, Any] = {}
        for part in parts or [self.output]:
            update |= update_of(part) if isinstance(part, Command) else _fields(part)
        return update

    def is_untracked(self, key: str) -> bool:
        return self.level is not None and isinstance(self.level.channels.get(key), UntrackedValue)

    def lost_since(self, before: "Run") -> list[str]:
        """The state keys that an earlier run of this task was given, and this one was not."""
        if not (isinstance(before.input, dict) and isinstance(self.input, dict)):
            return []
        public = self.level.output_channels if self.level else ()
        return [
            key
            for key, value in before.input.items()
            if (key not in self.input or (self.is_untracked(key) and self.input[key] != value))
            # An agent's middleware keeps private values that are meant to last one run.
            and (key in public or not self.in_agent)
        ]


def levels(graph: Graph, prefix: str = "") -> Iterator[tuple[str, Graph]]:
    """The graph and the subgraphs that LangGraph sees, each with the prefix of its nodes' names."""
    yield prefix, graph
    for name, node in graph.nodes.items():
        for inner in node.subgraphs:
            if isinstance(inner, Pregel):
                yield from levels(inner, f"{prefix}{name}/")


def snapshot(value: Any) -> Any:
    """A copy that later changes do not reach."""
    try:
        return to_json(value)
    except Exception:  # It contains itself, say. Line 8 reports that.
        return None


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return {name: getattr(value, name) for name in value.model_fields_set}
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    return value if isinstance(value, dict) else {}
