"""Back-tests, and what the rules in force have done."""

import json
from datetime import timedelta

import pytest
from scipy.stats import beta
from sqlalchemy import update
from typer.testing import CliRunner

from signoff import Conflict, InvalidInput, NotFound
from signoff.cli import app
from signoff.desk.user import rules as rules_desk
from signoff.domain.people import Person
from signoff.policy import error_bound, wording
from signoff.policy.rules import Rule
from signoff.storage import past_reviews
from signoff.storage.tables import decisions
from tests.support.ruled import rule, start
from tests.support.sides import both_databases

SMALL = "data.amount <= 50"


def settle(desk, thread, *answer, by="lee", **options):
    """Decides the thread's first item, and returns the decision."""
    decision = desk.decide(desk.wait(thread.id).items[0].id, *answer, by=by, **options)
    desk.wait(thread.id)
    return decision


def review(desk, amount, *answer, graph="kit", **options):
    return settle(desk, start(desk, graph, {"amount": amount}, **options), *answer or ["approve"])


def counts(test):
    return test.reviews, test.taken, test.errors


@pytest.mark.parametrize("trials", [1, 2, 7, 59, 212, 5000, 100_000])
def test_bound_agrees_with_scipy(trials):
    for errors in {0, 1, 2, trials // 100, trials // 2, trials - 1} & {*range(trials)}:
        expected = beta.ppf(0.95, errors + 1, trials - errors)
        assert error_bound.upper_bound(errors, trials) == pytest.approx(expected, rel=1e-8)
    assert error_bound.upper_bound(trials, trials) == 1


def test_bound_is_said_in_few_digits():
    said = [error_bound.percent(error_bound.upper_bound(0, n)) for n in (57, 59, 149, 212, 100_000)]
    assert said == ["5.1%", "5%", "2%", "1.4%", "0.003%"]
    assert [error_bound.trials_for(bound) for bound in (0.05, 0.02)] == [59, 149]


@both_databases
def test_review_counts_once_and_by_its_first_proposal(ruled, monkeypatch):
    monkeypatch.setattr(past_reviews, "BATCH", 2)
    desk = ruled(rule("two", "data.amount == 30", approvals=2))
    review(desk, 10), review(desk, 500)
    cancelled = review(desk, 20, "cancel")
    raised, lowered, shared, dropped = (start(desk, "kit", {"amount": n}) for n in (40, 900, 30, 5))
    settle(desk, raised, "edit", {"amount": 400})
    edited = settle(desk, raised, "approve")
    settle(desk, lowered, "edit", {"amount": 9}), settle(desk, lowered, "approve")
    settle(desk, shared, "approve"), settle(desk, shared, "approve", by="kim")
    unsettled = settle(desk, dropped, "edit", {"amount": 6})
    test = desk.as_user("ana").backtest_typed(SMALL)
    assert counts(test) == (7, 5, 3)
    assert [case.decision_id for case in test.cases] == [unsettled.id, edited.id, cancelled.id]
    assert test.verdict == "3 of 5; at most 92.4%"
    assert counts(desk.as_user("ana").backtest_typed(SMALL, "cancel")) == (7, 5, 4)
    matches = desk.as_user("ana").backtest("two")
    assert (*counts(matches), matches.bound) == (7, 1, 0, None)


def test_decisions_of_rules_and_undone_or_partial_ones_are_no_evidence(ruled):
    desk = ruled(
        rule("tiny", "data.amount < 5", auto="approve"),
        rule("two", "data.amount == 30", approvals=2),
    )
    start(desk, "kit", {"amount": 1})
    review(desk, 30)
    thread = start(desk, "kit", {"amount": 10})
    desk.undo(desk.decide(thread.items[0].id, "cancel", by="lee", delay=600).id, by="lee")
    assert counts(desk.as_user("ana").backtest_typed("true")) == (0, 0, 0)
    settle(desk, thread, "approve")
    assert counts(desk.as_user("ana").backtest_typed("true")) == (1, 1, 0)


def test_what_no_rule_may_approve_is_not_taken(ruled):
    desk = ruled()
    review(desk, 1, "reply", "yes", graph="plain")
    again = start(desk, "endless", {"amount": 2})
    settle(desk, again, "approve"), settle(desk, again, "cancel"), settle(desk, again, "approve")
    for second in (20, 200):
        calls = [["refund", {"amount": 10}], ["refund", {"amount": second}]]
        settle(desk, start(desk, "calls", calls), "approve")
    settle(desk, start(desk, "kit", {"total": 1}), "approve")
    test = desk.as_user("ana").backtest_typed(SMALL)
    assert counts(test) == (7, 3, 1)
    assert test.left == {
        "It has no declared way to approve.": 1,
        "A person has had a say in this turn.": 1,
        "Not every one of its calls matches.": 1,
    }
    assert test.faults == {"There is no 'amount'.": 1}


def test_each_turn_has_its_own_submitter_and_a_fresh_start(ruled):
    desk = ruled()
    thread_id = review(desk, 1, "cancel", graph="inbox", by="kim").thread_id
    desk.send(thread_id, {"data": {"amount": 2}}, by="max")
    settle(desk, desk.wait(thread_id), "approve")
    tests = [desk.as_user("ana").backtest_typed(f'submitter == "{n}"') for n in ("kim", "max")]
    assert [*map(counts, tests)] == [(2, 1, 1), (2, 1, 0)]


def test_deadline_takes_only_what_waited_that_long(ruled):
    desk = ruled(rule("late", after="4h", auto="cancel"))
    _, slow = review(desk, 1), review(desk, 2)
    with desk.core.database.write() as connection:
        later = update(decisions).filter_by(id=slow.id).values(at=slow.at + timedelta(hours=5))
        connection.execute(later)
    test = desk.as_user("ana").backtest("late")
    assert (counts(test), test.cases[0].decision_id) == ((2, 1, 1), slow.id)


@pytest.mark.parametrize(
    ("when", "said"),
    [
        (" ", "is empty"),
        ("data.amount <", "cannot be parsed"),
        ("dta.amount < 5", "did you mean data?"),
        ("true || " * 200 + "true", "the limit is 1,000"),
        ("\ud800", "not valid Unicode"),
    ],
    ids=["blank", "unfinished", "misspelt", "long", "surrogate"],
)
def test_typed_condition_that_is_not_valid_is_refused(ruled, when, said):
    with pytest.raises(InvalidInput, match=said):
        ruled(workers=0).as_user("ana").backtest_typed(when)


def test_typed_condition_is_stopped_when_its_time_is_up(ruled, monkeypatch):
    review(desk := ruled(), 1)
    monkeypatch.setattr(rules_desk, "TYPED_SECONDS", -1)
    with pytest.raises(InvalidInput, match="takes too long"):
        desk.as_user("ana").backtest_typed("true")


def test_report_has_decisions_limits_faults_and_shadow(ruled):
    desk = ruled(
        rule("small", SMALL, auto="approve", daily_limit=9, daily_sum={"amount": 100}),
        rule("watched", "data.amount > 50", auto="approve", shadow=True),
        rule("unused", 'graph == "other"', priority=90),
    )
    threads = [start(desk, "kit", data) for data in ({"amount": 10}, {"amount": 0.5}, {"x": 1})]
    review(desk, 60), start(desk, "kit", {"amount": 80})
    cancelled = review(desk, 70, "cancel")
    small, watched, unused = desk.as_user("ana").rules()
    assert (small.matched, small.decided, small.faults, small.marks) == (2, 2, 1, [])
    assert [case.thread_id for case in small.newest] == [threads[1].id, threads[0].id]
    assert small.limits == [(None, 2, 9), ("amount", 10.5, 100)]
    assert (watched.matched, counts(watched.shadow), watched.marks) == (3, (2, 2, 1), ["In shadow"])
    assert watched.shadow.cases[0].decision_id == cancelled.id
    assert unused.marks == ["Never matched"]


@both_databases
def test_spot_checks_are_counted_and_a_suspended_rule_can_be_resumed(ruled):
    desk = ruled(rule("small", SMALL, auto="approve", spot_check=1))
    review(desk, 1), start(desk, "kit", {"amount": 2})
    cancelled, admin = review(desk, 3, "cancel"), desk.as_user("ana")
    (report,) = admin.rules()
    assert (report.spot_checks, report.marks) == ((1, 1, 1), ["Suspended"])
    assert (report.suspended_by.decision_id, report.suspended_by.what) == (
        cancelled.id,
        "Cancelled by lee",
    )
    admin.resume_rule("small")
    assert (admin.rules()[0].marks, admin.rules()[0].suspended_by) == ([], None)
    with pytest.raises(Conflict, match="not suspended"):
        admin.resume_rule("small")
    with pytest.raises(NotFound, match="did you mean small"):
        admin.backtest("smal")


@both_databases
def test_outsider_learns_nothing_of_a_queues_reviews(ruled):
    desk = ruled(
        rule("routed", queue="finance"),
        rule("small", SMALL, auto="approve", daily_limit=9),
        rule("checked", "data.amount == 60", auto="approve", spot_check=1),
        rule("watched", auto="approve", shadow=True),
        queues={"finance": {"members": ["kim@example.com"]}},
    )
    start(desk, "kit", {"amount": 1}), review(desk, 60, "cancel")

    def seen(name):
        user = desk.as_user(Person(name, role="viewer"))
        routed, small, checked, watched = user.rules()
        figures = [routed.matched, small.decided, small.newest, small.limits[0].used]
        figures += [checked.spot_checks.differed, checked.suspended_by, watched.shadow.reviews]
        figures += [user.backtest("small").reviews, user.backtest_typed("true").cases]
        return {*map(bool, [*figures, user.suggested_rules().reviews])}

    assert (seen("kim@example.com"), seen("max@example.com")) == ({True}, {False})


@pytest.mark.parametrize(
    ("when", "said"),
    [
        (
            'tool == "a && b" && data.unit_price <= 1500.50',
            "the tool is “a && b” and its unit price is at most 1,500.50",
        ),
        (
            "data.kind in ['a', 'b'] || !supported",
            "its kind is one of “a”, “b” or not every value was found in the source",
        ),
        ('before["a b"].c != true', "its earlier “a b.c” is not true"),
        ('owner.endsWith("@x.org")', "the owner ends with “@x.org”"),
        ("data.a > 1 && data.b > 1 || data.c", None),
        ("data.total != null && data.total > 5", "its total is given and its total is over 5"),
        ("data.a > 1 + 2", None),
        ("!data.a == true", None),
        ("!(data.a > 1)", None),
        ('data.a == "x\\n"', None),
        ("data.a > 1e3", None),
    ],
)
def test_condition_is_put_in_words_only_where_that_is_true(when, said):
    assert wording.condition(when) == said


def test_rule_is_put_in_words():
    large = Rule(name="a", when="size(data) > 1", queue="q", approvals=2, one_from=["group:c"])
    assert wording.sentence(large) == (
        "Sends an item to the queue “q” and has it approved by 2 different people "
        "(one from group:c) when its condition holds."
    )
    late = Rule(name="b", when="true", after="4h", auto="cancel")
    assert wording.sentence(late) == "Cancels an item when it has waited 4 hours."


def test_command_lists_tests_suggests_and_resumes(ruled, db, monkeypatch):
    def run(*words):
        done = CliRunner().invoke(app, ["rules", *words, "--db", str(db)], catch_exceptions=False)
        assert done.exit_code == 0
        return done

    desk = ruled(rule("small", SMALL, auto="approve", spot_check=1, daily_sum={"amount": 90}))
    review(desk, 1)
    cancelled = review(desk, 2, "cancel")
    assert "small [suspended]\n  Approves an item when its amount is at most 50." in run().stdout
    (listed,) = json.loads(run("--json").stdout)
    assert listed["suspended_by"]["decision_id"] == cancelled.id
    assert "Decided otherwise: 1 of 2; at most 97.5%" in run("test", "small").stdout
    assert "At least 116 more reviews" in run("suggest").stdout
    assert json.loads(run("suggest", "--json").stdout)["needed"] == 116
    monkeypatch.setattr(rules_desk, "LONG_HISTORY", 2)
    monkeypatch.setattr(past_reviews, "BATCH", 1)
    done = run("test", "--when", "data.amount == 2", "--auto", "cancel", "--json")
    assert [json.loads(done.stdout)[key] for key in ("reviews", "taken", "errors")] == [2, 1, 0]
    assert done.stderr.splitlines() == [f"Tested against {n} of 2 decisions." for n in (1, 2)]
    run("resume", "small")
    assert not desk.as_user("ana").rules()[0].is_suspended
    with pytest.raises(InvalidInput, match="either the name"):
        run("test")
