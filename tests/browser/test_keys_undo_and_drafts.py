"""Keyboard, undo, drafts and recent decisions, on a server whose decisions wait to be undone."""

import re
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from signoff import Desk
from signoff.domain.items import Item
from tests.browser.driving import (
    GRAPHS,
    ask,
    button,
    field,
    go,
    heading,
    on_screen,
    pick,
    plan,
    press,
    ready,
    review,
    signoff_serve,
)
from tests.support.waiting import until

DATED = {
    "signoff": 1,
    "title": "Dated",
    "data": {"due": "2026-03-11", "size": "small", "ratio": 2.5},
    "schema": {"properties": {"due": {"format": "date"}, "size": {"enum": ["small", "large"]}}},
}


@pytest.fixture(scope="module")
def patient(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("patient")
    with (
        signoff_serve(folder, "--graphs", str(GRAPHS), SIGNOFF_UNDO_SECONDS="600") as server,
        browser.new_context(base_url=server.url) as context,
        Desk.open(folder / "signoff.db", GRAPHS, workers=0) as desk,
    ):
        yield server, context, desk


@pytest.fixture
def desk(patient):
    yield (desk := patient[2])
    for item in desk.waiting():
        desk.end(item.thread_id, by="the test")


@pytest.fixture
def user(desk):
    """Each test is another person, with no decisions and no drafts."""
    return desk.as_user(f"lee-{uuid4().hex[:8]}")


@pytest.fixture
def page(patient, user):
    server, context, _ = patient
    context.add_cookies([{"name": "signoff_name", "value": user.person.name, "url": server.url}])
    with context.new_page() as page:
        yield page


def choice(desk: Desk, title: str, **state: str) -> Item:
    return ask(desk, {"title": title, "options": ["approve", "cancel", "Later"]}, **state)


def decided(user):
    """Oldest first."""
    return [(d.item_id, d.action, d.value, d.note) for d in reversed(user.recent_decisions(20))]


def test_mixed_items_are_cleared_by_keyboard_alone(page, desk, user):
    skipped, whole = choice(desk, "Not now"), plan(desk)
    lacking = plan(desk, "Started studying Kubernetes")
    refused, put_off, asked = choice(desk, "Pay"), choice(desk, "Ship"), ask(desk, "How many?")
    page.goto("/review")
    for item, keys, words in [
        (skipped, "s", None),
        (whole, "a", None),
        (lacking, "e", "Udemy"),
        (refused, "x", "a sure excuse"),
        (put_off, "1", None),
        (asked, "r", "six, as usual"),
        (skipped, "a", None),
    ]:
        on_screen(page, item)
        press(page, keys)
        if words:
            expect(page.locator("input:focus, textarea:focus")).to_have_count(1)
            page.keyboard.type(words)
            press(page, "Control+Enter")
        if item is asked:  # Nothing tells what its node expects, so the value is shown first.
            page.wait_for_selector(".st-key-unsent [aria-keyshortcuts]")
            press(page, "Control+Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert decided(user) == [
        (whole.id, "approve", None, None),
        (lacking.id, "approve", {"platform": "Udemy"}, None),
        (refused.id, "cancel", None, "a sure excuse"),
        (put_off.id, "reply", "Later", None),
        (asked.id, "reply", "six, as usual", None),
        (skipped.id, "approve", None, None),
    ]


@pytest.mark.parametrize("key", ["a", "Enter"])
def test_held_key_decides_one_item(page, desk, user, key):
    first, second, third = (choice(desk, title) for title in ("First", "Second", "Third"))
    review(page, first)
    button(page, "Approve").focus()
    page.keyboard.down(key)
    on_screen(page, second)
    button(page, "Approve").focus()
    for _ in range(10):
        page.keyboard.down(key)  # without an up, this is the keyboard's repeat
    page.keyboard.up(key)
    press(page, "1")
    on_screen(page, third)
    assert [(id, action) for id, action, *_ in decided(user)] == [
        (first.id, "approve"),
        (second.id, "reply"),
    ]


def test_press_from_before_an_item_was_drawn_does_not_decide_it(page, desk, user):
    first, second = choice(desk, "First"), choice(desk, "Second")
    review(page, first)
    page.evaluate("window.early = new KeyboardEvent('keydown', {key: 'a', bubbles: true}); 0")
    press(page, "a")
    on_screen(page, second)
    page.evaluate("document.body.dispatchEvent(window.early)")
    press(page, "1")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert [action for _, action, *_ in decided(user)] == ["approve", "reply"]


def test_typing_decides_nothing_and_edit_stays_with_the_thread(page, desk, user):
    choice(desk, "Older")
    review(page, item := plan(desk))
    press(page, "e")
    page.keyboard.type("Haskell a x s u 1")
    press(page, "Enter", "Tab", "Tab", "Tab", "Tab")
    expect(field(page, "Duration in weeks")).to_be_focused()
    press(page, "9", "Escape", "e")
    expect(heading(page)).to_contain_text("Haskell")
    changes = {"skill": "Haskell a x s u 1", "duration_weeks": 9}
    assert decided(user) == [(item.id, "edit", changes, None)]


def test_refused_key_leads_to_the_field_at_fault(page, desk, user):
    review(page, plan(desk, "Started studying Kubernetes"))
    press(page, "a")
    expect(field(page, "Platform")).to_be_focused()
    assert decided(user) == []


def test_undo_brings_back_the_item_and_what_was_typed(page, desk, user):
    first, second = plan(desk), plan(desk, "Learning Go on Udemy")
    review(page, first)
    field(page, "Platform").fill("Coursera")
    press(page, "Control+Enter")
    on_screen(page, second)
    field(page, "Reply in words").fill("half a thou")
    button(page, "Undo").click()
    on_screen(page, first)
    expect(field(page, "Platform")).to_have_value("Coursera")
    expect(page.get_by_role("status")).to_contain_text("Undone: Rust on Udemy")
    assert [d.state for d in user.recent_decisions()] == ["undone"]

    press(page, "u")
    expect(page.get_by_text("Nothing was undone")).to_be_visible()
    press(page, "a")
    on_screen(page, second)
    expect(field(page, "Reply in words")).to_have_value("half a thou")
    assert decided(user)[-1] == (first.id, "approve", {"platform": "Coursera"}, None)


def test_undo_right_after_a_decision_takes_back_that_one(page, desk, user):
    first, second, _ = choice(desk, "First"), plan(desk), plan(desk)
    review(page, first)
    press(page, "a")
    on_screen(page, second)
    press(page, "a", "u")
    expect(page.get_by_role("status")).to_contain_text("Undone: Rust on Udemy")
    on_screen(page, second)
    expect(field(page, "Duration in weeks")).to_have_value("6")
    assert [d.state for d in user.recent_decisions()] == ["undone", "stored"]


def test_draft_survives_a_reload_and_a_page_change(page, desk, user):
    review(page, item := ask(desk, DATED))
    page.get_by_role("spinbutton", name="day").press_sequentially("25")
    pick(page, "Size", "large")
    field(page, "Ratio").fill("7")
    page.reload()
    ready(page)
    expect(field(page, "Ratio")).to_have_value("7")

    field(page, "Reply in words").fill("still thinki")
    go(page, "Threads")
    expect(heading(page)).to_have_text("Threads")
    go(page, "Review")
    on_screen(page, item)
    expect(field(page, "Reply in words")).to_have_value("still thinki")
    field(page, "Reply in words").fill("")
    page.get_by_role("spinbutton", name="month").press_sequentially("04")
    press(page, "Control+Enter")
    changes = {"due": "2026-04-25", "size": "large", "ratio": 7}
    assert until(lambda: decided(user)) == [(item.id, "approve", changes, None)]


def test_saving_a_draft_leaves_a_half_typed_number_alone(page, desk, user):
    review(page, ask(desk, DATED))
    field(page, "Ratio").select_text()
    page.keyboard.type("1.05", delay=600)
    expect(field(page, "Ratio")).to_have_value("1.05")


def test_item_that_changed_under_its_draft_says_so_and_keeps_the_text(page, desk, user):
    review(page, item := plan(desk))
    field(page, "Feedback").fill("A long opinion")
    until(lambda: user.draft(item))
    desk.decide(item.id, "edit", {"platform": "Coursera"}, by="Lee")
    review(page, changed := desk.wait(item.thread_id).items[0])
    expect(page.get_by_role("alert")).to_contain_text(re.compile("changed.*A long opinion"))
    expect(field(page, "Feedback")).to_have_value("")

    field(page, "Course name").fill("Basics")
    page.reload()
    ready(page)
    expect(field(page, "Course name")).to_have_value("Basics")
    expect(page.get_by_role("alert")).to_contain_text("A long opinion")
    button(page, "Discard this text").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert desk.waiting() == [changed]


def test_failure_after_moving_on_stays_in_sight_until_seen_to(page, desk, user, tmp_path: Path):
    (fault := tmp_path / "fault").write_text("The bank is down")
    doomed = choice(desk, "Pay", broken_while=str(fault))
    review(page, choice(desk, "Current"))
    desk.decide(doomed.id, "approve", by=user.person.name)
    for number in range(6):
        desk.decide(choice(desk, f"Other {number}").id, "approve", by=user.person.name)
    expect(page.get_by_role("link", name="Approved · Other 5")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("failed: Pay.*The bank is down"))
    desk.end(doomed.thread_id, by="Lee")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("link", name="Other 5").click()
    expect(page).to_have_url(re.compile(f"receipt.decision={user.recent_decisions()[0].id}"))


def test_thread_that_asks_again_after_a_delay_is_linked(page, desk, user):
    item = plan(desk)
    review(page, choice(desk, "Current"))
    desk.decide(item.id, "approve", {"rating": 9}, by=user.person.name, delay=0.1)
    expect(page.get_by_role("alert")).to_contain_text("came back unsaved: Rust on Udemy")
    page.get_by_role("link", name="Review it").click()
    expect(field(page, "Rating")).to_have_value("9")


def test_undo_and_skip_are_in_reach_on_a_phone(page, desk, user):
    page.set_viewport_size({"width": 390, "height": 844})
    first, second = plan(desk), plan(desk, "Learning Go on Udemy")
    review(page, first)
    button(page, "Approve").click()
    on_screen(page, second)
    for name in ("Undo", "Approve", "Skip"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    button(page, "Undo").click()
    on_screen(page, first)
