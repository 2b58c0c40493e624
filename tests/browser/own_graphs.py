"""Graphs as another team would have them: none knows of Signoff."""

import json
from dataclasses import dataclass
from typing import Any, Literal, TypedDict
from uuid import uuid4

from langgraph.errors import NodeInterrupt
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send, interrupt

from tests.support import agents, flows, hazards
from tests.support.agents import MAIL, PAY
from tests.support.flows import World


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


def _quote(state):
    """Works its question out before it asks, from a price that the test can change."""
    world = World.current()
    data = {"price": int((world.folder / "price").read_text()), "ref": uuid4().hex[:6]}
    action = {"action": "buy", "args": data}
    config = dict.fromkeys(["allow_accept", "allow_edit", "allow_ignore"], True)
    (answer,) = interrupt([{"action_request": action, "config": config}])
    world.do(answer["type"], data["price"])


def _echo(state):
    """Asks with whatever a file holds when it runs."""
    interrupt(json.loads((World.current().folder / "payload").read_text()))


def _transfer(state):
    if state["amount"] > 100:
        raise NodeInterrupt(f"{state['amount']} is over the limit of 100.")
    World.current().do("transfer", state["amount"])


def _greet(name):
    World.current().do(name, interrupt(f"What to tell {name}?"))


def _moody(state):
    if not (World.current().folder / "silent").exists():
        interrupt("Go on?")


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
quote = _single(Asking, _quote)
echo = _single(Asking, _echo, context_schema=Shop)
limited = flows.line(transfer=_transfer)
greetings = StateGraph(Asking).add_node("greet", _greet)
greetings.add_conditional_edges(START, lambda state: [Send("greet", to) for to in ("Ana", "Bo")])
moody = flows.line(review=_moody)
chain = flows.chain()
hanging = hazards.hanging()
mistaken = agents.agent([("pay", {"to": "Acme", "amount": "lots"})])

NAMES = ["ask", "order", "batched", "per_call", "locked", "several", "stopped", "twice", "guarded"]
NAMES += ["quote", "echo", "limited", "greetings", "moody", "chain", "hanging", "mistaken"]
