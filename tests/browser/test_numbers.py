"""Numbers, as people in different countries type them."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import answers, ask, button, field, review

PRICE = {"signoff": 1, "title": "Price", "data": {"price": 19.9}}


@pytest.mark.parametrize(
    ("locale", "in_doubt", "typed", "meant"),
    [("en-US", "1,234", "29,99", 29.99), ("fr-FR", "1.234", "1 029,99", 1029.99)],
)
def test_a_number_is_read_as_it_is_meant_or_asked_about(
    browser, server, desk, locale, in_doubt, typed, meant
):
    item = ask(desk, PRICE)
    with browser.new_context(base_url=server.url, locale=locale) as context:
        review(page := context.new_page(), item)
        field(page, "Price").fill(in_doubt)
        button(page, "Approve").click()
        expect(page.locator(".so-fault")).to_contain_text("Type 1234 or 1.2340")
        field(page, "Price").clear()
        field(page, "Price").press_sequentially(typed)
        button(page, "Approve").click()
        assert answers(desk, item)[0]["value"] == {"price": meant}
