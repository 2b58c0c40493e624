"""How soon the demo shows its Inbox, and what its visitors cost in memory.

The latter reads /proc, so it needs Linux.
"""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack
from pathlib import Path
from urllib.parse import parse_qs

from benchmarks.measure import Ratio, medians, ms
from benchmarks.visitor import PATIENCE_SECONDS, Visitor, connected, resident_mb
from tests.browser.driving import Server, streamlit_run

VISITORS = 20
ROUNDS = 10


def first_visit(folder: Path) -> Iterator[Ratio]:
    """From starting the process until the page's last message has come. The median of five."""
    folder = folder.resolve()
    (folder / "empty.py").write_text("import streamlit as st\nst.html('Nothing')")

    def visit(server: Server, words: str) -> None:
        async def look() -> None:
            async with connected(server.url) as visitor:
                await visitor.open("")
                assert visitor.shows(words)

        with server:
            asyncio.run(look())

    demo, empty = medians(
        5,
        lambda: visit(streamlit_run(folder), "items waiting"),
        lambda: visit(streamlit_run(folder, script=folder / "empty.py"), "Nothing"),
    )
    work = "the demo's start to its first Inbox / an empty app's"
    yield Ratio(work, demo / empty, "at most", 3, ms(demo, empty))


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
    async with AsyncExitStack() as stack:
        visitors = [await stack.enter_async_context(connected(url)) for _ in range(VISITORS)]
        sandboxes = await asyncio.gather(*map(_look_round, visitors))
        assert len(set(sandboxes)) == VISITORS
        return resident_mb(pid)


async def _look_round(visitor: Visitor) -> str:
    """Opens every page, starts a graph from an example, and approves it. Names its sandbox."""
    await visitor.open("")
    assert visitor.shows("items waiting")
    sandbox = parse_qs(visitor.query)["sandbox"][0]
    await visitor.open("new", sandbox=sandbox)
    await visitor.click("Learning Rust on Udemy")
    visitor.page = "review"
    await visitor.click("Approve")
    for page in ("threads", "insights", "records"):
        await visitor.open(page, sandbox=sandbox)
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not visitor.shows("Rust on Udemy"):
            await visitor.open("records", sandbox=sandbox)
    return sandbox
