"""What runs is what the card showed: held items, changed questions, exact and emptied values."""

import json
from datetime import date
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from signoff import Desk
from tests.browser import own_graphs
from tests.browser.baiting import Bait
from tests.browser.driving import (
    button,
    empty_inbox,
    field,
    heading,
    on_screen,
    press,
    read,
    settled,
    signoff_serve,
    visitor,
)
from tests.browser.program import Program, choose, main, request
from tests.support import hazards
from tests.support.waiting import until

MUGS = {"item": "mugs", "count": 2, "size": "large"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    graphs = {name: f"tests.browser.own_graphs:{name}" for name in own_graphs.NAMES}
    (folder / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    return folder


@pytest.fixture(scope="module")
def visitors(project, browser):
    with (
        signoff_serve(project, "--graphs", str(project / "langgraph.json")) as server,
        browser.new_context(base_url=server.url) as context,
    ):
        yield context


@pytest.fixture
def page(visitors):
    with visitors.new_page() as page:
        yield page


@pytest.fixture
def program(project, tmp_path, page):
    graphs = {name: getattr(own_graphs, name) for name in own_graphs.NAMES}
    with Desk.open(project / "signoff.db", graphs, workers=0) as desk:
        yield (program := Program(project, tmp_path, page, desk))
        hazards.release(program.world)
        empty_inbox(desk)


def faulty(page):
    return page.locator("[class*=st-key-faulty-]")


def select_all(page, verb):
    page.goto("/")
    page.locator(".st-key-page-box label").click()
    page.get_by_role("button", name=verb).click()


def leave_out(within, name):
    within.get_by_text("Leave an argument out").click()
    button(within, name).click()


def open_receipt(program, item):
    """By its address, since the strip may still begin with the decision before it."""
    decision = program.desk.as_user("lee").decision_on(item.id)
    program.page.locator(f".st-key-recent a[href*='{decision.id}']").click()


def edited(args):
    return [{"type": "edit", "args": {"action": "ship", "args": args}}]


# Held items


def test_supplied_context_is_checked_shown_and_can_be_corrected(program, page):
    item = program.review("order", MUGS)
    expect(page.locator(".st-key-preface")).to_contain_text("Held. Another program ran")
    expect(button(page, "Go on")).to_have_count(0)
    expect(field(page, "Region")).to_have_value("eu")
    field(page, "Discount").fill("")
    button(page, "Supply this context").click()
    expect(faulty(page)).to_contain_text("Fill in Discount")
    field(page, "Discount").fill("0.25")
    press(page, "Control+Enter")
    expect(page.locator(".so-context dd")).to_have_text(["eu", "0.25"])
    expect(button(page, "Go on")).to_be_visible()

    page.get_by_role("link", name="Correct it").click()
    page.get_by_text("Correct the context").click()
    field(page, "Region").fill("us")
    button(page, "Supply this context").click()
    expect(page.locator(".so-context dd")).to_have_text(["us", "0.25"])
    (corrected,) = program.desk.thread(item.thread_id).items
    assert corrected.id != item.id


def test_held_item_is_marked_left_out_of_bulk_and_comes_last(program, page):
    held = program.leave("order", MUGS)
    free = program.leave("locked")
    page.goto("/")
    expect(page.locator(f".st-key-row-{held.id}")).to_contain_text("Held: needs its context")
    select_all(page, "Approve")
    expect(heading(page)).to_have_text("Approve 1 item?")
    expect(main(page).get_by_role("alert")).to_contain_text("It is held")
    page.goto("/review")
    on_screen(page, free)
    press(page, "a")
    on_screen(page, held)
    button(page, "End").click()
    button(page, "End the thread").click()
    until(lambda: program.desk.thread(held.thread_id).status == "cancelled")


def test_threads_page_takes_the_context(program, page):
    item = program.leave("order", MUGS)
    page.goto(f"/threads?thread={item.thread_id}")
    expect(main(page).get_by_role("alert")).to_contain_text("Held. Another program ran")
    field(page, "Discount").fill("")
    button(page, "Supply this context").click()
    expect(faulty(page)).to_contain_text("Fill in Discount")
    field(page, "Discount").fill("0.25")
    button(page, "Supply this context").click()
    expect(page.locator(".so-context dd")).to_have_text(["eu", "0.25"])
    expect(page.locator(".st-key-events")).to_contain_text("Context supplied by")


def test_what_is_too_large_to_show_can_only_be_cancelled(program, page):
    program.ask(request({"sql": "SELECT 1; " * 60_000 + "DROP TABLE users"}))
    expect(page.locator(".st-key-preface")).to_contain_text("too large to show whole")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    button(page, "Cancel").click()
    button(page, "Cancel this item").click()
    assert program.effects() == [("answer", repr([{"type": "ignore", "args": None}]))]


# Questions that are asked again


def test_changed_question_comes_back_marked_and_only_a_ticked_field_may_differ(program, page):
    price = program.world.folder / "price"
    price.write_text("100")
    first = program.review("quote")
    expect(page.locator(".st-key-allow")).to_have_count(0)
    price.write_text("101")
    press(page, "a")
    again = program.follow(first)
    expect(page.locator(".st-key-latest")).to_contain_text("but not used: Buy")
    expect(page.locator(".so-differences del").first).to_have_text("100")
    expect(page.locator(".so-differences ins").first).to_have_text("101")
    expect(page.locator(".st-key-allow input:checked")).to_have_count(0)

    select_all(page, "Approve")
    expect(main(page).get_by_role("alert")).to_contain_text("It changed after it was answered")

    program.open(again)
    price.write_text("102")
    page.get_by_text("Allow “Ref” to differ").click()
    button(page, "Approve").click()
    program.follow(again)
    assert program.world.effects() == []
    expect(page.locator(".st-key-allow input:checked")).to_have_count(0)
    page.get_by_text("Allow “Ref” to differ").click()
    button(page, "Approve").click()
    assert program.effects() == [("accept", 102)]
    open_receipt(program, again)
    expect(page.locator(".so-receipt")).to_contain_text("Allowed to differRef")


def test_strip_leads_to_the_new_question_and_a_tick_goes_with_cancel(program, page):
    (program.world.folder / "price").write_text("100")
    other = program.leave("locked")
    program.review("quote")
    press(page, "a")
    until(lambda: any(item.changed for item in program.desk.waiting()))
    program.open(other)
    expect(page.locator(".st-key-alerts")).to_contain_text("had changed when its step ran again")
    page.get_by_role("link", name="Review it").click()
    page.get_by_text("Allow “Ref” to differ").click()
    button(page, "Cancel").click()
    button(page, "Cancel this call").click()
    assert program.effects() == [("ignore", 100)]


def test_outside_text_stays_text_in_differences_contexts_and_what_is_left_out(program, page):
    page.goto("/")
    bait, payload = Bait(page, page.url.rstrip("/")), program.world.folder / "payload"
    payload.write_text(json.dumps(request({bait("name"): bait("was")})))
    item = program.review("echo")
    bait.check("name", "was")
    field(page, "Region").fill(bait("region"))
    button(page, "Supply this context").click()
    payload.write_text(json.dumps(request({bait("name"): bait("now")})))
    leave_out(main(page), bait("name"))
    press(page, "a")
    program.follow(item)
    expect(page.locator(".st-key-allow")).to_contain_text(f"Allow “{bait('name')}” to differ")
    bait.check("name", "region")
    assert bait.fetched() == []


# Exact, emptied and left-out values


def test_exact_values_are_shown_and_changed_exactly(program, page):
    row = {"price": Decimal("19.90"), "id": 2**53 + 1, "rate": 0.1 + 0.2, "scan": b"\x00\xff"}
    args = {"row": row, "total": Decimal("0.10"), "due": date(2027, 1, 31), "key": 2**60 + 1}
    program.ask(request(args | {"mass": 1234567.891}))
    for label, shown in {
        "Row › Price": "19.90",
        "Row › Id": "9007199254740993",
        "Row › Rate": "0.30000000000000004",
        "Mass": "1234567.891",
    }.items():
        expect(field(page, label)).to_have_value(shown)
    expect(page.locator(".so-fixed")).to_contain_text("2 bytes")
    expect(page.locator(".stDateInput")).to_have_count(1)
    field(page, "Total").fill("1,100")
    button(page, "Approve with changes").click()
    expect(faulty(page)).to_contain_text("could be either")
    settled(page)
    field(page, "Total").fill("12345678901234567.10")
    field(page, "Row › Price").fill("20.00")
    field(page, "Key").fill(str(2**60 + 3))
    field(page, "Mass").fill("7654321.1234567")
    press(page, "Control+Enter")
    args |= {"row": row | {"price": Decimal("20.00")}, "total": Decimal("12345678901234567.10")}
    args |= {"key": 2**60 + 3, "mass": 7654321.1234567}
    assert program.effects() == [("answer", repr(edited(args)))]


def test_emptied_arguments_are_sent_empty_and_leaving_out_is_a_choice(program, page):
    args = {"cc": "boss", "tags": ["a"], "sizes": [1], "count": 2, "bcc": "audit"}
    item = program.ask(request(args))
    for label in ("Cc", "Tags", "Sizes", "Count"):
        field(page, label).fill("")
    leave_out(main(page), "Bcc")
    mine = visitor(program.desk, page)
    until(lambda: (draft := mine.draft(item)) and draft.typed["said"].get("Leave out") == ["bcc"])
    program.open(item)
    expect(button(page, "Bcc")).to_have_attribute("aria-pressed", "true")
    button(page, "Approve with changes").click()
    sent = edited({"cc": "", "tags": [], "sizes": [], "count": None})
    assert program.effects() == [("answer", repr(sent))]
    expect(page.locator(".st-key-latest")).to_contain_text("Bcc left out.")
    open_receipt(program, item)
    after = ["(empty)"] * 3 + ["(no value)", "(left out)"]
    expect(page.locator(".so-receipt ins")).to_have_text(after)
    page.get_by_role("link", name="Open the thread").click()
    expect(page.locator(".st-key-events")).to_contain_text("Bcc(left out)")


def test_next_card_says_what_was_left_out_earlier(program, page):
    item = program.review("twice", {"amount": 1})
    leave_out(main(page), "Urgent")
    button(page, "Approve with changes").click()
    program.follow(item)
    expect(page.locator(".so-earlier")).to_contain_text("Urgent left out")
    assert program.world.effects() == [("pay", "Acme", 40, False)]


def test_one_of_several_calls_can_have_an_argument_left_out(program, page):
    program.review("several")
    for number, choice in enumerate(["Approve", "Cancel", "Cancel"], 1):
        choose(page, number, choice)
    leave_out(page.locator(".st-key-call-1"), "Urgent")
    button(page, "Send choices").click()
    assert program.effects() == [("pay", "Acme", 40, False)]
    page.get_by_role("link", name="Approved 1 of 3").click()
    expect(page.locator(".so-receipt ins")).to_have_text("(left out)")


def test_null_that_the_schema_forbids_is_refused_at_its_field_but_stops_no_cancel(program, page):
    program.review("per_call")
    field(page, "Amount").fill("")
    button(page, "Approve with changes").click()
    expect(faulty(page)).to_contain_text("Amount must be a whole number")
    field(page, "Amount").fill("ten")
    button(page, "Approve with changes").click()
    expect(faulty(page)).to_contain_text("Type a number")
    button(page, "Cancel").click()
    button(page, "Cancel this call").click()
    assert program.effects() == []


def test_call_that_the_tool_refused_is_not_reported_as_a_success(program, page):
    program.review("batched")
    field(page, "Amount").fill("")
    button(page, "Approve with changes").click()
    expect(page.locator(".st-key-latest .so-bad")).to_contain_text("but refused by the tool")
    expect(page.locator(".so-earlier")).to_contain_text("Refused by the tool")
    page.get_by_role("link", name="Refused by the tool").first.click()
    expect(page.locator(".so-heading .so-bad")).to_have_text("Refused by the tool")
    expect(page.locator(".so-receipt .so-good")).to_have_count(0)
    page.get_by_role("link", name="Open the thread").click()
    expect(page.locator(".so-event.so-bad")).to_contain_text("refused the call")
    assert program.world.effects() == []


def test_bulk_names_a_call_that_the_tool_refused(program, page):
    program.leave("mistaken")
    select_all(page, "Approve")
    expect(heading(page)).to_have_text("Approve 1 item?")
    read(page)
    button(page, "Approve 1 item").click()
    expect(page.locator(".so-heading")).to_contain_text("1 refused by the tool")
    expect(page.locator(".st-key-outcomes .so-bad")).to_have_text("Refused by the tool")


# Cards and threads


@pytest.mark.filterwarnings("ignore:NodeInterrupt is deprecated")
def test_node_that_raised_an_interrupt_gives_its_reason_and_takes_a_change(program, page):
    program.review("limited", {"amount": 500})
    expect(page.locator(".st-key-preface")).to_contain_text("500 is over the limit of 100.")
    field(page, "Amount").fill("90")
    press(page, "Control+Enter")
    assert program.effects() == [("transfer", 90)]


def test_parallel_items_of_one_node_have_drafts_of_their_own(program, page):
    program.leave("greetings", {})
    items = program.desk.thread(program.thread).items
    for item in items:
        program.open(item)
        page.get_by_text("Text", exact=True).click()
        expect(field(page, "Your answer")).to_have_value("")
        field(page, "Your answer").fill(f"Not {item.title}")
        button(page, "Skip").click()
        expect(page.locator(".st-key-latest")).to_contain_text("Skipped")
    assert len(items) == 2
    for item in items:
        program.open(item)
        expect(field(page, "Your answer")).to_have_value(f"Not {item.title}")
        expect(main(page)).not_to_contain_text("changed while you had a draft")


def test_retry_warns_of_a_step_that_may_never_have_run(program, page):
    program.leave("chain", {}, interrupt_before=["draft"])
    page.goto(f"/threads?thread={program.thread}")
    expect(main(page)).to_contain_text("Runs “Draft”, which may never have run")
    expect(main(page)).not_to_contain_text("again")


def test_thread_whose_node_no_longer_asks_offers_no_retry(program, page):
    item = program.leave("moody", {})
    (program.world.folder / "silent").touch()
    program.desk.decide(item.id, "reply", "yes", by="lee")
    page.goto(f"/threads?thread={program.thread}")
    expect(button(page, "Ask again")).to_be_visible()
    expect(button(page, "End")).to_be_visible()
    expect(button(page, "Retry")).to_have_count(0)


def test_hung_thread_is_stopped_and_retry_waits_for_its_step(program, page):
    item = program.leave("hanging", {})
    program.desk.decide(item.id, "reply", "yes", by="lee")
    until(lambda: program.world.effects("entered"))
    page.goto(f"/threads?thread={program.thread}")
    button(main(page), "Stop").click()  # During a long run, Streamlit shows a Stop of its own.
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("may still run to its end")
    button(page, "Stop this run").click()
    expect(main(page)).to_contain_text("Retry and Ask again are refused until")
    expect(button(page, "Retry")).to_have_count(0)
    hazards.release(program.world)
    expect(button(page, "Retry")).to_be_visible()
    assert program.world.effects("send") == []
