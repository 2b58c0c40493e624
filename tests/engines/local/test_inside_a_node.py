"""What a node does around its question: caches, retries, subgraphs, and work side by side."""

import asyncio
import itertools
import threading
from typing import Annotated, TypedDict

import pytest
from langchain_core.runnables.config import ContextThreadPoolExecutor
from langgraph import channels
from langgraph.cache.memory import InMemoryCache
from langgraph.config import get_config
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import CachePolicy, RetryPolicy, interrupt
from pydantic import create_model

from tests.support import flows
from tests.support.flows import State, line
from tests.support.versions import (
    needs_cached_questions,
    needs_delta_channel,
    needs_response_schema,
)


def reply(desk, item, answer=True, by="lee"):
    return desk.wait(desk.decide(item.id, "reply", answer, by=by).thread_id)


@needs_cached_questions
def test_no_thread_gets_anothers_answer_from_a_cache(open_desk, start):
    graph = StateGraph(State).add_edge(START, "ask")
    graph.add_node(
        "ask", lambda state: {"answers": [interrupt("Pay?")]}, cache_policy=CachePolicy()
    )
    desk = open_desk({"g": graph.compile(cache=InMemoryCache())})
    first, second = start(desk, "g"), start(desk, "g")
    assert reply(desk, first.items[0], True).values["answers"] == [True]
    assert reply(desk, second.items[0], False).values["answers"] == [False]
    assert start(desk, "g").status == "waiting"


def test_a_retry_policy_resumes_the_subgraph_with_its_answer(open_desk, start):
    tries = []

    def pay(state):
        tries.append(interrupt("Pay?"))
        if len(tries) == 1:
            raise ConnectionError

    inner = line(pay=pay, mail=lambda state: {"answers": [interrupt("Mail?")]}).compile()
    policy = RetryPolicy(initial_interval=0, jitter=False)
    graph = StateGraph(State).add_node("inner", inner, retry_policy=policy).add_edge(START, "inner")
    desk = open_desk({"g": graph})
    thread = reply(desk, start(desk, "g").items[0], "yes")
    assert ([item.title for item in thread.items], tries) == (["Mail?"], ["yes", "yes"])
    assert reply(desk, thread.items[0], "no").values["answers"] == ["no"]


@pytest.mark.parametrize("is_shown", [True, False])
def test_a_subgraph_that_is_given_another_amount_than_it_showed_stops(open_desk, start, is_shown):
    quotes, paid = iter([100, 101, 101, 101]), []
    question = "Pay {amount}?" if is_shown else "Go on?"
    approval = line(ask=lambda state: {"answers": [interrupt(question.format(**state))]}).compile()

    def buy(state):
        approval.invoke({"amount": (amount := next(quotes))})
        paid.append(amount)

    desk = open_desk({"g": line(buy=buy)})
    thread = reply(desk, start(desk, "g").items[0])
    if is_shown:
        assert (thread.status, paid, "showed 100" in thread.error) == ("failed", [], True)
        desk.reopen(thread.id, by="kim")
        (item,) = desk.wait(thread.id).items
        assert item.title == "Pay 101?"
        thread = reply(desk, item)
    assert (thread.status, paid) == ("done", [101])


@pytest.mark.parametrize("first", ["kim", "eve"])
def test_a_finished_tasks_answer_does_not_move_to_another_payee(open_desk, start, first):
    payees, paid = ["kim", "lee"], []
    ask = task(name="ask")(lambda who: interrupt(f"Pay {who}?"))

    @entrypoint()
    def flow(input):
        paid.extend([who for who in [*payees] if ask(who).result()])

    desk = open_desk({"g": flow})
    thread = reply(desk, start(desk, "g").items[0], True)
    payees[0] = first
    thread = reply(desk, thread.items[0], False)
    assert (thread.status, paid) == (("done", ["kim"]) if first == "kim" else ("failed", []))


def test_tools_that_ask_in_any_order_in_one_node_each_get_their_own_answer(open_desk, start):
    orders, got = itertools.cycle([("a", "b", "c"), ("c", "a", "b"), ("b", "c", "a")]), set()

    def tools(state):
        order, turns = next(orders), {name: threading.Event() for name in "abc"}
        turns[order[0]].set()

        def tool(name):
            turns[name].wait(30)
            try:
                got.add((name, interrupt(name)))
            finally:
                turns[order[(order.index(name) + 1) % 3]].set()

        with ContextThreadPoolExecutor(3) as pool:
            [*pool.map(tool, "abc")]

    desk = open_desk({"g": line(tools=tools)})
    thread = start(desk, "g")
    for _ in range(3):
        thread = reply(desk, thread.items[0], f"for {thread.items[0].title}")
    assert (thread.status, got) == ("done", {(name, f"for {name}") for name in "abc"})


def test_subgraphs_that_a_node_gathers_each_act_once_and_within_their_job(open_desk, start):
    paid = []

    async def pay(state):
        interrupt(f"Pay {state['amount']}?")
        for _ in range(50):  # The unanswered ones have long asked again by then.
            await asyncio.sleep(0.001)
        paid.append(state["amount"])

    box = [line(pay=pay).compile()]

    async def all_three(state):
        await asyncio.gather(*(box[0].ainvoke({"amount": n}) for n in range(3)))

    desk = open_desk({"g": line(all_three=all_three)})
    thread, approved = start(desk, "g"), []
    while thread.items:
        approved.append(int(thread.items[0].title[4]))
        thread = reply(desk, thread.items[0])
        assert paid == approved
    assert (thread.status, sorted(paid)) == ("done", [0, 1, 2])


def test_an_async_nodes_error_lets_its_answered_sibling_finish(open_desk, start):
    paid, broken = [], [True]

    async def pay(state):
        interrupt("Pay?")
        paid.append(1)
        await asyncio.sleep(0.05)

    async def mail(state):
        interrupt("Mail?")
        while not paid:
            await asyncio.sleep(0)
        if broken:
            raise ConnectionError

    graphs = {"g": line(pay=pay).add_node(mail).add_edge(START, "mail")}
    with open_desk(graphs) as desk:
        thread = start(desk, "g")
    with open_desk(graphs, workers=0) as clerk:
        for item in thread.items:
            clerk.decide(item.id, "reply", True, by="lee")
    desk = open_desk(graphs)
    assert desk.wait(thread.id).status == "failed"
    broken.clear()
    desk.retry(thread.id, by="kim")
    assert (desk.wait(thread.id).status, paid) == ("done", [1])


def test_a_later_step_takes_no_one_of_several_parallel_answers_for_its_approval(open_desk, start):
    told = {}
    graph = line(left=flows.asking("left"), pay=lambda _: told.update(get_config()["configurable"]))
    graph.add_node("right", flows.asking("right")).add_edge(START, "right")
    desk = open_desk({"g": graph})
    for item, by in zip(start(desk, "g").items, ["alice", "bob"], strict=True):
        reply(desk, item, by=by)
    assert told["signoff_decision"] is None
    assert [each["by"] for each in told["signoff_decisions"]] == [["alice"], ["bob"]]


@needs_response_schema
def test_a_typed_answer_is_not_filled_with_a_default_that_nobody_saw(open_desk, start):
    fields = {"ok": (bool, ...)}

    def ask(state):
        return {"answers": [dict(interrupt("Go?", response_schema=create_model("A", **fields)))]}

    desk = open_desk({"g": line(ask=ask)})
    (item,) = start(desk, "g").items
    fields["late_fee"] = (int, 50)
    (again,) = reply(desk, item, {"ok": True}).items
    assert "late_fee" in again.answer_schema["properties"]
    assert reply(desk, again, {"ok": True, "late_fee": 0}).values["answers"][0]["late_fee"] == 0


@needs_delta_channel
@pytest.mark.parametrize("is_async", [False, True])
def test_parallel_writes_are_read_back_in_the_order_in_which_they_were_made(
    open_desk, start, is_async
):
    class Logged(TypedDict):
        log: Annotated[list, channels.DeltaChannel(lambda old, new: [*old, *itertools.chain(*new)])]

    async def end(state):
        pass

    graph = StateGraph(Logged).add_node("end", end if is_async else lambda state: None)
    for name in "abcdef":
        graph.add_node(name, lambda _, name=name: {"log": [name]})
        graph.add_edge(START, name).add_edge(name, "end")
    assert start(open_desk({"g": graph}), "g", {"log": []}).values["log"] == [*"abcdef"]
