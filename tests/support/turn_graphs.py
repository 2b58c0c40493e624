"""Graphs that are given several turns."""

import operator
from dataclasses import dataclass
from typing import Annotated

from langchain_core.messages import AIMessage
from langgraph.config import get_config
from langgraph.func import task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from tests.support import agents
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


def cosigned_undrawn():
    """Its router does not declare where it leads."""
    graph = cosigned()
    graph.branches.clear()
    return graph.add_conditional_edges(START, lambda state: said(state).split())


def cosigned_twice():
    """What the first two have signed waits for a third."""
    graph = cosigned().add_node("audit", lambda state: {}).add_node("ship", lambda state: {})
    return graph.add_edge(["pay", "audit"], "ship").add_conditional_edges("legal", _no, ["audit"])


def _no(state):
    return []


def cashier_unseen():
    """A server cannot see its subgraph, which keeps its state from one turn to the next."""
    inner = StateGraph(Chat).add_node(review).add_edge(START, "review")
    box = {"inner": inner.compile(checkpointer=True)}
    return cashier(lambda state: next(iter(box.values())).invoke(state))


def cashier_in_a_task():
    """Only a `@task` calls that subgraph."""
    inner = StateGraph(Chat).add_node(review).add_edge(START, "review").compile(checkpointer=True)
    sign = task(name="sign")(lambda state: inner.invoke(state))
    return cashier(lambda state: sign(state).result())


def cashier_deep_inside():
    """Only another subgraph that a server cannot see calls it."""
    inner = StateGraph(Chat).add_node(review).add_edge(START, "review").compile(checkpointer=True)
    box = {"outer": StateGraph(Chat).add_node("sign", inner).add_edge(START, "sign").compile()}
    return cashier(lambda state: next(iter(box.values())).invoke(state))


def agent_undrawn():
    """An ordinary loop, whose routers do not declare where they lead."""

    def to_review(state):
        last = state["messages"][-1]
        return "review" if last.type == "human" and last.text.startswith("buy") else END

    graph = StateGraph(Chat).add_node("model", lambda state: {}).add_node(review).add_node(pay)
    graph.add_edge(START, "model").add_conditional_edges("model", to_review)
    graph.add_conditional_edges("review", lambda state: "pay" if state["verdict"] == "yes" else END)
    return graph.add_edge("pay", "model")


def agent_with_helper():
    return agents.delegating(agents.agent([agents.PAY]))


def cashier_afresh():
    """Its subgraph starts anew at each call, and two plain edges lead to its last node."""
    graph = cashier(StateGraph(Chat).add_node(review).add_edge(START, "review").compile())
    return graph.add_node("log", lambda state: {}).add_edge("pay", "log").add_edge("chat", "log")


@dataclass
class Day:
    today: str = ""


def dated():
    """Reads its day from the context, also after it has asked."""

    def note(state, runtime: Runtime[Day]):
        interrupt({"question": f"Is it {runtime.context.today}?"})
        World.current().do("note", runtime.context.today)

    return StateGraph(Chat, context_schema=Day).add_node(note).add_edge(START, "note")


def served():
    makers = [echo, cashier, cashier_inside, cashier_stopping, cashier_deferring, cosigned]
    makers += [cosigned_undrawn, cosigned_twice, cashier_unseen, cashier_afresh, dated]
    makers += [cashier_in_a_task, cashier_deep_inside, agent_undrawn, agent_with_helper]
    return {make.__name__: make() for make in makers}
