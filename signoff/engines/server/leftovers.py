"""What LangGraph would carry into a thread's next turn, and a server has no way to clear."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from langgraph.constants import END, START

from signoff.engines.server.client import Client, RequestFailed
from signoff.engines.server.past_runs import parent_of
from signoff.engines.server.remote_thread import Json, RemoteThread
from signoff.errors import InvalidInput, NotFound

OLD_RESULT = (
    "This thread takes no message, because a part of its graph could give an earlier turn's "
    "result without asking again: start a new thread."
)
OLD_STEP = (
    "This thread takes no message, because a step that waits for several others could count "
    "one from an earlier turn: start a new thread."
)
UNKNOWN = (
    "This thread takes no message, because the server does not tell what its earlier turns have "
    "left behind: start a new thread."
)
REFUSALS = (InvalidInput, NotFound, RequestFailed)


def bar_to_turn(client: Client, remote: RemoteThread, assistant: str) -> str | None:
    """Why another turn could act on an earlier one's approval, if so. May raise `REFUSALS`."""
    thread = _Thread(client, remote, assistant)
    if thread.has_lasting_subgraph():
        return OLD_RESULT
    return OLD_STEP if thread.may_have_begun_join() else None


class _Thread:
    def __init__(self, client: Client, remote: RemoteThread, assistant: str) -> None:
        self._remote = remote
        drawn: Json = {"nodes": [], "edges": []}
        self._subgraphs: set[str] = set()
        self._inner_nodes: set[str] = set()
        with suppress(*REFUSALS), client.ask() as sdk:
            drawn = sdk.assistants.get_graph(assistant)
        with suppress(*REFUSALS), client.ask() as sdk:
            self._subgraphs = set(sdk.assistants.get_subgraphs(assistant, recurse=True))
        with suppress(*REFUSALS), client.ask() as sdk:
            # A subgraph's node is drawn as "outer:inner".
            for node in sdk.assistants.get_graph(assistant, xray=True)["nodes"]:
                self._inner_nodes.add(str(node["id"]).replace(":", "|"))
        self._nodes = {str(node["id"]) for node in drawn["nodes"]} - {START, END}
        self._edges: list[Json] = drawn["edges"]

    def has_lasting_subgraph(self) -> bool:
        """With `checkpointer=True`, a subgraph keeps its state under a name with no task's id.

        If it is next called by a run that resumes, it gives that state and does not run. Any turn
        may come to that, by a Retry.
        """
        if any(map(self._remote.has_state_in, self._subgraphs)):
            return True
        # Any node may call one that the server cannot see, such as a subagent.
        nodes = self._nodes or {name for step in self._steps for name in _due(step)}
        callers = {n for n in nodes | self._inner_nodes if not n.endswith((START, END))}
        namespaces = (callers - self._subgraphs) | {f"{caller}|1" for caller in callers}
        return any(self._remote.state_at(checkpoint_ns=each) for each in sorted(namespaces))

    def may_have_begun_join(self) -> bool:
        """A server draws an edge from several nodes as several edges, so the history must tell."""
        sources = defaultdict(set)
        for edge in self._edges:
            if not edge.get("conditional") and edge["source"] != START and edge["target"] != END:
                sources[edge["target"]].add(edge["source"])
        joins = {target: each for target, each in sources.items() if len(each) > 1}
        # Nothing is drawn behind a router that does not declare where it leads.
        is_drawn = bool(self._nodes) and self._nodes <= {edge["target"] for edge in self._edges}
        if is_drawn and not joins:
            return False
        steps = [*pairwise(self._steps)]
        # Not every step was saved, or kept.
        is_cut = any(first["metadata"].get("step") != -1 for first in self._steps[:1])
        has_gaps = is_cut or any(_is_gap(*pair) for pair in steps)
        if (has_gaps or not is_drawn) and any(_was_ended(*pair) for pair in steps):
            return True
        return _may_still_count(joins, steps)

    @cached_property
    def _steps(self) -> list[Json]:
        """The checkpoints that the newest one descends from, oldest first."""
        line: list[Json] = []
        for step in self._remote.whole_history():
            if not line or step["checkpoint"]["checkpoint_id"] == parent_of(line[-1]):
                line.append(step | {"values": None})
        return line[::-1]


def _may_still_count(joins: dict[str, set[str]], steps: list[tuple[Json, Json]]) -> bool:
    """Whether a source has finished, and is not known to have led to its target since."""
    counted: dict[str, set[str]] = {target: set() for target in joins}
    unlisted: set[str] = set()  # `langgraph dev` lists no task that a join has made due.
    for step, following in steps:
        if _is_gap(step, following):  # Any target may have run unseen.
            counted, unlisted = {target: set() for target in joins}, set()
            continue
        finished, unlisted, due = _finished(step, following) | unlisted, set(), _due(following)
        for target, sources in joins.items():
            if len(sources) > 2 and finished & counted[target]:
                return True  # Some of them may be a join of their own, which has begun again.
            counted[target] |= finished & sources
            if counted[target] == sources:
                counted[target] = set()
                unlisted |= {target} - due
            elif target in due and len(finished) == 1:  # Nothing else can have made it due.
                counted[target] -= finished
    return any(counted.values())


def _due(step: Json) -> set[str]:
    return {task["name"] for task in step["tasks"]}


def _finished(step: Json, following: Json) -> set[str]:
    """Ending a turn keeps what the finished tasks of its last step wrote."""
    if following["metadata"].get("source") == "loop":
        return _due(step)
    return {task["name"] for task in step["tasks"] if task["result"] is not None}


def _was_ended(step: Json, following: Json) -> bool:
    is_dropped = following["metadata"].get("source") == "update" and not following["tasks"]
    return is_dropped and bool(step["tasks"])


def _is_gap(step: Json, following: Json) -> bool:
    ahead = following["metadata"].get("step", 0) - step["metadata"].get("step", 0)
    return bool(ahead > 1 and following["metadata"].get("source") != "fork")
