"""A deciding button works only while the whole proposal is on the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import answers, ask, button, field, go, on_screen, review
from tests.browser.redrawing import act_during_drawing

COMMAND = "cd /srv\nrm -rf old-backups"
FETCHED_PARTS = {"Html", "TextArea", "TextInput", "Checkbox", "PageLink"}


def command(desk):
    return ask(desk, {"signoff": 1, "title": "Run", "data": {"command": COMMAND}})


def hold(page, script):
    """Streamlit fetches each kind of element's script when it first draws one.

    Returns a function that lets it through, whether or not it has been asked for by then.
    """
    held, released = [], []
    page.route(
        re.compile(rf"/{script}\.[\w-]+\.js"),
        lambda route: route.continue_() if released else held.append(route),
    )

    def release():
        released.append(True)
        for route in held:
            route.continue_()

    return release


def press_every_way(page, name, *, without):
    # Each part that arrives moves the button, and a forced click does not follow it.
    for part in FETCHED_PARTS - {without}:
        expect(page.get_by_test_id(f"st{part}").first).to_be_attached()
    expect(button(page, name)).to_be_disabled()
    button(page, name).click(force=True)
    button(page, name).focus()
    for key in ("Enter", "Space", "a", "Control+Enter"):
        page.keyboard.press(key)


@pytest.fixture
def new_tab(browser, server):
    """One that has none of those scripts yet."""
    with browser.new_context(base_url=server.url) as context:
        act_during_drawing(context)
        yield context.new_page()


@pytest.mark.parametrize("script", ["TextArea", "Html"])
def test_first_card_waits_for_each_of_its_parts(new_tab, desk, script):
    item, release = command(desk), hold(new_tab, script)
    new_tab.goto(f"/review?item={item.id}")
    press_every_way(new_tab, "Approve", without=script)
    expect(button(new_tab, "Cancel")).to_be_disabled()  # It would close as the card is freed.
    release()
    on_screen(new_tab, item)
    assert desk.waiting() == [item]
    expect(field(new_tab, "Command")).to_have_value(COMMAND)
    button(new_tab, "Approve").click()
    assert [(a["action"], a["value"]) for a in answers(desk, item)] == [("approve", None)]


def test_later_card_waits_too_and_keeps_its_values_through_a_redrawing(new_tab, desk):
    only = dict.fromkeys(["allow_edit", "allow_respond", "allow_ignore"], False)
    call = {"action": "look", "args": {}}
    first = ask(desk, {"action_request": call, "config": only | {"allow_accept": True}})
    item, release = command(desk), hold(new_tab, "TextArea")
    review(new_tab, first)
    new_tab.keyboard.press("a")
    expect(new_tab.get_by_text("Loading the rest of this page…")).to_be_visible()
    expect(new_tab.locator(f".so-guard[data-about='{item.id}']")).to_be_visible()
    press_every_way(new_tab, "Approve", without="TextArea")
    new_tab.get_by_text("Details", exact=True).click()
    expect(new_tab.get_by_role("link", name="Open the thread")).to_be_visible()
    release()
    on_screen(new_tab, item)
    assert desk.waiting() == [item]
    expect(field(new_tab, "Command")).to_have_value(COMMAND)


def test_part_that_cannot_be_loaded_leaves_the_buttons_off(new_tab, desk):
    item = command(desk)
    new_tab.route(re.compile(r"/TextArea\.[\w-]+\.js"), lambda route: route.abort())
    new_tab.goto(f"/review?item={item.id}")
    expect(new_tab.get_by_text("Part of this page could not be shown.")).to_be_visible()
    press_every_way(new_tab, "Approve", without="TextArea")
    go(new_tab, "Inbox")
    expect(new_tab.get_by_text("1 item waiting")).to_be_visible()
