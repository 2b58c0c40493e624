"""Serves the tools over stdin and stdout, until the client leaves."""

import os
import signal
from importlib.metadata import version
from typing import Any, TextIO

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult

from signoff import service
from signoff.config.settings import Settings
from signoff.desk.callers import caller
from signoff.mcp_server.handlers import Calls
from signoff.mcp_server.tools import INSTRUCTIONS


def serve(settings: Settings, stdout: TextIO, *, by: str, timeout: float) -> None:
    incoming, replies = _take_stdin(), os.dup(stdout.fileno())
    outgoing = os.fdopen(replies, "w", encoding="utf-8", newline="\n")
    # The transport's read cannot be interrupted, and a job that is cut short is taken up again.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with service.start(settings) as desk:
        user = desk.as_user(caller(by))
        calls = Calls(user, url=settings.url, timeout=timeout, bundled=settings.graphs is None)
        anyio.run(_run, calls, incoming, outgoing)


async def _run(calls: Calls, incoming: TextIO, outgoing: TextIO) -> None:
    async def list_tools(*_: Any) -> ListToolsResult:
        return ListToolsResult(tools=await calls.offered())

    async def call_tool(_: Any, params: CallToolRequestParams) -> CallToolResult:
        return await calls.answer(params.name, params.arguments or {})

    server = Server(
        "signoff",
        version=version("signoff"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    transport = stdio_server(anyio.wrap_file(incoming), anyio.wrap_file(outgoing))
    try:
        async with transport as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())
    except* BrokenPipeError:
        pass  # The client died, which is one way to leave.


def _take_stdin() -> TextIO:
    """Keeps the client's requests from graphs, which then read nothing.

    The SDK would do so only while it serves, but workers run graphs before and after that.
    """
    incoming = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return incoming
