"""What grows with the number of threads: the pages' queries, the watcher and the server.

100 threads run through the desk: each is approved once and waits again, and a quarter are edited
first. SQL copies their checkpoints and decisions under new ids, and the desk indexes the copies. So
100,000 threads have 125,000 decisions. Serving is timed on a real `signoff serve`, up to the page's
last message and without a browser. Peak memory is read after five visits to each page, Insights
included, and needs Linux.
"""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from benchmarks.databases import NewDatabase, kind_of, multiply, settle
from benchmarks.measure import Figure, Ratio, Result, State, manifest, medians, ms, seconds
from benchmarks.visitor import connected, resident_mb
from signoff import Desk
from signoff.catalog.catalog import Catalog
from signoff.desk.core import Core
from signoff.desk.user import UserDesk
from signoff.storage.opening import open_database
from signoff.storage.queries import Queries
from signoff.ui.screens.lists import PAGE_SIZE
from tests.browser.driving import Server

FEW, SOME, MANY = 100, 10_000, 100_000
# The worst case: every row is read to find that none matches.
ABSENT = "zebra"
GRAPHS = {"endless": "benchmarks.size:endless"}


def endless() -> StateGraph[State]:
    """Asks again after any answer, so that a thread can have decisions and still wait."""

    def review(state: State) -> State:
        data = {"number": state["number"], "payee": "Northwind Traders", "memo": "Office chairs"}
        return {"answer": interrupt({"signoff": 1, "title": "Pay this?", "data": data})}

    return StateGraph(State).add_node(review).add_edge(START, "review").add_edge("review", "review")


def growth(folder: Path, new: NewDatabase) -> Iterator[Result]:
    dbs = {size: new() for size in (FEW, SOME, MANY)}
    indexing = {size: populate(db, size) for size, db in dbs.items()}
    yield Figure(f"{kind_of(dbs[MANY])}: seconds to index {MANY:,} threads", indexing[MANY])
    yield from queries(dbs)
    yield from watching(dbs[MANY])
    yield from serving(folder, dbs)


def populate(db: str, size: int) -> float:
    """Leaves each thread approved once and waiting. Returns the seconds that indexing took."""
    with Desk.open(db, {"endless": endless()}) as desk:
        for number in range(FEW):
            item = desk.wait(desk.submit("endless", {"number": number}).id).items[0]
            if number % 4 == 0:
                desk.decide(item.id, "edit", {"memo": "Desks"}, by="bench")
                item = desk.wait(item.thread_id).items[0]
            desk.decide(item.id, "approve", by="bench")
            assert desk.wait(item.thread_id).status == "waiting"
    multiply(db, size // FEW)
    settle(db)
    with quiet_desk(db) as desk:
        indexing = seconds(desk.refresh)
        assert len(desk.waiting(offset=size - 1)) == 1
    settle(db)
    return indexing


def quiet_desk(db: str) -> Desk:
    """With no watcher, whose sweep of one database would be timed with a page of another."""
    return Desk(Core(open_database(db), Catalog({"endless": endless()}), 0, watch=False))


def _inbox(user: UserDesk, search: str | None = None) -> None:
    """Every query of the page. Like the page, it fetches no rows if it has counted none."""
    user.count_threads(status="failed")
    user.count_unassigned()
    if user.count_waiting(search=search):
        user.waiting(search=search, limit=PAGE_SIZE)
        user.holders()


def _threads(user: UserDesk, search: str | None = None) -> None:
    if user.count_threads(search=search):
        user.threads(search=search, limit=PAGE_SIZE)


def queries(dbs: Mapping[int, str]) -> Iterator[Ratio]:
    works: list[tuple[str, Callable[[UserDesk], object], int, int]] = [
        ("a page of items", UserDesk.waiting, FEW, 300),
        ("all the Inbox's queries", _inbox, FEW, 300),
        ("a search of the Inbox", partial(_inbox, search=ABSENT), SOME, 15),
        ("Threads", _threads, SOME, 100),
        ("a search of Threads", partial(_threads, search=ABSENT), SOME, 15),
        ("Insights", UserDesk.insights, SOME, 5),
    ]
    with ExitStack() as stack:
        users = {n: stack.enter_context(quiet_desk(db)).as_user("bench") for n, db in dbs.items()}
        assert users[SOME].insights().results["reviews"].sum() == SOME
        for name, work, base, rounds in works:
            large, small = medians(rounds, *(partial(work, users[n]) for n in (MANY, base)))
            what = f"{kind_of(dbs[MANY])}: {name} at {MANY:,} / at {base:,}"
            target = 1.5 if base == FEW else MANY / SOME
            yield Ratio(what, large / small, "at most", target, ms(large, small))


def watching(db: str) -> Iterator[Figure]:
    with closing(open_database(db)) as database:
        changed = Queries(database).changed
        found, cursor = changed(None)
        assert not found
        look, sweep = medians(3, lambda: changed(cursor), lambda: changed(None))
    yield Figure(f"{kind_of(db)}: ms for the watcher's look at {MANY:,}", 1000 * look)
    yield Figure(f"{kind_of(db)}: ms for its sweep", 1000 * sweep)


def serving(folder: Path, dbs: Mapping[int, str]) -> Iterator[Result]:
    kind, graphs, sizes = kind_of(dbs[MANY]), str(manifest(folder, GRAPHS)), []
    for size in (FEW, MANY):
        flags = ["--db", dbs[size], "--graphs", graphs, "--port"]
        with Server(folder, "signoff", "serve", *flags) as server:
            pages = asyncio.run(_browse(server.url))
            sizes.append(resident_mb(server.process.pid, peak=True))
    for page, took in pages.items():
        yield Figure(f"{kind}: ms to serve {page} at {MANY:,}", 1000 * took)
    few, many = sizes
    work = f"{kind}: the server's peak memory at {MANY:,} / at {FEW}"
    yield Ratio(work, many / few, "at most", 1.2, f"{many:.0f} MB / {few:.0f} MB")


async def _browse(url: str) -> dict[str, float]:
    """Opens each page five times, while the watcher makes its first sweep. Gives median times."""
    pages = {
        "the Inbox": ("", {}, "items waiting"),
        "a search": ("", {"search": ABSENT}, "Nothing matches"),
        "Threads": ("threads", {}, " threads"),
        "Insights": ("insights", {}, "What to fix first"),
    }
    times: dict[str, list[float]] = {name: [] for name in pages}
    for _ in range(5):
        for name, (page, query, words) in pages.items():
            async with connected(url) as visitor:
                started = time.perf_counter()
                await visitor.open(page, **query)
                times[name].append(time.perf_counter() - started)
                assert visitor.shows(words), name
    return {name: sorted(each)[2] for name, each in times.items()}
