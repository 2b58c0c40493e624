"""Review keeps answering while it stays with a thread whose step takes long."""

from playwright.sync_api import expect

from signoff import Desk
from tests.browser.driving import GRAPHS, ask, button, field, on_screen, review, signoff_serve


def test_undo_is_heard_while_an_edit_is_worked_on(browser, tmp_path):
    slow = tmp_path / "slow"
    slow.touch()
    question = {"signoff": 1, "title": "Pay", "data": {"to": "Ann"}}
    with (
        signoff_serve(tmp_path, "--graphs", str(GRAPHS), SIGNOFF_UNDO_SECONDS="600") as server,
        Desk.open(tmp_path / "signoff.db", GRAPHS, workers=0) as desk,
        browser.new_context(base_url=server.url) as context,
    ):
        page = context.new_page()
        first, second = ask(desk, question), ask(desk, question, slow_while=str(slow))
        review(page, first)
        page.keyboard.press("a")
        on_screen(page, second)
        field(page, "To").fill("Bob")
        button(page, "Edit").click()
        expect(page.get_by_text("You need not wait.")).to_be_visible()
        page.keyboard.press("u")
        on_screen(page, first)
        assert desk.waiting() == [first]
