"""Parallel questions: each is its own, and answers that are due together go in one run."""

import threading
from collections import Counter
from uuid import uuid4

import pytest
from langgraph.config import get_config
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt
from pydantic import BaseModel, field_validator

from signoff.domain.reviews import result, reviews
from signoff.kit import review
from tests.support import flows
from tests.support.sides import both_databases
from tests.support.versions import needs_response_schema
from tests.support.waiting import until


def fan_out(node, count=3, after=lambda state: None, inside=False):
    graph = StateGraph(flows.State).add_node("after", after).add_edge("one", "after")
    box = [flows.line(ask=node).compile()]
    graph.add_node("one", (lambda s: {"answers": box[0].invoke(s)["answers"]}) if inside else node)
    sends = [Send("one", {"amount": n}) for n in range(count)]
    return {"g": graph.add_conditional_edges(START, lambda state: sends, ["one"])}


@pytest.fixture
def decide_all(open_desk, start):
    """Stores an answer to each question before any worker runs. Gives them as they ended."""

    def decide_all(graphs, answer=lambda item: item.data["n"] * 10, meanwhile=lambda: None):
        with open_desk(graphs) as desk:
            thread = start(desk, "g")
        with open_desk(graphs, workers=0) as clerk:
            items = sorted(thread.items, key=lambda item: item.data["n"])
            ids = [clerk.decide(item.id, "reply", answer(item), by="lee").id for item in items]
        meanwhile()
        desk = open_desk(graphs)
        return desk, desk.wait(thread.id), [*map(desk.as_user("lee").decision, ids)]

    return decide_all


@both_databases
@pytest.mark.parametrize("inside", [False, True])
def test_they_run_once_and_each_task_sees_its_own_decision(decide_all, inside):
    runs, told = Counter(), {}

    def ask(state):
        runs[n := state["amount"]] += 1
        told[n] = get_config()["configurable"].get("signoff_decision")
        return {"answers": [[n, interrupt({"n": n})]]}

    def after(state):
        told["after"] = get_config()["configurable"]

    desk, thread, decisions = decide_all(fan_out(ask, 3, after, inside))

    assert (sorted(thread.values["answers"]), runs) == (
        [[0, 0], [1, 10], [2, 20]],
        dict.fromkeys(range(3), 2),
    )
    assert [told[n]["id"] for n in range(3)] == [each.id for each in decisions]
    assert [each["id"] for each in told["after"]["signoff_decisions"]] == [d.id for d in decisions]
    assert "signoff_decision" not in told["after"]
    assert {each.outcome for each in decisions} == {"Finished."}
    assert desk.as_user("lee").receipt(decisions[-1].id).ran[-1] == "after"


class Even(BaseModel):
    number: int

    @field_validator("number")
    @classmethod
    def _is_even(cls, number):
        if number % 2:
            raise ValueError("it is odd")
        return number


@needs_response_schema
def test_each_answer_has_its_own_outcome(decide_all):
    trouble, done = {}, []

    def ask(state):
        n = state["amount"]
        asked = {"n": n, "price": trouble.get("price", 1) if n == 1 else 1}
        interrupt(asked, response_schema=Even if n == 2 else None)
        done.append(n)

    desk, thread, decisions = decide_all(
        fan_out(ask), lambda item: {"number": 1}, lambda: trouble.update(price=2)
    )

    assert ([each.state for each in decisions], done) == (["done", "stale", "refused"], [0])
    assert (thread.status, sorted(item.data["n"] for item in desk.waiting())) == ("waiting", [1, 2])


@both_databases
def test_a_failure_is_only_its_own_answers_and_retry_repeats_no_other(decide_all):
    broken, done, everyone = {1}, [], threading.Barrier(3)

    def ask(state):
        interrupt({"n": (n := state["amount"])})
        if broken:
            everyone.wait(30)
        if n in broken:
            raise ConnectionError("down")
        done.append(n)

    desk, thread, decisions = decide_all(fan_out(ask))

    assert (thread.status, [each.state for each in decisions]) == (
        "failed",
        ["done", "failed", "done"],
    )
    broken.clear()
    desk.retry(thread.id, by="kim")
    assert (desk.wait(thread.id).status, sorted(done)) == ("done", [0, 1, 2])


@pytest.mark.parametrize("inside", [False, True])
def test_a_sibling_that_gets_no_answer_does_not_run_and_keeps_its_item(open_desk, start, inside):
    runs = Counter()

    def ask(state):
        runs[state["amount"]] += 1
        interrupt({"n": state["amount"], "id": uuid4().hex})

    desk = open_desk(fan_out(ask, inside=inside), config={"graphs": {"g": {"volatile": ["id"]}}})
    thread = start(desk, "g")
    for item in thread.items:
        desk.wait(desk.decide(item.id, "reply", True, by="lee").thread_id)
    assert (desk.thread(thread.id).status, runs) == ("done", dict.fromkeys(range(3), 2))


def test_a_stop_fails_only_the_answers_whose_tasks_had_not_finished(open_desk, start):
    released, done = threading.Event(), []

    def ask(state):
        interrupt({"n": (n := state["amount"])})
        if n == 1:
            released.wait(60)
        done.append(n)
        return {"answers": [n]}

    with open_desk(graphs := fan_out(ask, 2)) as desk:
        thread = start(desk, "g")
    with open_desk(graphs, workers=0) as clerk:
        items = sorted(thread.items, key=lambda item: item.data["n"])
        ids = [clerk.decide(item.id, "reply", True, by="lee").id for item in items]
    desk = open_desk(graphs)
    user = desk.as_user("kim")
    until(lambda: desk.thread(thread.id).values["answers"] == [0])

    desk.stop(thread.id, by="kim")

    assert [user.decision(id).state for id in ids] == ["done", "failed"]
    released.set()
    until(lambda: user.remedies(thread.id).retry_runs)
    assert user.remedies(thread.id).never_begun == []
    desk.retry(thread.id, by="kim")
    assert (desk.wait(thread.id).status, done) == ("done", [0, 1, 1])
    assert [e.decision_id for e in desk.history(thread.id) if e.kind == "repeated"] == ids[1:]


def test_an_answer_whose_step_ends_during_a_stop_is_not_called_stale(open_desk, start, monkeypatch):
    slow, last, entered = threading.Event(), threading.Event(), threading.Event()

    def ask(state):
        interrupt({"n": (n := state["amount"])})
        if n == 1:
            slow.wait(60)
        return {"answers": [n]}

    def after(state):
        entered.set()
        last.wait(60)
        return {"answers": ["after"]}

    graphs = fan_out(ask, 2, after)
    with open_desk(graphs) as desk:
        thread = start(desk, "g")
    with open_desk(graphs, workers=0) as clerk:
        items = sorted(thread.items, key=lambda item: item.data["n"])
        ids = [clerk.decide(item.id, "reply", True, by="lee").id for item in items]
    desk = open_desk(graphs)
    user, stop = desk.as_user("kim"), desk.core.stopping.stop
    until(lambda: desk.thread(thread.id).values["answers"] == [0])

    def stop_late(*args):
        slow.set()
        assert entered.wait(60)
        return stop(*args)

    monkeypatch.setattr(desk.core.stopping, "stop", stop_late)
    desk.stop(thread.id, by="kim")
    last.set()
    until(lambda: user.remedies(thread.id).retry_runs)
    desk.retry(thread.id, by="kim")

    assert desk.wait(thread.id).values["answers"] == [0, 1, "after"]
    assert [user.decision(id).state for id in ids] == ["done", "done"]


def reviewing(state):
    review({"n": state["amount"], "memo": "a"})


def as_tasks():
    one = task(reviewing)

    @entrypoint()
    def flow(input):
        for each in [one({"amount": n}) for n in range(2)]:
            each.result()

    return {"g": flow}


def test_parallel_tasks_of_one_node_share_no_draft_and_no_verdict(open_desk, start):
    desk = open_desk(fan_out(reviewing, 2))
    first, second = sorted(start(desk, "g").items, key=lambda item: item.data["n"])
    user = desk.as_user("lee")
    user.save_draft(first, {"boxes": {"0": "mine"}})
    assert user.draft(second) is None

    thread = desk.wait(desk.decide(first.id, "edit", {"memo": "b"}, by="kim").thread_id)
    (revised,) = (item for item in thread.items if item.id != second.id)
    assert revised.question_id == first.question_id != second.question_id
    assert (user.draft(revised).item_id, user.draft(second)) == (first.id, None)

    desk.wait(desk.decide(second.id, "cancel", by="kim").thread_id)
    desk.wait(desk.decide(revised.id, "approve", by="kim").thread_id)
    found = reviews(desk.core.reports.decisions())
    assert [(each[0].item.data["n"], result(each)) for each in found] == [
        (1, "cancelled"),
        (0, "edited"),
    ]


def test_the_questions_of_two_calls_of_a_task_are_told_apart(open_desk, start):
    desk = open_desk(as_tasks())
    (first,) = start(desk, "g").items
    (revised,) = desk.wait(desk.decide(first.id, "edit", {"memo": "b"}, by="kim").thread_id).items
    (second,) = desk.wait(desk.decide(revised.id, "approve", by="kim").thread_id).items
    assert first.question_id == revised.question_id != second.question_id
    assert desk.wait(desk.decide(second.id, "approve", by="kim").thread_id).status == "done"
