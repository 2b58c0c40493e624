"""Login, roles and reservations, against an OpenID provider on loopback."""

import csv
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import (
    RUST,
    button,
    empty_inbox,
    go,
    heading,
    on_screen,
    plan,
    read,
    saved_plans,
    settled,
    signoff_serve,
    streamlit_run,
)
from tests.support import team
from tests.support.waiting import until

LOG_IN, UNLISTED = "Log in to continue", "You are not on the list"
MARKUP = "![x](http://localhost:1/x.png)<b>@elsewhere.example"
# As the back button does it: the server runs the page, and the browser loads nothing anew.
FOLLOW = """link => {
  document.title = "On the way";
  history.pushState({}, "", link);
  dispatchEvent(new PopStateEvent("popstate"));
}"""
# Keeps what the page sends from now on, so that it can arrive once more, and late.
RECORD = """() => {
  const [send, sent] = [WebSocket.prototype.send, []];
  WebSocket.prototype.send = function (message) {
    sent.push(() => send.call(this, message));
    send.call(this, message);
  };
  window.sent = sent;
}"""
ACCOUNTS = {
    "viewer": team.claims("viewer@example.com"),
    "reviewer": team.claims("reviewer@example.com"),
    "colleague": team.claims("colleague@partner.example", groups=["Reviewers"]),
    "admin": team.claims("admin@example.com"),
    "stranger": team.claims(MARKUP),
    "employee": {"email": "admin@example.com"},  # as from Entra ID or Okta
}


@pytest.fixture(scope="module")
def provider():
    users = [
        User(sub=sub, claims={k: v for k, v in claims.items() if k not in ("sub", "is_logged_in")})
        for sub, claims in ACCOUNTS.items()
    ]
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(user_claims=users) as mock:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://localhost:{mock.server_port}"


def with_login(server, folder, provider):
    team.write(folder, team.secrets(server.url, provider))
    server.cwd = folder
    return server


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    folder = tmp_path_factory.mktemp("team")
    # A tab must renew within this time, and stops after four times as long without a click.
    settings = {"SIGNOFF_RESERVE_SECONDS": "20", "SIGNOFF_SELF_APPROVAL": "false"}
    with with_login(signoff_serve(folder, **settings), folder, provider) as server:
        yield server


@pytest.fixture(scope="module")
def shared_desk(server):
    with Desk.open(server.cwd / "signoff.db", workers=0) as desk:
        yield desk


@pytest.fixture
def desk(shared_desk):
    yield shared_desk
    empty_inbox(shared_desk)


@pytest.fixture(scope="module")
def browsers(browser, server):
    """Two, and kept, so that Streamlit's scripts are fetched twice in all."""
    with (
        browser.new_context(base_url=server.url) as one,
        browser.new_context(base_url=server.url) as other,
    ):
        yield one, other


@pytest.fixture(scope="module")
def cookies():
    """Of each account that has logged in, since a login loads the page three times."""
    return {}


@pytest.fixture
def visit(browsers, cookies):
    """Opens a link in a browser of its own, logged in if an account is named."""
    unused = iter(browsers)

    def visit(link, account=None):
        (context := next(unused)).clear_cookies()
        page = pages.enter_context(context.new_page())
        context.add_cookies(cookies.get(account, []))
        page.goto(link)
        if account and account not in cookies:
            log_in(page, account)
            cookies[account] = context.cookies()
        return page

    with ExitStack() as pages:
        yield visit


def open_provider(page):
    # The provider's form asks for a stylesheet on another host. A route would turn off the cache.
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.setBlockedURLs", {"urls": ["https://*"]})
    page.wait_for_function("window.signoffGate")  # Its script keeps the link, and notes the click.
    button(page, "Log in").click()


def log_in(page, account):
    open_provider(page)
    button(page, account).first.click()
    expect(button(page, "Log out")).to_be_visible()


def words(page):
    settled(page)
    return page.get_by_test_id("stApp").inner_text()


@pytest.mark.parametrize(("account", "title"), [(None, LOG_IN), ("stranger", UNLISTED)])
def test_outsider_sees_the_gate_and_nothing_else_on_any_page(visit, desk, account, title):
    saved, item = plan(desk, owner="kim"), plan(desk)
    decision = desk.decide(saved.id, "approve", by="lee")
    query = f"item={item.id}&thread={item.thread_id}&decision={decision.id}&owner=kim&search=Rust"
    page = visit(f"/review?{query}", account)
    expect(heading(page)).to_have_text(title)
    expect(page.get_by_role("button", name="Log ")).to_be_visible()
    gate, titles = words(page), set()
    assert "Rust" not in gate
    assert (MARKUP in gate) == bool(account)
    for script in team.PAGES:
        page.evaluate(FOLLOW, f"/{Path(script).stem.removeprefix('app')}?{query}")
        expect(page, f"{script} must open with the shell").to_have_title(re.compile(" · Signoff"))
        expect(page.get_by_role("button", name="Log ")).to_be_visible()
        assert words(page) == gate, script
        titles.add(page.title())
    assert len(titles) == len(team.PAGES)


def test_viewer_reads_and_is_told_why_there_are_no_buttons(visit, desk):
    item = plan(desk)
    page = visit(f"/review?item={item.id}", "viewer")
    expect(page.get_by_text("you can read this item but not decide it")).to_be_visible()
    expect(page.get_by_text(RUST)).to_be_visible()
    expect(button(page, "Approve")).to_have_count(0)
    page.keyboard.press("a")
    go(page, "Inbox")
    expect(page.get_by_role("link", name="Rust on Udemy")).to_be_visible()
    expect(page.get_by_role("checkbox")).to_have_count(0)
    assert desk.waiting() == [item]


def test_link_survives_the_login_and_the_identity_lands_in_the_receipt(visit, desk, cookies):
    cookies.pop("reviewer", None)
    plan(desk)
    item = plan(desk, "Learning Python on Coursera for 4 weeks", owner="robin")
    page = visit(f"/review?item={item.id}", "reviewer")
    on_screen(page, item)
    expect(page.get_by_label("Your name")).to_have_count(0)
    read(page)
    button(page, "Approve").click()
    until(lambda: saved_plans(desk, "robin"))
    page.get_by_role("link", name=re.compile("Approved.*Python")).click()
    who = page.locator(".so-receipt section").filter(has_text="Who and when")
    expect(who).to_contain_text("Approved by reviewer@example.com")
    expect(who).to_contain_text("Verified by login")
    go(page, "Inbox")  # The link is followed once.
    expect(page.get_by_text("1 item waiting")).to_be_visible()


def test_admin_downloads_a_history_that_tells_verified_names_from_others(visit, desk):
    thread = desk.submit("upsert_trail", RUST, by="admin@example.com")
    desk.decide(desk.wait(thread.id).items[0].id, "edit", {"platform": "edX"}, by="typed")
    item = desk.wait(thread.id).items[0]
    page = visit(f"/review?item={item.id}", "admin")
    expect(page.get_by_text("another reviewer must answer it")).to_be_visible()
    on_screen(page, item)
    expect(button(page, "Approve")).to_have_count(0)
    read(page)
    button(page, "Cancel").click()
    button(page, "Cancel this item").click()
    until(lambda: desk.thread(thread.id).status == "cancelled")
    page.goto(f"/threads?thread={thread.id}")
    marks = page.locator(".so-signature")
    expect(marks).to_have_text(["Unverified name", "Unverified name", "Verified"])
    go(page, "Threads")
    button(page, "Download").click()
    with page.expect_download() as download:
        button(page, "CSV").click()
    assert download.value.url.startswith("blob:"), "No server must offer it at an address."
    assert re.fullmatch(r"signoff-history-[\d-]+\.csv", download.value.suggested_filename)
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    signed = [(row["by"], row["verified"]) for row in rows if row["thread"] == thread.id]
    assert signed == [("typed", "false"), ("admin@example.com", "true")]


def test_two_reviewers_get_different_items_until_one_leaves(visit, desk):
    pages = visit("/", "reviewer"), visit("/", "colleague")
    items = {item.id: item for item in (plan(desk), plan(desk, "Learning Go on edX for 2 weeks"))}
    for page in pages:
        expect(page.get_by_text("2 items waiting")).to_be_visible()
    for page in pages:
        go(page, "Review")
    for page in pages:
        expect(page).to_have_url(re.compile("item="))
    mine, theirs = (items[page.url.partition("item=")[2]] for page in pages)
    assert mine != theirs

    staying, leaving = pages
    on_screen(staying, mine)
    read(staying)
    button(staying, "Approve").click()
    told = staying.get_by_text("Others have 1 item open: colleague@partner.example.")
    expect(told).to_be_visible()
    go(staying, "Inbox")
    expect(staying.get_by_text("With colleague@partner.example")).to_be_visible()
    staying.locator(f".st-key-row-{theirs.id}").get_by_role("link").click()
    warning = staying.get_by_text("colleague@partner.example has this item open.")
    expect(warning).to_be_visible()
    expect(button(staying, "Approve")).to_be_enabled()

    leaving.close()
    onlooker = desk.as_user("onlooker")
    until(lambda: onlooker.holders() == {theirs.id: "reviewer@example.com"})
    expect(warning).to_have_count(0)
    go(staying, "Threads")
    expect(heading(staying)).to_have_text("Threads")
    assert onlooker.holders() == {}


def test_open_pages_stop_at_a_logout_or_a_lost_role(visit, desk, server, provider, cookies):
    plan(desk)
    dropped, leaving = visit("/", "viewer"), visit("/", "reviewer")
    del cookies["reviewer"]
    with leaving.context.new_page() as other_tab:
        other_tab.goto("/graphs")  # It has no live part.
        expect(heading(other_tab)).to_have_text("Graphs")
        expect(dropped.get_by_text("Rust on Udemy")).to_be_visible()
        dropped.evaluate(RECORD)
        dropped.wait_for_function("sent.length")
        button(leaving, "Log out").click()
        try:
            team.write(server.cwd, team.secrets(server.url, provider, team.ROLES | {"viewer": []}))
            expect(heading(dropped)).to_have_text(UNLISTED)
            settled(dropped)
            dropped.evaluate("sent.forEach((again) => again())")  # The Inbox's timers
            expect(heading(other_tab)).to_have_text(LOG_IN)
            dropped.evaluate(FOLLOW, "/threads")
            expect(dropped).to_have_title("Threads · Signoff")
            expect(heading(dropped)).to_have_text(UNLISTED)
        finally:
            team.write(server.cwd, team.secrets(server.url, provider))
    expect(dropped.get_by_text("Rust on Udemy")).to_have_count(0)


def test_a_logout_holds_for_a_copy_of_the_cookie_after_a_restart(browser, tmp_path, provider):
    with with_login(signoff_serve(tmp_path), tmp_path, provider) as server:
        with browser.new_context(base_url=server.url) as context:
            page = context.new_page()
            page.goto("/")
            log_in(page, "reviewer")
            copy = context.cookies()
            button(page, "Log out").click()
            expect(button(page, "Log out")).to_have_count(0)
        server.kill()
        server.start()
        with browser.new_context(base_url=server.url) as context:
            context.add_cookies(copy)
            page = context.new_page()
            page.goto("/")
            expect(heading(page)).to_have_text(LOG_IN)


def test_address_with_no_word_on_it_counts_once_its_issuer_is_trusted(visit, tmp_path, provider):
    page = visit("/", "employee")
    expect(heading(page)).to_have_text(UNLISTED)
    expect(page.get_by_role("alert")).to_contain_text(f"SIGNOFF_TRUSTED_ISSUER={provider}")
    trusting = signoff_serve(tmp_path, SIGNOFF_TRUSTED_ISSUER=provider)
    with with_login(trusting, tmp_path, provider) as server:
        page = visit(server.url)
        log_in(page, "employee")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("admin@example.com")


def test_failed_login_is_explained_and_the_next_one_leads_to_the_link(visit, desk):
    item = plan(desk)
    page = visit(f"/review?item={item.id}")
    open_provider(page)
    button(page, "Deny").click()
    expect(page.get_by_role("alert")).to_contain_text("The login did not go through.")
    log_in(page, "reviewer")
    on_screen(page, item)
    assert page.evaluate("sessionStorage.getItem('signoff_trying')") is None


def test_login_under_streamlit_run_leads_from_another_name_to_the_link(visit, tmp_path, provider):
    with Desk.open(tmp_path / "signoff.db") as desk:
        plan(desk)
        item = plan(desk, "Learning Python on Coursera")
    plain = streamlit_run(tmp_path, SIGNOFF_DB=str(tmp_path / "signoff.db"))
    with with_login(plain, tmp_path, provider) as server:
        link = f"{server.url}/review?item={item.id}"
        page = visit(link.replace("127.0.0.1", "localhost"))
        expect(page.get_by_role("link", name="Open Signoff there")).to_have_attribute("href", link)
        page.goto(link)
        log_in(page, "colleague")
        on_screen(page, item)


def test_provider_that_is_away_leaves_the_visitor_at_the_gate(visit, tmp_path, provider):
    plain = streamlit_run(tmp_path, SIGNOFF_DB=str(tmp_path / "signoff.db"))
    with with_login(plain, tmp_path, f"{provider}/gone") as server:
        page = visit(server.url)
        button(page, "Log in").click()
        expect(page.get_by_role("alert")).to_contain_text("provider answered with status 404")
        expect(button(page, "Log in")).to_be_enabled()
