"""An answer is a set of changes. The graph gets its own values back, with only those changed."""

from collections import OrderedDict, deque
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple, TypedDict
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel, Field

from signoff import OMIT, InvalidAnswer
from signoff.domain.json_values import to_json
from signoff.formats.merging import merge
from tests.support import flows
from tests.support.sides import both_databases

ALL = dict.fromkeys(["allow_accept", "allow_edit", "allow_respond", "allow_ignore"], True)


def order():
    return {
        "qty": 1,
        "price": Decimal("12345678901234567.890"),
        "rates": [float("inf")],
        "lines": [{"file": b"%PDF", "due": date(2027, 1, 31)}, {"file": b"", "due": None}],
        "seats": {1: "kim"},
        "id": 2**63 + 5,
    }


def asking_inbox(got):
    (answer,) = interrupt([{"action_request": {"action": "pay", "args": order()}, "config": ALL}])
    got.append(answer["args"]["args"])


def asking_batch(got):
    configs = [{"action_name": "pay", "allowed_decisions": ["edit"]}]
    asked = {"action_requests": [{"name": "pay", "args": order()}], "review_configs": configs}
    got.append(interrupt(asked)["decisions"][0]["edited_action"]["args"])


def at_a_breakpoint(got):
    state = TypedDict("state", dict.fromkeys(order(), Any))
    graph = StateGraph(state).add_sequence([("draft", lambda _: order()), ("pay", got.append)])
    return graph.add_edge(START, "draft").compile(interrupt_before=["pay"])


@pytest.fixture(params=[asking_inbox, asking_batch, at_a_breakpoint])
def asked(request, open_desk, start):
    got = []
    if request.param is at_a_breakpoint:
        graph = at_a_breakpoint(got)
    else:
        graph = flows.line(review=lambda state: request.param(got))
    desk = open_desk({"g": graph})
    return desk, start(desk, "g", {"qty": 0}).items[0], got


@both_databases
def test_changes_keep_their_types_and_the_rest_is_identical(asked):
    desk, item, got = asked
    assert item.data["price"] == "12345678901234567.890"
    changes = {"price": "12345678901234567.891", "seats": {"1": "kim", "2": "lee"}}
    changes["lines"] = [item.data["lines"][0] | {"due": "2027-02-01"}]

    desk.wait(desk.decide(item.id, "edit", changes, by="lee").thread_id)

    expected = order() | {"price": Decimal("12345678901234567.891"), "seats": {1: "kim", 2: "lee"}}
    expected["lines"] = [{"file": b"%PDF", "due": date(2027, 2, 1)}]
    assert repr(got) == repr([expected])


def test_a_change_that_cannot_become_its_type_is_refused_at_its_field(asked):
    desk, item, _ = asked
    first = item.data["lines"][0]
    for name, value, said in [
        ("price", "much", "must be a number"),
        ("price", "NaN", "must be a number"),
        ("lines", [first | {"due": "soon"}], "must be a date"),
        ("lines", [first | {"file": "text"}], "holds bytes"),
    ]:
        with pytest.raises(InvalidAnswer, match=said) as caught:
            desk.decide(item.id, "edit", {name: value}, by="lee")
        assert [*caught.value.fields] == [name]


def test_only_a_tools_argument_can_be_left_out(asked):
    desk, item, got = asked
    if item.format == "breakpoint":
        with pytest.raises(InvalidAnswer, match="cannot be left out"):
            desk.decide(item.id, "edit", {"qty": OMIT}, by="lee")
    else:
        decision = desk.decide(item.id, "edit", {"qty": OMIT, "rates": None}, by="lee")
        desk.wait(item.thread_id)
        assert ("qty" in got[0], "qty" in decision.approved_data, got[0]["rates"]) == (
            False,
            False,
            None,
        )


class Invoice(BaseModel):
    total: Decimal = Field(gt=0, alias="sum")
    note: str = ""


def test_an_undeclared_object_comes_back_at_each_replay(open_desk, start):
    got = []

    def review(state):
        request = {"action": "pay", "args": {"invoice": Invoice(sum=5)}}
        got.append(interrupt([{"action_request": request, "config": ALL}])[0]["args"]["args"])
        interrupt("Again?")

    desk = open_desk({"g": flows.line(review=review)})
    (item,) = start(desk, "g").items
    desk.decide(item.id, "edit", {"invoice": item.data["invoice"] | {"note": "x"}}, by="lee")
    desk.decide(desk.wait(item.thread_id).items[0].id, "reply", True, by="lee")
    assert desk.wait(item.thread_id).status == "done"
    assert got == [{"invoice": Invoice(sum=5, note="x")}] * 2


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


@dataclass(frozen=True)
class Point:
    x: Decimal
    raw: bytes


class Pair(NamedTuple):
    left: int
    right: date


@pytest.mark.parametrize(
    ("real", "new", "merged"),
    [
        (Decimal("19.90"), 19.9, Decimal("19.90")),
        (Decimal("19.90"), 20, Decimal(20)),
        (1.5, 2, 2.0),
        (1, True, True),
        (2, 2.0, 2.0),
        (Colour.RED, "blue", Colour.BLUE),
        (UUID(int=1), str(UUID(int=2)), UUID(int=2)),
        (
            datetime(2027, 1, 1, tzinfo=UTC),
            "2027-01-02T00:00:00Z",
            datetime(2027, 1, 2, tzinfo=UTC),
        ),
        ((Decimal(1), Decimal(2)), ["2", "3", "1"], (Decimal(2), Decimal(3), Decimal(1))),
        ({date(2027, 1, 1)}, ["2027-01-02"], {date(2027, 1, 2)}),
        (deque([1], 5), [1, 2], deque([1, 2], 5)),
        (OrderedDict(a=1), {"a": 2}, OrderedDict(a=2)),
        (Pair(1, date(2027, 1, 1)), [2, "2027-01-01"], Pair(2, date(2027, 1, 1))),
        (Invoice(sum=5), {"total": "6.10", "note": ""}, Invoice(sum=Decimal("6.10"))),
        (Point(Decimal(1), b"a"), to_json(Point(Decimal(2), b"a")), Point(Decimal(2), b"a")),
    ],
)
def test_a_changed_value_keeps_its_type(real, new, merged):
    found = merge(real, new, "it")
    assert (found, type(found)) == (merged, type(merged))


@pytest.mark.parametrize(
    ("real", "new"),
    [
        (b"a", "b"),
        (Colour.RED, "green"),
        (Invoice(sum=5), {"total": "-1", "note": ""}),
        ({1: 1}, {"a": 1}),
    ],
)
def test_a_change_that_does_not_fit_is_refused(real, new):
    with pytest.raises(InvalidAnswer):
        merge(real, new, "it")


ROWS = st.lists(
    st.fixed_dictionaries(
        {"file": st.binary(max_size=3), "sum": st.decimals(0, 9, places=2), "day": st.dates()}
    ),
    min_size=1,
    max_size=5,
)


@given(ROWS, st.data())
def test_rows_that_are_moved_removed_or_changed_stay_their_own(rows, data):
    kept = data.draw(st.permutations(rows))[: data.draw(st.integers(1, len(rows)))]
    wanted = [kept[0] | {"sum": Decimal("77.70")}, *kept[1:]]
    assert merge(rows, to_json(wanted), "rows") == wanted
