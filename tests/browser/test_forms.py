"""New's form, and lists of records, as only a browser shows them."""

from playwright.sync_api import expect

from tests.browser.driving import answers, ask, button, field, go, review, settled


def test_an_entry_is_unfolded_changed_and_removed(page, desk):
    lines = [{"sku": f"mug{n}", "price": 9.5} for n in range(6)]
    item = ask(desk, {"signoff": 1, "title": "Invoice", "data": {"lines": lines}})
    review(page, item)
    expect(field(page, "Line 2 › Price")).to_be_hidden()
    page.get_by_text("Line 2 · mug1").click()
    field(page, "Line 2 › Price").fill("ten")
    page.get_by_text("Line 1 · mug0").click()
    page.get_by_text("Remove Line 1").click()
    button(page, "Approve").click()
    faulty = page.locator("[class*=st-key-faulty-]")
    expect(faulty).to_contain_text("Line 2 › Price")
    settled(page)
    field(page, "Line 2 › Price").fill("29,99")
    button(page, "Approve").click()
    assert answers(desk, item)[0]["value"] == {"lines": [lines[1] | {"price": 29.99}, *lines[2:]]}


def test_back_from_an_item_finds_new_as_it_was(page, desk):
    page.goto("/new")
    field(page, "Workflow").click()
    page.get_by_role("option", name="Ask anything").click()
    field(page, "Question").fill("Ship it?")
    field(page, "Owner").fill("ana")
    button(page, "Submit").click()
    expect(button(page, "Skip")).to_be_visible()
    page.go_back()
    expect(field(page, "Workflow")).to_have_value("Ask anything")
    expect(field(page, "Owner")).to_have_value("ana")
    settled(page)
    page.get_by_role("tab", name="Import").click()
    expect(page.get_by_test_id("stFileUploader")).to_be_visible()
    go(page, "Review")
    expect(button(page, "Skip")).to_be_visible()
    settled(page)
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Import")
    expect(field(page, "Workflow")).to_have_value("Ask anything")

    page.goto("/review")
    expect(button(page, "Skip")).to_be_visible()
    page.wait_for_function("!navigation.entries().some(({url}) => url.endsWith('/review'))")
    page.go_back()
    expect(page.get_by_role("heading", name="New")).to_be_visible()
