"""What the desk adds to a resume on a real `langgraph dev`, and how that compares with SQLite.

It is the mean of 20 resumes each way. Most of the server's time is the wait until it next polls its
queue.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean

from langgraph.graph import StateGraph
from langgraph_sdk import get_sync_client

from benchmarks.databases import fill
from benchmarks.measure import Ratio, State, chain, ms, seconds
from signoff import Desk, Item
from tests.support.dev_server import dev_server

ROUNDS = 20


def graphs() -> dict[str, StateGraph[State]]:
    return {"chain": chain()}


def decide(folder: Path) -> Iterator[Ratio]:
    with (
        dev_server(folder, "benchmarks.server:graphs", ["chain"], hurried=False) as url,
        get_sync_client(url=url, api_key=None) as client,
        Desk.open(folder / "desk.db", url) as desk,
    ):
        ids = [desk.submit("chain", {"number": number}).id for number in range(ROUNDS)]
        items = iter([desk.wait(each, 120).items[0] for each in ids])
        others = [client.threads.create()["thread_id"] for _ in range(ROUNDS)]
        for other in others:
            client.runs.wait(other, "chain", input={"number": 0})

        def ours() -> None:
            _approve(desk, next(items))

        def theirs() -> None:
            client.runs.wait(others.pop(), "chain", command={"resume": "approve"})

        # The server looks at its queue on a beat, so each is timed straight after its own kind.
        with_desk, without = (mean(seconds(work) for _ in range(ROUNDS)) for work in (ours, theirs))
    on_sqlite = _on_sqlite(folder / "local.db")
    work = "runs.wait on langgraph dev / decide and wait on SQLite"
    yield Ratio(work, without / on_sqlite, "at least", 10, ms(without, on_sqlite))
    work = "decide and wait on a server / its runs.wait"
    yield Ratio(work, with_desk / without, "at most", 1.25, ms(with_desk, without))


def _on_sqlite(db: Path) -> float:
    fill(db, ROUNDS)
    with Desk.open(db, graphs()) as desk:
        desk.refresh()
        return mean(seconds(partial(_approve, desk, item)) for item in desk.waiting(limit=ROUNDS))


def _approve(desk: Desk, item: Item) -> None:
    decision = desk.decide(item.id, "approve", by="bench")
    assert desk.wait(decision.thread_id).status == "done"
