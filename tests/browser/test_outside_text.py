"""Markdown, HTML and image links in outside text stay text and fetch nothing."""

from pathlib import Path

from playwright.sync_api import Page, expect

from signoff import Desk
from tests.browser.baiting import Bait
from tests.browser.driving import Server, ask, button, field, heading, plan, review


def test_outside_text_stays_text_on_every_page(
    page: Page, desk: Desk, server: Server, tmp_path: Path
) -> None:
    bait = Bait(page, server.url)
    fault = tmp_path / "fault"
    fault.write_text(bait("error"))
    question = {
        "signoff": 1,
        "data": {bait("name"): "value"},
        "errors": {bait("name"): bait("fault")},
        **{key: bait(key) for key in ("title", "subject", "description", "source", "notice")},
    }
    odd = ask(desk, question, "odd", broken_while=str(fault))
    choice = ask(desk, {"options": [bait("option")], "data": {bait("key"): bait("value")}})
    typed = plan(desk, f"Learning Rust on Udemy. {bait('text')}", owner=bait("owner"))

    page.goto("/")
    bait.check("title", "subject", "owner")
    review(page, choice)
    bait.check("option", "key", "value")
    review(page, typed)
    bait.check("text", "owner")
    field(page, "Feedback").fill(bait("feedback"))
    button(page, "Approve").click()
    expect(heading(page)).to_have_text(bait("subject"))
    bait.check("title", "description", "source", "notice", "name", "fault")
    page.goto("/records")
    bait.check("owner", "feedback")

    desk.decide(odd.id, "cancel", by=bait("by"), note=bait("note"))
    desk.wait(odd.thread_id)
    page.goto(f"/review?item={odd.id}")
    bait.check("by", "note")
    page.goto("/threads")
    bait.check("subject", "by")
    page.goto(f"/threads?thread={odd.thread_id}")
    bait.check("error", "by", "note")
    page.get_by_role("tab", name="State").click()
    bait.check("source")
    page.get_by_role("tab", name="Graph").click()
    expect(page.locator(".node.current text")).to_have_text(f"{odd.node} (now)")
    bait.check()

    assert bait.fetched() == []
