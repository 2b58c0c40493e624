"""New's form, as only a browser shows it."""

from playwright.sync_api import expect

from tests.browser.driving import button, field, go, settled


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
