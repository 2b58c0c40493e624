"""An imported row is a todo, whatever its words."""

from datetime import date

from langgraph.checkpoint.memory import InMemorySaver

from graphs import todo
from signoff import Desk
from signoff.desk.user import UserDesk
from tests.desk.test_import_results import imported

TASKS = [
    *("Delete the old backups", "List the flat", "Help Ann move", "Done with taxes?", "Cancel"),
    *("Show my todos", "Put the bins out", "Log hours for December", "Hi-fi repair", "Please"),
    *("Move the meeting to Monday", "Supprimer les sauvegardes", "Покажи задачи", "取消订阅"),
]


def proposed(tmp_path, rows):
    with Desk.open(tmp_path / "signoff.db", workers=1) as desk:
        assert imported(desk, {"a.csv": "\n".join(["text", *rows])}, name="todo")().is_complete
        return {item.source: item.data for item in desk.waiting()}


def test_each_row_waits_under_its_own_words(tmp_path, monkeypatch):
    # Some weeks after 12 January, those words could mean either year, and are not read.
    monkeypatch.setattr(UserDesk, "today", lambda _: date(2026, 12, 1))
    asked = {"Remind me to call Anna on Friday": "call Anna", "Sign it on 12 January": "Sign it"}
    found = proposed(tmp_path, [*TASKS, *asked])
    assert {row: data["title"] for row, data in found.items()} == {t: t for t in TASKS} | asked
    assert found["Sign it on 12 January"]["due_date"] == "2027-01-12"


def test_a_model_fills_in_the_rest_and_is_not_asked_what_is_wanted(tmp_path, model_server):
    model_server.says({"action": "list", "title": "Flat", "due_date": "2030-01-02"})
    (data,) = proposed(tmp_path, ["List the flat"]).values()
    assert (data["title"], data["due_date"]) == ("List the flat", "2030-01-02")
    assert len(model_server.requests) == 1


def test_a_later_message_on_an_imported_thread_is_a_request():
    graph = todo.builder.compile(InMemorySaver())
    config = {"configurable": {"thread_id": "t", "imported_by_signoff": True}}
    assert "__interrupt__" in graph.invoke({"messages": ["Show my todos"]}, config)
    assert graph.invoke({"messages": ["Show my todos"]}, config)["answer"] == "You have no todos."
