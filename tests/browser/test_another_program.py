"""From a separate program's SQLite file to its own store, by way of a reviewer's browser."""

import json
import shutil
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

from langgraph.store.sqlite import SqliteStore
from playwright.sync_api import expect

from tests.browser.driving import Server, button, field, heading, read, settled


def run_program(folder, *lines):
    command = [sys.executable, "refunds.py"]
    subprocess.run(command, cwd=folder, input="\n".join(lines), text=True, check=True)


def books(folder):
    with SqliteStore.from_conn_string(str(folder / "books.db")) as store:
        found = store.search(("refunds",), limit=100)
    return {(*each.namespace[1:], each.key): each.value["paid"] for each in found}


def refund_of(order, amount):
    args = {"order": order, "amount": Decimal(amount), "account": 2**53 + 1}
    return [repr(args | {"due": date(2027, 1, 31), "scan": b"\x89PNG\xff"})]


def open_held(page, url, order):
    page.goto(f"{url}/?search={order}")
    row = page.locator("[class*=st-key-row-]")
    expect(row).to_contain_text("Held: needs its context")
    row.get_by_role("link").click()
    expect(field(page, "Ledger")).to_have_value("production")
    expect(button(page, "Approve")).to_have_count(0)


def supply_staging(page):
    field(page, "Ledger").fill("staging")
    button(page, "Supply this context").click()
    expect(page.locator(".so-context")).to_contain_text("Ledgerstaging")
    expect(field(page, "Amount")).to_have_value("19.90")
    expect(field(page, "Account")).to_have_value("9007199254740993")
    settled(page)
    read(page)


def expect_outcome(page, words):
    expect(page.locator(".st-key-strip")).to_contain_text(words)


def test_each_thread_does_what_its_card_showed_or_nothing(tmp_path, tab):
    shutil.copy(Path(__file__).with_name("refunds.py"), tmp_path)
    manifest = tmp_path / "langgraph.json"
    manifest.write_text(json.dumps({"graphs": {"refunds": "./refunds.py:graph"}}))
    run_program(
        tmp_path,
        *["ask desk alice A1", "decline desk alice", "ask desk bob B2"],
        *["ask edited cy C3", "ask repriced di D4", "ask unclaimed ed E5"],
    )
    flags = ["--db", str(tmp_path / "threads.db"), "--graphs", str(manifest), "--port"]
    with Server(tmp_path, "signoff", "serve", *flags) as server:
        # A later turn, for another customer, is approved as it stands.
        open_held(tab, server.url, "B2")
        supply_staging(tab)
        button(tab, "Approve").click()
        expect_outcome(tab, "Approved: Refund (Order: B2 · Amount: 19.90")
        expect_outcome(tab, "Finished.")
        paid = {("staging", "bob", "B2"): refund_of("B2", "19.90")}
        assert books(tmp_path) == paid

        # One value is changed, and the others stay what they were.
        open_held(tab, server.url, "C3")
        supply_staging(tab)
        field(tab, "Amount").fill("10.10")
        button(tab, "Approve with changes").click()
        expect_outcome(tab, "Approved with changes. Finished.")
        paid["staging", "cy", "C3"] = refund_of("C3", "10.10")
        assert books(tmp_path) == paid

        # The price changes behind the card, so its approval pays nothing.
        open_held(tab, server.url, "D4")
        supply_staging(tab)
        (tmp_path / "price-D4").write_text("1990.00")
        button(tab, "Approve").click()
        expect(tab.locator(".so-differences ins")).to_have_text("1990.00")
        settled(tab)
        button(tab, "Cancel").click()
        button(tab, "Cancel this call").click()
        expect_outcome(tab, "Cancelled: Refund (Order: D4")
        expect_outcome(tab, "Finished.")

        # Nobody knows this one's context.
        open_held(tab, server.url, "E5")
        button(tab, "End").click()
        button(tab, "End the thread").click()
        expect(tab.get_by_text("Nothing is waiting")).to_be_visible()

        # The program takes its thread on, and what was supplied for the last turn is not reused.
        run_program(tmp_path, "ask desk flo F6")
        open_held(tab, server.url, "F6")
        expect(heading(tab)).to_have_text("Refund")
    assert books(tmp_path) == paid
