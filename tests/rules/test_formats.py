"""In no format does a reply, a change or a second part of an item get past the rules."""

from decimal import Decimal

import pytest

from graphs import agent
from signoff import Conflict, InvalidAnswer
from tests.support.ruled import GRAPHS, ODD_GRAPHS, ran, rule, start
from tests.support.waiting import until

LARGE = rule("large", "data.amount > 100", approvals=2)
SMALL = rule("small", "data.amount <= 50", auto="approve")


@pytest.fixture
def ruled(open_desk):
    def ruled(*rules, workers=1, **config):
        config = {"rules": list(rules), **config}
        return open_desk(GRAPHS | ODD_GRAPHS, config=config, workers=workers)

    return ruled


def only(desk):
    (item,) = desk.waiting()
    return item


def declaring(graph="declared", **answers):
    return {graph: {"questions": {"ask": {"proposal": "details", "cancel": "no"} | answers}}}


@pytest.mark.parametrize("other", ["approve", "cancel"])
def test_words_for_one_of_several_calls_are_a_reply(ruled, other):
    desk = ruled(LARGE)
    (item,) = start(desk, "inbox_calls", [("pay", {"amount": n}) for n in (5, 500)]).items
    answers = [{"action": other}, {"action": "reply", "value": "go ahead"}]
    with pytest.raises(InvalidAnswer, match="a reply could be taken for it"):
        desk.decide(item.id, "edit", {"calls": answers}, by="Ana")


def test_a_choice_is_changed_only_where_the_rules_can_read_it(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "choice", {"amount": 5})
    with pytest.raises(InvalidAnswer, match="“large” cannot read a change in words"):
        desk.decide(only(desk).id, "reply", "Edit: change amount to 500", by="Ana")
    desk.decide(only(desk).id, "edit", {"amount": 500}, by="Ana")
    desk.decide(only(desk).id, "approve", by="Lee")
    assert ran(desk, thread) == ["edit: change amount to 500"]


def test_a_choices_bare_edit_is_no_approval(ruled):
    desk = ruled(rule("two", approvals=2))
    (item,) = start(desk, "choice", "A letter").items
    with pytest.raises(InvalidAnswer, match="a reply could be taken for it"):
        desk.decide(item.id, "edit", by="Ana")


@pytest.mark.parametrize(
    "reply", [{"amount": 500}, {"new_amount": 500, "was": {"amount": "5"}}, {"amount": "500"}]
)
def test_a_plain_reply_meets_the_demands_of_the_values_in_it(ruled, reply):
    desk = ruled(LARGE)
    (item,) = start(desk, "exact", {"amount": "5"}).items
    assert item.approvals.needed == 1
    assert desk.decide(item.id, "reply", reply, by="Ana").state == "partial"


def test_an_edit_back_to_the_original_approves_nothing_in_the_kit(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "kit", {"amount": 5})
    desk.decide(only(desk).id, "approve", {"amount": 500}, by="Ana")
    assert desk.decide(only(desk).id, "edit", {"amount": 5}, by="Lee").verdict == "revised"
    assert (ran(desk, thread), only(desk).data) == ([], {"amount": 5})


def test_an_edit_that_comes_back_at_another_node_keeps_its_demands(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "passing_on", {"amount": 500})
    desk.decide(only(desk).id, "edit", {"amount": 5}, by="Ana")
    (item,) = desk.wait(thread.id).items
    assert (item.node, item.data, item.approvals.needed) == ("again", {"amount": 5}, 2)


def test_a_declared_edit_is_approved_by_the_second_person(ruled):
    desk = ruled(LARGE, graphs=declaring(approve="yes", edit="$data"))
    thread = start(desk, "declared", {"amount": Decimal("5.00")})
    assert desk.decide(only(desk).id, "edit", {"amount": "100.01"}, by="Ana").state == "partial"
    desk.decide(only(desk).id, "approve", by="Lee")
    assert ran(desk, thread) == [{"amount": Decimal("100.01")}]


def test_a_change_can_be_approved_where_the_graph_takes_only_edits(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "edit_only", {"amount": 500})
    desk.decide(only(desk).id, "edit", {"amount": 400}, by="Ana")
    desk.decide(only(desk).id, "approve", by="Lee")
    assert ran(desk, thread) == ["edit: change amount to 400"]


def test_an_approval_does_not_outlast_the_answers_that_were_declared_for_it(ruled):
    desk = ruled(LARGE, graphs=declaring(approve="draft"))
    thread = start(desk, "declared", {"amount": 500})
    first = desk.decide(only(desk).id, "approve", by="Ana")
    ruled(LARGE, graphs=declaring(approve="pay"), workers=0)
    until(lambda: desk.decision(first.id).state == "stale")
    assert desk.thread(thread.id).items[0].approvals.given == []


def test_a_single_exact_decimal_is_a_number(ruled):
    desk = ruled(rule("small", "data <= 50", auto="approve"), graphs=declaring(approve="yes"))
    amounts = ["49.999999999999999999999", "50.00", "50.000000000000000000001"]
    threads = [start(desk, "declared", Decimal(each)) for each in amounts]
    assert [each.status for each in threads] == ["done", "done", "waiting"]


def test_a_number_with_very_many_digits_is_not_a_missing_one(ruled):
    desk = ruled(LARGE | {"when": "has(data.amount) && data.amount > 100"})
    for amount in (Decimal(1000) / 3, 2**63):
        (item,) = start(desk, "inbox", {"amount": amount}).items
        assert (item.approvals.needed, item.ruling.get("faults")) == (2, None)


@pytest.mark.parametrize(("graph", "name"), [("two_nodes", "node"), ("two_subgraphs", "tool")])
def test_all_that_a_breakpoint_guards_is_judged(ruled, graph, name):
    reading = rule("reading", f'{name} == "read"', auto="approve")
    paying = rule("paying", f'{name} == "pay"', priority=90)
    (item,) = start(ruled(reading, paying), graph, 1).items
    assert item.ruling == {"rules": ["reading", "paying"]}


def test_a_row_without_its_amount_goes_to_a_person(ruled):
    desk = ruled(rule("all", auto="approve", daily_sum={"rows.amount": 10}))
    lists = ([{"amount": 1}, {"amount": None}], [{"amount": 4}, {"amount": 6}], [{"amount": 1}])
    statuses = [start(desk, "inbox", {"rows": rows}).status for rows in lists]
    assert statuses == ["waiting", "done", "waiting"]


def test_each_parallel_question_keeps_its_own_approvals(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "parallel", {"amount": 500})
    one, other = thread.items
    for item, name in [(one, "Ana"), (other, "Ana"), (one, "Lee")]:
        desk.decide(item.id, "approve", by=name)
    assert [item.approvals.given for item in desk.wait(thread.id).items] == [["Ana"]]
    desk.decide(other.id, "approve", by="Kim")
    assert len(ran(desk, thread)) == 2


def test_what_is_asked_again_after_a_failure_starts_with_no_approvals_and_no_rule(ruled):
    desk = ruled(SMALL, LARGE)
    small, large = (start(desk, "failing", {"amount": n}) for n in (5, 500))
    for name in ("Ana", "Lee"):
        desk.decide(large.items[0].id, "approve", by=name)
    for thread in (small, large):
        assert desk.wait(thread.id).status == "failed"
        desk.reopen(thread.id, by="Kim")
        (item,) = desk.wait(thread.id).items
        assert item.approvals.given == []


def test_a_later_turn_is_automatic_again_and_has_none_of_the_last_ones_approvals(ruled):
    desk = ruled(SMALL, LARGE)
    thread = start(desk, "inbox", {"amount": 500})
    desk.decide(only(desk).id, "approve", by="Ana")
    desk.decide(only(desk).id, "cancel", by="Lee")
    for amount in (5, 500):
        desk.send(desk.wait(thread.id).id, {"data": {"amount": amount}}, by="Kim")
    assert (ran(desk, thread), only(desk).approvals.given) == ([{"amount": 5}], [])


def test_when_less_is_demanded_the_item_is_back_in_its_approvers_line(ruled):
    desk = ruled(LARGE)
    thread = start(desk, "inbox", {"amount": 500})
    desk.decide(only(desk).id, "approve", by="Ana")
    ruled(workers=0)
    desk.decide(desk.as_user("Ana").next_item().id, "approve", by="Ana")
    assert len(ran(desk, thread)) == 1


def test_an_edit_does_not_save_what_a_rule_is_about_to_cancel(ruled):
    with ruled() as first:
        (item,) = start(first, "inbox", {"amount": 500}).items
    desk = ruled(rule("never", "data.amount > 100", auto="cancel"), workers=0)
    with pytest.raises(InvalidAnswer, match="lets nobody approve"):
        desk.decide(item.id, "edit", {"amount": 5}, by="Ana")


def test_a_rule_knows_the_bundled_agents_calls_by_their_tools(open_desk):
    adding = rule("adding", 'tool == "add_todo"', auto="approve")
    deleting = rule("deleting", 'tool == "delete_todo"', approvals=2)
    desk = open_desk({"agent": agent.graph}, config={"rules": [adding, deleting]})
    assert desk.wait(desk.submit("agent", "Add a todo to buy milk tomorrow").id).status == "done"
    desk.wait(desk.submit("agent", "Delete the todo buy milk").id)
    assert desk.decide(only(desk).id, "approve", by="ana").state == "partial"


def test_a_name_with_an_invisible_character_is_not_another_person(ruled):
    desk = ruled(LARGE)
    start(desk, "inbox", {"amount": 500})
    desk.decide(only(desk).id, "approve", by="Ana")
    with pytest.raises(Conflict, match="needs someone else"):
        desk.decide(only(desk).id, "approve", by="Ana\u200b")
