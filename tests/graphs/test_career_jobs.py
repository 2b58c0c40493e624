"""Adding and updating jobs, and what that does to the trails between them."""

from itertools import permutations
from uuid import UUID

import pytest

from graphs import cold_start, update_context, upsert_context, upsert_trail

RUST = "Learning Rust on Udemy"
DATES = {"A": "start: 2015; end: 2020", "B": "start: 2020-06; end: 2022", "C": "start: 2022"}


@pytest.fixture
def add(begin):
    def add(company, more=""):
        text = f"position: Tester; company: {company}; {DATES.get(company, '')}; {more}"
        return begin(upsert_context, text)("yes")["data"]

    return add


def companies(story):
    return [job["company"] for job in story()["contexts"]]


def links(story):
    return [(trail["from_context_id"], trail["to_context_id"]) for trail in story()["trails"]]


@pytest.mark.parametrize("order", list(permutations("ABC")), ids="".join)
def test_a_job_takes_its_place_by_date(add, story, order):
    ids = [add(company)["context_id"] for company in order]
    assert companies(story) == ["A", "B", "C"]
    assert {UUID(id.removeprefix("ctx_")).version for id in ids} == {7}


def test_a_job_with_no_dates_stays_current_when_an_ended_one_is_added(add, story):
    add("Undated")
    add("A")
    assert companies(story) == ["A", "Undated"]


def test_only_a_new_current_job_closes_the_open_trails(add, begin, story):
    b = add("B")["context_id"]
    begin(upsert_trail, RUST)("yes")
    add("A")
    begin(upsert_trail, "Learning Go on Udemy")("yes")
    add("B", "city: Leeds")
    assert links(story) == [(b, None)] * 2
    c = add("C")["context_id"]
    add("D", "start: 2025")
    assert links(story) == [(b, c)] * 2


def test_a_waiting_trail_is_shown_again_if_the_current_job_changed(add, begin, story):
    add("A")
    trail = begin(upsert_trail, RUST)
    c = add("C")["context_id"]
    card = trail("yes")
    assert "changed in the meantime" in card["notice"]
    assert (card["data"]["from_context_id"], story()["trails"]) == (c, [])
    trail("yes")
    assert story()["trails"] == [card["data"]]


def test_the_same_title_company_and_start_is_a_merge(add, begin, story):
    first = add("C", "skills: Python")
    again = begin(upsert_context, "position: tester; company: C; start: 2022; skills: pyton, Go")
    assert again()["before"] == first
    again("the title is Lead", "yes")
    assert story()["contexts"] == [first | {"position": "Lead", "skills": ["Python", "Go"]}]


def test_one_job_submitted_twice_is_saved_once(begin, story):
    one, other = (begin(upsert_context, "Tester at Acme since 2022") for _ in range(2))
    one("yes")
    assert other("yes")["before"] == story()["contexts"][0]
    assert other("yes")["phase"] == "saved"
    assert companies(story) == ["Acme"]


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"position": None}, "position"),
        ({"start": "2022-13"}, "start"),
        ({"end": "2021"}, "end"),
        ({"country_code": "ZZ"}, "country_code"),
        ({"salary_min": 9, "salary_max": 5}, "salary_min"),
        ({"salary_exact": 7, "salary_max": 9}, "salary_exact"),
    ],
)
def test_an_impossible_job_is_a_question_at_its_field(begin, story, changes, field):
    card = begin(upsert_context, "Tester at Acme since 2022")(
        {"action": "approve", "value": changes}
    )
    assert (list(card["errors"]), story()) == ([field], None)


def test_an_update_keeps_the_job_the_changes_and_the_result_in_its_state(add, begin):
    job = add("C", "skills: Python, PHP")
    update = begin(update_context, "add Rust, drop PHP, salary is now 90k")
    changes = {"skills": ["Python", "Rust"], "salary_exact": 90_000}
    state = update.state()
    assert state["current_context"] == update()["before"] == job
    assert state["extracted_updates"] == changes
    assert state["merged_context"] == update()["data"] == job | changes


def test_an_update_with_no_job_says_what_to_do_first(begin, story):
    state = begin(update_context, "add Rust")()
    assert (state["phase"], story()) == ("answered", None)
    assert "add one" in state["answer"]


def test_an_update_that_was_not_understood_says_so(add, begin):
    job = add("C")
    card = begin(update_context, "things are different")()
    assert card["data"] == job
    assert card["notice"].startswith("Could not apply “things are different”")


def test_an_update_stays_with_the_job_that_was_shown(add, begin, story):
    add("Z", "start: 2020")
    update = begin(update_context, "salary is now 90k")
    add("C")
    update("yes")
    assert [job["salary_exact"] for job in story()["contexts"]] == [90_000, None]


@pytest.mark.parametrize("later", ["start: 2023; end: 2024", "start: 2099"])
def test_a_later_job_that_is_not_held_now_is_not_current(add, begin, story, later):
    held = add("C")
    begin(upsert_trail, RUST)("yes")
    add("Side", later)
    assert begin(update_context, "add Go")()["before"] == held
    begin(upsert_trail, "Learning Go on Udemy")("yes")
    assert links(story) == [(held["context_id"], None)] * 2


def test_an_imported_job_that_has_ended_closes_no_trail(add, begin, story):
    held = add("C")
    begin(upsert_trail, RUST)("yes")
    begin(cold_start, "Tutor at Hooli, 2023 to 2024")("yes", "yes", "yes")
    assert (companies(story), links(story)) == (["C", "Hooli"], [(held["context_id"], None)])


def test_a_contract_that_ends_in_the_future_is_current(add, begin):
    add("C")
    contract = add("Fixed", "start: 2024; end: 2099-06")
    assert begin(update_context, "add Go")()["before"] == contract


def test_between_jobs_there_is_none_to_update_but_learning_goes_on(add, begin):
    last = add("B")
    assert "has ended" in begin(update_context, "add Go")()["answer"]
    assert begin(upsert_trail, RUST)()["data"]["from_context_id"] == last["context_id"]


@pytest.mark.parametrize(("workflow", "steps"), [(upsert_context, 1), (cold_start, 3)])
def test_another_role_at_one_company_is_another_job(begin, story, workflow, steps):
    begin(upsert_context, "Trainee at Hooli from 2021 to 2021")("yes")
    begin(workflow, "Buyer at Hooli since 2021")(*["yes"] * steps)
    jobs = [(job["position"], job["end"]) for job in story()["contexts"]]
    assert jobs == [("Trainee", "2021"), ("Buyer", None)]


@pytest.mark.parametrize(
    "text",
    ["I joined Hooli, salary is now 90k", "je travaille chez Hooli", "my title is buyer at Hooli"],
)
def test_another_employer_does_not_overwrite_the_current_job(add, begin, text):
    job = add("Acme")
    state = begin(update_context, text)()
    assert state["phase"] == "answered"
    assert "“company is Hooli”" in state["answer"]
    assert begin(update_context, "add Go")("I work at Hooli now")["data"] == job | {
        "skills": ["Go"]
    }


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [("company is Hooli", "company", "Hooli"), ("I am now a buyer at Acme", "position", "buyer")],
)
def test_a_correction_or_a_promotion_is_still_an_update(add, begin, text, field, value):
    job = add("Acme")
    assert begin(update_context, text)()["data"] == job | {field: value}
