"""A rule is checked when its file is read, and its condition is never true by mistake."""

import re

import pytest

from signoff import InvalidInput
from signoff.config import signoff_toml
from signoff.policy import facts
from signoff.policy.conditions import Condition, Fault
from tests.ui.forms import item_of


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"when": "amount > 5"}, "at when, there is no variable 'amount', at column 1"),
        ({"when": 'true &&\n tol == "a"'}, "no variable 'tol', at line 2, column 2"),
        ({"when": 'tool.startswith("a")'}, "no function 'startswith', at column 6"),
        ({"when": "data.l.all(x, x > 1) && x > 1"}, "no variable 'x', at column 25"),
        ({"when": "data.a >"}, "cannot be parsed at column 9"),
        ({"when": "true || " * 200 + "true"}, "longer than the limit of 1,000"),
        ({"when": "(" * 30 + "true" + ")" * 30}, "more than 20 brackets"),
        ({"when": "[1].all(a, [1].all(b, [1].all(c, true)))"}, "more than 2 loops"),
        ({"auto": "approve", "after": "4h"}, "silence never approves"),
        ({"after": "4 hours"}, "at after, it should be a whole number with"),
        ({"queue": "finanse"}, "there is no queue 'finanse'"),
        ({"aprovals": 2}, "unknown key, aprovals"),
        ({"one_from": ["ana"]}, "'ana' is none of"),
        ({"daily_limit": 5}, "goes only with"),
        ({"when": "data.order.ref > 5"}, "reads order.ref, so that cannot be volatile"),
    ],
)
def test_a_faulty_rule_stops_the_start_with_its_name_and_the_place(rule, said):
    rules = [{"name": "Mine", "when": "true", "priority": 1} | rule]
    config = {"rules": rules, "graphs": {"shop": {"volatile": ["order.ref"]}}}
    with pytest.raises(InvalidInput, match=f"“Mine”.*{re.escape(said)}"):
        signoff_toml.read(config)


@pytest.mark.parametrize("field", ["data", "action_request.args", "details"])
def test_nor_can_the_whole_proposal_be_volatile(field):
    asks = {"ask": {"proposal": "details.order", "approve": True, "cancel": False}}
    rules = [{"name": "Mine", "when": "data.amount > 5", "approvals": 2}]
    config = {"rules": rules, "graphs": {"shop": {"volatile": [field], "questions": asks}}}
    with pytest.raises(InvalidInput, match="cannot be volatile"):
        signoff_toml.read(config)


def test_a_field_may_be_volatile_in_a_graph_that_its_rule_is_not_for():
    rules = [{"name": "Mine", "when": 'data.ref > 5 && graph == "other"', "priority": 1}]
    assert signoff_toml.read({"rules": rules, "graphs": {"shop": {"volatile": ["ref"]}}}).rules


DATA = {"n": 2, "s": "a && b", "l": [{"k": "x"}], "yes": True, "none": None, "a b": 1.5}


@pytest.mark.parametrize(
    "source",
    [
        'data.n == 2.0 && data.n != -2 && data.s == "a && b" && "c" != data.s // nonsense(',
        'data["a b"] in [1.5, 2] && data.yes == true && data.l[0].k == "x"',
        'data.l.all(row, row.k != "y") && !has(data.z) && data.none == null',
        'data.s.size() == 6 && data.n == "ab".size() && size(data.l) + data.n == 3',
        'data.none == null || data.none == "x"',
        '1 < data.n == true && (data.n == 2 ? data.s : "") == data.s && "k" in data.l[0]',
        '!(data.s in []) && {"a": data.n != 2}.a == false && data.none in ["x", null]',
        'data.n in [2] && !(data.n == 3) && data.s != r"\\"',
    ],
)
def test_what_is_true_holds(source):
    assert Condition(source).holds({"data": DATA})


@pytest.mark.parametrize(
    "source",
    [
        *('data.l != "x"', '"x" != data.n', "data.s != 0", "data.n != true", 'data.none != "x"'),
        *('!(data.l in ["x"])', "data.l.all(row, row.k != 1)", "data.z != 1", "data.n", "data.s"),
        *('(data.l) != ("x")', "data.l != data.s", "!(data.s in data.l)", "data.l[1 - 1] != 5"),
    ],
)
def test_another_type_or_a_missing_field_is_a_fault_and_not_a_difference(source):
    with pytest.raises(Fault):
        Condition(source).holds({"data": DATA})


def test_work_is_bounded_by_the_size_of_the_data():
    rows = {"data": {"l": [{"k": n} for n in range(1000)]}}
    assert Condition("data.l.all(a, a.k >= 0)").holds(rows)
    with pytest.raises(Fault, match="too long"):
        Condition("data.l.all(a, data.l.all(b, a.k + b.k >= 0))").holds(rows)


@pytest.mark.parametrize(
    ("source", "is_supported"),
    [
        ("Pay Jo $5 today", True),
        *((f"Pay Jo {said}", False) for said in ("5k", "-5", "5 000", "6")),
    ],
)
def test_a_number_is_supported_only_where_it_stands_whole(source, is_supported):
    item = item_of({"to": "Jo", "amount": 5}, source=source)
    assert facts.of(item, None)[0]["supported"] is is_supported
