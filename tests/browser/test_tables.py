"""The graph gets exactly the table that was on the screen."""

import json
from datetime import date
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from signoff import Desk
from tests.browser import table_graphs
from tests.browser.baiting import Bait
from tests.browser.driving import (
    answers,
    ask,
    button,
    field,
    go,
    on_screen,
    press,
    read,
    review,
    settled,
    signoff_serve,
)
from tests.browser.slow import Proxy
from tests.support.waiting import until

LINES = [{"sku": sku, "count": n} for n, sku in enumerate(["mug", "lid", "pot"], 1)]


def offer(desk, lines, **more):
    return ask(desk, {"signoff": 1, "title": "Order", "data": {"lines": lines}, **more})


def approved(page, desk, item):
    press(page, "Control+Enter")
    return answers(desk, item)[0]["value"]["lines"]


def type_across(page, first, *others):
    page.keyboard.type(first)
    for words in others:
        page.keyboard.press("Tab")
        page.keyboard.type(words)


def row(page, name):
    return page.get_by_role("rowgroup").filter(has=button(page, f"Move {name}"))


@pytest.fixture(scope="module")
def formats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    names = [*table_graphs.NAMES, "plain"]
    graphs = {name: f"tests.browser.table_graphs:{name}" for name in names}
    (folder / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    with (
        signoff_serve(folder, "--graphs", str(folder / "langgraph.json")) as server,
        Desk.open(folder / "signoff.db", folder / "langgraph.json", workers=0) as desk,
        Proxy(server.url) as proxy,
    ):
        yield desk, {"direct": server.url, "delayed": proxy.url}


@pytest.mark.parametrize("connection", ["direct", "delayed"])
def test_a_cell_is_corrected_and_rows_are_added_and_removed_in_every_format(
    formats, tab, connection
):
    desk, urls = formats
    threads = [desk.submit(name, {"messages": ["Order"]}).id for name in table_graphs.NAMES]
    items = [desk.wait(thread).items[0] for thread in threads]
    tab.goto(f"{urls[connection]}/review")
    for item in sorted(items, key=desk.waiting().index):
        on_screen(tab, item)
        expect(field(tab, "Line 1 › Price")).to_have_value("19.90")
        field(tab, "Line 3 › Price").fill("1234.50")
        button(tab, "Remove Line 2").click()
        button(tab, "Add line").click()
        type_across(tab, "cup", "0.10", "2027-03-01")  # The last cell is never left.
        press(tab, "Control+Enter")
        until(lambda item=item: desk.thread(item.thread_id).status == "done")
        first, _, third = table_graphs.lines()
        added = {"sku": "cup", "price": Decimal("0.10"), "due": date(2027, 3, 1)}
        wanted = [first, third | {"price": Decimal("1234.50")}, added]
        assert table_graphs.received(desk.thread(item.thread_id).values) == wanted, item.graph


def test_discarded_changes_leave_the_screen_as_they_leave_the_answer(formats, tab):
    desk, urls = formats
    (item,) = desk.wait(desk.submit("plain", {"messages": ["Order"]}).id).items
    tab.goto(f"{urls['direct']}/review?item={item.id}")
    on_screen(tab, item)
    field(tab, "Line 1 › Price").fill("2.50")
    button(tab, "Approve").click()
    expect(tab.get_by_text("does not send your changes")).to_be_visible()
    on_screen(tab, item)
    read(tab)
    button(tab, "Discard my changes").click()
    expect(field(tab, "Line 1 › Price")).to_have_value("19.90")
    on_screen(tab, item)
    button(tab, "Remove Line 3").click()
    press(tab, "Control+Enter")
    until(lambda: desk.thread(item.thread_id).status == "done")
    assert desk.thread(item.thread_id).values["got"] == table_graphs.lines()[:2]


def test_rows_move_by_mouse_and_by_keyboard_and_no_key_in_a_table_is_a_shortcut(page, desk):
    item = offer(desk, LINES)
    review(page, item)
    button(page, "Move Line 1").drag_to(button(page, "Add line"))
    expect(field(page, "Line 3 › Sku")).to_have_value("mug")
    field(page, "Line 2 › Sku").press("Alt+ArrowUp")
    expect(field(page, "Line 1 › Sku")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.type("cap")
    for key in ("Shift+Tab", "a", "x", "s", "End"):
        page.keyboard.press(key)
    expect(button(page, "Move Line 3")).to_be_focused()
    button(page, "Remove Line 1").dblclick()
    expect(page.locator(".so-grid-title")).to_contain_text("2 rows · 1 removed")
    button(page, "Put back Line 3, removed").press("Enter")
    assert approved(page, desk, item) == [LINES[2], LINES[0], {"sku": "cap", "count": 2}]


def test_a_fault_stands_at_its_cell_its_row_or_its_table_and_moves_with_its_row(page, desk):
    item = offer(desk, LINES, errors={"lines": "Too dear.\nLines 2: Sold out."})
    review(page, item)
    expect(page.locator(".so-grid > .so-fault")).to_have_text("Too dear.")
    expect(row(page, "Line 2")).to_contain_text("Sold out.")
    field(page, "Line 3 › Count").fill("ten")
    button(page, "Remove Line 1").click()
    button(page, "Add line").click()
    press(page, "Control+Enter")
    expect(field(page, "Line 2 › Count")).to_have_attribute("aria-invalid", "true")
    expect(row(page, "Line 3")).to_contain_text("This row is empty.")
    settled(page)
    on_screen(page, item)
    button(page, "Remove Line 3").click()
    button(page, "Move Line 2").press("Home")
    expect(row(page, "Line 1")).to_contain_text("Count: Type a number")
    field(page, "Line 1 › Count").fill("10")
    assert approved(page, desk, item) == [{"sku": "pot", "count": 10}, LINES[1]]


def test_a_draft_keeps_its_rows_and_the_receipt_shows_them(page, desk):
    lines = [line | {"parts": [{"name": "box"}], "tags": ["new"], "gift": False} for line in LINES]
    item = offer(desk, lines)
    review(page, item)
    button(page, "Remove Line 1").click()
    field(page, "Line 1 › Tags").fill("new\nred")
    field(page, "Line 1 › Gift").check()
    row(page, "Line 2").get_by_role("button", name="Add part").click()
    page.keyboard.type("bow")
    go(page, "Inbox")
    expect(page.get_by_text("1 item waiting")).to_be_visible()
    review(page, item)
    expect(field(page, "Line 2 › Part 2 › Name")).to_have_value("bow")
    expect(row(page, "Line 1")).to_be_visible()
    read(page)
    button(page, "Approve").click()
    parts = [{"name": "box"}, {"name": "bow"}]
    wanted = [lines[1] | {"tags": ["new", "red"], "gift": True}, lines[2] | {"parts": parts}]
    assert answers(desk, item)[0]["value"] == {"lines": wanted}
    page.goto(f"/receipt?decision={desk.as_user('lee').decision_on(item.id).id}")
    expect(page.locator(".so-across th[scope=row]")).to_have_text(
        ["Removed", "1 Changed", "2 Changed", "1", "2 Added"]
    )


def test_undo_brings_the_table_back_as_it_was_sent(tmp_path, tab):
    with (
        signoff_serve(tmp_path, SIGNOFF_UNDO_SECONDS="600") as server,
        Desk.open(tmp_path / "signoff.db", workers=0) as desk,
    ):
        (item,) = desk.wait(desk.submit("invoice", "Vendor: Acme; Mugs 2 x 4.00 = 8.00").id).items
        tab.goto(f"{server.url}/review")
        on_screen(tab, item)
        button(tab, "Remove Line 1").click()
        button(tab, "Add line").click()
        type_across(tab, "Cups", "", "", "9,5")
        press(tab, "Control+Enter")
        expect(button(tab, "Undo")).to_be_visible()
        read(tab)
        button(tab, "Undo").click()
        expect(field(tab, "Line 1 › Amount")).to_have_value("9,5")
        expect(button(tab, "Put back Line 1, removed")).to_be_visible()


def test_a_blank_choice_looks_blank_and_a_paste_from_a_spreadsheet_can_be_undone(page, desk):
    size = {"enum": ["small", "large", None], "description": "large, as a rule"}
    schema = {"properties": {"lines": {"items": {"properties": {"size": size}}}}}
    item = offer(desk, LINES, schema=schema)
    review(page, item)
    expect(field(page, "Line 1 › Size").locator("option:checked")).to_have_text("—")
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('big \\r\\n')")
    for key in ("Control+A", "Control+V"):
        field(page, "Line 1 › Sku").press(key)
    expect(field(page, "Line 1 › Sku")).to_have_value("big ")
    page.keyboard.press("Control+Z")
    expect(field(page, "Line 1 › Sku")).to_have_value("mug")
    for key in ("Home", "Control+V"):
        field(page, "Line 2 › Sku").press(key)
    expect(field(page, "Line 2 › Sku")).to_have_value("big lid")
    assert approved(page, desk, item) == [LINES[0], {"sku": "big lid", "count": 2}, LINES[2]]


def test_a_thousand_rows(page, desk):
    lines = [{"sku": f"s{n}", "count": n, "price": n + 0.5} for n in range(1000)]
    item = offer(desk, lines, errors={"lines": "Lines 900 › Count: Too many."})
    review(page, item)
    expect(page.get_by_text("Count: Too many.")).to_be_visible()
    page.locator(".so-next-marked").click()
    page.keyboard.press("Control+A")
    page.keyboard.type("1")
    page.locator("[aria-label='Move Line 1000']").press("Home")
    assert approved(page, desk, item) == [
        lines[999],
        *lines[:899],
        lines[899] | {"count": 1},
        *lines[900:999],
    ]


def test_text_stays_text_and_no_cell_is_out_of_sight_on_a_phone(page, desk, server):
    bait = Bait(page, server.url)
    wide = {f"column {n}": n for n in range(9)}
    lines = [{bait("key"): bait("value"), "payee": "Ann\u202e", **wide}] * 2
    page.set_viewport_size({"width": 390, "height": 800})
    review(page, offer(desk, lines, errors={"lines": bait("fault")}))
    expect(page.locator(".so-stacked")).to_be_visible()
    bait.check("fault")
    expect(page.locator(".so-cell textarea").first).to_have_value(bait("value"))
    expect(row(page, "Line 1")).to_contain_text("Ann⟨U+202E⟩")
    field(page, "Line 2 › Payee").fill("B\u200bo")
    expect(row(page, "Line 2")).to_contain_text("B⟨U+200B⟩o")
    page.wait_for_function(
        """() => [...document.querySelectorAll(".so-cell textarea")].every((box) =>
            box.getBoundingClientRect().right <= innerWidth
            && box.scrollHeight <= box.offsetHeight + 1)"""
    )
    assert bait.fetched() == []
