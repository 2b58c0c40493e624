"""A real server process, and the few things that tests do to its pages."""

import getpass
import os
import subprocess
import sys
import time
import urllib.request
from collections.abc import Container
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, expect

from signoff import Desk
from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.domain.people import Person
from signoff.domain.threads import Status
from tests.support.ports import free_port
from tests.support.waiting import PATIENCE_SECONDS, until

ROOT = Path(__file__).parents[2]
GRAPHS = Path(__file__).with_name("langgraph.json")
RUST = "Learning Rust on Udemy for 6 weeks"
START_SECONDS = 180
"""A server may make every sample before it answers."""


class Server:
    """`python -m ARGUMENTS PORT`, so the last argument is the flag that takes the port."""

    def __init__(self, folder: Path, *arguments: str, **variables: str) -> None:
        port = free_port()
        self.url, self.cwd = f"http://127.0.0.1:{port}", ROOT
        self.log = folder / "server.log"
        self._command = [sys.executable, "-m", *arguments, str(port)]
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("SIGNOFF_", "OPENAI_"))
        }
        self._environment = (
            inherited | {"TMPDIR": str(folder), "SIGNOFF_UNDO_SECONDS": "0"} | variables
        )

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        assert "Uncaught app" not in self.log.read_text(), self.log.read_text()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.cwd, env=self._environment, stdout=log, stderr=log
            )
        try:
            until(self._answers, START_SECONDS)
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _answers(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            direct.open(f"{self.url}/_stcore/health", timeout=5).close()
        except OSError:
            return False
        return True


def signoff_serve(folder: Path, *flags: str, **variables: str) -> Server:
    database = str(folder / "signoff.db")
    return Server(folder, "signoff", "serve", "--db", database, *flags, "--port", **variables)


def streamlit_run(
    folder: Path,
    address: str = "127.0.0.1",
    module: str = "streamlit",
    script: Path = ROOT / "app.py",
    **variables: str,
) -> Server:
    flags = [f"--server.address={address}", "--server.headless=true"]
    quiet = "--logger.hideWelcomeMessage=true"  # the welcome asks a third party for our address
    return Server(folder, module, "run", str(script), *flags, quiet, "--server.port", **variables)


def plan(desk: Desk, words: str = RUST, owner: str | None = None) -> Item:
    return desk.wait(desk.submit("upsert_trail", words, owner=owner).id, PATIENCE_SECONDS).items[0]


def ask(desk: Desk, question: Any, graph: str = "ask", **state: Any) -> Item:
    thread = desk.submit(graph, {"question": question, **state})
    return desk.wait(thread.id, PATIENCE_SECONDS).items[0]


def answers(desk: Desk, item: Item) -> list[Any]:
    """What the graph was given, once it has finished."""
    until(lambda: desk.thread(item.thread_id).status == "done")
    return list(desk.thread(item.thread_id).values["answers"])


def saved_plans(desk: Desk, owner: str) -> list[dict[str, Any]]:
    record = desk.store.get(("career",), owner)
    return record.value["trails"] if record else []


def empty_inbox(desk: Desk, graphs: Container[str] | None = None) -> None:
    """A thread that still runs is waited for, or it might ask its question in the next test."""

    def listed(status: Status) -> list[str]:
        threads = desk.as_user("the test").threads(status=status)
        return [thread.id for thread in threads if graphs is None or thread.graph in graphs]

    for thread_id in listed("running"):
        desk.wait(thread_id, PATIENCE_SECONDS)
    for thread_id in listed("waiting"):
        desk.end(thread_id, by="the test")


def visitor(desk: Desk, page: Page) -> UserDesk:
    """The desk as the nameless person at this page has it."""
    [cookie] = [each for each in page.context.cookies() if each["name"] == "signoff_browser"]
    return desk.as_user(Person(getpass.getuser(), role="admin", browser=cookie["value"]))


def review(page: Page, item: Item) -> None:
    page.goto(f"/review?item={item.id}")
    expect(page.get_by_text("Details", exact=True)).to_be_visible()
    on_screen(page, item)


def on_screen(page: Page, item: Item) -> None:
    """Wait for the item's card to be there, down to its last button."""
    expect(page.locator(f".st-key-on_S-skip-{item.id} [aria-keyshortcuts]")).to_be_visible()
    expect(page.get_by_test_id("stForm")).to_have_count(1)
    expect(page.locator(f".so-guard[data-about='{item.id}'][data-state='']")).to_be_attached()
    expect(page.locator(".stFormSubmitButton button:disabled")).to_have_count(0)


def ready(page: Page) -> None:
    """Wait until the card, whichever it is, takes a press."""
    expect(page.locator(".so-guard[data-state='']")).to_be_attached()
    expect(page.locator(".stFormSubmitButton button:disabled")).to_have_count(0)


def press(page: Page, *keys: str) -> None:
    """A click waits for its button, but a key that comes too early for the card is dropped."""
    ready(page)
    for key in keys:
        page.keyboard.press(key)


def pick(page: Page, label: str, option: str) -> None:
    box = page.get_by_role("combobox", name=label)
    expect(box).to_be_visible()
    # The click would scroll at the last moment, and that closes the list again.
    box.evaluate("box => box.scrollIntoView({block: 'center'})")
    box.click()
    page.get_by_role("option", name=option).click()


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name, exact=True)


def field(page: Page, label: str) -> Locator:
    return page.get_by_label(label, exact=True)


def heading(page: Page) -> Locator:
    """The last screen's may stand below it until the script ends."""
    return page.get_by_role("heading", level=1).first


def go(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()


def settled(page: Page) -> None:
    """Wait for the end of a run that has begun, before reading the page just once."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)


def read(page: Page) -> None:
    """Take a person's time over a new screen: a quicker click on one spot is a double click."""
    page.wait_for_timeout(600)


def double_click(page: Page, target: Locator, gap_ms: int, *, counted: bool = True) -> None:
    """Two clicks on one spot of the screen, whatever is there by the second.

    A browser counts a mouse's clicks, but not always a finger's. Each click carries its time, as a
    real one does, so the gap is the same however late a busy machine hands it over.
    """
    mouse = page.context.new_cdp_session(page)
    expect(target).to_be_enabled()
    target.hover()
    box, start = target.bounding_box(), time.time()
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left"}
    for after_ms, count in ((0, 1), (gap_ms, 2 if counted else 1)):
        page.wait_for_timeout(after_ms)
        click = spot | {"clickCount": count, "timestamp": start + after_ms / 1000}
        for kind in ("mousePressed", "mouseReleased"):
            mouse.send("Input.dispatchMouseEvent", click | {"type": kind})
