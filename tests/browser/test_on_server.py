"""The pages, with their threads on a real `langgraph dev`."""

from playwright.sync_api import expect

from tests.browser.driving import RUST, button, field, go, heading, ready, signoff_serve
from tests.support.dev_server import Proxy, dev_server

KEY = "lsv2-a-very-secret-key"


def test_a_decision_made_while_the_server_is_away_is_saved_when_it_is_back(tab, tmp_path):
    with (
        dev_server(tmp_path, "tests.support.agents:served", ["upsert_trail"]) as url,
        Proxy(url) as proxy,
        signoff_serve(tmp_path, "--graphs", proxy.url, SIGNOFF_SERVER_KEY=KEY) as server,
    ):
        tab.goto(f"{server.url}/new")
        field(tab, "Your text").fill(RUST)
        button(tab, "Submit").click()
        expect(heading(tab)).to_have_text("Rust on Udemy")
        ready(tab)

        proxy.fault = 429
        expect(tab.get_by_text("asks for fewer requests")).to_be_visible()
        field(tab, "Platform").fill("Coursera")
        button(tab, "Approve").click()
        expect(tab.get_by_text("You need not wait")).to_be_visible()
        proxy.fault = None

        expect(tab.get_by_text("Nothing is waiting")).to_be_visible()
        go(tab, "Records")
        expect(tab.get_by_text("Coursera", exact=True)).to_be_visible()
        expect(tab.get_by_text("asks for fewer requests")).to_be_hidden()
        assert KEY not in tab.content() + server.log.read_text()
