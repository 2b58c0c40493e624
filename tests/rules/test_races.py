"""People and rules that meet, each in a process of its own."""

import pytest

from tests.support import children
from tests.support.ruled import GRAPHS, ran, rule, start
from tests.support.sides import both_databases

pytestmark = both_databases

ROUNDS = 4


@pytest.fixture
def waiting(open_desk):
    """Leaves items waiting, and only then puts the rule in force, with nobody yet to apply it."""

    def waiting(count, rule):
        with open_desk(GRAPHS, workers=1) as first:
            items = [start(first, "inbox", {"amount": 5}).items[0] for _ in range(count)]
        return open_desk(GRAPHS, workers=0, config={"rules": [rule]}), items

    return waiting


@pytest.fixture
def race(processes, db):
    """Each plan is a name, an action and items' ids. Gives the ids that each name has decided."""

    def race(*plans):
        barrier, results = processes.Barrier(len(plans)), processes.Queue()
        racers = [
            processes.Process(target=children.decide_each, args=(db, *plan, barrier, results))
            for plan in plans
        ]
        for racer in racers:
            racer.start()
        won = [results.get(timeout=120) for _ in racers]
        for racer in racers:
            racer.join(60)
        return won

    return race


def effects(open_desk, items):
    desk = open_desk(GRAPHS, workers=1)
    return [len(ran(desk, desk.thread(item.thread_id))) for item in items]


def test_two_last_approvals_run_the_effect_once(open_desk, waiting, race):
    desk, items = waiting(ROUNDS, rule("two", approvals=2))
    ids = [desk.decide(item.id, "approve", by="Ana").item_id for item in items]
    one, other = race(("Lee", "approve", ids), ("Kim", "approve", ids))
    assert sorted(one + other) == sorted(ids)
    assert effects(open_desk, items) == [1] * ROUNDS


def test_one_person_in_two_processes_is_not_two_people(open_desk, waiting, race):
    desk, items = waiting(ROUNDS, rule("two", approvals=2))
    ids = [item.id for item in items]
    race(("Lee", "approve", ids), ("LEE", "approve", ids))
    assert [len(item.approvals.given) for item in desk.waiting()] == [1] * ROUNDS


def test_a_rule_and_a_person_have_exactly_one_winner(open_desk, waiting, race):
    desk, items = waiting(ROUNDS, rule("all", auto="approve"))
    ids = [item.id for item in items]
    one, other = race(("rule:all", "approve", ids), ("Lee", "cancel", ids))
    assert sorted(one + other) == sorted(ids)
    approved = [desk.core.queries.decision_on(id).rule == "all" for id in ids]
    assert effects(open_desk, items) == approved


def test_processes_that_race_pass_no_limit(open_desk, waiting, race):
    _, items = waiting(6, rule("some", auto="approve", daily_limit=3))
    ids = [item.id for item in items]
    # In the second round both ask for the one approval that is left, in different threads.
    one, other = race(("rule:some", "approve", ids[:3]), ("rule:some", "approve", ids[3:]))
    assert len(one + other) == sum(effects(open_desk, items)) == 3
