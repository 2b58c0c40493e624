"""Plain questions with a keyboard and a mouse."""

import json

import pytest
from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import button, empty_inbox, field, press, read, review, signoff_serve
from tests.node_analysis.nodes_base import INPUT
from tests.support.waiting import until

GRAPHS = ["truth_of_the_call", "matches_words", "three_actions", "approved_in_an_entrypoint"]
GRAPHS += ["text", "invoice", "unknown", "only_stores_text"]


class Asking:
    def __init__(self, desk, page):
        self.desk, self.page = desk, page

    def review(self, graph, **state):
        (self.item,) = self.desk.wait(self.desk.submit(graph, INPUT | state).id).items
        review(self.page, self.item)

    def decisions(self):
        return [e for e in self.desk.history(self.item.thread_id) if e.kind == "decided"]

    def sent(self):
        (event,) = until(self.decisions)
        return self.desk.as_user("lee").receipt(event.decision_id).sent


@pytest.fixture(scope="module")
def served(tmp_path_factory, browser):
    folder = tmp_path_factory.mktemp("plain")
    graphs = folder / "langgraph.json"
    named = {name: f"tests.browser.plain_graphs:{name}" for name in GRAPHS}
    graphs.write_text(json.dumps({"graphs": named}))
    with (
        signoff_serve(folder, "--graphs", str(graphs)) as server,
        Desk.open(folder / "signoff.db", graphs, workers=0) as desk,
        browser.new_context(base_url=server.url) as context,
    ):
        yield desk, context


@pytest.fixture
def page(served):
    with served[1].new_page() as page:
        yield page


@pytest.fixture
def asking(served, page):
    desk = served[0]
    yield Asking(desk, page)
    empty_inbox(desk)


@pytest.mark.parametrize(
    ("graph", "key", "sent", "told"),
    [
        ("truth_of_the_call", "y", True, "Approved"),
        ("truth_of_the_call", "n", False, "Declined"),
        ("matches_words", "2", "close", "Answered (Close)"),
    ],
)
def test_key_sends_its_answer_and_the_strip_tells_which(asking, page, graph, key, sent, told):
    asking.review(graph)
    press(page, key)
    assert repr(asking.sent()) == repr(sent)
    expect(page.locator(".st-key-recent a").first).to_contain_text(told)


def test_ctrl_enter_presses_the_button_that_sends_the_box(asking, page):
    asking.review("three_actions")
    press(page, "r")
    page.keyboard.type("Too blunt")
    press(page, "Control+Enter")
    assert asking.sent() == {"action": "reject", "reason": "Too blunt"}


def test_ctrl_enter_does_not_pick_between_yes_and_no(asking, page):
    asking.review("approved_in_an_entrypoint")
    field(page, "Note").fill("Not now")
    press(page, "Control+Enter")
    button(page, "No").click()
    assert asking.sent() == {"approved": False, "note": "Not now"}


def test_text_is_sent_exactly_whether_or_not_it_was_touched(asking, page):
    odd = "  Dear Ana,\r\n\n\t2*3*4 \r"
    asking.review("text", draft=odd)
    field(page, "Your answer").click()
    button(page, "Send answer").click()
    assert asking.sent() == odd

    asking.review("text", draft="  Dear Ana,\r\n\r\n\tFriday")
    field(page, "Your answer").press("Control+End")
    page.keyboard.type("s. ")
    press(page, "Control+Enter")
    assert asking.sent() == "  Dear Ana,\r\n\r\n\tFridays. "


def test_record_is_corrected_in_a_form(asking, page):
    asking.review("invoice")
    field(page, "Count").fill("3")
    button(page, "Send answer").click()
    assert repr(asking.sent()) == repr(
        {"payee": "Acme", "total": "19.90", "due": "2027-01-31", "count": 3}
    )


def test_unknown_answer_is_confirmed_as_it_will_be_sent(asking, page):
    asking.review("unknown")
    expect(button(page, "Send answer")).to_have_count(0)
    page.get_by_text("Text", exact=True).click()
    field(page, "Your answer").fill("true")
    expect(button(page, "Send answer")).to_have_attribute("aria-keyshortcuts", "Control+Enter")
    press(page, "Control+Enter")
    expect(page.locator(".so-exact")).to_have_text('"true"')
    expect(button(page, "Send this value")).to_have_attribute("aria-keyshortcuts", "Control+Enter")
    assert asking.decisions() == []
    press(page, "Control+Enter")
    assert asking.sent() == "true"


def test_typed_number_outlives_a_look_at_another_kind(asking, page):
    asking.review("unknown")
    page.get_by_text("Number", exact=True).click()
    field(page, "Your answer").fill("42")
    page.get_by_text("True or false", exact=True).click()
    expect(button(page, "Send true")).to_be_visible()
    page.get_by_text("Number", exact=True).click()
    expect(field(page, "Your answer")).to_have_value("42")


def test_no_that_refuses_nothing_has_no_key_and_offers_the_end(asking, page):
    asking.review("only_stores_text")
    page.locator("textarea").fill("No")
    press(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("does not treat it as a refusal")
    press(page, "Control+Enter")
    read(page)
    button(page, "Refuse and end").click()
    until(lambda: asking.desk.thread(asking.item.thread_id).status == "cancelled")
    assert asking.decisions() == []
