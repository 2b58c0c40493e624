"""A diff or code in colour never contradicts the box whose text is sent."""

from playwright.sync_api import expect

from tests.browser.baiting import Bait
from tests.browser.driving import answers, ask, button, field, on_screen, read, review

OLD = "DELETE FROM carts\r\nWHERE age > 30;"
EDIT = {"file_path": "purge.sql", "old_string": OLD, "new_string": "DELETE FROM carts\r\n;"}


def call(desk, name, args):
    config = {"allow_accept": True, "allow_edit": True}
    return ask(desk, [{"action_request": {"action": name, "args": args}, "config": config}])


def test_a_diff_says_that_it_is_the_proposals_until_it_is_drawn_anew(page, desk):
    item = call(desk, "edit_file", EDIT)
    review(page, item)
    diff, redraw = page.locator(".so-change"), button(page, "Show my changes in the diff")
    expect(diff).to_have_attribute("data-boxes", "same")
    expect(diff.locator("del")).to_have_text("WHERE age > 30")
    expect(diff.locator(".so-outdated")).to_be_hidden()
    expect(redraw).to_be_hidden()

    field(page, "New string").fill("DELETE FROM carts\nWHERE age > 90;")
    expect(diff.get_by_text("This shows the proposal, without your changes.")).to_be_visible()
    redraw.click()
    expect(diff.locator("del, ins")).to_have_text(["30", "90"])
    expect(diff.get_by_text("with your changes", exact=True)).to_be_visible()
    expect(diff.locator(".so-outdated")).to_be_hidden()

    on_screen(page, item)
    field(page, "New string").fill("DELETE FROM carts\nWHERE age > 60;")
    expect(diff.get_by_text("This shows an earlier version of your changes.")).to_be_visible()
    read(page)
    button(page, "Approve with changes").click()
    ((answer,),) = answers(desk, item)
    assert answer["args"]["args"] == EDIT | {"new_string": OLD.replace("30", "60")}


def test_a_command_is_in_colour_only_while_its_box_holds_the_same(page, desk):
    review(page, call(desk, "execute", {"command": "echo 'a\u202eb'"}))
    coloured, box = page.locator(".so-cover .so-code"), field(page, "Command")
    expect(coloured).to_be_visible()
    expect(coloured).to_have_text("echo 'aU+202Eb'")
    box.click()
    expect(coloured).to_be_hidden()
    expect(page.locator(".so-holds-unseen .so-unseen")).to_be_visible()
    box.fill("ls")
    box.blur()
    expect(page.locator(".so-cover")).to_have_attribute("data-boxes", "changed")
    expect(coloured).to_be_hidden()
    expect(box).not_to_have_css("color", "rgba(0, 0, 0, 0)")


def test_outside_text_stays_text_in_code_diffs_and_mails(page, desk, server):
    bait = Bait(page, server.url)
    texts = {name: bait(name) for name in ("old_text", "new_text", "command", "subject", "html")}
    patch = f"@@ -1 +1 @@\n+{bait('patch')}"
    review(page, ask(desk, {"question": "Go on?", "to": "a@b.io", "patch": patch, **texts}))
    expect(page.locator(".so-frame")).to_have_count(4)
    bait.check(*texts, "patch")
    assert bait.fetched() == []


def test_an_invisible_character_that_is_pasted_into_a_box_is_named_below_it(page, desk):
    item = call(desk, "execute", {"host": "db", "command": "ls"})
    review(page, item)
    notes = page.locator(".so-typed-unseen .so-code")

    field(page, "Host").fill("<b>d\u200bb</b>")
    field(page, "Command").fill("echo \U0001f468\u200d\U0001f373\nrm a\u202eb\U000e0041")
    expect(notes).to_have_text(["<b>dU+200Bb</b>", "rm aU+202EbU+E0041"])
    expect(notes.last).to_be_visible()

    field(page, "Host").fill("db")
    expect(notes).to_have_text(["rm aU+202EbU+E0041"])
