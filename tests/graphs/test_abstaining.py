"""Where the rules are unsure they leave a blank, and they drop no dated entry of a CV."""

from datetime import date

import pytest

from graphs import cold_start, update_context, upsert_context
from graphs.career import job_rules
from graphs.career.importing.reading import find_jobs
from graphs.todos.requests import read_todo
from signoff.kit import Case

TODAY = date(2026, 3, 11)
JOB = {"position": "Tester", "company": "Acme", "skills": ["SQL"], "salary_exact": 60000}
BUYER = "Buyer, Hooli, 2016 – 2019\n"
READ = ("Buyer", "Hooli", "2016", "2019")


def case(**data):
    return Case(owner="me", today=TODAY, store=None, data=data)


def jobs_in(text):
    fields = ("position", "company", "start", "end")
    return [tuple(found["job"][name] for name in fields) for found in find_jobs(text, case())[0]]


@pytest.mark.parametrize(
    "text",
    [
        "My director has moved to Madrid",
        "my sister lives in Oslo",
        "our client is using Kotlin",
        "hoping to become a director in Oslo",
        "I used to be a cashier",
        "I was living in Oslo",
        "not working with Kotlin",
        "I have never used Kotlin",
        "I am not based in Oslo",
        "I earn 5200 a month",
        "salary is 45 EUR/hour",
        "my weekly pay is 1200",
        "mon salaire est de 4000 € brut par mois",
        "mon frère habite à Lyon",
        "je n'utilise pas Kotlin",
        "зарплата теперь 200к в месяц",
        "мой брат переехал в Казань",
        "月薪涨到2万",
        "我的经理搬到了上海",
    ],
)
def test_what_is_denied_past_of_another_or_in_another_unit_changes_nothing(text):
    changes = job_rules.read_changes(text, case(**JOB))
    assert (changes.values, changes.unread) == ({}, [text])


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("promoted from tester to architect", "position", "architect"),
        ("I was promoted from a tester to an architect", "position", "architect"),
        ("j'ai été promu architecte", "position", "architecte"),
        ("I've been promoted to senior tester", "position", "senior tester"),
        ("I have moved to Oslo", "city", "Oslo"),
        ("I'm now based in Oslo", "city", "Oslo"),
        ("j'ai déménagé à Lyon", "city", "Lyon"),
        ("я переехал в Казань", "city", "Казань"),
        ("我搬到了上海", "city", "上海"),
        ("I now use Kotlin", "skills", ["SQL", "Kotlin"]),
        ("I earn 70k a year", "salary_exact", 70000),
        ("I left in January 2026", "end", "2026-01"),
    ],
)
def test_a_plain_statement_is_still_a_change(text, field, value):
    assert job_rules.read_changes(text, case(**JOB)).values.get(field) == value


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("Tester at Acme, not using Java or PHP, but working with Rust", "skills", ["Rust"]),
        ("Tester at Acme. I don't work with Java", "skills", None),
        ("Tester at Acme, €4,000 per month", "salary_exact", None),
        ("Moved up from cashier to supervisor", "position", "supervisor"),
    ],
)
def test_a_new_job_is_read_with_the_same_care(text, field, value):
    assert job_rules.extract(text, case()).values.get(field) == value


@pytest.mark.parametrize(
    "title",
    ["file the minutes from last Monday", "answer yesterday's mail", "relire la note d'hier"],
)
def test_a_day_that_is_over_stays_in_the_title_and_is_no_due_date(title):
    assert read_todo(title, TODAY).values == {"title": title}


@pytest.mark.parametrize(
    "top",
    [
        "# Ann Lee\n## Head Chef, Pastry Instructor\n\n## Work\n",
        "Ann Lee\nProduct Designer | Design Systems\n\nEXPERIENCE\n",
        "Ann Lee\nData Analyst, Team Leader\n\n",
    ],
)
def test_a_headline_is_no_job(top):
    assert jobs_in(top + BUYER) == [READ]


@pytest.mark.parametrize(
    "top",
    [
        "## Skills\nSQL\n\n## Where I have been\n",
        "EDUCATION\nBSc, Leeds University, 2010 – 2013\n\nMY PATH SO FAR\n",
        "Courses:\nSQL on Udemy\nPast gigs:\n",
        "Skills\nSQL, Excel\nAppointments held\n\n",
        "## Education\n\n## Selected Recent Employment\n",
    ],
)
def test_jobs_under_an_unlisted_heading_are_found(top):
    assert jobs_in(top + BUYER) == [READ]


@pytest.mark.parametrize(
    "rest",
    [
        "## Academic record\nBSc in Physics, 2010 – 2013\n",
        "## Things and Projects\nWeather station, 2020 – 2021\n",
        "- Replaced the ordering system (2017 – 2018)\n",
        "The 2017–2018 tender saved a tenth.\n",
        "See https://example.org/talks-2018-video\n",
    ],
)
def test_other_dates_are_no_jobs(rest):
    assert jobs_in(f"## Experience\n{BUYER}\n{rest}") == [READ]


@pytest.mark.parametrize(
    "entry",
    [
        "Falconer\n2012 – 2015\nFlew the birds at Warwick Castle for a guest lecturer.\n",
        "2012 – 2015\n",
        "2012-2015    MEWS, Falconry, Display Team ------ Boston MA\n",
        "2012 – 2015\nMews F a l c o n e r\nH I S TO RY\n",
        "2012 – 2015\n+ Senior trainer\n",
        "Certified Falconer\n2012 – 2015\n",
        "### Falconer\n\n*2012 – 2015*\n\n- Flew the birds\n",
        "Odd bits of seasonal farm labour here and there, 2012 – 2015\n",
    ],
)
@pytest.mark.parametrize(
    "form", ["Experience\n{entry}\n{job}", "Experience\n{job}- Bought\n\n{entry}"]
)
def test_a_dated_entry_that_cannot_be_read_is_kept_with_blanks(form, entry):
    found = jobs_in(form.format(entry=entry, job=BUYER))
    assert sorted(found, key=lambda job: job[2]) == [(None, None, "2012", "2015"), READ]


def test_a_term_in_which_a_student_graduated_is_no_job():
    text = f"## Experience\n{BUYER}\n## Students\nKim Roy (Leeds; graduated in Fall 2023)\n"
    assert [job for job in jobs_in(text) if any(job)] == [READ]


def test_an_unread_entry_asks_for_its_title_beside_its_words(begin, story):
    cv = begin(cold_start, f"Experience\n{BUYER}\nFalconer\n2012 – 2015\n- Trained an assistant\n")
    card = cv("yes")
    assert (list(card["errors"]), card["source"].split()[0]) == (["position"], "Falconer")
    cv("title is Falconer", "yes", "yes", "yes")
    assert [job["position"] for job in story()["contexts"]] == ["Falconer", "Buyer"]


@pytest.mark.parametrize(
    "line", ["Responsible for the weekly orders", "Stock control and ordering, Excel", "Sole buyer"]
)
def test_a_line_of_description_is_no_company(line):
    assert jobs_in(f"Experience\nBuyer, 2016 – 2019\n{line}\n") == [("Buyer", None, "2016", "2019")]


def test_a_name_in_the_heading_may_have_small_letters():
    assert jobs_in("Buyer\nCaves du vieux port\n2016 – 2019")[0][1] == "Caves du vieux port"


def test_of_names_on_both_sides_of_a_title_neither_is_the_company():
    assert jobs_in("Hooli - Buyer - Fresh Produce\n2016 – 2019") == [
        ("Buyer", None, "2016", "2019")
    ]


@pytest.mark.parametrize(
    ("when", "end"),
    [("Winter 2019", "2019"), ("2019", "2019"), ("since 2019", None), ("2019 –", None)],
)
def test_a_season_or_a_past_year_alone_has_ended(when, end):
    assert jobs_in(f"Experience\nBuyer | Hooli | {when}\n") == [("Buyer", "Hooli", "2019", end)]


@pytest.mark.parametrize(
    "entry",
    [
        "### Buyer at [Hooli](https://hooli.example)\n\n*2016 – 2019*\n",
        "**Buyer** | **Hooli**\n\n_2016 – 2019_\n",
        "<h3>Buyer, Hooli</h3> <span>2016 – 2019</span>\n",
    ],
)
def test_markup_is_no_part_of_a_job(entry):
    assert jobs_in(f"## Experience\n\n{entry}") == [READ]


@pytest.mark.parametrize(
    "text",
    [
        "in Oslo for a trade fair",
        "Architect is what I hope for",
        "using Kotlin no more",
        "Am I in Oslo?",
        "I will be an architect",
        "started a new job as an architect",
        "salary is 2400 every two weeks",
        "salary 16000 per quarter",
        "I earn 5k/m",
        "salary is 5000 x 13",
        "salary is 5000, paid monthly",
    ],
)
def test_words_after_a_fact_or_a_question_may_undo_it(text):
    changes = job_rules.read_changes(text, case(**JOB))
    assert not changes.values
    assert changes.unread


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("I moved to Oslo last week", "city", "Oslo"),
        ("I am a senior tester now", "position", "senior tester"),
        ("salary is 70k per year", "salary_exact", 70000),
        ("I earn 70000 EUR/yr", "salary_exact", 70000),
    ],
)
def test_words_of_time_leave_a_change_as_it_is(text, field, value):
    assert job_rules.read_changes(text, case(**JOB)).values.get(field) == value


@pytest.mark.parametrize(
    "rest",
    [
        "my husband works in Oslo",
        "reporting to the CFO in Oslo",
        "never touched Kotlin",
        "without Java",
    ],
)
def test_a_new_job_takes_nothing_that_is_denied_or_of_another(rest):
    found = job_rules.extract(f"Tester at Acme, {rest}", case()).values
    assert found == {"position": "Tester", "company": "Acme"}


@pytest.mark.parametrize(
    "title",
    [
        "file the minutes from Monday",
        "correct Monday's minutes",
        "pay the bill dated 2 January",
        "fix the leak reported on Tuesday",
        "pay the rent by 5 March",
        "not before Friday: ring Zoe",
        "cancel the Sunday Times",
        "upgrade to version 3.12",
        "payer la facture du 2 janvier",
        "оплатить счёт от 2 января",
        "支付1月2日的发票",
    ],
)
def test_a_day_that_may_describe_the_task_is_no_due_date(title):
    assert read_todo(title, TODAY, is_row=True).values == {"title": title}


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("get the boiler fixed by Friday", "2026-03-13"),
        ("feed the cat on Friday", "2026-03-13"),
        ("pay the rent by 5 March 2027", "2027-03-05"),
        ("周五前提交报告", "2026-03-13"),
    ],
)
def test_a_deadline_is_still_read(text, due):
    assert read_todo(text, TODAY, is_row=True).values["due_date"] == due


@pytest.mark.parametrize(
    ("entry", "job"),
    [
        ("Tester, Acme, Sept ’12 – Jan ’15", ("Tester", "Acme", "2012-09", "2015-01")),
        ("Tester, Acme, June 2012 – July\n2015", ("Tester", "Acme", "2012-06", "2015-07")),
        ("Tester, Acme, May 2012 \u2011 May 2015", ("Tester", "Acme", "2012-05", "2015-05")),
        ("Acme Ltd -Tester, 2012 – 2015", ("Tester", "Acme Ltd", "2012", "2015")),
        ("ACME\nTester (Freelance, Part-time) 2012 – 2015", ("Tester", "ACME", "2012", "2015")),
        ("Tester, 2012 – 2015\nGeology, Leeds University", ("Tester", None, "2012", "2015")),
        ("Tester at Acme From 2012 to 2015", ("Tester", "Acme", "2012", "2015")),
        ("2012      Mews ------ Boston MA", (None, None, "2012", "2012")),
        ("2012-     Mews ------ Boston MA\n  birds, shows, web dev.", (None, None, "2012", None)),
    ],
)
def test_an_entry_keeps_its_dates_and_takes_no_other_words_for_names(entry, job):
    assert jobs_in(f"Experience\n\n{entry}\n\n{BUYER}") == [job, READ]


@pytest.mark.parametrize(
    "text",
    [
        f"Ann Lee updated 20 May 2023 Buyer\n\nEXPERIENCE\n{BUYER}",
        f"SKILLS\n\nME\nI have worked in food and drink as buyer since 2016.\nEXPERIENCE\n{BUYER}",
        f"EXPERIENCE\n{BUYER}\nAchievements\n2018\tWon the regional final",
        f"\uf19d Education\nLeeds University 2010 – 2013\n\uf0b1 Experience\n{BUYER}",
        f"EXPERIENCE\n{BUYER}Promoted to Senior Buyer in 2018.\n",
        f"EXPERIENCE\n{BUYER}\nHONORS, AWARDS & GRANTS\n\nDean’s List\tFall 2011\nLeeds University",
    ],
)
def test_a_date_outside_an_entry_makes_no_job(text):
    assert jobs_in(text) == [READ]


@pytest.mark.parametrize(
    "text",
    [
        "Our office in London closed",
        "the branch in Oslo is closing",
        "I visited our office in Paris",
        "I have a client in Berlin",
        "I asked for 90k",
        "hoping for a salary of 90k",
        "I was offered 90k a year",
        "expected salary: 90k",
        "salary was 50k",
        "I earned 50k",
        "previous salary 50k",
        "salary is 90k if I stay",
        "зарплата была 50к",
        "my wife earns 90k",
        "My brother is a chef at Ritz",
        "My wife, a chef at Ritz, lives in Paris",
        "A friend of mine works at Ritz",
        "I applied for a job as a chef at Ritz",
        "Mon frère est cuisinier chez Ritz",
        "Мой брат работает поваром в Ritz",
        "我哥哥在华为当工程师",
    ],
)
def test_what_is_wished_over_or_of_another_is_in_no_job(text):
    assert job_rules.read_changes(text, case(**JOB)).values == {}
    assert job_rules.other_employer(text, case(**JOB)) is None
    assert job_rules.extract(text, case()).values == {}
    beside = job_rules.extract(f"Tester at Acme. {text}", case()).values
    assert beside == {"position": "Tester", "company": "Acme"}


@pytest.mark.parametrize("text", ["salary was 50k", "I asked for 90k", "the title was analyst"])
def test_the_card_of_an_update_quotes_what_is_not_so_now(begin, text):
    begin(upsert_context, "Tester at Acme, salary 60k")("yes")
    card = begin(update_context, text)()
    assert (card["data"], text in card["notice"]) == (card["before"], True)


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("My brother is a chef at Ritz and I am a tester at Acme", "company", "Acme"),
        ("My brother and I work at Acme", "company", "Acme"),
        ("I work with my sister at Acme", "company", "Acme"),
        ("Tester at Acme, I asked for 90k, salary is 80k", "salary_exact", 80000),
        ("Tester at Acme from 2016 to 2019, salary was 50k", "salary_exact", 50000),
        ("I was a tester at Acme and earned 50k", "salary_exact", 50000),
        ("Tester at Acme, salary was raised to 90k", "salary_exact", 90000),
        ("Tester at Acme. I moved to our office in Oslo", "city", "Oslo"),
        ("Assistant to the director", "position", "Assistant to the director"),
        ("Executive Assistant to the CEO at Acme", "position", "Executive Assistant to the CEO"),
        ("PA to the managing director at Acme", "position", "PA to the managing director"),
        ("promoted from assistant to director", "position", "director"),
        ("Driver for the CEO at Acme", "company", "Acme"),
        ("I work for the director at Acme", "position", None),
    ],
)
def test_the_writers_own_facts_are_told_from_those_around_them(text, field, value):
    assert job_rules.extract(text, case()).values.get(field) == value


@pytest.mark.parametrize(
    ("entry", "company"),
    [
        ("Analyst, Finance", None),
        ("Analyst, Human Resources", None),
        ("Analyst at Payments Team", None),
        ("Nurse, Intensive Care Unit", None),
        ("Analyst, Fresh Produce, Acme", None),
        ("Analyste, Service comptabilité", None),
        ("Аналитик, Отдел продаж", None),
        ("工程师，研发部", None),
        ("Analyst | Risk Management | Acme", "Acme"),
        ("Lecturer\nDepartment of Physics\nLeeds University", "Leeds University"),
        ("Analyst, Acme Marketing", "Acme Marketing"),
        ("Analyst | General Electric | Greater Boston Area", "General Electric"),
    ],
)
def test_a_department_is_no_employer(entry, company):
    assert [job[1] for job in jobs_in(f"Experience\n{entry}, 2012 – 2015\n")] == [company]


@pytest.mark.parametrize(
    "title",
    [
        "Black Friday",
        "plan the cyber monday banners",
        "buy Sunday roast",
        "write the Monday report",
        "watch Saturday Night Live",
        "watch Tomorrow Never Dies",
        "renew Monday.com",
        "préparer le vendredi saint",
        "купить телевизор в чёрную пятницу",
        "准备黑色星期五促销",
    ],
)
def test_a_day_in_a_name_is_no_due_date(title):
    assert read_todo(title, TODAY, is_row=True).values == {"title": title}
    dated = read_todo(f"{title} by Thursday", TODAY, is_row=True).values
    assert dated == {"title": title, "due_date": "2026-03-12"}


@pytest.mark.parametrize(
    "text", ["call Anna Friday", "call Anna Friday morning", "email Tom Friday about the rent"]
)
def test_a_weekday_needs_no_word_before_it(text):
    assert read_todo(text, TODAY, is_row=True).values["due_date"] == "2026-03-13"
