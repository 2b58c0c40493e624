"""Import, downloads, receipts and insights."""

import csv
import json
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from signoff import Desk
from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from tests.browser.baiting import Bait
from tests.browser.driving import (
    GRAPHS,
    RUST,
    Server,
    ask,
    button,
    field,
    heading,
    pick,
    plan,
    read,
    settled,
    signoff_serve,
)
from tests.browser.test_bulk import offer, select_page
from tests.support.raw_files import excel
from tests.support.waiting import until

IMPORT = "/new?tab=Import"
# One step, since the layout may move, or a refresh replace the element, between two.
SHARE_IN_SIGHT = """element => new Promise((resolve) => {
  element.scrollIntoView({block: "center"});
  new IntersectionObserver(([seen]) => resolve(seen.intersectionRatio)).observe(element);
})"""


def settle(desk: Desk, item: Item, *answer: object, **more: str) -> Decision:
    decision = desk.decide(item.id, *answer, **{"by": "Lee"} | more)
    desk.wait(item.thread_id)
    return decision


def upload(page: Page, files: dict[str, bytes]) -> None:
    expect(page.get_by_text("no duplicates")).to_be_visible()
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )


def enter(page: Page, label: str, words: str) -> None:
    field(page, label).fill(words)
    field(page, label).press("Enter")


def download(page: Page, control: Locator) -> str:
    with page.expect_download() as started:
        control.click()
    assert started.value.url.startswith("blob:"), "No server must offer it at an address."
    return started.value.path().read_text("utf-8-sig")


def chart(page: Page, title: str) -> Locator:
    return page.get_by_test_id("stColumn").filter(has=page.get_by_role("heading", name=title))


def bars(page: Page, title: str) -> Locator:
    return chart(page, title).locator(".mark-rect.role-mark path")


def charts_drawn(page: Page) -> None:
    """Each is drawn some time after the script's end, and moves what is below it."""
    expect(chart(page, "Backlog").locator(".mark-area path")).to_have_count(1)
    expect(page.locator(".stVegaLiteChart:not(:has(.role-mark path))")).to_have_count(0)


def test_a_long_list_of_bad_rows_is_downloaded_with_no_address(page: Page, desk: Desk) -> None:
    page.goto(IMPORT)
    upload(page, {"plans.jsonl": b'{"text": "Learning Zig on edX"}\n' + b"nonsense\n" * 25})
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the list of all 25").click()
    assert download.value.url.startswith("blob:")
    assert len(download.value.path().read_text().splitlines()) == 25


def test_import_previews_names_bad_rows_and_adds_no_duplicates(page: Page, desk: Desk) -> None:
    files = {
        "plans.csv": "Wish;Who\nLearning Go on Udemy;Zoé\n;Bob\n".encode("cp1252"),
        "more.jsonl": b'{"wish": "Learning Zig on edX", "who": "Kim"}\nnonsense\n',
    }
    page.goto(IMPORT)
    upload(page, files)
    expect(page.get_by_role("alert").first).to_contain_text("choose its own under Encoding")
    pick(page, "Encoding", "Western")
    expect(page.get_by_role("alert").first).to_contain_text("no column named")
    enter(page, "Text column", "wish")
    enter(page, "Or an owner column", "who")
    expect(page.get_by_text("plans.csv, row 2 · For Zoé")).to_be_visible()
    left_out = page.get_by_role("alert").get_by_role("listitem")
    expect(left_out).to_contain_text(["plans.csv, row 3", "more.jsonl, row 2"])
    assert desk.waiting() == []
    page.get_by_role("button", name="Import 2 rows").dblclick()
    expect(page.get_by_text("4 rows: 2 wait for review, 2 were skipped.")).to_be_visible()
    expect(page.get_by_text("plans.csv, row 3: Skipped. The text is empty.")).to_be_visible()
    read(page)
    page.get_by_role("link", name="Open the inbox").click()
    expect(page.get_by_text("2 items waiting")).to_be_visible()
    assert {(item.subject, item.owner) for item in desk.waiting()} == {
        ("Go on Udemy", "Zoé"),
        ("Zig on edX", "Kim"),
    }
    settled(page)
    page.go_back()
    expect(page.get_by_text("plans.csv, row 3: Skipped. The text is empty.")).to_be_visible()

    page.goto(IMPORT)
    upload(page, {"again.csv": b"text\nLearning Zig on edX\n"})
    enter(page, "Owner of all", "Kim")
    expect(page.get_by_text("For Kim")).to_be_visible()
    page.get_by_role("button", name="Import 1 row").click()
    expect(page.get_by_text("Nothing new was started: 1 was there already.")).to_be_visible()
    assert len(desk.waiting()) == 2


def test_import_asks_which_sheet(page: Page, desk: Desk) -> None:
    book = excel(Old=[["text"], ["Learning Go on Udemy"]], New=[["text"], ["Learning Zig on edX"]])
    page.goto(IMPORT)
    upload(page, {"plans.xlsx": book})
    expect(page.get_by_role("alert")).to_contain_text("Old and New. Choose one under Sheet.")
    pick(page, "Sheet", "New")
    page.get_by_role("button", name="Import 1 row").click()
    expect(page.get_by_text("1 row waits for review.")).to_be_visible()
    assert [item.subject for item in until(desk.waiting)] == ["Zig on edX"]


def test_import_goes_on_when_its_tab_is_closed(tab: Page, tmp_path: Path) -> None:
    total = 1000
    table = "text\n" + "".join(f"Learning Rust for {n} weeks\n" for n in range(total))
    with (
        signoff_serve(tmp_path, "--graphs", str(GRAPHS)) as server,
        Desk.open(tmp_path / "signoff.db", GRAPHS, workers=0) as desk,
    ):
        user = desk.as_user("the test")
        tab.goto(server.url + IMPORT)
        upload(tab, {"plans.csv": table.encode()})
        tab.get_by_role("button", name="Import 1,000 rows").click()
        until(user.count_threads)
        tab.close()
        assert len(until(lambda: user.threads(offset=total - 1))) == 1


def test_receipt_is_linked_from_the_timeline_and_downloads_whole(page: Page, desk: Desk) -> None:
    item = plan(desk, owner="receipt")
    decision = settle(desk, item, "approve", {"platform": "Coursera"})
    page.goto(f"/threads?thread={item.thread_id}")
    page.get_by_role("link", name="Receipt").click()
    page.wait_for_url(f"**/receipt?decision={decision.id}")
    page.reload()
    parts = page.locator(".so-receipt section")
    expect(parts).to_contain_text(["Approved with changes by Lee", RUST, "Coursera", "Persist"])
    expect(parts.nth(3).locator("del")).to_have_text("Udemy")

    receipt = json.loads(download(page, page.get_by_role("button", name="Download")))
    said = receipt["decision"]
    assert (said["by"], said["at"]) == ("Lee", decision.at.isoformat())
    assert (said["item"]["source"], said["item"]["data"]) == (RUST, item.data)
    assert said["value"] == receipt["sent"]["value"] == {"platform": "Coursera"}
    assert receipt["ran"][-1] == "persist"
    assert [event["kind"] for event in receipt["events"]] == ["decided", "finished"]
    page.goto("/receipt?decision=nonsense")
    expect(page.get_by_role("alert")).to_have_text("There is no such decision.")


def test_download_is_made_when_it_is_clicked(page: Page, desk: Desk) -> None:
    settle(desk, plan(desk, owner="before"), "approve")
    page.goto("/records")
    page.get_by_role("button", name="Download").click()
    expect(button(page, "CSV")).to_be_visible()
    settle(desk, plan(desk, owner="after"), "approve", {"platform": "=1+1"})
    rows = csv.DictReader(download(page, button(page, "CSV")).splitlines())
    assert {row["owner"]: row["platform"] for row in rows}["after"] == "'=1+1"
    read(page)
    assert "'=1+1" in download(page, button(page, "CSV")), "The same file comes a second time."


def test_insights_say_what_to_fix(tab: Page, tmp_path: Path) -> None:
    with (
        signoff_serve(tmp_path, "--graphs", str(GRAPHS)) as server,
        Desk.open(tmp_path / "signoff.db", GRAPHS, workers=0) as desk,
    ):
        tab.goto(f"{server.url}/insights")
        expect(tab.get_by_text("Nothing has been reviewed yet")).to_be_visible()
        waiting = plan(desk)
        tab.reload()
        expect(tab.get_by_text("No field has been corrected.")).to_be_visible()
        settle(desk, waiting, "approve")
        for platform in ("Coursera", "edX"):
            settle(desk, plan(desk), "approve", {"platform": platform})
        settle(desk, offer(desk, "Rent"), "cancel")
        tab.reload()
        finding = tab.get_by_text(
            "Platform was corrected in 2 of 3 reviews of “Add a learning plan”"
        )
        expect(finding).to_be_visible()
        expect(bars(tab, "How reviews ended")).to_have_count(3)
        expect(bars(tab, "Waiting time")).to_have_count(4)
        charts_drawn(tab)
        bars(tab, "Most corrected fields").hover()
        expect(tab.locator("#vg-tooltip-element")).to_contain_text("67%")

        tab.get_by_test_id("stPopoverButton").click()
        lines = download(tab, button(tab, "JSON Lines").first).splitlines()
        verdicts = sorted(json.loads(line)["verdict"] for line in lines)
        assert verdicts == ["approved", "cancelled", "edited", "edited"]

        tab.goto(f"{server.url}/insights?workflow=Ask+anything&period=Last+7+days")
        expect(tab.get_by_text("Ask anything was cancelled in 1 of 1 review.")).to_be_visible()
        expect(finding).to_have_count(0)


def test_outside_text_stays_text(page: Page, desk: Desk, server: Server) -> None:
    bait = Bait(page, server.url)
    question = {"signoff": 1, "data": {bait("name"): "none", "kept": bait("old")}} | {
        key: bait(key) for key in ("title", "subject", "description", "source")
    }
    item = ask(desk, question, "odd")
    decision = settle(desk, item, "approve", {bait("name"): bait("new")}, by=bait("by"))
    page.goto(f"/receipt?decision={decision.id}")
    bait.check("title", "subject", "description", "source", "name", "old", "new", "by")

    page.goto("/insights")
    pick(page, "Workflow", "![title]")
    charts_drawn(page)
    expect(bars(page, "Most corrected fields")).to_have_count(1)
    bars(page, "Most corrected fields").hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(bait("name"))
    expect(page.locator("#vg-tooltip-element")).to_contain_text("![title](/leak/title.png)")
    bait.check("name")

    ask(desk, question)
    ask(desk, question | {"subject": bait("faulty"), "errors": {bait("name"): "Wrong"}})
    page.goto("/")
    select_page(page, then="Approve…")
    bait.check("subject", "description", "name", "old", "faulty")
    button(page, "Approve 1 item").click()
    expect(heading(page)).to_have_text("Approved 1 item")
    bait.check("subject", "faulty")

    page.goto(IMPORT)
    name = "![a](leak) <img src=leak>.csv"
    upload(page, {name: f"text\n{bait('row')}\n".encode(), "bad.csv": bait("header").encode()})
    bait.check("row", "header")
    expect(page.get_by_text(f"{name}, row 2")).to_be_visible()

    assert bait.fetched() == []


def test_pages_fit_a_phone(page: Page, desk: Desk) -> None:
    def fits(*controls: Locator) -> None:
        for control in controls:
            expect(control).to_have_count(1)
        settled(page)
        for control in controls:
            until(lambda control=control: control.evaluate(SHARE_IN_SIGHT) >= 0.99)
        assert page.locator(".stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    page.set_viewport_size({"width": 390, "height": 800})
    decision = settle(desk, plan(desk, owner="phone"), "approve", {"platform": "x" * 90})
    offer(desk, "Unbroken" * 20)
    page.goto("/")
    page.get_by_text("Select this page").click()
    fits(button(page, "Approve…"), button(page, "Clear"))
    read(page)
    button(page, "Cancel…").click()
    fits(page.get_by_role("article"), button(page, "Cancel 1 item"))
    read(page)
    button(page, "Cancel 1 item").click()
    fits(page.get_by_text("Cancelled", exact=True))
    page.goto(f"/receipt?decision={decision.id}")
    fits(page.locator(".so-receipt ins"))
    page.goto("/insights")
    charts_drawn(page)
    fits(chart(page, "Backlog").locator("svg.marks"))
    page.goto(IMPORT)
    upload(page, {"plans.csv": b"text\n" + b"Unbroken" * 20})
    fits(page.get_by_role("button", name="Import 1 row"))
