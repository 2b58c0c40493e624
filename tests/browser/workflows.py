"""Real graphs for the browser tests, besides the bundled one."""

import operator
import time
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from graphs.upsert_trail import graph as upsert_trail

__all__ = ["asking", "asking_in_chat", "odd", "upsert_trail"]


class State(TypedDict, total=False):
    question: Any
    broken_while: str
    """The node fails after its answer for as long as this file exists."""
    slow_while: str
    answers: Annotated[list[Any], operator.add]


def ask(state: State) -> State:
    answer = interrupt(state["question"])
    while "slow_while" in state and Path(state["slow_while"]).exists():
        time.sleep(0.05)
    if "broken_while" in state and Path(state["broken_while"]).exists():
        raise RuntimeError(Path(state["broken_while"]).read_text())
    return {"answers": [answer]}


def _one_node(name: str) -> StateGraph[State]:
    return StateGraph(State).add_node(name, ask).add_edge(START, name)


class ChatState(State, total=False):
    messages: list[Any]


asking_in_chat = StateGraph(ChatState).add_node(ask).add_edge(START, "ask")
asking = _one_node("ask")
odd = _one_node('n" image="/leak/node.png" URL="/leak <b>&amp;\\')
