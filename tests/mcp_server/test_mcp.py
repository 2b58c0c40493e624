"""The SDK's own client drives `signoff mcp`, which runs as a process of its own."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from signoff import Desk
from signoff.config.paths import SITE
from tests.support.waiting import until

TEXT = "Learning Rust on Udemy for 6 weeks"
READERS = ["thread_status", "owner_story", "owner_todos"]
PATIENCE = 120
OWN_GRAPHS = """
import os, sys, time
from pathlib import Path
from langgraph.func import entrypoint
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel, create_model

print("noise on import", end="", flush=True)

class Payee(BaseModel):
    name: str
    iban: str | None = None

class Invoice(BaseModel):
    amount: int
    payee: Payee | None = None
    parts: list["Invoice"] = []

class Gate(BaseModel):
    gate: str

class Pet(BaseModel):
    owner: str
    greeting: str = ""

class Refund(BaseModel):
    amount: int
    approved: bool = False

def graph(given, node):
    state = create_model("State", __base__=given, approved=(bool, False))
    builder = StateGraph(state, input_schema=given, output_schema=given)
    return builder.add_node("only", node, input_schema=state).add_edge(START, "only")

def ask(state):
    print("noise from print", end="", flush=True)
    os.write(1, b"noise from a library")
    assert sys.stdin.read() == ""
    interrupt({"question": "Pay?", "amount": state.amount})

def hold(state):
    Path(state.gate + ".reached").touch()
    while not Path(state.gate).exists():
        time.sleep(0.02)
    interrupt("Go on?")

def fail(state):
    raise RuntimeError("the bank is closed")

pay, slow, failing = graph(Invoice, ask), graph(Gate, hold), graph(Invoice, fail)
greet = graph(Pet, lambda state: {"greeting": "Hello " + state.owner})
huge = graph(Invoice, lambda state: interrupt({"text": "x" * state.amount}))

whole = StateGraph(Refund).add_node("only", ask).add_edge(START, "only")

@entrypoint()
def scalar(text: str):
    return text
"""


@dataclass
class Assistant:
    """The SDK's client, for tests that are not async."""

    portal: Any
    client: Client
    folder: Path

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def begin(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        result = self.begin(tool, **arguments).result(PATIENCE)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.begin(tool, **arguments).result(PATIENCE)
        assert result.is_error
        return result.content[0].text

    def log(self):
        return (self.folder / "stderr").read_text()


@contextmanager
def connected(folder, server, **options):
    with (folder / "stderr").open("a") as log, start_blocking_portal() as portal:
        client = Client(stdio_client(server, errlog=log), **options)
        with portal.wrap_async_context_manager(client):
            yield Assistant(portal, client, folder)


def project(folder):
    (folder / "own.py").write_text(OWN_GRAPHS)
    names = {name: name for name in ("pay", "slow", "failing", "huge", "scalar", "missing")}
    names |= {"whole": "whole", "listed": "whole"}
    names |= {"say hello": "greet", "say_hello": "pay", "thread_status": "greet", "привет": "greet"}
    listed = {name: f"own.py:{graph}" for name, graph in names.items()}
    (folder / "langgraph.json").write_text(json.dumps({"graphs": listed}))
    (folder / "review.toml").write_text('graphs.listed.callers_may_set = ["amount"]')
    files = ["--graphs", "langgraph.json", "--config", "review.toml"]
    return ["-m", "signoff", "mcp", "--directory", str(folder), *files]


def inbox_of(folder):
    return Desk.open(folder / "signoff.db", {}, workers=0)


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    """Started as the manual says, from a directory that has nothing to do with it."""
    folder, elsewhere = tmp_path_factory.mktemp("inbox"), tmp_path_factory.mktemp("elsewhere")
    shown = re.search(r"```json\n(.*?)```", (SITE / "docs/http.md").read_text(), re.DOTALL)[1]
    shown = shown.replace("/srv/inbox/.venv/bin", str(Path(sys.executable).parent))
    listed = json.loads(shown.replace("/srv/inbox", str(folder)))["mcpServers"]["signoff"]
    with connected(folder, StdioServerParameters(**listed, cwd=elsewhere)) as assistant:
        yield assistant
    assert list(elsewhere.iterdir()) == []


@pytest.fixture(scope="module")
def inbox(bundled):
    with Desk.open(bundled.folder / "signoff.db", workers=0) as desk:
        yield desk


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Its calls wait for as long as a graph runs. It shakes hands as older clients do."""
    folder = tmp_path_factory.mktemp("own")
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit/secrets.toml").write_text('SIGNOFF_URL = "https://inbox.example/team/"')
    arguments = [*project(folder), "--timeout", str(PATIENCE)]
    server = StdioServerParameters(command=sys.executable, args=arguments)
    with connected(folder, server, mode="legacy") as assistant:
        yield assistant


def test_an_assistant_proposes_and_a_person_approves(bundled, inbox):
    report = bundled.call("upsert_trail", message=TEXT, owner="kim")

    (item,) = inbox.waiting(graph="upsert_trail")
    (told,) = report["items"]
    assert (report["status"], report["thread_id"], item.owner) == ("waiting", item.thread_id, "kim")
    assert told["proposal"] == item.data
    assert told["review_url"] == f"http://localhost:8501/review?item={item.id}"
    assert told["review_url"] in report["summary"]
    assert inbox.history(item.thread_id)[0].by == "kim@example.com"
    assert bundled.call("owner_story", owner="kim")["story"] is None

    inbox.decide(item.id, "approve", {"platform": "Coursera"}, by="lee")
    report = bundled.call("thread_status", thread_id=item.thread_id)
    assert (report["status"], report["items"]) == ("done", [])
    assert any("by lee" in line for line in report["history"])
    assert "Coursera" in json.dumps(bundled.call("owner_story", owner="kim")["story"])


def test_todos_are_the_default_owners_unless_one_is_named(bundled, inbox):
    (item,) = bundled.call("todo", message="Remind me to buy milk", owner=None)["items"]
    assert list(item["errors"]) == ["due_date"]
    decision = inbox.decide(item["item_id"], "approve", {"due_date": "2099-01-01"}, by="lee")
    inbox.wait(decision.thread_id, PATIENCE)

    (todo,) = bundled.call("owner_todos")["todos"]
    assert "milk" in json.dumps(todo)
    assert bundled.call("owner_todos", owner="kim")["todos"] == []
    assert "milk" in bundled.call("todo", message="Show my todos")["answer"]


def test_the_assistant_learns_why_a_person_cancelled(bundled, inbox):
    report = bundled.call("todo", message="Remind me to call Ada", owner="ada")
    inbox.decide(report["items"][0]["item_id"], "cancel", by="lee", note="done already")

    report = bundled.call("thread_status", thread_id=report["thread_id"])
    assert report["status"] == "cancelled"
    assert any("done already" in line for line in report["history"])


def test_the_tools_are_the_offered_graphs_and_three_that_only_read(bundled):
    graphs = list(json.loads((SITE / "langgraph.json").read_text())["graphs"])
    tools = bundled.tools()

    assert list(tools) == [*graphs, "thread_send", *READERS]
    assert [name for name, tool in tools.items() if tool.annotations.read_only_hint] == READERS
    for tool in map(tools.get, graphs):
        assert list(tool.input_schema["properties"]) == ["message", "owner"]
        assert tool.input_schema["required"] == ["message"]
        assert tool.annotations.destructive_hint is False
        assert "only a person" in tool.description


def test_saying_yes_decides_nothing(bundled, inbox):
    first = bundled.call("todo", message="Remind me to pay the rent", owner="eve")
    second = bundled.call("todo", message="yes", owner="eve")

    assert second["thread_id"] != first["thread_id"]
    assert [i.id for i in inbox.thread(first["thread_id"]).items] == [first["items"][0]["item_id"]]


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        (
            "upsert_trail",
            {"message": TEXT, "onwer": "kim"},
            "named 'onwer' (known: message, owner)",
        ),
        ("upsert_trail", {"message": TEXT, "thread_id": "t"}, "no argument named 'thread_id'"),
        ("upsert_trail", {}, "'message' is missing"),
        ("upsert_trail", {"message": {"resume": "yes"}}, "'message' is not valid"),
        ("upsert_trail", {"message": " "}, "text is empty"),
        ("upsert_trail", {"message": TEXT, "owner": "k" * 999}, "is too long"),
        ("decide", {"action": "approve"}, "no tool named 'decide'"),
        ("flaky_reminder", {"reminder": "x"}, "no tool named 'flaky_reminder'"),
        ("thread_status", {"thread_id": "nope"}, "no thread 'nope'"),
        ("owner_todos", {"user": "kim"}, "no argument named 'user'"),
        ("owner_story", {"owner": " "}, "owner is empty"),
    ],
)
def test_a_bad_call_is_refused_and_starts_nothing(bundled, inbox, tool, arguments, said):
    count = inbox.as_user("lee").count_threads
    before = count()
    assert said in bundled.refusal(tool, **arguments)
    assert count() == before


def test_a_graph_without_messages_takes_its_input_schema(own):
    tool = own.tools()["pay"]
    assert list(tool.input_schema["properties"]) == ["amount", "payee", "parts", "owner"]
    assert tool.annotations.destructive_hint is True

    report = own.call("pay", amount=40, payee={"name": "Acme"}, parts=[{"amount": 1}], owner="kim")
    (item,) = report["items"]
    assert (report["owner"], item["proposal"]["amount"]) == ("kim", 40)
    assert item["review_url"] == f"https://inbox.example/team/review?item={item['item_id']}"

    assert "'amount' is not valid" in own.refusal("pay", amount="forty")
    assert "'amount' is missing" in own.refusal("pay")
    assert "named 'amuont'" in own.refusal("pay", amuont=40)
    assert "'ibna'" in own.refusal("pay", amount=40, payee={"name": "Acme", "ibna": "DE1"})


def test_the_operator_lists_what_may_be_set_of_a_whole_state(own):
    assert own.call("listed", amount=40)["status"] == "waiting"
    assert "named 'approved'" in own.refusal("listed", amount=40, approved=True)


def test_what_graphs_print_goes_to_stderr(own):
    assert own.call("pay", amount=1)["status"] == "waiting"
    for noise in ("on import", "from print", "from a library"):
        assert f"noise {noise}" in own.log()


def test_names_that_are_forbidden_or_taken_give_way(own):
    tools = own.tools()
    assert tools["thread_status"].annotations.read_only_hint
    assert own.call("say_hello", amount=1)["graph"] == "say_hello"

    renamed = {"say_hello_2": "say hello", "thread_status_2": "thread_status", "graph": "привет"}
    for tool, graph in renamed.items():
        assert tool in tools
        assert own.call(tool, owner="kim")["graph"] == graph


def test_a_graph_that_ends_gives_its_state_and_keeps_its_own_owner_field(own):
    report = own.call("say_hello_2", owner="kim")
    assert (report["status"], report["owner"]) == ("done", "kim")
    assert report["answer"] == {"owner": "kim", "greeting": "Hello kim"}


@pytest.mark.parametrize(
    ("graph", "said"),
    [
        ("missing", "could not be loaded"),
        ("scalar", "takes neither messages"),
        ("whole", "takes its whole state"),
    ],
)
def test_a_graph_that_cannot_be_started_is_left_out_with_its_reason(own, graph, said):
    assert graph not in own.tools()
    assert f"'{graph}' {said}" in own.log()
    assert said in own.refusal(graph)


def test_only_declared_records_have_a_tool(own):
    assert "no tool named 'owner_story'" in own.refusal("owner_story")


def test_a_huge_proposal_is_left_to_its_link(own):
    (item,) = own.call("huge", amount=60_000)["items"]
    assert item["proposal"].startswith("Left out")


def test_a_failed_thread_is_left_to_a_person(own):
    report = json.loads(own.refusal("failing", amount=1))
    assert report["status"] == "failed"
    assert "the bank is closed" in report["summary"]
    assert f"/team/threads?thread={report['thread_id']}" in report["summary"]
    assert own.call("thread_status", thread_id=report["thread_id"]) == report


def test_calls_that_wait_hold_up_no_other(own):
    slow = own.begin("slow", gate="busy")
    until((own.folder / "busy.reached").exists)
    with inbox_of(own.folder) as desk:
        (thread,) = desk.as_user("lee").threads(status="running")
    # More than anyio has threads.
    watching = [own.begin("thread_status", thread_id=thread.id) for _ in range(45)]

    assert own.call("pay", amount=2)["status"] == "waiting"
    assert not any(call.done() for call in [slow, *watching])
    (own.folder / "busy").touch()
    ended = {call.result(PATIENCE).structured_content["status"] for call in [slow, *watching]}
    assert ended == {"waiting"}


def test_a_run_outlasts_the_timeout_and_its_client(tmp_path):
    """Without the SDK's client, which cannot drop its pipes as one that dies does."""
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    command = [sys.executable, *project(tmp_path), "--timeout", "0.1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def receive():
            return json.loads(server.stdout.readline())["result"]

        try:
            send(id=1, method="initialize", params=hello)
            assert "a person approves" in receive()["instructions"]
            send(method="notifications/initialized")
            send(id=2, method="tools/call", params={"name": "slow", "arguments": {"gate": "gate"}})
            report = receive()["structuredContent"]
            until((tmp_path / "gate.reached").exists)

            server.stdout.close()
            send(id=3, method="ping")  # Its answer has nowhere to go.
            server.stdin.close()
            (tmp_path / "gate").touch()
            assert server.wait(PATIENCE) == 0
        finally:
            server.kill()

    assert report["status"] == "running"
    assert f'thread_status with thread_id "{report["thread_id"]}"' in report["summary"]
    with inbox_of(tmp_path) as desk:
        assert [item.thread_id for item in desk.waiting()] == [report["thread_id"]]


@pytest.mark.parametrize(
    ("prelude", "arguments", "said"),
    [
        ("", [], "give --db a full path"),
        ("", ["--directory", "typo"], "Cannot work in typo"),
        ("sys.modules['mcp'] = None", [], "pip install 'signoff[mcp]'"),
    ],
)
def test_a_start_that_cannot_work_stops_with_one_sentence(tmp_path, prelude, arguments, said):
    script = f"import sys\n{prelude}\nfrom signoff.cli import main\nmain()"
    done = subprocess.run(
        [sys.executable, "-c", script, "mcp", *arguments],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    (line,) = done.stderr.splitlines()
    assert said in line
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])
