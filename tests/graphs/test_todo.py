from urllib.parse import unquote

import pytest
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore

from graphs import todo
from graphs.namespaces import escape
from graphs.todos.records import Todos
from tests.support.model_server import (
    changes,
)

TODAY = "2026-03-11"
MILK = "Remind me to buy milk tomorrow"


@pytest.fixture
def workflow():
    return todo.graph


@pytest.fixture
def say(talk):
    return lambda *said, **context: talk(*said, today=TODAY, **context)


@pytest.mark.parametrize(
    ("text", "title", "due"),
    [
        ("Je dois écrire à Élodie demain", "écrire à Élodie", "2026-03-12"),
        ("Rappelle-moi d'appeler Christophe après-demain", "appeler Christophe", "2026-03-13"),
        ("Il faut réviser C++ et C# pour aujourd'hui", "réviser C++ et C#", "2026-03-11"),
        ("Ajoute une tâche pour annuler l'abonnement demain", "annuler l'abonnement", "2026-03-12"),
        ("Ajoute une todo", None, None),
        ("Remind me to call May about the March budget", "call May about the March budget", None),
        ("Напомни купить молоко послезавтра", "купить молоко", "2026-03-13"),
        ("提醒我明天买牛奶", "买牛奶", "2026-03-12"),
        ("title: Dentist, due: next Monday", "Dentist", "2026-03-16"),
    ],
)
def test_a_request_becomes_a_draft(say, text, title, due):
    card = say(text)
    assert (card["data"]["title"], card["data"]["due_date"]) == (title, due)
    missing = [name for name, value in (("title", title), ("due_date", due)) if not value]
    assert (list(card.get("errors", [])), card["producer"]) == (missing, "rules")


def test_it_asks_for_title_then_due_date_then_completion_date(begin, store):
    answer = begin(todo, "Ajoute une todo")
    asked = [answer.state()["pending_field"]]
    for words in ("appeler Christophe", "2 mai 2026", "terminée", "1er mai 2026"):
        card = answer(words)
        asked.append(answer.state()["pending_field"])
    assert asked == ["title", "due_date", None, "completed_at", None]
    assert answer("oui")["draft"] == card["data"]
    assert Todos(store, "me").by_due_date() == [
        {
            "id": card["data"]["id"],
            "title": "appeler Christophe",
            "description": None,
            "due_date": "2026-05-02",
            "status": "done",
            "completed_at": "2026-05-01",
        }
    ]


@pytest.mark.parametrize(
    "title", ["annuler l'abonnement", "change the oil", "pick a name", "salt, pepper and oil"]
)
def test_a_title_may_sound_like_a_command(say, title):
    assert say("Add a todo", title)["data"]["title"] == title


def test_a_named_field_is_set_while_another_is_asked_for(say):
    data = say("Add a todo", "due date is Friday")["data"]
    assert (data["title"], data["due_date"]) == (None, "2026-03-13")


@pytest.mark.parametrize("start", [MILK, "Remind me to buy milk"])
@pytest.mark.parametrize(
    ("words", "due"),
    [
        ("pas demain, aujourd'hui", "2026-03-11"),
        ("le lendemain de Noël", "2026-12-26"),
        ("Monday, July 6", "2026-07-06"),
        ("yes, but make it Friday", "2026-03-13"),
        ("could we do Friday?", "2026-03-13"),
        ("перенеси на пятницу", "2026-03-13"),
        ("改到周五", "2026-03-13"),
    ],
)
def test_a_reply_gives_the_due_date(say, start, words, due):
    card = say(start, words)
    assert (card["data"]["due_date"], card.get("notice")) == (due, None)


@pytest.mark.parametrize("words", ["dopodomani", "set due date to whenever"])
@pytest.mark.parametrize(("start", "due"), [(MILK, "2026-03-12"), ("Remind me to run", None)])
def test_a_day_that_cannot_be_read_changes_nothing_and_says_so(say, start, due, words):
    card = say(start, words)
    assert card["data"]["due_date"] == due
    assert card["notice"]


def test_one_reply_changes_several_fields(say):
    data = say(MILK, "set the title to buy tea and the due date is Friday")["data"]
    assert (data["title"], data["due_date"]) == ("buy tea", "2026-03-13")


@pytest.mark.parametrize(
    "words", ["annule", "laisse tomber", "stop", "abandonne", "finalement non"]
)
@pytest.mark.parametrize("start", [MILK, "Ajoute une todo"])
def test_cancel_phrases(say, store, start, words):
    assert say(start, words)["phase"] == "cancelled"
    assert store.search(("todos",)) == []


def test_a_completion_date_is_there_exactly_when_done(say):
    assert say(MILK, "done")["errors"] == {"completed_at": "On which day was it completed?"}
    assert say(MILK, "done", "yesterday", "en cours")["data"]["completed_at"] is None
    early = {"action": "approve", "value": {"completed_at": TODAY}}
    assert list(say(MILK, early)["errors"]) == ["completed_at"]


@pytest.mark.parametrize(("field", "most"), [("title", 140), ("description", 4000)])
def test_lengths_are_limited(say, field, most):
    assert say(MILK, {"action": "approve", "value": {field: "x" * most}})["phase"] == "saved"
    assert field in say(MILK, {"action": "approve", "value": {field: "x" * (most + 1)}})["errors"]


def test_a_list_has_every_todo_by_due_date(say):
    days = [f"2026-04-{day:02}" for day in range(1, 13)]
    for day in reversed(days):
        say(f"Remind me to water the plants on {day}", "yes")
    state = say("Show my todos")
    assert (state["action"], state["phase"]) == ("list", "answered")
    assert [one["due_date"] for one in state["todos"]] == days


def test_anything_else_ends_with_help(say):
    state = say("Who wrote Hamlet?")
    assert (state["action"], state["phase"], state["answer"]) == ("unknown", "answered", todo.HELP)


@pytest.mark.parametrize("in_memory", [False, True])
def test_owners_are_kept_apart(store, in_memory):
    store = InMemoryStore() if in_memory else store
    owners = [
        "kim",
        "Kim",
        "kim2",
        "kim.lee",
        "kim%2Elee",
        "k_m",
        "%",
        "_",
        "*",
        "Ким",
        "金",
        "k m",
    ]
    for owner in owners:
        Todos(store, owner).put({"id": "same", "title": owner, "due_date": TODAY})
    for owner in owners:
        assert [one["title"] for one in Todos(store, owner).by_due_date()] == [owner]
        assert unquote(escape(owner)) == owner


def test_the_graph_saves_and_lists_for_the_threads_owner(say):
    say(MILK, "yes", owner="kim@example.com")
    assert len(say("Show my todos", owner="kim@example.com")["todos"]) == 1
    assert say("Show my todos", owner="kim")["todos"] == []


def test_persisting_twice_changes_nothing(say, store):
    state = say(MILK, "yes")
    [once] = store.search(("todos",))
    todo.persist(state, Runtime(store=store))
    assert [item.dict() for item in store.search(("todos",))] == [once.dict()]


def test_a_model_reads_what_the_rules_cannot(say, model_server):
    model_server.says(
        {"action": "create"},
        {"title": "Milch kaufen", "due_date": "2026-03-20"},
        changes(due_date="2026-03-13"),
    )
    model_server.always["reply"] = {"intent": "edit"}
    card = say("Erinnere mich: Milch kaufen", "lieber übermorgen")
    assert (card["data"]["title"], card["data"]["due_date"]) == ("Milch kaufen", "2026-03-13")
    assert card["producer"] == "model"


def test_the_rules_go_before_the_model(say, model_server):
    model_server.says({"title": "Milk", "due_date": "5500-01-01", "description": "Oat"})
    card = say(MILK, "en cours")
    assert (card["data"]["title"], card["data"]["due_date"]) == ("buy milk", "2026-03-12")
    assert (card["data"]["status"], card["unsupported"]) == ("wip", ["description"])
