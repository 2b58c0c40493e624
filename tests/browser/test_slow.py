"""The main flows through a slow connection, on a slow processor, under both servers.

Each is done `--rounds` times in a row in one tab. The pauses are a person's: they are drawn from a
seed, so that clicks meet the page's timers and the saving of drafts at every phase.
"""

import random

import pytest
from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import (
    GRAPHS,
    answers,
    ask,
    button,
    field,
    go,
    heading,
    on_screen,
    signoff_serve,
    streamlit_run,
)
from tests.browser.slow import Proxy, slow_page

SERVERS = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("serve", "run")]


@pytest.fixture(scope="module", params=SERVERS)
def site(request, browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    database = folder / "signoff.db"
    settings = {"SIGNOFF_GRAPHS": str(GRAPHS), "SIGNOFF_UNDO_SECONDS": "1"}
    if request.param == "serve":
        server = signoff_serve(folder, **settings)
    else:
        server = streamlit_run(folder, SIGNOFF_DB=str(database), **settings)
    with (
        Desk.open(database, GRAPHS) as desk,
        server,
        Proxy(server.url) as proxy,
        slow_page(browser, proxy) as page,
    ):
        yield desk, page, proxy


@pytest.fixture
def desk(site):
    """The next test finds the Inbox on the screen, and empty."""
    desk, page, _ = site
    yield desk
    for item in desk.waiting(limit=1000):
        desk.end(item.thread_id, by="the test")
    go(page, "Inbox")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


@pytest.fixture
def page(site, desk):
    """Fails the test if the browser ever reports an error, such as "Bad delta path index"."""
    page, errors = site[1], []

    def note(error):
        errors.append(error.message)

    page.on("pageerror", note)
    yield page
    page.remove_listener("pageerror", note)
    assert not errors
    expect(page.get_by_role("dialog")).to_have_count(0)


@pytest.fixture
def rounds(request):
    return range(request.config.getoption("--rounds"))


@pytest.fixture
def pause(page):
    draw = random.Random(14)
    return lambda most_ms: page.wait_for_timeout(draw.uniform(0, most_ms))


def offer(desk, subject):
    return ask(desk, {"signoff": 1, "title": "Pay", "subject": subject, "data": {"to": "Ann"}})


def test_review(desk, page, rounds, pause):
    items = [offer(desk, f"Bill {n}") for n in range(2 * len(rounds) + 1)]
    go(page, "Review")
    on_screen(page, items[0])
    for n in rounds:
        second, following = items[2 * n + 1 : 2 * n + 3]
        field(page, "To").fill(f"Bob {n}")
        pause(700)
        page.keyboard.press("Control+Enter")
        on_screen(page, second)
        page.keyboard.press("x")
        field(page, "Reason (optional)").fill(f"Paid {n}")
        pause(700)
        page.keyboard.press("Control+Enter")
        on_screen(page, following)
    for n in rounds:
        (approved,), (cancelled,) = (answers(desk, item) for item in items[2 * n : 2 * n + 2])
        assert (approved["action"], approved["value"]) == ("approve", {"to": f"Bob {n}"})
        assert (cancelled["action"], cancelled["note"]) == ("cancel", f"Paid {n}")
    assert desk.waiting() == items[-1:]


def test_selection(desk, page, rounds, pause):
    for n in range(6):
        offer(desk, f"Bill {n}")
    ticked = page.get_by_role("checkbox", name="Select Bill", checked=True)
    expect(field(page, "Select Bill 5")).to_be_visible()
    for n in rounds:
        field(page, "Select this page").click()
        pause(400)
        field(page, f"Select Bill {n % 6}").click()
        # What arrives shows that the list has been drawn again since.
        late = offer(desk, "Late")
        expect(field(page, "Select Late")).not_to_be_checked()
        expect(page.get_by_text("5 selected")).to_be_visible()
        expect(ticked).to_have_count(5)
        expect(field(page, f"Select Bill {n % 6}")).not_to_be_checked()
        pause(1000)
        button(page, "Clear").click()
        desk.end(late.thread_id, by="the test")
        expect(field(page, "Select Late")).to_have_count(0)
        expect(ticked).to_have_count(0)
        expect(button(page, "Clear")).to_be_hidden()


def test_bulk(desk, page, rounds, pause):
    items = [offer(desk, f"Bill 0.{k}") for k in range(2)]
    for n in rounds:
        expect(field(page, f"Select Bill {n}.1")).not_to_be_checked()
        field(page, "Select this page").click()
        pause(2000)
        button(page, "Approve…").click()
        expect(page.get_by_role("article")).to_contain_text([f"Bill {n}.0", f"Bill {n}.1"])
        pause(500)
        button(page, "Approve 2 items").click()
        expect(heading(page)).not_to_contain_text("?")
        assert [[a["action"] for a in answers(desk, item)] for item in items] == [["approve"]] * 2
        items = [offer(desk, f"Bill {n + 1}.{k}") for k in range(2)]
        page.get_by_role("link", name="Back to the inbox").click()


def test_click_survives_a_connection_that_drops_with_it(site, desk, page, rounds, pause):
    items = [offer(desk, f"Bill {n}") for n in range(len(rounds) + 1)]
    go(page, "Review")
    on_screen(page, items[0])
    for n in rounds:
        field(page, "To").fill(f"Bob {n}")
        page.keyboard.press("Control+Enter")
        pause(400)  # Before it arrives, as it is handled, or as the answer comes back.
        site[2].cut()
        assert [a["value"] for a in answers(desk, items[n])] == [{"to": f"Bob {n}"}]
        on_screen(page, items[n + 1])
    assert desk.waiting() == items[-1:]
