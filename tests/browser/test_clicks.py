"""One click decides the item that was on the screen, once, with what was typed."""

import pytest
from playwright.sync_api import Page, expect

from signoff import Desk
from signoff.domain.people import Person
from tests.browser.driving import (
    RUST,
    answers,
    ask,
    button,
    double_click,
    field,
    heading,
    on_screen,
    plan,
    read,
    review,
    saved_plans,
)
from tests.support.waiting import until


@pytest.mark.parametrize(("gap_ms", "counted"), [(0, True), (500, True), (300, False)])
def test_double_click_on_approve_decides_one_item(
    page: Page, desk: Desk, gap_ms: int, counted: bool
) -> None:
    first, second = plan(desk), plan(desk, "Learning Python on Coursera")
    # In a low window the buttons stick to its foot, so the next Approve is under the pointer.
    page.set_viewport_size({"width": 1280, "height": 560})
    review(page, first)
    double_click(page, button(page, "Approve"), gap_ms, counted=counted)
    expect(heading(page)).to_have_text("Python on Coursera")
    read(page)
    assert [item.id for item in desk.waiting()] == [second.id]
    expect(page.get_by_text("Approved: Rust on Udemy")).to_be_visible()


def test_next_item_takes_a_new_click_at_once_but_no_second_half(page: Page, desk: Desk) -> None:
    first = ask(desk, {"title": "First", "options": ["approve"]})
    second = ask(desk, {"title": "Second", "options": ["approve", "Later"]})
    review(page, first)
    button(page, "Approve").click()
    on_screen(page, second)
    button(page, "Approve").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    button(page, "Later").click()
    assert answers(desk, second) == ["Later"]


@pytest.mark.parametrize("gap_ms", [0, 150, 500])
def test_double_click_on_submit_starts_one_thread(page: Page, desk: Desk, gap_ms: int) -> None:
    user = desk.as_user(Person("lee", role="admin"))
    before = user.count_threads()
    page.goto("/new")
    field(page, "Your text").fill(RUST)
    double_click(page, button(page, "Submit"), gap_ms)
    expect(heading(page)).to_have_text("Rust on Udemy")
    read(page)
    assert (user.count_threads() - before, len(desk.waiting())) == (1, 1)


def test_value_still_being_typed_is_the_one_saved(page: Page, desk: Desk) -> None:
    review(page, plan(desk, owner="typist"))
    weeks = field(page, "Duration in weeks")
    weeks.select_text()
    weeks.press_sequentially("12")
    button(page, "Approve").click()
    [saved] = until(lambda: saved_plans(desk, "typist"))
    assert saved["duration_weeks"] == 12


def test_closing_the_tab_right_after_a_click_completes_it(page: Page, desk: Desk) -> None:
    item = plan(desk, owner="hasty")
    # Close the connection with the very message that carries the click: no tab closes sooner.
    page.add_init_script(
        """const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (data) {
            send.call(this, data);
            if (window.leaving) { this.close(); window.left = true; }
        }"""
    )
    review(page, item)
    # Not sooner, or the page's own refresh might be the message that closes it.
    page.evaluate("addEventListener('click', () => (window.leaving = true), true)")
    button(page, "Approve").click()
    page.wait_for_function("window.left")
    page.close()
    assert len(until(lambda: saved_plans(desk, "hasty"))) == 1


def test_loser_of_a_race_is_told_who_decided_what(page: Page, desk: Desk) -> None:
    item = plan(desk, owner="racer")
    review(page, item)
    field(page, "Platform").fill("Coursera")
    desk.decide(item.id, "cancel", by="Lee", note="A duplicate")
    button(page, "Approve").click()
    expect(page.get_by_role("alert").filter(has_text="not sent. Cancelled by Lee")).to_be_visible()
    expect(page.get_by_text("A duplicate").first).to_be_visible()
    expect(page.get_by_text("Coursera", exact=True)).to_be_visible()
    assert desk.wait(item.thread_id).status == "cancelled"
    assert saved_plans(desk, "racer") == []
