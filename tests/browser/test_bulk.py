"""Deciding several items at once."""

import getpass
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from signoff import Desk
from signoff.domain.items import Item
from tests.browser.driving import (
    GRAPHS,
    answers,
    ask,
    button,
    double_click,
    field,
    heading,
    read,
    signoff_serve,
)


def offer(desk: Desk, subject: str, errors: dict[str, str] | None = None, **state: str) -> Item:
    question = {"signoff": 1, "title": "Pay", "subject": subject, "data": {"amount": 40}}
    return ask(desk, question | {"errors": errors or {}}, **state)


def rows(page: Page) -> Locator:
    return page.locator("[class*=st-key-row-]")


def tick(page: Page, item: Item) -> None:
    field(page, f"Select {item.name}").click()


def select_page(page: Page, then: str) -> None:
    page.get_by_text("Select this page").click()
    button(page, then).click()
    expect(heading(page)).to_contain_text("?")
    read(page)


def test_row_that_arrives_is_never_included_and_a_double_click_decides_once(
    page: Page, desk: Desk
) -> None:
    chosen = [offer(desk, "Rent"), offer(desk, "Water")]
    page.goto("/")
    page.get_by_text("Select this page").click()
    expect(page.get_by_text("2 selected")).to_be_visible()
    late = offer(desk, "Late")
    expect(rows(page)).to_have_count(3)
    expect(field(page, "Select Late")).not_to_be_checked()
    button(page, "Approve…").click()
    expect(page.get_by_role("article")).to_contain_text(["Rent", "Water"])
    expect(page.get_by_role("article").first).to_contain_text("Amount40")
    later = offer(desk, "Later")
    read(page)
    double_click(page, button(page, "Approve 2 items"), 150)

    expect(rows(page)).to_contain_text(["Carried out"] * 2)
    expect(page.get_by_text("left out")).to_have_count(0)
    assert [[a["action"] for a in answers(desk, item)] for item in chosen] == [["approve"]] * 2
    assert desk.waiting() == [late, later]


def test_tick_stays_with_its_item_when_rows_move(page: Page, desk: Desk) -> None:
    first, second, third = (offer(desk, subject) for subject in ("First", "Second", "Third"))
    page.goto("/")
    tick(page, second)
    desk.decide(first.id, "approve", by="Lee")
    expect(rows(page)).to_have_count(2)
    expect(field(page, "Select Second").first).to_be_checked()  # As it moves, it is there twice.
    button(page, "Cancel…").click()
    read(page)
    field(page, "Reason, for all (optional)").press_sequentially("Paid by hand")
    button(page, "Cancel 1 item").click()

    (answer,) = answers(desk, second)
    assert (answer["action"], answer["note"]) == ("cancel", "Paid by hand")
    assert desk.waiting() == [third]


def test_what_cannot_be_approved_is_named_and_each_has_its_outcome(
    page: Page, desk: Desk, tmp_path: Path
) -> None:
    fault = tmp_path / "fault"
    fault.write_text("The bank is closed")
    offer(desk, "Sound")
    offer(desk, "Doomed", broken_while=str(fault))
    faulty, words = offer(desk, "Faulty", {"amount": "Too much"}), ask(desk, "Whom?")
    early, late = offer(desk, "Early"), offer(desk, "Late")
    drafted = offer(desk, "Drafted")
    desk.as_user(getpass.getuser()).save_draft(drafted, {"words": "Make it 50"})
    page.goto("/")
    page.get_by_text("Select this page").click()
    expect(page.get_by_text("7 selected")).to_be_visible()
    desk.decide(early.id, "cancel", by="Lee")
    expect(rows(page)).to_have_count(6)
    button(page, "Approve…").click()
    left_out = page.get_by_role("alert").get_by_role("listitem")
    reasons = [
        "Faulty — It needs details: Amount.",
        "Whom? — It does not offer Approve. Open it to answer.",
        "Early — Cancelled by Lee meanwhile.",
        "Drafted — You have typed changes for it that are not sent yet.",
    ]
    expect(left_out).to_have_text(reasons)
    desk.decide(late.id, "cancel", by="Kim")
    read(page)
    button(page, "Approve 3 items").click()

    expect(left_out).to_have_text([*reasons, "Late — This item was already cancelled by Kim."])
    expect(rows(page)).to_contain_text(["Carried out", "The bank is closed"])
    assert desk.waiting() == [faulty, words, drafted]


def test_one_or_all_can_be_undone_during_the_delay(tab: Page, tmp_path: Path) -> None:
    with (
        signoff_serve(tmp_path, "--graphs", str(GRAPHS), SIGNOFF_UNDO_SECONDS="600") as server,
        Desk.open(tmp_path / "signoff.db", GRAPHS, workers=0) as desk,
    ):
        items = [offer(desk, subject) for subject in ("Rent", "Water", "Power")]
        tab.goto(server.url)
        select_page(tab, then="Approve…")
        button(tab, "Approve 3 items").click()
        expect(rows(tab)).to_contain_text(["About to run"] * 3)
        read(tab)
        button(tab, "Undo").nth(1).click()
        expect(rows(tab)).to_contain_text(["About to run", "Undone", "About to run"])
        assert [item.id for item in desk.waiting()] == [items[1].id]
        tab.get_by_role("button", name="Undo all").click()
        expect(heading(tab)).to_have_text("Nothing was approved")
        tab.get_by_role("link", name="Back to the inbox").click()
        expect(tab.get_by_text("3 items waiting")).to_be_visible()
        assert not any(desk.thread(item.thread_id).values.get("answers") for item in items)
