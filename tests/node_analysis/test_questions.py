"""What an item says of a plain question, and what becomes of each kind of answer."""

import importlib
import json
import linecache
import sys
from datetime import date
from decimal import Decimal
from typing import Any, TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from signoff import Desk, InvalidAnswer
from tests.node_analysis import nodes, nodes_tricky
from tests.node_analysis.asking import asking
from tests.node_analysis.nodes_base import DRAFT, Case, fork, line

CASES = {case.name: case for case in (*nodes.CASES, *nodes_tricky.CASES)}

PROJECT = """
from pathlib import Path
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

class State(TypedDict, total=False):
    paid: bool

def pay(state):
    answer = interrupt("Pay 40?")
    if {condition}:
        Path(__file__).with_name("paid").touch()
    return {{}}

graph = StateGraph(State).add_node(pay).add_edge(START, "pay").compile()
"""


def write_project(folder, condition):
    folder.mkdir(exist_ok=True)
    (folder / "pay.py").write_text(PROJECT.format(condition=condition))
    (folder / "langgraph.json").write_text(json.dumps({"graphs": {"pay": "pay.py:graph"}}))
    return folder / "langgraph.json"


def waiting_item(desk):
    return desk.wait(desk.submit("pay", {}).id).items[0]


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("truth_of_the_call", {"type": "boolean"}),
        ("equals_yes", {"type": "string", "enum": ["yes", "no"]}),
        ("stops_only_on_reject", {"type": "string", "enum": ["reject", "approve"]}),
        ("asks_for_a_count", {"type": "integer"}),
        ("true_or_feedback", {"anyOf": [{"type": "boolean"}, {"type": "string"}]}),
        (
            "approved_by_index",
            {
                "type": "object",
                "properties": {"approved": {"type": "boolean"}},
                "required": ["approved"],
            },
        ),
        (
            "keys_with_defaults",
            {
                "type": "object",
                "properties": {
                    "depth": {"type": "number", "default": 2},
                    "language": {"type": "string", "default": "en"},
                    "follow_links": {"type": "boolean", "default": False},
                },
            },
        ),
    ],
)
def test_the_item_has_the_schema_of_its_answer(name, schema, tmp_path):
    with asking(CASES[name], tmp_path) as question:
        assert question.item.answer_schema == schema
        assert question.item.actions == ["reply"]


@pytest.mark.parametrize(
    ("name", "answer", "ending"),
    [
        ("truth_of_the_call", "No", "To refuse, answer false."),
        ("action_defaults_to_approve", {"approved": False}, 'answer {"action": "reject"}.'),
        ("stops_only_on_reject", False, 'To refuse, answer "reject".'),
        ("only_pauses", "cancel", "It takes true. To refuse, end the thread."),
    ],
)
def test_a_refused_no_is_told_the_form_that_the_node_expects(name, answer, ending, tmp_path):
    with asking(CASES[name], tmp_path) as question:
        desk, item = question.desk, question.item
        with pytest.raises(InvalidAnswer) as refused:
            desk.decide(item.id, "reply", answer, by="lee")
        assert str(refused.value).endswith(ending)
        with pytest.raises(InvalidAnswer):
            desk.as_user("lee").preview(item.id, "reply", answer)
        assert [each.id for each in desk.waiting()] == [item.id]


@pytest.mark.parametrize("answer", ["maybe", 0, None, "", [], {"x": 1}], ids=repr)
def test_any_other_answer_passes_as_it_is(answer, tmp_path):
    with asking(CASES["truth_of_the_call"], tmp_path) as question:
        assert question.acts(answer) is bool(answer)


@pytest.mark.parametrize("answer", ["no", False, {"approved": False}], ids=repr)
def test_a_node_that_only_stores_its_answer_takes_a_no(answer, tmp_path):
    case = Case("", "", line(lambda state: {"answer": interrupt("Smoker?")}), None, None, None)
    with asking(case, tmp_path) as question:
        assert "what kind" in question.item.unread
        question.acts(answer)
        assert question.desk.thread(question.decision.thread_id).values["answer"] == answer
        assert question.decision.verdict == "answered"


@pytest.mark.parametrize(
    ("answer", "did"),
    [
        ({"action": "approve"}, "Approved"),
        ({"action": "reject", "reason": "Too long"}, "Declined"),
        ({"action": "edit", "text": "Hello"}, "Answered"),
    ],
)
def test_a_decision_is_called_what_the_node_makes_of_it(answer, did, tmp_path):
    with asking(CASES["three_actions"], tmp_path) as question:
        assert question.item.form["properties"]["text"]["default"] == DRAFT
        question.acts(answer)
        assert question.decision.did == did


def test_an_option_is_sent_in_the_form_that_the_node_reads(tmp_path):
    with asking(CASES["options_but_a_key"], tmp_path) as question:
        assert question.acts(..., "approve") and not question.failed
        assert question.acts("reject") is False and not question.failed
        assert question.decision.verdict == "cancelled"
        assert question.acts({"action": "approve"})


def test_an_option_that_the_node_would_take_for_a_yes_is_not_offered(tmp_path):
    with asking(CASES["offers_words_but_tests_truth"], tmp_path) as question:
        assert question.item.options == []
        assert question.acts(..., "cancel") is False
        assert question.acts(..., "approve")


def test_a_confirmation_has_only_the_options_that_its_code_tests_for(tmp_path):
    with asking(CASES["type_confirmation"], tmp_path) as question:
        assert question.item.actions == ["reply"]
        assert question.acts(..., "cancel") is None
    with asking(CASES["confirms_with_words"], tmp_path) as question:
        assert question.acts(..., "approve")


def test_a_corrected_record_keeps_its_exact_values(tmp_path):
    class Books(TypedDict):
        invoice: dict[str, Any]

    def correct(state):
        return {"invoice": interrupt({"invoice": state["invoice"]})}

    def load(state):
        return {"invoice": {"total": Decimal("19.90"), "due": date(2027, 1, 31), "payee": "Acme"}}

    graph = StateGraph(Books).add_sequence([load, correct]).add_edge(START, "load")
    with Desk.open(tmp_path / "signoff.db", {"pay": graph}) as desk:
        item = waiting_item(desk)
        start = item.form["properties"]["answer"]["default"]
        desk.decide(item.id, "reply", start | {"total": "20.10"}, by="lee")
        stored = desk.wait(item.thread_id).values["invoice"]
    assert stored == {"total": Decimal("20.10"), "due": date(2027, 1, 31), "payee": "Acme"}


@pytest.mark.parametrize(("amount", "acts"), [(1, False), (2, None)])
def test_a_no_is_refused_in_the_round_in_which_it_would_act(amount, acts, tmp_path):
    def review(state):
        return {"decision": interrupt("Send it?"), "amount": state["amount"] + 1}

    def route(state):
        return "skip" if state["decision"] == "reject" and state["amount"] < 3 else "act"

    case = Case("", "", fork(review, route), None, None, None, input={"amount": amount})
    with asking(case, tmp_path) as question:
        verdicts = [choice["verdict"] for choice in question.item.choices]
        assert ("cancelled" in verdicts) == (acts is False)
        assert question.acts("reject") is acts
        assert question.acts("approve")


def test_a_proposed_text_can_be_emptied(tmp_path):
    with asking(CASES["action_in_a_tool"], tmp_path) as question:
        assert question.pressed(question.item.choices[0], {"body": ""})["body"] == ""


def test_a_node_that_calls_itself_asks_in_one_place(tmp_path):
    def node(state):
        if state.get("feedback"):
            return {}
        state["feedback"] = interrupt("When were you born?").strip()
        return node(state)

    with asking(Case("", "", line(node), None, None, None), tmp_path) as question:
        assert question.item.answer_schema == {"type": "string"}


def test_a_global_in_the_payload_may_change(tmp_path, monkeypatch):
    with asking(CASES["a_global_in_the_payload"], tmp_path) as question:
        assert question.acts(True)
        monkeypatch.setattr(nodes_tricky, "ROUND", 2)
        assert question.item.data == {"round": 2}
        assert question.acts("no") is None


def test_only_the_button_whose_way_uses_a_change_sends_it(tmp_path):
    with asking(CASES["also_keeps_the_whole_answer"], tmp_path) as question:
        sent = {choice["label"]: choice["fields"] for choice in question.item.choices}
    assert sent == {"Approve": [], "Edit": ["text"], "Reject": []}


def test_each_of_a_nodes_questions_has_its_own_choices(tmp_path):
    with asking(CASES["first_of_two_questions"], tmp_path) as question:
        assert [choice["value"] for choice in question.item.choices] == [True, False]
    with asking(CASES["second_of_two_questions"], tmp_path) as question:
        assert [choice["value"] for choice in question.item.choices] == ["WIPE", "cancel"]


def test_two_questions_that_cannot_be_told_apart_get_no_choices(tmp_path):
    def node(state):
        if interrupt(state["request"]) and interrupt(state["draft"]) == "yes":
            return {"done": ["acted"]}
        return {}

    with asking(Case("", "", line(node), None, None, None), tmp_path) as question:
        assert question.item.choices == []
        assert question.item.unread.startswith("Several places")
        assert question.acts({"approved": False}) is False


def test_a_no_is_refused_if_each_of_them_would_go_on(tmp_path):
    def node(state):
        if interrupt(state["request"]) and interrupt(state["draft"]) != "reject":
            return {"done": ["acted"]}
        return {}

    with asking(Case("", "", line(node), None, None, None), tmp_path) as question:
        assert question.item.choices == []
        assert question.acts("no") is None


def test_reading_runs_none_of_the_graphs_code(tmp_path):
    ran = []

    class Policy:
        @property
        def word(self):
            ran.append("property")
            return "yes"

        def __eq__(self, other):
            ran.append("comparison")
            return False

        def __getattr__(self, name):
            ran.append(name)
            raise AttributeError(name)

        __hash__ = object.__hash__

    def tidy(text):
        ran.append("helper")
        return text.lower()

    policy, holder = Policy(), [Policy()]

    def node(state):
        answer = tidy(interrupt("Pay?"))
        if answer == policy.word and answer != holder[0] and policy.missing:
            ran.append("paid")

    case = Case("", "", line(node), None, None, None)
    with asking(case, tmp_path) as question:
        ran.clear()  # LangGraph looks through a node's closure for subgraphs.
        assert "yes" in [choice["value"] for choice in question.item.choices]
        with pytest.raises(InvalidAnswer):
            question.desk.as_user("lee").preview(question.item.id, "reply", False)
    assert ran == []


def test_source_that_was_edited_after_loading_is_not_believed(tmp_path, monkeypatch):
    write_project(tmp_path / "project", "answer")
    monkeypatch.syspath_prepend(tmp_path / "project")
    monkeypatch.delitem(sys.modules, "pay", raising=False)
    graph = importlib.import_module("pay").graph
    write_project(tmp_path / "project", "answer == 'yes'")
    linecache.clearcache()  # An older LangGraph has read the source, so it would still be known.
    with Desk.open(tmp_path / "signoff.db", {"pay": graph}) as desk:
        item = waiting_item(desk)
    assert (item.choices, "could not be found" in item.unread) == ([], True)


def test_a_no_is_not_sent_once_new_code_would_take_it_for_a_yes(tmp_path):
    db, old = tmp_path / "signoff.db", write_project(tmp_path / "old", "answer == 'yes'")
    with Desk.open(db, old) as desk:
        item = waiting_item(desk)
    with Desk.open(db, old, workers=0) as desk:
        desk.decide(item.id, "reply", "no", by="lee")
    with Desk.open(db, write_project(tmp_path / "new", "answer")) as desk:
        (again,) = desk.wait(item.thread_id).items
        assert desk.history(item.thread_id)[-1].kind == "stale"
    assert [choice["value"] for choice in again.choices] == [True, False]
    assert not (tmp_path / "new" / "paid").exists()


def test_new_code_gives_a_waiting_item_its_new_choices(tmp_path):
    db = tmp_path / "signoff.db"
    with Desk.open(db, write_project(tmp_path / "old", "answer == 'yes'")) as desk:
        item = waiting_item(desk)
    with Desk.open(db, write_project(tmp_path / "new", "answer")) as desk:
        desk.refresh()
        assert [(i.id, i.answer_schema) for i in desk.waiting()] == [(item.id, {"type": "boolean"})]


def test_the_command_refuses_it_too(tmp_path, signoff):
    project, db = write_project(tmp_path / "project", "answer"), tmp_path / "signoff.db"
    with Desk.open(db, project) as desk:
        item = waiting_item(desk)
    options = ["--db", str(db), "--by", "lee", "--graphs", str(project)]
    assert "· No false" in " ".join(signoff("show", item.id, *options[:2], *options[4:]).split())
    assert "answer false" in signoff("decide", item.id, "reply", "No", *options, status=1)
    assert not (tmp_path / "project" / "paid").exists()


def test_a_desk_without_the_code_goes_by_the_items_choices(tmp_path):
    db = tmp_path / "signoff.db"
    with Desk.open(db, write_project(tmp_path / "project", "answer")) as desk:
        item = waiting_item(desk)
    with Desk.open(db, workers=0) as desk:
        with pytest.raises(InvalidAnswer):
            desk.decide(item.id, "reply", "no", by="lee")
        assert desk.decide(item.id, "reply", False, by="lee").verdict == "cancelled"
