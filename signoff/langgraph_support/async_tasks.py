"""On an event loop, lets work that has begun finish before an error or a question ends the run.

LangGraph cancels a failed node's siblings halfway, and `asyncio.gather` leaves its other tasks
behind. Either would have an approved action run twice, or during another thread's job.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any

from langgraph.errors import GraphBubbleUp

_started: ContextVar[set[asyncio.Task[Any]] | None] = ContextVar("a node's tasks", default=None)


def task_factory(loop: asyncio.AbstractEventLoop, work: Any, **options: Any) -> asyncio.Task[Any]:
    task = asyncio.Task(work, loop=loop, **options)
    if (started := _started.get()) is not None:
        started.add(task)
        task.add_done_callback(started.discard)
    return task


@asynccontextmanager
async def finishing_gathered() -> AsyncIterator[None]:
    """A task that nobody gathers, such as a client's, may be meant to outlive the node."""
    started: set[asyncio.Task[Any]] = set()
    before = _started.set(started)
    try:
        yield
    except Exception as error:
        failure: BaseException | None = None if isinstance(error, GraphBubbleUp) else error
        while left := [task for task in started if _is_gathered(task) and not task.done()]:
            await asyncio.wait(left)
            raised = (task.exception() for task in left if not task.cancelled())
            failure = failure or next(filter(_is_failure, raised), None)
        if failure is not None and failure is not error:
            raise failure from None
        raise
    finally:
        _started.reset(before)


class Siblings:
    """The nodes of a run that have been given an answer and have not ended, by their graph."""

    def __init__(self) -> None:
        self._running: dict[str, set[asyncio.Event]] = {}

    @asynccontextmanager
    async def among(self, level: str, *, is_answered: bool) -> AsyncIterator[None]:
        others, ended = self._running.setdefault(level, set()), asyncio.Event()
        if is_answered:
            others.add(ended)
        try:
            yield
        except Exception as error:
            ended.set()
            for other in [*others] if _is_failure(error) else ():
                await other.wait()
            raise
        finally:
            ended.set()
            others.discard(ended)


def _is_failure(error: BaseException | None) -> bool:
    return error is not None and not isinstance(error, GraphBubbleUp)


def _is_gathered(task: asyncio.Task[Any]) -> bool:
    # Nothing public tells, but a task's `repr` reads the same list.
    callbacks = getattr(task, "_callbacks", None) or ()
    return any(getattr(each, "__qualname__", "").startswith("gather.") for each, _ in callbacks)
