import random
import signal
import time
from datetime import UTC, datetime

import pytest

from signoff import Conflict, Desk, InvalidInput
from tests.support import children
from tests.support.sides import both_databases, everywhere

TEXT = "Learning Rust on Udemy for 6 weeks"


@both_databases
def test_a_person_is_shown_their_failure_until_the_thread_is_seen_to(desk, start, world):
    lee, thread = desk.as_user("lee"), start(desk, "chain")
    world.break_("first")
    decision = lee.decide(thread.items[0].id, "reply", "go")
    desk.wait(thread.id)
    assert [each.id for each in lee.failed_decisions()] == [decision.id]
    assert desk.as_user("kim").failed_decisions() == []

    desk.reopen(thread.id, by="kim")
    assert lee.failed_decisions() == []


@both_databases
def test_a_threads_next_question_is_put_with_the_decision_that_led_to_it(desk, start):
    lee, thread = desk.as_user("lee"), start(desk, "twice")
    decision = lee.decide(thread.items[0].id, "reply", "one")
    [second] = desk.wait(thread.id).items
    assert lee.asked_after(lee.recent_decisions()) == {decision.id: second}


@everywhere
def test_undo_brings_the_item_back_and_stays_in_the_history(desk, start, world):
    thread = start(desk, "payment")
    decision = desk.decide(thread.items[0].id, "approve", by="lee", delay=600)
    assert desk.waiting() == []
    with pytest.raises(TimeoutError):
        desk.wait(thread.id, timeout=0.5)

    desk.undo(decision.id, by="lee")

    assert (desk.waiting(), desk.wait(thread.id).status) == (thread.items, "waiting")
    with pytest.raises(Conflict, match="already undone"):
        desk.undo(decision.id, by="lee")
    desk.decide(thread.items[0].id, "cancel", by="kim")
    assert (desk.wait(thread.id).status, world.effects()) == ("cancelled", [])
    kinds = [event.kind for event in desk.history(thread.id)]
    assert kinds[2:] == ["decided", "undone", "decided", "finished"]


@both_databases
def test_a_decision_past_its_delay_cannot_be_undone_even_before_it_runs(open_desk, start):
    with open_desk() as desk:
        item = start(desk, "payment").items[0]
    clerk = open_desk(workers=0)
    decision = clerk.decide(item.id, "approve", by="lee")
    with pytest.raises(Conflict, match="past its time"):
        clerk.undo(decision.id, by="lee")


@both_databases
def test_undo_racing_the_worker_has_exactly_one_winner(desk, start, world):
    jitter, winners = random.Random(4), set()
    for amount in range(1, 31):
        thread = start(desk, "payment", {"amount": amount})
        # The first rounds make sure of each side. Then both aim at the moment when the delay ends.
        delay = {1: 0, 2: 600}.get(amount, 0.05)
        decision = desk.decide(thread.items[0].id, "approve", by="lee", delay=delay)
        if amount > 2:
            left = (decision.due_at - datetime.now(UTC)).total_seconds()
            time.sleep(max(left + jitter.uniform(-0.02, 0.002), 0))
        desk.core.workers.wake(everyone=True)
        try:
            desk.undo(decision.id, by="lee")
            expected = ("waiting", 0)
        except Conflict:
            expected = ("done", 1)
        assert (desk.wait(thread.id).status, world.effects().count(("pay", amount))) == expected
        winners.add(expected)
    assert len(winners) == 2


@both_databases
def test_a_delayed_decision_survives_a_kill(processes, db, open_desk, start, world):
    with open_desk() as desk:
        thread = start(desk, "payment")
    child = processes.Process(target=children.decide_and_die, args=(db, thread.items[0].id, 1))
    child.start()
    child.join(60)
    assert (child.exitcode, world.effects()) == (-signal.SIGKILL, [])

    desk = open_desk()

    assert (desk.wait(thread.id).status, world.effects()) == ("done", [("pay", 40)])
    (decision,) = desk.as_user("lee").recent_decisions()
    assert desk.history(thread.id)[-1].at >= decision.due_at > decision.at


@both_databases
@pytest.mark.parametrize("delay", [-1, float("nan"), float("inf"), "5"])
def test_a_delay_must_be_a_sane_number(desk, start, delay):
    with pytest.raises(InvalidInput, match="delay must be"):
        desk.decide(start(desk, "payment").items[0].id, "approve", by="lee", delay=delay)


@both_databases
def test_a_page_delays_only_what_lets_the_graph_act_and_undoes_only_its_own(db):
    with Desk.open(db) as desk:
        lee = desk.as_user("lee", undo_seconds=600)
        thread = desk.wait(lee.submit("upsert_trail", TEXT).id)
        for action, value in [("edit", {"cost": 5}), ("reply", "yes, but make it 8 weeks")]:
            lee.decide(thread.items[0].id, action, value)
            thread = desk.wait(thread.id)
        for answer in [("approve",), ("reply", "yes"), ("cancel",)]:
            decision = lee.decide(thread.items[0].id, *answer)
            with pytest.raises(Conflict, match="Only lee"):
                desk.as_user("kim").undo(decision.id)
            lee.undo(decision.id)
        assert desk.waiting() == thread.items


@both_databases
def test_a_skipped_item_goes_to_the_end_of_that_reviewers_line(desk, start):
    first, second = (start(desk, "payment").items[0] for _ in range(2))
    lee = desk.as_user("lee")
    lee.skip(first.id)
    assert (lee.next_item(), desk.as_user("kim").next_item()) == (second, first)
    lee.skip(second.id)
    assert lee.next_item() == first
    lee.skip(first.id)
    assert lee.next_item() == second
