"""The bundled workflows with a model. The texts are German, which the rules do not read."""

import json

import pytest

from signoff import Desk
from tests.support.model_server import KEY, calls, changes, completion, error

CV = (
    "Erst war ich Bäckerin im Kornhaus, später Winzerin am Rebhof und lernte Buchhaltung im Kolleg."
)
BAKER = {"position": "Bäckerin", "company": "Kornhaus"}
VINTNER = {"position": "Winzerin", "company": "Rebhof"}
MILK = {"title": "Milch kaufen", "due_date": "2026-03-12"}
BREAD = {"title": "Brot backen", "due_date": "2026-03-13"}


@pytest.fixture
def desk(tmp_path):
    with Desk.open(tmp_path / "signoff.db", workers=1) as desk:
        yield desk


def story(desk):
    found = desk.store.get(("career",), "me")
    return found and found.value


def todos(desk):
    return {todo.value["title"]: todo.value["due_date"] for todo in desk.store.search(("todos",))}


def test_the_model_fills_a_plans_blanks_and_no_more(model_server, submit):
    model_server.says({"skill": "Go", "feedback": "sehr lehrreich", "cost": 199})
    [item] = submit("Learning Rust on Udemy. Bisher sehr lehrreich.", "upsert_trail").items
    assert (item.data["skill"], item.data["feedback"]) == ("Rust", "sehr lehrreich")
    assert item.unsupported == ["cost"]


def test_a_job_is_added_and_then_updated(model_server, desk, submit, answer):
    model_server.says(BAKER | {"skills": ["Sauerteig"]})
    answer(submit(CV, "upsert_context"), "approve")
    model_server.says(changes(skills=["Sauerteig", "Torten"], industry="Handwerk"))
    thread = submit("Neuerdings mache ich auch Torten", "update_context")
    [item] = thread.items
    assert item.data == item.before | {"skills": ["Sauerteig", "Torten"], "industry": "Handwerk"}
    assert item.unsupported == ["industry"]
    assert story(desk)["contexts"] == [item.before]
    answer(thread, "approve")
    assert story(desk)["contexts"] == [item.data]


def test_a_career_is_imported_across_a_failure(model_server, desk, submit, answer, retry):
    model_server.says({"contexts": [BAKER, VINTNER]})
    thread = submit(CV, "cold_start")
    assert [job["company"] for job in thread.items[0].data["contexts"]] == ["Kornhaus", "Rebhof"]

    model_server.says(error(429))
    thread = answer(thread, "approve")
    assert "rate limit" in thread.error
    course = {"skill": "Buchhaltung", "platform": "Kolleg"}
    model_server.says(BAKER | {"city": "Wien"}, VINTNER | {"trails": [course]})
    thread = retry(thread)
    assert thread.items[0].unsupported == ["city"]

    thread = answer(answer(thread, "approve"), "approve")
    assert story(desk) is None
    assert answer(thread, "approve").status == "done"
    assert story(desk) == thread.items[0].data
    [trail] = story(desk)["trails"]
    assert trail.items() >= course.items()
    assert trail["trail_id"].startswith("trl_")


def test_a_todo_due_in_the_year_5500_is_not_let_through_unmarked(
    model_server, desk, submit, answer
):
    model_server.says({"action": "create"}, MILK | {"due_date": "5500-03-12"})
    thread = submit("Bitte morgen Milch kaufen", "todo")
    assert thread.items[0].unsupported == ["due_date"]
    thread = answer(thread, "reply", "tomorrow")
    assert thread.items[0].unsupported == []
    answer(thread, "approve")
    assert todos(desk) == {"Milch kaufen": "2026-03-12"}


def test_the_agent_hands_a_tools_result_to_the_model(model_server, submit):
    model_server.says(calls(("calculator", {"expression": "3 + 5 * 2"})), "Dreizehn.")
    thread = submit("Was ist drei plus fünf mal zwei?", "agent")
    assert (thread.status, thread.values["answer"]) == ("done", "Dreizehn.")
    first, second = (request.body for request in model_server.requests)
    assert {"calculator", "add_todo"} <= {tool["function"]["name"] for tool in first["tools"]}
    *_, call, result = second["messages"]
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]
    assert "13" in result["content"]


@pytest.mark.parametrize("model", ["o3", "o4-mini", "a-deployment-of-any-name"])
def test_the_agent_sends_no_parameter_that_reasoning_models_refuse(
    model_server, submit, monkeypatch, model
):
    monkeypatch.setenv("SIGNOFF_MODEL", model)
    model_server.says("Hallo.")
    assert submit("Hallo", "agent").values["answer"] == "Hallo."
    [request] = model_server.requests
    assert request.body["model"] == model
    assert request.body.keys() - {"stream"} == {"model", "messages", "tools"}


@pytest.mark.parametrize("id", [None, "the same for all"])
def test_calls_made_at_once_are_reviewed_one_by_one(model_server, desk, submit, answer, id):
    sum_ = ("calculator", {"expression": "6 * 7"})
    model_server.says(calls(("add_todo", MILK), sum_, ("add_todo", BREAD), id=id), "Erledigt.")
    thread = submit("Milch und Brot, bitte", "agent")
    assert [item.data["title"] for item in thread.items] == ["Milch kaufen"]
    thread = answer(thread, "edit", {"due_date": "2026-04-01"})
    assert todos(desk) == {}
    thread = answer(thread, "approve")
    assert [item.data["title"] for item in thread.items] == ["Brot backen"]
    assert answer(thread, "cancel", note="We have bread").status == "done"
    assert todos(desk) == {"Milch kaufen": "2026-04-01"}

    *_, asked, edited, calculated, cancelled = model_server.requests[-1].body["messages"]
    ids = [result["tool_call_id"] for result in (edited, calculated, cancelled)]
    assert ids == [call["id"] for call in asked["tool_calls"]]
    assert len(set(ids)) == 3
    assert "2026-04-01" in edited["content"]
    assert "42" in calculated["content"]
    assert "We have bread" in cancelled["content"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (calls(("add_todo", '{"title": "Mil')), "malformed"),
        (calls(("add_todo", "[1]")), "malformed"),
        (completion("Ich habe", "length"), "cut off"),
        (completion(refusal="Nein."), "refused"),
    ],
)
def test_retry_after_a_change_does_not_make_it_again(
    model_server, desk, submit, answer, retry, fault, cause
):
    model_server.says(calls(("add_todo", MILK)), fault, "Erledigt.")
    thread = answer(submit("Milch, bitte", "agent"), "approve")
    assert cause in thread.error
    assert retry(thread).values["answer"] == "Erledigt."
    assert len(desk.store.search(("todos",))) == 1


def test_a_key_echoed_in_a_call_stays_out_of_the_conversation(model_server, submit):
    model_server.says(calls(("add_todo", json.dumps(MILK | {"description": KEY}))))
    thread = submit("Milch, bitte", "agent")
    assert thread.items[0].data["description"] == "[hidden]"
    assert KEY not in str(thread)
