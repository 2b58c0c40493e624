from decimal import Decimal
from typing import Any, TypedDict
from uuid import UUID, uuid4

import pytest
from langgraph.graph import StateGraph
from pydantic import BaseModel, Field

from signoff.kit import review


class Refund(BaseModel):
    customer: str
    amount: Decimal = Field(le=100)


class State(TypedDict, total=False):
    verdict: Any


REFUND = {"customer": "Kim", "amount": 40}
JSON_SCHEMA = {
    "type": "object",
    "properties": {"customer": {"type": "string"}, "amount": {"type": "number", "maximum": 100}},
    "required": ["customer"],
}


@pytest.fixture
def ask(start):
    def ask(call):
        def node(state):
            verdict = call()
            return {"verdict": [bool(verdict), verdict.data, verdict.note]}

        return start(StateGraph(State).add_node(node).set_entry_point("node"), {})

    return ask


def test_approval_returns_what_was_shown(ask):
    run = ask(lambda: review(Refund(**REFUND), title="Refund", before={"amount": Decimal(5)}))
    assert (run.card["title"], run.card["data"]) == ("Refund", REFUND)
    assert run.card["before"] == {"amount": 5}
    assert run.answer("yes").state["verdict"] == [True, REFUND, None]


def test_a_cancelled_verdict_is_false_and_has_the_reason(ask):
    run = ask(lambda: review(REFUND)).decide("cancel", note="Paid already")
    assert run.state["verdict"] == [False, REFUND, "Paid already"]


def test_it_asks_again_until_approved_or_cancelled(ask):
    run = ask(lambda: review(REFUND))
    assert "not clear" in run.answer("maybe").card["notice"]
    assert "no field" in run.decide("edit", {"colour": "red"}).card["notice"]
    assert "Could not apply" in run.answer("amount is lots").card["notice"]
    assert run.answer("amount is 45").card["data"]["amount"] == 45
    run.decide("approve", {"customer": "Lee"})
    assert run.state["verdict"] == [True, {"customer": "Lee", "amount": 45}, None]


@pytest.mark.parametrize("schema", [Refund, JSON_SCHEMA])
def test_an_invalid_change_is_an_error_on_the_card(ask, schema):
    run = ask(lambda: review(REFUND, schema=schema))
    run.decide("approve", {"amount": 4000, "customer": ""})
    assert run.card["errors"]["customer"] == "What is the customer?"
    assert "100" in run.answer("yes").card["errors"]["amount"]
    run.decide("approve", {"amount": 50, "customer": "Lee"})
    assert run.state["verdict"] == [True, {"customer": "Lee", "amount": 50}, None]


def test_data_that_was_recomputed_on_resume_is_not_approved(ask):
    live = dict(REFUND)
    run = ask(lambda: review(live))
    live["amount"] = 4000

    with pytest.raises(RuntimeError, match="changed after it was shown"):
        run.decide("approve", {"customer": "Lee"})


def test_a_default_that_could_never_be_approved_is_refused_before_the_pause(ask):
    class Ticket(BaseModel):
        id: UUID = Field(default_factory=uuid4)

    with pytest.raises(ValueError, match="a value for id"):
        ask(lambda: review({}, schema=Ticket))
