"""Plain questions whose answers are declared, on Review, in bulk and on the Graphs page."""

import json

from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import button, field, heading, on_screen, read, signoff_serve
from tests.support.waiting import until

CONFIG = """
[graphs.refunding.questions.confirm]
proposal = "details"
approve = { approved = true, reviewer = "$by" }
edit = { approved = true, details = "$data" }
cancel = { approved = false, feedback = "$note" }

[graphs.mailing.questions.confirm]
proposal = "draft"
edit = { send = true, text = "$data" }
approve = { send = true, text = "$data" }
"""


def test_a_declared_question_is_edited_cancelled_and_approved_in_bulk(tab, tmp_path, world):
    names = ["refunding", "mailing", "refunding_inside"]
    listed = {name: f"tests.support.declared_graphs:{name}" for name in names}
    (graphs := tmp_path / "langgraph.json").write_text(json.dumps({"graphs": listed}))
    (tmp_path / "signoff.toml").write_text(CONFIG)
    with (
        signoff_serve(tmp_path, "--graphs", str(graphs)) as server,
        Desk.open(tmp_path / "signoff.db", graphs, workers=0) as desk,
    ):

        def start(graph, amount=0):
            configurable = {"world": str(world.folder)}
            return desk.wait(desk.submit(graph, {"amount": amount}, configurable=configurable).id)

        (mail,) = start("mailing").items
        edited, cancelled, _, _ = (start("refunding", n).items[0] for n in (10, 20, 30, 40))

        tab.goto(f"{server.url}/review?item={mail.id}")
        on_screen(tab, mail)
        expect(field(tab, "Draft")).to_have_value("Dear Kim,\n\nIt is 2*3*4.")
        expect(button(tab, "End")).to_be_visible()
        field(tab, "Draft").fill("It is 24.")
        button(tab, "Approve with changes").click()

        on_screen(tab, edited)
        expect(heading(tab)).to_have_text("Refund this order?")
        expect(tab.get_by_test_id("stForm")).to_contain_text("Risklow")
        field(tab, "Amount").fill("5")
        read(tab)
        button(tab, "Approve with changes").click()

        on_screen(tab, cancelled)
        read(tab)
        button(tab, "Cancel").click()
        field(tab, "Reason (optional)").fill("Too late")
        button(tab, "Cancel this item").click()
        until(lambda: desk.thread(cancelled.thread_id).status != "waiting")
        sent = desk.wait(cancelled.thread_id).values["answers"]
        assert sent == [{"approved": False, "feedback": "Too late"}]

        tab.goto(server.url)
        tab.get_by_text("Select this page").click()
        button(tab, "Approve…").click()
        expect(tab.get_by_role("article")).to_contain_text(["Amount30", "Amount40"])
        read(tab)
        button(tab, "Approve 2 items").click()
        until(lambda: len(world.effects()) == 4)
        refunds = [("refund", amount) for amount in (5, 30, 40)]
        assert sorted(world.effects()) == [("mail", "It is 24."), *refunds]

        decision = desk.as_user("lee").decision_on(mail.id)
        tab.goto(f"{server.url}/receipt?decision={decision.id}")
        expect(tab.locator(".so-merge")).to_contain_text("It is 24.")

        tab.goto(f"{server.url}/graphs?graph=refunding_inside")
        suggestion = "[graphs.refunding_inside.questions.confirm]"
        expect(tab.get_by_test_id("stCode").last).to_contain_text(suggestion)
