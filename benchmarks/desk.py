"""What the desk adds to a resume, and what a page of the inbox costs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from langgraph.types import Command

from benchmarks.measure import Ratio, bare, chain, fill, medians, ms, seconds
from signoff import Desk


def decide(folder: Path) -> Iterator[Ratio]:
    rounds = 300
    fill(folder / "bare.db", rounds)
    fill(folder / "desk.db", rounds)
    with (
        bare(folder / "bare.db") as graph,
        Desk.open(folder / "desk.db", {"chain": chain()}) as desk,
    ):
        desk.refresh()
        items, numbers = iter(desk.waiting(limit=rounds)), iter(range(rounds))

        def ours() -> None:
            decision = desk.decide(next(items).id, "approve", by="bench")
            assert desk.wait(decision.thread_id).status == "done"

        def theirs() -> None:
            config: Any = {"configurable": {"thread_id": str(next(numbers))}}
            graph.invoke(Command(resume="approve"), config, durability="sync")

        with_desk, without = medians(rounds, ours, theirs)
    work = "decide and wait / a bare durable resume"
    yield Ratio(work, with_desk / without, "at most", 2, ms(with_desk, without))


def inbox(folder: Path) -> Iterator[Ratio]:
    fill(folder / "small.db", 100)
    fill(folder / "large.db", 10_000)
    with bare(folder / "large.db") as graph:
        scan = seconds(lambda: _scan(graph))
    graphs = {"chain": chain()}
    with (
        Desk.open(folder / "small.db", graphs) as few,
        Desk.open(folder / "large.db", graphs) as many,
    ):
        few.refresh()
        many.refresh()
        assert len(many.waiting(offset=9_950)) == 50
        small, large = medians(300, few.waiting, many.waiting)
    work = "list and get_state / a page, at 10,000 waiting"
    yield Ratio(work, scan / large, "at least", 100, ms(scan, large))
    yield Ratio(
        "a page at 10,000 waiting / at 100", large / small, "at most", 1.5, ms(large, small)
    )


def _scan(graph: Any) -> list[Any]:
    threads = {each.config["configurable"]["thread_id"] for each in graph.checkpointer.list(None)}
    return [graph.get_state({"configurable": {"thread_id": each}}).interrupts for each in threads]
