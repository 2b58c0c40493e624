"""Answers that signoff.toml declares make a plain question an ordinary item."""

import json
from datetime import date
from decimal import Decimal
from functools import partial

import pytest
from jsonschema import Draft202012Validator
from langgraph.types import interrupt
from pydantic import BaseModel

from signoff import InvalidAnswer, InvalidInput
from tests.support import declared_graphs
from tests.support.declared_graphs import REFUND, declaring
from tests.support.flows import World, line
from tests.support.sides import everywhere

MAIL = {
    "proposal": "draft",
    "approve": {"send": True, "text": "$data"},
    "edit": {"send": True, "text": "$data"},
    "cancel": {"send": False, "text": "$by said: $note ($$5)"},
}


@pytest.fixture
def opened(open_desk, side):
    return partial(open_desk, None if side == "server" else declared_graphs.served())


@pytest.fixture
def asking(open_desk, start):
    """The desk and the item of a graph whose one node is the given function."""

    def asking(node, **answers):
        desk = open_desk({"own": line(confirm=node)}, config=declaring("own", **answers))
        return desk, start(desk, "own").items[0]

    return asking


def decide(desk, item, *answer, **options):
    decision = desk.decide(item.id, *answer, by="lee", **options)
    return desk.wait(item.thread_id), desk.as_user("lee").receipt(decision.id).decision


def pay_if_true(state):
    if interrupt({"question": "Pay?", "amount": state["amount"]}):
        World.current().do("pay", state["amount"])


def pay_if_yes(state):
    if interrupt("Pay?").strip().lower() in ("yes", "ok"):
        World.current().do("pay", state["amount"])


@everywhere
def test_each_action_sends_its_declared_answer(opened, start, world):
    desk = opened(config=declaring("refunding_inside", **REFUND))
    first, second, third = (start(desk, "refunding_inside").items[0] for _ in range(3))
    assert (first.title, first.actions) == ("Refund this order?", ["approve", "edit", "cancel"])
    assert first.data == {"order": "A-17", "amount": 40}

    results = [
        decide(desk, first, "approve"),
        decide(desk, second, "edit", {"amount": 25}),
        decide(desk, third, "cancel", note="It costs $by $data"),
    ]

    sent = [thread.values["answers"][-1] for thread, _ in results]
    assert sent == [
        {"approved": True, "reviewer": "lee"},
        {"approved": True, "details": {"order": "A-17", "amount": 25}},
        {"approved": False, "feedback": "It costs $by $data"},
    ]
    assert world.effects() == [("refund", 40), ("refund", 25)]
    assert [(d.state, d.did, d.corrected) for _, d in results] == [
        ("done", "Approved", []),
        ("done", "Approved with changes", ["amount"]),
        ("done", "Cancelled", []),
    ]
    schema = Draft202012Validator(first.answer_schema)
    assert [*map(schema.is_valid, [*sent, "no"])] == [True, True, True, False]


@everywhere
def test_a_changed_file_applies_to_what_waits_and_stops_an_earlier_decision(opened, start, world):
    with opened() as desk:
        (plain,) = start(desk, "refunding").items
    with opened(config=declaring("refunding", **REFUND), workers=0) as clerk:
        clerk.refresh()
        (item,) = clerk.waiting()
        assert (plain.actions, item.id, item.data["amount"]) == (["reply"], plain.id, 40)
        decision = clerk.decide(item.id, "approve", by="lee")

    desk = opened(config=declaring("refunding", **REFUND | {"approve": {"approved": True}}))

    (again,) = desk.wait(item.thread_id).items
    stale = desk.as_user("lee").receipt(decision.id).decision
    assert (stale.state, world.effects()) == ("stale", [])
    assert "declared answers changed" in stale.outcome
    assert decide(desk, again, "approve")[0].values["answers"] == [{"approved": True}]


@everywhere
def test_the_whole_payload_is_compared_but_for_volatile_fields(opened, start, world):
    desk = opened(config=declaring("refunding", more={"volatile": ["request_id"]}, **REFUND))
    (world.folder / "has_id").write_text("yes")
    (item,) = start(desk, "refunding").items
    (world.folder / "risk").write_text("high")

    thread, decision = decide(desk, item, "approve")

    assert (decision.state, world.effects()) == ("stale", [])
    assert [(d["name"], d["now"]) for d in thread.items[0].changed] == [("risk", "high")]
    assert decide(desk, thread.items[0], "approve", {"amount": 5})[1].state == "done"
    assert world.effects() == [("refund", 5)]


@everywhere
def test_a_second_question_of_the_node_gets_no_declared_answers(opened, start, world):
    name = "paying_then_asking_why"
    desk = opened(config=declaring(name, proposal="payment", approve=True, cancel=False))
    (second,) = decide(desk, start(desk, name).items[0], "cancel")[0].items
    assert (second.actions, world.effects()) == (["reply"], [])
    assert "has no 'payment'" in second.notice


@pytest.mark.parametrize(("side", "first"), [("sqlite", ["reply"]), ("server", ["approve"])])
def test_without_a_proposal_nothing_tells_two_questions_apart(opened, start, first):
    desk = opened(config=declaring("paying_then_asking_why", approve=True))
    (item,) = start(desk, "paying_then_asking_why").items
    assert item.actions == first
    (second,) = decide(desk, item, *(("reply", True) if "reply" in first else first))[0].items
    assert (second.actions, "`proposal`" in second.notice) == (["reply"], True)


@pytest.mark.parametrize("side", ["sqlite", "server"])
def test_an_unknown_node_stops_the_start(opened):
    with pytest.raises(InvalidInput, match=r"'confrim', which is no node.*did you mean confirm\?"):
        opened(config=declaring("refunding_inside", "confrim", approve=True))


def test_a_text_is_edited_and_exported(opened, start, world):
    desk = opened(config=declaring("mailing", **MAIL))
    item, other = (start(desk, "mailing").items[0] for _ in range(2))
    assert item.data == "Dear Kim,\n\nIt is 2*3*4."
    with pytest.raises(InvalidAnswer, match="must be text"):
        desk.decide(item.id, "edit", 24, by="lee")

    _, decision = decide(desk, item, "edit", "It is 24.")
    cancelled, _ = decide(desk, other, "cancel", note="$note")

    assert (world.effects(), decision.corrected) == ([("mail", "It is 24.")], ["draft"])
    assert cancelled.values["answers"] == [{"send": False, "text": "lee said: $note ($5)"}]
    rows = map(json.loads, desk.as_user("lee").export("dataset", "jsonl").splitlines())
    assert {row["result"] for row in rows} == {"It is 24.", None}


def test_the_proposal_reaches_the_graph_as_its_own_value(opened, start):
    answers = {"approve": ["$data.total"], "edit": "$data"}
    desk = opened(config=declaring("invoicing", proposal="invoice", **answers))
    item, other = (start(desk, "invoicing").items[0] for _ in range(2))
    with pytest.raises(InvalidAnswer, match="must be a date"):
        desk.decide(item.id, "edit", {"due": "soon"}, by="lee")

    edited, _ = decide(desk, item, "edit", {"total": "18.50"})
    approved, _ = decide(desk, other, "approve")

    real = {"total": Decimal("18.50"), "due": date(2027, 1, 31), "lines": ("a", "b")}
    assert edited.values["answers"] == [repr(real)]
    assert approved.values["answers"] == [repr([Decimal("19.90")])]


@pytest.mark.parametrize("side", ["server"])
def test_a_server_is_sent_no_inexact_copy(opened, start):
    desk = opened(config=declaring("invoicing", proposal="invoice", approve=True, edit="$data"))
    (item,) = start(desk, "invoicing").items
    assert (item.actions, "exactly" in item.description) == (["approve"], True)


def test_a_volatile_field_is_sent_as_the_graph_has_it_now(open_desk, start):
    tokens = iter(range(100))

    def confirm(state):
        asked = {"token": next(tokens), "amount": 40}
        return {"answers": [interrupt(asked) == asked | {"amount": 5}]}

    config = declaring("own", more={"volatile": ["token"]}, edit="$data")
    desk = open_desk({"own": line(confirm=confirm)}, config=config)
    thread, _ = decide(desk, start(desk, "own").items[0], "edit", {"amount": 5})
    assert thread.values["answers"] == [True]


def test_a_change_that_would_not_be_sent_is_refused(opened, start):
    desk = opened(config=declaring("refunding", **REFUND | {"edit": {"sum": "$data.amount"}}))
    (item,) = start(desk, "refunding").items
    with pytest.raises(InvalidAnswer, match="order cannot be changed"):
        desk.decide(item.id, "edit", {"order": "B-2", "amount": 5}, by="lee")


def test_only_what_is_declared_is_taken_and_the_thread_can_be_ended(asking, world):
    desk, item = asking(pay_if_true, approve=True)
    assert item.data == {"question": "Pay?", "amount": 40}
    for answer in [("reply", "no"), ("cancel",), ("approve", {"amount": 5})]:
        with pytest.raises(InvalidAnswer):
            desk.decide(item.id, *answer, by="lee")
    desk.undo(desk.decide(item.id, "approve", by="lee", delay=60).id, by="lee")

    desk.end(item.thread_id, by="lee")

    assert (desk.wait(item.thread_id).status, world.effects()) == ("cancelled", [])


@pytest.mark.parametrize("cancel", ["cancel", "$note", {"approved": False}], ids=str)
def test_a_cancel_that_the_node_takes_for_an_approval_stops_the_start(asking, cancel):
    with pytest.raises(InvalidInput, match=r"'confirm'.*does the same.*takes false for a refusal"):
        asking(pay_if_true, approve=True, cancel=cancel)


@pytest.mark.parametrize("note", [" YES", "ok"])
def test_a_reason_that_the_node_would_act_on_is_refused(asking, world, note):
    desk, item = asking(pay_if_yes, approve="yes", cancel="$note")
    with pytest.raises(InvalidAnswer, match="reword"):
        desk.decide(item.id, "cancel", by="lee", note=note)
    assert (decide(desk, item, "cancel", note="Too much")[1].state, world.effects()) == ("done", [])


def test_such_a_cancel_stops_it_also_with_no_approval_declared(asking):
    with pytest.raises(InvalidInput, match="takes false for a refusal"):
        asking(pay_if_true, cancel="cancel")


def test_an_edit_whose_changes_the_node_never_uses_stops_the_start(asking):
    def confirm(state):
        answer = interrupt({"amount": state["amount"]})
        if answer["approved"]:
            World.current().do("pay", answer.get("amount", state["amount"]))

    with pytest.raises(InvalidInput, match="never uses `sum` of `edit`"):
        asking(confirm, proposal="amount", edit={"approved": True, "sum": "$data"})


def test_a_declaration_wins_over_what_is_read(asking):
    desk, item = asking(pay_if_true, approve=False, cancel=True)
    assert decide(desk, item, "approve")[1].verdict == "approved"


def test_a_choice_and_a_typed_question_take_declared_answers(asking):
    class Verdict(BaseModel):
        approved: bool

    def choice(state):
        return {"answers": [interrupt({"question": "Go?", "options": ["go", "stay"]})]}

    def typed(state):
        return {"answers": [interrupt("Go?", response_schema=Verdict).approved]}

    desk, item = asking(choice, approve="go", cancel="stay")
    assert (item.options, decide(desk, item, "cancel")[0].values["answers"]) == ([], ["stay"])
    desk.close()
    desk, item = asking(typed, approve={"approved": True}, cancel="no")
    with pytest.raises(InvalidAnswer, match="own schema refuses the declared `cancel`"):
        desk.decide(item.id, "cancel", by="lee")
    assert decide(desk, item, "approve")[0].values["answers"] == [True]


def test_answers_for_a_subgraph_name_the_node_inside_it(opened):
    with pytest.raises(InvalidInput, match=r"name a subgraph.*did you mean confirm\?"):
        opened(config=declaring("refunding_inside", "inner", **REFUND))


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ({"aprove": True}, r"unknown key, .*confirm.aprove: did you mean approve\?"),
        ({"approve": {"by": ["$name"]}}, r"`approve` has the unknown name \$name"),
        ({"approve": "edit: $data"}, r"\$data inside a longer text"),
        ({"approve": {"a": 1}, "cancel": {"a": 1}}, "`cancel` sends the same as `approve`"),
        ({"approve": "", "cancel": "$note"}, "`cancel` sends the same as `approve`"),
        ({"edit": {"approved": True}}, r"`edit` has no \$data"),
        ({"proposal": "details"}, "declares none of"),
        ({"proposal": "a..b", "approve": True}, "`proposal` should be a path"),
        ({"approve": None, "cancel": False}, "`approve` cannot be null"),
    ],
)
def test_a_faulty_declaration_stops_the_start(opened, answers, said):
    with pytest.raises(InvalidInput, match=said):
        opened(config=declaring("refunding", **answers))


@pytest.mark.parametrize(("text", "other"), [("", "Approve"), ("stop", "Cancel")])
def test_an_edit_that_would_send_another_answer_is_refused(asking, text, other):
    def confirm(state):
        return {"answers": [interrupt({"draft": "Hello"})]}

    desk, item = asking(confirm, proposal="draft", approve="", edit="$data", cancel="stop")
    with pytest.raises(InvalidAnswer, match=f"would send what {other} does"):
        desk.decide(item.id, "edit", text, by="lee")
