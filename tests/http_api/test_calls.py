"""What each call does."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import pytest
from langgraph.graph import START, MessagesState, StateGraph
from typer.testing import CliRunner
from typing_extensions import TypedDict

from signoff.cli import app
from signoff.config.paths import SITE
from signoff.desk.maintenance import Maintenance
from signoff.storage.deliveries import Deliveries
from tests.support import ruled
from tests.support.http import refused
from tests.support.sides import both_databases
from tests.support.waiting import until

REFUND = {"data": {"amount": 40}}


@both_databases
@pytest.mark.parametrize(
    ("action", "verdict", "ran"),
    [("approve", "approved", [{"amount": 40}]), ("cancel", "cancelled", [])],
)
def test_a_caller_hears_whether_a_thread_that_is_done_was_approved(api, shop, action, verdict, ran):
    thread = shop.start("inbox", REFUND)
    (item,) = thread["items"]
    assert (thread["status"], item["data"], thread["decisions"]) == ("waiting", {"amount": 40}, [])
    assert item["review_url"] == f"{api.site}/review?item={item['id']}"

    api.desk.decide(item["id"], action, by="lee", note="As agreed")

    thread = shop.settled(thread)
    (decision,) = thread["decisions"]
    assert (thread["status"], thread["items"], thread["answer"]["ran"]) == ("done", [], ran)
    assert (decision["verdict"], decision["by"], decision["note"]) == (verdict, "lee", "As agreed")
    assert decision["data"] == next(iter(ran), None)


def test_an_answer_has_only_what_the_graph_gives_as_its_output(open_api):
    class Output(TypedDict):
        paid: bool

    class State(Output, MessagesState):
        notes: str

    def pay(state):
        return {"paid": True, "notes": "Suspected fraud", "messages": [("ai", "")]}

    graphs = {"narrow": StateGraph(State, output_schema=Output), "chat": StateGraph(MessagesState)}
    graphs = {name: each.add_node(pay).add_edge(START, "pay") for name, each in graphs.items()}
    webhook = {"url": "http://127.0.0.1:9", "secret_from": "UNSET", "content": True}
    api = open_api({"webhooks": [webhook]}, graphs=graphs)
    shop = api.caller("submitter")
    narrow, chat = (shop.start(name, "Pay") for name in graphs)
    stored = Deliveries(api.desk.core.database).due(webhook["url"], datetime.now(UTC), 9)

    assert [narrow["answer"], chat["answer"]] == [{"paid": True}, None]
    assert [each.event.content["answer"] for each in stored] == [{"paid": True}, None]
    assert Maintenance(api.desk.core).prune(narrow["id"], by="lee")
    assert shop.settled(narrow)["answer"] is None


def test_an_approved_null_that_the_schema_forbids_is_left_out(bot):
    schema = {"properties": {"a": {"type": "number"}, "b": {"type": ["number", "null"]}}}
    thread = bot.start(
        "approval", {"title": "Pay", "data": {"a": None, "b": None}, "schema": schema}
    )
    bot.decide(thread, "approve")
    assert bot.settled(thread)["answer"]["data"] == {"b": None}


def test_links_lead_to_the_address_that_the_operator_has_set(open_api):
    thread = open_api(url="https://review.example.com/").caller("reviewer").start("kit", REFUND)
    assert thread["thread_url"] == f"https://review.example.com/threads?thread={thread['id']}"


def test_an_item_is_as_the_command_prints_it(open_api, db):
    api = open_api(graphs=SITE / "langgraph.json")
    (item,) = api.caller("reviewer").start("todo", "Remind me to call May tomorrow")["items"]
    printed = CliRunner().invoke(app, ["show", item["id"], "--json", "--db", str(db)]).output
    assert json.loads(printed) | {"review_url": item["review_url"]} == item


def test_a_token_decides_once_and_in_its_own_name(api, bot):
    thread = bot.start("inbox", REFUND)
    path = f"/items/{thread['items'][0]['id']}"
    assert bot.ok(path) == thread["items"][0]
    refused(bot.post(f"{path}/decision", json={"action": "edit", "value": {"sum": 1}}), 422)

    decision = bot.decide(thread, "edit", value={"amount": 35})

    answer = bot.settled(thread)["answer"]
    assert (answer["ran"], answer["told"]["by"]) == ([{"amount": 35}], ["token:bot"])
    assert bot.ok(f"/decisions/{decision['id']}")["outcome"] == "took_effect"
    again = refused(bot.post(f"{path}/decision", json={"action": "cancel"}), 409)
    assert again["error"] == "This item was already approved with changes by token:bot."
    refused(bot.get(path), 404)
    refused(bot.post(f"/decisions/{decision['id']}/undo"), 409)


def test_a_delayed_decision_can_be_undone_by_its_own_token_alone(api, bot):
    thread = bot.start("inbox", REFUND)
    undo = f"/decisions/{bot.decide(thread, 'approve', delay=600)['id']}/undo"
    assert bot.ok(f"/threads/{thread['id']}", wait=0.01)["status"] == "running"
    refused(api.caller("reviewer", "other").post(undo), 409)

    assert bot.do(undo)["state"] == "undone"

    after = bot.settled(thread)
    assert (after["status"], after["decisions"], after["items"]) == ("waiting", [], thread["items"])


def test_a_failed_thread_is_retried_and_ended(bot):
    thread = bot.start("failing", REFUND)
    bot.decide(thread, "approve")
    failed = bot.settled(thread)
    assert (failed["status"], failed["decisions"][0]["state"]) == ("failed", "failed")
    assert "The bank is closed" in failed["error"]

    assert bot.settled(bot.do(f"/threads/{thread['id']}/retry"))["status"] == "failed"
    ended = bot.settled(bot.do(f"/threads/{thread['id']}/end"))

    assert (ended["status"], ended["answer"]) == ("cancelled", None)
    assert ended["last_decision"] == "Ended by token:bot"
    refused(bot.post(f"/threads/{thread['id']}/retry"), 409)


@pytest.fixture
def held(open_api):
    """An API whose graph runs until the test lets it end."""
    began, may_end = threading.Event(), threading.Event()

    def hold(state):
        began.set()
        may_end.wait()
        return {"messages": [("ai", "Done.")]}

    graph = StateGraph(MessagesState).add_node(hold).add_edge(START, "hold")
    api = open_api(graphs={"held": graph}, api_waiting_requests=2)
    api.bot, api.may_end = api.caller("reviewer", "bot"), may_end
    api.path = f"/threads/{api.bot.do('/threads', graph='held', input='Go')['id']}"
    began.wait()
    yield api
    may_end.set()


def waiting_requests(api):
    return api.service.waiters._count


def test_a_running_thread_is_stopped(held):
    assert held.bot.do(f"{held.path}/stop")["status"] == "failed"
    refused(held.bot.post(f"{held.path}/stop"), 409)


def test_only_so_many_requests_wait_and_each_ends_with_its_thread(held):
    with ThreadPoolExecutor() as pool:
        waits = [pool.submit(held.bot.ok, held.path, wait=60) for _ in range(2)]
        until(lambda: waiting_requests(held) == 2)
        one_more = held.bot.get(held.path, params={"wait": 60})
        refused(one_more, 429)
        assert (one_more.headers["Retry-After"], held.bot.ok(held.path)["answer"]) == ("1", None)
        held.may_end.set()
        assert [each.result()["answer"] for each in waits] == ["Done.", "Done."]


def test_a_caller_that_leaves_gives_up_its_place(held):
    with pytest.raises(httpx.ReadTimeout):
        held.bot.get(held.path, params={"wait": 60}, timeout=httpx.Timeout(60, read=0.5))
    until(lambda: not held.service.waiters._events, 30)


def test_a_token_that_is_revoked_while_it_waits_is_told_nothing(held):
    with ThreadPoolExecutor() as pool:
        wait = pool.submit(held.bot.get, held.path, params={"wait": 60})
        until(lambda: waiting_requests(held))
        held.service.tokens.revoke("bot")
        held.may_end.set()
        assert refused(wait.result(), 401)["error"] == "This token is revoked."


@both_databases
def test_a_wait_ends_when_another_process_has_done_the_work(open_api, open_desk):
    api = open_api(workers=0)
    shop = api.caller("submitter")
    with ThreadPoolExecutor() as pool:
        wait = pool.submit(shop.start, "kit", REFUND)
        until(lambda: waiting_requests(api))
        open_desk(ruled.GRAPHS)
        assert wait.result(30)["status"] == "waiting"


def test_a_wait_outlasts_what_a_rule_decides(open_api):
    shop = open_api({"rules": [ruled.rule("small", auto="approve")]}).caller("submitter")
    (decision,) = shop.start("kit", REFUND)["decisions"]
    assert (decision["verdict"], decision["rule"]) == ("approved", "small")


def test_a_later_turn_has_only_its_own_decisions(shop, bot):
    thread = shop.start("kit", REFUND)
    send = f"/threads/{thread['id']}/messages"
    refused(shop.post(send, json={"input": REFUND}), 409)
    bot.decide(thread, "approve")
    shop.settled(thread)

    second = shop.settled(shop.do(send, input={"data": {"amount": 9}}))

    assert (second["items"][0]["data"], second["decisions"]) == ({"amount": 9}, [])


@both_databases
def test_pages_miss_no_item_although_each_is_decided_on_the_way(open_api):
    urgent = ruled.rule("urgent", "data.amount == 5", priority=90)
    api = open_api({"rules": [urgent]})
    bot, seen, after = api.caller("reviewer"), [], {}
    for amount in range(7):
        ruled.start(api.desk, "inbox" if amount else "kit", {"amount": amount})
    assert [i["data"] for i in bot.ok("/items", graph="kit")["items"]] == [{"amount": 0}]
    while after != {"after": None}:
        page = bot.ok("/items", limit=3, **after)
        seen.append([item["data"]["amount"] for item in page["items"]])
        bot.decide(page, "cancel")
        after = {"after": page["next"]}
    assert seen == [[5, 0, 1], [2, 3, 4], [6]]


@pytest.mark.parametrize(
    ("query", "status", "field"),
    [
        ("after=nonsense", 422, "after"),
        ("cursor=1", 422, "cursor"),
        ("limit=101", 422, "limit"),
        ("graph=kit&graph=inbox", 422, "graph"),
    ],
)
def test_a_list_refuses_what_it_would_misread(bot, query, status, field):
    assert [*refused(bot.get(f"/items?{query}"), status)["fields"]] == [field]


def test_a_misspelt_graph_or_queue_is_no_empty_inbox(bot):
    assert "There is no graph" in refused(bot.get("/items?graph=kitt"), 404)["error"]
    assert "There is no queue" in refused(bot.get("/items?queue=finance"), 404)["error"]


def test_a_file_is_submitted_in_a_form(open_api):
    api = open_api(graphs=SITE / "langgraph.json")
    shop, pdf = api.caller("submitter"), (SITE / "signoff/demo/invoice.pdf").read_bytes()

    def post(name, content, key="1", **fields):
        form = {"data": {"graph": "invoice", **fields}, "files": {"document": (name, content)}}
        return shop.post("/threads", headers={"Idempotency-Key": key}, **form)

    first = post("bill.pdf", pdf, owner="kim")

    thread = shop.settled(first.json())
    assert (thread["owner"], bool(thread["items"][0]["data"]["total"])) == ("kim", True)
    assert api.desk.as_user("lee").document_content(thread["id"]) == pdf
    assert post("bill.pdf", pdf, owner="kim").text == first.text  # Under another boundary.
    assert "not a text, PDF" in refused(post("bill.exe", b"MZ", "2"), 422)["error"]
    refused(post("bill.txt", b"x" * 10_000_001, "3"), 413)
    beside = {"graph": "approval", "input": json.dumps({"title": "Bill", **REFUND})}
    assert shop.settled(post("bill.pdf", pdf, "4", **beside).json())["status"] == "waiting"


def test_a_thread_id_may_hold_a_slash(shop):
    assert shop.start("kit", REFUND, thread_id="orders/7 é")["id"] == "orders/7 é"
    assert shop.do("/threads/orders%2F7 é/end")["status"] == "cancelled"
    new = {"graph": "kit", "input": REFUND, "thread_id": "a/../b"}
    assert [*refused(shop.post("/threads", json=new), 422)["fields"]] == ["thread_id"]


@pytest.mark.parametrize("side", ["server"])
def test_it_works_on_a_langgraph_server_with_the_approval_graph_beside(open_api, served):
    api = open_api({"graphs": {"ruled_inbox": {"callers_may_set": ["data"]}}}, graphs=served)
    bot = api.caller("reviewer")
    for graph, input in (("ruled_inbox", REFUND), ("approval", {"title": "Refund", **REFUND})):
        thread = bot.start(graph, input, thread_id=graph)
        assert bot.start(graph, input, thread_id=graph) == thread
        bot.decide(thread, "approve")
        assert [each["verdict"] for each in bot.settled(thread)["decisions"]] == ["approved"]
    types = [each["type"] for each in bot.ok("/events")["events"]]
    assert types == ["item.waiting", "item.decided", "thread.finished"] * 2
