"""All that the guard needs of LangGraph's insides, which have no hook for it.

`interrupt()` returns its stored answer without a look at its own argument, but first it calls a
counter. That call, and the functions that begin a task or a subgraph, are wrapped here for the
whole process. A run whose config holds no `Hooks` is not affected.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    contextmanager,
    nullcontext,
)
from dataclasses import dataclass
from functools import wraps
from types import SimpleNamespace
from typing import Any, Protocol

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt, PregelExecutableTask, interrupt

from signoff.langgraph_support.async_tasks import finishing_gathered
from signoff.langgraph_support.question_ids import NumberedId
from signoff.langgraph_support.versions import (
    KNOWS_FINISHED_TASKS,
    NUMBERS_QUESTIONS,
    REPLAYS_SUBGRAPHS,
)

HOOKS = "__signoff_hooks"
"""Its value is None in a run of Signoff's that has no guard."""
NULL_TASK = "00000000-0000-0000-0000-000000000000"
CACHE = "__pregel_cache"
RUNTIME = "__pregel_runtime"
# The channels in which LangGraph keeps what happened to a task. Any other holds its output.
ASKED, ANSWERED, ERROR = "__interrupt__", "__resume__", "__error__"
HANDLED = "__error_source_node__"
PULL = "~__pregel_pull, "
_NO_OUTPUT = "__no_writes__"
_SCRATCHPAD, _RESUME_MAP = "__pregel_scratchpad", "__pregel_resume_map"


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
        return str(self.configurable["__pregel_task_id"])


class Hooks(Protocol):
    def task(self, task: PregelExecutableTask) -> AbstractContextManager[dict[str, Any]]:
        """Goes around a task and its retries, and gives more `configurable` for it."""

    def on_loop(self, task: PregelExecutableTask) -> AbstractAsyncContextManager[None]:
        """Goes around that, on an event loop."""

    def before_interrupt(self, call: Call) -> int | None:
        """The place of its answer among its task's, or None if it must ask."""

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


def interrupt_id(namespace: str, index: int) -> str:
    """That of the question which a task asks once it has `index` answers."""
    id = Interrupt.from_ns(None, f"{namespace}|{index}" if index else namespace).id
    return id if NUMBERS_QUESTIONS else NumberedId.of(id, Interrupt.from_ns(None, namespace).id)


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
    from langgraph.pregel import _algo, _loop, _runner

    runner: Any = _runner
    loop: Any = _loop.PregelLoop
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
        place = hooks.before_interrupt(Call(names["value"], schema, names["conf"], counter))
        return len(names["scratchpad"].resume) if place is None else int(place)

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
        task.writes.append((_NO_OUTPUT, None))


def _beginning(first: Any) -> Any:
    def beginning(loop: Any, **options: Any) -> Any:
        is_resumed = loop.config["configurable"].get("__pregel_resuming")
        if is_resumed and loop.checkpoint["channel_versions"] and (hooks := _hooks(loop.config)):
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
