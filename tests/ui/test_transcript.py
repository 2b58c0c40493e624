"""A thread's conversation, and who gets the box for another message."""

import re

import pytest
from streamlit.testing.v1 import AppTest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.domain.people import Person
from signoff.ui.shell import access, shell
from signoff.ui.views import transcript
from tests.support import turn_graphs


def turns(*said):
    return [{"role": role, "text": text} for role, text in said]


def in_sight(drawn):
    return re.sub(r"</summary>.*?</details>", "", drawn.markup, flags=re.DOTALL)


def test_the_answer_is_in_sight_and_whole_and_the_rest_is_only_folded():
    document, answer = "x" * 5000 + "its end", "y" * 5000 + "that is all"
    earlier = [(role, f"{role} {n}") for n in range(3) for role in ("user", "assistant")]
    last = [("user", document), ("assistant", "Calls pay"), ("tool", "Paid"), ("assistant", answer)]

    drawn = transcript.draw(turns(*earlier, *last))

    assert answer in in_sight(drawn) and "user 1" in in_sight(drawn)
    for folded in ("user 0", "its end", "Calls pay", "Paid"):
        assert folded in drawn.markup and folded not in in_sight(drawn)


def test_a_call_that_has_no_result_is_in_sight():
    assert "Calls pay" in in_sight(
        transcript.draw(turns(("user", "Go"), ("assistant", "Calls pay")))
    )


@pytest.fixture
def desk(db, monkeypatch):
    with Desk.open(db, turn_graphs.served()) as desk:
        served = access.Served(desk, Settings(db=str(db), auth="none"), has_login=False)
        monkeypatch.setattr(access, "_served", served)
        yield desk


def opened(thread_id):
    app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page("pages/threads.py")
    app.query_params["thread"] = thread_id
    assert not app.run().exception
    return app


def words_on(app):
    return " ".join(element.proto.body for element in app.main.get("html"))


def test_a_viewer_reads_the_conversation_and_has_no_box(desk, start, monkeypatch):
    thread = start(desk, "echo", "one")
    monkeypatch.setattr(shell, "user", lambda: desk.as_user(Person("vi", role="viewer")))
    app = opened(thread.id)
    assert "You said one." in words_on(app) and not app.text_area


def test_a_refused_message_stays_in_its_box(desk, start):
    thread = start(desk, "cashier", "hello")
    app = opened(thread.id)
    desk.wait(desk.send(thread.id, "buy tea", by="lee").id)

    app.text_area[0].input("And milk")
    next(each for each in app.button if each.label == "Send").click().run()

    assert "Not sent." in words_on(app) and app.text_area[0].value == "And milk"


def test_a_thread_that_lacks_its_context_says_so_and_takes_one(desk, outside):
    graph, config = outside("echo", "theirs", turn_graphs.echo())
    graph.invoke({"messages": [("user", "one")]}, config, context={"region": "test"})
    app = opened("theirs")
    assert "a context that LangGraph does not keep" in words_on(app) and not app.text_area

    next(each for each in app.button if each.label.startswith("Supply")).click().run()

    assert [box.label for box in app.text_area] == ["Your message"]
