from datetime import date

import pytest
from langgraph.errors import NodeInterrupt
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel

from signoff import InvalidAnswer
from tests.support import agents, flows
from tests.support.sides import both_databases


def settle(desk, thread, *answer):
    desk.decide(thread.items[0].id, *answer, by="lee")
    return desk.wait(thread.id)


everywhere = pytest.mark.parametrize("graph", ["guarded", "guarded_after", "guarded_inside"])


@everywhere
@pytest.mark.parametrize(
    ("answer", "status", "effects"),
    [
        (("approve",), "done", [("pay", 40)]),
        (("edit", {"amount": 45}), "done", [("pay", 45)]),
        (("cancel",), "cancelled", []),
    ],
)
def test_the_guarded_node_runs_only_as_approved(
    desk, start, world, outside, graph, answer, status, effects
):
    thread = start(desk, graph)
    assert (thread.items[0].title, thread.items[0].data["amount"]) == ("Run “Pay”", 40)
    assert world.effects() == []

    assert settle(desk, thread, *answer).status == status

    theirs, config = outside(graph, thread.id)
    assert (world.effects(), theirs.get_state(config).tasks) == (effects, ())


@pytest.mark.parametrize("graph", ["guarded", "guarded_inside"])
def test_an_edit_never_passes_another_guarded_node_unseen(desk, start, world, graph):
    thread = settle(desk, start(desk, graph), "edit", {"amount": 4000})
    assert ([item.title for item in thread.items], world.effects()) == (["Run “Wire”"], [])
    assert (settle(desk, thread, "approve").status, world.effects()) == ("done", [("wire", 4000)])


def test_an_edit_replaces_a_list_that_has_a_reducer_and_keeps_types(open_desk, start):
    class Dated(flows.State):
        day: date

    def draft(state) -> Command:  # No edge leads on, so an edit must not lose the way.
        return Command(update={"answers": ["a"], "day": date(2026, 3, 11)}, goto="send")

    graph = StateGraph(Dated).add_node(draft).add_edge(START, "draft")
    graph.add_node("send", lambda state: {"phase": "sent"})
    desk = open_desk({"g": graph.compile(interrupt_before=["send"])})
    thread = start(desk, "g")
    with pytest.raises(InvalidAnswer, match="must be a date"):
        settle(desk, thread, "edit", {"day": "soon"})

    values = settle(desk, thread, "edit", {"answers": ["b"], "day": "2026-03-12"}).values

    assert (values["answers"], values["day"], values["phase"]) == (["b"], date(2026, 3, 12), "sent")


class Order(BaseModel):
    amount: int = 0


def test_an_edit_that_the_state_model_would_reject_is_refused(open_desk, start):
    graph = StateGraph(Order).add_node("pay", lambda order: None).add_edge(START, "pay")
    desk = open_desk({"g": graph.compile(interrupt_before=["pay"])})
    thread = start(desk, "g")
    with pytest.raises(InvalidAnswer, match="whole number"):
        settle(desk, thread, "edit", {"amount": 2.5})
    thread = settle(desk, thread, "edit", {"amount": None})
    assert (thread.status, thread.values) == ("waiting", {"amount": 40})


def test_an_edit_keeps_a_goto_beside_another_nodes_router(open_desk, start, world):
    graph = flows.line(jump=lambda state: Command(goto="pay")).add_node("pay", flows.doing("pay"))
    graph.add_node("other", lambda state: None).add_edge(START, "other")
    graph.add_conditional_edges("other", lambda state: END, [END])
    desk = open_desk({"g": graph.compile(interrupt_before=["pay"])})
    assert settle(desk, start(desk, "g"), "edit", {"amount": 45}).status == "done"
    assert world.effects() == [("pay",)]


def test_what_is_sent_to_a_guarded_node_is_shown_and_shown_again_after_an_edit(
    open_desk, start, world
):
    graph = flows.line(draft=lambda state: None).add_node("pay", flows.doing("pay"))
    graph.add_conditional_edges("draft", lambda s: [Send("pay", {"amount": s["amount"] * 100})])
    desk = open_desk({"g": graph.compile(interrupt_before=["pay"])})
    thread = start(desk, "g")
    assert thread.items[0].description == '“pay” gets {"amount": 4000}'
    thread = settle(desk, thread, "edit", {"amount": 2})
    assert (thread.items[0].description, world.effects()) == ('“pay” gets {"amount": 200}', [])


def test_a_breakpoint_that_cannot_be_shown_warns_before_retry_passes_it(open_desk, start, world):
    box = [flows.guarded()]
    desk = open_desk({"g": flows.line(outer=lambda state: next(iter(box)).invoke(state))})
    thread = start(desk, "g")
    assert (thread.status, world.effects()) == ("failed", [])
    assert "Retry passes it" in thread.error


def test_the_calls_before_a_tool_node_can_be_edited_but_not_renamed(open_desk, start, world):
    desk = open_desk({"g": agents.unguarded([agents.PAY], interrupt_before=["tools"])})
    thread = start(desk, "g", {"messages": [("user", "Pay")]})
    (call,) = thread.items[0].data["tool_calls"]
    with pytest.raises(InvalidAnswer, match="Only the arguments"):
        settle(desk, thread, "edit", {"tool_calls": [call | {"name": "mail"}]})

    edited = call | {"args": call["args"] | {"amount": 45}}
    assert settle(desk, thread, "edit", {"tool_calls": [edited]}).status == "done"
    assert world.effects() == [("pay", "Acme", 45, True)]


def test_a_question_beside_a_subgraphs_breakpoint_does_not_pass_it(open_desk, start, world):
    graph = flows.line(left=flows.asking("left"))
    graph.add_node("inner", flows.guarded()).add_edge(START, "inner")
    desk = open_desk({"g": graph})
    thread = start(desk, "g")
    assert [item.title for item in thread.items] == ["Run “Pay”"]
    assert [item.title for item in settle(desk, thread, "approve").items] == ["left"]


def test_a_guarded_node_that_fails_is_retried_without_asking(desk, start, world):
    world.break_("pay")
    thread = settle(desk, start(desk, "guarded"), "approve")
    world.mend("pay")
    desk.retry(thread.id, by="kim")
    assert (thread.status, desk.wait(thread.id).status) == ("failed", "done")


def steps(*names, **stops):
    nodes = {name: flows.doing(name) for name in names}
    return flows.line(**nodes).compile(**stops)


@both_databases
@pytest.mark.parametrize("stop", [{"interrupt_before": ["ship"]}, {"interrupt_after": ["charge"]}])
def test_a_run_that_saved_only_its_end_is_edited_where_it_stands(open_desk, outside, world, stop):
    graph, config = outside("g", "theirs", steps("plan", "pack", "charge", "ship", **stop))
    graph.invoke({"amount": 5}, config, durability="exit")
    desk = open_desk({"g": graph})

    thread = settle(desk, desk.thread("theirs"), "edit", {"amount": 6})

    assert (thread.status, thread.values["amount"]) == ("done", 6)
    assert world.effects() == [("plan",), ("pack",), ("charge",), ("ship",)]


def test_such_a_stop_after_sent_nodes_is_an_item_that_cannot_be_edited(open_desk, outside, world):
    graph = flows.line(plan=flows.doing("plan"))
    graph.add_sequence([("pack", flows.doing("pack")), ("ship", flows.doing("ship"))])
    graph.add_conditional_edges("plan", lambda state: [Send("pack", {})], ["pack"])
    graph, config = outside("g", "theirs", graph.compile(interrupt_after=["pack"]))
    graph.invoke({"amount": 5}, config, durability="exit")
    desk = open_desk({"g": graph})
    assert desk.thread("theirs").items[0].actions == ["approve", "cancel"]
    assert settle(desk, desk.thread("theirs"), "approve").status == "done"
    assert world.effects() == [("plan",), ("pack",), ("ship",)]


def test_retry_is_said_to_begin_a_node_that_may_be_guarded(open_desk, outside):
    graph, config = outside("g", "theirs", steps("plan", "ship"))
    graph.invoke({}, config, interrupt_before=["ship"])
    desk = open_desk({"g": graph})
    position = desk.as_user("lee").remedies("theirs")
    assert (desk.thread("theirs").status, position.never_begun) == ("running", ["ship"])


@pytest.mark.parametrize("inside", [False, True])
def test_a_removed_state_key_does_not_trap_a_breakpoint(open_desk, start, world, inside):
    class Old(flows.State):
        memo: str

    def build(state):
        graph = (
            StateGraph(state).add_node("draft", lambda _: {"memo": "x"}).add_edge(START, "draft")
        )
        graph.add_node("pay", flows.doing("pay")).add_edge("draft", "pay")
        graph = graph.compile(interrupt_before=["pay"])
        return {"g": flows.line(inner=graph) if inside else graph}

    with open_desk(build(Old)) as desk:
        thread = start(desk, "g")
    desk = open_desk(build(flows.State))
    assert (settle(desk, thread, "approve").status, world.effects()) == ("done", [("pay",)])


@pytest.mark.filterwarnings("ignore:NodeInterrupt is deprecated")
@pytest.mark.parametrize("inside", [False, True])
def test_a_node_that_raises_node_interrupt_waits_for_a_change(open_desk, start, world, inside):
    def pay(state):
        if state["amount"] > 10:
            raise NodeInterrupt(f"{state['amount']} is too much")
        world.do("pay", state["amount"])

    graph = flows.line(draft=flows.doing("draft"), pay=pay).compile()
    desk = open_desk({"g": flows.line(inner=graph) if inside else graph})
    thread = start(desk, "g")
    (item,) = thread.items
    assert (item.description, item.actions) == ("40 is too much", ["approve", "edit", "cancel"])
    thread = settle(desk, settle(desk, thread, "approve"), "edit", {"amount": 20})
    assert thread.items[0].description == "20 is too much"
    assert settle(desk, thread, "edit", {"amount": 5}).status == "done"
    assert world.effects() == [("draft",), ("pay", 5)]


@pytest.mark.parametrize("checkpointer", [None, True])
def test_each_call_of_a_subgraph_in_one_node_is_asked(open_desk, start, world, checkpointer):
    inner = flows.line(pay=lambda state: world.do("pay", state["amount"]))
    inner = inner.compile(checkpointer, interrupt_before=["pay"])

    def call(state):
        for amount in (1, 2, 3):
            inner.invoke({"amount": amount})

    desk = open_desk({"g": flows.line(call=call)})
    thread = settle(desk, start(desk, "g"), "approve")
    assert (thread.items[0].data["amount"], world.effects()) == (2, [("pay", 1)])
    thread = settle(desk, thread, "edit", {"amount": 20})
    assert thread.items[0].data["amount"] == 3
    assert settle(desk, thread, "cancel").status == "cancelled"
    assert world.effects() == [("pay", 1), ("pay", 20)]


def test_a_subgraphs_breakpoint_is_asked_after_its_earlier_calls_question(open_desk, start, world):
    inner = flows.line(pay=flows.doing("pay"), review=flows.asking("Right?"))
    inner = inner.compile(interrupt_before=["pay"])

    def call(state):
        inner.invoke({"amount": 1})
        inner.invoke({"amount": 2})

    desk = open_desk({"g": flows.line(call=call)})
    thread, titles = start(desk, "g"), []
    for answer in [("approve",), ("reply", "yes")] * 2:
        titles += [item.title for item in thread.items]
        thread = settle(desk, thread, *answer)
    assert (titles, thread.status) == (["Run “Pay”", "Right?"] * 2, "done")
    assert world.effects().count(("pay",)) == 2
