import pytest

from graphs import cold_start, update_context, upsert_context, upsert_trail

CV = (
    "From 2016 to 2019 I was a support engineer at Northwind in Leeds."
    " Then I learned Python on Coursera for 12 weeks."
    " Since 2019 I have been a data analyst at Contoso in London."
)
TO_THE_STORY = ("yes", "yes", "yes")


@pytest.fixture
def cv(begin):
    return begin(cold_start, CV)


def companies(data):
    return [job["company"] for job in data["contexts"]]


def test_the_plan_each_job_and_the_story_come_before_one_write(cv, story):
    assert companies(cv()["data"]) == ["Northwind", "Contoso"]
    first, second, whole = cv("yes"), cv("yes"), cv("yes")
    assert first["progress"] == {"step": 1, "of": 2, "label": "Job"}
    assert second["progress"] == {"step": 2, "of": 2, "label": "Job"}
    [[start, end]] = second["spans"]["company"]
    assert second["source"][start:end] == "Contoso"
    [trail] = first["data"]["trails"]
    assert (trail["skill"], trail["platform"], trail["duration_weeks"]) == (
        "Python",
        "Coursera",
        12,
    )
    assert trail["from_context_id"] == first["data"]["context_id"]
    assert trail["to_context_id"] == second["data"]["context_id"]
    assert story() is None
    assert cv("yes")["answer"] == "Saved your career: 2 jobs and 1 course."
    assert story() == whole["data"]


@pytest.mark.parametrize("step", range(4))
def test_a_cancel_at_any_step_saves_nothing(cv, story, step):
    assert cv(*["yes"] * step, "cancel")["phase"] == "cancelled"
    assert story() is None


def test_each_card_says_that_cancel_discards_the_whole_import(cv):
    cards = [cv(), *(cv(answer) for answer in TO_THE_STORY)]
    assert all("discards the whole import" in card["on_cancel"] for card in cards)


def test_a_job_is_left_out_with_its_courses_and_the_others_are_saved(cv, story):
    second = cv(cv("yes")["replies"][-1])
    assert (second["data"]["company"], second["progress"]["step"]) == ("Contoso", 2)
    cv("yes", "yes")
    assert (companies(story()), story()["trails"]) == (["Contoso"], [])


@pytest.mark.parametrize(
    "words", ["skip this job", "supprime ce poste", "убери эту работу", "删除这份工作"]
)
def test_no_course_leads_to_a_job_that_was_left_out(cv, story, words):
    cv("yes", "yes", words, "yes")
    assert companies(story()) == ["Northwind"]
    assert [trail["to_context_id"] for trail in story()["trails"]] == [None]


@pytest.mark.parametrize(
    "words",
    [
        "No, skip it.",
        "reject",
        "drop it",
        "don't save this",
        "not this one",
        "pas celui-ci",
        "пропусти",
        "不要",
    ],
)
def test_a_typed_refusal_leaves_out_that_job_and_keeps_the_accepted_ones(cv, story, words):
    whole = cv("yes", "yes", words)
    assert whole["notice"] == "Left out of this import: data analyst at Contoso."
    cv("yes")
    assert companies(story()) == ["Northwind"]


@pytest.mark.parametrize(
    "words", ["no", "stop", "never mind", "no, cancel", "forget it", "laisse tomber"]
)
def test_words_that_may_mean_the_job_or_the_import_lose_neither(cv, story, words):
    assert "drop only this one" in cv("yes", "yes", words)["notice"]
    cv("yes", "yes")
    assert companies(story()) == ["Northwind", "Contoso"]


@pytest.mark.parametrize("answer", [{"action": "cancel"}, "cancel the whole import", "Annuler"])
def test_the_whole_import_can_be_cancelled_from_a_job(cv, story, answer):
    assert (cv("yes", "yes", answer)["phase"], story()) == ("cancelled", None)


def test_a_refusal_of_a_reopened_job_asks_first(cv):
    assert "drop only this one" in cv(*TO_THE_STORY, "reopen job 1", "drop it")["notice"]
    assert companies(cv("yes")["data"]) == ["Northwind", "Contoso"]


def test_leaving_out_every_job_saves_nothing(cv, story):
    assert cv("yes", "Leave out this job", "Leave out this job")["phase"] == "cancelled"
    assert story() is None


def test_a_reopened_job_can_be_left_out(cv):
    whole = cv(*TO_THE_STORY, "reopen job 1", "Leave out this job")
    assert (whole["title"], companies(whole["data"])) == ("Save the whole story", ["Contoso"])


def test_leaving_out_a_job_that_is_saved_keeps_it_as_it_was(begin, story):
    begin(upsert_context, "Support engineer at Northwind from 2016 to 2019")("yes")
    saved = story()["contexts"]
    begin(cold_start, CV)("yes", "Leave out this job", "yes", "yes")
    assert (story()["contexts"][:1], story()["trails"]) == (saved, [])
    assert companies(story()) == ["Northwind", "Contoso"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("drop job 1", ["Contoso"]),
        ("No, remove the Contoso job", ["Northwind"]),
        ("delete the last one", ["Northwind"]),
        ("supprime le poste 2", ["Northwind"]),
        ("удали первую работу", ["Contoso"]),
        ("删除第2份工作", ["Northwind"]),
        ("job 2: company is Initech", ["Northwind", "Initech"]),
        ("change Northwind to Initech", ["Initech", "Contoso"]),
        ("add job: Tester at Initech, 2014 to 2016", ["Initech", "Northwind", "Contoso"]),
        ("I also worked as a tester at Initech until 2014", ["Initech", "Northwind", "Contoso"]),
    ],
)
def test_the_plan_is_fixed_in_words(cv, story, reply, expected):
    plan = cv(reply)
    assert (companies(plan["data"]), plan.get("notice")) == (expected, None)
    cv(*["yes"] * (len(expected) + 2))
    assert companies(story()) == expected


def test_a_job_added_in_words_keeps_what_the_plan_has_no_field_for(cv):
    job = cv("add job: Tester at Initech in Berlin, 2014 to 2016, using SQL", "yes")["data"]
    assert (job["position"], job["city"], job["skills"]) == ("Tester", "Berlin", ["SQL"])


def test_the_story_says_so_if_it_would_remove_a_saved_record(cv, begin):
    begin(upsert_context, "Tester at Initech from 2012 to 2015")("yes")
    assert "removes" not in cv(*TO_THE_STORY)["description"]
    assert "removes from the saved story: Tester at Initech." in cv("drop job 1")["description"]


def test_the_plan_is_fixed_in_the_form(cv, story):
    northwind, contoso = cv()["data"]["contexts"]
    emptied = dict.fromkeys(northwind) | {"context_id": northwind["context_id"]}
    jobs = [emptied, contoso | {"start": "March 2019"}, {"position": "Lead", "start": "2024"}]
    cv({"action": "edit", "value": {"contexts": jobs}}, "yes", "yes", "yes", "yes")
    assert [(job["start"], job["city"]) for job in story()["contexts"]] == [
        ("2019-03", "London"),
        ("2024", None),
    ]
    assert story()["trails"] == []


@pytest.mark.parametrize(
    "reply", ["drop job 7", "job 1: city is York", "job 1: paint it blue", "paint it blue"]
)
def test_a_fix_that_could_not_be_applied_says_so(cv, reply):
    plan = cv()["data"]
    card = cv(reply)
    assert card["data"] == plan
    assert card["notice"].startswith("Could not apply")


def test_a_plan_with_no_job_left_cannot_be_approved(cv):
    card = cv(cv()["replies"][1], "drop job 1", "yes")
    assert "No job is left" in card["errors"]["contexts"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("course 1: 8 weeks", [("Python", 8)]),
        ("make it 8 weeks", [("Python", 8)]),
        ("Drop course 1: Python on Coursera", []),
        ("add course: learning Rust on Udemy", [("Python", 12), ("Rust", None)]),
    ],
)
def test_a_jobs_courses_are_fixed_in_words(cv, story, reply, expected):
    cv("yes", reply, "yes", "yes", "yes")
    trails, ids = story()["trails"], [job["context_id"] for job in story()["contexts"]]
    assert [(trail["skill"], trail["duration_weeks"]) for trail in trails] == expected
    assert all([trail["from_context_id"], trail["to_context_id"]] == ids for trail in trails)


def test_a_course_that_could_not_be_read_is_named(begin):
    card = begin(cold_start, "EXPERIENCE\nTester, Acme (2017 - 2020)\nCOURSES\nxyzzy 101")("yes")
    assert (card["data"]["trails"], card["notice"]) == (
        [],
        "No course could be read from “xyzzy 101”.",
    )


def test_what_a_course_lacks_is_asked_and_words_answer_it(cv):
    card = cv("yes", "course 1: clear the platform", "yes")
    assert card["errors"] == {"trails": "Courses 1 › Platform: Where is it being learned?"}
    assert cv("Night School")["data"]["trails"][0]["platform"] == "Night School"


@pytest.mark.parametrize("reply", ["Reopen job 1: Support Engineer at Northwind", "edit Northwind"])
def test_a_reopened_job_leads_back_to_the_whole_story(cv, story, reply):
    whole = cv(*TO_THE_STORY)
    assert len(whole["replies"]) == 2
    assert cv(reply)["progress"]["step"] == 1
    again = cv("city is York", "yes")
    whole["data"]["contexts"][0]["city"] = "York"
    assert (again["data"], story()) == (whole["data"], None)
    cv("yes")
    assert story() == again["data"]


def test_the_whole_story_is_edited_in_the_form(cv, story):
    northwind, _ = cv(*TO_THE_STORY)["data"]["contexts"]
    card = cv({"action": "approve", "value": {"contexts": [northwind]}})
    assert (card["data"]["trails"][0]["to_context_id"], story()) == (None, None)
    cv("yes")
    assert story() == card["data"]


@pytest.mark.parametrize(
    "entry", [{"position": 5}, {"skills": [1], "start": 3}, {"context_id": []}]
)
def test_an_entry_of_the_wrong_shape_loses_nothing(cv, story, entry):
    jobs = cv(*TO_THE_STORY)["data"]["contexts"]
    cv({"action": "edit", "value": {"contexts": [jobs[0], jobs[1] | entry]}})
    cv({"action": "edit", "value": {"contexts": jobs}}, "yes")
    assert companies(story()) == ["Northwind", "Contoso"]


def test_the_same_cv_again_makes_no_duplicates(begin, story):
    begin(cold_start, CV)("yes", "add Go to skills", "yes", "yes", "yes")
    once = story()
    again = begin(cold_start, CV)
    assert again("yes")["before"]["company"] == "Northwind"
    assert again("yes", "yes", "yes")["phase"] == "saved"
    assert story() == once


def test_two_imports_of_one_cv_waiting_together_make_no_duplicates(cv, begin, story):
    cv(*TO_THE_STORY)
    begin(cold_start, CV)(*TO_THE_STORY, "yes")
    once = story()
    assert cv("yes", "yes")["phase"] == "saved"
    assert story() == once


def test_what_was_saved_in_the_meantime_is_kept_and_shown(begin, story):
    begin(upsert_context, "Data analyst at Contoso since 2019, using PHP and SQL")("yes")
    cv = begin(cold_start, CV)
    cv(*TO_THE_STORY)
    begin(update_context, "add Rust, drop PHP")("yes")
    begin(upsert_trail, "Learning Go on Udemy")("yes")
    meanwhile = story()

    card = cv("yes")
    assert "changed in the meantime" in card["notice"]
    assert card["before"] == story() == meanwhile
    cv("yes")
    assert story() == card["data"]
    _, contoso = story()["contexts"]
    assert (contoso["skills"], contoso["city"]) == (["SQL", "Rust"], "London")
    assert [trail["skill"] for trail in story()["trails"]] == ["Go", "Python"]
    assert story()["trails"][0] == meanwhile["trails"][0]


def test_an_imported_current_job_closes_the_saved_open_trails(begin, story):
    begin(upsert_context, "Tester at Initech from 2012 to 2015")("yes")
    begin(upsert_trail, "Learning Go on Udemy")("yes")
    begin(cold_start, CV)(*TO_THE_STORY, "yes")
    assert story()["trails"][0]["to_context_id"] == story()["contexts"][-1]["context_id"]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("I like long walks.", "No job was found"),
        ("".join(f"Tester at Firm{n}, 2001 to 2002.\n" for n in range(150)), "more than 100 jobs"),
    ],
    ids=["none", "too many"],
)
def test_a_text_that_cannot_be_imported_gets_an_answer(begin, text, answer):
    state = begin(cold_start, text)()
    assert state["phase"] == "answered"
    assert answer in state["answer"]
