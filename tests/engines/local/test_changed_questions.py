"""A node runs again to get its answer, and may then ask something else, or nothing."""

import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from langgraph.config import get_config
from langgraph.types import Command, RetryPolicy, interrupt
from pydantic import BaseModel

from signoff import Conflict, InvalidAnswer
from signoff.engines.local.guard import self_test
from signoff.kit import review
from signoff.langgraph_support import langgraph_private
from signoff.storage.graphs import forget_revisions
from tests.support import flows
from tests.support.placing import PLACES, in_chain, under_policies
from tests.support.sides import both_databases
from tests.support.versions import HAS_RESPONSE_SCHEMA

ALL = dict.fromkeys(["allow_accept", "allow_edit", "allow_respond", "allow_ignore"], True)
CONFIGS = [{"action_name": "pay", "allowed_decisions": ["approve"]}]
FORMATS = {
    "plain": (lambda data: interrupt(data), ("reply", True)),
    "typed": (lambda data: interrupt(data, response_schema=bool), ("reply", True)),
    "choice": (lambda data: interrupt({"options": ["approve"], "data": data}), ("approve",)),
    "kit": (review, ("approve",)),
    "inbox": (
        lambda data: interrupt(
            [{"action_request": {"action": "pay", "args": data}, "config": ALL}]
        ),
        ("approve",),
    ),
    "batched": (
        lambda data: interrupt(
            {"action_requests": [{"name": "pay", "args": data}], "review_configs": CONFIGS}
        ),
        ("approve",),
    ),
    "per_call": (
        lambda data: interrupt({"type": "tool_approval", "name": "pay", "args": data}),
        ("approve",),
    ),
}
if not HAS_RESPONSE_SCHEMA:
    del FORMATS["typed"]
every_place = pytest.mark.parametrize("place", PLACES)


class Shop:
    """Asks about whatever `proposal` gives at that moment, and notes what it then did."""

    def __init__(self, proposal, ask=interrupt):
        self.proposal, self.ask, self.did = proposal, ask, []

    def node(self):
        data = self.proposal()
        if data is not None:
            self.ask(data)
        self.did.append(data)

    def after(self):
        self.did.append("after")


@pytest.fixture
def run(open_desk, start):
    def run(shop, place=in_chain, **config):
        desk = open_desk({"g": place(shop.node, shop.after)}, config={"graphs": {"g": config}})
        return desk, start(desk, "g").items[0]

    return run


def settle(desk, item, *answer, **options):
    decision = desk.decide(item.id, *answer or ("reply", True), by="lee", **options)
    return desk.wait(item.thread_id), desk.as_user("lee").decision(decision.id)


@pytest.mark.parametrize(
    ("place", "format"),
    [*((place, "plain") for place in PLACES), *((in_chain, name) for name in [*FORMATS][1:])],
)
def test_the_answer_is_withheld_and_the_new_question_waits_with_its_differences(run, place, format):
    price, (ask, answer) = {"price": 100, "to": "Acme"}, FORMATS[format]
    desk, shown = run(shop := Shop(price.copy, ask), place)
    price["price"] = 101

    thread, decision = settle(desk, shown, *answer)

    assert (thread.status, decision.state, shop.did) == ("waiting", "stale", [])
    (again,) = thread.items
    assert [(d["name"], d["was"], d["now"]) for d in again.changed] == [("price", 100, 101)]
    assert (again.question_id, again.repeats) == (shown.question_id, False)
    assert settle(desk, again, *answer)[0].status == "done"
    assert shop.did == [price, "after"]


@both_databases
def test_the_differences_outlast_a_new_index(run):
    desk, shown = run(Shop(lambda: {"id": uuid4().hex}))
    (again,) = settle(desk, shown)[0].items
    forget_revisions(desk.core.database, "g")
    assert desk.thread(shown.thread_id).items == [again]


@pytest.mark.parametrize("format", FORMATS)
def test_a_volatile_field_may_differ_and_no_other(run, format):
    customer, (ask, answer) = {"id": 1}, FORMATS[format]
    shop = Shop(lambda: {"id": uuid4().hex, "customer": dict(customer)}, ask)
    desk, shown = run(shop, volatile=["id"])
    customer["id"] = 2
    (again,) = settle(desk, shown, *answer)[0].items
    assert (shop.did, [each["name"] for each in again.changed]) == ([], ["customer.id"])
    assert settle(desk, again, *answer)[0].status == "done"


def test_a_reviewer_can_allow_only_a_field_that_has_differed(run):
    desk, shown = run(shop := Shop(lambda: {"id": uuid4().hex, "price": 5}))
    with pytest.raises(InvalidAnswer, match="has differed"):
        settle(desk, shown, allow=["id"])
    (again,) = settle(desk, shown)[0].items
    with pytest.raises(InvalidAnswer, match="not 'price'"):
        settle(desk, again, allow=["price"])
    thread, decision = settle(desk, again, allow=["id"])
    assert (thread.status, decision.allowed, len(shop.did)) == ("done", ["id"], 2)


def test_another_tool_is_never_allowed_on_a_card_of_the_kit(run):
    names = iter(["read", "delete"])
    shop = Shop(lambda: {"signoff": 1, "tool_name": next(names), "data": {"name": "a"}})
    desk, shown = run(shop, volatile=["tool_name"])
    (again,) = settle(desk, shown, "approve")[0].items
    assert (shop.did, again.allowable) == ([], [])


def test_another_tool_is_never_allowed(run):
    names = iter(["read", "delete"])
    shop = Shop(lambda: {"type": "tool_approval", "name": next(names), "args": {"name": "a"}})
    desk, shown = run(shop, volatile=["name"])
    (again,) = settle(desk, shown, "approve")[0].items
    assert (shop.did, again.changed[0]["can_allow"]) == ([], False)


def later(**span):
    return datetime.now(UTC) + timedelta(**span)


@pytest.mark.parametrize(
    ("value", "passes"),
    [
        (later, True),
        (lambda: datetime.now().isoformat(), True),  # noqa: DTZ005
        (lambda: f"Asked at {later():%Y-%m-%d %H:%M:%S.%f}. Go on?", True),
        (time.time, True),
        (time.time_ns, True),
        (lambda: later(minutes=5), False),
        (lambda: time.time() - 3600, False),
        (lambda: f"{uuid4()} at {later().isoformat()}", False),
    ],
)
def test_only_the_moment_of_the_run_is_no_difference(run, value, passes):
    desk, shown = run(Shop(lambda: {"at": value()}))
    assert settle(desk, shown)[0].status == ("done" if passes else "waiting")


def test_true_is_not_one(run):
    values = iter([1, True])
    desk, shown = run(Shop(lambda: {"times": next(values)}))
    assert settle(desk, shown)[1].state == "stale"


class Quote(BaseModel):
    price: int
    tags: frozenset[str] = frozenset("abc")


def test_what_a_checkpoint_gives_back_otherwise_is_no_difference(run):
    desk, shown = run(Shop(lambda: {"quote": Quote(price=1), "pair": (1, 2), 3: float("nan")}))
    assert settle(desk, shown)[0].status == "done"


def test_the_kit_may_reword_its_card_while_a_thread_waits(run):
    titles = iter(["Old", "New"])
    desk, shown = run(Shop(lambda: {"price": 1}, lambda data: review(data, title=next(titles))))
    assert settle(desk, shown, "approve")[0].status == "done"


@every_place
def test_a_node_that_no_longer_asks_fails_and_nothing_after_it_runs(run, place):
    desk, shown = run(shop := Shop(lambda: "Pay?"), place)
    shop.proposal = lambda: None

    thread, decision = settle(desk, shown)

    assert (thread.status, decision.state, shop.did) == ("failed", "failed", [None])
    assert "without asking" in thread.error
    position = desk.as_user("lee").remedies(thread.id)
    assert (position.retry_runs, bool(position.reopen_runs), position.can_end) == (None, True, True)
    with pytest.raises(Conflict, match="without asking"):
        desk.retry(thread.id, by="kim")
    desk.reopen(thread.id, by="kim")
    assert (desk.wait(thread.id).status, "after" in shop.did) == ("failed", False)

    shop.proposal = lambda: "Pay?"
    desk.reopen(thread.id, by="kim")
    assert settle(desk, desk.wait(thread.id).items[0])[0].status == "done"
    assert shop.did[-2:] == ["Pay?", "after"]


def test_a_node_that_no_longer_reaches_its_subgraph_stores_nothing(open_desk, start):
    box = {"inner": flows.line(review=lambda state: {"answers": [interrupt("Go?")]}).compile()}
    graph = flows.line(
        outer=lambda state: [*box.values()][-1].invoke({}) if box else {"answers": ["unasked"]}
    )
    desk = open_desk({"g": graph})
    (shown,) = start(desk, "g").items
    box.clear()
    thread, _ = settle(desk, shown)
    assert (thread.status, thread.values["answers"]) == ("failed", [])


@every_place
def test_an_earlier_answer_of_the_node_is_taken_back_if_its_question_changes(run, place):
    first, got = {"price": 100}, []

    def ask_thrice(data):
        got.extend((each, interrupt(each)) for each in (data, "Second?", "Third?"))

    desk, shown = run(Shop(first.copy, ask_thrice), place)
    (second,) = settle(desk, shown, "reply", "for 100")[0].items
    (third,) = settle(desk, second, "reply", "2")[0].items
    first["price"], got[:] = 101, []

    thread, decision = settle(desk, third, "reply", "3")

    assert (decision.state, got, thread.items[0].data) == ("stale", [], {"price": 101})
    assert thread.items[0].changed[0]["was"] == 100
    for answer in ("for 101", "two", "three"):
        thread, _ = settle(desk, thread.items[0], "reply", answer)
    assert got[-3:] == [({"price": 101}, "for 101"), ("Second?", "two"), ("Third?", "three")]


@pytest.mark.parametrize("place", [place for place in PLACES if place is not under_policies])
def test_retry_gives_the_kept_answer_to_no_other_question(run, place):
    price, paid = {"price": 100}, []

    def ask_and_fail(data):
        interrupt(data)
        paid.append(data["price"])
        raise ConnectionError

    desk, shown = run(Shop(price.copy, ask_and_fail), place)
    assert settle(desk, shown)[0].status == "failed"
    price["price"] = 101
    desk.retry(shown.thread_id, by="kim")
    thread = desk.wait(shown.thread_id)
    assert (thread.status, thread.items[0].data, paid) == ("waiting", {"price": 101}, [100])


def test_a_retry_policy_gives_the_answer_to_no_other_question(open_desk, start):
    prices, paid = iter([100, 100, 101]), []

    def pay(state):
        interrupt(price := next(prices))
        paid.append(price)
        raise ConnectionError

    graph = flows.StateGraph(flows.State).add_edge("__start__", "pay")
    graph.add_node(pay, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    desk = open_desk({"g": graph})
    thread, decision = settle(desk, start(desk, "g").items[0])
    assert (paid, thread.items[0].data) == ([100], 101)
    assert "An earlier try" in decision.outcome


@both_databases
@pytest.mark.parametrize("name", ["twice", "nested"])
def test_an_old_answer_without_an_id_answers_no_later_question(desk, outside, name):
    graph, config = outside(name, "theirs")
    graph.invoke({}, config)
    desk.refresh()
    # As their program leaves it, if it dies once it has stored its answer.
    head = graph.get_state(config).config
    graph.checkpointer.put_writes(head, [("__resume__", "theirs")], langgraph_private.NULL_TASK)

    thread, _ = settle(desk, desk.thread("theirs").items[0], "reply", "ours")

    assert [item.data for item in thread.items] == [{"question": "second"}]


def test_retry_gives_their_old_answer_to_no_later_question(desk, outside, world):
    graph, config = outside("twice", "theirs")
    graph.invoke({}, config)
    world.break_("first")
    with pytest.raises(RuntimeError):
        graph.invoke(Command(resume="theirs"), config)
    world.mend("first")
    desk.retry("theirs", by="lee")
    assert [item.data for item in desk.wait("theirs").items] == [{"question": "second"}]


@every_place
def test_the_graph_is_told_who_decided_and_each_answer_keeps_its_key(run, place):
    told = []

    def ask_twice(data):
        for question in ("First?", "Second?"):
            interrupt(question)
            told.append(get_config()["configurable"]["signoff_decision"])

    shop = Shop(lambda: "", ask_twice)
    shop.after = lambda: told.append(get_config()["configurable"]["signoff_decision"])
    desk, shown = run(shop, place)
    thread, first = settle(desk, shown)
    _, second = settle(desk, thread.items[0])

    assert [each["id"] for each in told] == [first.id, first.id, second.id, second.id]
    assert told[0] == {"id": first.id, "by": ["lee"], "verified": False, "rule": None}


def test_the_kits_verdict_names_its_decision(run):
    verdicts = []
    desk, shown = run(Shop(lambda: {"price": 1}, lambda data: verdicts.append(review(data))))
    _, decision = settle(desk, shown, "approve")
    assert [each.signoff_decision["id"] for each in verdicts] == [decision.id]


def test_nothing_is_resumed_under_a_langgraph_that_the_guard_does_not_fit(run, monkeypatch):
    desk, shown = run(shop := Shop(lambda: "Pay?"))
    assert self_test.fault() is None
    with monkeypatch.context() as patched:
        patched.setattr("langgraph.pregel._algo.LazyAtomicCounter.__call__", lambda _: 0)
        patched.setattr(self_test, "fault", self_test.fault.__wrapped__)
        thread, _ = settle(desk, shown)
    assert (thread.status, shop.did) == ("failed", [])
    assert "cannot compare questions" in thread.error
    desk.retry(thread.id, by="kim")
    assert desk.wait(thread.id).status == "done"
