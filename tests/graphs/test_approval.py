"""The built-in graph for callers that have none, on a real desk."""

import json

import pytest

from signoff import InvalidAnswer, InvalidInput
from tests.support.sides import everywhere

REFUND = {"title": "Refund order 7", "data": {"order": "A-7", "amount": 40}}
AMOUNT = {"properties": {"amount": {"type": "number", "maximum": 100}}, "required": ["amount"]}
ODD = {
    "nested": {"deep": {"none": None, "empty": {}, "list": []}},
    "rows": [{"price": 0.1, "name": ""}, {"price": 2.0, "extra": None}],
    **{"none": None, "blank": "", "spaces": "  a  ", "": 1, "a.b/c": True, "Ünï ⚙": [1, "1", None]},
    **{"big": 2**64 - 1, "small": -(2**63), "decimal": 19.99, "whole": 1.0, "tiny": 1e-300},
    **{"messages": ["hi"], "__interrupt__": "x", "nul": "a\0b"},
}


def asked(desk, document=None, **given):
    thread = desk.wait(desk.submit("approval", REFUND | given, document=document).id)
    assert thread.status == "waiting", thread.error
    return thread.items[0]


def decided(desk, item, action="approve", value=None, by="ann", **options):
    desk.decide(item.id, action, value, by=by, **options)
    return desk.wait(item.thread_id)


def approved(desk, item, changes=None):
    return decided(desk, item, "approve", changes).values["answer"]["data"]


@everywhere
def test_it_ends_with_the_verdict_the_changed_data_and_who_decided(desk):
    item = asked(desk, source="Please refund A-7", description="A regular.")
    assert (item.title, item.headline) == ("Refund order 7", "Refund order 7")
    assert (item.source, item.description) == ("Please refund A-7", "A regular.")
    decision = desk.decide(item.id, "approve", {"amount": 35}, by="ann", note="Less postage")
    thread = desk.wait(item.thread_id)
    assert (thread.status, thread.values["phase"]) == ("done", "approved")
    assert thread.values["answer"] == {
        "verdict": "approved",
        "data": {"order": "A-7", "amount": 35},
        "by": ["ann"],
        "rule": None,
        "note": "Less postage",
        "decision_id": decision.id,
    }
    said = desk.core.decision(decision.id).account.sentence
    assert said == "Whoever asked can now see the approval, and act on it."


def test_a_cancelled_request_has_no_data(desk):
    thread = decided(desk, asked(desk), "cancel", note="No receipt")
    answer = thread.values["answer"]
    assert (thread.status, thread.values["phase"]) == ("cancelled", "cancelled")
    assert (answer["verdict"], answer["data"], answer["note"]) == ("cancelled", None, "No receipt")


@pytest.mark.parametrize("schema", [None, {"properties": {"unsent": {"default": 3}, "rows": True}}])
def test_what_the_reviewer_did_not_change_comes_back_exactly(desk, schema):
    for data, changes in [(ODD, None), (ODD | {"amount": 1}, {"amount": 2}), ({}, None)]:
        found = approved(desk, asked(desk, data=data, schema=schema), changes)
        assert json.dumps(found) == json.dumps(data | (changes or {}))


def test_data_that_does_not_fit_is_approved_only_once_it_is_corrected(desk):
    item = asked(desk, data={"amount": 400}, schema=AMOUNT | {"required": ["amount", "reason"]})
    assert item.errors.keys() == {"amount", "reason"}
    with pytest.raises(InvalidAnswer):
        desk.decide(item.id, "approve", by="ann")
    corrected = {"amount": 90, "reason": "Late"}
    assert approved(desk, item, corrected) == corrected


def test_a_field_that_the_schema_does_not_list_can_be_changed(desk):
    assert approved(desk, asked(desk, schema=AMOUNT), {"order": "B"})["order"] == "B"


def test_a_field_that_the_schema_forbids_is_left_out_once_it_is_emptied(desk):
    item = asked(desk, schema=AMOUNT | {"additionalProperties": False})
    assert item.errors == {"order": "This is not allowed, so leave it blank."}
    assert approved(desk, item, {"order": None}) == {"amount": 40}


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        ({"type": ["string", "null"]}, None),
        ({"type": "number", "multipleOf": 0.01}, 19.99),
        ({"anyOf": [True, {"type": "null"}], "title": 5, "question": []}, "a"),
        ({"type": "array", "items": {"properties": {"a": True}}}, [{"a": 1}]),
    ],
)
def test_a_required_value_that_fits_an_odd_schema_is_approved(desk, shape, value):
    schema = {"properties": {"it": shape, "never": False}, "required": ["it"]}
    assert approved(desk, asked(desk, data={"it": value}, schema=schema)) == {"it": value}


def test_bad_input_is_refused_by_field_and_starts_nothing(desk):
    for given, field in [
        ({"data": {}}, "title"),
        ({"title": "Refund"}, "data"),
        *((REFUND | {"title": bad}, "title") for bad in (" ", "a\nb", "a\n", "a" * 201, 5, "a\0")),
        *((REFUND | {"data": bad}, "data") for bad in ([], None, {"a": float("nan")}, {1: 2})),
        (REFUND | {"schema": {"type": "array"}}, "schema"),
        (REFUND | {"source": 5}, "source"),
    ]:
        with pytest.raises(InvalidInput) as refusal:
            desk.submit("approval", given)
        assert [*refusal.value.fields] == [field]
    assert desk.as_user("ann").threads() == []


def test_a_caller_cannot_give_the_answer(desk):
    item = asked(desk, answer={"verdict": "approved"}, phase="approved")
    values = desk.thread(item.thread_id).values
    assert (values["phase"], values["answer"]) == ("reviewing", None)


@everywhere
def test_a_later_turn_keeps_only_the_title(desk):
    thread = decided(desk, asked(desk, schema=AMOUNT, source="First", description="Old"), "cancel")
    with pytest.raises(InvalidInput) as refusal:
        desk.send(thread.id, {"title": "Again"}, by="shop")
    assert [*refusal.value.fields] == ["data"]
    thread = desk.wait(desk.send(thread.id, {"data": {"amount": 500}}, by="shop").id)
    [item] = thread.items
    assert (thread.values["phase"], thread.values["answer"]) == ("reviewing", None)
    assert item.title == "Refund order 7"
    assert (item.source, item.description, item.errors) == (None, None, {})
    assert approved(desk, item) == {"amount": 500}


def test_requests_with_one_title_are_told_apart_in_a_list(desk):
    asked(desk, title="Refund", data={"amount": 40})
    asked(desk, title="Refund", data={"amount": 75})
    asked(desk, title="Raise the limit")
    listed = [item.headline for item in desk.waiting()]
    assert listed == ["Amount: 40", "Amount: 75", "Raise the limit"]


def test_a_document_is_kept_beside_the_input(desk, request):
    pdf = request.config.rootpath / "signoff" / "demo" / "invoice.pdf"
    item = asked(desk, document=pdf)
    assert desk.core.documents.of(item.thread_id).name == "invoice.pdf"
    assert approved(desk, item) == REFUND["data"]


@everywhere
def test_a_rule_approves_small_amounts_and_demands_two_people_for_large_ones(open_desk):
    small = {"name": "small", "when": 'graph == "approval" && data.amount <= 50'}
    large = {"name": "large", "when": 'graph == "approval" && data.amount > 50', "approvals": 2}
    desk = open_desk(config={"rules": [small | {"auto": "approve", "spot_check": 0}, large]})
    answer = desk.wait(desk.submit("approval", REFUND).id).values["answer"]
    assert (answer["verdict"], answer["rule"], answer["by"]) == (
        "approved",
        "small",
        ["rule:small"],
    )

    thread = decided(desk, asked(desk, data={"amount": 90}), value={"amount": 80})
    assert thread.status == "waiting"
    answer = decided(desk, thread.items[0], by="bob").values["answer"]
    assert (answer["data"], answer["by"]) == ({"amount": 80}, ["ann", "bob"])
