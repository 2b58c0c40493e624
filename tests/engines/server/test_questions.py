"""On a server, an answer reaches only the question that was shown, as far as its API can tell."""

import pytest

from signoff import Conflict, InvalidAnswer
from tests.support.dev_server import answers_sent
from tests.support.server_graphs import deploy

pytestmark = pytest.mark.parametrize("side", ["server"])

VOLATILE = {"graphs": {name: {"volatile": ["request_id"]} for name in ("priced", "fanned")}}


def answer(desk, item, value="yes", **options):
    decision = desk.decide(item.id, "reply", value, by="lee", **options)
    return desk.wait(item.thread_id), desk.as_user("lee").receipt(decision.id).decision


def answer_together(open_desk, items, *graphs):
    with open_desk(workers=0) as clerk:
        ids = [clerk.decide(item.id, "reply", "yes", by="lee").id for item in items]
    desk = open_desk(*graphs)
    thread = desk.wait(items[0].thread_id)
    return desk, thread, [desk.as_user("lee").receipt(id).decision for id in ids]


def by_name(thread):
    return sorted(thread.items, key=lambda item: item.data["for"])


@pytest.mark.parametrize("graph", ["priced", "priced_inside", "priced_unseen"])
def test_a_changed_question_waits_again_with_its_differences(desk, start, world, graph):
    (shown,) = start(desk, graph).items
    deploy(world, a={"price": 101})

    thread, decision = answer(desk, shown)

    (anew,) = thread.items
    assert (decision.state, world.effects(), anew.question_id) == ("stale", [], shown.question_id)
    assert [(d["name"], d["was"], d["now"]) for d in anew.changed] == [("price", 100, 101)]
    assert (answer(desk, anew)[1].state, world.effects("a")) == ("done", [("a", 101)])


def test_a_fresh_id_is_a_difference_until_the_reviewer_allows_it(desk, start, world):
    deploy(world, a={"has_id": True, "has_time": True})
    thread, decision = answer(desk, start(desk, "priced").items[0])
    assert (decision.state, world.effects()) == ("stale", [])
    assert [each["name"] for each in thread.items[0].changed] == ["request_id"]
    assert answer(desk, thread.items[0], allow=["request_id"])[0].status == "done"


def test_volatile_fields_and_times_leave_open_cards_and_stored_decisions_good(
    open_desk, start, world
):
    deploy(world, a={"has_id": True}, b={"has_id": True}, c={"has_time": True})
    desk = open_desk(config=VOLATILE)
    a, b, c = by_name(start(desk, "fanned"))
    desk.decide(b.id, "reply", "yes", by="lee", delay=2)

    thread, _ = answer(desk, a)

    assert ([item.id for item in thread.items], len(world.effects())) == ([c.id], 2)
    assert answer(desk, c)[0].status == "done"
    assert sorted(world.effects()) == [("a", 100), ("b", 100), ("c", 100), ("send",)]


@pytest.mark.parametrize("price", [100, 101])
def test_a_lost_response_to_the_check_changes_nothing(open_desk, start, proxy, sdk, world, price):
    deploy(world, a={"has_id": True})
    desk = open_desk(proxy.url, config=VOLATILE)
    (item,) = start(desk, "priced").items
    deploy(world, a={"has_id": True, "price": price})
    proxy.after_check = lambda: None

    thread, decision = answer(desk, item)

    assert proxy.after_check is None
    if price == 100:
        assert (decision.state, len(answers_sent(sdk, thread))) == ("done", 1)
    else:
        assert (decision.state, world.effects()) == ("stale", [])
        assert "price" in [each["name"] for each in thread.items[0].changed]


def test_a_retry_after_the_check_failed_compares_again(open_desk, start, world):
    deploy(world, a={"has_id": True})
    desk = open_desk(config=VOLATILE)
    (item,) = start(desk, "priced").items
    deploy(world, a={"is_down": True})
    assert "no prices" in answer(desk, item)[0].error
    deploy(world, a={"has_id": True})
    desk.retry(item.thread_id, by="lee")
    assert (desk.wait(item.thread_id).status, world.effects("a")) == ("done", [("a", 100)])


@pytest.mark.parametrize("graph", ["priced", "priced_inside"])
def test_a_retry_gives_a_kept_answer_to_no_changed_question(desk, start, world, graph):
    (item,) = start(desk, graph).items
    world.break_("a")
    answer(desk, item)
    desk.retry(item.thread_id, by="lee")
    assert (desk.wait(item.thread_id).status, world.effects()) == ("failed", [("a", 100)] * 2)
    world.mend("a")
    deploy(world, a={"price": 101})

    desk.retry(item.thread_id, by="lee")

    (anew,) = desk.wait(item.thread_id).items
    assert ([each["now"] for each in anew.changed], len(world.effects())) == ([101], 2)


@pytest.mark.parametrize(
    ("graph", "is_lost"), [("priced", False), ("priced", True), ("priced_last", True)]
)
def test_a_node_that_no_longer_asks_fails_its_thread_and_nothing_after_it_runs(
    open_desk, start, proxy, world, graph, is_lost
):
    desk = open_desk(proxy.url)
    (item,) = start(desk, graph).items
    deploy(world, a={"asks": False})
    proxy.after_check = (lambda: None) if is_lost else None

    thread, decision = answer(desk, item, "no")

    assert (thread.status, decision.state, world.effects()) == ("failed", "failed", [])
    assert thread.error.startswith("A step ended without asking its question again")
    assert thread.values["answers"] == []
    with pytest.raises(Conflict, match="without asking"):
        desk.retry(thread.id, by="lee")
    desk.reopen(thread.id, by="lee")
    assert (desk.wait(thread.id).status, world.effects()) == ("failed", [])
    deploy(world)
    desk.reopen(thread.id, by="lee")
    assert answer(desk, desk.wait(thread.id).items[0])[0].values["answers"] == ["yes"]


@pytest.mark.parametrize("graph", ["priced_inside", "priced_unseen"])
def test_if_it_is_in_a_subgraph_the_failure_says_that_the_rest_of_that_ran(
    desk, start, world, graph
):
    (item,) = start(desk, graph).items
    deploy(world, a={"asks": False})
    thread, _ = answer(desk, item, "no")
    assert ("keep the rest of it" in thread.error, world.effects("log")) == (True, [])
    deploy(world)
    desk.reopen(thread.id, by="lee")
    assert [each.data for each in desk.wait(thread.id).items] == [item.data]


def test_the_check_repeats_nothing_that_an_earlier_answer_let_happen(desk, start, world):
    thread, _ = answer(desk, start(desk, "twice").items[0])
    assert thread.items[0].repeats
    assert answer(desk, thread.items[0])[0].status == "done"
    assert len(world.effects("first")) == 2  # As often as LangGraph itself runs it.


@pytest.mark.parametrize("graph", ["thrice", "thrice_inside"])
def test_an_old_answer_without_an_id_answers_no_later_question(desk, start, sdk, world, graph):
    thread = start(desk, graph)
    sdk.runs.wait(thread.id, graph, command={"resume": "old"}, context={"world": str(world.folder)})

    thread, _ = answer(desk, desk.thread(thread.id).items[0], "ours")

    assert [item.title for item in thread.items] == ["third"]
    assert (world.effects("second"), world.effects("third")) == ([("second", "ours")], [])


def test_nor_does_a_retry_let_it_through(desk, start, sdk, world):
    thread, context = start(desk, "thrice"), {"world": str(world.folder)}
    world.break_("first")
    sdk.runs.wait(
        thread.id, "thrice", command={"resume": "old"}, context=context, raise_error=False
    )
    world.mend("first")
    desk.retry(thread.id, by="lee")
    assert [item.title for item in desk.wait(thread.id).items] == ["second"]


@pytest.mark.parametrize("is_lost", [False, True])
def test_answers_that_are_due_together_go_in_one_run_each_with_its_own_outcome(
    open_desk, start, proxy, sdk, world, is_lost
):
    with open_desk() as desk:
        items = by_name(start(desk, "fanned"))
    assert [item.question_id for item in items] == ["/review#0", "/review#1", "/review#2"]
    deploy(world, a={"price": 101})
    proxy.after_run = (lambda: None) if is_lost else None

    _, thread, decisions = answer_together(open_desk, items, proxy.url)

    assert [decision.state for decision in decisions] == ["stale", "done", "done"]
    assert sorted(world.effects()) == [("b", 100), ("c", 100)]
    (run,) = answers_sent(sdk, thread)
    assert run["metadata"]["signoff_decisions"] == [d.for_graph() for d in decisions[1:]]


def test_one_of_them_that_fails_is_retried_without_the_others(open_desk, start, world):
    with open_desk() as desk:
        items = by_name(start(desk, "fanned"))
    world.break_("c")
    desk, thread, decisions = answer_together(open_desk, items)
    assert (thread.error, decisions[2].state) == ("RuntimeError: c is down", "failed")
    # One that was still running when it failed is cut off with it.
    done = [item.data["for"] for item, d in zip(items, decisions, strict=True) if d.state == "done"]

    world.mend("c")
    desk.retry(thread.id, by="lee")

    assert desk.wait(thread.id).values["answers"] == ["yes"] * 3
    assert [len(world.effects(name)) for name in done] == [1] * len(done)


def test_a_question_keeps_its_id_through_the_rounds_of_a_subgraph(desk, start, sdk):
    (first,) = start(desk, "revised_inside").items
    thread, decision = answer(desk, first)
    assert (thread.items[0].question_id, first.question_id) == ("/inner/review", "/inner/review")
    assert answers_sent(sdk, thread)[0]["metadata"]["signoff_decision"] == decision.for_graph()


@pytest.mark.parametrize(("kind", "paid"), [("decimal", "Decimal('12.50')"), ("big", 2**63 + 1)])
def test_an_accepted_call_runs_with_its_exact_values(desk, start, sdk, world, kind, paid):
    (item,) = start(desk, "exact", {"phase": kind}).items
    if kind == "decimal":
        assert item.data == {"amount": "12.50"}
        with pytest.raises(InvalidAnswer):
            desk.decide(item.id, "edit", {"amount": "13"}, by="lee")
    desk.wait(desk.decide(item.id, "approve", by="lee").thread_id)
    assert world.effects() == [("pay", str(paid))]


def test_what_was_cut_from_view_can_only_be_cancelled(desk, start, world):
    (item,) = start(desk, "exact", {"phase": "huge"}).items
    with pytest.raises(InvalidAnswer, match="too large"):
        desk.decide(item.id, "approve", by="lee")
    assert desk.wait(desk.decide(item.id, "cancel", by="lee").thread_id).status == "done"
    assert world.effects() == []


@pytest.mark.parametrize("graph", ["asks_at_a_join", "stops_at_a_join"])
def test_a_pause_that_the_server_does_not_list_is_not_taken_for_the_end(desk, start, sdk, graph):
    thread = start(desk, graph)
    assert (thread.status, "not at which step" in thread.error) == ("failed", True)
    desk.retry(thread.id, by="lee")
    assert desk.wait(thread.id).status == "failed"
    desk.end(thread.id, by="lee")
    assert desk.wait(thread.id).status == "cancelled"
    on_server = sdk.threads.get(thread.id)
    assert (on_server["status"], on_server["values"]["answers"]) == ("idle", [])
