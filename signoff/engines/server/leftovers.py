"""What LangGraph would carry into a thread's next turn, and a server has no way to clear."""

from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

from langgraph.constants import END, START
from langgraph.types import Interrupt

from signoff import formats
from signoff.domain.messages import last_calls
from signoff.engines.server import joins
from signoff.engines.server.client import Client, RequestFailed
from signoff.engines.server.past_runs import parent_of
from signoff.engines.server.remote_thread import Json, RemoteThread
from signoff.engines.server.tasks import Task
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
    if thread.has_lasting_subgraph() or thread.has_asked_out_of_sight():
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
        nodes = self._nodes or {name for step in self._line for name in joins.due(step)}
        callers = {n for n in nodes | self._inner_nodes if not n.endswith((START, END))}
        namespaces = (callers - self._subgraphs) | {f"{caller}|1" for caller in callers}
        return any(self._remote.state_at(checkpoint_ns=each) for each in sorted(namespaces))

    def has_asked_out_of_sight(self) -> bool:
        """Such a subgraph has no name to be asked for by, if a `@task` or a subagent calls it."""
        tasks = (task for step in self._history for task in self._tasks(step))
        return not all(self._is_placed(task, pause) for task in tasks for pause in task.questions)

    def _is_placed(self, task: Task, pause: Interrupt) -> bool:
        """Whether the task itself asked it, or a subgraph that starts anew at each call."""
        if task.number_of(pause) is not None:
            return True
        asked = [(call["name"], call["args"]) for call in formats.read(pause.value).calls]
        for call in count():
            namespace, steps = f"{task.namespace}|{call}" if call else task.namespace, 0
            for step in self._remote.whole_history(namespace):
                steps += 1
                for inner in self._tasks(step):
                    if any(each.id == pause.id for each in inner.questions):
                        return self._is_placed(inner, pause)
                # A subagent's steps are not listed, but its messages show which calls are its own.
                if asked and all(each in _open_calls(step) for each in asked):
                    return True
            if not steps:
                break
        return False

    def may_have_begun_join(self) -> bool:
        return joins.may_have_begun(self._nodes, self._edges, self._line, self._was_ever_resumed)

    def _was_ever_resumed(self) -> bool:
        return any(run["kwargs"].get("input") is None for run in self._remote.runs())

    def _tasks(self, step: Json) -> list[Task]:
        return [Task(raw, step, None, self._remote) for raw in step["tasks"]]

    @cached_property
    def _history(self) -> list[Json]:
        return [step | {"values": None} for step in self._remote.whole_history()]

    @cached_property
    def _line(self) -> list[Json]:
        """The checkpoints that the newest one descends from, oldest first."""
        line: list[Json] = []
        for step in self._history:
            if not line or step["checkpoint"]["checkpoint_id"] == parent_of(line[-1]):
                line.append(step)
        return line[::-1]


def _open_calls(step: Json) -> list[tuple[Any, Any]]:
    messages = step["values"].get("messages") if isinstance(step["values"], dict) else None
    return [(call.get("name"), call.get("args")) for call in last_calls(messages)]
