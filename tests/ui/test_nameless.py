"""Browsers with no name decide under the same one, and each keeps to its own decisions."""

import pytest

from signoff import Conflict
from signoff.domain.people import Person
from signoff.ui.forms import drafts
from signoff.ui.shell import shell
from tests.support import flows
from tests.ui.forms import open_page, press, served, words


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with served(tmp_path, monkeypatch, None) as desk:
        yield desk


def browser(desk, letter, undo_seconds=600):
    return desk.as_user(Person("app", role="admin", browser=letter * 32), undo_seconds=undo_seconds)


def plan(desk, skill):
    return desk.wait(desk.submit("upsert_trail", f"Learning {skill} on edX for 6 weeks").id).items[
        0
    ]


def test_each_sees_and_undoes_only_its_own_decisions(desk, monkeypatch):
    one, other = browser(desk, "a"), browser(desk, "b")
    own = one.decide(plan(desk, "Rust").id, "approve")
    theirs = other.decide(plan(desk, "Zig").id, "approve")
    monkeypatch.setattr(shell, "user", lambda: one)
    app = open_page("review")
    assert "Rust" in words(app) and "Zig" not in words(app)
    assert [d.id for d in other.recent_decisions()] == [theirs.id]

    press(app, "Undo")
    press(app, "Undo")
    assert "Nothing was undone" in words(app)
    with pytest.raises(Conflict, match="not made in this browser"):
        one.undo(theirs.id)
    assert [desk.decision(each.id).state for each in (own, theirs)] == ["undone", "stored"]


def test_a_failure_is_shown_to_the_browser_that_decided(tmp_path, monkeypatch, world):
    with served(tmp_path, monkeypatch, {"pay": flows.payment()}) as desk:
        world.break_("pay")
        thread = desk.submit("pay", {"amount": 40}, configurable={"world": str(world.folder)})
        one = browser(desk, "a", undo_seconds=0)
        decision = one.decide(desk.wait(thread.id).items[0].id, "approve")
        desk.wait(thread.id)
        assert [each.id for each in one.failed_decisions()] == [decision.id]
        assert browser(desk, "b").failed_decisions() == []


def test_anothers_edit_does_not_pass_for_the_sending_of_a_draft(desk):
    one, item = browser(desk, "a"), plan(desk, "Rust")
    one.save_draft(
        item, {"boxes": {"words": "8 weeks"}, "said": {"Reply": "8 weeks"}, "earlier": []}
    )
    browser(desk, "b").decide(item.id, "edit", {"platform": "Udemy"})
    (revised,) = desk.wait(item.thread_id).items
    assert drafts.unsent(one, revised).typed["said"] == {"Reply": "8 weeks"}
