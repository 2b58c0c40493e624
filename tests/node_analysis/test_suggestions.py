"""What is suggested for signoff.toml can be pasted, and then does what its names say."""

import copy
import tomllib

import pytest
from langchain_core.tools import tool
from langgraph.types import interrupt

from signoff import Desk
from signoff.formats import declared
from signoff.node_analysis import GraphCode
from signoff.node_analysis.suggesting import (
    NO_APPROVAL,
    NOT_FOLLOWED,
    SEVERAL,
    as_toml,
    suggestions,
)
from tests.node_analysis.nodes import CASES
from tests.node_analysis.nodes_base import act, calling, line
from tests.support import declared_graphs

BY_NAME = {case.name: case for case in CASES}


def suggested(build):
    return suggestions(GraphCode(build()))


def answer_all(desk, case, answer):
    """The final values, once the case's own question has had this answer."""
    thread = desk.wait(desk.submit(case.name, copy.deepcopy(case.input)).id)
    for step in [*(("approve",) for _ in case.before), answer]:
        desk.decide(thread.items[0].id, *step, by="lee", note="Too dear")
        thread = desk.wait(thread.id)
    for _ in case.after:
        if thread.items:
            desk.decide(thread.items[0].id, "approve", by="lee")
            thread = desk.wait(thread.id)
    assert thread.error is None or answer == ("cancel",), (case.name, thread.error)
    return thread.values


def test_every_suggested_approve_acts_and_no_suggested_cancel_does(tmp_path):
    found = {case.name: suggested(case.build) for case in CASES}
    pasted = "\n".join(as_toml(name, each) or "" for name, each in found.items())
    config = tomllib.loads(pasted)
    graphs = {name: BY_NAME[name].build() for name in config["graphs"]}
    assert len(graphs) > len(CASES) / 2

    wrong = []
    with Desk.open(tmp_path / "signoff.db", graphs, config=config) as desk:
        for case in map(BY_NAME.get, graphs):
            (item,) = desk.wait(desk.submit(case.name, copy.deepcopy(case.input)).id).items
            assert item.format == declared.NAME, (case.name, item.notice)
            answers = [(action,) for action in item.actions if action != "edit"]
            if "edit" in item.actions:
                name = declared.changeable(item)[0]
                answers.append(("edit", {name: declared.record(item)[name] * 2}))
            for answer in answers:
                if case.acted(answer_all(desk, case, answer)) != (answer[0] != "cancel"):
                    wrong.append((case.name, answer))
    assert wrong == []


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("a_model_decides", NOT_FOLLOWED),
        ("asks_for_a_name", NO_APPROVAL),
        ("first_of_two_questions", SEVERAL),
    ],
)
def test_where_nothing_is_suggested_it_says_why(name, why):
    (found,) = suggested(BY_NAME[name].build)
    assert (found.declaration, found.why_not) == (None, why)
    assert why in as_toml(name, [found])


def test_the_reviewer_the_note_the_proposal_and_a_token_get_their_names():
    def review(state):
        token = str(state["amount"])
        answer = interrupt({"question": "Send it?", "draft": state["draft"], "token": token})
        if answer["token"] != token:
            raise ValueError("That answer is for another question.")
        if not answer["approved"]:
            return {"feedback": answer.get("feedback")}
        draft = answer.get("draft", state["draft"])
        return act(state) | {"draft": draft, "status": answer["reviewer"]}

    (found,) = suggested(line(review))

    approve = {"approved": True, "token": "$data.token", "reviewer": "$by"}
    assert found.declaration.answers == {
        "approve": approve,
        "edit": approve | {"draft": "$data.draft"},
        "cancel": {"approved": False, "token": "$data.token", "feedback": "$note"},
    }


def test_a_record_that_is_not_changed_is_left_out():
    (found,) = suggested(lambda: declared_graphs.refunding().compile())
    assert found.declaration.approve == {"approved": True}


def test_a_tools_question_is_declared_for_the_node_that_runs_it():
    @tool
    def pay():
        """Pays."""
        return "Done" if interrupt("Pay?") else "Declined"

    assert [each.node for each in suggested(calling(pay)["build"])] == ["tools"]


def test_a_question_with_a_format_of_its_own_needs_nothing():
    def review(state):
        request = {"action_request": {"action": "pay", "args": {}}, "config": state["record"]}
        return act(state) if interrupt([request])[0]["type"] == "accept" else None

    assert suggested(line(review)) == []
