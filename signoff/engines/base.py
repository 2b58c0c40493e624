"""What the desk needs of the place where threads live: this database, or a LangGraph server."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from langgraph.store.base import BaseStore

from signoff.background import Every
from signoff.domain.messages import tool_results
from signoff.domain.threads import Checkpoint
from signoff.engines.breakpoint_stops import Stop
from signoff.engines.state import Failure, ThreadState
from signoff.storage.checkpoints.revisions import NO_CHECKPOINTS
from signoff.storage.rows import IndexUpdate, Job, ThreadConfig
from signoff.storage.turns import NextTurn

ENDED = "This call was not carried out, because a person ended the thread."
OUT_OF_STEPS = (
    "It took {:,} steps without asking or ending, so it was stopped: "
    "if that is no loop, retry it, or raise `step_limit` in signoff.toml."
)
ROUNDS_TO_END = 3
"""One drops a step's tasks, one what follows those that had finished, and one deferred nodes."""
DELETED = IndexUpdate(revision=NO_CHECKPOINTS, status="cancelled", items=[])
"""For a thread that its own program has deleted."""


@dataclass
class Delivery:
    """What came of a job's answers while its graph ran, by interrupt id. An engine fills it in."""

    given: set[str] = field(default_factory=set)
    """Those that their nodes received."""
    changed: dict[str, dict[str, Any]] = field(default_factory=dict)
    """If the node asked something else: that question's `interrupt_id`, and its `differences`."""
    errors: dict[str, Exception] = field(default_factory=dict)
    """What the task that asked raised."""
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By the id of a `@task` that asked, the parts of its input that the question showed."""
    tool_results: dict[str, str | None] = field(default_factory=dict)
    """By a call's id instead, what its tool said if it refused or failed, and otherwise None."""
    asked_before: set[str] = field(default_factory=set)
    """The ids of the questions that were open when the run began."""

    def note_tools(self, values: Iterable[Any]) -> None:
        for id, error in tool_results(values):
            if self.tool_results.get(id) is None:  # An agent and its subagent may use one id.
                self.tool_results[id] = error


class Engine(Protocol):
    """All that the desk does to a thread. Any of it may raise `Unavailable`: the job then waits."""

    @property
    def store(self) -> BaseStore: ...

    @property
    def trouble(self) -> str | None:
        """Why threads cannot be reached just now, if so."""

    def read(self, thread: ThreadConfig) -> ThreadState:
        """A thread that cannot be understood is reported as damaged, with the cause."""

    def read_before(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], ThreadState]:
        """Reads a thread before its jobs. They come back as first attempts if none had begun."""

    def read_outcome(self, thread: ThreadConfig, *, ran: bool) -> ThreadState: ...

    def read_for_turn(self, thread: ThreadConfig) -> ThreadState:
        """With the settings that another turn would have, which `read` omits once it is over."""

    def bar_to_turn(self, thread: ThreadConfig, now: ThreadState) -> str | None:
        """Why another turn could act on what an earlier one left. `now` is from `read_for_turn`."""

    def values(self, thread: ThreadConfig, revision: str) -> Any: ...

    def start(self, job: Job) -> None: ...

    def first_input(self, thread: ThreadConfig) -> Any:
        """What the thread was started with, or None if that is no longer known."""

    def send(self, job: Job, turn: NextTurn, now: ThreadState) -> None:
        """`now` is from `read_for_turn`."""

    def has_begun(self, thread: ThreadConfig, turn: NextTurn) -> bool:
        """Whether a checkpoint has its input."""

    def resume(self, lead: Job, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        """Sends the answers of `jobs` in one run, which bears the name of `lead`.

        They go by id: a bare value answers whatever is pending, seen or not.
        """

    def continue_run(self, jobs: Sequence[Job], now: ThreadState, delivery: Delivery) -> None:
        """Runs what is left to run, and sends no answer."""

    def edit(self, job: Job, now: ThreadState, stop: Stop) -> None: ...

    def repeat_step(self, thread: ThreadConfig, failure: Failure) -> None:
        """Copies a step's checkpoint without its writes, and so without an answer that stuck."""

    def forget_errors(self, thread: ThreadConfig, now: ThreadState) -> None: ...

    def end(self, job: Job) -> None:
        """Drops the thread's tasks without running them. `goto=END` would run them first."""

    def cancel(self, thread: ThreadConfig, token: str) -> None:
        """Ends the run of a job that was stopped, where it does not notice that by itself."""

    def erase(self, thread_id: str) -> None:
        """Deletes the thread's checkpoints."""

    def has_run(self, thread: ThreadConfig, decision_id: str) -> bool: ...

    def nodes_run(self, thread: ThreadConfig, decision_id: str) -> list[str]:
        """The top-level nodes of each step that was completed on behalf of this decision."""

    def checkpoints(self, thread: ThreadConfig, limit: int) -> list[Checkpoint]: ...

    def release_loop(self) -> None:
        """Frees what the calling worker held."""


class Watcher(ABC):
    """Brings the index up to date with what other programs did, also by itself once started."""

    sees_every_change: bool
    """Whether the database alone tells that the index is behind on a thread."""

    def __init__(self, seconds_between: float) -> None:
        self._progress: tuple[int, int] | None = None
        self._sweeping = threading.Lock()
        failure = "The index could not be brought up to date"
        self._loop = Every(seconds_between, self.follow, failure=failure)

    @property
    def progress(self) -> tuple[int, int] | None:
        """While a long sweep lasts: the threads done, and all of them."""
        return self._progress

    @abstractmethod
    def observe(self, *thread_ids: str) -> None: ...

    @abstractmethod
    def sweep(self) -> None:
        """Looks at every thread."""

    def follow(self) -> None:
        """Looks at what is likely to have changed."""
        self.sweep()

    def sweep_soon(self) -> None:  # noqa: B027 - nothing to do where every look is a sweep
        """Makes the next look a sweep."""

    def start(self) -> None:
        self._loop.start()

    def close(self) -> None:
        self._loop.close()

    def _observe_all(self, thread_ids: list[str], batch: int) -> None:
        try:
            for start in range(0, len(thread_ids), batch):
                if self._loop.closing.is_set():
                    break
                self._progress = (start, len(thread_ids)) if len(thread_ids) > batch else None
                self.observe(*thread_ids[start : start + batch])
        finally:
            self._progress = None
