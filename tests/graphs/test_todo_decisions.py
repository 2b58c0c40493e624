"""Each kind of decision, for both graphs that save todos."""

import pytest

from graphs import agent, todo
from graphs.todos.records import Todos
from signoff import Desk
from tests.support.model_server import (
    error,
)

MILK = "Remind me to buy milk tomorrow"
TODAY = {"today": "2026-03-11"}


@pytest.fixture(params=[todo, agent], ids=["todo", "agent"])
def workflow(request):
    return request.param.graph


@pytest.fixture
def restart(workflow, tmp_path):
    return lambda: Desk.open(tmp_path / "signoff.db", {"flow": workflow})


@pytest.mark.parametrize(("last", "status"), [("approve", "done"), ("cancel", "cancelled")])
def test_every_decision_through_a_desk_that_restarts_between_them(restart, last, status):
    with restart() as desk:
        thread = desk.submit("flow", MILK, owner="kim.lee", context=TODAY)
        shown = desk.wait(thread.id).items[0].data
    for action, value, changed in [
        ("edit", {"title": "buy tea"}, {"title": "buy tea"}),
        ("reply", "no, on Friday", {"due_date": "2026-03-13"}),
        ("reply", "maybe", {}),
    ]:
        with restart() as desk:
            desk.decide(desk.waiting()[0].id, action, value, by="lee")
            shown = shown | changed
            assert desk.wait(thread.id).items[0].data == shown
            assert desk.store.search(("todos",)) == []
    with restart() as desk:
        desk.decide(desk.waiting()[0].id, last, by="lee")
        assert desk.wait(thread.id).status == status
        saved = [(item.namespace, item.key, item.value) for item in desk.store.search(("todos",))]
    assert saved == ([(("todos", "kim%2Elee"), shown["id"], shown)] if last == "approve" else [])


def test_string_answers_under_plain_langgraph(talk, store):
    assert "not clear" in talk(MILK, "maybe", **TODAY)["notice"]
    assert talk(MILK, "cancel", **TODAY)["phase"] == "cancelled"
    assert talk("Remind me to run", "yes", **TODAY)["errors"] == {"due_date": "When is it due?"}
    assert Todos(store, "me").by_due_date() == []
    assert talk(MILK, "set title to buy tea", "Friday", "yes", **TODAY)["phase"] == "saved"
    [saved] = Todos(store, "me").by_due_date()
    assert (saved["title"], saved["due_date"]) == ("buy tea", "2026-03-13")


def test_a_models_error_fails_the_thread_and_retry_completes_it(restart, model_server):
    model_server.says(error(400), {"action": "other"})
    with restart() as desk:
        thread = desk.submit("flow", "Who wrote Hamlet?")
        assert desk.wait(thread.id).status == "failed"
        desk.retry(thread.id, by="lee")
        assert desk.wait(thread.id).values["phase"] == "answered"
