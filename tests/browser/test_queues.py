"""With a login, someone outside a queue learns nothing of it from any page."""

import json
import re
from pathlib import Path

import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import heading, on_screen, press, settled, signoff_serve
from tests.browser.test_team import FOLLOW, log_in, with_login
from tests.support import queued, team
from tests.support.queued import CONFIG, GRAPHS, MARKER, case, start

ACCOUNTS = {
    "outsider": {"email": "lex@example.com", "groups": ["Reviewers"]},
    "member": {"email": "fin@example.com", "groups": ["Reviewers", "finance"]},
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    users = [User(sub=s, claims=c | {"email_verified": True}) for s, c in ACCOUNTS.items()]
    manifest = tmp_path / "langgraph.json"
    manifest.write_text(json.dumps({"graphs": {"twice": f"{queued.__file__}:twice"}}))
    Desk.open(tmp_path / "signoff.db", GRAPHS, config=CONFIG, workers=0).close()
    with run_server_in_thread(user_claims=users) as mock:
        served = signoff_serve(tmp_path, "--graphs", str(manifest))
        with with_login(served, tmp_path, f"http://localhost:{mock.server_port}") as server:
            yield server


def follow(page, link):
    page.evaluate(FOLLOW, link)
    expect(page).to_have_title(re.compile(" · Signoff"))
    settled(page)


def search(page, link):
    follow(page, link)
    page.get_by_role("textbox", name="Search").fill(f"{MARKER[:5]} pay")
    page.keyboard.press("Enter")


def test_outsider_learns_nothing_of_a_queue_from_any_page_and_a_member_does(browser, server):
    with (
        Desk.open(server.cwd / "signoff.db", GRAPHS, workers=0) as desk,
        browser.new_context(base_url=server.url) as context,
    ):
        start(desk, case("lisbon", 5))
        secret = case(MARKER, 500)
        first, failing = (start(desk, each).items[0] for each in (secret, secret | {"fails": True}))
        decision, _ = (desk.decide(each.id, "approve", by="lee") for each in (first, failing))
        (item,) = desk.wait(first.thread_id).items
        assert desk.wait(failing.thread_id).status == "failed"
        links = {
            f"/review?item={item.id}": "may also be in a queue that you are not in",
            f"/threads?thread={item.thread_id}": "There is no thread",
            f"/receipt?decision={decision.id}": "There is no such decision",
            "/threads": "1 thread",
        }

        page, received = context.new_page(), []
        page.on("websocket", lambda socket: socket.on("framereceived", received.append))
        page.goto("/")
        log_in(page, "outsider")
        main = page.get_by_test_id("stMain")
        expect(main).to_contain_text("1 item waiting")
        expect(main).not_to_contain_text("failed thread")
        for link, said in links.items():
            follow(page, link)
            expect(main).to_contain_text(said)
        main.get_by_role("button", name="Download").click()
        expect(page.get_by_text("only an admin can make one")).to_be_visible()
        page.keyboard.press("Escape")
        for link in ("/", "/threads"):
            search(page, link)
            expect(main).to_contain_text("Nothing matches")
        for script in team.PAGES:
            follow(page, f"/{Path(script).stem.removeprefix('app')}")
            expect(page.get_by_test_id("stException")).to_have_count(0)

        # An item that they are handed is theirs to review, but the rest of its thread is not.
        handed = start(desk, case("porto", 500), case(MARKER.upper(), 500)).items[0]
        desk.hand_over(handed.id, "legal", by="lee")
        follow(page, f"/review?item={handed.id}")
        on_screen(page, handed)
        expect(main).to_contain_text("porto.png")
        press(page, "a")
        expect(heading(page)).to_contain_text("lisbon")
        follow(page, f"/receipt?decision={desk.history(handed.thread_id)[-1].decision_id}")
        expect(main).to_contain_text("Its thread went on.")
        follow(page, f"/threads?thread={handed.thread_id}")
        expect(main).to_contain_text("you see only its status")
        sent = b"".join(each for each in received if isinstance(each, bytes))
        assert (b"lisbon" in sent, MARKER.encode() in sent) == (True, False)

        context.clear_cookies()
        page.goto("/")
        log_in(page, "member")
        expect(main).to_contain_text("3 items waiting")
        expect(main).to_contain_text("1 failed thread")
        for link in [*links, "/records"]:
            follow(page, link)
            expect(main).to_contain_text(MARKER)
        search(page, "/")
        expect(main).to_contain_text("2 items waiting")
