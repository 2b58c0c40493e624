import json

import pytest
from langgraph.runtime import Runtime

from graphs import agent
from graphs.assistant.calculator import Refusal, calculate
from graphs.todos.records import Todos
from tests.support.model_server import (
    calls,
)

TODAY = "2026-03-11"


@pytest.fixture
def workflow():
    return agent.graph


@pytest.fixture
def model(model_server):
    return model_server


@pytest.fixture
def say(talk):
    return lambda *said, **context: talk(*said, today=TODAY, **context)


@pytest.fixture
def todos(store):
    todos = Todos(store, "me")
    blank = {"description": None, "due_date": "2026-03-12", "status": "todo", "completed_at": None}
    for todo_id, title in (("a", "buy milk"), ("b", "call Anna"), ("c", "买牛奶")):
        todos.put({"id": todo_id, "title": title, **blank})
    return todos


def told(model):
    messages = model.requests[-1].body["messages"]
    return [message["content"] for message in messages if message["role"] == "tool"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^70", str(2**70)),
        ("-7 // 2", "-4"),
        ("-7 % 2", "1"),
        ("9**.5", "3"),
    ],
)
def test_the_calculator_is_exact(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        *(
            "9**9**9",
            "10**60 * 10**60",
            "1e999999999",
            "9*" * 200 + "9",
            "1/0",
            "0**-1",
            "(-1)**.5",
        ),
        *(
            "__import__('math').pi",
            "(1).real",
            "'a' * 9",
            "[0] * 9",
            "True + 1",
            "1 << 99",
            "",
            "1j",
        ),
    ],
)
def test_the_calculator_refuses_huge_results_and_code(expression):
    with pytest.raises(Refusal):
        calculate(expression)


@pytest.mark.parametrize(
    "text",
    [
        "What is 3 + 5 * 2?",
        "Combien font 6,5 fois 2 ?",
        "Сколько будет 26 разделить на 2?",
        "3加5乘以2等于多少？",
        "calculate 10% of 130",
    ],
)
def test_the_stand_in_goes_through_the_calculator_and_is_labelled(say, text):
    state = say(text)
    assert (state["messages"][2].name, state["messages"][2].content) == ("calculator", "13")
    assert state["answer"].endswith("= 13")
    assert (state["phase"], state["producer"], state["step_count"]) == ("answered", "rules", 2)


def test_the_stand_in_passes_on_a_refusal(say):
    assert "too large" in say("What is 9**9**9?")["answer"]


def test_reading_runs_freely_and_only_for_the_owner(say, store, todos):
    job = {"position": "Analyst", "company": "Acme"}
    store.put(("career",), "me", {"contexts": [job], "trails": []})
    for text, fact in (
        ("Show my todos", "buy milk"),
        ("Tell me about my career", "Analyst at Acme"),
    ):
        assert fact in say(text)["answer"]
        assert fact not in say(text, owner="m")["answer"]


@pytest.mark.parametrize(
    ("text", "title", "meant"),
    [
        ("Delete the milk todo", "Delete a todo", "buy milk"),
        ("Mark call Anna as done", "Complete a todo", "call Anna"),
        ("Supprime la tâche call Anna", "Delete a todo", "call Anna"),
        ("Отметь buy milk как выполненную", "Complete a todo", "buy milk"),
        ("删除买牛奶的任务", "Delete a todo", "买牛奶"),
    ],
)
def test_a_card_names_the_todo_in_words_and_nothing_has_run(say, todos, text, title, meant):
    before = todos.by_due_date()
    card = say(text)
    assert (card["title"], card["producer"]) == (title, "rules")
    assert card["subject"] == f"“{meant}”, due 2026-03-12"
    assert todos.by_due_date() == before


def test_the_stand_in_does_not_guess_which_todo(say, todos):
    assert "which todo" in say("Delete the dentist todo")["answer"]


def test_a_reviewer_can_point_a_call_at_another_todo(say, todos):
    nothing = {"action": "approve", "value": {"todo_id": "nothing"}}
    assert "todo_id" in say("Delete buy milk", nothing, {"action": "edit"}, "yes")["errors"]
    assert say("Delete buy milk", nothing, "cancel")["phase"] == "cancelled"
    other = {"action": "approve", "value": {"todo_id": "Call Anna"}}
    assert "call Anna" in say("Delete buy milk", other)["subject"]
    say("Delete buy milk", other, "yes")
    assert [todo["id"] for todo in todos.by_due_date()] == ["a", "c"]


def test_several_changing_calls_are_reviewed_one_at_a_time(begin, model, todos):
    model.says(
        calls(
            ("delete_todo", {"todo_id": "a"}),
            ("calculator", {"expression": "6*7"}),
            ("complete_todo", {"todo_id": "b"}),
            ("add_todo", {"title": "pay rent", "due_date": "2026-04-01", "id": "c"}),
        ),
        "All settled.",
    )
    answer = begin(agent, "Tidy up my todos")
    assert answer()["data"] == {"todo_id": "a"}
    assert answer({"action": "cancel", "note": "We need milk."})["title"] == "Complete a todo"
    assert answer("2026-03-10")["data"] == {"todo_id": "b", "completed_at": "2026-03-10"}
    assert todos.get("b")["status"] == "todo"
    shown = answer("yes")["data"]
    assert (todos.get("b")["completed_at"], len(todos.by_due_date())) == ("2026-03-10", 3)
    state = answer("yes")
    assert [todo["id"] for todo in todos.by_due_date()] == ["a", "b", "c", shown["id"]]
    assert todos.get(shown["id"]) == shown
    assert (state["phase"], state["answer"], state["step_count"]) == ("saved", "All settled.", 2)
    cancelled, product, edited, added = told(model)
    assert "We need milk." in cancelled
    assert product == "42"
    assert "edited" in edited and "2026-03-10" in edited and "edited" not in added


def test_the_model_is_told_of_a_call_that_cannot_run(say, model, todos):
    model.says(calls(("delete_todo", {"todo_id": "a"}), ("list_todos", {}), ("fly", {})), "Sorry.")
    assert say("Delete it", owner="kim")["phase"] == "answered"
    missing, listed, unknown = told(model)
    assert ("no such todo" in missing, json.loads(listed), "no tool" in unknown) == (True, [], True)


def test_bad_arguments_are_questions_on_the_card(say, model):
    model.says(calls(("add_todo", {"title": {"a": 1}, "due_date": "some day"})))
    assert set(say("Add it")["errors"]) == {"title", "due_date"}


def test_the_step_limit_ends_with_an_explanation(say, model):
    model.says(*(calls(("list_todos", {}), ("read_story", {})) for _ in range(10)))
    state = say("Keep looking")
    assert (state["step_count"], state["phase"]) == (10, "answered")
    assert "limit of 10 steps" in state["answer"]


def test_a_call_that_a_new_message_overtakes_never_runs(say, model, todos):
    model.says(calls(("delete_todo", {"todo_id": "a"})), "Hello.")
    say("Delete it", thread="t")
    assert say("Hello", thread="t")["answer"] == "Hello."
    assert (told(model), todos.get("a")["title"]) == (["This call did not run."], "buy milk")


@pytest.mark.parametrize("text", ["Remind me to run today", "Complete buy milk", "Delete buy milk"])
def test_running_a_change_twice_changes_nothing(begin, store, todos, text):
    before, state = todos.by_due_date(), begin(agent, text).state()
    agent.apply_change(state, Runtime(store=store))
    once = [item.dict() for item in store.search(("todos",))]
    assert todos.by_due_date() != before
    agent.apply_change(state, Runtime(store=store))
    assert [item.dict() for item in store.search(("todos",))] == once


def test_completing_does_not_bring_back_a_deleted_todo(begin, todos):
    answer = begin(agent, "Complete buy milk")
    todos.delete("a")
    assert (list(answer("yes")["errors"]), todos.get("a")) == (["todo_id"], None)
