"""Taking back the graph that an admin gave to another program's threads."""

from dataclasses import dataclass

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from signoff import Conflict
from signoff.storage import graphs
from tests.engines.local.test_outside_threads import langgraph_rows, unnamed
from tests.support import flows
from tests.support.sides import both_databases

pytestmark = both_databases


@dataclass
class Shop:
    tenant: str = "none"


def twins(**options):
    """Graphs that fit the same threads, and tell by their answers which of them ran."""

    def build(name):
        def first(state):
            flows.asking("first")(state)
            return {"answers": [[name]]}

        builder = StateGraph(flows.line(first=first).state_schema, **options)
        builder.add_sequence([("first", first), ("second", flows.asking("second"))])
        return builder.add_edge(START, "first").compile()

    return {name: build(name) for name in ("right", "wrong", "worse")}


@pytest.fixture
def assigned(open_desk, outside):
    def assigned(*thread_ids, graphs=None, **options):
        graphs = graphs or twins()
        for thread_id in thread_ids:
            unnamed(outside, "right", thread_id, graphs["right"])
        desk = open_desk(graphs, **options)
        desk.refresh()
        user = desk.as_user("lee")
        assign(user, "wrong")
        return desk, user

    return assigned


def assign(user, graph):
    user.assign(user.unassigned()[0].key, graph)


def reversible(user):
    return sorted(thread.id for made in user.assignments() for thread in made.threads)


def test_a_thread_that_is_taken_back_runs_under_the_next_graph(assigned, db):
    desk, user = assigned("a", "b")
    before = langgraph_rows(db)
    assert {(made.graph, made.by) for made in user.assignments()} == {("wrong", "lee")}

    assert desk.as_user("ana").unassign("wrong", ["a"]) == 1

    assert [item.thread_id for item in desk.waiting()] == reversible(user) == ["b"]
    assert [thread.id for thread in user.unassigned()[0].threads] == ["a"]
    assert langgraph_rows(db) == before
    with pytest.raises(Conflict, match="taken back already"):
        user.unassign("wrong", ["a"])
    assign(user, "right")
    with pytest.raises(Conflict):  # From a page that is out of date.
        user.unassign("wrong", ["a"])
    assert [(event.text, event.is_signed) for event in desk.history("a")] == [
        ("Assigned to wrong by lee", True),
        ("Assignment to wrong taken back by ana", True),
        ("Assigned to right by lee", True),
    ]
    desk.decide(desk.thread("a").items[0].id, "reply", "go", by="lee")
    assert desk.wait("a").values["answers"] == [["right"]]


def test_a_card_of_an_earlier_graph_answers_nothing(assigned):
    desk, user = assigned("a")
    for old, new in [("wrong", "worse"), ("worse", "right")]:
        (card,) = desk.waiting()
        user.unassign(old, ["a"])
        assign(user, new)
        with pytest.raises(Conflict):
            desk.decide(card.id, "reply", "go", by="lee")
    assert desk.waiting()[0].graph == "right"


@pytest.mark.parametrize("workers", [0, 1])
def test_it_is_too_late_once_a_thread_is_decided_or_ended(assigned, workers):
    desk, user = assigned("decided", "ended", "undone", "untouched", workers=workers)
    desk.decide(desk.thread("decided").items[0].id, "reply", "go", by="lee")
    desk.end("ended", by="lee")
    delayed = desk.decide(desk.thread("undone").items[0].id, "reply", "go", by="lee", delay=600)
    if workers:
        assert desk.wait("decided").status == "waiting"
    assert reversible(user) == ["untouched"]
    desk.undo(delayed.id, by="lee")

    assert user.unassign("wrong", ["decided", "ended", "undone", "untouched"]) == 2

    assert sorted(thread.id for thread in user.threads(graph="wrong")) == ["decided", "ended"]
    assert user.count_unassigned() == 2


def test_a_context_that_was_supplied_for_the_wrong_graph_goes_with_it(assigned):
    desk, user = assigned("a", graphs=twins(context_schema=Shop))
    user.supply_context("a", {"tenant": "acme"})
    assert desk.waiting()[0].held is None
    user.unassign("wrong", ["a"])
    assign(user, "right")
    assert "context" in desk.waiting()[0].held


def test_a_graph_that_its_own_program_has_named_is_not_taken_back(assigned, outside):
    desk, user = assigned("a")
    graph, config = outside("right", "a", twins()["right"])
    graph.invoke(Command(resume="theirs"), config)
    desk.refresh()
    assert (desk.waiting()[0].graph, user.assignments()) == ("right", [])
    with pytest.raises(Conflict):
        user.unassign("right", ["a"])


def test_what_a_watcher_read_before_does_not_bring_the_graph_back(assigned):
    desk, user = assigned("a")
    watcher, changes = desk.core.watcher, desk.core.outside_changes
    old = watcher._change_in("a", changes.thread_configs(["a"])["a"], changes.heads(["a"])["a"])
    user.unassign("wrong", ["a"])
    graphs.forget_revisions(desk.core.database, "")
    changes.record([old])
    assert (desk.waiting(), user.count_unassigned()) == ([], 1)
