"""Answers an assistant's calls from the desk, which blocks and so is asked in threads."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import anyio
from mcp.types import CallToolResult, TextContent, Tool

from signoff.desk.user import UserDesk
from signoff.domain.limits import check_json, check_name
from signoff.domain.threads import Thread
from signoff.domain.words import one_line
from signoff.errors import Forbidden, InvalidInput, NotFound, SignoffError
from signoff.mcp_server import arguments, results, tools

POLL_SECONDS = 0.1

T = TypeVar("T")
log = logging.getLogger("signoff")


class Calls:
    def __init__(self, desk: UserDesk, *, url: str, timeout: float, bundled: bool) -> None:
        self._desk, self._url, self._timeout = desk, url, timeout
        # Asked anew each time, because a LangGraph server's graphs can change.
        self._starters = partial(tools.starters, desk, bundled=bundled)
        self._readers = partial(tools.readers, desk)
        self._sender = tools.sender(bundled=bundled)
        # Not anyio's shared threads: the transport reads and writes with those.
        self._threads = anyio.CapacityLimiter(8)

    async def offered(self) -> list[Tool]:
        starters, faults = await self._in_thread(self._starters)
        for fault in faults.values():
            log.warning("%s It is not offered as a tool.", fault)
        readers = await self._in_thread(self._readers)
        return [*(starter.tool for starter in starters.values()), self._sender, *readers.values()]

    async def answer(self, name: str, given: dict[str, Any]) -> CallToolResult:
        # Some models send null for an argument that they mean to leave out.
        optional = ("message", "input") if name == tools.SEND else ("owner",)
        given = {key: v for key, v in given.items() if v is not None or key not in optional}
        try:
            if reader := (await self._in_thread(self._readers)).get(name):
                return _reply(await self._read(reader, given))
            store = self._send if name == tools.SEND else partial(self._start, name)
            thread_id = await self._in_thread(store, given)
        except Exception as error:
            return _refusal(_explained(error))
        try:
            report = await self._report(thread_id)
        except Exception as error:
            stored = f'It is stored: call {tools.STATUS} with thread_id "{thread_id}" later.'
            return _refusal(f"{_explained(error)} {stored}")
        return _reply(report, is_error=report.status == "failed")

    def _start(self, name: str, given: dict[str, Any]) -> str:
        starters, faults = self._starters()
        if name not in starters:
            known = ", ".join([*starters, tools.SEND, *self._readers()])
            unknown = f"There is no tool named {one_line(name)!r} (known: {known})."
            raise NotFound(faults.get(name) or self._desk.trouble() or unknown)
        starter = starters[name]
        arguments.check(check_json(given, "The input"), starter.tool.input_schema)
        return self._desk.submit(starter.workflow.name, **starter.submission(given)).id

    def _send(self, given: dict[str, Any]) -> str:
        arguments.check(check_json(given, "The input"), self._sender.input_schema)
        thread, me = self._desk.thread(given["thread_id"]), self._desk.person.name
        submitters = (e.by or "" for e in self._desk.history(thread.id) if e.kind == "submitted")
        if me.casefold() not in map(str.casefold, submitters):
            raise Forbidden(f"This thread was not submitted by {me}, so start one of your own.")
        offered = {each.workflow.name: each for each in self._starters()[0].values()}
        if thread.graph not in offered:
            not_offered = f"The graph {thread.graph!r} is not offered to assistants."
            raise NotFound(self._desk.trouble() or not_offered)
        fields = given.get("input", {}) | {k: v for k, v in given.items() if k == "message"}
        return self._desk.send(thread.id, offered[thread.graph].next_input(fields)).id

    async def _read(self, reader: Tool, given: dict[str, Any]) -> results.Result:
        arguments.check(given, reader.input_schema)
        if reader.name == tools.STATUS:
            return await self._report(given["thread_id"])
        owner = given.get("owner") or await self._in_thread(self._usual_owner)
        owner = check_name(owner, "The owner")
        held = await self._in_thread(self._desk.holdings, owner)
        return results.saved(owner, next(h for h in held if reader.name == f"owner_{h.kind.tool}"))

    def _usual_owner(self) -> str:
        defaults = {each.default_owner for each in self._desk.workflows() if each.default_owner}
        if len(defaults) != 1:
            raise InvalidInput("Give `owner`, because these graphs have no one default owner.")
        return defaults.pop()

    async def _report(self, thread_id: str) -> results.ThreadReport:
        thread = await self._settled(thread_id)
        history = await self._in_thread(self._desk.history, thread_id)
        answer = await self._in_thread(self._desk.answer_of, thread)
        return results.thread_report(thread, history, answer, self._url, tools.STATUS)

    async def _settled(self, thread_id: str) -> Thread:
        """Polls, so that a waiting call holds no thread, and ends when its client leaves."""
        deadline = anyio.current_time() + self._timeout
        while anyio.current_time() < deadline:
            with suppress(TimeoutError):
                return await self._in_thread(self._desk.wait, thread_id, 0)
            await anyio.sleep(POLL_SECONDS)
        return await self._in_thread(self._desk.thread, thread_id)

    async def _in_thread(self, work: Callable[..., T], *args: Any) -> T:
        return await anyio.to_thread.run_sync(work, *args, limiter=self._threads)


def _reply(result: results.Result, *, is_error: bool = False) -> CallToolResult:
    """As data and as text, because many clients show the model only the text."""
    text = _sendable(json.dumps(result.model_dump(), indent=1, ensure_ascii=False))
    return CallToolResult(
        content=[TextContent(text=text)], structured_content=json.loads(text), is_error=is_error
    )


def _refusal(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=_sendable(text))], is_error=True)


def _sendable(text: str) -> str:
    """Half a surrogate pair cannot be written as UTF-8, and would end the connection."""
    return text.encode(errors="replace").decode()


def _explained(error: Exception) -> str:
    if isinstance(error, SignoffError):
        return str(error)
    # Here rather than by the SDK, whose log would quote the error's message.
    log.error("A tool call failed", exc_info=error)
    return f"Signoff met an unexpected {type(error).__name__}, which its log describes."
