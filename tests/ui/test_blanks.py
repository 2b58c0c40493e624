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
from pydantic import BaseModel, Field

from signoff import InvalidAnswer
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
        press(app, "Approve", typed | ({} if kind is Model else {"Line 1 › Due": DAY}))
        desk.wait(item.thread_id)
        assert lee(desk).decision_on(item.id).value["discount"] == 5.0
    wanted = {"discount": 5.0, "count": 2, "rush": False, "due": DAY, "size": "large"}
    wanted |= {"price": Decimal("19.90"), "weights": [0.5, 2.0], "parcel": Parcel(DAY), "note": "5"}
    wanted["lines"] = [{"sku": "a", "due": None if kind is Model else DAY}]
    assert {name: repr(seen[name]) for name in wanted} == {n: repr(v) for n, v in wanted.items()}


TYPED = {
    "rates": dict[str, float],
    "limits": dict[str, list[int]] | None,
    "sizes": list[Literal["small", "large"]],
    "lines": list[Line],
    "loose": dict[str, float],
}
FILLED = {"rates": {"eur": 1.5}, "limits": {"day": [1]}, "sizes": ["small"]}
FILLED |= {"lines": [{"sku": "a"}], "loose": {"eur": 1.5, "usd": "unknown"}}


def test_an_edit_that_breaks_a_declared_type_is_refused_before_it_is_stored(tmp_path, monkeypatch):
    seen = {}
    builder = StateGraph(TypedDict("State", TYPED)).add_node("use", lambda s: seen.update(s))
    graph = builder.add_edge(START, "use").compile(interrupt_before=["use"])
    with served(tmp_path, monkeypatch, {"shop": graph}) as desk:
        (item,) = desk.wait(desk.submit("shop", FILLED).id).items
        for changes, fault in [
            ({"rates": {"eur": "high"}}, "Rates › eur must be a number"),
            ({"rates": {"eur": 1.5, "usd": None}}, "Rates › usd must be a number"),
            ({"limits": {"day": [1, 2.5]}}, "Limits › day › 2 must be a whole number"),
            ({"sizes": ["huge"]}, "Sizes › 1 does not fit"),
            ({"lines": [{"sku": 5}]}, "Lines › 1 › sku must be text"),
        ]:
            with pytest.raises(InvalidAnswer, match=fault):
                desk.decide(item.id, "edit", changes, by="lee")
        app = open_page("review", item=item.id)
        press(app, "Approve", {"Rates › Eur": ""})
        assert marked(app.main) == {"Rates › Eur": "Fill this in."}
        assert lee(desk).decision_on(item.id) is None
        # What the graph itself left out or put in stops no edit.
        press(app, "Approve", {"Rates › Eur": "2", "Line 1 › Sku": "b", "Loose › Eur": "3"})
        desk.wait(item.thread_id)
    changed = {
        "rates": {"eur": 2.0},
        "lines": [{"sku": "b"}],
        "loose": {"eur": 3, "usd": "unknown"},
    }
    assert seen == FILLED | changed


class Capped(BaseModel):
    amount: int = Field(le=100)


def test_an_edit_past_a_limit_of_a_pydantic_state_is_not_stored(tmp_path, monkeypatch):
    builder = StateGraph(Capped).add_node("use", lambda _: None).add_edge(START, "use")
    with served(tmp_path, monkeypatch, {"g": builder.compile(interrupt_before=["use"])}) as desk:
        (item,) = desk.wait(desk.submit("g", {"amount": 5}).id).items
        with pytest.raises(InvalidAnswer, match="maximum of 100"):
            desk.decide(item.id, "edit", {"amount": 500}, by="lee")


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
