"""The Rules page."""

import re

from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import button, field, go, heading, plan, signoff_serve
from tests.support.ruled import rule


def test_rule_is_back_tested_and_resumed_and_linked_only_once_there_is_one(tab, tmp_path):
    db, sidebar = tmp_path / "signoff.db", tab.get_by_test_id("stSidebar")
    with signoff_serve(tmp_path) as server:
        tab.goto(f"{server.url}/rules")
        expect(tab.get_by_text("At least 118 more reviews")).to_be_visible()
        expect(sidebar.get_by_role("link", name="Graphs")).to_be_visible()
        expect(sidebar.get_by_role("link", name="Rules")).to_have_count(0)

        plans = rule("<b>plans</b>", 'data.platform == "Udemy"', auto="approve", spot_check=1)
        with Desk.open(db, config={"rules": [plans]}, workers=0) as desk:
            for action in ("approve", "cancel"):
                desk.wait(desk.decide(plan(desk).id, action, by="lee").thread_id)
        go(tab, "Graphs")
        go(tab, "Rules")
        expect(tab.get_by_role("heading", name="<b>plans</b>")).to_be_visible()
        expect(tab.get_by_text("Approves an item when its platform is “Udemy”.")).to_be_visible()
        button(tab, "Resume").click()
        expect(tab.get_by_text("approves again.")).to_be_visible()
        expect(tab.get_by_text("Suspended", exact=True)).to_have_count(0)

        tab.get_by_role("tab", name="Try a rule").click()
        send = tab.get_by_test_id("stFormSubmitButton").get_by_role("button")
        field(tab, "Condition").fill("dta.platform != ''")
        send.click()
        expect(tab.get_by_role("alert")).to_contain_text("did you mean data?")
        field(tab, "Condition").fill("data.platform != ''")
        send.click()
        expect(tab.get_by_text("1 of 2; at most 97.5%")).to_be_visible()
        tab.get_by_role("link", name="Cancelled by lee").click()
        expect(heading(tab)).not_to_have_text("Rules")
        expect(tab).to_have_url(re.compile(r"/receipt\?decision="))
