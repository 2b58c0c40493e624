"""What the benchmarks share: the graph, the clock and the result."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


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
        return f"{self.work:<62} {self.value:>9,.2f}  {verdict:<22} {self.detail}"


@dataclass(frozen=True)
class Figure:
    """A measurement that has no target."""

    work: str
    value: float

    def __str__(self) -> str:
        return f"{self.work:<62} {self.value:>9,.2f}"


Result = Ratio | Figure


class State(TypedDict, total=False):
    number: int
    answer: Any


def chain(*, nap: float = 0) -> StateGraph[State]:
    """Four nodes that do no work. The first one asks, and the last one sleeps for `nap` seconds."""

    def review(state: State) -> State:
        asked = {"question": "Go on?", "data": {"number": state["number"]}, "options": ["approve"]}
        return {"answer": interrupt(asked)}

    def idle(state: State) -> State:
        return {}

    def sleep(state: State) -> State:
        time.sleep(nap)
        return {}

    graph = StateGraph(State).add_node(review).add_edge(START, "review")
    for before, node in pairwise(["review", "b", "c", "d"]):
        graph.add_node(node, sleep if nap and node == "d" else idle).add_edge(before, node)
    return graph


def manifest(folder: Path, graphs: Mapping[str, str]) -> Path:
    """A langgraph.json, for another process to load the graphs from."""
    path = folder.resolve() / "langgraph.json"
    path.write_text(
        json.dumps({"dependencies": [str(Path(__file__).parents[1])], "graphs": graphs})
    )
    return path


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
