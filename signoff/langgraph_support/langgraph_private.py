"""Every private name of LangGraph that Signoff relies on, and every patch of it.

tests/langgraph_support/test_private_names.py says which of them a new release has changed.
"""

import copy
import re
import sys
from asyncio import AbstractEventLoop
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    contextmanager,
    nullcontext,
)
from dataclasses import dataclass
from functools import wraps
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph import channels, types
from langgraph._internal._serde import build_serde_allowlist
from langgraph.checkpoint.serde import types as stored_types
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.errors import GraphInterrupt
from langgraph.func import _TaskFunction
from langgraph.pregel._loop import PregelLoop, SyncPregelLoop
from langgraph.pregel._read import PregelNode
from langgraph.types import Command, Interrupt, PregelExecutableTask, interrupt

from signoff.langgraph_support.async_tasks import finishing_gathered
from signoff.langgraph_support.question_ids import NumberedId

T = TypeVar("T")

NUMBERS_QUESTIONS = hasattr(types, "_interrupt_id")
"""If not, LangGraph gives a task's later questions the id of its first."""

REPLAYS_SUBGRAPHS = not NUMBERS_QUESTIONS
"""Whether a subgraph that goes on repeats the finished tasks of its step. Both ended by 1.2.20."""

KNOWS_FINISHED_TASKS = find_spec("langgraph.pregel._task_status") is not None
"""If not, its snapshots take a task with an answer for finished, and list answered questions."""


# The channels in which LangGraph keeps what happened to a task. Any other holds its output.
ASKED, ANSWERED, ERROR = "__interrupt__", "__resume__", "__error__"
HANDLED = "__error_source_node__"
NO_WRITES = "__no_writes__"
# The channels that make a node due: an edge to it, an edge from several nodes, or a `Send`.
BRANCH, JOIN, SENDS = "branch:to:", "join:", "__pregel_tasks"
# Those of a state that has no fields, of a `@task`'s result, and of an `@entrypoint`'s last one.
ROOT, RETURN, PREVIOUS = "__root__", "__return__", "__previous__"

# A task's path begins with PUSH if it was sent. The other two are paths as a checkpointer has them.
PUSH = "__pregel_push"
PULL_PATH, PUSH_PATH = "~__pregel_pull, ", "~__pregel_push, {:010d}, 0000000000"
NULL_TASK = "00000000-0000-0000-0000-000000000000"

# Keys of `configurable`.
CACHE, CHECKPOINTER, RUNTIME = "__pregel_cache", "__pregel_checkpointer", "__pregel_runtime"
READ, WRITE = "__pregel_read", "__pregel_send"
_SCRATCHPAD, _RESUME_MAP = "__pregel_scratchpad", "__pregel_resume_map"
_RESUMING, _TASK_ID = "__pregel_resuming", "__pregel_task_id"
CONTEXT_GIVEN = "__context_provided__"
"""A server sets it for a run that came with a context."""

COPY = "__copy__"
"""An update as this node copies a checkpoint without its writes."""
HAS_BREAKPOINT = "__interrupt"
"""In the metadata of a drawn graph's node."""

Node, TaskFunction = PregelNode, _TaskFunction

_INTERRUPT_ID = re.compile("[0-9a-f]{32}")


def is_internal(name: str) -> bool:
    """Whether it is a node or a channel that LangGraph adds to every graph."""
    return name.startswith("__")


def is_field(channel: str) -> bool:
    return channel.isidentifier() and not is_internal(channel)


def is_interrupt_id(text: str) -> bool:
    return bool(_INTERRUPT_ID.fullmatch(text))


def interrupt_id(namespace: str, index: int) -> str:
    """That of the question which a task asks once it has `index` answers."""
    id = Interrupt.from_ns(None, f"{namespace}|{index}" if index else namespace).id
    return id if NUMBERS_QUESTIONS else NumberedId.of(id, Interrupt.from_ns(None, namespace).id)


def has_own_id(pause: Interrupt) -> bool:
    """Not if it was asked in another program's run, on a LangGraph that does not number them."""
    return NUMBERS_QUESTIONS or isinstance(pause.id, NumberedId)


def update_of(command: Command[Any]) -> dict[str, Any]:
    return dict(command._update_as_tuples())


def whole_if_delta(channel: Any, value: Any) -> Any:
    """A `DeltaChannel` stores changes, so a whole value must be marked as one."""
    is_delta = isinstance(channel, getattr(channels, "DeltaChannel", ()))
    return stored_types._DeltaSnapshot(value) if is_delta else value


# Serializers and stores


def types_named_by(schemas: list[Any]) -> set[tuple[str, ...]]:
    return build_serde_allowlist(schemas=schemas)


def is_standard_serializer(serde: Any) -> bool:
    methods = ("dumps_typed", "loads_typed", "_reviver", "_revive_lc2")
    return (
        isinstance(serde, JsonPlusSerializer)
        and not serde._custom_unpack_ext_hook
        and all(
            getattr(getattr(serde, name), "__func__", None) is getattr(JsonPlusSerializer, name)
            for name in methods
        )
    )


def allowlists_of(serde: Any) -> tuple[Any, Any]:
    """For msgpack and for JSON."""
    return serde._allowed_msgpack_modules, serde._allowed_json_modules


def deserializer_of(store: Any) -> Any:
    return store._deserializer


def loop_of(store: Any) -> AbstractEventLoop:
    loop: AbstractEventLoop = store._loop
    return loop


def copy_without_sweeper(store: T) -> T:
    """Collecting a plain copy would stop the thread that deletes the original's expired records."""
    twin = copy.copy(store)
    vars(twin)["_ttl_sweeper_thread"] = None
    return twin


class _NothingToSave:
    def result(self) -> None:
        pass

    def __await__(self) -> Iterator[None]:
        return iter(())


# With durability="sync", LangGraph waits for a save even in a subgraph that was compiled with
# checkpointer=False, and raises because there is none.
if not hasattr(PregelLoop, "_put_checkpoint_fut"):
    PregelLoop._put_checkpoint_fut = _NothingToSave()  # type: ignore[assignment]


# Hooks for the guard, which LangGraph does not offer
#
# `interrupt()` returns its stored answer without a look at its own argument, but first it calls a
# counter. That call, and the functions that begin a task or a subgraph, are wrapped here for the
# whole process. A run whose config holds no `Hooks` is not affected.

HOOKS = "__signoff_hooks"
"""Its value is None in a run of Signoff's that has no guard."""


@dataclass(frozen=True)
class Call:
    """A call of `interrupt()` that has not yet looked for its answer."""

    value: Any
    schema: Callable[[], Any]
    """Gives the JSON Schema of its answer, or None."""
    configurable: dict[str, Any]
    try_key: object
    """The same for all calls in one try of a task."""

    @property
    def task_id(self) -> str:
        return str(self.configurable[_TASK_ID])


class Hooks(Protocol):
    def task(self, task: PregelExecutableTask) -> AbstractContextManager[dict[str, Any]]:
        """Goes around a task and its retries, and gives more `configurable` for it."""

    def on_loop(self, task: PregelExecutableTask) -> AbstractAsyncContextManager[None]:
        """Goes around that, on an event loop."""

    def before_interrupt(self, call: Call) -> int | None:
        """The index of its answer among its task's, or None if it must ask."""

    def is_of_earlier_turn(self, config: RunnableConfig) -> bool:
        """Of the checkpoint that a subgraph is about to go on from."""

    def before_subgraph(self, config: RunnableConfig, input: Any) -> None:
        """It has checkpoints, and goes on from those without a look at `input`."""

    def before_replay(self, task: PregelExecutableTask) -> None:
        """A `@task` is called that has finished before, and will give that result."""


def answers_of(task: PregelExecutableTask) -> list[Any]:
    """The list from which its calls of `interrupt()` return."""
    answers: list[Any] = task.config["configurable"][_SCRATCHPAD].resume
    return answers


def is_call(task: PregelExecutableTask) -> bool:
    """Whether it is a `@task`, and no node."""
    return task.path[-1] is True


def count_anew_on_retry(task: PregelExecutableTask) -> None:
    """LangGraph counts a retry's subgraph as a second one, which would ask and act anew.

    An older one does the same with a retry's question.
    """
    scratchpad = task.config["configurable"][_SCRATCHPAD]

    def reset() -> None:
        scratchpad.subgraph_counter.__init__()
        # Another object, since a try is known by its counter.
        object.__setattr__(scratchpad, "interrupt_counter", type(scratchpad.interrupt_counter)())

    before_each_try(task, reset)


def is_top_level(task: PregelExecutableTask) -> bool:
    """Whether it is a node of the graph itself, and neither a subgraph's nor a `@task`."""
    return not is_call(task) and "|" not in task.config["configurable"]["checkpoint_ns"]


def before_each_try(task: PregelExecutableTask, check: Callable[[], None]) -> None:
    """A retry policy starts a task again without a word."""

    def checked(invoke: Callable[..., Any]) -> Callable[..., Any]:
        def invoking(*args: Any, **kwargs: Any) -> Any:
            check()
            return invoke(*args, **kwargs)

        return invoking

    ways = {name: checked(getattr(task.proc, name)) for name in ("invoke", "ainvoke", "astream")}
    object.__setattr__(task, "proc", SimpleNamespace(**ways))


def install() -> None:
    """Raises if a name is gone. Whether they still do the same is for `self_test` to say."""
    from langgraph.pregel import _algo, _runner

    runner: Any = _runner
    loop: Any = PregelLoop
    if not hasattr(runner.run_with_retry, "__wrapped__"):
        _algo.LazyAtomicCounter.__call__ = _counting(_algo.LazyAtomicCounter.__call__)  # type: ignore[method-assign, assignment]
        loop._first, loop.accept_push = _beginning(loop._first), _pushing(loop.accept_push)
        runner.arun_with_retry = _running_async(runner.arun_with_retry)
        runner.run_with_retry = _running(runner.run_with_retry)


def _counting(count: Callable[[Any], int]) -> Callable[[Any], int]:
    def counting(counter: Any) -> int:
        index, caller = count(counter), sys._getframe(1)
        if caller.f_code is not interrupt.__code__:
            return index
        names = caller.f_locals
        if not (hooks := names.get("conf", {}).get(HOOKS)):
            return index
        adapter, given = names.get("adapter"), names.get("response_schema")
        schema = adapter.json_schema if adapter else lambda: given
        chosen = hooks.before_interrupt(Call(names["value"], schema, names["conf"], counter))
        return len(names["scratchpad"].resume) if chosen is None else int(chosen)

    return counting


def _running(run: Any) -> Any:
    @wraps(run)
    def running(task: Any, *args: Any, configurable: Any = None, **options: Any) -> Any:
        if HOOKS not in task.config["configurable"]:
            return run(task, *args, configurable=configurable, **options)
        with _around(task) as more:
            return run(task, *args, configurable=(configurable or {}) | more, **options)

    return running


def _running_async(run: Any) -> Any:
    @wraps(run)
    async def running(task: Any, *args: Any, configurable: Any = None, **options: Any) -> Any:
        if HOOKS not in task.config["configurable"]:
            return await run(task, *args, configurable=configurable, **options)
        hooks = _hooks(task.config)
        async with hooks.on_loop(task) if hooks else nullcontext():
            with _around(task) as more:
                async with finishing_gathered() if hooks else nullcontext():
                    more = (configurable or {}) | more
                    return await run(task, *args, configurable=more, **options)

    return running


@contextmanager
def _around(task: PregelExecutableTask) -> Iterator[dict[str, Any]]:
    """Has an older LangGraph behave as a later one, so that the hooks meet no difference."""
    configurable, hooks = task.config["configurable"], _hooks(task.config)
    namespace, answers = configurable["checkpoint_ns"], answers_of(task)
    # With one id for all of a task's questions, an answer that is sent again would go to the next.
    first = None if NUMBERS_QUESTIONS else interrupt_id(namespace, 0)
    sent = configurable.get(_RESUME_MAP) or {}
    if first and first not in sent and (id := interrupt_id(namespace, len(answers))) in sent:
        answers.append(sent[id])
    with hooks.task(task) if hooks else nullcontext({}) as more:
        try:
            yield more
        except GraphInterrupt as raised:
            for pause in (pause for pause in raised.args[0] if pause.id == first):
                pause.id = interrupt_id(namespace, len(answers))
            raise
    # A task that leaves only its answers would seem to wait still, and would run again.
    if not KNOWS_FINISHED_TASKS and all(channel == ANSWERED for channel, _ in task.writes):
        task.writes.append((NO_WRITES, None))


class _SavingInPlace:
    """Stands in for a run's thread pool, and saves in the calling thread while the pool is idle.

    With durability="sync" the run waits for each save anyway, and the threads cost more than those.
    """

    def __init__(self, loop: Any) -> None:
        self._pool: Executor = loop.submit.__self__.executor
        self._unfinished = loop.submit.__self__.tasks
        self._saves = (loop.checkpointer_put_writes, loop._checkpointer_put_after_previous)

    @classmethod
    def put_into(cls, loop: Any) -> None:
        loop.submit.__self__.executor = cls(loop)

    def submit(self, run: Any, work: Any, /, *args: Any, **options: Any) -> Future[Any]:
        if self._unfinished or work not in self._saves:
            return self._pool.submit(run, work, *args, **options)
        saved = Future[Any]()
        try:
            saved.set_result(run(work, *args, **options))
        except BaseException as error:
            saved.set_exception(error)
        return saved


def _beginning(first: Any) -> Any:
    def beginning(loop: Any, **options: Any) -> Any:
        if HOOKS in loop.config["configurable"] and isinstance(loop, SyncPregelLoop):
            _SavingInPlace.put_into(loop)
        is_resumed = loop.config["configurable"].get(_RESUMING)
        if is_resumed and loop.checkpoint["channel_versions"] and (hooks := _hooks(loop.config)):
            has_input = not isinstance(loop.input, Command | None)
            if has_input and hooks.is_of_earlier_turn(loop.checkpoint_config):
                anew = loop.config["configurable"] | {_RESUMING: False}
                loop.config = loop.config | {"configurable": anew}
            else:
                hooks.before_subgraph(loop.checkpoint_config, loop.input)
        begun, configurable = first(loop, **options), loop.config["configurable"]
        # An older LangGraph takes each subgraph for a replay, and runs its finished tasks again.
        if REPLAYS_SUBGRAPHS and HOOKS in configurable and not configurable.get("checkpoint_id"):
            loop.skip_done_tasks, loop.is_replaying = True, False
        return begun

    return beginning


def _pushing(accept: Any) -> Any:
    def pushing(loop: Any, *args: Any, **options: Any) -> Any:
        task = accept(loop, *args, **options)
        if task and task.writes and (hooks := _hooks(loop.config)):
            hooks.before_replay(task)
        return task

    return pushing


def _hooks(config: RunnableConfig) -> Hooks | None:
    hooks: Hooks | None = config.get("configurable", {}).get(HOOKS)
    return hooks
