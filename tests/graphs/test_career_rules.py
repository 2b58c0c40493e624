from datetime import date

import pytest

from graphs.career import job_rules, trail_rules
from graphs.career.cv_rules import split_story
from signoff.kit import Case

JOB = {"position": "Developer", "company": "Acme", "skills": ["PHP", "SQL"], "start": "2020"}
CV = """Robin Poe
Senior Engineer
robin@example.org

EXPERIENCE
Senior Engineer, Acme (Berlin)
Mar 2021 – Present
- Mentored an intern at Acme
- Took a Kubernetes course on Udemy
Globex
Data Analyst
2018 - 2021
Built dashboards in Tableau.

Education
Teaching Assistant, Lyon, 2014 - 2018

Courses
- Machine Learning, Coursera, 2019
"""


def case(**data):
    return Case(owner="me", today=date(2026, 3, 11), store=None, data=data)


def read(text):
    return {k: v for k, v in job_rules.extract(text, case()).values.items() if v is not None}


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (
            "I've been a backend engineer at Acme in Berlin since March 2021, using pyton, Go and"
            " Python. Salary 95k EUR. I speak German and have a master's degree.",
            {"position": "backend engineer", "company": "Acme", "city": "Berlin",
             "country_code": "DE", "start": "2021-03", "skills": ["Python", "Go"],
             "salary_exact": 95000, "currency": "EUR", "languages": ["German"],
             "education_level": "Master's degree"},
        ),
        (
            "Started as Head of Product at Nimbus last month, a fintech startup, $120-140k",
            {"position": "Head of Product", "company": "Nimbus", "start": "2026-02",
             "industry": "fintech", "salary_min": 120000, "salary_max": 140000, "currency": "USD"},
        ),
        (
            "I was a nurse at Mercy Hospital from 2015 to 2019. Now I'm a recruiter at Figma.",
            {"position": "recruiter", "company": "Figma"},
        ),
        (
            "I joined Acme in 2020 as a sommelier",
            {"position": "sommelier", "company": "Acme", "start": "2020"},
        ),
        (
            "J'ai été chef de projet chez Orange de 2018 à 2021 à Lyon, 55 000 € par an",
            {"position": "chef de projet", "company": "Orange", "start": "2018", "end": "2021",
             "city": "Lyon", "country_code": "FR", "salary_exact": 55000, "currency": "EUR"},
        ),
        (
            "Работаю старшим разработчиком в Яндексе в Москве с марта 2021 года, пишу на питоне",
            {"position": "старший разработчик", "company": "Яндекс", "city": "Москва",
             "country_code": "RU", "start": "2021-03", "skills": ["Python"]},
        ),
        (
            "我从2021年7月至今在北京的星云科技担任高级后端工程师，使用Python和Go，年薪50万元",
            {"position": "高级后端工程师", "company": "星云科技", "city": "北京",
             "country_code": "CN", "start": "2021-07", "skills": ["Python", "Go"],
             "salary_exact": 500000, "currency": "CNY"},
        ),
        (
            "09/2018 – 05/2021\nAcme, Inc., Paris, TX\nEngineer II, Payments\nStack: Zig, Frobnix",
            {"position": "Engineer II, Payments", "company": "Acme, Inc.", "city": "Paris",
             "country_code": "US", "start": "2018-09", "end": "2021-05",
             "skills": ["Zig", "Frobnix"]},
        ),
        (
            "Growth Wizard | Acme | Remote | June – Sep 2019",
            {"position": "Growth Wizard", "company": "Acme", "start": "2019-06", "end": "2019-09"},
        ),
        (
            "产品经理，星云科技（上海）\n2020年3月 – 至今\n关键词：需求分析、SQL",
            {"position": "产品经理", "company": "星云科技", "city": "上海", "country_code": "CN",
             "start": "2020-03", "skills": ["需求分析", "SQL"]},
        ),
        ("It was nice reading in March", {}),
        ("I'm an analyst and manage a budget of $2 million a year", {"position": "analyst"}),
    ],
)  # fmt: skip
def test_a_job_is_read_and_the_uncertain_stays_blank(text, fields):
    assert read(text) == fields


def test_each_value_of_a_job_points_at_its_words():
    text = "Tester at Acme in Oslo since May 2020, using pyton and Rust"
    spans = job_rules.extract(text, case()).spans
    assert {name: [text[a:b] for a, b in at] for name, at in spans.items()} == {
        "position": ["Tester"],
        "company": ["Acme"],
        "city": ["Oslo"],
        "country_code": ["Oslo"],
        "start": ["May 2020"],
        "skills": ["pyton", "Rust"],
    }


@pytest.mark.parametrize(
    "text",
    [
        "add Rust, drop PHP, salary is now 90k",
        "I no longer use PHP, I now use Rust and I make 90k",
        "remplace PHP par Rust, mon salaire est maintenant de 90 000",
        "добавь раст, убери PHP, зарплата теперь 90к",
        "添加Rust，删除PHP，年薪涨到9万",
    ],
)
def test_only_the_changes_are_read(text):
    changes = job_rules.read_changes(text, case(**JOB))
    assert changes.values == {"skills": ["SQL", "Rust"], "salary_exact": 90000}
    assert changes.unread == []


@pytest.mark.parametrize("text", ["don't add Rust", "I hate Java", "drop Cobol", "call Christophe"])
def test_words_that_change_nothing_are_reported(text):
    changes = job_rules.read_changes(text, case(**JOB))
    assert (changes.values, changes.unread) == ({}, [text])


def test_typed_values_get_their_usual_spelling():
    typed = case(
        skills=["питон", "pyton", "Frobnix"],
        languages=["allemand"],
        country_code="Германия",
        currency="euros",
        start="mars 2021",
        end="present",
    )
    assert job_rules.normalise(typed) == {
        "skills": ["Python", "Frobnix"],
        "languages": ["German"],
        "country_code": "DE",
        "currency": "EUR",
        "start": "2021-03",
        "end": None,
    }


@pytest.mark.parametrize(
    ("text", "jobs"),
    [
        (CV, {"Acme": ["Kubernetes"], "Globex": ["Machine Learning"]}),
        (
            "I was a barista at Acme in 2015. I learned Python on Coursera and became an analyst"
            " at Globex in 2018.",
            {"Acme": ["Python"], "Globex": []},
        ),
        (
            "J'ai été serveur chez Acme, puis j'ai suivi une formation Python sur Udemy."
            " Depuis 2017, je suis développeur chez Globex.",
            {"Acme": ["Python"], "Globex": []},
        ),
        (
            "Работал учителем в Acme. Потом прошёл курс по Python на Stepik."
            " С 2019 года работаю разработчиком в Globex.",
            {"Acme": ["Python"], "Globex": []},
        ),
        (
            "我在华为做测试工程师。后来在慕课网学习了Python。2019年加入腾讯，担任后端工程师。",
            {"华为": ["Python"], "腾讯": []},
        ),
        ("Hello there", {}),
    ],
)
def test_a_story_is_split_into_jobs_with_their_learning(text, jobs):
    assert {
        read(text[job.start : job.end])["company"]: [
            trail_rules.extract(text[start:end], case()).values["skill"]
            for start, end in job.learning
        ]
        for job in split_story(text)
    } == jobs


@pytest.mark.parametrize(
    "text",
    [
        "J'apprends Python sur Udemy pendant 2 mois, 3 fois par semaine, 1h30 par séance, 29,99 €",
        "Изучаю питон на Udemy два месяца, 3 раза в неделю по полтора часа, 29,99 евро",
        "我在Udemy学习Python，为期两个月，每周3次，每次90分钟，花了29.99欧元",
    ],
)
def test_a_plan_is_read_in_each_language(text):
    assert trail_rules.extract(text, case()).values == {
        "skill": "Python",
        "platform": "Udemy",
        "duration_weeks": 9,
        "sessions_per_week": 3,
        "hours_per_session": 1.5,
        "cost": 29.99,
        "currency": "EUR",
    }


def test_the_longest_text_is_read_to_its_end():
    assert read(" " * 199_900 + "I am a tester at Acme") == {
        "position": "tester",
        "company": "Acme",
    }
