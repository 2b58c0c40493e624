"""Graphs that are given several turns."""

import operator
from dataclasses import dataclass
from typing import Annotated

from langchain_core.messages import AIMessage
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from tests.support.flows import World


@dataclass
class Shop:
    region: str = "production"


class Chat(MessagesState):
    verdict: str
    signed: Annotated[list[str], operator.add]


def said(state):
    return [each.text for each in state["messages"] if each.type == "human"][-1]


def pay(state):
    World.current().do("pay", said(state))
    return {"messages": [AIMessage(f"Paid for {said(state)}.")]}


def review(state):
    return {"verdict": interrupt({"question": f"Pay for {said(state)}?"})}


def echo():
    def answer(state, runtime: Runtime[Shop]):
        tier = get_config()["configurable"].get("tier")
        World.current().do("answer", said(state), runtime.context and runtime.context.region, tier)
        return {"messages": [AIMessage(f"You said {said(state)}.")]}

    return StateGraph(Chat, context_schema=Shop).add_node(answer).add_edge(START, "answer")


def _paying_if_asked(graph, first):
    """Only a message that begins with "buy" leads to `first`."""
    graph.add_node(pay).add_node("chat", lambda state: {"messages": [AIMessage("Hello.")]})
    route = lambda state: first if said(state).startswith("buy") else "chat"  # noqa: E731
    return graph.add_conditional_edges(START, route, [first, "chat"])


def cashier(asks=review):
    graph = _paying_if_asked(StateGraph(Chat).add_node("review", asks), "review")
    route = lambda state: "pay" if state["verdict"] == "yes" else "chat"  # noqa: E731
    return graph.add_conditional_edges("review", route, ["pay", "chat"])


def cashier_inside():
    """Its subgraph keeps its state from one turn to the next."""
    inner = StateGraph(Chat).add_node(review).add_edge(START, "review")
    return cashier(inner.compile(checkpointer=True))


def cashier_stopping():
    return _paying_if_asked(StateGraph(Chat), "pay").compile(interrupt_before=["pay"])


def cashier_deferring():
    """A finished sibling leaves a successor and a deferred payment behind."""
    graph = StateGraph(Chat).add_node(review).add_node(pay, defer=True)
    for name in ("note", "file", "chat"):
        graph.add_node(name, lambda state: {})
    graph.add_edge("note", "file").add_edge("note", "pay")
    route = lambda state: ["review", "note"] if said(state).startswith("buy") else "chat"  # noqa: E731
    return graph.add_conditional_edges(START, route, ["review", "note", "chat"])


def cosigned():
    """Pays once both have signed, and a message names those who are asked."""
    graph = StateGraph(Chat).add_node(pay)
    for name in ("legal", "finance"):
        graph.add_node(name, lambda state, name=name: {"signed": [interrupt({"question": name})]})
    graph.add_conditional_edges(START, lambda state: said(state).split(), ["legal", "finance"])
    return graph.add_edge(["legal", "finance"], "pay")


def served():
    makers = [echo, cashier, cashier_inside, cashier_stopping, cashier_deferring, cosigned]
    return {make.__name__: make() for make in makers}
