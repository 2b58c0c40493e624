"""What the benchmarks share: the graph, the clock and the result."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, Literal, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from signoff.catalog import Graph


@dataclass(frozen=True)
class Ratio:
    work: str
    value: float
    bound: Literal["at most", "at least"]
    target: float
    detail: str

    def __str__(self) -> str:
        met = self.value <= self.target if self.bound == "at most" else self.value >= self.target
        verdict = f"{self.bound} {self.target:g}: {'met' if met else 'MISSED'}"
        return f"{self.work:<58} {self.value:>9,.2f}  {verdict:<22} {self.detail}"


class State(TypedDict, total=False):
    number: int
    answer: Any


def chain() -> StateGraph[State]:
    """Four nodes that do no work. The first one asks."""

    def review(state: State) -> State:
        asked = {"question": "Go on?", "data": {"number": state["number"]}, "options": ["approve"]}
        return {"answer": interrupt(asked)}

    def idle(state: State) -> State:
        return {}

    graph = StateGraph(State).add_node(review).add_edge(START, "review")
    for before, node in pairwise(["review", "b", "c", "d"]):
        graph.add_node(node, idle).add_edge(before, node)
    return graph


@contextmanager
def bare(db: Path, *, durable: bool = True) -> Iterator[Graph]:
    """The chain under plain LangGraph. Only filling a database may go without durability."""
    with closing(sqlite3.connect(db, check_same_thread=False)) as connection:
        if not durable:
            connection.execute("PRAGMA synchronous = OFF")
        yield chain().compile(checkpointer=SqliteSaver(connection))


def fill(db: Path, threads: int) -> None:
    """Leaves threads waiting, as another program would."""
    with bare(db, durable=False) as graph:
        for number in range(threads):
            graph.invoke(
                {"number": number},
                {"configurable": {"thread_id": str(number)}, "metadata": {"graph_id": "chain"}},
            )


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Takes the works in turn, so that a busy moment of the machine falls on all of them."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [median(column) for column in zip(*times, strict=True)]


def ms(*times: float) -> str:
    return " / ".join(f"{1000 * each:,.2f} ms" for each in times)
