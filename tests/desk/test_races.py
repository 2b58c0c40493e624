import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from langgraph.checkpoint.base import id as ids
from langgraph.types import Command, interrupt

from signoff import Conflict, Desk
from tests.support import children, flows
from tests.support.sides import both_databases, everywhere


def race(*acts):
    """What each act returned, or its `Conflict`."""
    barrier = threading.Barrier(len(acts))

    def run(act):
        barrier.wait(30)
        try:
            return act()
        except Conflict as conflict:
            return conflict

    with ThreadPoolExecutor(len(acts)) as pool:
        return list(pool.map(run, acts))


def winners(results):
    return [result for result in results if not isinstance(result, Conflict)]


@everywhere
def test_of_eight_threads_one_wins_and_the_rest_are_told_who(desk, start, world):
    thread = start(desk, "payment")
    item = thread.items[0]

    results = race(*(lambda n=n: desk.decide(item.id, "approve", by=f"P{n}") for n in range(8)))

    (winner,) = winners(results)
    told = {str(result) for result in results if result is not winner}
    assert told == {f"This item was already approved by {winner.by}."}
    assert desk.wait(thread.id).status == "done"
    assert world.effects() == [("pay", 40)]


@both_databases
def test_of_three_processes_one_wins(processes, db, desk, start, world):
    thread = start(desk, "payment")
    barrier, results = processes.Barrier(3), processes.Queue()
    racers = [
        processes.Process(
            target=children.decide, args=(db, thread.items[0].id, "approve", name, barrier, results)
        )
        for name in ("Ada", "Bo", "Cy")
    ]
    for racer in racers:
        racer.start()
    said = dict(results.get(timeout=60) for _ in racers)
    for racer in racers:
        racer.join()

    (winner,) = [name for name, result in said.items() if result == "won"]
    assert set(said.values()) == {"won", f"This item was already approved by {winner}."}
    assert world.effects() == [("pay", 40)]


@both_databases
def test_approve_against_cancel_is_never_mixed(open_desk, start, world):
    one, other = open_desk(), open_desk()
    for amount in range(1, 21):
        thread = start(one, "payment", {"amount": amount})
        item = thread.items[0].id
        (winner,) = winners(
            race(
                lambda item=item: one.decide(item, "approve", by="lee"),
                lambda item=item: other.decide(item, "cancel", by="kim"),
            )
        )
        result = (one.wait(thread.id).status, world.effects().count(("pay", amount)))
        assert result == {"approve": ("done", 1), "cancel": ("cancelled", 0)}[winner.action]


@both_databases
def test_approve_against_end_has_one_winner(desk, start, world):
    for amount in range(1, 11):
        thread = start(desk, "payment", {"amount": amount})
        race(
            lambda thread=thread: desk.decide(thread.items[0].id, "approve", by="lee"),
            lambda thread=thread: desk.end(thread.id, by="kim"),
        )
        # An end also wins against a decision that is stored and has not begun.
        winner = "ended" not in [event.kind for event in desk.history(thread.id)]
        result = (desk.wait(thread.id).status, world.effects().count(("pay", amount)))
        assert result == (("done", 1) if winner else ("cancelled", 0))


@everywhere
def test_parallel_questions_answered_at_once_both_arrive(desk, start, world):
    thread = start(desk, "parallel")
    race(*(lambda i=i: desk.decide(i.id, "reply", i.title, by="lee") for i in thread.items))

    assert desk.wait(thread.id).status == "done"
    assert sorted(world.effects()) == [("left", "left"), ("right", "right"), ("send",)]


@both_databases
def test_one_owners_decisions_run_one_at_a_time_while_others_pass(open_desk, start):
    entered, release, order = threading.Event(), threading.Event(), []

    def review(state):
        order.append(answer := interrupt("Go?"))
        if answer == "slow":
            entered.set()
            release.wait(30)

    desk = open_desk({"g": flows.line(review=review)})
    slow, same, other = (start(desk, "g", owner=owner) for owner in ("kim", "kim", "sam"))
    desk.decide(slow.items[0].id, "reply", "slow", by="lee")
    assert entered.wait(30)
    desk.decide(same.items[0].id, "reply", "same", by="lee")
    desk.decide(other.items[0].id, "reply", "other", by="lee")

    desk.wait(other.id)
    with pytest.raises(TimeoutError):
        desk.wait(same.id, timeout=0.3)
    release.set()
    desk.wait(same.id)
    assert order == ["slow", "other", "same"]


@both_databases
def test_processes_may_create_one_database_at_once(request, processes, side, tmp_path):
    db = request.getfixturevalue("empty_url") if side == "postgres" else tmp_path / "signoff.db"
    barrier = processes.Barrier(4)
    openers = [
        processes.Process(target=children.open_and_submit, args=(db, barrier)) for _ in range(4)
    ]
    for opener in openers:
        opener.start()
    for opener in openers:
        opener.join(60)

    assert [opener.exitcode for opener in openers] == [0] * 4
    with Desk.open(db, flows.graphs(), workers=0) as desk:
        assert desk.as_user("lee").count_threads() == 4


@everywhere
def test_an_item_that_was_answered_elsewhere_is_a_conflict(desk, start, outside, world):
    thread = start(desk, "twice")
    graph, config = outside("twice", thread.id)
    graph.invoke(Command(resume="theirs"), config)

    with pytest.raises(Conflict, match="no longer asked"):
        desk.decide(thread.items[0].id, "reply", "ours", by="lee")
    assert [item.title for item in desk.thread(thread.id).items] == ["second"]


@pytest.mark.parametrize("name", ["twice", "nested", "hidden", "edit_loop", "chain"])
@everywhere
def test_a_stored_answer_to_a_question_that_has_changed_runs_nothing(
    open_desk, start, outside, world, name
):
    with open_desk() as desk:
        thread = start(desk, name)
    decision = open_desk(workers=0).decide(thread.items[0].id, "reply", "ours", by="lee")
    graph, config = outside(name, thread.id)
    graph.invoke(Command(resume="theirs"), config)
    before = world.effects()

    desk = open_desk()
    desk.wait(thread.id)

    assert world.effects() == before
    last = desk.history(thread.id)[-1]
    assert (last.kind, last.decision_id, last.by) == ("stale", decision.id, "lee")


@both_databases
def test_a_question_that_its_sibling_rewords_is_another_item(open_desk, start, world):
    prices = iter([40, 4000, 4000])

    def quote(state):
        price = next(prices)
        world.do("paid", price, interrupt({"question": "Pay?", "price": price}))

    graph = flows.line(left=flows.asking("left")).add_node(quote).add_edge("__start__", "quote")
    with open_desk({"g": graph}) as desk:
        thread = start(desk, "g")
    clerk = open_desk({"g": graph}, workers=0)
    for item in sorted(thread.items, key=lambda item: item.node):
        clerk.decide(item.id, "reply", "yes", by="lee")

    (item,) = open_desk({"g": graph}).wait(thread.id).items

    assert (item.data["price"], world.effects("paid")) == (4000, [])


@both_databases
def test_a_machine_whose_clock_is_behind_runs_nothing_until_it_has_caught_up(
    open_desk, start, world, monkeypatch
):
    with open_desk() as desk:
        thread = start(desk, "payment")
    with monkeypatch.context() as behind:
        behind.setattr(ids, "time", SimpleNamespace(time_ns=lambda: time.time_ns() - 60 * 10**9))
        behind.setattr(ids, "_last_v6_timestamp", None)
        desk = open_desk()
        desk.decide(thread.items[0].id, "approve", by="lee")
        with pytest.raises(TimeoutError):
            desk.wait(thread.id, 0.5)
        assert world.effects() == []
    assert (desk.wait(thread.id).status, world.effects()) == ("done", [("pay", 40)])
