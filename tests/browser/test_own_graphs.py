"""Reviewing graphs that know nothing of Signoff, on a database that plain LangGraph wrote."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from signoff import Desk
from tests.browser import own_graphs
from tests.browser.driving import (
    button,
    empty_inbox,
    field,
    heading,
    on_screen,
    pick,
    press,
    read,
    signoff_serve,
)
from tests.browser.program import Program, choose, main, request
from tests.support.waiting import until

# Named as Signoff's own script and bundled workflows are.
PROJECT = {
    "app/__init__.py": "",
    "app/prices.py": "TOTAL = 40",
    "app/late.py": "WORD = 'paid'",
    "graphs/__init__.py": "",
    "graphs/late.py": "WORD = 'filed'",
    "graphs/billing.py": """
from pathlib import Path
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from app.prices import TOTAL

class Bill(TypedDict):
    receipt: str

def bill(state):
    if interrupt(f"Bill {TOTAL}?", response_schema={"type": "boolean"}):
        import app.late
        from graphs.late import WORD
        Path(state["receipt"]).write_text(f"{app.late.WORD} and {WORD}")

graph = StateGraph(Bill).add_node(bill).add_edge(START, "bill")
""",
    "program.py": """
from pathlib import Path
from langgraph.checkpoint.sqlite import SqliteSaver
from graphs.billing import graph

with SqliteSaver.from_conn_string("signoff.db") as saver:
    for name in "abc":
        config = {"configurable": {"thread_id": f"bill-{name}"}}
        graph.compile(saver).invoke({"receipt": str(Path(name).resolve())}, config)
""",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name, source in PROJECT.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(source)
    graphs = {name: f"tests.browser.own_graphs:{name}" for name in own_graphs.NAMES}
    graphs |= {"billing": "./graphs/billing.py:graph", "lost": "./graphs/lost.py:graph"}
    (folder / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    subprocess.run([sys.executable, "program.py"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def visitors(project, browser):
    flags = "--graphs", str(project / "langgraph.json")
    with (
        signoff_serve(project, *flags, SIGNOFF_UNDO_SECONDS="0") as server,
        browser.new_context(base_url=server.url) as context,
    ):
        yield context


@pytest.fixture
def page(visitors):
    with visitors.new_page() as page:
        yield page


@pytest.fixture
def program(project, tmp_path, page):
    # Without the project's packages, whose names the other tests in this process need.
    graphs = {name: getattr(own_graphs, name) for name in own_graphs.NAMES}
    with Desk.open(project / "signoff.db", graphs, workers=0) as desk:
        yield Program(project, tmp_path, page, desk)
        empty_inbox(desk, graphs)


@pytest.mark.parametrize("graph", ["batched", "per_call"])
def test_tool_gets_the_changed_arguments(program, page, graph):
    program.review(graph)
    expect(page.locator(".so-source mark")).to_have_text(["Acme", "40"])
    expect(main(page)).not_to_contain_text("Tool execution requires approval")
    field(page, "Amount").fill("45")
    button(page, "Approve with changes").click()
    assert until(program.world.effects) == [("pay", "Acme", 45, True)]
    expect(page.locator(".st-key-recent")).to_contain_text("Approved with changes · Pay (To: Acme")


def test_cancelled_agent_asks_again_and_end_stops_it(program, page):
    item = program.review("batched")
    button(page, "Cancel").click()
    # At a person's pace, so that a draft falls due meanwhile.
    field(page, "Reason (optional)").press_sequentially("Paid last week", delay=80)
    press(page, "Control+Enter")
    program.follow(item)
    ((status, said),) = program.tool_results()
    assert status == "error" and "Paid last week" in said
    expect(page.locator(".so-earlier")).to_contain_text("Pay (To: Acme · Amount: 40) — Paid last")
    button(page, "End").click()
    button(page, "End the thread").click()
    assert program.effects("cancelled") == []


def test_reply_to_the_middleware_is_labelled_as_the_tools_result(program, page):
    program.review("per_call")
    press(page, "r")
    expect(field(page, "Answer in the tool's place")).to_be_focused()
    page.keyboard.type("Paid by hand")
    press(page, "Control+Enter")
    assert program.effects() == []
    assert program.tool_results() == [("success", "Paid by hand")]


def test_only_what_the_graph_allows_is_offered(program, page):
    program.review("locked")
    expect(page.locator(".st-key-proposal")).to_contain_text("Acme")
    expect(page.locator(".st-key-proposal :is(input, textarea)")).to_have_count(0)
    expect(button(page, "Approve with changes")).to_have_count(0)
    press(page, "a")
    assert program.effects() == [("pay", "Acme", 40, True)]


def test_each_of_several_calls_gets_its_own_answer(program, page):
    item = program.review("several")
    second, third = page.locator(".st-key-call-2"), page.locator(".st-key-call-3")
    choose(page, 1, "Approve")
    choose(page, 2, "Cancel")
    second.get_by_label("Reason to cancel").fill("Kim knows")
    button(page, "Approve all").click()
    expect(second).to_contain_text("You chose “Cancel” here")
    choose(page, 3, "Approve")
    field(third, "Amount").fill("8")
    page.get_by_role("button", name="Skip").click()
    expect(page.locator(".st-key-latest")).to_contain_text("Skipped")
    page.goto(f"/review?item={item.id}")  # The draft brings every choice back.
    on_screen(page, item)
    field(third, "Amount").press("Control+Enter")
    assert sorted(program.effects()) == [("pay", "Acme", 40, True), ("pay", "Bolt", 8, False)]
    assert any("Kim knows" in said for _, said in program.tool_results())
    page.get_by_role("link", name="Approved 2 of 3").click()
    expect(page.locator(".so-receipt")).to_contain_text("2. Mail · CancelledKim knows")
    expect(page.locator(".so-receipt ins")).to_have_text("8")


def test_change_to_a_call_that_will_not_run_is_refused_unless_all_are_cancelled(program, page):
    program.review("several")
    second = page.locator(".st-key-call-2")
    field(page.locator(".st-key-call-3"), "Amount").fill("")
    field(second, "Text").fill("Paid in full")
    choose(page, 2, "Answer in its place")
    choose(page, 1, "Cancel")
    choose(page, 3, "Cancel")
    button(page, "Send choices").click()
    expect(second.locator("[class*=st-key-faulty-]")).to_contain_text("your change would be lost")
    choose(page, 2, "Cancel")
    button(page, "Cancel all").click()
    button(page, "Cancel all calls").click()
    assert program.effects() == []
    assert [status for status, _ in program.tool_results()] == ["error"] * 3


def test_desks_fault_reaches_the_call_that_has_it(program, page):
    program.ask(request({"sizes": [1]}) + request({"sizes": [2]}))
    field(page.locator(".st-key-call-2"), "Sizes").fill("true")
    button(page, "Approve all").click()
    expect(page.locator(".st-key-call-2 [class*=st-key-faulty-]")).to_contain_text("must be a list")
    expect(page.locator(".st-key-call-1 .so-fault")).to_have_count(0)


def test_nested_arguments_keep_their_types(program, page):
    args = {"box": {"kg": 2.0, "count": 2}, "lines": [{"sku": "a", "price": 1.0}], "sizes": [1, 2]}
    program.ask(request(args))
    field(page, "Box › Kg").fill("3")
    field(page, "Box › Count").fill("3")
    field(page, "Line 1 › Sku").fill("b")
    field(page, "Sizes").fill("[1, 2.0]")
    press(page, "Control+Enter")
    args = {"box": {"kg": 3.0, "count": 3}, "lines": [{"sku": "b", "price": 1.0}]}
    edited = {"action": "ship", "args": args | {"sizes": [1, 2.0]}}
    assert program.effects() == [("answer", repr([{"type": "edit", "args": edited}]))]


def test_description_is_markdown_that_fetches_nothing(program, page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    words = "# Ship it?\n**Now** ![logo](/spy.png) <img src=/spy.png> [x](javascript:alert(1))"
    program.ask(request({}, words, {"allow_respond": True}))
    described = page.locator(".so-markdown")
    expect(described.locator("strong")).to_have_text("Now")
    expect(described).to_contain_text("<img src=/spy.png>")
    expect(described.locator("img, a, h1")).to_have_count(0)
    field(page, "Reply in words").fill("Tomorrow")
    button(page, "Send reply").click()
    assert program.effects() == [("answer", repr([{"type": "response", "args": "Tomorrow"}]))]
    assert not [url for url in fetched if "spy" in url]


def test_second_question_of_a_node_warns_before_the_click(program, page):
    item = program.review("twice", {"amount": 1})
    expect(main(page)).not_to_contain_text("may repeat")
    field(page, "Amount").fill("41")
    press(page, "Control+Enter")
    program.follow(item)
    expect(page.locator(".st-key-preface")).to_contain_text("may repeat an earlier action")
    expect(page.locator(".so-earlier")).to_contain_text("Amount: 41")


def test_typed_question_gets_a_form(program, page):
    fields = {"seats": {"type": "integer"}, "vip": {"type": "boolean", "default": False}}
    fields |= {"note": {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": ["seats"]}
    program.ask({"question": "Book it?", "venue": "Town hall"}, schema)
    expect(main(page)).to_contain_text("Town hall")
    button(page, "Send answer").click()
    expect(page.locator("[class*=st-key-faulty-]")).to_contain_text("Fill in Seats")
    field(page, "Seats").fill("0")
    press(page, "Control+Enter")
    assert program.effects() == [("answer", "{'seats': 0, 'vip': False}")]


@pytest.mark.parametrize(
    ("schema", "typed", "label", "answer"),
    [
        ({"type": "boolean"}, None, "No", False),
        ({"type": "integer"}, "0", "Send answer", 0),
        ({"enum": ["red", None]}, None, "Send no value", None),
        ({"type": "array", "items": {"type": "string"}}, None, "Send it empty", []),
        ({"type": "object"}, "{}", "Send answer", {}),
    ],
)
def test_falsy_answer_arrives_as_it_was_given(program, page, schema, typed, label, answer):
    program.ask("Well?", schema)
    if typed:
        page.get_by_label("Your answer").first.fill(typed)
    button(page, label).click()
    if answer is False:  # This node takes it for no refusal.
        read(page)
        button(page, "Send it anyway").click()
    assert program.effects() == [("answer", repr(answer))]


def test_tool_call_at_a_breakpoint_runs_as_changed(program, page):
    program.review("stopped")
    field(page, "Pay › Amount").fill("39")
    press(page, "Control+Enter")
    assert program.effects() == [("pay", "Acme", 39, True)]


def test_edit_at_a_breakpoint_stops_at_the_next_and_cancel_ends_the_thread(program, page):
    item = program.review("guarded", {"amount": 40})
    field(page, "Amount").fill("4000")
    button(page, "Approve with changes").click()
    program.follow(item)
    expect(heading(page)).to_have_text("Run “Wire”")
    button(page, "Cancel").click()
    button(page, "Cancel and end the thread").click()
    assert program.effects("cancelled") == []


def test_bulk_confirmation_shows_every_call(program, page):
    program.leave("several")
    page.goto("/?workflow=several")
    page.locator(".st-key-page-box label").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".so-cards b")).to_have_text(["1. Pay", "2. Mail", "3. Pay"])
    read(page)
    button(page, "Approve 1 item").click()
    assert len(program.effects()) == 3


def test_huge_and_deep_payloads_break_neither_the_inbox_nor_review(program, page):
    deep = "core"
    for _ in range(100):
        deep = {"in": deep}
    wide = {f"key {number}": number for number in range(5000)}
    for args in ({"text": "word " * 400_000, "raw": b"\xff"}, deep, wide):
        program.ask(request(args, "[" * 50_000))
        expect(button(page, "Cancel")).to_be_visible()
        assert page.locator(".stMain *").count() < 5000
    expect(page.locator(".st-key-proposal")).to_contain_text("Show the other 4,750 of 4,850")
    page.goto("/")
    expect(page.get_by_role("link", name="Ship")).to_have_count(3)


def test_project_with_its_own_app_and_graphs_is_assigned_and_resumed(project, page):
    page.goto("/")
    page.get_by_role("link", name="3 unassigned threads").click()
    expect(button(page, "Confirm for all 3")).to_be_disabled()
    pick(page, "Which graph wrote them?", "Billing")
    expect(button(page, "Confirm for all 3")).to_be_enabled()
    button(page, "Only this one").first.click()
    expect(main(page)).to_contain_text("Assigned 1 thread.")
    read(page)
    button(page, "Confirm for all 2").click()
    expect(main(page)).to_contain_text("Every thread has its graph")
    page.goto("/?workflow=billing")
    expect(page.get_by_role("link", name="Bill 40?")).to_have_count(3)
    page.get_by_role("link", name="Bill 40?").first.click()
    button(page, "Yes").click()
    assert until(lambda: (project / "a").exists() and (project / "a").read_text()) == (
        "paid and filed"
    )


def test_graphs_page_shows_steps_state_load_errors_and_the_last_check(project, page):
    page.goto("/graphs?graph=guarded")
    expect(main(page).get_by_role("alert")).to_contain_text("lost.py")
    expect(page.locator(".st-key-diagram")).to_contain_text("wire")
    expect(page.get_by_role("row", name="answers")).to_contain_text("add")
    expect(main(page)).to_contain_text("signoff check guarded")
    check = [sys.executable, "-m", "signoff", "check", "billing", "--yes", "--input", "{}"]
    subprocess.run([*check, "--graphs", "langgraph.json", "--db", "signoff.db"], cwd=project)
    page.goto("/graphs?graph=billing")
    expect(page.locator(".so-list .so-badge")).to_have_count(9)


def test_new_builds_its_form_from_the_input_and_context(program, page):
    page.goto("/new?start=Order")
    field(page, "Item").fill("mugs")
    field(page, "Count").fill("2")
    pick(page, "Size", "large")
    field(page, "Region").fill("us")
    button(page, "Submit").click()
    expect(heading(page)).to_have_text("Order 2 large mugs in Shop(region='us', discount=0.5)?")
