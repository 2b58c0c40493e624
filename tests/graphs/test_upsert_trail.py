from uuid import UUID

import pytest
from langgraph.types import Command

from graphs import upsert_trail

RUST = "Learning Rust on Udemy for 6 weeks"
PLAN = {"skill": "Rust", "platform": "Udemy", "duration_weeks": 6}
THREAD = {"configurable": {"thread_id": "t"}}


@pytest.fixture
def workflow():
    return upsert_trail.graph


def filled(card):
    return {k: v for k, v in card["data"].items() if v is not None and k != "trail_id"}


def test_what_is_saved_is_what_was_shown(talk, graph, store):
    card = talk(RUST, thread="t", owner="kim")
    assert (card["title"], card["subject"]) == ("Add a learning plan", "Rust on Udemy")
    assert UUID(card["data"]["trail_id"].removeprefix("trl_")).version == 7
    assert store.search(("career",)) == []

    state = graph.invoke(Command(resume="yes"), THREAD)
    assert state["answer"] == "Saved Rust on Udemy to kim's learning plans."
    assert store.get(("career",), "kim").value == {"contexts": [], "trails": [card["data"]]}


def test_saving_twice_changes_nothing(talk, graph, store):
    talk(RUST, "yes", thread="t")
    once = store.get(("career",), "me").dict()
    [before_saving] = [s for s in graph.get_state_history(THREAD) if "persist" in s.next]
    assert graph.invoke(None, before_saving.config)["phase"] == "saved"
    assert store.get(("career",), "me").dict() == once


def test_cancel_saves_nothing(talk, store):
    assert talk(RUST, "make it 8 weeks", "never mind")["phase"] == "cancelled"
    assert store.search(("career",)) == []


def test_a_trail_starts_at_the_current_job(talk, store):
    jobs = [{"context_id": "ctx_1"}, {"context_id": "ctx_2"}]
    store.put(("career",), "me", {"contexts": jobs, "trails": []})
    talk(RUST, "yes")
    story = store.get(("career",), "me").value
    [trail] = story["trails"]
    assert (trail["from_context_id"], trail["to_context_id"]) == ("ctx_2", None)
    assert story["contexts"] == jobs


def test_only_the_owners_saved_skills_correct_a_typo(talk):
    talk("Learning Bookbinding on Udemy", "yes", owner="kim@example.org")
    typo = "Learning bookbindng on Udemy"
    assert talk(typo, owner="kim@example.org")["data"]["skill"] == "Bookbinding"
    assert talk(typo, owner="lee")["data"]["skill"] == "bookbindng"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (RUST, PLAN),
        (
            'I\'m taking "Machine Learning Specialization" on Coursera: 3 months,'
            " 4 sessions a week, 1.5 hours each, $49",
            {"skill": "Machine Learning", "platform": "Coursera", "duration_weeks": 13,
             "course_name": "Machine Learning Specialization", "sessions_per_week": 4,
             "hours_per_session": 1.5, "cost": 49, "currency": "USD"},
        ),
        (
            "learning pyton on udmey, twice a week for an hour and a half, 29,99 €",
            {"skill": "Python", "platform": "Udemy", "sessions_per_week": 2,
             "hours_per_session": 1.5, "cost": 29.99, "currency": "EUR"},
        ),
        (
            "Finished a 12-week React course at Le Wagon, paid £1,200. 4/5, it was too dense.",
            {"skill": "React", "platform": "Le Wagon", "duration_weeks": 12, "cost": 1200,
             "currency": "GBP", "rating": 4, "feedback": "it was too dense"},
        ),
        (
            "Picking up Ruby on Rails via www.udemy.com/rails-7. Three 2-hour sessions per week",
            {"skill": "Ruby on Rails", "platform": "Udemy", "sessions_per_week": 3,
             "course_link": "https://www.udemy.com/rails-7", "hours_per_session": 2},
        ),
        (
            "I want to learn Go with Exercism, 30 minutes a day, it's free",
            {"skill": "Go", "platform": "Exercism", "sessions_per_week": 7,
             "hours_per_session": 0.5, "cost": 0},
        ),
        (
            "Doing a pottery class at Riverside College on Mondays",
            {"skill": "pottery", "platform": "Riverside College"},
        ),
        (
            "Skill: sourdough baking, platform: my library, 6 weeks",
            {"skill": "sourdough baking", "platform": "my library", "duration_weeks": 6},
        ),
    ],
)  # fmt: skip
def test_a_plan_is_read_from_everyday_wording(talk, text, fields):
    assert filled(talk(text)) == fields


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("I go to work in spring and learn a lot", {}),
        ("Not learning Java, learning C# in my free time", {"skill": "C#"}),
        ("Learning Rust on Udemy or Coursera", {"skill": "Rust"}),
        ("Learning Rust, 5 hours a week for 6-8 weeks, $29/month", {"skill": "Rust"}),
        ("Started learning PHP 8 two weeks ago, 8/10", {"skill": "PHP"}),
        ("Learning scale modelling for 99999999999999999999 weeks", {"skill": "scale modelling"}),
    ],
)
def test_what_is_not_certain_stays_blank(talk, text, fields):
    assert filled(talk(text)) == fields


def test_each_value_points_at_its_words(talk):
    words = {name: RUST[start:end] for name, [[start, end]] in talk(RUST)["spans"].items()}
    assert words == {"skill": "Rust", "platform": "Udemy", "duration_weeks": "6 weeks"}


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        ("Yes, but make it 8 weeks", {"duration_weeks": 8}),
        ("no, Coursera", {"platform": "Coursera"}),
        ("8 weeks, not 6", {"duration_weeks": 8}),
        ("actually it's Go", {"skill": "Go"}),
        ("it's not on Udemy, it's on edx", {"platform": "edX"}),
        ("platform is coursra, 6 months", {"platform": "Coursera", "duration_weeks": 26}),
        ("the price was $20 and I'd give it 4 stars", {"cost": 20, "currency": "USD", "rating": 4}),
        ("feedback: good, but 2 weeks too long.", {"feedback": "good, but 2 weeks too long."}),
    ],
)
def test_an_edit_in_words_is_shown_again(talk, reply, changes):
    card = talk(RUST, reply)
    assert filled(card) == PLAN | changes
    assert "notice" not in card


@pytest.mark.parametrize("reply", ["call Christophe", "add 2 weeks", "not Coursera"])
def test_an_edit_that_could_not_be_applied_says_so(talk, reply):
    card = talk(RUST, reply)
    assert filled(card) == PLAN
    assert card["notice"].startswith(f"Could not apply “{reply}”.")


def test_a_missing_field_is_a_question_that_words_can_answer(talk):
    text = "Started studying Kubernetes last week"
    assert talk(text, "yes")["errors"] == {"platform": "Where is it being learned?"}
    assert talk(text, "I don't remember")["data"]["platform"] is None
    assert talk(text, "Night School", "yes")["data"]["platform"] == "Night School"


def test_values_out_of_range_are_errors_at_their_fields(talk):
    changes = {"rating": 9, "course_link": "javascript:alert(1)", "currency": "beans"}
    assert talk(RUST, {"action": "approve", "value": changes})["errors"] == {
        "rating": "Rating should be at most 5.",
        "course_link": "What is the course's web address? It should start with https://.",
        "currency": "Which currency is that? Give its code, such as USD or EUR.",
    }


@pytest.mark.parametrize("filler", [" ", "1,", "a.", "“", "learning the "])
def test_the_longest_text_is_read_to_its_end(talk, filler):
    text = (filler * 200_000)[:199_900] + ". " + RUST
    assert filled(talk(text)) == PLAN
