"""A check answers a plain question as its node takes it, and suggests the answers to declare."""

import tomllib

import pytest
from langgraph.types import interrupt
from pydantic import BaseModel

from tests.check import graphs


def paying():
    def confirm(state):
        if interrupt({"question": "Pay?", "amount": state["amount"]})["action"] != "reject":
            graphs.effects.append("pay")

    return graphs.line(confirm=confirm)


def paying_if_true():
    def confirm(state):
        if interrupt("Pay?"):
            graphs.effects.append("pay")

    return graphs.line(confirm=confirm)


@pytest.mark.parametrize(
    ("options", "paid"),
    [({"approve_all": True}, 1), ({"answers": [True]}, 1), ({"answers": [False]}, 0)],
)
def test_true_and_false_are_sent_in_the_nodes_own_form(check, options, paid):
    assert check(paying, **options).passes(strict=True)
    assert graphs.effects.count("pay") == paid


def test_approving_a_correction_sends_the_proposal(check):
    def correct(state):
        graphs.effects.append(interrupt({"question": "Correct it", "draft": "Hi"})["draft"].strip())

    assert check(lambda: graphs.line(correct=correct), approve_all=True).passes(strict=True)
    assert graphs.effects == ["Hi"]


def test_a_refusal_that_would_act_does_not_fit(check):
    report = check(paying_if_true, answers=["no"])
    assert ("To refuse, answer false" in report.misfit, graphs.effects) == (True, [])


@pytest.mark.parametrize(("answer", "paid"), [("approve", 1), ("cancel", 0)])
def test_the_suggested_answers_are_used_once_they_are_pasted(check, answer, paid):
    pasted = check(paying).questions
    answers = {"approve": {"action": "approve"}, "cancel": {"action": "reject"}}
    assert tomllib.loads(pasted) == {"graphs": {"g": {"questions": {"confirm": answers}}}}

    report = check(paying, toml=pasted, answers=[answer])

    assert (report.passes(strict=True), report.questions) == (True, None)
    assert graphs.effects.count("pay") == paid


def test_it_says_when_declared_answers_were_not_offered(check):
    toml = '[graphs.g.questions.confirm]\nproposal = "details"\napprove = true'
    assert "has no 'details'" in check(paying_if_true, toml=toml).questions


def test_nothing_is_suggested_that_the_questions_schema_refuses(check):
    class Verdict(BaseModel):
        approved: bool
        cost_centre: int

    def confirm(state):
        if interrupt("Pay?", response_schema=Verdict.model_json_schema())["approved"]:
            graphs.effects.append("pay")

    said = check(lambda: graphs.line(confirm=confirm)).questions
    assert (tomllib.loads(said), "do not fit the question" in said) == ({}, True)
