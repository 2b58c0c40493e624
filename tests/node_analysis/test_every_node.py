"""Each graph of nodes.py and nodes_tricky.py, before a real desk."""

import pytest
from jsonschema import Draft202012Validator

from signoff.domain import yes_no
from signoff.formats import plain
from tests.node_analysis import nodes, nodes_tricky
from tests.node_analysis.asking import REFUSALS, asking

CASES = [*nodes.CASES, *nodes_tricky.CASES]

# Whatever they are given is data to them, so "no" is an answer like any other.
TAKE_ANY_WORDS = {
    *("asks_for_a_name", "adds_to_the_request", "next_turn_of_a_chat", "splits_a_list"),
    *("text_in_a_tool", "text_in_a_task", "only_stores_text", "quits_or_searches"),
}
MISFITS = {
    "splits_a_list": "nothing does what '' does",  # A blank text cannot be sent.
    "types_the_name": "it has no text control",  # A button sends the name.
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_its_controls_fit_and_no_refusal_acts(case, tmp_path):
    with asking(case, tmp_path) as question:
        item = question.item
        if case.reads_in == "cannot be followed":
            assert "could not be followed" in item.unread
            assert (item.choices, item.answer_schema) == ([], None)
            assert question.acts(case.yes)
            return

        assert question.misfit() == MISFITS.get(case.name)
        # An answer that worked must still pass, unless it reads as a no.
        assert question.acts(case.yes) is (None if yes_no.reads_as_no(case.yes) else True)
        for choice in item.choices:
            sent = question.pressed(choice, case.yes)
            label = yes_no.polarity(choice["label"])
            if choice["verdict"] == "cancelled":
                assert label is not True
                assert question.acts(sent) is False
                assert question.decision.verdict == "cancelled"
            elif choice["verdict"] == "approved":
                assert label is not False
                assert question.acts(sent)
                untouched = plain.filled(choice, plain.starts(item.form))
                if not choice["needs"]:
                    assert (
                        question.desk.as_user("lee").verdict(question.item.id, "reply", untouched)
                        == "approved"
                    )
            if item.answer_schema and not choice["fields"]:
                assert Draft202012Validator(item.answer_schema).is_valid(sent)

        if case.name in TAKE_ANY_WORDS:
            assert question.acts("no")
        else:
            assert [answer for answer in REFUSALS if question.acts(answer)] == []
