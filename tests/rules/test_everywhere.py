"""The rules hold on Postgres and on a LangGraph server, whoever started the thread."""

import pytest

from tests.support import ruled
from tests.support.ruled import ran, rule, start
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize("side", ["postgres", "server"])

SMALL = rule("small", "data.amount <= 50", auto="approve")
LARGE = rule("large", "data.amount > 100", approvals=2)


@pytest.fixture
def desk_with(open_desk, side):
    graphs = None if side == "server" else ruled.served()
    return lambda *rules, **config: open_desk(
        graphs, config={"rules": list(rules), **config}, workers=2
    )


def test_a_rule_approves_in_another_programs_thread(desk_with, outside):
    desk = desk_with(SMALL)
    graph, config = outside("ruled_inbox", "3b0e1c1e-0000-4000-8000-000000000001", ruled.inbox)
    graph.invoke({"data": {"amount": 5}}, config)
    thread_id = config["configurable"]["thread_id"]
    until(lambda: desk.core.queries.history(thread_id))
    thread = desk.wait(thread_id)
    assert (ran(desk, thread), thread.last_decision) == ([{"amount": 5}], "Approved by rule:small")


@pytest.mark.parametrize(("graph", "action"), [("ruled_inbox", "edit"), ("ruled_kit", "approve")])
def test_a_change_waits_for_its_second_approver_while_the_thread_is_read_again(
    desk_with, graph, action
):
    desk = desk_with(LARGE)
    thread = start(desk, graph, {"amount": 500})
    desk.decide(thread.items[0].id, action, {"amount": 400}, by="Ana")
    (item,) = desk.waiting()
    desk.undo(desk.decide(item.id, "approve", by="Kim", delay=600).id, by="Kim")
    assert desk.waiting() == [item]
    desk.decide(item.id, "approve", by="Lee")
    assert ran(desk, thread) == [{"amount": 400}]


def test_an_exact_decimal_is_a_number_and_a_cancel_ends_what_has_none(desk_with):
    desk = desk_with(rule("never", "data.amount > 100", auto="cancel"))
    small, large = (start(desk, "ruled_exact", {"amount": n}) for n in ("99.99", "100.01"))
    assert (small.items[0].ruling, large.status, ran(desk, large)) == ({}, "cancelled", [])


def test_a_deadline_waits_for_a_delayed_decision_and_acts_if_that_is_undone(desk_with):
    desk = desk_with()
    thread = start(desk, "ruled_inbox", {"amount": 5})
    decision = desk.decide(thread.items[0].id, "approve", by="Ana", delay=600)
    desk_with(rule("late", after="1s", auto="cancel"))
    other = start(desk, "ruled_inbox", {"amount": 5})
    until(lambda: desk.thread(other.id).status == "done")
    assert desk.decision(decision.id).state == "stored"
    desk.undo(decision.id, by="Ana")
    until(lambda: desk.thread(thread.id).status == "done")
    assert (ran(desk, thread), desk.thread(thread.id).last_decision) == (
        [],
        "Cancelled by rule:late",
    )
