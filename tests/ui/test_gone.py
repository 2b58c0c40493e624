"""What the pages say when what they would show is gone, or out of reach."""

import pytest
from streamlit.testing.v1 import AppTest

from signoff import StorageError
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.desk.desk import open_from
from signoff.desk.maintenance import Maintenance
from signoff.desk.user import UserDesk
from signoff.ui.shell import access, shell
from tests.support.waiting import until


@pytest.fixture
def desk(tmp_path, monkeypatch):
    settings = Settings(db=str(tmp_path / "signoff.db"), auth="none")
    with open_from(settings) as desk:
        monkeypatch.setattr(access, "_served", access.Served(desk, settings, has_login=False))
        yield desk


def shown(page, tab=None, **query):
    app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page(f"pages/{page}.py")
    app.query_params.update(query)
    if tab:
        app.session_state["tab"] = tab
    assert not app.run().exception
    return " ".join(element.proto.body for element in app.main.get("html"))


def test_pages_say_why_the_state_is_gone(desk):
    thread = desk.wait(desk.submit("upsert_trail", "Learning Rust on Udemy", owner="kim").id)
    decision = desk.decide(thread.items[0].id, "approve", by="lee")
    desk.wait(thread.id)

    until(
        lambda: Maintenance(desk.core).prune(thread.id, by="lee")
    )  # Its worker may still have the lock.
    assert "were removed" in shown("threads", "State", thread=thread.id)
    assert "so-steps" in shown("receipt", decision=decision.id)

    Maintenance(desk.core).forget("kim", by="lee")
    assert "was erased" in shown("threads", "Checkpoints", thread=thread.id)
    receipt = shown("receipt", decision=decision.id)
    assert "Approved by lee" in receipt and "Rust" not in receipt and "so-steps" not in receipt


@pytest.mark.parametrize("how", ["decided", "ended", "ended while typing"])
def test_what_was_typed_is_shown_once_its_item_is_gone(desk, monkeypatch, how):
    thread = desk.wait(desk.submit("upsert_trail", "Learning Rust on Udemy", owner="kim").id)
    lee, (item,) = desk.as_user("lee"), thread.items
    monkeypatch.setattr(shell, "user", lambda: lee)
    typed = {"boxes": {"words": "9 weeks"}, "said": {"Reply": "9 weeks"}}
    typed["earlier"] = [{"Platform": "Coursera"}]
    if how != "ended while typing":
        lee.save_draft(item, typed)
    if how == "decided":
        desk.decide(item.id, "cancel", by="ana")
    else:
        desk.end(thread.id, by="ana")
    desk.wait(thread.id)
    if how == "ended while typing":
        lee.save_draft(item, typed)
    page = shown("review", item=item.id)
    assert "9 weeks" in page and "Coursera" in page
    assert desk.as_user("ana").draft_left_on(item.id) is None

    Maintenance(desk.core).forget("kim", by="ana")
    lee.save_draft(item, typed)
    assert "9 weeks" not in shown("review", item=item.id)


def test_a_page_that_met_an_outage_can_be_tried_again(desk, monkeypatch):
    def down(*_):
        raise StorageError("The database cannot be used just now.")

    app = AppTest.from_file(SITE / "app.py", default_timeout=60)
    with monkeypatch.context() as outage:
        outage.setattr(UserDesk, "workflows", down)
        app.run()
    assert not app.main.selectbox
    assert app.button(key="after-outage").click().run().main.selectbox


def test_a_page_is_not_drawn_into_the_container_that_a_fragment_left_open(desk):
    def script():
        import streamlit as st

        from signoff.ui.shell import shell

        st.sidebar.container().__enter__()
        with shell.page("Receipt"):
            st.text("The body")

    app = AppTest.from_function(script, default_timeout=60)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shell, "NAVIGATION", [])  # This script has no pages beside it.
        assert [each.value for each in app.run().main.text] == ["The body"]
