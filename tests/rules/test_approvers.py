"""Approvals are of one exact proposal, by different people."""

import pytest

from signoff import OMIT, Conflict, InvalidAnswer
from signoff.domain.people import Person
from tests.support.ruled import ran, rule, start

LARGE = rule("large", "data.amount > 100", approvals=2)


def only(desk):
    (item,) = desk.waiting()
    return item


def member(desk, name, *groups):
    known_as = frozenset(f"group:{group}" for group in groups)
    return desk.as_user(Person(name, role="reviewer", verified=True, known_as=known_as))


def test_the_second_person_completes_it(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "kit", {"amount": 500})
    id = thread.items[0].id
    first = desk.decide(id, "approve", by="Ana")
    assert (first.state, first.account.kind, ran(desk, thread)) == ("partial", "partial", [])
    assert (only(desk).id, only(desk).approvals.given) == (id, ["Ana"])
    assert (desk.as_user("ana").next_item(), desk.as_user("Lee").next_item().id) == (None, id)
    with pytest.raises(Conflict, match="needs someone else"):
        desk.decide(id, "approve", by=" ANA")
    last = desk.decide(id, "approve", by="Lee")
    assert (ran(desk, thread), last.summary) == ([{"amount": 500}], "Approved by Ana and Lee")
    assert desk.thread(thread.id).values["told"]["by"] == ["Ana", "Lee"]
    assert desk.decision(first.id).account.kind == "counted"


def test_one_cancel_settles_it(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "inbox", {"amount": 500})
    first = desk.decide(thread.items[0].id, "approve", by="Ana")
    desk.undo(desk.decide(first.item_id, "cancel", by="Lee", delay=600).id, by="Lee")
    assert only(desk).approvals.given == ["Ana"]
    desk.decide(first.item_id, "cancel", by="Lee")
    assert (ran(desk, thread), desk.decision(first.id).account.kind) == ([], "not_used")


def test_one_must_come_from_the_group_and_a_program_is_in_none(ruled):
    desk = ruled(LARGE | {"one_from": ["group:controllers"]})
    thread = start(desk, "inbox", {"amount": 500})
    id = thread.items[0].id
    desk.decide(id, "approve", by="group:controllers")
    assert member(desk, "Lee", "sales").decide(id, "approve").state == "partial"
    assert only(desk).approvals.lacking == [["group:controllers"]]
    member(desk, "Kim", "controllers").decide(id, "approve")
    assert len(ran(desk, thread)) == 1


@pytest.mark.parametrize(("graph", "action"), [("kit", "approve"), ("inbox", "edit")])
@pytest.mark.parametrize(("asked", "changed"), [(500, 5), (5, 500)])
def test_a_change_slips_past_nothing_in_either_direction(ruled, graph, action, asked, changed):
    desk = ruled(LARGE)
    thread = start(desk, graph, {"amount": asked})
    first = desk.decide(thread.items[0].id, action, {"amount": changed}, by="Ana")
    item = only(desk)
    assert (first.state, item.data, item.approvals.needed) == ("partial", {"amount": changed}, 2)
    assert item.as_asked.data == {"amount": asked}
    with pytest.raises(Conflict, match="Ana has changed this proposal"):
        desk.decide(first.item_id, "approve", by="Lee")
    desk.decide(item.id, "approve", by="Lee")
    assert ran(desk, thread) == [{"amount": changed}]


def test_a_change_voids_earlier_approvals_and_builds_on_the_last_one(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "inbox", {"amount": 500, "to": "Ann", "memo": "x"})
    first = desk.decide(only(desk).id, "edit", {"amount": 400, "memo": OMIT}, by="Ana")
    desk.decide(only(desk).id, "edit", {"to": "Bo"}, by="Lee")
    assert (only(desk).approvals.given, desk.decision(first.id).state) == (["Lee"], "stale")
    desk.decide(only(desk).id, "approve", by="Ana")
    assert ran(desk, thread) == [{"amount": 400, "to": "Bo"}]


def test_an_edit_that_comes_back_keeps_the_demands_of_its_original(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "kit", {"amount": 500})
    first = desk.decide(only(desk).id, "approve", by="Ana")
    for amount in (6, 5):
        desk.decide(only(desk).id, "edit", {"amount": amount}, by="Lee")
        desk.wait(thread.id)
    assert (only(desk).approvals.needed, only(desk).approvals.given) == (2, [])
    assert desk.decision(first.id).state == "stale"


def test_the_second_person_sees_only_the_calls_that_would_run(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "calls", [("pay", {"amount": n}) for n in (1, 2, 500)])
    answers = [
        {"action": "approve"},
        {"action": "cancel"},
        {"action": "edit", "value": {"amount": 9}},
    ]
    desk.decide(only(desk).id, "edit", {"calls": answers}, by="Ana")
    assert [call["args"]["amount"] for call in only(desk).calls] == [1, 9]
    desk.decide(
        only(desk).id, "edit", {"calls": [{"action": "cancel"}, {"action": "approve"}]}, by="Lee"
    )
    assert only(desk).data == {"amount": 9}
    desk.decide(only(desk).id, "approve", by="Ana")
    assert ran(desk, thread) == [{"amount": 9}]


def test_a_change_at_a_breakpoint_needs_both(ruled):
    desk = ruled(rule("two", approvals=2))
    thread = start(desk, "stopped", 1)
    desk.decide(only(desk).id, "edit", {"data": 2}, by="Ana")
    desk.decide(only(desk).id, "approve", by="Lee")
    assert ran(desk, thread) == [2]


@pytest.mark.parametrize(("graph", "words"), [("kit", "looks fine to me"), ("inbox", "go ahead")])
def test_a_reply_that_could_approve_is_refused(ruled, graph, words):
    desk = ruled(LARGE)
    (item,) = start(desk, graph, {"amount": 500}).items
    with pytest.raises(InvalidAnswer, match="a reply could be taken for it"):
        desk.decide(item.id, "reply", words, by="Ana")


def test_where_there_are_only_replies_the_same_one_from_each_person_counts(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "plain", {"amount": 500})
    assert desk.decide(only(desk).id, "reply", "yes", by="Ana").state == "partial"
    assert only(desk).approvals.reply == {"value": "yes"}
    desk.decide(only(desk).id, "reply", "yes", by="Lee")
    assert len(ran(desk, thread)) == 1


def test_an_approval_can_be_withdrawn_until_the_last_ones_delay_has_passed(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "inbox", {"amount": 500})
    desk.undo(desk.decide(only(desk).id, "edit", {"amount": 400}, by="Ana").id, by="Ana")
    assert (only(desk).data, only(desk).approvals.given) == ({"amount": 500}, [])
    first = desk.decide(only(desk).id, "approve", by="Ana")
    desk.undo(desk.decide(only(desk).id, "approve", by="Lee", delay=600).id, by="Lee")
    assert only(desk).approvals.given == ["Ana"]
    second = desk.decide(only(desk).id, "approve", by="Lee", delay=600)
    desk.undo(first.id, by="Ana")
    assert (only(desk).approvals.given, desk.decision(second.id).state) == (["Lee"], "partial")
    desk.decide(only(desk).id, "approve", by="Kim")
    assert len(ran(desk, thread)) == 1
    with pytest.raises(Conflict, match="past its time"):
        desk.undo(second.id, by="Lee")


def test_a_change_that_belongs_in_a_queue_needs_one_of_its_members(ruled):
    queues = {"finance": {"members": ["group:finance"]}}
    desk = ruled(rule("large", "data.amount > 100", queue="finance"), queues=queues)
    thread = start(desk, "inbox", {"amount": 5})
    assert member(desk, "Ana").decide(only(desk).id, "edit", {"amount": 500}).state == "partial"
    assert only(desk).queue == "finance"
    member(desk, "Lee", "finance").decide(only(desk).id, "approve")
    assert ran(desk, thread) == [{"amount": 500}]
