"""What many stored answers to one thread's parallel questions cost.

It is the median of five runs each way. Signoff's side includes opening the desk.
"""

import operator
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt

from benchmarks.measure import Ratio, ms, seconds
from signoff import Desk

QUESTIONS = 500


class State(TypedDict, total=False):
    number: int
    answers: Annotated[list[int], operator.add]


def answers(folder: Path) -> Iterator[Ratio]:
    times = [(_ours(folder / f"ours{n}.db"), _bare(folder / f"bare{n}.db")) for n in range(5)]
    with_desk, without = (median(column) for column in zip(*times, strict=True))
    work = f"{QUESTIONS} stored answers / one bare resume of them all"
    yield Ratio(work, with_desk / without, "at most", 3, ms(with_desk, without))


def _fan_out() -> StateGraph[State]:
    def ask(state: State) -> State:
        return {"answers": [interrupt({"number": state["number"]})]}

    sends = [Send("ask", {"number": number}) for number in range(QUESTIONS)]
    return StateGraph(State).add_node(ask).add_conditional_edges(START, lambda _: sends, ["ask"])


def _ours(db: Path) -> float:
    graphs = {"fan_out": _fan_out()}
    with Desk.open(db, graphs) as desk:
        thread = desk.wait(desk.submit("fan_out", {}).id)
    with Desk.open(db, graphs, workers=0) as clerk:
        for item in thread.items:
            clerk.decide(item.id, "reply", item.data["number"], by="bench")

    def carry_out() -> None:
        with Desk.open(db, graphs) as desk:
            assert sorted(desk.wait(thread.id, 600).values["answers"]) == [*range(QUESTIONS)]

    return seconds(carry_out)


def _bare(db: Path) -> float:
    with SqliteSaver.from_conn_string(str(db)) as saver:
        graph: Any = _fan_out().compile(saver)
        config = {"configurable": {"thread_id": "bare"}}
        asked = graph.invoke({}, config, durability="sync")["__interrupt__"]
        resume: Command[Any] = Command(resume={each.id: each.value["number"] for each in asked})
        return seconds(lambda: graph.invoke(resume, config, durability="sync"))
