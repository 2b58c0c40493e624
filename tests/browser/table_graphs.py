"""One order of three lines, asked for in each format. Each graph reports the lines that it got."""

import json
from datetime import date
from decimal import Decimal

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel

from signoff.kit import review
from tests.support.agents import Scripted


class Line(BaseModel):
    sku: str
    price: Decimal
    due: date | None = None


class Order(BaseModel):
    lines: list[Line]


class State(MessagesState):
    lines: list[dict]
    got: list[dict]


def lines():
    return [
        {"sku": "mug", "price": Decimal("19.90"), "due": None},
        {"sku": "lid", "price": Decimal("2.05"), "due": date(2027, 1, 31)},
        {"sku": "pot", "price": Decimal("7.00"), "due": None},
    ]


def received(state):
    if "got" in state:
        return state["got"]
    said = next(message.content for message in state["messages"] if message.type == "tool")
    return Order.model_validate_json(said[said.rindex('{"lines"') :]).model_dump()["lines"]


@tool
def order(lines: list[Line]) -> str:
    """Order the lines."""
    return Order(lines=lines).model_dump_json()


def _in_kit(state):
    return {"got": Order(**review(Order(lines=lines())).data).model_dump()["lines"]}


def _in_inbox(state):
    request = {"action": "order", "args": {"lines": lines()}}
    allowed = dict.fromkeys(["allow_accept", "allow_edit", "allow_ignore"], True)
    (answer,) = interrupt([{"action_request": request, "config": allowed}])
    return {"got": answer["args"]["args"]["lines"]}


def _in_plain(state):
    answer = interrupt({"question": "Order these?", "lines": lines()})
    if answer["action"] == "edit":
        return {"got": answer["lines"]}
    return {"got": lines() if answer["action"] == "approve" else []}


def _single(node):
    return StateGraph(State).add_node("ask", node).add_edge(START, "ask")


kit, inbox, plain = _single(_in_kit), _single(_in_inbox), _single(_in_plain)
middleware = create_agent(
    Scripted(turns=[[("order", json.loads(Order(lines=lines()).model_dump_json()))]]),
    [order],
    middleware=[HumanInTheLoopMiddleware({"order": True})],
)
stopped = _single(lambda state: {"lines": lines()})
stopped.add_node("use", lambda state: {"got": state["lines"]}).add_edge("ask", "use")
stopped = stopped.compile(interrupt_before=["use"])

NAMES = ["kit", "middleware", "inbox", "stopped"]
