"""What the demo's visitors cost in memory. It reads /proc, so it needs Linux."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.measure import Ratio
from tests.browser.driving import streamlit_run

VISITORS = 20
ROUNDS = 10
PATIENCE_SECONDS = 120


def memory(folder: Path) -> Iterator[Ratio]:
    # The one change from a bare deploy: a visitor who has left gives up their place at once.
    with streamlit_run(folder.resolve(), SIGNOFF_DEMO_AWAY_SECONDS="0") as server:
        sizes = [asyncio.run(_crowd(server.url, server.process.pid)) for _ in range(1 + ROUNDS)]
    first, last = sizes[0], sizes[-1]
    work = f"MB of memory with {VISITORS} demo visitors"
    yield Ratio(work, max(sizes), "at most", 400, f"the most in {len(sizes)} rounds")
    work = f"% more after replacing them all {ROUNDS} times"
    each = " ".join(f"{size:.0f}" for size in sizes)
    yield Ratio(work, 100 * (last / first - 1), "at most", 10, f"{each} MB")


async def _crowd(url: str, pid: int) -> float:
    """The server's resident memory, once all have been round and are still connected."""
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    async with AsyncExitStack() as stack:
        visitors = []
        for _ in range(VISITORS):
            socket = connect(address, proxy=None, max_size=None, ping_interval=None)
            visitors.append(_Visitor(await stack.enter_async_context(socket)))
        await asyncio.gather(*(visitor.look_round() for visitor in visitors))
        assert len({visitor.token for visitor in visitors}) == VISITORS
        status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) * 1024 / 10**6


class _Visitor:
    """Speaks to the server as Streamlit's page does, and draws nothing."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._page, self._query = "", ""
        self._elements: list[Any] = []

    @property
    def token(self) -> str:
        return parse_qs(self._query)["sandbox"][0]

    async def look_round(self) -> None:
        """Opens every page, starts a graph from an example, and approves what it proposes."""
        await self._run()
        assert self._shows("items waiting")
        await self._open("new")
        await self._click("Learning Rust on Udemy")
        self._page = "review"
        await self._click("Approve")
        for page in ("threads", "insights", "records"):
            await self._open(page)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not self._shows("Rust on Udemy"):
                await self._open("records")

    async def _open(self, page: str, **query: str) -> None:
        self._page, self._query = page, urlencode({"sandbox": self.token, **query})
        await self._run()

    async def _click(self, label: str) -> None:
        await asyncio.sleep(1)  # Any sooner, it would count as half of a double click.
        await self._run(next(e.button.id for e in self._elements if label in e.button.label))

    async def _run(self, button: str | None = None) -> None:
        request = BackMsg()
        request.rerun_script.page_name = self._page
        request.rerun_script.query_string = self._query
        if button:
            request.rerun_script.widget_states.widgets.add(id=button, trigger_value=True)
        await self._socket.send(request.SerializeToString())
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                message = ForwardMsg.FromString(await self._socket.recv(decode=False))
                match message.WhichOneof("type"):
                    case "new_session":
                        self._elements = []
                    case "delta":
                        self._elements.append(message.delta.new_element)
                    case "page_info_changed":
                        self._query = message.page_info_changed.query_string
                    case "script_finished":
                        if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                            return

    def _shows(self, words: str) -> bool:
        return any(words in element.html.body for element in self._elements)
