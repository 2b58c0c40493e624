"""An invoice that needs two people, of whom the first corrects it."""

from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import button, field, go, on_screen, read, signoff_serve
from tests.support.waiting import until

CONFIG = """
[queues.finance]
members = ["group:finance"]

[[rules]]
name = "large invoices"
when = 'graph == "invoice" && data.total > 1000'
queue = "finance"
approvals = 2
"""
INVOICE = """\
Vendor: Tamar Kitchen Fitters Ltd
Invoice no. TK-318
Date: 7 December 2026
Grinder 2 x £890.00 = £1,780.00
Total: £1,780.00"""


def test_two_people_approve_a_changed_invoice(tab, tmp_path):
    (config := tmp_path / "signoff.toml").write_text(CONFIG)
    with (
        signoff_serve(tmp_path, "--config", str(config)) as server,
        Desk.open(tmp_path / "signoff.db", workers=0) as desk,
    ):
        (asked,) = desk.wait(desk.submit("invoice", INVOICE, owner="noor").id).items

        def come(name):
            field(tab, "Your name").fill(name)
            field(tab, "Your name").press("Enter")
            until(lambda: name in [cookie["value"] for cookie in tab.context.cookies()])

        tab.goto(server.url)
        come("Ana")
        tab.get_by_role("tab", name="finance").click()
        expect(tab).to_have_url(f"{server.url}/?queue=finance")
        expect(tab.get_by_text("Queue: finance")).to_have_count(0)
        go(tab, "Review")
        on_screen(tab, asked)
        field(tab, "Vendor").fill("Tamar Kitchens Ltd")
        read(tab)
        button(tab, "Approve").click()
        expect(tab.get_by_text("Nothing is free for you in finance")).to_be_visible()
        expect(button(tab, "Undo")).to_be_visible()
        (changed,) = desk.waiting()
        assert desk.store.search(("invoices", "noor")) == []

        come("Lee")
        tab.goto(f"{server.url}/review?item={asked.id}")
        on_screen(tab, changed)
        expect(tab.get_by_text("Approved by Ana. Still needed: 1 more approval")).to_be_visible()
        expect(tab.locator(".so-revision ins")).to_have_text("Tamar Kitchens Ltd")
        expect(field(tab, "Vendor")).to_have_value("Tamar Kitchens Ltd")
        button(tab, "Approve").click()
        until(lambda: desk.thread(asked.thread_id).status == "done")
        (saved,) = desk.store.search(("invoices", "noor"))
        assert saved.value == asked.data | {"vendor": "Tamar Kitchens Ltd"}
        assert desk.thread(asked.thread_id).last_decision.endswith("by Ana and Lee")
