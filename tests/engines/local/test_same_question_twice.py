"""A task asks the very same thing several times. An older LangGraph gives them all one id."""

from contextlib import suppress

import pytest
from langgraph.types import Command, interrupt

from signoff import Conflict
from tests.engines.local.test_changed_questions import settle
from tests.support.flows import State, StateGraph, line
from tests.support.placing import PLACES, in_async_node, in_chain, under_policies

# A retry policy would hide the failures that these tests cause.
PLAIN = [place for place in PLACES if place is not under_policies]
every_place = pytest.mark.parametrize("place", PLAIN)
sync_places = pytest.mark.parametrize("place", [p for p in PLAIN if p is not in_async_node])


class Payer:
    """Asks three times whether to pay. It can fail once, when it has a given number of answers."""

    def __init__(self):
        self.got, self.fails_with = None, None

    def node(self):
        answers = []
        while True:
            if len(answers) == self.fails_with:
                self.fails_with = None
                raise ConnectionError("down")
            if len(answers) == 3:
                self.got = answers
                return
            answers.append(interrupt("Pay 40?"))

    def graph(self, place):
        return place(self.node, lambda: None)


@every_place
def test_each_time_is_an_item_of_its_own(open_desk, start, place):
    desk = open_desk({"g": (payer := Payer()).graph(place)})
    thread, seen = start(desk, "g"), []
    for answer in "abc":
        for earlier in seen:
            with pytest.raises(Conflict):
                desk.decide(earlier.id, "reply", "late", by="kim")
        seen += thread.items
        thread, decision = settle(desk, seen[-1], "reply", answer)
        assert decision.state == "done"
    assert (thread.status, payer.got) == ("done", [*"abc"])


@sync_places
@pytest.mark.parametrize("theirs", [(0,), (1,), (0, 1)])
def test_an_answer_skips_no_question_that_their_program_has_answered(
    open_desk, outside, place, theirs
):
    graph, config = outside("g", "t", (payer := Payer()).graph(place))
    graph.invoke({}, config)
    desk = open_desk({"g": payer.graph(place)})
    for number, answer in enumerate("abc"):
        desk.refresh()
        (item,) = desk.thread("t").items
        if number in theirs:
            graph.invoke(Command(resume=answer), config)
            with suppress(Conflict):  # The desk may or may not have noticed yet.
                assert settle(desk, item, "reply", "late")[1].state == "stale"
        else:
            assert settle(desk, item, "reply", answer)[1].state == "done"
    assert payer.got == [*"abc"]


@sync_places
def test_their_program_may_answer_by_id_what_was_asked_in_a_run_of_the_desks(
    open_desk, outside, place
):
    graph, config = outside("g", "t", (payer := Payer()).graph(place))
    graph.invoke({}, config)
    desk = open_desk({"g": payer.graph(place)})
    desk.refresh()
    settle(desk, desk.thread("t").items[0], "reply", "a")
    for answer in "bc":
        (pause,) = graph.get_state(config).interrupts
        graph.invoke(Command(resume={pause.id: answer}), config)
    assert payer.got == [*"abc"]


@every_place
@pytest.mark.parametrize(("number", "fails_with"), [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)])
def test_a_retry_gives_the_answer_to_its_own_question_alone(
    open_desk, start, place, number, fails_with
):
    desk = open_desk({"g": (payer := Payer()).graph(place)})
    thread = start(desk, "g")
    for each, answer in enumerate("abc"):
        payer.fails_with = fails_with if each == number else None
        thread, _ = settle(desk, thread.items[0], "reply", answer)
        if each == number:
            assert thread.status == "failed"
            desk.retry(thread.id, by="lee")
            thread = desk.wait(thread.id)
    assert (thread.status, payer.got) == ("done", [*"abc"])


def test_their_later_question_outlasts_a_run_for_its_sibling(open_desk, outside):
    def both():
        graph = (payer := Payer()).graph(in_chain)
        graph.add_node("other", lambda state: interrupt("Other?") and None)
        return graph.add_edge("__start__", "other"), payer

    graph, config = outside("g", "t", both()[0])
    pauses = graph.invoke({}, config)["__interrupt__"]
    graph.invoke(Command(resume={p.id: "a" for p in pauses if p.value == "Pay 40?"}), config)
    ours, payer = both()
    desk = open_desk({"g": ours})
    desk.refresh()
    items = {item.node: item for item in desk.thread("t").items}

    assert settle(desk, items["other"])[0].items == [items["review"]]
    thread, _ = settle(desk, items["review"], "reply", "b")
    settle(desk, *thread.items, "reply", "c")
    assert payer.got == [*"abc"]


def test_a_node_that_was_answered_and_wrote_nothing_does_not_run_again(open_desk, start):
    did, graph = [], StateGraph(State)
    for name in ("left", "right"):
        graph.add_node(name, lambda state, name=name: did.append(interrupt(name)))
        graph.add_edge("__start__", name)
    desk = open_desk({"g": graph})
    thread, _ = settle(desk, start(desk, "g").items[0], "reply", "a")
    thread, _ = settle(desk, *thread.items, "reply", "b")
    assert (thread.status, did) == ("done", ["a", "b"])


def test_what_has_finished_in_a_subgraphs_step_does_not_run_again(open_desk, start):
    did, inner = [], StateGraph(State)
    inner.add_node("mail", lambda state: did.append("mail")).add_edge("__start__", "mail")
    for name in ("left", "right"):
        inner.add_node(name, lambda state, name=name: did.append(interrupt(name)))
        inner.add_edge("__start__", name)
    desk = open_desk({"g": line(inner=inner.compile())})
    thread, _ = settle(desk, start(desk, "g").items[0], "reply", "a")
    thread, _ = settle(desk, *thread.items, "reply", "b")
    assert (thread.status, did) == ("done", ["mail", "a", "b"])
