from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, BrowserContext, Page, expect, sync_playwright

from signoff import Desk
from tests.browser.driving import GRAPHS, Server, empty_inbox, signoff_serve
from tests.browser.redrawing import wait_for_drawing, wait_for_one_match
from tests.support import chromium
from tests.support.waiting import PATIENCE_SECONDS

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


# Package scope: Playwright keeps an event loop running, which other tests must not inherit.
@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        wait_for_one_match(patch)
        path = chromium.find(playwright) or pytest.fail(chromium.ADVICE, pytrace=False)
        # Imitating a graphics card only slows the tests down.
        flags = ["--disable-gpu", "--disable-software-rasterizer"]
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        browser.on("context", lambda context: context.set_default_timeout(PATIENCE_SECONDS * 1000))
        browser.on("context", wait_for_drawing)
        yield browser


@pytest.fixture(scope="package")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="package")
def server(folder: Path) -> Iterator[Server]:
    with signoff_serve(folder, "--graphs", str(GRAPHS)) as server:
        yield server


@pytest.fixture
def desk(server: Server, folder: Path) -> Iterator[Desk]:
    """The server's database, with an empty inbox. Only the server runs jobs."""
    with Desk.open(folder / "signoff.db", GRAPHS, workers=0) as desk:
        yield desk
        empty_inbox(desk)


@pytest.fixture(scope="package")
def context(browser: Browser, server: Server) -> BrowserContext:
    """Shared, so that Streamlit's scripts are fetched once."""
    return browser.new_context(base_url=server.url)


@pytest.fixture
def page(context: BrowserContext) -> Iterator[Page]:
    """A new visitor to the shared server."""
    context.clear_cookies()
    with context.new_page() as page:
        yield page


@pytest.fixture
def tab(browser: Browser) -> Iterator[Page]:
    """A new visitor, for a test that starts a server of its own."""
    with browser.new_context() as context:
        yield context.new_page()
