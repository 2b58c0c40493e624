"""On a server, a thread goes on with the settings of the run that asked, and stops where it did."""

import pytest

from signoff import InvalidAnswer, InvalidInput

pytestmark = pytest.mark.parametrize("side", ["server"])

PAY = {"messages": [("user", "Pay")]}


@pytest.fixture
def theirs(sdk):
    """Runs a graph as another client does, and returns the thread's id."""

    def theirs(thread_id=None, graph="settled", **options):
        thread_id = sdk.threads.create(thread_id=thread_id, if_exists="do_nothing")["thread_id"]
        sdk.runs.wait(thread_id, graph, **{"input": {"amount": 40}} | options)
        return thread_id

    return theirs


def resumed(desk, thread_id):
    desk.decide(desk.thread(thread_id).items[0].id, "reply", "yes", by="lee")
    return desk.wait(thread_id).values["answers"][-1]


def given(**configurable):
    return {"config": {"configurable": configurable}}


def without_runs(sdk, thread_id):
    return sdk.threads.copy(thread_id)["thread_id"]


def settings_for(thread_id, metadata, values):
    return {"context": {"target": f"{metadata['user']}'s"}}


def test_a_later_turn_resumes_with_all_of_its_own_settings(desk, sdk, theirs):
    thread_id = theirs(**given(user="alice", target="test"))
    assert resumed(desk, thread_id)["limit"] == 1000
    assistant = sdk.assistants.create("settled")["assistant_id"]
    config = {"configurable": {"user": "bob", "target": "staging"}, "recursion_limit": 7}
    headers, metadata = {"x-customer": "acme"}, {"ticket": 4}

    theirs(thread_id, assistant, config=config, headers=headers, metadata=metadata)

    assert resumed(desk, thread_id) == {
        **config["configurable"],
        **headers,
        **metadata,
        "assistant_id": assistant,
        "limit": 7,
    }


def test_a_context_is_kept_beside_a_header_and_a_turn_without_one_gets_none(desk, theirs):
    thread_id = theirs(context={"target": "staging", "user": "x"}, headers={"x-customer": "acme"})
    found = resumed(desk, thread_id)
    assert (found["target"], found["x-customer"], found["user"]) == ("staging", "acme", None)
    found = resumed(desk, theirs(thread_id))
    assert (found["target"], found["x-customer"]) == ("production", None)


@pytest.mark.parametrize("as_node", ["__start__", "__copy__"])
def test_a_fork_or_an_update_keeps_the_settings_of_its_parent(desk, sdk, theirs, as_node):
    thread_id = theirs(context={"target": "first"})
    asking = sdk.threads.get_state(thread_id)["checkpoint"]
    theirs(thread_id, context={"target": "second"})

    values = {"amount": 1} if as_node == "__start__" else None
    sdk.threads.update_state(thread_id, values, as_node=as_node, checkpoint=asking)

    if values:
        desk.decide(desk.thread(thread_id).items[0].id, "approve", by="lee")
    else:
        desk.retry(thread_id, by="lee")
    desk.wait(thread_id)
    assert resumed(desk, thread_id)["target"] == "first"


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_turn_by_another_graph_is_followed(desk, start, sdk, theirs, is_deleted):
    thread_id = start(desk, "chain", owner="kim").id
    if is_deleted:
        sdk.threads.delete(thread_id)
    thread = desk.thread(theirs(thread_id, context={"target": "staging"}))
    assert (thread.graph, thread.owner) == ("settled", None if is_deleted else "kim")
    assert resumed(desk, thread_id)["target"] == "staging"


def test_a_thread_whose_run_is_lost_is_held_until_an_admin_supplies_its_context(desk, sdk, theirs):
    thread_id = without_runs(sdk, theirs(**given(user="bob", target="staging")))
    (item,) = desk.thread(thread_id).items
    with pytest.raises(InvalidAnswer, match="no longer has the run"):
        desk.decide(item.id, "reply", "yes", by="lee")
    with pytest.raises(InvalidInput, match="traget"):
        desk.supply_context(thread_id, {"traget": "test"}, by="kim")

    desk.supply_context(thread_id, {"target": "test"}, by="kim")

    assert desk.thread(thread_id).items[0].context == {"target": "test"}
    found = resumed(desk, thread_id)
    assert (found["target"], found["user"]) == ("test", "bob")


@pytest.mark.parametrize(
    ("config", "target"),
    [({"context": {}}, "production"), ({"resume_with": f"{__name__}:settings_for"}, "bob's")],
)
def test_or_until_the_operator_does(open_desk, sdk, theirs, config, target):
    thread_id = without_runs(sdk, theirs(**given(user="bob", target="staging")))
    with open_desk() as desk:
        assert desk.thread(thread_id).items[0].held
    desk = open_desk(config={"graphs": {"settled": config}})
    desk.refresh()
    assert [i.context for i in desk.waiting() if i.thread_id == thread_id] == [{"target": target}]
    assert resumed(desk, thread_id)["target"] == target


def test_a_copy_of_one_of_its_own_threads_is_another_thread(desk, start, sdk, world):
    thread = start(desk, "chain", thread_id="order-1")
    copy = without_runs(sdk, sdk.threads.search()[0]["thread_id"])
    sdk.runs.wait(copy, "chain", **given(world=str(world.folder)))
    desk.refresh()
    assert {item.thread_id for item in desk.waiting()} == {thread.id, copy}


def test_a_loop_is_stopped_at_the_step_limit(open_desk, start):
    desk = open_desk(config={"graphs": {"looping": {"step_limit": 12}}})
    decision = desk.decide(start(desk, "looping").items[0].id, "reply", "yes", by="lee")
    assert "It took 12 steps" in desk.wait(decision.thread_id).error


def test_a_node_that_waits_for_a_state_change_goes_on_once_it_has_one(desk, start, sdk, world):
    (item,) = start(desk, "limited").items
    assert (item.actions, "over the limit" in item.description) == (["approve", "cancel"], True)
    sdk.threads.update_state(item.thread_id, {"amount": 5}, as_node="draft")
    desk.decide(desk.thread(item.thread_id).items[0].id, "approve", by="lee")
    assert (desk.wait(item.thread_id).status, world.effects()) == ("done", [("pay", 5)])


def test_a_removed_state_key_does_not_trap_a_breakpoint(desk, sdk, theirs, world):
    settings = given(world=str(world.folder))
    thread_id = theirs(graph="before_pay_once", input={"legacy": "x"}, **settings)
    theirs(thread_id, "before_pay", **settings)
    desk.decide(desk.thread(thread_id).items[0].id, "approve", by="lee")
    assert (desk.wait(thread_id).status, world.effects("pay")) == ("done", [("pay",)])


def test_a_breakpoint_in_a_hidden_subgraph_is_passed_only_by_a_retry_that_says_so(
    desk, start, world
):
    thread = desk.wait(
        desk.decide(start(desk, "guarded_unseen").items[0].id, "approve", by="lee").thread_id
    )
    assert ("cannot be shown" in thread.error, world.effects("pay")) == (True, [])
    assert desk.as_user("lee").remedies(thread.id).never_begun == ["outer"]


@pytest.mark.parametrize("state", ["MessagesState", "Added", "Replaced"])
def test_cancel_at_a_breakpoint_answers_open_tool_calls(desk, start, sdk, world, state):
    (item,) = start(
        desk, f"calling_{state}", {"messages": [{"role": "user", "content": "Pay"}]}
    ).items
    thread = desk.wait(desk.decide(item.id, "cancel", by="lee").thread_id)
    asked, _, result = thread.values["messages"]
    assert (asked["content"], result["tool_call_id"], result["status"]) == (
        "Pay",
        "call-1",
        "error",
    )
    assert (thread.status, sdk.threads.get(thread.id)["status"]) == ("cancelled", "idle")
    assert world.effects() == []


@pytest.mark.parametrize("graph", ["batched", "delegating"])
def test_so_does_end(desk, start, world, graph):
    thread = start(desk, graph, PAY)
    desk.end(thread.id, by="lee")
    messages = desk.wait(thread.id).values["messages"]
    assert [message["type"] for message in messages] == ["human", "ai", "tool"]
    assert world.effects() == []


@pytest.mark.parametrize("graph", ["batched", "private_agent", "delegating"])
def test_a_call_shows_its_agents_messages_and_one_that_the_tool_refused_says_so(
    desk, start, world, graph
):
    (item,) = start(desk, graph, PAY).items
    assert item.conversation[-1]["text"].startswith("Calls pay")
    assert not item.repeats
    desk.decide(item.id, "edit", {"amount": {"$omit": True}}, by="lee")
    desk.wait(item.thread_id)
    assert (desk.history(item.thread_id)[-1].kind, world.effects()) == ("tool_error", [])
