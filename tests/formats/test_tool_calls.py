"""Other people's formats, judged by what the tool or the node received."""

from typing import Literal

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call, wrap_tool_call
from langgraph.types import interrupt
from pydantic import BaseModel

from signoff import OMIT, InvalidAnswer
from tests.support import flows
from tests.support.agents import MAIL, PAY, agent, delegating, unguarded
from tests.support.versions import PER_CALL, if_supported, needs_per_call, needs_response_schema

both_modes = pytest.mark.parametrize("mode", ["batched", PER_CALL])


@pytest.fixture
def asked(open_desk, start):
    def asked(graph):
        desk = open_desk({"g": graph})
        return desk, start(desk, "g", {"messages": [("user", "Settle the bill")]})

    return asked


def settle(desk, item, *answer, note=None):
    return desk.wait(desk.decide(item.id, *answer, by="lee", note=note).thread_id)


def told(thread):
    return [(m.status, m.content) for m in thread.values["messages"] if m.type == "tool"]


@both_modes
@pytest.mark.parametrize(
    ("answer", "received"),
    [
        (("approve",), ("Acme", 40, True)),
        (("edit", {"amount": 45}), ("Acme", 45, True)),
        (("approve", {"to": "Initech"}), ("Initech", 40, True)),
        (("edit", {"urgent": OMIT}), ("Acme", 40, False)),
    ],
)
def test_the_tool_gets_what_was_approved(asked, world, mode, answer, received):
    desk, thread = asked(agent([PAY], mode=mode))
    (item,) = thread.items
    assert (item.title, item.data, world.effects()) == ("Pay", PAY[1], [])
    assert item.conversation[0] == {"role": "user", "text": "Settle the bill"}

    assert settle(desk, item, *answer).status == "done"
    assert world.effects() == [("pay", *received)]


@both_modes
def test_cancel_tells_the_agent_why_and_a_reply_stands_in_for_the_tool(asked, world, mode):
    desk, thread = asked(agent([PAY], [PAY], mode=mode))
    thread = settle(desk, thread.items[0], "cancel", note="Too much")
    thread = settle(desk, thread.items[0], "reply", "Paid by hand")

    (status, why), in_its_place = told(thread)
    assert (status, "Too much" in why, in_its_place) == ("error", True, ("success", "Paid by hand"))
    assert world.effects() == []


@both_modes
def test_only_what_the_graph_allows_is_offered_or_taken(asked, mode):
    desk, thread = asked(agent([PAY], mode=mode, allowed=["approve", "reject"]))
    assert thread.items[0].actions == ["approve", "cancel"]
    for answer in [("edit", {"amount": 1}), ("approve", {"amount": 1}), ("reply", "No")]:
        with pytest.raises(InvalidAnswer):
            settle(desk, thread.items[0], *answer)


@both_modes
@pytest.mark.parametrize("changes", [{"amount": "lots"}, {"name": "mail"}, {"urgent": 1}])
def test_an_edit_of_the_wrong_type_or_of_the_tools_name_is_refused(asked, mode, changes):
    desk, thread = asked(agent([PAY], mode=mode))
    with pytest.raises(InvalidAnswer):
        settle(desk, thread.items[0], "edit", changes)
    assert desk.waiting() == thread.items


def test_a_batch_is_one_item_with_an_answer_for_each_call(asked, world):
    desk, thread = asked(agent([PAY, MAIL], [PAY, MAIL]))
    (item,) = thread.items
    assert item.data == {"calls": [{"name": name, "args": args} for name, args in (PAY, MAIL)]}
    with pytest.raises(InvalidAnswer, match="each of its 2 calls"):
        settle(desk, item, "edit", {"calls": [{"action": "approve"}]})

    each = [{"action": "cancel", "note": "Not yet"}, {"action": "edit", "value": {"to": ["sam"]}}]
    thread = settle(desk, item, "edit", {"calls": each})
    assert world.effects() == [("mail", ["sam"], "Paid")]

    assert settle(desk, thread.items[0], "approve").status == "done"
    assert sorted(world.effects()[1:]) == [("mail", ["kim"], "Paid"), ("pay", "Acme", 40, True)]


@needs_per_call
def test_calls_that_are_asked_apart_may_be_answered_in_any_order(asked, world):
    desk, thread = asked(agent([PAY, MAIL], mode="per_call"))
    by_title = {item.title: item for item in thread.items}
    settle(desk, by_title["Mail"], "approve")
    assert settle(desk, by_title["Pay"], "approve").status == "done"
    assert [effect[0] for effect in world.effects()] == ["mail", "pay"]


def test_an_agent_in_a_subgraph_shows_its_own_conversation(asked, world):
    inner = agent([PAY])
    desk, thread = asked(
        flows.line(outer=lambda _: inner.invoke({"messages": ["Pay Acme"]}) and {})
    )
    (item,) = thread.items
    assert [turn["role"] for turn in item.conversation] == ["user", "assistant"]
    assert settle(desk, item, "approve").status == "done"


@pytest.mark.parametrize("hook", [wrap_model_call, wrap_tool_call])
def test_an_agent_may_have_middleware_that_is_async_only(asked, world, hook):
    async def passing(request, handler):
        return await handler(request)

    _, thread = asked(unguarded([PAY], middleware=[hook(passing)]))
    assert (thread.status, len(world.effects())) == ("done", 1)


def echo(payload, **options):
    return flows.line(review=lambda state: {"answers": [interrupt(payload, **options)]})


REQUEST = {
    "action_request": {"action": "send", "args": {"to": "kim", "copies": 2}},
    "config": dict.fromkeys(["allow_accept", "allow_edit", "allow_respond", "allow_ignore"], True),
    "description": "**Check** it",
}


@pytest.mark.parametrize("payload", [REQUEST, [REQUEST]])
@pytest.mark.parametrize(
    ("answer", "kind", "args"),
    [
        (("approve",), "accept", REQUEST["action_request"]),
        (("edit", {"copies": 3}), "edit", {"action": "send", "args": {"to": "kim", "copies": 3}}),
        (("reply", "Shorter"), "response", "Shorter"),
        (("cancel",), "ignore", None),
    ],
)
def test_agent_inbox_always_gets_a_list(asked, payload, answer, kind, args):
    desk, thread = asked(echo(payload))
    assert thread.items[0].description == "**Check** it"
    done = settle(desk, thread.items[0], *answer)
    assert done.values["answers"] == [[{"type": kind, "args": args}]]


class Seats(BaseModel):
    count: int
    area: Literal["stalls", "circle"]


@pytest.mark.parametrize("schema", [Seats, Seats.model_json_schema()])
@needs_response_schema
def test_a_typed_answer_is_checked_before_it_is_stored(open_desk, start, schema):
    def review(state):
        return {"answers": [dict(interrupt("Which seats?", response_schema=schema))]}

    desk = open_desk({"g": flows.line(review=review)})
    (item,) = start(desk, "g").items
    for wrong in ("two", {"count": 2}, {"count": 2, "area": "roof"}):
        with pytest.raises(InvalidAnswer):
            settle(desk, item, "reply", wrong)
    seats = {"count": 2, "area": "circle"}
    assert settle(desk, item, "reply", seats).values["answers"] == [seats]


@pytest.mark.parametrize("value", [False, 0, None, {}])
@needs_response_schema
def test_a_falsy_typed_answer_arrives_as_it_was_given(asked, value):
    desk, thread = asked(
        echo("Well?", response_schema={"type": ["boolean", "integer", "null", "object"]})
    )
    (arrived,) = settle(desk, thread.items[0], "reply", value).values["answers"]
    assert (arrived, type(arrived)) == (value, type(value))


@pytest.mark.parametrize(("graph", "repeats"), [("twice", True), ("nested", False)])
def test_a_later_question_says_whether_its_node_will_repeat_itself(desk, start, graph, repeats):
    (first,) = start(desk, graph).items
    (second,) = settle(desk, first, "reply", "yes").items
    assert (first.repeats, second.repeats) == (False, repeats)


def deep(levels):
    return {"in": deep(levels - 1)} if levels else 0


@pytest.mark.parametrize(
    "payload",
    [
        {"file": b"\xff\0" * 1000, "set": {1, "a"}, "nan": float("nan"), 7: (1, 2)},
        {"options": ["approve"], "data": {"\0": "\0"}, "question": 7},
        {"action_requests": [{"name": "pay", "args": {}}], "review_configs": []},
    ],
)
def test_an_unusual_payload_is_shown_and_can_be_answered(asked, payload):
    desk, thread = asked(echo(payload))
    assert settle(desk, thread.items[0], "reply", "ok").status == "done"


@pytest.mark.parametrize(
    "payload", [lambda: "x" * 20_000_000, lambda: list(range(500_000)), lambda: deep(200)]
)
def test_a_payload_that_was_cut_is_held_and_its_thread_can_be_ended(asked, payload):
    desk, thread = asked(echo(payload()))
    (item,) = desk.waiting()
    assert (len(repr(item)) < 3_000_000, item.actions, thread.status) == (True, [], "waiting")
    with pytest.raises(InvalidAnswer, match="too large"):
        settle(desk, item, "reply", "ok")
    desk.end(thread.id, by="lee")
    assert desk.wait(thread.id).status == "cancelled"


@pytest.mark.parametrize("mode", ["batched", PER_CALL, "breakpoint"])
def test_a_call_that_was_cut_can_only_be_cancelled(asked, world, mode):
    call = ("mail", {"to": ["kim"], "text": "x" * 2_000_000})
    is_asked = mode != "breakpoint"
    graph = agent([call], mode=mode) if is_asked else unguarded([call], interrupt_before=["tools"])
    desk, thread = asked(graph)
    (item,) = thread.items
    assert (item.actions, item.held_for) == (["cancel"], "size")
    with pytest.raises(InvalidAnswer, match="too large"):
        settle(desk, item, "approve")
    assert settle(desk, item, "cancel").status == ("done" if is_asked else "cancelled")
    assert world.effects() == []


def test_an_emptied_argument_is_sent_and_never_replaced_by_the_default(asked, world):
    desk, thread = asked(agent([PAY], mode="per_call"))
    with pytest.raises(InvalidAnswer, match="Urgent must be true or false"):
        settle(desk, thread.items[0], "edit", {"urgent": None})
    with pytest.raises(InvalidAnswer, match="cannot be left out"):
        settle(desk, thread.items[0], "edit", {"to": OMIT})
    settle(desk, thread.items[0], "edit", {"to": ""})
    assert world.effects() == [("pay", "", 40, True)]


@pytest.mark.parametrize("where", ["agent", "subagent", "breakpoint"])
def test_a_call_that_the_tool_refused_is_reported_as_such(asked, world, where):
    changes = {"amount": None}
    graph = agent([PAY]) if where == "agent" else delegating(agent([PAY]))
    if where == "breakpoint":
        graph = unguarded([PAY], interrupt_before=["tools"])
        changes = {"tool_calls": [{"name": "pay", "args": PAY[1] | changes}]}
    desk, thread = asked(graph)
    decided = desk.decide(thread.items[0].id, "edit", changes, by="lee")

    assert (desk.wait(thread.id).status, world.effects()) == ("done", [])
    decision = desk.as_user("lee").decision(decided.id)
    assert decision.outcome.startswith("The tool “pay” refused the call")
    assert "amount" in decision.tool_error
    assert desk.history(thread.id)[-1].kind == "tool_error"


@both_modes
def test_a_cancelled_call_beside_an_approved_one_is_no_tools_error(asked, mode):
    desk, thread = asked(agent([PAY, MAIL], mode=mode))
    if mode == "batched":
        settle(
            desk, thread.items[0], "edit", {"calls": [{"action": "cancel"}, {"action": "approve"}]}
        )
    else:
        for item, action in zip(thread.items, ["cancel", "approve"], strict=True):
            settle(desk, item, action)
    assert desk.history(thread.id)[-1].kind == "finished"


@pytest.mark.parametrize(
    ("answers", "verdict", "corrected"),
    [
        ([{"action": "reply", "value": "Done"}] * 2, "answered", []),
        ([{"action": "approve"}] * 2, "approved", []),
        (
            [{"action": "edit", "value": {"amount": 1}}, {"action": "cancel"}],
            "approved",
            ["amount"],
        ),
    ],
)
def test_answers_to_several_calls_count_as_what_they_are(asked, answers, verdict, corrected):
    desk, thread = asked(agent([PAY, MAIL]))
    decision = desk.decide(thread.items[0].id, "edit", {"calls": answers}, by="lee")
    assert (decision.verdict, decision.corrected) == (verdict, corrected)


@both_modes
@pytest.mark.parametrize("where", ["agent", "subagent", "on a loop"])
def test_a_cancelled_call_does_not_run_if_its_gate_no_longer_asks(asked, world, mode, where):
    @wrap_tool_call
    async def on_a_loop(request, handler):
        return await handler(request)

    asks = [True]
    rule = {"allowed_decisions": ["approve", "reject"], "when": lambda request: bool(asks)}
    gates = [HumanInTheLoopMiddleware({"pay": rule}, **if_supported(interrupt_mode=mode))]
    graph = unguarded([PAY], middleware=gates + [on_a_loop] * (where == "on a loop"))
    desk, thread = asked(delegating(graph) if where == "subagent" else graph)
    asks.clear()

    thread = settle(desk, thread.items[0], "cancel")

    assert (thread.status, world.effects(), "without asking" in thread.error) == (
        "failed",
        [],
        True,
    )


def test_a_subagents_card_has_its_own_messages(asked):
    _, thread = asked(delegating(agent([PAY])))
    (item,) = thread.items
    assert [turn["text"][:9] for turn in item.conversation] == ["Pay Acme", "Calls pay"]
    assert item.source == "Settle the bill"


@pytest.mark.parametrize("how", ["batched", PER_CALL, "subagent", "breakpoint"])
def test_ending_a_thread_gives_each_open_call_a_result(asked, world, how):
    graph = {
        "subagent": lambda: delegating(agent([PAY])),
        "breakpoint": lambda: unguarded([PAY, MAIL], interrupt_before=["tools"]),
    }.get(how, lambda: agent([PAY, MAIL], mode=how))()
    desk, thread = asked(graph)
    if how == "per_call":
        settle(desk, next(item for item in thread.items if item.title == "Mail"), "approve")
    if how == "breakpoint":
        settle(desk, thread.items[0], "cancel")
    else:
        desk.end(thread.id, by="lee")

    _, calling, *results = desk.wait(thread.id).values["messages"]
    assert sorted(each.tool_call_id for each in results) == [c["id"] for c in calling.tool_calls]
    assert (desk.thread(thread.id).status, world.effects("pay")) == ("cancelled", [])
    assert desk.core.engine.read(desk.core.stored(thread.id).thread_config).finished
