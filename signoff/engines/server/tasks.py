"""The tasks of a server's thread, at every depth."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from langgraph.types import Interrupt

from signoff.engines.item_builder import path_part
from signoff.engines.server.past_runs import PastRuns
from signoff.engines.server.remote_thread import Json, RemoteThread
from signoff.engines.state import takes_answers
from signoff.langgraph_support.langgraph_private import interrupt_id
from signoff.langgraph_support.versions import interrupt_from_server

_MOST_QUESTIONS = 1000


@dataclass(frozen=True)
class Task:
    raw: Json
    level: Json
    """The state of its graph or subgraph."""
    caller: "Task | None"
    remote: RemoteThread

    @property
    def id(self) -> str:
        return str(self.raw["id"])

    @property
    def name(self) -> str:
        return str(self.raw["name"])

    @property
    def path(self) -> str:
        """Unlike its id, this is the same whenever its step comes round again."""
        return (self.caller.path if self.caller else "") + path_part(self.name, self.raw["path"])

    @property
    def checkpoint(self) -> dict[str, str]:
        found = self.level["checkpoint"]
        return {name: found.get(name) or "" for name in ("checkpoint_ns", "checkpoint_id")}

    @property
    def namespace(self) -> str:
        return "|".join(filter(None, [self.checkpoint["checkpoint_ns"], f"{self.name}:{self.id}"]))

    @property
    def is_finished(self) -> bool:
        return self.raw["result"] is not None

    @property
    def inner(self) -> Json | None:
        """The state of its subgraph, while that has tasks."""
        inner: Json | None = self.raw.get("state")
        return inner if inner and inner.get("tasks") and inner.get("created_at") else None

    @cached_property
    def pauses(self) -> list[Interrupt]:
        return [*map(interrupt_from_server, () if self.inner else self.raw["interrupts"])]

    @property
    def questions(self) -> list[Interrupt]:
        return [pause for pause in self.pauses if takes_answers(pause)]

    @cached_property
    def hidden(self) -> Json | None:
        """The state of the last subgraph that it called and the server cannot see: a subagent's."""
        last = None
        if self.questions and not self.asks_inside:
            return None
        for call in count():
            namespace = f"{self.namespace}|{call}" if call else self.namespace
            if (state := self.remote.state_at(checkpoint_ns=namespace)) is None:
                break
            last = state
        return last

    @property
    def asks_inside(self) -> bool:
        """Whether its questions are those of a hidden subgraph or a `@task`."""
        return any(self.number_of(pause) is None for pause in self.questions)

    def number_of(self, pause: Interrupt) -> int | None:
        """How many answers it had when it asked this, if the question is its own."""
        namespace = self.namespace
        found = (n for n in range(_MOST_QUESTIONS) if interrupt_id(namespace, n) == pause.id)
        return next(found, None)

    def repeats(self, pause: Interrupt, past: PastRuns) -> bool:
        """Whether running it again may repeat what an earlier answer let happen."""
        if (number := self.number_of(pause)) or self.had_answer(past):
            return True
        after = self.hidden["metadata"].get("run_id") if self.hidden else None
        return number is None and past.may_have_answered(self.id, after=after)

    def had_answer(self, past: PastRuns) -> bool:
        """To a question of its own, or of a node that called its subgraph."""
        # An earlier LangGraph gives the first question's id to the later ones too.
        first = interrupt_id(self.namespace, 0)
        is_asked = any(pause.id == first for pause in self.pauses)
        is_own = first in (past.taken if is_asked else past.answered)
        return is_own or bool(self.caller and self.caller.had_answer(past))

    def may_keep_answer(self, past: PastRuns) -> bool:
        """After a run that failed, a question looks open although its answer has stuck."""
        if past.last.get("status") == "success" or not self.raw["error"]:
            return False
        ids = {interrupt_id(self.namespace, 0), *(pause.id for pause in self.pauses)}
        return bool(ids & past.answered) or past.may_have_bare_answer


def walk(level: Json, remote: RemoteThread, caller: Task | None = None) -> Iterator[Task]:
    for raw in level["tasks"]:
        yield (task := Task(raw, level, caller, remote))
        if task.inner:
            yield from walk(task.inner, remote, task)
