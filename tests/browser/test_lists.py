"""The Inbox, Threads and Records."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from signoff import Desk
from signoff.domain.items import Item
from signoff.ui.screens.lists import PAGE_SIZE
from tests.browser.driving import answers, ask, button, field, heading, pick, plan, read, review


def test_new_item_appears_without_a_reload_or_losing_the_search(page: Page, desk: Desk) -> None:
    page.goto("/")
    field(page, "Search").press_sequentially("rust")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    plan(desk, "Learning Python on Coursera")
    plan(desk, owner="kim")
    row = page.locator("[class*=st-key-row-]")
    expect(row).to_contain_text([re.compile("Add a learning plan · For kim.*Waiting")])
    expect(field(page, "Search")).to_be_focused()
    expect(page).to_have_url(re.compile(r"search=rust"))
    row.click()
    expect(heading(page)).to_have_text("Rust on Udemy")


def test_page_and_filter_survive_a_reload(page: Page, desk: Desk) -> None:
    for number in range(PAGE_SIZE + 1):
        desk.submit("ask", {"question": f"Question {number}"})
    plan(desk)
    page.goto("/")
    expect(page.get_by_text(f"{PAGE_SIZE + 2} items waiting")).to_be_visible()
    rows = page.locator("[class*=st-key-row-]")
    pick(page, "Workflow", "Ask anything")
    expect(page.get_by_text(f"{PAGE_SIZE + 1} items waiting")).to_be_visible()
    page.get_by_role("button", name="Next page").click()
    expect(rows).to_have_count(1)
    page.reload()
    expect(page.get_by_text(f"{PAGE_SIZE + 1} items waiting")).to_be_visible()
    expect(rows).to_have_count(1)


@pytest.fixture
def failed(desk: Desk, tmp_path: Path) -> Item:
    """An item whose node failed after the answer "first". What broke it is mended."""
    fault = tmp_path / "fault"
    fault.write_text("The bank is closed")
    item = ask(desk, "Pay whom?", broken_while=str(fault))
    desk.decide(item.id, "reply", "first", by="Lee")
    assert desk.wait(item.thread_id).status == "failed"
    fault.unlink()
    return item


def test_failed_thread_is_counted_and_retried(page: Page, desk: Desk, failed: Item) -> None:
    page.goto("/")
    page.get_by_role("link", name=re.compile(r"\d failed thread")).click()
    page.locator(f"a[href*='{failed.thread_id}']").click()
    expect(page.get_by_role("alert")).to_contain_text("The bank is closed")
    expect(page.get_by_text("Runs “Ask” again, and so repeats")).to_have_count(2)
    read(page)
    button(page, "Retry").click()
    expect(page.get_by_text("Done", exact=True)).to_be_visible()
    assert answers(desk, failed) == ["first"]


def test_after_ask_again_the_new_answer_counts(page: Page, desk: Desk, failed: Item) -> None:
    page.goto(f"/threads?thread={failed.thread_id}")
    button(page, "Ask again").click()
    page.get_by_role("link", name="Review Pay whom?").click()
    page.get_by_text("Text", exact=True).click()
    field(page, "Your answer").fill("second")
    button(page, "Send answer").click()
    read(page)
    button(page, "Send this value").click()
    assert answers(desk, failed) == ["second"]


def test_failed_thread_can_be_ended(page: Page, desk: Desk, failed: Item) -> None:
    page.goto(f"/threads?thread={failed.thread_id}")
    button(page, "End").click()
    expect(page.get_by_text("Cancelled", exact=True)).to_be_visible()
    assert not desk.thread(failed.thread_id).values.get("answers")


def test_thread_shows_timeline_state_checkpoints_and_place(page: Page, desk: Desk) -> None:
    first = plan(desk)
    desk.decide(first.id, "edit", {"platform": "Coursera"}, by="Lee")
    item = desk.wait(first.thread_id).items[0]
    page.goto(f"/threads?thread={item.thread_id}")
    panel = page.get_by_role("tabpanel")
    expect(panel).to_contain_text("Edited by Lee")
    page.get_by_role("tab", name="State").click()
    expect(panel).to_contain_text("Duration weeks")
    page.get_by_role("tab", name="Checkpoints").click()
    expect(panel).to_contain_text(item.checkpoint_id)
    page.get_by_role("tab", name="Graph").click()
    expect(panel.locator(".node.current text")).to_have_text([f"{item.node} (now)"])


def test_records_of_one_owner_and_of_another_kind(page: Page, desk: Desk) -> None:
    for owner, skill in (("ann", "Go"), ("bob", "Zig")):
        trails = [{"trail_id": "trl_1", "skill": skill, "platform": "Udemy"}]
        desk.store.put(("career",), owner, {"contexts": [], "trails": trails})
    desk.store.put(("invoices", "paid"), "march", {"amount_due": 40})
    page.goto("/records?owner=ann")
    expect(page.get_by_text("Go on Udemy")).to_be_visible()
    expect(page.get_by_text(re.compile("Zig|trl_1")).filter(visible=True)).to_have_count(0)
    pick(page, "Kind", "Invoices › Paid")
    expect(page.get_by_text("Amount due")).to_be_visible()


def test_bad_links_and_empty_text_get_a_sentence(page: Page, desk: Desk) -> None:
    page.goto("/review?item=nonsense")
    expect(page.get_by_text("This item is not waiting")).to_be_visible()
    page.goto("/threads?thread=nonsense")
    expect(page.get_by_role("alert")).to_contain_text("nonsense")
    page.goto("/new")
    button(page, "Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("empty")


def test_failure_after_a_decision_is_said_at_once(page: Page, desk: Desk, tmp_path: Path) -> None:
    fault = tmp_path / "fault"
    fault.write_text("The bank is closed")
    item = ask(desk, {"title": "Pay", "options": ["approve"]}, broken_while=str(fault))
    review(page, item)
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("The bank is closed")
    page.get_by_role("link", name="Open the failed thread").click()
    expect(button(page, "Retry")).to_be_visible()
