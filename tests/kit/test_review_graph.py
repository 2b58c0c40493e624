import json
from datetime import date
from decimal import Decimal
from typing import Literal
from uuid import UUID, uuid4

import pytest
from pydantic import BaseModel, Field, field_validator, model_validator

from signoff.kit import review_graph


class Expense(BaseModel):
    id: UUID = Field(default_factory=uuid4, json_schema_extra={"readOnly": True})
    vendor: str
    amount: Decimal = Field(gt=0, title="Total")
    kind: Literal["travel", "meals"] | None = None
    spent_on: date | None = None
    billable: bool = False
    tags: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def meals_are_modest(self):
        if self.kind == "meals" and self.amount > 500:
            raise ValueError("the total is too high for meals")
        return self


TEXT = "Vendor: Acme, total: $1,200.50\nspent on: 2026-03-11; tags: a, b"


@pytest.fixture
def saved():
    return []


@pytest.fixture
def graph(saved):
    return review_graph(Expense, saved.append)


@pytest.fixture
def run(start, graph):
    return start(graph, TEXT)


def test_a_model_and_a_save_function_are_enough(run, saved):
    card = run.card
    assert card["data"] == {
        "id": card["data"]["id"],
        "vendor": "Acme",
        "amount": 1200.5,
        "kind": None,
        "spent_on": "2026-03-11",
        "billable": False,
        "tags": ["a", "b"],
    }
    assert saved == []

    run.answer("yes")
    assert saved == [Expense(**card["data"])]
    assert (run.state["phase"], run.state["answer"]) == ("saved", "Saved Acme.")


def test_the_card_is_json_with_only_the_keys_that_apply(run):
    card = json.loads(json.dumps(run.card))
    assert card == run.card
    assert set(card) == {
        "signoff", "type", "title", "subject", "data", "options", "phase", "schema", "source",
        "spans", "producer", "digest",
    }  # fmt: skip
    assert (card["title"], card["subject"]) == ("Review expense", "Acme")
    assert card["schema"]["properties"]["amount"]["type"] == "number"
    [[first, last]] = card["spans"]["amount"]
    assert TEXT[first:last] == "$1,200.50"


@pytest.mark.parametrize("text", ["I paid Acme 40", "vendor: A\nvendor: B\ntotal: lots", ""])
def test_what_is_not_certain_stays_blank_and_is_asked(start, graph, text):
    assert start(graph, text).card["errors"] == {
        "vendor": "What is the vendor?",
        "amount": "What is the total?",
    }


@pytest.mark.parametrize(
    ("words", "changes"),
    [
        ("set vendor to Salt and Pepper", {"vendor": "Salt and Pepper"}),
        ('vendor is "Lee, and kind is X"', {"vendor": "Lee, and kind is X"}),
        ("Yes, but the total is 40 and kind is Meals.", {"amount": 40, "kind": "meals"}),
        ("clear spent on; billable: yes", {"spent_on": None, "billable": True}),
        ("add c to tags and remove A from tags", {"tags": ["b", "c"]}),
        ("change Acme to Initech, thanks", {"vendor": "Initech"}),
        ("vendor is Initech not Acme", {"vendor": "Initech"}),
    ],
)
def test_an_edit_in_words_changes_just_those_fields(run, saved, words, changes):
    before = run.card["data"]
    assert run.answer(words).card["data"] == before | changes
    assert "notice" not in run.card
    assert saved == []


@pytest.mark.parametrize("words", ["make it purple", "vendor is wrong", "total is lots", "id: 7"])
def test_an_edit_that_could_not_be_applied_says_so(run, words):
    before = run.card["data"]
    assert run.answer(words).card["data"] == before
    assert run.card["notice"].startswith(f"Could not apply “{words}”.")


def test_an_edit_applied_in_part_names_the_part_left_out(run):
    card = run.answer("total is 40 and colour is red").card
    assert card["data"]["amount"] == 40
    assert card["notice"] == "Could not apply “colour is red”. The rest was changed."
    assert "amount" not in card["spans"]


def test_bare_words_answer_the_only_question(start, graph):
    assert start(graph, "total: 4").answer("Corner Shop").card["data"]["vendor"] == "Corner Shop"


def test_approval_with_errors_is_shown_again(run, saved):
    run.decide("edit", {"amount": -1}).answer("yes")
    assert run.card["errors"] == {"amount": "Total should be greater than 0."}
    assert "cannot be approved" in run.card["notice"]
    assert saved == []


def test_a_fault_of_the_whole_record_shows_at_the_field_it_names(run):
    card = run.decide("approve", {"kind": "meals"}).card
    assert card["errors"] == {"amount": "the total is too high for meals."}


def test_approval_with_changes_saves_them(run, saved):
    run.decide("approve", {"amount": 19.99, "tags": None})
    assert [(one.amount, one.tags) for one in saved] == [(Decimal("19.99"), [])]


def test_changes_that_were_adjusted_are_shown_before_they_are_saved(start, saved):
    graph = review_graph(
        Expense, saved.append, normalise=lambda case: {"vendor": case.data["vendor"].title()}
    )
    run = start(graph, TEXT).decide("approve", {"vendor": "initech"})
    assert (run.card["data"]["vendor"], saved) == ("Initech", [])
    run.decide("approve")
    assert saved[0].vendor == "Initech"


@pytest.mark.parametrize(
    "value",
    [
        True, 7, ["yes"], {"approved": True}, {"action": ["approve"]}, {"action": "reply"},
        {"action": "approve", "value": "8 weeks"},
        {"action": "approve", "changes": {"amount": 1}},
        {"action": "approve", "value": {"colour": "red"}},
        {"action": "approve", "value": {"id": str(uuid4())}},
        {"action": "approve", "value": {"vendor": 5}},
        {"action": "approve", "value": {"tags": [{}]}},
        {"action": "approve", "value": {"amount": float("nan")}},
        {"action": "approve", "digest": "of other data"},
        {"action": "reply", "value": "yes", "digest": "of other data"},
    ],
)  # fmt: skip
def test_an_unusable_answer_is_asked_again_and_does_not_stick(run, saved, value):
    before = run.card["data"]
    assert run.answer(value).card["notice"]
    assert run.card["data"] == before
    run.decide("cancel", note="twice")
    assert (run.state["phase"], run.state["note"], saved) == ("cancelled", "twice", [])


def test_owner_and_day_outlast_a_resume_without_context(start):
    graph = review_graph(Expense, lambda expense, case: f"{case.owner} on {case.today}")
    run = start(graph, TEXT, owner="kim", today="2026-03-11").answer("yes")
    assert run.state["answer"] == "kim on 2026-03-11"


def test_a_second_message_on_a_thread_gets_its_own_review(run, saved):
    run.answer("yes")
    run.state = run.graph.invoke({"messages": [("user", "vendor: B; total: 2")]}, run.config)
    assert run.card["data"]["id"] != str(saved[0].id)
    assert (run.card["data"]["tags"], len(saved)) == ([], 1)


def test_a_model_that_keeps_changing_a_value_is_never_saved(start, saved):
    class Price(BaseModel):
        amount: int

        @field_validator("amount")
        @classmethod
        def doubled(cls, amount):
            return amount * 2

    with pytest.raises(ValueError, match="changes a value each time"):
        start(review_graph(Price, saved.append), "amount: 2").answer("yes")
    assert saved == []


def test_an_async_save_function_is_refused_rather_than_never_awaited():
    async def save(expense): ...

    with pytest.raises(TypeError, match="async"):
        review_graph(Expense, save)


def test_node_names_stay_as_waiting_threads_know_them(graph):
    nodes = ["extract", "validate", "show", "parse_decision", "edit", "persist", "cancel"]
    assert list(graph.builder.nodes) == nodes
