"""Words that are easy to misread, typed at a desk: the value is right, or the card says why not."""

import pytest

from graphs import agent, todo, update_context, upsert_context, upsert_trail
from graphs.todos.records import listed
from signoff import Desk

WORKFLOWS = (agent, todo, update_context, upsert_context, upsert_trail)
JOB = "Developer at Initech since 2023, using Python and Java"
PLAN = "Learning Rust on Udemy for 6 weeks, $49"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    graphs = {one.__name__.removeprefix("graphs."): one.graph for one in WORKFLOWS}
    with Desk.open(tmp_path_factory.mktemp("wording") / "signoff.db", graphs) as desk:
        yield desk


@pytest.fixture
def say(desk, request):
    """Starts a thread for this test's own owner, and replies to it."""

    def say(graph, text, *replies, owner=None):
        owner = owner or f"owner {hash(request.node.name)}"
        thread = desk.wait(desk.submit(graph, text, owner=owner).id)
        for reply in replies:
            desk.decide(thread.items[0].id, "reply", reply, by="lee")
            thread = desk.wait(thread.id)
        return thread

    return say


@pytest.mark.parametrize(
    ("text", "skills", "unread"),
    [
        ("add Rust, drop PHP", ["Python", "Java", "Rust"], "drop PHP"),
        ("ajoute Rust, retire PHP", ["Python", "Java", "Rust"], "retire PHP"),
        ("добавь Rust, убери PHP", ["Python", "Java", "Rust"], "убери PHP"),
        ("添加Rust，去掉PHP", ["Python", "Java", "Rust"], "去掉PHP"),
        ("add Rust, drop PHP, Java", ["Python", "Rust"], "drop PHP"),
        ("add Rust, love it so", ["Python", "Java", "Rust"], "love it so"),
        ("添加Rust，我很喜欢", ["Python", "Java", "Rust"], "我很喜欢"),
        ("replace PHP with Go", ["Python", "Java"], "replace PHP with Go"),
    ],
)
def test_a_clause_that_cannot_be_applied_is_reported_and_is_no_skill(say, text, skills, unread):
    say("upsert_context", JOB, "yes")
    card = say("update_context", text).values
    assert card["data"]["skills"] == skills
    assert f"“{unread}”" in card["notice"]


def test_a_list_goes_on_with_unknown_names_and_ends_at_thanks(say):
    say("upsert_context", JOB, "yes")
    card = say("update_context", "add Rust, Frobnix Pro, zorp, thanks a lot").values
    assert (card["data"]["skills"][2:], card["notice"]) == (["Rust", "Frobnix Pro", "zorp"], None)


@pytest.mark.parametrize(
    ("text", "salary"),
    [
        ("salary went from 80k to 95k", 95000),
        ("mon salaire est passé de 80k à 95k", 95000),
        ("зарплата выросла с 80000 до 95000", 95000),
        ("工资从8万涨到9万", 90000),
        ("I got a raise of 10k", None),
        ("salary is 10k more", None),
        ("зарплата выросла на 20000", None),
    ],
)
def test_a_raise_gives_the_new_salary_or_none(say, text, salary):
    say("upsert_context", JOB, "yes")
    job = say("update_context", text).items[0].data
    assert (job["salary_exact"], job["salary_min"], job["salary_max"]) == (salary, None, None)


@pytest.mark.parametrize(
    "reply", ["$10 cheaper", "deux semaines de plus", "на 2 недели дольше", "再加两周"]
)
def test_a_difference_is_not_taken_for_the_new_value(say, reply):
    card = say("upsert_trail", PLAN, reply).values
    assert (card["data"]["duration_weeks"], card["data"]["cost"]) == (6, 49)
    assert reply in card["notice"]


@pytest.mark.parametrize(
    ("reply", "company"),
    [
        ("company is Acme; twice as long", "Acme"),
        ("company is Acme. Twice as long", "Acme"),
        ("l'entreprise est Acme ; deux fois plus long", "Acme"),
        ("公司是Acme；时间加倍", "Acme"),
        ('company is "Salt; Pepper"', "Salt; Pepper"),
        ("company is St. Mary Hospital", "St. Mary Hospital"),
    ],
)
def test_a_value_ends_with_its_clause(say, reply, company):
    assert say("upsert_context", JOB, reply).items[0].data["company"] == company


@pytest.mark.parametrize(
    ("text", "company", "position"),
    [
        (
            "Lee leads the data team at Globex. Previously he was an engineer at Acme",
            "Globex",
            None,
        ),
        ("Marie dirige une équipe chez Airbus. Auparavant ingénieure chez Thales", "Airbus", None),
        ("Иван руководит отделом в Яндексе. Раньше он был инженером в Сбере", "Яндекс", None),
        ("李明在腾讯带数据团队。之前他在百度做工程师", "腾讯", None),
        ("Hello. Previously I was an engineer at Acme", "Acme", "engineer"),
    ],
)
def test_an_earlier_job_does_not_stand_in_for_one_with_no_title(say, text, company, position):
    job = say("upsert_context", text).items[0].data
    assert (job["company"], job["position"]) == (company, position)


@pytest.mark.parametrize(
    ("reply", "day"),
    [
        ("a day later", "2031-03-21"),
        ("make it two days earlier", "2031-03-18"),
        ("due date is one week later", "2031-03-27"),
        ("repousse de deux jours", "2031-03-22"),
        ("на день позже", "2031-03-21"),
        ("提前两天", "2031-03-18"),
    ],
)
def test_later_and_earlier_count_from_the_due_date(say, reply, day):
    thread = say("todo", "Remind me to call Bob on 20 March 2031", reply)
    assert thread.items[0].data["due_date"] == day


def test_the_list_names_each_todo_by_due_date(say):
    say("todo", "Remind me to call Bob on 20 March 2031", "yes")
    say("todo", "Remind me to pay rent on 1 March 2031", "yes")
    assert say("todo", "Show my todos").values["answer"] == (
        "Your todos: “pay rent”, due 2031-03-01 (todo); “call Bob”, due 2031-03-20 (todo)."
    )


def test_a_long_list_leaves_out_what_is_done_and_says_how_many():
    done = {"title": "old", "due_date": "2020-01-01", "status": "done"}
    answer = listed([done] * 25 + [done | {"title": "new", "status": "wip"}])
    assert answer.startswith("Your todos: “new”")
    assert answer.endswith("; and 6 more.")


def test_owners_with_similar_names_see_only_their_own_records(say):
    owners = ["Lee", "lee", "a.b", "a%2Eb", "a_b", "%", "李 明", "o'/\""]
    for number, owner in enumerate(owners):
        say("todo", f"Remind me to pay bill {number} tomorrow", "yes", owner=owner)
        say("upsert_context", f"Analyst at Acme since {2000 + number}", "yes", owner=owner)
    for number, owner in enumerate(owners):
        todos = say("todo", "Show my todos", owner=owner).values["todos"]
        assert [one["title"] for one in todos] == [f"pay bill {number}"]
        job = say("update_context", "add Rust", owner=owner).items[0].data
        assert job["start"] == str(2000 + number)


@pytest.mark.parametrize(
    "text",
    [
        "don't delete rent",
        "rent is not done",
        "ne supprime pas rent",
        "не удали rent",
        "别删除rent",
    ],
)
def test_the_agent_proposes_nothing_that_it_is_told_not_to_do(say, text):
    say("todo", "Remind me to pay rent tomorrow", "yes")
    assert say("agent", text).values["answer"] == "I left your todos as they are."
