"""`streamlit run app.py` with no database, as its visitors meet it."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import Browser, FrameLocator, Locator, Page, expect

from signoff.demo.samples import SAMPLES
from tests.browser.accessibility import violations
from tests.browser.driving import (
    RUST,
    Server,
    button,
    field,
    go,
    heading,
    read,
    ready,
    streamlit_run,
)
from tests.support.model_server import KEY, ModelServer, Response, serving
from tests.support.waiting import until

# As Community Cloud does, this page shows the app in a frame and mirrors its query string.
HOST = """<!doctype html><iframe width="1200" height="700"></iframe><script>
document.querySelector("iframe").src = "%s/" + location.search
onmessage = ({data}) => {
  if (data.type == "SET_QUERY_PARAM") history.replaceState(null, "", "/" + data.queryParams)
}
</script>"""
WAITING = sum(not sample.approved for sample in SAMPLES) + 1  # and the large invoice
FIRST_VISIT_MS = 180_000
"""The first visit makes every sample, and on a busy machine that takes long."""


@pytest.fixture(scope="module")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with streamlit_run(tmp_path_factory.mktemp("demo")) as server:
        yield server


def token(page: Page) -> str:
    return until(lambda: parse_qs(urlsplit(page.evaluate("location.href")).query).get("sandbox"))[0]


def link(view: Page | FrameLocator, name: str) -> Locator:
    return view.get_by_role("link", name=name).first


def waiting(view: Page | FrameLocator, count: int) -> None:
    expect(view.get_by_text(f"{count} items waiting")).to_be_visible(timeout=FIRST_VISIT_MS)


def press(page: Page, name: str, view: Page | FrameLocator | None = None) -> None:
    target = (view or page).get_by_role("button", name=re.compile(rf"^{name}\b")).last
    expect(target).to_be_visible()
    read(page)
    target.click()


def open_step(view: Page | FrameLocator, name: str) -> None:
    """Its hint is drawn before its card, while the last card still stands."""
    [item] = parse_qs(urlsplit(link(view, name).get_attribute("href")).query)["item"]
    link(view, name).click()
    expect(view.locator(f".so-guard[data-about='{item}'][data-state='']")).to_be_attached()


def open_tabs(page: Page, server: Server) -> int:
    """As far as the server has heard."""
    metrics = page.request.get(f"{server.url}/_stcore/metrics?families=active_sessions").text()
    return int(re.search(r"^active_sessions (\d+)", metrics, re.MULTILINE)[1])


def approve_the_first(page: Page, view: Page | FrameLocator) -> None:
    open_step(view, "Approve something")
    expect(view.get_by_text("Step 1.")).to_be_visible()
    press(page, "Approve", view)
    expect(view.get_by_text("Tour: 1 of 6 done")).to_be_visible()


def test_two_visitors_cannot_see_each_other(tab: Page, browser: Browser, demo: Server) -> None:
    tab.goto(f"{demo.url}/new")
    field(tab, "Your text").fill("Learning Haskell on Udemy for 6 weeks", timeout=FIRST_VISIT_MS)
    button(tab, "Submit").click()
    expect(heading(tab)).to_have_text("Haskell on Udemy")
    ready(tab)
    tab.get_by_text("Details", exact=True).click()
    button(tab, "Copy link").click()
    shown = tab.get_by_test_id("stPopoverBody").get_by_test_id("stCode")
    expect(shown).to_contain_text("item=")
    address = shown.inner_text().strip()
    assert re.fullmatch(rf"{demo.url}/review\?item=\w+", address)

    with browser.new_page() as other:
        other.goto(address)
        expect(other.get_by_text("This item is not waiting")).to_be_visible()
        assert token(other) != token(tab)
        link(other, "Inbox").click()
        waiting(other, WAITING)
        expect(other.get_by_text("Haskell")).to_have_count(0)
        approve_the_first(other, other)
    tab.keyboard.press("Escape")
    link(tab, "Inbox").click()
    waiting(tab, WAITING + 1)


def test_sandbox_in_a_frame_needs_no_cookie(tab: Page, demo: Server) -> None:
    with serving(lambda *_: Response(HOST % demo.url)) as host:
        tab.goto(host.replace("127.0.0.1", "localhost"))
        frame = tab.frame_locator("iframe")
        waiting(frame, WAITING)
        own = token(tab)
        frame.get_by_label("Your name", exact=True).fill("Lee")
        tab.keyboard.press("Enter")
        approve_the_first(tab, frame)
        for title in ("New", "Threads", "Records", "Insights"):
            link(frame, title).click()
            expect(frame.get_by_role("heading", level=1)).to_have_text(title)
            expect(frame.get_by_text("Demo", exact=True)).to_be_visible()

        assert tab.context.cookies() == []
        tab.reload()
        waiting(frame, WAITING - 1)
        expect(frame.get_by_label("Your name", exact=True)).to_have_value("Lee")
        assert token(tab) == own


def test_tour_ticks_itself_off_and_reset_starts_it_anew(tab: Page, demo: Server) -> None:
    tab.goto(demo.url)
    waiting(tab, WAITING)
    expect(tab.get_by_text("Signoff is a review inbox for LangGraph")).to_be_visible()
    approve_the_first(tab, tab)

    open_step(tab, "Complete an invoice")
    expect(tab.get_by_text("Step 2.")).to_be_visible()
    button(tab, "Add line").click()
    field(tab, "Line 5 › Description").fill("Delivery")
    field(tab, "Line 5 › Amount").fill("35")
    press(tab, "Approve")
    expect(tab.get_by_text("Tour: 2 of 6 done")).to_be_visible()

    open_step(tab, "Catch a dangerous edit")
    expect(tab.get_by_text("Step 3.")).to_be_visible()
    press(tab, "Cancel")
    press(tab, "Cancel this call")
    expect(tab.get_by_text("Tour: 3 of 6 done")).to_be_visible()

    open_step(tab, "Correct a merge")
    expect(tab.get_by_text("Step 4.")).to_be_visible()
    field(tab, "Reply in words").fill("salary is 85k")
    press(tab, "Send reply")
    expect(tab.get_by_text("Tour: 4 of 6 done")).to_be_visible()

    open_step(tab, "Stop a tool call")
    expect(heading(tab)).to_contain_text("dentist")
    press(tab, "Cancel")
    press(tab, "Cancel this item")
    expect(tab.get_by_text("Tour: 5 of 6 done")).to_be_visible()

    link(tab, "Recover a failed thread").click()
    press(tab, "Retry")
    expect(tab.get_by_text("Tour: 6 of 6 done")).to_be_visible()

    link(tab, "Threads").click()
    expect(tab.get_by_text("Cancelled by Visitor")).to_have_count(2)
    second = tab.context.new_page()
    second.goto(f"{demo.url}/?sandbox={token(tab)}")
    waiting(second, WAITING - 4)
    second.get_by_text("Select this page").click()
    expect(second.get_by_text(f"{WAITING - 4} selected")).to_be_visible()
    button(tab, "Reset").click()
    button(tab, "Reset my sandbox").click()
    for each in (tab, second):
        waiting(each, WAITING)
        expect(each.get_by_text("Take the two-minute tour")).to_be_visible()
    expect(second.get_by_text("0 selected")).to_be_attached()


def test_axe_finds_no_fault_on_any_page_in_light_or_dark(tab: Page, demo: Server) -> None:
    found: list[str] = []

    def check(last_drawn: str) -> None:
        expect(tab.locator(f".stMain {last_drawn}:visible").first).to_be_visible()
        found.extend(violations(tab))

    tab.set_viewport_size({"width": 1280, "height": 2000})  # axe skips colours that are out of view
    tab.goto(demo.url)
    waiting(tab, WAITING)
    tab.get_by_text("Select this page").click()
    check(".so-selection")
    button(tab, "Approve…").click()
    check(".so-cards")
    go(tab, "Inbox")
    waiting(tab, WAITING)
    open_step(tab, "Invoice TK-318")
    check(".so-ruling")
    for step, part in {
        "Complete an invoice": ".so-pages img",
        "Catch a dangerous edit": ".so-sign",
    }.items():
        open_step(tab, step)
        check(part)
    open_step(tab, "Stop a tool call")
    tab.get_by_text("Details", exact=True).click()
    check("[data-testid=stJson]")
    go(tab, "Recover a failed thread")
    check(".so-event")
    link(tab, "Receipt").click()
    check(".so-receipt")
    for title, part in {
        "Threads": ".st-key-rows",
        "Records": ".so-timeline",
        "Insights": ".stVegaLiteChart svg",
        "Graphs": ".st-key-diagram svg",
        "Rules": ".so-rule-figures",
    }.items():
        go(tab, title)
        check(part)
    tab.get_by_role("tab", name="Suggestions").click()
    check(".so-backtest")
    go(tab, "New")
    check(".st-key-examples")
    tab.get_by_role("tab", name="Import").click()
    check("[data-testid=stFileUploaderDropzone]")
    tab.goto(f"{demo.url}/unassigned?sandbox={token(tab)}")
    check(".so-empty")
    assert not found, "\n\n".join(found)


def test_unknown_token_gets_a_new_sandbox_and_a_word(tab: Page, demo: Server) -> None:
    tab.goto(f"{demo.url}/?sandbox=made-up")
    waiting(tab, WAITING)
    expect(tab.get_by_role("alert")).to_contain_text("Your earlier sandbox has expired")
    assert token(tab) != "made-up"


def test_uploads_that_do_not_fit_are_dropped(tab: Page, demo: Server, tmp_path: Path) -> None:
    files = [tmp_path / f"{name}.txt" for name in "abc"]
    for file in files:
        file.write_bytes(b"x" * 8_000_000)
    tab.goto(f"{demo.url}/new")
    tab.get_by_text("Import").first.click(timeout=FIRST_VISIT_MS)
    tab.locator("input[type=file][multiple]").set_input_files(files)
    expect(tab.get_by_role("alert")).to_contain_text("A demo sandbox holds 20 MB")
    button(tab, "Choose other files").click()
    expect(heading(tab)).to_have_text("New")
    expect(tab.get_by_text("a.txt")).to_have_count(0)


def test_full_demo_says_so_and_a_spent_cap_is_told(
    tab: Page, browser: Browser, tmp_path: Path
) -> None:
    model = ModelServer()
    model.says({"platform": "Udemy"})
    bounds = {"SANDBOXES": "1", "AWAY_SECONDS": "0", "MODEL": "true", "VISITOR_REQUESTS": "1"}
    settings = {f"SIGNOFF_DEMO_{name}": value for name, value in bounds.items()}
    with (
        serving(model.respond) as address,
        streamlit_run(tmp_path, OPENAI_BASE_URL=address, OPENAI_API_KEY=KEY, **settings) as server,
    ):
        with browser.new_page() as first:
            first.goto(f"{server.url}/new")
            button(first, RUST).click(timeout=FIRST_VISIT_MS)
            expect(first.get_by_text("model requests are used up")).to_be_visible()
            tab.goto(server.url)
            expect(tab.get_by_text("Sorry, every sandbox is in use")).to_be_visible()
            link(first, "Inbox").click()
            waiting(first, WAITING + 1)
        until(lambda: open_tabs(tab, server) == 1)
        button(tab, "Try again").click()
        waiting(tab, WAITING)
        expect(tab.get_by_text("model requests are used up")).to_be_visible()


def test_page_left_open_says_when_its_sandbox_expires(tab: Page, tmp_path: Path) -> None:
    (minutes := tmp_path / "minutes").touch()
    settings = {"SIGNOFF_DEMO_IDLE_MINUTES": "5", "DEMO_CLOCK": str(minutes)}
    with streamlit_run(tmp_path, module="tests.browser.demo_clock", **settings) as server:
        tab.goto(server.url)
        waiting(tab, WAITING)
        minutes.write_text("." * 6)
        expect(tab.get_by_role("alert")).to_have_text(re.compile("This demo sandbox has expired"))
        until(lambda: not list(tmp_path.glob("signoff-demo-*/*")))
