"""An input on which the first step would fail is refused before anything is stored."""

import operator
from dataclasses import dataclass
from typing import Annotated, NotRequired, TypedDict

import pytest
from langgraph.graph import START, StateGraph
from pydantic import BaseModel, Field, model_validator

from signoff import InvalidInput
from tests.ui.forms import box, lee, marked, open_page, press, served, words


class Line(BaseModel):
    sku: str
    count: int = Field(1, ge=1)


class Address(BaseModel):
    city: str
    floor: int | None


class Order(BaseModel):
    buyer: str
    total: float = Field(gt=0)
    paid: float = 0
    coupon: str | None
    address: Address
    lines: list[Line] = []
    log: Annotated[list[str], operator.add]

    @model_validator(mode="after")
    def not_overpaid(self):
        if self.paid > self.total:
            raise ValueError("more is paid than is owed")
        return self


@dataclass
class Shop:
    tenant: str


@dataclass
class Plain:
    amount: float
    note: str = ""


class Loose(TypedDict):
    amount: float
    note: str
    approved: bool


class Narrow(TypedDict):
    note: str


def first(state):
    state.get("note")
    if state["amount"] > 10:
        return {"note": state["approved"]}
    return None


def graph(state, node=lambda state: None, reads=None, **schemas):
    builder = StateGraph(state, **schemas).add_node("first", node, input_schema=reads)
    return builder.add_edge(START, "first").compile()


GRAPHS = {
    "order": graph(Order, context_schema=Shop),
    "plain": graph(Plain),
    "loose": graph(Loose, first),
    "filled_later": graph(Plain, reads=Narrow),
}
WHOLE = {"Buyer": "Kim", "Total": "29,99", "Address › City": "Nice", "Tenant": "eu"}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with served(tmp_path, monkeypatch, GRAPHS) as desk:
        yield desk


@pytest.mark.parametrize("name", ["plain", "loose"])
def test_the_desk_names_the_missing_field_and_stores_nothing(desk, name):
    with pytest.raises(InvalidInput, match="amount: This is required") as refused:
        desk.submit(name, {"note": "x"})
    assert (list(refused.value.fields), lee(desk).threads()) == (["amount"], [])
    assert desk.wait(desk.submit(name, {"amount": 1}).id).status == "done"


def test_a_field_that_the_first_step_does_not_read_may_be_missing(desk):
    assert desk.wait(desk.submit("filled_later", {"note": "x"}).id).status == "done"


def test_blank_required_fields_are_marked_and_what_was_typed_stays(desk):
    app = open_page("new", start="order")
    press(app, "Submit", {"Buyer": "Kim"})
    assert marked(app.main) == dict.fromkeys(["Total", "Address › City", "Tenant"], "Fill this in.")
    assert (box(app, "Buyer").value, lee(desk).threads()) == ("Kim", [])
    press(app, "Submit", WHOLE | {"Line 1 › Sku": "a", "Line 2 › Sku": "b"})
    (thread,) = lee(desk).threads()
    assert desk.wait(thread.id).values == {
        "buyer": "Kim",
        "total": 29.99,
        "coupon": None,
        "address": {"city": "Nice", "floor": None},
        "lines": [{"sku": "a", "count": 1}, {"sku": "b", "count": 1}],
        "log": [],
    }


@pytest.mark.parametrize(
    ("typed", "faults", "said"),
    [
        ({"Total": "0"}, {"Total": "This should be greater than 0."}, "See the marked fields."),
        ({"Line 1 › Count": "2"}, {"Line 1 › Sku": "Fill this in."}, "See the marked fields."),
        ({"Paid": "30"}, {}, "More is paid than is owed."),
    ],
)
def test_a_fault_stands_at_its_field_and_one_of_the_whole_by_itself(desk, typed, faults, said):
    app = open_page("new", start="order")
    press(app, "Submit", WHOLE | typed)
    assert (marked(app.main), lee(desk).threads()) == (faults, [])
    assert said in words(app)


class Part(TypedDict):
    sku: str


class Given(TypedDict):
    amount: float
    parts: NotRequired[list[Part]]


def test_an_input_schema_of_its_own_says_what_is_required(tmp_path, monkeypatch):
    with served(tmp_path, monkeypatch, {"own": graph(Loose, input_schema=Given)}) as desk:
        app = open_page("new")
        press(app, "Submit", {"Part 1 › Sku": "a"})
        assert (marked(app.main), lee(desk).threads()) == ({"Amount": "Fill this in."}, [])
