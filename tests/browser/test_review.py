"""The ways to answer an item, in each format."""

from pathlib import Path

from playwright.sync_api import Page, expect

from signoff import Desk
from tests.browser.driving import (
    answers,
    ask,
    button,
    field,
    heading,
    pick,
    plan,
    read,
    review,
    saved_plans,
    settled,
)
from tests.support.waiting import until

AWKWARD = {
    "ratio": 0.123456789012,
    "rating": 9,
    "large": 2**60 + 1,
    "blank": "",
    "missing": None,
    "padded": " a\r\nb ",
    "due": "2026-03-11",
    "size": "huge",
    "urgent": False,
    "tags": ["a", "b"],
    "address": {"city": "Nice", "floor": 2},
}
SCHEMA = {
    "properties": {
        "rating": {"type": "integer", "maximum": 5},
        "due": {"type": "string", "format": "date"},
        "size": {"enum": ["small", "large"]},
    }
}
FORM = {"signoff": 1, "title": "Check", "data": AWKWARD, "schema": SCHEMA}


def test_edit_and_reply_stay_with_the_thread(page: Page, desk: Desk) -> None:
    plan(desk, "Learning Python on Coursera")
    review(page, plan(desk, owner="editor"))
    field(page, "Platform").fill("Pluralsight")
    button(page, "Edit").click()
    expect(heading(page)).to_have_text("Rust on Pluralsight")
    settled(page)
    field(page, "Reply in words").fill("make it 8 weeks")
    button(page, "Send reply").click()
    expect(field(page, "Duration in weeks").first).to_have_value("8")
    assert saved_plans(desk, "editor") == []


def test_cancel_keeps_the_reason_and_the_name(page: Page, desk: Desk) -> None:
    item = plan(desk)
    review(page, item)
    field(page, "Your name").fill("Léa; M")
    field(page, "Your name").press("Enter")
    page.wait_for_function("document.cookie.includes('signoff_name=L')")
    page.reload()
    button(page, "Cancel").click()
    field(page, "Reason (optional)").fill("Not this year")
    button(page, "Cancel this item").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    [decided] = [event for event in desk.history(item.thread_id) if event.kind == "decided"]
    assert (decided.action, decided.by, decided.note) == ("cancel", "Léa; M", "Not this year")


def test_missing_field_is_asked_for_at_its_field(page: Page, desk: Desk) -> None:
    item = plan(desk, "Started studying Kubernetes", owner="asked")
    review(page, item)
    expect(page.locator("[class*=st-key-faulty]")).to_contain_text(item.errors["platform"])
    button(page, "Approve").click()
    expect(page.get_by_text("Not sent.")).to_be_visible()
    field(page, "Platform").fill("Udemy")
    button(page, "Approve").click()
    assert until(lambda: saved_plans(desk, "asked"))[0]["platform"] == "Udemy"


def test_approve_does_not_drop_a_typed_reply(page: Page, desk: Desk) -> None:
    item = plan(desk)
    review(page, item)
    field(page, "Reply in words").fill("make it 8 weeks")
    button(page, "Approve").click()
    expect(page.get_by_text("You typed a reply")).to_be_visible()
    expect(field(page, "Reply in words")).to_have_value("make it 8 weeks")
    assert desk.waiting() == [item]


def test_visiting_every_field_changes_nothing(page: Page, desk: Desk) -> None:
    item = ask(desk, FORM)
    review(page, item)
    expect(field(page, "Ratio")).to_have_value("0.123456789012")
    for box in page.get_by_test_id("stForm").locator("input:visible, textarea:visible").all():
        box.focus()
    button(page, "Approve").click()
    assert answers(desk, item)[0]["value"] is None


def test_changed_fields_keep_their_types(page: Page, desk: Desk) -> None:
    item = ask(desk, FORM)
    review(page, item)
    field(page, "Ratio").fill("")
    field(page, "Address › Floor").fill("3")
    page.get_by_text("Urgent", exact=True).click()
    pick(page, "Size", "small")
    field(page, "Tags").fill("a\nc")
    page.get_by_role("spinbutton", name="day").press_sequentially("25")
    button(page, "Approve").click()
    sent = answers(desk, item)[0]["value"]
    assert sent == {
        "ratio": None,
        "address": {"city": "Nice", "floor": 3},
        "urgent": True,
        "size": "small",
        "tags": ["a", "c"],
        "due": "2026-03-25",
    }
    assert type(sent["address"]["floor"]) is int


def test_choice_offers_only_its_options(page: Page, desk: Desk) -> None:
    item = ask(desk, {"question": "Ship it?", "options": ["Today", "Next week"]})
    review(page, item)
    expect(button(page, "Today")).to_be_visible()
    expect(button(page, "Approve")).to_have_count(0)
    button(page, "Next week").click()
    assert answers(desk, item) == ["Next week"]


def test_choice_edit_goes_as_a_sentence_seen_first(page: Page, desk: Desk) -> None:
    item = ask(desk, {"options": ["approve", "edit"], "data": {"amount": 40}})
    review(page, item)
    field(page, "Amount").fill("45")
    button(page, "Approve with changes").click()
    expect(page.get_by_text("change amount to 45")).to_be_visible()
    read(page)
    field(page, "Amount").fill("50")
    button(page, "Send this sentence").click()
    expect(page.get_by_text("change amount to 50")).to_be_visible()
    assert desk.waiting() == [item]
    read(page)
    button(page, "Send this sentence").click()
    assert answers(desk, item) == ["edit: change amount to 50"]


def test_plain_item_can_be_ended(page: Page, desk: Desk) -> None:
    item = ask(desk, "How many?")
    review(page, item)
    button(page, "End").click()
    button(page, "End the thread").click()
    expect(page.get_by_text("Ended: How many?")).to_be_visible()
    assert desk.thread(item.thread_id).status == "cancelled"


def test_review_fits_a_phone_with_its_buttons_in_reach(page: Page, desk: Desk) -> None:
    page.set_viewport_size({"width": 390, "height": 844})
    review(page, plan(desk))
    plan(desk, "Learning Python on Coursera")
    for name in ("Approve", "Edit", "Cancel"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    page.get_by_text("Details", exact=True).scroll_into_view_if_needed()
    expect(heading(page)).not_to_be_in_viewport()
    button(page, "Approve").click()
    expect(page.get_by_text("Approved: Rust on Udemy")).to_be_in_viewport()


def test_reviewer_need_not_wait_for_a_slow_graph(page: Page, desk: Desk, tmp_path: Path) -> None:
    brake = tmp_path / "brake"
    brake.touch()
    slow = ask(desk, {"title": "Pay", "options": ["approve"]}, slow_while=str(brake))
    plan(desk)
    review(page, slow)
    button(page, "Approve").click()
    page.get_by_role("link", name="Review the next item").click()
    expect(heading(page)).to_have_text("Rust on Udemy")
    brake.unlink()
    assert answers(desk, slow) == ["approve"]


def test_value_that_the_source_does_not_support_is_marked(page: Page, desk: Desk) -> None:
    data = {"city": "Oslo", "who": "Ida"}
    review(page, ask(desk, {"signoff": 1, "data": data, "source": "Ida", "unsupported": ["city"]}))
    marked = page.locator('[class*="st-key-doubted-"]', has_text="Not found in the source")
    expect(marked.get_by_role("textbox")).to_have_value("Oslo")


def test_each_value_is_marked_in_the_source_and_the_focused_one_most(
    page: Page, desk: Desk
) -> None:
    review(page, plan(desk))
    expect(page.locator("mark")).to_have_text(["Rust", "Udemy", "6 weeks"])
    field(page, "Platform").focus()
    expect(page.locator("mark.so-current")).to_have_text("Udemy")


def test_blank_required_field_stands_out_and_long_text_is_a_word_diff(
    page: Page, desk: Desk
) -> None:
    letter = "Thank you for your order. " * 20 + "It ships on {}."
    question = {
        "signoff": 1,
        "before": {"letter": letter.format("Friday")},
        "data": {"letter": letter.format("Monday"), "to": ""},
        "schema": {"properties": {"to": {"type": "string"}}, "required": ["to"]},
    }
    review(page, ask(desk, question))
    expect(page.locator("del, ins")).to_have_text(["Friday", "Monday"])
    expect(page.locator('[class*="st-key-doubted-"]')).to_contain_text("Required, and blank")
    expect(field(page, "To")).to_be_visible()
