"""What a reviewer is told while Postgres or its workers are away."""

from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import Server, button, field, go, on_screen, plan, read, saved_plans
from tests.support.waiting import until


def test_an_approval_outlasts_a_lost_database_and_a_lack_of_workers(tab, tmp_path, cluster, url):
    with Desk.open(url) as desk:
        item = plan(desk, owner="kim")
    with Server(tmp_path, "signoff", "serve", "--workers=0", "--port", SIGNOFF_DB=url) as server:
        tab.goto(f"{server.url}/review?item={item.id}")
        on_screen(tab, item)
        expect(field(tab, "Platform")).to_have_value("Udemy")

        cluster.crash()
        try:
            field(tab, "Platform").fill("Coursera")
            button(tab, "Approve").click()
            expect(tab.get_by_text("Your last click did not go through")).to_be_visible()
        finally:
            cluster.start()
        read(tab)
        button(tab, "Try again").click()

        expect(tab.get_by_text("Not sent. The database was away")).to_be_visible()
        expect(field(tab, "Platform")).to_have_value("Coursera")
        expect(field(tab, "Skill")).to_have_value("Rust")
        read(tab)
        button(tab, "Approve").click()
        expect(tab.get_by_text("as soon as a worker starts. You need not wait.")).to_be_visible()
        go(tab, "Inbox")
        expect(tab.get_by_text("No worker is running")).to_be_visible()

        with Desk.open(url) as desk:
            (saved,) = until(lambda: saved_plans(desk, "kim"))
            expect(tab.get_by_text("No worker is running")).to_be_hidden()
            assert saved["platform"] == "Coursera"
            assert [event.kind for event in desk.history(item.thread_id)].count("decided") == 1
