"""A thread's page: its conversation, the box for another message, and the step that it is in."""

from pathlib import Path

from playwright.sync_api import Page, expect

from signoff import Desk
from tests.browser.driving import RUST, ask, button, double_click, field, plan, read, settled

BAIT = "Learning <img src=/leak/a.png> ![b](/leak/b.png) on Udemy for 2 weeks"


def test_a_double_click_sends_one_message_which_stays_text(page: Page, desk: Desk) -> None:
    item, fetched = plan(desk, owner="talker"), []
    desk.wait(desk.decide(item.id, "approve", by="Lee").thread_id)
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"/threads?thread={item.thread_id}")
    said = page.locator(".so-said")
    expect(said).to_contain_text([RUST, "Rust on Udemy"])

    field(page, "Your message").fill(BAIT)
    double_click(page, button(page, "Send"), 150, counted=False)

    expect(page.get_by_role("link", name="Review")).to_have_count(2)
    expect(said).to_contain_text([RUST, "Rust on Udemy", BAIT])
    expect(field(page, "Your message")).to_have_value("")
    expect(button(page, "Send")).to_be_disabled()
    assert [event.kind for event in desk.history(item.thread_id)].count("sent") == 1
    assert not [url for url in fetched if "/leak/" in url]


def test_what_is_typed_outlasts_a_colleagues_turn(page: Page, desk: Desk) -> None:
    thread_id = desk.wait(desk.decide(plan(desk).id, "cancel", by="Lee").thread_id).id
    page.goto(f"/threads?thread={thread_id}")
    mine = "Learning Zig on Udemy for 3 weeks"
    field(page, "Your message").fill(mine)

    (theirs,) = desk.wait(desk.send(thread_id, "Learning Go on Udemy", by="Lee").id).items
    expect(page.get_by_text("no message while it waits for review")).to_be_visible()
    desk.decide(theirs.id, "cancel", by="Lee")
    expect(page.locator(".so-said")).to_have_count(4)
    expect(button(page, "Send")).to_be_enabled()
    settled(page)
    read(page)
    field(page, "Your message").press("Control+Enter")

    expect(page.locator(".so-said").last).to_contain_text(mine)


def test_a_running_thread_shows_its_step(page: Page, desk: Desk, tmp_path: Path) -> None:
    (slow := tmp_path / "slow").touch()
    try:
        item = ask(desk, "Pay whom?", slow_while=str(slow))
        desk.decide(item.id, "reply", "Acme", by="Lee")
        page.goto(f"/threads?thread={item.thread_id}")
        expect(page.get_by_text("It is in the step “Ask”.")).to_be_visible()
    finally:
        slow.unlink()
    expect(page.get_by_text("Done", exact=True)).to_be_visible()
    expect(page.get_by_text("It is running.")).to_have_count(0)
    expect(field(page, "Your message")).to_have_count(0)
