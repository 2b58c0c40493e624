"""Rows and cards that can be told apart, and whose text is exactly the graph's."""

import pytest
from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import GRAPHS, ask, button, heading, read, review
from tests.browser.test_bulk import rows, select_page
from tests.support.waiting import until

MAIL = "Hi Bo,\n  \n    2*3*4 is _not_ **24**,  see <b>here</b>.\n# 1\n3. Thanks"
LONG = "Do you agree that " + "the supplier may ship the rest later, and " * 4 + "that we pay?"


@pytest.fixture
def configure(folder):
    def configure(**settings):
        config = {"graphs": {"ask": settings}}
        with Desk.open(folder / "signoff.db", GRAPHS, workers=0, config=config) as desk:
            desk.refresh()

    yield configure
    configure()


def test_a_mail_and_a_long_question_are_shown_once_and_exactly(page, desk):
    review(page, ask(desk, {"question": LONG, "to": "bo@example.com", "message": MAIL}))
    expect(heading(page)).to_have_text("Ask anything")
    expect(page.get_by_text("that we pay?")).to_have_count(1)
    seen = page.locator(".stMain").inner_text()
    assert (seen.count(MAIL), seen.count(LONG), seen.count("Do you agree")) == (1, 1, 1)


def test_transfers_are_told_apart_from_the_inbox_to_the_receipt(page, desk, configure):
    payees, shared = ["Acme", "Bolt", "Crane"], {"bank": "North", "speed": "normal", "fee": 2}
    items = [
        ask(
            desk,
            {"question": "Approve?", "options": ["approve", "cancel"]}
            | {"data": shared | {"wire": {"firm": to}}},
            slow_while=f"Rent for {to[0]}",
        )
        for to in payees
    ]
    page.goto("/")
    expect(rows(page)).to_contain_text([f"Firm: {to}" for to in payees])

    configure(title="Payments", show=["slow_while"])
    expect(rows(page)).to_contain_text(["Payments"] * 3)
    review(page, items[0])
    expect(page.locator(".so-shown-state")).to_contain_text("Rent for A")
    page.goto("/")
    select_page(page, "Approve…")
    expect(page.get_by_role("article")).to_contain_text([f"Rent for {to[0]}" for to in payees])
    button(page, "Approve 3 items").click()
    expect(rows(page)).to_contain_text([f"Approve? · Firm: {to}" for to in payees])
    until(lambda: all(desk.thread(item.thread_id).status == "done" for item in items))
    read(page)
    rows(page).last.get_by_role("link").click()
    expect(page.locator(".so-receipt .so-shown-state")).to_contain_text("Rent for C")
