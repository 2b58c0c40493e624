"""What only a LangGraph server asks of the desk. The tests marked `everywhere` run on one too."""

import asyncio
import logging
import os
import signal
from contextlib import closing

import pytest

from signoff import Conflict, Desk, InvalidAnswer, Unavailable
from signoff.engines.server import client as link
from signoff.mcp_server.handlers import Calls
from tests.support import children
from tests.support.dev_server import answers_sent
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize("side", ["server"])

KEY = "lsv2-a-very-secret-key"


def test_a_bundled_workflow_goes_through_every_action_and_saves_on_the_server(desk, sdk):
    text = "Learning Rust on Udemy for 6 weeks"
    kept, dropped = (desk.submit("upsert_trail", text, owner="kim", thread_id=n) for n in "ab")
    desk.decide(desk.wait(dropped.id).items[0].id, "cancel", by="lee")
    for answer in [("edit", {"platform": "edX"}), ("reply", "make it 8 weeks"), ("approve",)]:
        item = desk.wait(kept.id).items[0]
        decision = desk.decide(item.id, *answer, by="lee")

    assert (desk.wait("a").status, desk.wait("b").status) == ("done", "cancelled")
    assert (item.data["platform"], item.data["duration_weeks"]) == ("edX", 8)
    user = desk.as_user("lee")
    (story,) = (record.value for held in user.holdings("kim") for record in held.records)
    assert (user.owners(), story["trails"]) == (["kim"], [item.data])
    assert user.receipt(decision.id).ran == ["show", "parse_decision", "persist"]


@pytest.mark.parametrize("graph", ["batched", "per_call", "inbox"])
def test_tool_calls_go_through_every_action(desk, start, world, graph):
    answers = [("approve",), ("edit", {"amount": 45}), ("reply", "By hand"), ("cancel",)]
    for answer in answers:
        thread = start(desk, graph, {"messages": [("user", "Pay")]})
        desk.decide(thread.items[0].id, *answer, by="lee")
        assert [item.title for item in desk.wait(thread.id).items] == ["Mail"]
    assert world.effects() == [("pay", "Acme", 40, True), ("pay", "Acme", 45, True)]


def test_a_breakpoint_is_approved_or_cancelled_and_says_that_it_cannot_be_edited(
    desk, start, world
):
    for action, status in [("cancel", "cancelled"), ("approve", "done")]:
        (item,) = start(desk, "guarded_inside").items
        assert "cannot be changed" in item.description
        with pytest.raises(InvalidAnswer):
            desk.decide(item.id, "edit", {"amount": 1}, by="lee")
        assert desk.wait(desk.decide(item.id, action, by="lee").thread_id).status == status
    assert world.effects() == [("pay", 40)]


def test_its_own_threads_come_and_go_through_every_page_and_keep_their_context(
    open_desk, sdk, monkeypatch
):
    monkeypatch.setattr(link, "PAGE", 4)
    desk = open_desk()
    ids = [sdk.threads.create()["thread_id"] for _ in range(11)]
    for thread_id in ids:
        sdk.runs.create(thread_id, "contextual", input={}, context={"region": "us"})
    until(lambda: {item.thread_id for item in desk.waiting()} == set(ids))

    sdk.threads.delete(ids[0])
    sdk.runs.wait(ids[1], "contextual", command={"resume": "theirs"})
    desk.decide(desk.thread(ids[2]).items[0].id, "reply", "ours", by="lee")

    assert desk.wait(ids[2]).values["answers"][0]["region"] == "us"
    until(lambda: {item.thread_id for item in desk.waiting()} == set(ids[3:]))


def test_a_runs_own_breakpoints_are_kept(desk, sdk, world):
    thread_id, context = sdk.threads.create()["thread_id"], {"world": str(world.folder)}
    sdk.runs.wait(thread_id, "chain", input={}, context=context, interrupt_before=["draft", "send"])
    for answer in [("approve",), ("reply", "yes")]:
        desk.decide(desk.wait(thread_id).items[0].id, *answer, by="lee")
    assert [item.title for item in desk.wait(thread_id).items] == ["Run “Send”"]


def test_a_thread_that_the_server_cannot_read_fails_alone_and_can_be_ended(desk, start):
    thread = start(desk, "careless")
    desk.decide(thread.items[0].id, "reply", "not a list", by="lee")
    assert (desk.wait(thread.id).error[:9], desk.as_user("lee").trouble()) == ("TypeError", None)
    desk.end(thread.id, by="kim")
    assert desk.wait(thread.id).status == "cancelled"


def test_an_id_that_only_the_server_knows_starts_nothing(desk, sdk):
    thread_id = sdk.threads.create(graph_id="twice")["thread_id"]
    assert desk.submit("chain", {}, thread_id=thread_id).graph == "twice"


def test_a_lost_response_causes_no_second_answer(open_desk, start, proxy, sdk, world):
    desk = open_desk(proxy.url)
    thread = start(desk, "twice")
    proxy.after_run = lambda: None
    decision = desk.decide(thread.items[0].id, "reply", "one", by="lee")

    assert [item.title for item in desk.wait(thread.id).items] == ["second"]
    (run,) = answers_sent(sdk, thread)
    assert (run["metadata"]["decision_id"], proxy.after_run) == (decision.id, None)
    assert world.effects() == [("first", "one")]


@pytest.mark.parametrize("fails", [False, True])
def test_a_kill_between_sending_and_recording_causes_no_second_answer(
    processes, db, open_desk, start, proxy, sdk, world, fails
):
    with open_desk() as desk:
        thread = start(desk, "twice")
    with open_desk(workers=0) as clerk:
        clerk.decide(thread.items[0].id, "reply", "one", by="lee")
    if fails:
        world.break_("first")
    worker = processes.Process(target=children.work_on_server, args=(db, proxy.url, thread.id))
    proxy.after_run = lambda: os.kill(worker.pid, signal.SIGKILL)
    worker.start()
    worker.join(60)
    assert worker.exitcode == -signal.SIGKILL

    desk = open_desk()
    assert desk.wait(thread.id).status == ("failed" if fails else "waiting")
    assert desk.history(thread.id)[-1].kind == ("failed" if fails else "asked")
    assert (len(answers_sent(sdk, thread)), world.effects()) == (1, [("first", "one")])


def test_an_answer_waits_for_a_busy_thread_and_is_then_stale(open_desk, start, sdk, world):
    with open_desk() as desk:
        thread = start(desk, "twice")
    with open_desk(workers=0) as clerk:
        clerk.decide(thread.items[0].id, "reply", "ours", by="lee")
    context = {"world": str(world.folder)}
    sdk.runs.create(
        thread.id, "twice", command={"resume": "theirs"}, context=context, after_seconds=2
    )

    desk = open_desk()

    assert [item.title for item in desk.wait(thread.id).items] == ["second"]
    assert (desk.history(thread.id)[-1].kind, world.effects()) == ("stale", [("first", "theirs")])


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("down", "cannot be reached"),
        ("slow", "too slow"),
        (429, "fewer requests"),
        (403, "refuses the key"),
        (500, "out of order"),
    ],
)
def test_while_the_server_is_away_the_last_known_is_shown_and_decisions_wait(
    db, open_desk, start, proxy, world, monkeypatch, caplog, fault, said
):
    caplog.set_level(logging.DEBUG)
    with open_desk(proxy.url, server_key=KEY) as desk:
        thread = start(desk, "payment")
    monkeypatch.setattr(link, "ANSWER_SECONDS", 1.0 if fault == "slow" else 10.0)
    proxy.fault = fault

    desk = open_desk(proxy.url, server_key=KEY)
    user = desk.as_user("lee")
    assert said in user.trouble()
    assert (desk.waiting(), desk.thread(thread.id).values) == (thread.items, thread.values)
    with pytest.raises(Unavailable, match=said):
        user.owners()
    desk.undo(desk.decide(thread.items[0].id, "cancel", by="lee", delay=60).id, by="lee")
    user.decide(thread.items[0].id, "approve")
    proxy.fault = None

    assert (desk.wait(thread.id).status, world.effects()) == ("done", [("pay", 40)])
    assert set(proxy.keys) == {KEY}
    stored = b"".join(file.read_bytes() for file in db.parent.glob("signoff.db*") if file.is_file())
    assert KEY not in caplog.text
    assert KEY.encode() not in stored


@pytest.mark.parametrize(
    ("given", "api_key", "authorization"),
    [(f" {KEY} ", KEY, None), (f"bearer {KEY}", None, f"Bearer {KEY}")],
)
def test_a_key_goes_in_the_one_header_for_its_kind_and_is_never_shown(
    side, proxy, given, api_key, authorization
):
    with closing(link.Client(proxy.url, given)) as connection:
        with connection.ask() as client:
            assert client.assistants.search(limit=1)
        assert connection.without_key(f"No such token: {KEY}.") == "No such token: [key]."
    assert (proxy.keys, proxy.authorizations) == ([api_key], [authorization])


def test_a_thread_that_the_key_may_not_end_is_not_called_ended(open_desk, start, proxy, sdk):
    desk = open_desk(proxy.url)
    thread = start(desk, "payment")
    slip = desk.decide(thread.items[0].id, "approve", by="kim", delay=60)
    proxy.forbidden = "POST", f"/threads/{thread.id}/state"
    said = f"still waits.* takes the key, but does not let it do this: POST {proxy.forbidden[1]}"
    with pytest.raises(Conflict, match=said):
        desk.end(thread.id, by="lee")

    assert sdk.threads.get_state(thread.id)["tasks"]
    assert (desk.thread(thread.id).status, desk.waiting()) == ("waiting", thread.items)
    assert desk.as_user("lee").threads()[0].last_decision is None
    assert "lee" not in desk.decision(slip.id).account.sentence
    proxy.forbidden = None
    desk.end(thread.id, by="lee")
    assert not sdk.threads.get_state(thread.id)["tasks"]


def test_a_rule_tries_only_once_to_end_such_a_thread(open_desk, start, proxy):
    desk = open_desk(proxy.url)
    thread = start(desk, "payment")
    proxy.forbidden = "POST", f"/threads/{thread.id}/state"
    open_desk(
        proxy.url, workers=0, config={"rules": [{"name": "No", "when": "true", "auto": "end"}]}
    )
    (item,) = desk.wait(thread.id).items
    assert item.ruling["left"] == "The rule “No” could not end its thread."


def test_an_end_that_is_refused_later_brings_the_item_back(open_desk, start, proxy):
    desk = open_desk(proxy.url)
    thread, user = start(desk, "payment"), desk.as_user("lee")
    proxy.fault, proxy.forbidden = 503, ("POST", f"/threads/{thread.id}/state")
    until(user.trouble)
    desk.end(thread.id, by="lee")
    assert "LangGraph server" in user.waits_for(thread.id)
    proxy.fault = None
    assert desk.wait(thread.id).items == thread.items
    assert desk.history(thread.id)[-1].text.startswith("It could not be ended")


@pytest.mark.parametrize("fault", ["down", "forbidden"])
def test_a_decision_that_the_server_does_not_take_is_said_to_wait(open_desk, start, proxy, fault):
    desk = open_desk(proxy.url)
    thread = start(desk, "payment")
    if fault == "down":
        proxy.fault = 503
    else:
        proxy.forbidden = "POST", f"/threads/{thread.id}/runs/wait"
    with open_desk(proxy.url, workers=0) as clerk:
        id = desk.decide(thread.items[0].id, "approve", by="lee").id
        until(lambda: "LangGraph server" in clerk.decision(id).account.sentence)
    proxy.fault = proxy.forbidden = None
    desk.wait(thread.id)
    assert desk.decision(id).account.kind == "took_effect"


def test_an_outage_in_the_middle_of_a_job_is_not_counted_as_a_death(open_desk, start, proxy, world):
    desk = open_desk(proxy.url)
    thread = start(desk, "payment")
    proxy.fault = 503
    desk.decide(thread.items[0].id, "approve", by="lee")
    with pytest.raises(TimeoutError):
        desk.wait(thread.id, timeout=5)
    proxy.fault = None
    assert (desk.wait(thread.id).status, world.effects()) == ("done", [("pay", 40)])


def test_a_page_of_the_inbox_asks_the_server_nothing_and_no_other_key_is_sent(
    db, open_desk, start, proxy, monkeypatch
):
    monkeypatch.setenv("LANGSMITH_API_KEY", KEY)
    with open_desk() as desk:
        thread = start(desk, "payment")
    with Desk.open(db, proxy.url) as desk:
        desk.core.watcher.close()
        asked, user = len(proxy.keys), desk.as_user("lee")
        assert (user.waiting(), user.count_waiting()) == (thread.items, 1)
        assert "payment" in [workflow.name for workflow in user.workflows()]
        assert proxy.keys == [None] * asked != []


def test_an_assistant_starts_a_servers_graph_in_words(desk):
    calls = Calls(desk.as_user("assistant"), url="https://desk.test", timeout=60, bundled=False)
    result = asyncio.run(calls.answer("upsert_trail", {"message": "Learning Rust on Udemy"}))
    (item,) = desk.waiting()
    assert item.data["platform"] == "Udemy"
    assert [each["item_id"] for each in result.structured_content["items"]] == [item.id]
