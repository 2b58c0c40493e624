"""All that the guard needs of LangGraph's insides, which have no hook for it.

`interrupt()` returns its stored answer without a look at its own argument, but first it calls a
counter. That call, and the functions that run a task, are wrapped here for the whole process. A run
whose config holds no `Hooks` is not affected.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import wraps
from types import SimpleNamespace
from typing import Any, Protocol

from langgraph.types import PregelExecutableTask, interrupt

HOOKS = "__signoff_hooks"
NULL_TASK = "00000000-0000-0000-0000-000000000000"
RUNTIME = "__pregel_runtime"
# The channels in which LangGraph keeps what happened to a task. Any other holds its output.
ASKED, ANSWERED, ERROR = "__interrupt__", "__resume__", "__error__"
HANDLED = "__error_source_node__"


@dataclass(frozen=True)
class Call:
    """A call of `interrupt()` that has not yet looked for its answer."""

    value: Any
    index: int
    """How many its task has made before."""
    configurable: dict[str, Any]

    @property
    def task_id(self) -> str:
        return str(self.configurable["__pregel_task_id"])

    @property
    def namespace(self) -> str:
        return str(self.configurable["checkpoint_ns"])

    @property
    def answers(self) -> list[Any]:
        """The task's, in order. The call returns the one at its index, or asks if there is none."""
        answers: list[Any] = self.configurable["__pregel_scratchpad"].resume
        return answers

    def store_answers(self) -> None:
        self.configurable["__pregel_send"]([(ANSWERED, list(self.answers))])


class Hooks(Protocol):
    def task(self, task: PregelExecutableTask) -> AbstractContextManager[dict[str, Any]]:
        """Goes around a task and its retries, and gives more `configurable` for it."""

    def before_interrupt(self, call: Call) -> None: ...


def interrupt_id(namespace: str, index: int) -> str:
    from langgraph.types import _interrupt_id

    return _interrupt_id(namespace, index)


def is_top_level(task: PregelExecutableTask) -> bool:
    """Whether it is a node of the graph itself, and neither a subgraph's nor a `@task`."""
    return task.path[-1] is not True and "|" not in task.config["configurable"]["checkpoint_ns"]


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
    """Raises if a name is gone. Whether they still do the same is for `guard.self_test` to say."""
    from langgraph.pregel import _algo, _runner

    runner: Any = _runner
    if not hasattr(runner.run_with_retry, "__wrapped__"):
        _algo.LazyAtomicCounter.__call__ = _counting(_algo.LazyAtomicCounter.__call__)  # type: ignore[method-assign, assignment]
        runner.arun_with_retry = _running_async(runner.arun_with_retry)
        runner.run_with_retry = _running(runner.run_with_retry)


def _counting(count: Callable[[Any], int]) -> Callable[[Any], int]:
    def counting(counter: Any) -> int:
        index, caller = count(counter), sys._getframe(1)
        if caller.f_code is interrupt.__code__:
            names = caller.f_locals
            if hooks := names.get("conf", {}).get(HOOKS):
                hooks.before_interrupt(Call(names["value"], index, names["conf"]))
        return index

    return counting


def _running(run: Any) -> Any:
    @wraps(run)
    def running(task: Any, *args: Any, configurable: Any = None, **options: Any) -> Any:
        with _around(task) as more:
            return run(task, *args, configurable=_joined(configurable, more), **options)

    return running


def _running_async(run: Any) -> Any:
    @wraps(run)
    async def running(task: Any, *args: Any, configurable: Any = None, **options: Any) -> Any:
        with _around(task) as more:
            return await run(task, *args, configurable=_joined(configurable, more), **options)

    return running


def _around(task: PregelExecutableTask) -> AbstractContextManager[dict[str, Any]]:
    hooks: Hooks | None = task.config.get("configurable", {}).get(HOOKS)
    return hooks.task(task) if hooks else nullcontext({})


def _joined(configurable: dict[str, Any] | None, more: dict[str, Any]) -> dict[str, Any] | None:
    return (configurable or {}) | more if more else configurable
