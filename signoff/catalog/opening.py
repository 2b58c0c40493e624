"""Opens what a project exports: an object, an awaitable or a context manager, sync or async."""

import asyncio
import inspect
import os
import threading
from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, suppress
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

MANAGERS = (AbstractContextManager, AbstractAsyncContextManager)

_starting = threading.Lock()


async def opened(made: Any, stack: AsyncExitStack) -> Any:
    if inspect.isawaitable(made):
        made = await made
    if isinstance(made, AbstractAsyncContextManager):
        made = await stack.enter_async_context(made)
    return stack.enter_context(made) if isinstance(made, AbstractContextManager) else made


def on_lasting_loop(work: Coroutine[Any, Any, T]) -> T:
    """Runs it on a loop that never stops, since an async store needs the one that made it."""
    with _starting:
        loop = _loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(work, loop).result()


@cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """By process, because a fork has no copy of the thread."""
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            # A project's `sys.exit()` reaches whoever waits for it, and would also end the loop.
            with suppress(SystemExit):
                loop.run_forever()

    threading.Thread(target=run, name="signoff-loading", daemon=True).start()
    return loop
