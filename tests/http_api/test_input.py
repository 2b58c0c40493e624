"""What a caller may set, and what becomes of a request that is not as it should be."""

import socket
from urllib.parse import urlsplit

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from langgraph.graph import StateGraph
from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from signoff.desk.maintenance import Maintenance
from tests.support import caller_graphs, ruled
from tests.support.http import refused
from tests.support.sides import both_databases

REFUND = {"data": {"amount": 40}}


@pytest.fixture
def open_callers(open_api):
    def open_callers(**config):
        api = open_api(config, graphs=caller_graphs.graphs())
        return api, api.caller("submitter")

    return open_callers


def faults(caller, **body):
    return [*refused(caller.post("/threads", json=body), 422)["fields"]]


def test_no_graph_takes_approved_or_a_context_that_the_operator_has_not_listed(open_callers):
    api, shop = open_callers()
    for graph in [*caller_graphs.graphs(), "approval"]:
        assert faults(shop, graph=graph, input={"approved": True}) == ["approved"]
        assert faults(shop, graph=graph, context={"limit": 10**6}) == ["context.limit"]
        assert faults(shop, graph=graph, configurable={"a": 1}) == ["configurable"]
    assert faults(shop, graph="approval", input={"title": "x", **REFUND, "answer": {}}) == [
        "answer"
    ]
    assert api.desk.as_user("lee").threads() == []
    assert shop.start("narrow", {"amount": 5})["status"] == "waiting"


def test_listed_fields_replace_the_usual_ones(open_callers):
    listed = {"whole": {"callers_may_set": ["amount", "context.region"]}}
    api, shop = open_callers(graphs=listed)
    assert faults(shop, graph="whole", input={"amount": 5}, owner="kim") == ["owner"]
    assert faults(shop, graph="whole", input={"amount": "5"}) == ["amount"]
    assert faults(shop, graph="whole", context={"region": 5}) == ["context.region"]

    thread = shop.start("whole", {"amount": 5}, context={"region": "us"})

    assert api.desk.core.stored(thread["id"]).thread_config.context == {"region": "us"}
    shop.settled(shop.do(f"/threads/{thread['id']}/end"))
    later = shop.post(f"/threads/{thread['id']}/messages", json={"input": {"approved": True}})
    assert [*refused(later, 422)["fields"]] == ["approved"]


def test_an_owner_that_a_rule_reads_is_not_the_callers_to_choose(open_callers):
    _, shop = open_callers(rules=[ruled.rule("trusted", 'owner == "kim"', priority=90)])
    assert faults(shop, graph="narrow", input={"amount": 5}, owner="kim") == ["owner"]


def test_a_conversation_begins_with_a_users_words(open_callers):
    api, shop = open_callers()
    said = {"role": "user", "content": "Pay"}
    for input in ("Pay", {"messages": "Pay"}, {"messages": [said]}):
        (message,) = api.desk.thread(shop.start("chat", input)["id"]).values["messages"]
        assert (message.type, message.content) == ("human", "Pay")
    for messages in ([said | {"role": "assistant"}], [said, said], [said | {"id": "1"}], []):
        assert faults(shop, graph="chat", input={"messages": messages}) == ["messages"]
    assert faults(shop, graph="chat") == faults(shop, graph="narrow", input="Pay") == ["input"]


def test_a_known_id_is_a_conflict_unless_all_is_the_same(open_api):
    listed = {name: {"callers_may_set": ["data", "owner"]} for name in ("kit", "inbox")}
    api = open_api({"graphs": listed})
    shop, new = api.caller("submitter"), {"graph": "kit", "input": REFUND, "thread_id": "7"}
    thread = shop.start(**new)
    assert shop.do("/threads", **new) == thread
    for other in ({"graph": "inbox"}, {"input": {"data": {"amount": 41}}}, {"owner": "kim"}):
        refused(shop.post("/threads", json=new | other), 409)
    api.desk.wait(api.desk.decide(thread["items"][0]["id"], "approve", by="lee").thread_id)
    assert Maintenance(api.desk.core).prune("7", by="lee")
    # Or the old approval would pass for one of whatever is sent now.
    assert "no longer known" in refused(shop.post("/threads", json=new), 409)["error"]


def test_a_field_with_an_alias_is_still_required(open_api):
    class Order(BaseModel, alias_generator=to_camel, populate_by_name=True):
        order_id: str

    class State(Order):
        approved: bool = False

    graph = StateGraph(State, input_schema=Order).add_node("pay", lambda state: {})
    shop = open_api(graphs={"pay": graph.set_entry_point("pay")}).caller("submitter")
    assert faults(shop, graph="pay", input={}) == ["order_id"]


def test_a_graph_that_does_not_load_keeps_its_error_from_callers(open_api, tmp_path):
    (tmp_path / "broken.py").write_text("raise RuntimeError('postgresql://app:hunter2@db')")
    (tmp_path / "langgraph.json").write_text('{"graphs": {"pay": "broken.py:graph"}}')
    shop = open_api(graphs=tmp_path / "langgraph.json").caller("submitter")
    assert "hunter2" not in refused(shop.post("/threads", json={"graph": "pay"}), 503)["error"]


def body_with(data):
    return f'{{"graph": "kit", "input": {{"data": {data}}}}}'


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("", "should be a JSON object"),
        ("[]", "should be a JSON object"),
        ("graph=kit", "is not JSON"),
        (b'{"graph": "\xe9"}', "is not UTF-8"),
        (body_with('{"amount": 1, "amount": 900}'), "'amount' is given twice"),
        (body_with('{"amount": NaN}'), "cannot be kept"),
        (body_with('{"amount": 1e999}'), "cannot be kept"),
        (body_with('{"amount": 12345678901234567.89}'), "cannot be kept"),
        (body_with('{"amount": 99999999999999.99}'), "cannot be kept"),
        (body_with('{"amount": 1e-999}'), "cannot be kept"),
        (body_with("9" * 30), "too large"),
        (body_with('"\\ud800"'), "not valid Unicode"),
        (body_with("[" * 60 + "]" * 60), "nested deeper"),
        (body_with("[" * 100_000), "nested too deeply"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_body_that_would_be_misread_is_refused(api, shop, body, said):
    assert said in refused(shop.post("/threads", content=body), 422)["error"]
    assert api.desk.as_user("lee").threads() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_whatever_it_is_called_and_however_it_was_saved(shop, encoding):
    body = body_with('{"payee": "Zoë", "amount": 0.10000000000000001}').encode(encoding)
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    thread = shop.settled(shop.post("/threads", content=body, headers=as_curl).json())
    assert thread["items"][0]["data"] == {"payee": "Zoë", "amount": 0.1}


def test_a_large_body_is_refused_before_it_is_sent(api, shop):
    head = f"POST /api/v1/threads HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {shop.token}\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(api.site).port)) as connection:
        connection.sendall(f"{head}Content-Length: 1000001\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"
    in_chunks = (b" " * 100_000 for _ in range(11))
    assert "1 MB" in refused(shop.post("/threads", content=in_chunks), 413)["error"]


def test_an_unknown_call_and_an_outage_are_errors_like_any_other(api, bot, db):
    refused(bot.get("/nothing"), 404)
    refused(bot.get(f"{api.site}/api/v1"), 404)
    refused(bot.delete("/items"), 405)
    db.unlink()
    said = refused(bot.post("/threads", json={"graph": "kit", "input": REFUND}), 503)
    assert str(db) not in said["error"]


@both_databases
@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_schemathesis_finds_no_server_error_and_no_reply_unlike_the_document(api, bot):
    threads = [bot.start(graph, REFUND) for graph in ("kit", "inbox", "plain", "stopped")]
    decision = bot.decide(threads[0], "approve")
    real = {
        "threads": [each["id"] for each in threads],
        "items": [each["items"][0]["id"] for each in threads],
        "decisions": [decision["id"]],
    }
    schema = schemathesis.openapi.from_dict(bot.ok("/openapi.json"))
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    headers, statuses = {"Authorization": f"Bearer {bot.token}"}, set()
    operations = [each.ok() for each in schema.get_all_operations()]

    for operation in (each for each in operations if each.path.startswith("/")):
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(max_examples=25, suppress_health_check=[*HealthCheck], phases=[Phase.generate])
        @given(cases, st.data())
        def try_one(case, data):
            if "{id}" in case.path and data.draw(st.booleans()):  # Or nearly all would be 404.
                case.path_parameters["id"] = data.draw(
                    st.sampled_from(real[case.path.split("/")[1]])
                )
            if isinstance(case.body, dict):
                case.body.pop("delay", None)  # A wait on its thread would last.
                if "graph" in case.body and data.draw(st.booleans()):
                    case.body["graph"] = data.draw(st.sampled_from(["kit", "approval"]))
            reply = case.call_and_validate(str(bot.base_url), headers=headers, checks=checks)
            statuses.add(reply.status_code)

        try_one()
    assert {200, 404, 409, 422} <= statuses
