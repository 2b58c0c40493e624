"""SIGKILL a real worker after each write, in the jobs that rules and several approvers make."""

from datetime import UTC, datetime

import pytest

from signoff import Desk
from tests.crashes.killing import kinds_besides_repeats
from tests.support import ruled
from tests.support.ruled import rule
from tests.support.sides import both_databases
from tests.support.waiting import until

pytestmark = both_databases

INPUT = {"data": {"amount": 5}}


@pytest.fixture
def load(db):
    return lambda *rules: Desk.open(db, {}, workers=0, config={"rules": list(rules)}).close()


def test_the_approvals_of_a_change_outlast_a_kill(load, sweep):
    def approve_twice(kill):
        kill.clerk.decide(kill.run().items[0].id, "edit", {"amount": 4}, by="Ana")
        kill.clerk.decide(kill.clerk.thread(kill.thread_id).items[0].id, "approve", by="Lee")

    load(rule("two", approvals=2))
    desk, kills = sweep(ruled.paying, INPUT, approve_twice)

    for kill in kills:
        values = desk.wait(kill.thread_id).values
        assert (values["ran"], values["told"]["by"]) == ([{"amount": 4}], ["Ana", "Lee"])
        kinds = kinds_besides_repeats(desk, kill.thread_id, kill.world)
        assert kinds == ["submitted", "asked", "decided", "decided", "finished"]


def test_a_partial_approval_outlasts_a_kill_beside_it_and_runs_nothing(load, sweep):
    def approve_one_twice(kill):
        one, other = kill.run().items
        for item, name in [(other, "Ana"), (one, "Ana"), (one, "Lee")]:
            kill.clerk.decide(item.id, "approve", by=name)

    load(rule("two", approvals=2))
    desk, kills = sweep(ruled.parallel, INPUT, approve_one_twice)

    for kill in kills:
        (item,) = desk.wait(kill.thread_id).items
        assert item.approvals.given == ["Ana"]
        desk.decide(item.id, "approve", by="Kim")
        assert desk.wait(kill.thread_id).values["ran"] == [{"amount": 5}] * 2


def test_a_rule_decides_once_wherever_the_kill_falls(load, sweep):
    """The same worker starts the thread, decides its item and carries that out."""
    load(rule("all", auto="approve"))
    desk, kills = sweep(ruled.paying, INPUT, lambda kill: None)

    for kill in kills:
        assert desk.wait(kill.thread_id).values["ran"] == [{"amount": 5}]
        kinds = kinds_besides_repeats(desk, kill.thread_id, kill.world)
        assert kinds == ["submitted", "asked", "decided", "finished"]


@pytest.mark.parametrize(("auto", "act"), [("cancel", "decided"), ("end", "ended")])
def test_a_deadline_acts_once_wherever_the_kill_falls(load, sweep, auto, act):
    def let_it_pass(kill):
        for item in kill.run().items:
            deadline = datetime.fromisoformat(item.ruling["deadline"]["at"])
            until(lambda at=deadline: datetime.now(UTC) > at)

    load(rule("late", after="1s", auto=auto))
    desk, kills = sweep(ruled.paying, INPUT, let_it_pass)

    for kill in kills:
        assert desk.wait(kill.thread_id).status in ("done", "cancelled")
        acts = [e.kind for e in desk.history(kill.thread_id) if e.is_signed]
        assert (acts, kill.world.effects()) == ([act], [])
