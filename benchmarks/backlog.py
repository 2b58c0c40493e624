"""What one owner's hung job, and all that is queued behind it, costs everyone else.

It is the median of 100 decisions, taking turns with a desk on a second database.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from benchmarks.databases import NewDatabase, kind_of, settle
from benchmarks.measure import Ratio, State, chain, medians, ms
from signoff import Desk

QUEUED, ROUNDS = 1000, 100


def decide(_: Path, new: NewDatabase) -> Iterator[Ratio]:
    hangs, released = threading.Event(), threading.Event()

    def hang(state: State) -> State:
        interrupt("Go on?")
        hangs.set()
        released.wait()
        return {}

    graphs = {"chain": chain(), "hang": StateGraph(State).add_node(hang).add_edge(START, "hang")}
    with ExitStack() as stack:
        db, other_db = new(), new()
        desk, calm = (stack.enter_context(Desk.open(each, graphs)) for each in (db, other_db))
        stack.callback(released.set)
        (hung,), queued = _waiting(desk, "hang", "kim", 1), _waiting(desk, "chain", "kim", QUEUED)
        deciders = [_decider(desk), _decider(calm)]
        desk.decide(hung, "reply", True, by="bench")
        hangs.wait()
        for item_id in queued:
            desk.decide(item_id, "approve", by="bench")
        settle(db)
        settle(other_db)
        behind, without = medians(ROUNDS, *deciders)
    work = f"{kind_of(db)}: a decision, {QUEUED:,} jobs behind a hung one / none"
    yield Ratio(work, behind / without, "at most", 2, ms(behind, without))


def _waiting(desk: Desk, graph: str, owner: str, count: int) -> list[str]:
    threads = [desk.submit(graph, {"number": n}, owner=owner) for n in range(count)]
    return [desk.wait(thread.id, 300).items[0].id for thread in threads]


def _decider(desk: Desk) -> Callable[[], None]:
    item_ids = iter(_waiting(desk, "chain", "lee", ROUNDS))

    def decide() -> None:
        decision = desk.decide(next(item_ids), "approve", by="bench")
        assert desk.wait(decision.thread_id).status == "done"

    return decide
