"""A real server process, and the few things that tests do to its pages."""

import getpass
import os
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, expect

from signoff import Desk
from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.domain.people import Person
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
GRAPHS = Path(__file__).with_name("langgraph.json")
RUST = "Learning Rust on Udemy for 6 weeks"


class Server:
    """`python -m ARGUMENTS PORT`, so the last argument is the flag that takes the port."""

    def __init__(self, folder: Path, *arguments: str, **variables: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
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
            until(self._answers)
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


def streamlit_run(folder: Path, address: str = "127.0.0.1", **variables: str) -> Server:
    flags = [f"--server.address={address}", "--server.headless=true"]
    quiet = "--logger.hideWelcomeMessage=true"  # the welcome asks a third party for our address
    script = str(ROOT / "app.py")
    return Server(folder, "streamlit", "run", script, *flags, quiet, "--server.port", **variables)


def plan(desk: Desk, words: str = RUST, owner: str | None = None) -> Item:
    return desk.wait(desk.submit("upsert_trail", words, owner=owner).id).items[0]


def ask(desk: Desk, question: Any, graph: str = "ask", **state: Any) -> Item:
    return desk.wait(desk.submit(graph, {"question": question, **state}).id).items[0]


def answers(desk: Desk, item: Item) -> list[Any]:
    """What the graph was given, once it has finished."""
    until(lambda: desk.thread(item.thread_id).status == "done")
    return list(desk.thread(item.thread_id).values["answers"])


def saved_plans(desk: Desk, owner: str) -> list[dict[str, Any]]:
    record = desk.store.get(("career",), owner)
    return record.value["trails"] if record else []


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
    """Wait for the script's end. Until then, parts of the last screen stand beside the new one."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def read(page: Page) -> None:
    """Take a person's time over a new screen: a quicker click on one spot is a double click."""
    page.wait_for_timeout(600)


def double_click(page: Page, target: Locator, gap_ms: int, *, counted: bool = True) -> None:
    """Two clicks on one spot of the screen, whatever is there by the second.

    A browser counts a mouse's clicks, but not always a finger's.
    """
    target.hover()
    page.mouse.down()
    page.mouse.up()
    page.wait_for_timeout(gap_ms)
    page.mouse.down(click_count=2 if counted else 1)
    page.mouse.up(click_count=2 if counted else 1)
