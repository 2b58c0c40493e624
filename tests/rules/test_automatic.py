"""What rules approve, cancel and end by themselves, and what they leave to a person."""

from decimal import Decimal

import pytest

from signoff import Conflict, InvalidAnswer, InvalidInput
from signoff.desk import deciding
from signoff.policy import assessment
from tests.support import children
from tests.support.ruled import ran, rule, start
from tests.support.waiting import until

SMALL = rule("small", "data.amount <= 50", auto="approve")


def decision_of(desk, thread):
    (event,) = (each for each in desk.history(thread.id) if each.kind == "decided")
    return desk.decision(event.decision_id)


@pytest.mark.parametrize("graph", ["kit", "inbox"])
def test_a_rule_approves_and_its_receipt_says_why(ruled, graph):
    desk = ruled(SMALL)
    small, large = (start(desk, graph, {"amount": n, "to": "Ann"}) for n in (50, 51))
    assert (ran(desk, small), large.status) == ([{"amount": 50, "to": "Ann"}], "waiting")
    decision = decision_of(desk, small)
    assert (decision.by, decision.rule) == ("rule:small", "small")
    assert decision.grounds["values"] == [{"data.amount": 50}]
    assert decision.grounds["version"] == desk.core.catalog.config.rules[0].version
    assert desk.thread(small.id).values["told"]["rule"] == "small"


def test_a_breakpoint_is_passed_and_an_exact_decimal_is_a_number(ruled):
    desk = ruled(rule("small", "data.data.amount <= 50", auto="approve"))
    amounts = ["49.90", "50.01", "50.00000000000000000001"]
    threads = [start(desk, "stopped", {"amount": Decimal(each)}) for each in amounts]
    assert [each.status for each in threads] == ["done", "waiting", "waiting"]


def test_the_strictest_rule_wins(ruled):
    two = rule("two", "data.amount > 10", approvals=2)
    desk = ruled(SMALL, two, rule("never", "data.amount > 20", auto="cancel", note="Too much"))
    approved, waiting, cancelled = (start(desk, "inbox", {"amount": n}) for n in (5, 15, 25))
    assert (len(ran(desk, approved)), waiting.items[0].approvals.needed) == (1, 2)
    assert (ran(desk, cancelled), decision_of(desk, cancelled).note) == ([], "Too much")


def test_each_call_is_judged_alone(ruled):
    desk = ruled(
        rule("reads", 'tool == "read"', auto="approve"), rule("no", 'tool == "rm"', auto="cancel")
    )
    lists = (["read", "read"], ["read", "pay"], ["read", "rm"])
    threads = [start(desk, "calls", [(name, {"n": 1}) for name in some]) for some in lists]
    assert [(t.status, len(ran(desk, t))) for t in threads] == [
        ("done", 2),
        ("waiting", 0),
        ("done", 0),
    ]


@pytest.mark.parametrize("data", [{}, {"to": ["ceo"]}, {"to": None}, {"to": 5}])
def test_an_error_never_opens(ruled, data):
    desk = ruled(
        rule("others", 'data.to != "ceo"', auto="approve"),
        rule("the ceo", 'data.to in ["ceo"]', approvals=2),
    )
    (item,) = start(desk, "inbox", data | {"amount": 1}).items
    assert (item.approvals.needed, list(item.ruling["faults"])) == (2, ["others", "the ceo"])


def test_an_error_in_a_cancelling_rule_blocks_approval_and_cancels_nothing(ruled):
    desk = ruled(SMALL, rule("fraud", "data.risk > 0.9", auto="cancel"))
    (item,) = start(desk, "inbox", {"amount": 1}).items
    assert "“fraud” might cancel it" in item.ruling["left"]


def test_with_no_declared_answers_a_rule_approves_nothing_and_a_cancel_ends_the_thread(ruled):
    desk = ruled(SMALL, rule("never", "data.amount > 100", auto="cancel"))
    small, large = (start(desk, "plain", {"amount": n}) for n in (5, 500))
    assert (small.status, large.status, ran(desk, large)) == ("waiting", "cancelled", [])
    assert large.last_decision == "Ended by rule:never"


def test_no_rule_approves_in_a_turn_in_which_a_person_has_edited(ruled):
    desk = ruled(SMALL)
    thread = start(desk, "kit", {"amount": 500})
    desk.decide(thread.items[0].id, "edit", {"amount": 5}, by="lee")
    (item,) = desk.wait(thread.id).items
    assert (item.data, ran(desk, thread)) == ({"amount": 5}, [])


def test_nobody_can_approve_a_change_that_a_rule_cancels(ruled):
    desk = ruled(rule("never", "data.amount > 100", auto="cancel"))
    (item,) = start(desk, "inbox", {"amount": 5}).items
    with pytest.raises(InvalidAnswer, match="“never” lets nobody approve"):
        desk.decide(item.id, "edit", {"amount": 500}, by="lee")
    assert desk.waiting() == [item]


@pytest.mark.parametrize(("auto", "status"), [("approve", "waiting"), ("cancel", "cancelled")])
def test_a_graph_that_asks_for_ever_is_not_answered_for_ever(ruled, monkeypatch, auto, status):
    monkeypatch.setattr(assessment, "MAX_AUTOMATIC", 4)
    desk = ruled(rule("all", auto=auto))
    thread = start(desk, "endless", {"amount": 1})
    assert thread.status == status
    assert sum(event.kind == "decided" for event in desk.history(thread.id)) == 4


def test_limits_count_every_call_and_a_negative_amount_goes_to_a_person(ruled):
    desk = ruled(rule("some", auto="approve", daily_limit=4, daily_sum={"amount": 0.6}))
    lists = ([0.1, 0.2], [-5], [0.4], [0.1, 0.1, 0.1], [0.3], [0], [0])
    threads = [start(desk, "calls", [("pay", {"amount": n}) for n in some]) for some in lists]
    assert [each.status == "done" for each in threads] == [1, 0, 0, 0, 1, 1, 0]
    assert "limit of 4 a day" in threads[-1].items[0].ruling["left"]


def test_a_failed_spot_check_suspends_its_rule_until_it_is_resumed(ruled, monkeypatch):
    desk = ruled(SMALL | {"spot_check": 0.5})
    monkeypatch.setattr(assessment, "draw", lambda key, item_id: 0.1)
    agreed, objected = (start(desk, "inbox", {"amount": 5}).items[0] for _ in range(2))
    monkeypatch.setattr(assessment, "draw", lambda key, item_id: 0.9)
    assert objected.ruling["is_spot_check"]
    desk.decide(agreed.id, "approve", by="lee")
    desk.undo(desk.decide(objected.id, "cancel", by="lee", delay=600).id, by="lee")
    assert start(desk, "inbox", {"amount": 5}).status == "done"
    desk.decide(objected.id, "edit", {"amount": 4}, by="lee")
    assert "is suspended" in start(desk, "inbox", {"amount": 5}).items[0].ruling["left"]
    desk.core.rule_actions.resume("small", "kim")
    assert start(desk, "inbox", {"amount": 5}).status == "done"
    with pytest.raises(Conflict, match="not suspended"):
        desk.core.rule_actions.resume("small", "kim")


def test_the_draw_is_even_and_goes_by_its_key():
    draws = [assessment.draw(b"one", str(n)) for n in range(2000)]
    assert 150 < sum(each < 0.1 for each in draws) < 250
    assert draws[0] == assessment.draw(b"one", "0") != assessment.draw(b"two", "0")


def test_a_rule_in_shadow_changes_nothing(ruled):
    desk = ruled(SMALL | {"shadow": True}, rule("two", approvals=2, shadow=True))
    (item,) = start(desk, "inbox", {"amount": 5}).items
    assert (item.approvals.needed, item.ruling) == (1, {})


def test_new_rules_apply_to_what_waits_in_every_process(ruled):
    desk = ruled()
    thread = start(desk, "inbox", {"amount": 5})
    ruled(SMALL, workers=0)
    until(lambda: desk.thread(thread.id).status == "done")


def test_a_thread_that_cannot_be_decided_keeps_no_other_waiting(ruled, monkeypatch):
    desk = ruled()
    first, second = (start(desk, "inbox", {"amount": 5}) for _ in range(2))
    works, broken = deciding.decide_by_rule, []

    def fails_for_one(core, item_id, *rest):
        broken.append(item_id)
        return 1 / 0 if item_id == broken[0] else works(core, item_id, *rest)

    monkeypatch.setattr(deciding, "decide_by_rule", fails_for_one)
    ruled(SMALL, workers=0)
    until(lambda: "done" in {desk.thread(each.id).status for each in (first, second)})


def test_a_rule_sees_who_sent_the_last_message(ruled):
    desk = ruled(rule("trusted", 'submitter == "ana"', auto="approve"))
    thread = start(desk, "inbox", {"amount": 5}, by="ana")
    desk.send(thread.id, {"data": {"amount": 6}}, by="lee")
    assert (ran(desk, thread), len(desk.waiting())) == ([{"amount": 5}], 1)


@pytest.mark.parametrize("rules", [[], [rule("urgent", priority=90)]])
def test_only_a_desk_with_rules_imports_their_library(processes, db, rules):
    results = processes.Queue()
    child = processes.Process(target=children.report_cel, args=(db, rules, results))
    child.start()
    assert results.get(timeout=120) == bool(rules)
    child.join(60)


def test_nobody_decides_in_a_rules_name(ruled):
    desk = ruled()
    (item,) = start(desk, "inbox", {"amount": 5}).items
    with pytest.raises(InvalidInput, match="Only a rule"):
        desk.decide(item.id, "approve", by="Rule:small")
