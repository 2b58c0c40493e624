import sys
from typing import Annotated

import pytest
from langgraph.types import Command, interrupt
from pydantic import AfterValidator, BaseModel
from sqlalchemy import update

from signoff import Conflict
from signoff.storage.tables import jobs
from tests.support import flows
from tests.support.sides import everywhere
from tests.support.versions import needs_error_handlers, needs_response_schema


def reply(desk, thread, value, title=None):
    item = next(item for item in thread.items if title in (None, item.title))
    desk.decide(item.id, "reply", value, by="lee")
    return desk.wait(thread.id)


@pytest.mark.parametrize("graph", ["chain", "twice", "nested", "hidden", "asynchronous"])
@everywhere
def test_a_node_that_raises_after_its_answer_fails_and_the_new_answer_counts(
    desk, start, world, graph
):
    world.break_("first")
    failed = reply(desk, start(desk, graph), "old")
    assert (failed.status, failed.error) == ("failed", "RuntimeError: first is down")
    assert failed.items == desk.waiting() == []

    world.mend("first")
    desk.reopen(failed.id, by="kim")
    reply(desk, desk.wait(failed.id), "new")

    assert world.effects("first") == [("first", "old"), ("first", "new")]
    assert len(world.effects("draft")) <= 1


@everywhere
def test_ask_again_in_a_subgraph_keeps_its_earlier_answers(desk, start, world):
    thread = reply(desk, start(desk, "nested"), "one")
    world.break_("second")
    reply(desk, thread, "old")
    world.mend("second")
    assert desk.as_user("kim").remedies(thread.id).reopen_runs == ["two"]

    desk.reopen(thread.id, by="kim")
    done = reply(desk, desk.wait(thread.id), "new", "second")

    assert done.values["answers"] == [["first", "one"], ["second", "new"]]
    assert world.effects("first") == [("first", "one")]


@everywhere
def test_retry_between_two_questions_does_not_answer_the_second(desk, start, world):
    world.break_("first")
    thread = reply(desk, start(desk, "twice"), "one")
    world.mend("first")

    desk.retry(thread.id, by="kim")

    thread = desk.wait(thread.id)
    assert (thread.status, [item.title for item in thread.items]) == ("waiting", ["second"])
    assert reply(desk, thread, "two").values["answers"] == [["first", "one"], ["second", "two"]]


@everywhere
def test_a_later_nodes_failure_is_retried_only_by_a_person(open_desk, start, world):
    world.break_("send")
    with open_desk() as desk:
        thread = reply(desk, start(desk, "chain"), "yes")
    world.mend("send")
    desk = open_desk()
    assert desk.wait(thread.id).status == "failed"
    position = desk.as_user("kim").remedies(thread.id)
    assert (position.retry_runs, position.reopen_runs) == (["send"], None)
    with pytest.raises(Conflict, match="did not fail at its question"):
        desk.reopen(thread.id, by="kim")

    desk.retry(thread.id, by="kim")

    assert (desk.wait(thread.id).status, desk.thread(thread.id).error) == ("done", None)
    assert [effect[0] for effect in world.effects()] == ["draft", "first", "send", "send", "log"]
    assert [(event.kind, event.by) for event in desk.history(thread.id)[2:]] == [
        ("decided", "lee"),
        ("failed", "lee"),
        ("retried", "kim"),
        ("finished", "kim"),
    ]


@everywhere
def test_a_failed_start_can_be_retried(desk, start, world):
    world.break_("draft")
    thread = start(desk, "chain")
    assert thread.status == "failed"
    world.mend("draft")
    desk.retry(thread.id, by="kim")
    assert desk.wait(thread.id).status == "waiting"


@pytest.mark.parametrize("recover", ["retry", "reopen"])
def test_a_router_that_raises_never_passes_for_a_finished_thread(desk, start, world, recover):
    thread = reply(desk, start(desk, "strict_router"), "perhaps")
    assert (thread.status, thread.error) == ("failed", "KeyError: 'perhaps'")

    getattr(desk, recover)(thread.id, by="kim")

    assert reply(desk, desk.wait(thread.id), "yes").status == "done"
    assert world.effects("send") == [("send",)]


@everywhere
def test_a_failed_threads_other_decisions_wait_for_the_retry(open_desk, start, world):
    with open_desk() as desk:
        thread = start(desk, "parallel")
    left, right = sorted(thread.items, key=lambda item: item.node)
    clerk = open_desk(workers=0)
    clerk.decide(left.id, "reply", "yes", by="lee")
    later = clerk.decide(right.id, "reply", "yes", by="lee", delay=3600)
    world.break_("left")
    desk = open_desk()
    desk.wait(thread.id)
    with desk.core.database.write() as connection:
        connection.execute(update(jobs).filter_by(decision_id=later.id).values(due_at=later.at))
    assert (desk.wait(thread.id).status, world.effects("right")) == ("failed", [])

    world.mend("left")
    desk.retry(thread.id, by="kim")

    assert (desk.wait(thread.id).status, world.effects("right")) == ("done", [("right", "yes")])


@pytest.mark.parametrize("graph", ["chain", "parallel", "nested", "functional"])
@everywhere
def test_end_closes_a_waiting_thread_and_runs_nothing(desk, start, world, outside, graph):
    thread = start(desk, graph)
    if graph == "parallel":
        thread = reply(desk, thread, "yes")
    before = world.effects()

    desk.end(thread.id, by="kim")

    assert (desk.wait(thread.id).status, desk.waiting()) == ("cancelled", [])
    theirs, config = outside(graph, thread.id)
    assert theirs.get_state(config).tasks == ()
    assert world.effects() == before
    with pytest.raises(Conflict):
        desk.decide(thread.items[0].id, "reply", "late", by="lee")


@everywhere
def test_end_closes_a_failed_thread(desk, start, world):
    world.break_("first")
    thread = reply(desk, start(desk, "chain"), "yes")
    desk.end(thread.id, by="kim")
    assert (desk.wait(thread.id).status, world.effects("send")) == ("cancelled", [])
    assert desk.history(thread.id)[-1].text == "Ended by kim"


@pytest.mark.parametrize("act", ["retry", "reopen", "end"])
def test_a_finished_thread_cannot_be_recovered(desk, start, act):
    thread = reply(desk, start(desk, "chain"), "yes")
    with pytest.raises(Conflict, match="because it is done"):
        getattr(desk, act)(thread.id, by="kim")


def test_a_node_that_exits_fails_its_thread_and_not_the_worker(open_desk, start):
    graphs = {"quits": flows.line(quit=lambda state: sys.exit(3)), "chain": flows.chain()}
    desk = open_desk(graphs, workers=1)
    assert start(desk, "quits").error == "SystemExit: 3"
    assert start(desk, "chain").status == "waiting"


@needs_response_schema
def test_an_answer_that_the_graph_refuses_frees_its_item(open_desk, start):
    def even(number):
        assert number % 2 == 0
        return number

    pairs = Annotated[int, AfterValidator(even)]  # A rule that its JSON Schema cannot state.
    graph = flows.line(review=lambda _: {"amount": interrupt("How many?", response_schema=pairs)})
    desk = open_desk({"g": graph})
    thread = start(desk, "g")

    again = reply(desk, thread, 3)

    assert (again.status, again.items[0].id) == ("waiting", thread.items[0].id)
    assert desk.history(thread.id)[-1].kind == "refused"
    assert reply(desk, again, 4).values["amount"] == 4


def test_a_renamed_node_fails_the_thread_and_keeps_the_decision(open_desk, start):
    with open_desk({"g": flows.line(review=flows.asking("first"))}) as desk:
        thread = start(desk, "g")
    with open_desk({"g": flows.line(renamed=flows.asking("first"))}) as desk:
        assert "no longer has" in reply(desk, thread, "yes").error

    desk = open_desk({"g": flows.line(review=flows.asking("first"))})
    desk.retry(thread.id, by="kim")
    assert desk.wait(thread.id).values["answers"] == [["first", "yes"]]


@everywhere
def test_an_error_that_was_retried_is_not_held_against_its_node(desk, start, world):
    thread = start(desk, "parallel")
    for side in ("left", "right"):
        world.break_(side)
        assert reply(desk, thread, "yes", side).status == "failed"
        world.mend(side)
        desk.retry(thread.id, by="kim")
        thread = desk.wait(thread.id)

    assert thread.status == "done"
    assert [name for name, *_ in world.effects()] == ["left", "left", "right", "right", "send"]


@pytest.mark.parametrize("recover", ["reopen", "retry", "end"])
def test_an_answer_that_a_reducer_rejects_can_be_recovered_from(desk, start, recover):
    thread = reply(desk, start(desk, "careless"), "not a list")
    assert (thread.status, thread.error[:9]) == ("failed", "TypeError")

    getattr(desk, recover)(thread.id, by="kim")

    thread = desk.wait(thread.id)
    if recover == "end":
        assert (thread.status, desk.history(thread.id)[-1].kind) == ("cancelled", "ended")
    else:
        assert reply(desk, thread, ["a list"]).values["answers"] == ["a list"]


def test_ask_again_is_refused_for_a_later_failure_inside_the_asking_node(open_desk, start, world):
    box = [flows.line(review=flows.asking("first"), send=flows.doing("send")).compile()]
    hidden = flows.line(outer=lambda state: next(iter(box)).invoke({}))
    desk = open_desk({"hidden": hidden, "functional": flows.functional()})
    world.break_("send")
    for thread in (start(desk, "hidden"), reply(desk, start(desk, "functional"), "yes")):
        assert reply(desk, thread, "yes").status == "failed"
        with pytest.raises(Conflict, match="did not fail at its question"):
            desk.reopen(thread.id, by="kim")


def test_a_node_may_choose_between_subgraphs(open_desk, start):
    small = flows.line(quick=flows.asking("quick")).compile()
    large = flows.line(thorough=flows.asking("thorough")).compile()

    def choose(state):
        return small.invoke({}) if state["amount"] < 10 else large.invoke({})

    desk = open_desk({"g": flows.line(choose=choose)})
    for amount in (1, 100):
        assert reply(desk, start(desk, "g", {"amount": amount}), "yes").status == "done"


@needs_error_handlers
def test_an_error_handlers_question_is_an_item(open_desk, start, world):
    graph = flows.StateGraph(flows.State).add_edge("__start__", "review")
    graph.add_node("review", flows.asking("first"), error_handler=flows.asking("rescue"))
    desk = open_desk({"g": graph})
    world.break_("first")

    thread = reply(desk, start(desk, "g"), "one")

    assert reply(desk, thread, "two", "rescue").status == "done"
    assert world.effects() == [("first", "one"), ("rescue", "two")]


class Invoice(BaseModel):
    total: int


class Declared(flows.State):
    invoice: Invoice


def test_a_type_that_the_state_declares_survives_a_pause(open_desk, start):
    def review(state: Declared):
        interrupt(state["invoice"])
        return {"amount": state["invoice"].total}

    graph = flows.StateGraph(Declared).add_node(review).add_edge("__start__", "review")
    desk = open_desk({"g": graph})
    thread = start(desk, "g", {"invoice": Invoice(total=7)})
    assert reply(desk, thread, "yes").values["amount"] == 7


def test_an_undeclared_type_in_a_question_is_shown_as_its_fields(open_desk, start):
    desk = open_desk({"g": flows.line(review=lambda state: {"phase": interrupt(Invoice(total=7))})})
    thread = start(desk, "g")
    assert thread.items[0].data == {"total": 7}
    assert reply(desk, thread, "yes").status == "done"


def test_an_undeclared_type_in_the_state_is_never_built_or_damaged(open_desk, start, outside):
    def build():
        return flows.line(
            draft=lambda state: {"answers": [Invoice(total=7)]}, review=flows.asking("first")
        )

    desk = open_desk({"g": build()})
    thread = start(desk, "g")
    assert thread.status == "failed"
    assert "Invoice" in thread.error
    desk.retry(thread.id, by="kim")
    assert desk.wait(thread.id).status == "failed"

    graph, config = outside("g", thread.id, build())
    assert graph.invoke(Command(resume="yes"), config)["answers"][0] == Invoice(total=7)


@pytest.mark.parametrize("remedy", ["retry", "reopen"])
def test_indexing_a_thread_anew_does_not_undo_its_remedy(open_desk, start, world, remedy):
    world.break_("first")
    with open_desk() as desk:
        failed = reply(desk, start(desk, "chain"), "old")
    world.mend("first")
    with open_desk(workers=0) as clerk:
        getattr(clerk, remedy)(failed.id, by="kim")
        with clerk.core.database.write() as connection:  # As a change to the graph's code does.
            connection.exec_driver_sql("UPDATE signoff_threads SET mark = NULL")
        clerk.refresh()

    assert open_desk().wait(failed.id).status == {"retry": "done", "reopen": "waiting"}[remedy]
