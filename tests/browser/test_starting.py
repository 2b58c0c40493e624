"""Each way to start a server, from its very first visitor on."""

from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from signoff import Desk
from tests.browser.driving import (
    RUST,
    Server,
    button,
    field,
    go,
    heading,
    plan,
    read,
    ready,
    saved_plans,
    signoff_serve,
    streamlit_run,
)
from tests.support.model_server import KEY, ModelServer, serving
from tests.support.waiting import until


def test_submit_change_approve_and_find_it_across_a_kill(tab: Page, tmp_path: Path) -> None:
    with signoff_serve(tmp_path) as server:
        tab.goto(server.url)
        expect(tab.get_by_text("Nothing is waiting")).to_be_visible()
        go(tab, "New")
        field(tab, "Your text").fill(RUST)
        field(tab, "Owner").fill("kim")
        button(tab, "Submit").click()
        expect(heading(tab)).to_have_text("Rust on Udemy")
        ready(tab)
        expect(tab.get_by_text(RUST)).to_be_visible()
        expect(field(tab, "Duration in weeks")).to_have_value("6")
        field(tab, "Platform").fill("Coursera")
        field(tab, "Duration in weeks").fill("8")

        server.kill()
        expect(button(tab, "Approve")).to_be_disabled()
        server.start()
        expect(button(tab, "Approve")).to_be_enabled()
        read(tab)
        button(tab, "Approve").click()
        expect(tab.get_by_text("Approved with changes. Saved Rust on Coursera")).to_be_visible()

        server.kill()
        server.start()
        tab.goto(f"{server.url}/records")
        expect(tab.get_by_role("heading", name="kim")).to_be_visible()
        expect(tab.get_by_text("Rust on Coursera")).to_have_count(1)
    with Desk.open(tmp_path / "signoff.db", workers=0) as desk:
        [saved] = saved_plans(desk, "kim")
    assert (saved["platform"], saved["duration_weeks"]) == ("Coursera", 8)


@pytest.mark.parametrize("command", ["signoff serve", "streamlit run"])
def test_cold_deep_link_opens_its_item(tab: Page, tmp_path: Path, command: str) -> None:
    database = tmp_path / "signoff.db"
    with Desk.open(database) as desk:
        plan(desk)
        newer = plan(desk, "Learning Python on Coursera")
    plain = streamlit_run(tmp_path, SIGNOFF_DB=str(database))
    with signoff_serve(tmp_path) if command == "signoff serve" else plain as server:
        tab.goto(f"{server.url}/review?item={newer.id}")
        expect(heading(tab)).to_have_text("Python on Coursera")
        go(tab, "Inbox")
        expect(tab.get_by_text("2 items waiting")).to_be_visible()


def test_stored_decision_is_carried_out_with_no_visitor(tmp_path: Path) -> None:
    with Desk.open(tmp_path / "signoff.db") as desk:
        item = plan(desk, owner="kim")
    with Desk.open(tmp_path / "signoff.db", workers=0) as desk:
        desk.decide(item.id, "approve", by="lee")
        with signoff_serve(tmp_path) as server:
            until(lambda: saved_plans(desk, "kim"))
            assert server.url in server.log.read_text()


def test_model_settings_come_from_streamlit_secrets(tab: Page, tmp_path: Path) -> None:
    model = ModelServer()
    model.says({"platform": "Udemy"})
    with serving(model.respond) as address:
        secrets = {
            "SIGNOFF_DB": str(tmp_path / "signoff.db"),
            "SIGNOFF_MODEL": "our-model",
            "OPENAI_BASE_URL": f"{address}/v1",
            "OPENAI_API_KEY": KEY,
        }
        file = tmp_path / "secrets.toml"
        file.write_text("".join(f"{name} = '{value}'\n" for name, value in secrets.items()))
        with streamlit_run(tmp_path, STREAMLIT_SECRETS_FILES=str(file)) as server:
            tab.goto(f"{server.url}/new")
            button(tab, RUST).click()
            expect(heading(tab)).to_have_text("Rust on Udemy")
            expect(tab.get_by_text("Demo", exact=True)).to_have_count(0)
    [request] = model.requests
    assert request.body["model"] == "our-model"
    assert request.headers["authorization"] == f"Bearer {KEY}"


def test_database_on_a_public_address_serves_nothing(tab: Page, tmp_path: Path) -> None:
    with Desk.open(tmp_path / "signoff.db") as desk:
        item = plan(desk)
    paths = [f"review?item={item.id}", "", "new", f"threads?thread={item.thread_id}", "records"]
    with signoff_serve(tmp_path, "--host", "0.0.0.0") as server:
        for path in paths:
            tab.goto(f"{server.url}/{path}")
            expect(tab.get_by_role("alert")).to_contain_text("SIGNOFF_AUTH")
            expect(tab.get_by_text("Rust")).to_have_count(0)
            expect(tab.get_by_role("textbox")).to_have_count(0)
        assert "oldest_job" not in tab.request.get(f"{server.url}/health").text()


def test_loopback_server_serves_nothing_under_another_name(page: Page, server: Server) -> None:
    page.goto(server.url.replace("127.0.0.1", "elsewhere.localhost"))
    expect(page.get_by_role("alert")).to_contain_text("SIGNOFF_AUTH")
