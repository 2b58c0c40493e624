"""How long a reviewer waits for the next item, against the least that a Streamlit click costs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.databases import fill
from benchmarks.measure import Ratio, manifest, ms
from signoff import Desk
from tests.browser.driving import signoff_serve, streamlit_run
from tests.support import chromium

WAITING = 10_000
WARM_UP, ROUNDS = 6, 40

EMPTY_PAGE = """
import streamlit as st

if st.button("Click"):
    st.session_state.clicks = st.session_state.get("clicks", 0) + 1
st.text(st.session_state.get("clicks", 0))
"""

# Timed in the page, from the click until the frame that shows what `look` finds has been painted.
STOPWATCH = """async ([button, look]) => {
    const read = new Function(`return ${look}`), before = read(), started = performance.now();
    document.querySelector(button).click();
    await new Promise((changed) => new MutationObserver((_, watcher) => {
        if (read() && read() !== before) changed(watcher.disconnect());
    }).observe(document.body, {childList: true, subtree: true, characterData: true}));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return (performance.now() - started) / 1000;
}"""
APPROVE = "[aria-keyshortcuts=A]"
# The buttons come after the heading, the source and the fields, so they are the last to change.
NEXT_ITEM = "document.querySelector('[class*=st-key-on_A-]')?.className"
COUNTER = "document.querySelector('[data-testid=stText]')?.textContent"


def approve(folder: Path) -> Iterator[Ratio]:
    with two_pages(folder, fill_inbox(folder)) as (review, bare):
        times = [
            (click(review, APPROVE, NEXT_ITEM), empty_click(bare)) for _ in range(WARM_UP + ROUNDS)
        ]
    ours, theirs = (median(column) for column in zip(*times[WARM_UP:], strict=True))
    work = "Approve to the next item / a click on an empty page"
    yield Ratio(work, ours / theirs, "at most", 2.25, ms(ours, theirs))


@contextmanager
def two_pages(folder: Path, graphs: Path) -> Iterator[tuple[Page, Page]]:
    """Review, and a page of another server that has only a button."""
    (folder / "empty.py").write_text(EMPTY_PAGE)
    with (
        signoff_serve(folder, "--graphs", str(graphs), SIGNOFF_UNDO_SECONDS="5") as signoff,
        streamlit_run(folder, script=folder / "empty.py") as empty,
        sync_playwright() as playwright,
    ):
        path = chromium.find(playwright)  # type: ignore[no-untyped-call]  # tests are not typed
        browser = playwright.chromium.launch(executable_path=path)
        review, bare = browser.new_page(), browser.new_page()
        review.goto(f"{signoff.url}/review")
        bare.goto(empty.url)
        yield review, bare


def empty_click(page: Page) -> float:
    return click(page, ".stButton button", COUNTER)


def click(page: Page, button: str, look: str) -> float:
    page.wait_for_selector(f"{button}:enabled:not([aria-disabled=true])")  # Or it is dropped.
    took = page.evaluate(STOPWATCH, [button, look])
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(200)  # so that neither page is timed while the other tidies up
    return float(took)


def fill_inbox(folder: Path) -> Path:
    """The oldest items, which get approved, are learning plans: a source and eleven fields."""
    paths = {"plan": "graphs.upsert_trail:graph", "chain": "benchmarks.measure:chain"}
    graphs = manifest(folder, paths)
    with Desk.open(folder / "signoff.db", graphs) as desk:
        for weeks in range(1, WARM_UP + ROUNDS + 2):
            words = f"Learning Rust on Udemy for {weeks} weeks"
            desk.wait(desk.submit("plan", words, owner=f"owner {weeks}").id)
    fill(folder / "signoff.db", WAITING)
    with Desk.open(folder / "signoff.db", graphs, workers=0) as desk:
        desk.refresh()
        assert desk.waiting(offset=WAITING, limit=1)
    return graphs
