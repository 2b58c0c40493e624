"""A blank takes its type from the schema of the state, or of the tool."""

import operator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from pydantic import BaseModel

from tests.ui.forms import lee, marked, open_page, press, served


class Line(TypedDict):
    sku: str
    due: date | None


@dataclass
class Parcel:
    sent: date | None = None


def newest(old, new):
    return new


TYPES = {
    "discount": float | None,
    "count": Annotated[int | None, newest],
    "rush": bool | None,
    "due": date | None,
    "size": Literal["small", "large"] | None,
    "price": Decimal | None,
    "weights": Annotated[list[float], operator.add],
    "lines": list[Line],
    "parcel": Parcel | None,
    "note": str | None,
}
START_WITH = dict.fromkeys(TYPES) | {"weights": [], "lines": [{"sku": "a", "due": None}]}
DAY = date(2027, 1, 31)


class Model(BaseModel):
    discount: float | None = None
    count: Annotated[int | None, newest] = None
    rush: bool | None = None
    due: date | None = None
    size: Literal["small", "large"] | None = None
    price: Decimal | None = None
    weights: Annotated[list[float], operator.add] = []
    lines: list[dict[str, date | str | None]] = []
    parcel: Parcel | None = None
    note: str | None = None


@dataclass
class Plain:
    discount: float | None = None
    count: Annotated[int | None, newest] = None
    rush: bool | None = None
    due: date | None = None
    size: Literal["small", "large"] | None = None
    price: Decimal | None = None
    weights: Annotated[list[float], operator.add] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    parcel: Parcel | None = None
    note: str | None = None


@pytest.mark.parametrize("kind", [TypedDict("State", TYPES), Plain, Model])
def test_a_blank_at_a_breakpoint_has_its_declared_type(tmp_path, monkeypatch, kind):
    seen = {}
    builder = StateGraph(kind).add_node("use", lambda s: seen.update(getattr(s, "__dict__", s)))
    graph = builder.add_edge(START, "use").compile(interrupt_before=["use"])
    with served(tmp_path, monkeypatch, {"shop": graph}) as desk:
        (item,) = desk.wait(desk.submit("shop", START_WITH).id).items
        app = open_page("review", item=item.id)
        press(app, "Approve", {"Count": "2,5", "Discount": "five"})
        assert marked(app.main) == {
            "Count": "This must be a whole number.",
            "Discount": "Type a number in digits, such as 19.90.",
        }
        typed = {"Discount": "5", "Count": "2", "Rush": 1, "Due": DAY, "Size": 1, "Note": "5"}
        typed |= {"Price": "19,90", "Weights": "0,5\n2", "Parcel › Sent": DAY}
        press(app, "Approve", typed | ({} if kind is Model else {"Lines 1 › Due": DAY}))
        desk.wait(item.thread_id)
        assert lee(desk).decision_on(item.id).value["discount"] == 5.0
    wanted = {"discount": 5.0, "count": 2, "rush": False, "due": DAY, "size": "large"}
    wanted |= {"price": Decimal("19.90"), "weights": [0.5, 2.0], "parcel": Parcel(DAY), "note": "5"}
    wanted["lines"] = [{"sku": "a", "due": None if kind is Model else DAY}]
    assert {name: repr(seen[name]) for name in wanted} == {n: repr(v) for n, v in wanted.items()}


@tool
def refund(order: str, amount: float | None = None, notify: bool | None = None) -> str:
    """Refund an order."""
    return "done"


ARGS = {"order": "A", "amount": None, "notify": None}


def plan(state):
    return {"messages": [AIMessage("", tool_calls=[{"id": "1", "name": "refund", "args": ARGS}])]}


def gate(state):
    request = {"action": refund.name, "args": ARGS}
    interrupt([{"action_request": request, "config": {"allow_edit": True, "allow_accept": True}}])


@pytest.mark.parametrize("prefix", ["Refund › ", ""])
def test_a_blank_argument_has_its_tools_type(tmp_path, monkeypatch, prefix):
    steps = [plan, *([] if prefix else [gate]), ("tools", ToolNode([refund]))]
    builder = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "plan")
    graph = builder.compile(interrupt_before=["tools"] if prefix else None)
    with served(tmp_path, monkeypatch, {"agent": graph}) as desk:
        (item,) = desk.wait(desk.submit("agent", "Refund A").id).items
        app = open_page("review", item=item.id)
        press(app, "Approve", {f"{prefix}Amount": "29,99", f"{prefix}Notify": 0})
        sent = lee(desk).decision_on(item.id).value
    sent = sent["tool_calls"][0]["args"] if prefix else ARGS | sent
    assert sent == {"order": "A", "amount": 29.99, "notify": True}
