"""Two reviewers at once, neither of whom gave a name."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import button, field, heading, on_screen, plan, review, visitor
from tests.support.waiting import until


@pytest.fixture
def other(browser, server):
    with browser.new_context(base_url=server.url) as context:
        yield context.new_page()


def test_each_has_a_draft_of_their_own_and_hears_of_the_others_decision(page, other, desk):
    item = plan(desk)
    review(page, item)
    field(page, "Platform").fill("Coursera")
    until(lambda: visitor(desk, page).draft(item))

    other.goto("/")
    field(other, "Select this page").click()
    button(other, "Approve…").click()
    expect(heading(other)).to_have_text("Nothing to approve")
    expect(other.get_by_role("alert")).to_contain_text("has it open.")
    review(other, item)
    expect(field(other, "Platform")).to_have_value("Udemy")

    page.reload()
    on_screen(page, item)
    expect(field(page, "Platform")).to_have_value("Coursera")
    desk.decide(item.id, "cancel", by="Lee")
    expect(page.get_by_role("alert")).to_contain_text("Cancelled by Lee meanwhile.")
    page.reload()
    expect(page.get_by_text("What you had typed")).to_be_visible()
    expect(page.get_by_text("Coursera", exact=True)).to_be_visible()
