"""Graphs as another team would have them: none knows of Signoff."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from tests import agents, flows
from tests.agents import MAIL, PAY
from tests.flows import World


class Asking(TypedDict, total=False):
    payload: Any
    schema: Any


def _ask(state):
    answer = interrupt(state["payload"], response_schema=state.get("schema"))
    World.current().do("answer", repr(answer))


class Order(TypedDict):
    item: str
    count: int
    size: Literal["small", "large"]


@dataclass
class Shop:
    region: str = "eu"
    discount: float = 0.5


def _confirm(state, runtime: Runtime[Shop]):
    interrupt(f"Order {state['count']!r} {state['size']} {state['item']} in {runtime.context}?")


def _single(state, node, **options):
    return StateGraph(state, **options).add_node(node).add_edge(START, node.__name__)


ask = _single(Asking, _ask)
order = _single(Order, _confirm, context_schema=Shop)
batched = agents.agent([PAY], [MAIL])
per_call = agents.agent([PAY], mode="per_call")
locked = agents.agent([PAY], allowed=["approve", "reject"])
several = agents.agent([PAY, MAIL, ("pay", {"to": "Bolt", "amount": 7})])
stopped = agents.unguarded([PAY], interrupt_before=["tools"])
twice = agents.inbox_style()
guarded = flows.guarded()

NAMES = ["ask", "order", "batched", "per_call", "locked", "several", "stopped", "twice", "guarded"]
