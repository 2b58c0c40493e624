"""A visitor without a browser, and the memory of the server that it visits."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

PATIENCE_SECONDS = 120


def resident_mb(pid: int, *, peak: bool = False) -> float:
    """It reads /proc, so it needs Linux."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s+(\d+)", status)[0]) * 1024 / 10**6


@asynccontextmanager
async def connected(url: str) -> AsyncIterator["Visitor"]:
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    async with connect(address, proxy=None, max_size=None, ping_interval=None) as socket:
        yield Visitor(socket)


class Visitor:
    """Speaks to the server as Streamlit's page does, and draws nothing."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self.page, self.query = "", ""
        self._elements: list[Any] = []

    async def open(self, page: str, **query: str) -> None:
        self.page, self.query = page, urlencode(query)
        await self._run()

    async def click(self, label: str) -> None:
        await asyncio.sleep(1)  # Any sooner, it would count as half of a double click.
        await self._run(next(e.button.id for e in self._elements if label in e.button.label))

    def shows(self, words: str) -> bool:
        return any(words in element.html.body for element in self._elements)

    async def _run(self, button: str | None = None) -> None:
        request = BackMsg()
        request.rerun_script.page_name = self.page
        request.rerun_script.query_string = self.query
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
                        self.query = message.page_info_changed.query_string
                    case "script_finished":
                        if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                            return
