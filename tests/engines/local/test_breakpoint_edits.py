import operator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Annotated, TypedDict
from uuid import uuid4

import pytest
from langgraph import channels
from langgraph.channels import AnyValue, EphemeralValue, Topic
from langgraph.errors import NodeInterrupt
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel, Field

from tests.engines.test_breakpoints import settle
from tests.support import flows
from tests.support.sides import both_databases
from tests.support.versions import HAS_DELTA_CHANNEL


def extend(old, writes):
    return [*old, *(each for write in writes for each in write)]


class State(TypedDict, total=False):
    amount: int
    memo: str
    to: Annotated[str, EphemeralValue]
    by: Annotated[str, AnyValue]
    cc: Annotated[list, Topic(str)]
    seen: Annotated[list, Topic(str, accumulate=True)]
    log: Annotated[list, operator.add]
    notes: Annotated[list, channels.DeltaChannel(extend) if HAS_DELTA_CHANNEL else operator.add]


PLANNED = {"memo": "old", "to": "kim", "by": "lee", "cc": "a", "seen": "b", "log": ["c"]}
PLANNED["notes"] = ["d"]
SENT = [Send("pay", {"amount": 10}), Send("pay", {"amount": 20})]


def planning(ran, goto=(), router=None, ends=None, deferred=()):
    def recording(name):
        return lambda state: ran.append((name, {k: state[k] for k in state if k != "memo"}))

    graph = StateGraph(State).add_node("plan", lambda _: Command(update=PLANNED, goto=goto))
    for name in ("pay", "wire", "audit"):
        graph.add_node(name, recording(name), defer=name in deferred)
    graph.add_edge(START, "plan")
    return graph.add_conditional_edges("plan", router, ends) if router else graph


def joining(ran):
    graph = planning(ran).add_node("early", lambda _: None).add_edge(START, "early")
    graph.add_node("late", lambda _: {"to": "max"}).add_edge("plan", "late")
    return graph.add_edge(["early", "late"], "pay").add_edge(["late", "pay"], "audit")


async def audit_later(state):
    return "audit"


SHAPES = {
    "goto": lambda ran: planning(ran, "pay"),
    "goto and router": lambda ran: planning(ran, "pay", lambda _: "audit"),
    "goto that a router lists": lambda ran: planning(ran, "pay", lambda _: END, ["pay", END]),
    "sends and router": lambda ran: planning(ran, SENT, lambda _: "audit", ["audit"]),
    "router that sends": lambda ran: planning(ran, "audit", lambda _: SENT),
    "router on a passing value": lambda ran: planning(ran, (), lambda s: s["to"] and "pay"),
    "async router": lambda ran: planning(ran, "pay", audit_later),
    "deferred": lambda ran: planning(ran, ["pay", "audit"], deferred=["audit"]),
    "deferred and guarded": lambda ran: planning(ran, ["pay", "audit"], deferred=["pay"]),
    "join": joining,
}


def effects(ran):
    found = sorted(ran, key=repr)
    ran.clear()
    return found


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_editing_a_field_that_nothing_reads_is_an_approval(open_desk, start, shape, inside):
    ran = []
    graph = SHAPES[shape](ran).compile(interrupt_before=["pay"])
    desk = open_desk({"g": flows.line(inner=graph) if inside else graph})
    settle(desk, start(desk, "g"), "approve")
    approved = effects(ran)

    assert settle(desk, start(desk, "g"), "edit", {"memo": "new"}).status == "done"
    assert effects(ran) == approved
    assert "pay" in dict(approved)


@pytest.mark.parametrize("shape", ["goto and router", "sends and router", "deferred", "join"])
def test_that_holds_for_a_run_that_saved_only_its_end(open_desk, outside, shape):
    ran = []
    graph = SHAPES[shape](ran).compile(interrupt_before=["pay"])
    for thread in ("approved", "edited"):
        theirs, config = outside("g", thread, graph)
        theirs.invoke({"amount": 40}, config, durability="exit")
    desk = open_desk({"g": graph})
    settle(desk, desk.thread("approved"), "approve")
    approved = effects(ran)

    assert settle(desk, desk.thread("edited"), "edit", {"memo": "new"}).status == "done"
    assert effects(ran) == approved


@both_databases
def test_a_field_of_any_kind_of_channel_can_be_edited(open_desk, start):
    ran = []
    desk = open_desk({"g": planning(ran, "pay").compile(interrupt_before=["pay"])})
    new = {"to": "t", "by": "u", "cc": ["v"], "seen": ["w"], "log": ["x"], "notes": ["y"]}
    thread = settle(desk, start(desk, "g"), "edit", new)
    assert (ran, thread.values["notes"]) == ([("pay", {"amount": 40} | new)], ["y"])


def by_amount(state):
    return "wire" if state["amount"] > 100 else "pay"


@both_databases
@pytest.mark.parametrize(
    ("goto", "deferred", "names"),
    [
        ((), (), ["wire"]),
        ("pay", (), ["pay", "wire"]),
        ("audit", (), ["audit", "wire"]),
        (SENT, (), ["pay", "pay", "wire"]),
        ("audit", ["audit"], ["audit", "wire"]),
        ((), ["wire"], ["wire"]),
        ((), ["pay"], ["wire"]),
    ],
)
def test_a_router_changes_only_its_own_choice(open_desk, start, goto, deferred, names):
    ran = []
    graph = planning(ran, goto, by_amount, deferred=deferred)
    desk = open_desk({"g": graph.compile(interrupt_before=["pay"])})
    assert settle(desk, start(desk, "g"), "edit", {"amount": 400}).status == "done"
    assert [name for name, _ in effects(ran)] == names


def test_a_deferred_node_still_runs_when_a_router_now_ends(open_desk, start):
    ran = []
    graph = planning(ran, "audit", lambda s: "pay" if s["amount"] else END, deferred=["audit"])
    desk = open_desk({"g": graph.compile(interrupt_before=["pay"])})
    settle(desk, start(desk, "g"), "edit", {"amount": 0})
    assert [name for name, _ in ran] == ["audit"]


def test_a_second_edit_can_lead_back(open_desk, start):
    ran = []
    graph = planning(ran, "audit", by_amount).compile(interrupt_before=["pay", "wire"])
    desk = open_desk({"g": graph})
    thread = settle(desk, start(desk, "g"), "edit", {"amount": 400})
    thread = settle(desk, thread, "edit", {"amount": 4})
    assert (thread.items[0].title, ran) == ("Run “Pay” and “Audit”", [])


def test_a_routers_new_send_is_shown_beside_those_of_a_goto(open_desk, start):
    ran = []
    graph = planning(ran, SENT, lambda state: Send("pay", {"amount": state["amount"]}))
    desk = open_desk({"g": graph.compile(interrupt_before=["pay"])})
    thread = settle(desk, start(desk, "g"), "edit", {"amount": 30})
    assert (thread.status, ran) == ("waiting", [])
    settle(desk, thread, "approve")
    assert [state["amount"] for _, state in effects(ran)] == [10, 20, 30]


def test_an_edit_is_refused_if_it_may_take_a_goto_away(open_desk, outside):
    ran = []
    graph = planning(ran, "pay", by_amount).compile(interrupt_before=["pay"])
    theirs, config = outside("g", "theirs", graph)
    theirs.invoke({"amount": 40}, config, durability="exit")
    desk = open_desk({"g": graph})
    thread = settle(desk, desk.thread("theirs"), "edit", {"amount": 400})
    assert (thread.status, thread.values["amount"], ran) == ("waiting", 40, [])


def test_an_edit_that_a_router_fails_on_is_refused(open_desk, start):
    ran = []
    graph = planning(ran, (), lambda state: 1 / state["amount"] and "pay")
    desk = open_desk({"g": graph.compile(interrupt_before=["pay"])})
    thread = settle(desk, start(desk, "g"), "edit", {"amount": 0})
    assert (thread.status, thread.values["amount"], ran) == ("waiting", 40, [])


@pytest.mark.filterwarnings("ignore:NodeInterrupt is deprecated")
def test_an_edit_after_node_interrupt_keeps_the_goto_and_the_values(open_desk, start):
    def check(state):
        if state["amount"] > 10:
            raise NodeInterrupt("too much")
        return {"log": [state["to"]]}

    desk = open_desk({"g": planning([], "check", lambda _: END).add_node(check)})
    assert settle(desk, start(desk, "g"), "edit", {"amount": 5}).values["log"] == ["c", "kim"]


class Model(BaseModel):
    to: str
    amount: Decimal = Decimal(500)
    tags: list[str] = Field(default_factory=lambda: ["new"])
    key: str = Field(default_factory=lambda: uuid4().hex)
    day: date = Field(default_factory=date.today)


@dataclass
class Record:
    to: str
    amount: Decimal = Decimal(500)
    tags: list[str] = field(default_factory=lambda: ["new"])
    key: str = field(default_factory=lambda: uuid4().hex)
    day: date = field(default_factory=date.today)


@pytest.mark.parametrize("schema", [Model, Record])
def test_defaults_are_shown_and_can_be_edited_unless_they_are_new_each_time(
    open_desk, start, schema
):
    paid = []
    graph = StateGraph(schema).add_node("pay", lambda order: paid.append(order.amount))
    desk = open_desk({"g": graph.add_edge(START, "pay").compile(interrupt_before=["pay"])})
    thread = start(desk, "g", {"to": "kim"})
    assert thread.items[0].data == {"to": "kim", "amount": "500", "tags": ["new"]}
    assert thread.items[0].description == (
        "“Key” gets its value only when this runs.\n\n“Day” gets its value only when this runs."
    )
    settle(desk, thread, "edit", {"amount": "19.90"})
    assert paid == [Decimal("19.90")]
