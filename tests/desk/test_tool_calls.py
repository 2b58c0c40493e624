"""Other people's formats, judged by what the tool or the node received."""

from typing import Literal

import pytest
from langchain.agents.middleware import wrap_model_call, wrap_tool_call
from langgraph.types import interrupt
from pydantic import BaseModel

from signoff import InvalidAnswer
from tests import flows
from tests.agents import MAIL, PAY, agent, unguarded

both_modes = pytest.mark.parametrize("mode", ["batched", "per_call"])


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
        (("edit", {"urgent": None}), ("Acme", 40, False)),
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
        lambda: "x" * 20_000_000,
        lambda: list(range(500_000)),
        lambda: deep(200),
        lambda: {"file": b"\xff\0" * 1000, "set": {1, "a"}, "nan": float("nan"), 7: (1, 2)},
        lambda: {"options": ["approve"], "data": {"\0": "\0"}, "question": 7},
        lambda: {"action_requests": [{"name": "pay", "args": {}}], "review_configs": []},
    ],
)
def test_any_payload_is_shown_in_bounded_form_and_can_be_answered(asked, payload):
    desk, _ = asked(echo(payload()))
    (item,) = desk.waiting()
    assert len(repr(item)) < 3_000_000
    assert settle(desk, item, "reply", "ok").status == "done"


def test_arguments_that_were_cut_short_are_never_sent_back(asked):
    huge = {"action": "send", "args": {"text": "x" * 2_000_000}}
    _, thread = asked(echo(REQUEST | {"action_request": huge}))
    assert thread.items[0].actions == ["cancel", "reply"]
    assert "cut short" in thread.items[0].notice
