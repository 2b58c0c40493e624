"""Rules that are suggested from people's reviews."""

import random
import tomllib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from signoff import Desk
from signoff.config import signoff_toml
from signoff.desk.suggested_rules import suggest
from signoff.domain.items import Item
from signoff.policy import backtest
from signoff.policy.assessment import Past
from signoff.policy.backtest import PastReview
from tests.support.ruled import GRAPHS, rule, start

START = datetime(2026, 1, 1, tzinfo=UTC)
ITEM = Item(
    **dict.fromkeys(["id", "thread_id", "interrupt_id", "checkpoint_id"], "x"),
    **{"format": "signoff", "title": "Refund", "graph": "shop", "node": "ask", "owner": None},
    actions=["approve", "cancel"],
    since=START,
)
SCOPE = 'graph == "shop" && node == "ask"'


def history(data_of, is_approved, count=400, item=ITEM):
    draw, reviews = random.Random(1), []
    for number in range(count):
        data, at = data_of(draw, number), START + timedelta(hours=number)
        result = "approved unchanged" if is_approved(data, number) else "cancelled"
        past = Past(submitter=None, waits_since=at)
        reviews.append(PastReview(replace(item, data=data), past, at, result, str(number), "lee"))
    return reviews


def refund(draw, _):
    return {"amount": round(draw.uniform(1, 100), 2), "tier": draw.choice(["gold"] * 4 + ["new"])}


def is_small(data, _):
    return data["amount"] <= 50


def suggested(reviews, **config):
    """Each one's lines must load, and take what was counted."""
    found = suggest(reviews, signoff_toml.read(config)).found
    lines = tomllib.loads("\n\n".join(each.toml for each in found)).get("rules", [])
    loaded = signoff_toml.read(config | {"rules": [*lines, *config.get("rules", [])]})
    for each, own in zip(found, loaded.rules, strict=False):
        test = backtest.run(own, (r for r in reviews if r.answered_at >= each.since))
        assert (test.verdict, test.faults) == (each.test.verdict, {})
        assert test.bound <= 0.05
    return {each.test.rule.auto: each.test.rule.when for each in found}


def test_threshold_is_found_for_approving_and_for_cancelling():
    assert suggested(history(refund, is_small)) == {
        "approve": f"{SCOPE} && data.amount <= 50",
        "cancel": f"{SCOPE} && data.amount >= 50",
    }


def test_two_clauses_are_found_where_one_will_not_do():
    reviews = history(refund, lambda data, _: data["amount"] <= 75 and data["tier"] == "gold")
    assert suggested(reviews) == {"approve": f'{SCOPE} && data.amount <= 75 && data.tier == "gold"'}


def test_amount_is_capped_near_what_people_have_seen():
    reviews = history(refund, lambda *_: True)
    assert suggested(reviews) == {"approve": f"{SCOPE} && data.amount <= 100"}


def test_nothing_is_suggested_that_the_later_half_does_not_bear_out():
    reviews = history(refund, lambda data, n: data["amount"] <= 50 if n < 200 else n % 5 > 0)
    assert suggested(reviews) == {}


def test_the_later_half_has_no_say_in_what_is_found():
    reviews = history(refund, lambda data, n: data["amount"] <= (50 if n < 200 else 90))
    assert suggested(reviews) == {"approve": f"{SCOPE} && data.amount <= 50"}


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("customer_id", 1, 2),
        ("customerId", "a", "b"),
        ("slip", 48_001, 91_000),
        ("note", "fine", "odd"),
        ("why", "it came late and was broken too", "the customer has changed their mind"),
        ("day", "2026-01-01", "2026-01-02"),
        ("password", "swordfish", "hunter"),
        ("load", 1, 2),
    ],
)
def test_no_rule_rests_on_an_id_free_text_a_secret_or_a_volatile_field(name, good, bad):
    reviews = history(lambda _, n: {name: [good, bad][n % 2]}, lambda _, n: n % 2 == 0, 240)
    assert suggested(reviews, graphs={"shop": {"volatile": ["load"]}}) == {}


@pytest.mark.parametrize(
    "odd",
    ["in", "a b", "a.b", "it's", 'say "x"', "back\\slash", "a\nb", "größe 😀", "\x7f\u202e", "'''"],
)
def test_lines_load_whatever_names_and_values_hold(odd):
    item = replace(ITEM, graph=odd, node=odd)
    reviews = history(lambda _, n: {odd: [odd, "no"][n % 2]}, lambda _, n: n % 2 == 0, 240, item)
    assert set(suggested(reviews)) == {"approve", "cancel"}


@pytest.mark.parametrize(
    "in_force",
    [
        rule("approve shop", "data.amount <= 45", auto="approve"),
        rule("approve shop", "data.amount <= 50", auto="approve", shadow=True),
        rule("two", "data.amount <= 50", approvals=2),
    ],
)
def test_nothing_is_suggested_that_a_rule_in_force_covers(in_force):
    assert set(suggested(history(refund, is_small), rules=[in_force])) == {"cancel"}


def test_too_little_history_says_how_much_more_is_needed():
    few, enough = (history(lambda *_: {}, lambda *_: True, count) for count in (100, 118))
    found = suggest(few, signoff_toml.read({}))
    assert (found.found, found.needed) == ([], 18)
    assert "At least 18 more reviews" in found.why_none and "149 for 2%" in found.why_none
    assert suggested(enough) == {"approve": SCOPE}


def test_suggestion_from_real_reviews_approves_once_it_is_in_force(tmp_path):
    with Desk.open(tmp_path / "signoff.db", GRAPHS) as desk:
        for number in range(118):
            thread = start(desk, "inbox", {"amount": 1 + number % 20})
            desk.wait(desk.decide(thread.items[0].id, "approve", by="lee").thread_id)
        (found,) = desk.as_user("ana").suggested_rules().found
    assert found.test.verdict == "0 of 59; at most 5%"
    (file := tmp_path / "signoff.toml").write_text(f"{found.toml}\nspot_check = 0")
    with Desk.open(tmp_path / "signoff.db", GRAPHS, config=file) as desk:
        statuses = [start(desk, "inbox", {"amount": amount}).status for amount in (20, 21)]
        assert statuses == ["done", "waiting"]
        assert desk.as_user("ana").suggested_rules().found == []
