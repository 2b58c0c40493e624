"""Keeps a tool from starting before its call has had its answer.

Where the middleware asks about each call, it asks and runs the tool in one task. If it no longer
asked, a cancelled call would have run by the time that the task ends.
"""

from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler


class ToolGate(BaseCallbackHandler):
    raise_error = run_inline = True

    def __init__(self, check: Callable[[str], None]) -> None:
        """`check` gets the id of each call that is about to start, and raises to prevent that."""
        self._check = check

    def on_tool_start(self, *_: Any, tool_call_id: str | None = None, **__: Any) -> None:
        if tool_call_id is not None:
            self._check(tool_call_id)
