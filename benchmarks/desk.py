"""What the desk adds to a start and to a resume, and what a page of the inbox costs."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from langgraph.types import Command

from benchmarks.databases import NewDatabase, bare, fill, kind_of
from benchmarks.measure import Ratio, chain, medians, ms, seconds
from signoff import Desk
from signoff.engines.local.watcher import SWEEP_SECONDS
from signoff.storage.opening import is_postgres


def decide(_: Path, new: NewDatabase) -> Iterator[Ratio]:
    rounds, bare_db, db = 300, new(), new()
    fill(bare_db, rounds)
    fill(db, rounds)
    with bare(bare_db) as graph, Desk.open(db, {"chain": chain()}) as desk:
        desk.refresh()
        items, numbers = iter(desk.waiting(limit=rounds)), iter(range(rounds))

        def ours() -> None:
            decision = desk.decide(next(items).id, "approve", by="bench")
            assert desk.wait(decision.thread_id).status == "done"

        def theirs() -> None:
            config: Any = {"configurable": {"thread_id": str(next(numbers))}}
            graph.invoke(Command(resume="approve"), config, durability="sync")

        with_desk, without = medians(rounds, ours, theirs)
    work = f"{kind_of(db)}: decide and wait / a bare durable resume"
    target = 3 if is_postgres(db) else 1.75
    yield Ratio(work, with_desk / without, "at most", target, ms(with_desk, without))


def start(_: Path, new: NewDatabase) -> Iterator[Ratio]:
    """Each is submitted by a call of its own, and runs until it asks. The median of three."""
    count, bare_db, numbers = 600, new(), itertools.count()
    with bare(bare_db) as graph, Desk.open(new(), {"chain": chain()}) as desk:

        def ours() -> None:
            threads = [desk.submit("chain", {"number": n}) for n in range(count)]
            desk.wait(threads[-1].id)
            while desk.as_user("bench").count_threads(status="running"):
                time.sleep(0.005)

        def theirs() -> None:
            for number in itertools.islice(numbers, count):
                config: Any = {"configurable": {"thread_id": str(number)}}
                graph.invoke({"number": number}, config, durability="sync")

        with_desk, without = medians(3, ours, theirs)
        assert len(desk.waiting(offset=3 * count - 1)) == 1
    work = f"start {count} threads / the same with bare invoke"
    yield Ratio(work, with_desk / without, "at most", 1.75, ms(with_desk, without))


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


def strangers(folder: Path) -> Iterator[Ratio]:
    fill(folder / "theirs.db", 10_000)
    with bare(folder / "theirs.db") as graph:
        scan = seconds(lambda: _scan(graph))
    with Desk.open(folder / "theirs.db", {"chain": chain()}) as desk:
        indexing = seconds(desk.refresh)
        assert len(desk.waiting(offset=9_950)) == 50
        work = "first indexing of 10,000 / list and get_state"
        yield Ratio(work, indexing / scan, "at most", 1, ms(indexing, scan))

        before = time.process_time()
        idle = seconds(lambda: time.sleep(SWEEP_SECONDS + 2))  # Long enough for a full sweep.
        used = time.process_time() - before
    yield Ratio(
        "per cent of a core, idle at 10,000", 100 * used / idle, "at most", 2, ms(used, idle)
    )


def _scan(graph: Any) -> list[Any]:
    threads = {each.config["configurable"]["thread_id"] for each in graph.checkpointer.list(None)}
    return [graph.get_state({"configurable": {"thread_id": each}}).interrupts for each in threads]
