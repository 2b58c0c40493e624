import pytest

from signoff import InvalidAnswer, formats

PAYMENT = {"question": "Pay?", "data": {"to": "Acme", "amount": 40, "tags": ["a"], "memo": None}}
CHOICE = PAYMENT | {"options": ["Approve", "edit", "cancel", "escalate"]}


@pytest.mark.parametrize(
    ("payload", "format", "actions"),
    [
        (
            {"signoff": 1, "options": ["approve", "cancel"]},
            "signoff",
            ["approve", "cancel", "reply"],
        ),
        (CHOICE, "choice", ["approve", "edit", "cancel", "reply"]),
        ({"type": "confirmation"}, "choice", ["reply"]),
        ({"options": ["red", "blue"]}, "choice", ["reply"]),
        ({"options": [{"id": 1}]}, "plain", ["reply"]),
        ({"signoff": 2, "data": {}}, "plain", ["reply"]),
        ("What is your name?", "plain", ["reply"]),
        (None, "plain", ["reply"]),
    ],
)
def test_a_format_is_told_by_its_shape(payload, format, actions):
    question = formats.read(payload)
    assert (question.format, question.actions) == (format, actions)


def test_a_choice_shows_all_that_the_graph_sent():
    question = formats.read(CHOICE | {"risk": "high"})
    assert (question.title, question.options) == ("Pay?", ["escalate"])
    assert (question.data, question.description) == (PAYMENT["data"], "Pay?\n\nrisk: high")


@pytest.mark.parametrize(
    ("action", "value", "sent"),
    [
        ("approve", ..., "Approve"),
        ("cancel", ..., "cancel"),
        ("reply", "escalate", "escalate"),
        ("edit", {"amount": 45.5, "to": None}, "edit: change amount to 45.5; clear to"),
        ("approve", {"memo": "Zoë"}, 'edit: change memo to "Zoë"'),
    ],
)
def test_a_choice_is_answered_with_a_string(action, value, sent):
    assert formats.answer(formats.read(CHOICE), action, value, None) == sent


@pytest.mark.parametrize("marker", [{}, {"signoff": 1}])
def test_changes_that_the_graph_cannot_take_are_refused_not_dropped(marker):
    question = formats.read(PAYMENT | marker | {"options": ["approve", "cancel"]})
    with pytest.raises(InvalidAnswer, match="cannot be changed"):
        formats.answer(question, "approve", {"amount": 45}, None)


def test_without_a_schema_a_field_keeps_its_type_and_each_fault_is_named():
    with pytest.raises(InvalidAnswer) as refused:
        formats.answer(formats.read(CHOICE), "edit", {"amount": "45", "tags": "a", "memo": 1}, None)
    assert refused.value.fields == {
        "amount": "Amount (amount) must be a number.",
        "tags": "Tags (tags) must be a list.",
    }


def test_types_are_checked_through_references_and_ranges_are_left_to_the_graph():
    schema = {
        "$defs": {"Score": {"type": "integer", "maximum": 5}},
        "properties": {
            "scores": {
                "anyOf": [{"type": "array", "items": {"$ref": "#/$defs/Score"}}, {"type": "null"}]
            }
        },
    }
    question = formats.read({"signoff": 1, "data": {"scores": None}, "schema": schema})
    assert formats.answer(question, "edit", {"scores": [9]}, None)["value"] == {"scores": [9]}
    with pytest.raises(InvalidAnswer, match="a whole number at 1"):
        formats.answer(question, "edit", {"scores": [1, "two"]}, None)
