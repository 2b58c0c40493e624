"""`title`, `subject`, `owner` and `show` in signoff.toml, wherever the threads live."""

from typing import TypedDict
from uuid import uuid4

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from signoff import Conflict, InvalidAnswer, InvalidInput
from signoff.desk.maintenance import Maintenance
from signoff.storage.tables import jobs
from tests.support.sides import everywhere
from tests.support.waiting import until

KEY = "sk-" + "a1B2" * 10


def of(graph, **settings):
    return {"graphs": {graph: settings}}


def theirs(outside, name, *, configurable=None, metadata=None):
    graph, config = outside(name, thread_id := str(uuid4()))
    config["configurable"] |= configurable or {}
    config["metadata"] |= metadata or {}
    graph.invoke({"amount": 40, "phase": "kim"}, config)
    return thread_id


@everywhere
def test_a_changed_file_applies_to_what_waits_and_changes_no_id(open_desk, start, outside):
    desk = open_desk()
    start(desk, "payment", {"amount": 40, "phase": "kim"})
    theirs(outside, "payment")
    desk.refresh()
    ids = [item.id for item in desk.waiting()]
    settings = {"title": "Bills", "subject": ["state.phase", "data.amount", "data.absent"]}
    open_desk(config=of("payment", **settings, owner="state.phase", show=["amount", "answers"]))
    desk.refresh()

    user = desk.as_user("lee")
    assert [item.id for item in desk.waiting(search="kim")] == ids
    assert [(item.subject, item.owner, item.state) for item in desk.waiting()] == 2 * [
        ("Phase: kim · Amount: 40", "kim", {"amount": 40, "answers": []})
    ]
    assert [thread.owner for thread in user.threads(search="kim")] == ["kim", "kim"]
    assert user.workflow("payment").title == "Bills"

    decision = desk.decide(ids[0], "approve", by="lee")
    assert desk.wait(decision.thread_id).status == "done"
    assert user.receipt(decision.id).decision.item.state == {"amount": 40, "answers": []}

    open_desk(config={})
    desk.refresh()
    assert [(item.subject, item.owner, item.state) for item in desk.waiting()] == [
        ("Amount: 40", None, {})
    ]
    assert user.workflow("payment").title == "Payment"


@everywhere
@pytest.mark.parametrize("place", ["configurable", "metadata"])
def test_an_owner_from_the_file_is_forgotten_with_threads_that_ended_before_it(
    open_desk, outside, place
):
    desk = open_desk()
    ended, other = (theirs(outside, "chain", **{place: {"user_id": id}}) for id in (7, "bo"))
    desk.decide(desk.thread(ended).items[0].id, "reply", "yes", by="lee")
    assert desk.wait(ended).status == "done"
    desk = open_desk(config=of("chain", owner=f"{place}.user_id", show=["amount"]))
    later = theirs(outside, "chain", **{place: {"user_id": 7}})
    decision = desk.decide(desk.thread(later).items[0].id, "reply", "yes", by="lee")
    assert (decision.item.owner, desk.wait(later).owner) == ("7", "7")

    assert Maintenance(desk.core).forget("7", by="lee").threads.keys() == {ended, later}
    erased = desk.as_user("lee").decision(decision.id).item
    assert (erased.state, erased.details, erased.subject) == ({}, [], "")
    assert [(item.thread_id, item.owner) for item in desk.waiting()] == [(other, "bo")]


@everywhere
def test_a_submitted_owner_wins(open_desk, start):
    desk = open_desk(config=of("twice", owner="state.phase"))
    given = {"phase": "kim"}
    for thread, owner in [
        (start(desk, "twice", given, owner="bo"), "bo"),
        (start(desk, "twice", given), "kim"),
    ]:
        desk.decide(thread.items[0].id, "reply", "yes", by="lee")
        after = desk.wait(thread.id)
        assert (thread.items[0].owner, after.owner, after.items[0].owner) == (owner,) * 3


@everywhere
def test_an_owner_from_the_file_follows_the_file_and_a_submitted_one_stays(open_desk, start):
    desk = open_desk(config=of("chain", owner="state.phase"))
    user, given = desk.as_user("lee"), {"amount": 7, "phase": "kim"}
    threads = [start(desk, "chain", given), start(desk, "chain", given, owner="kim")]
    for config, owner in [(of("chain", owner="state.amount"), "7"), ({}, None)]:
        open_desk(config=config)
        desk.refresh()
        assert [desk.thread(each.id).owner for each in threads] == [owner, "kim"]
        assert [item.owner for item in desk.waiting()] == [owner, "kim"]
    assert {thread.subject for thread in user.threads()} == {"first · Amount: 7"}


def test_search_finds_what_a_row_or_a_card_shows_of_the_state(open_desk, start):
    desk = open_desk()
    _, bos = (start(desk, "payment", {"amount": 40, "phase": name}) for name in ("ana", "bolt"))
    assert [item.thread_id for item in desk.waiting(search="bolt")] == [bos.id]


def test_each_turn_of_another_program_has_its_own_owner(open_desk, outside):
    desk = open_desk(config=of("chain", owner="configurable.user_id"))
    graph, config = outside("chain", "shared")
    for owner in ("ana", "bo"):
        config["configurable"]["user_id"] = owner
        graph.invoke({"amount": 40}, config)
        thread = desk.thread("shared")
        assert (thread.owner, thread.items[0].owner) == (owner, owner)


def test_decisions_for_an_owner_from_the_file_wait_for_that_owners_lock(open_desk, start):
    desk = open_desk(config=of("chain", owner="state.phase"), workers=1)
    kims, bos = (start(desk, "chain", {"phase": name}) for name in ("kim", "bo"))
    with desk.core.database.locks.attempt("owner", "kim") as is_ours:
        for thread in (kims, bos):
            desk.decide(thread.items[0].id, "reply", "yes", by="lee")
        assert is_ours
        assert (desk.wait(bos.id).status, desk.thread(kims.id).status) == ("done", "running")
    assert desk.wait(kims.id).status == "done"


@everywhere
def test_a_decision_does_not_outlast_a_change_in_a_shown_field(open_desk, start, world):
    desk = open_desk(config=of("parallel", show=["answers"]))
    thread = start(desk, "parallel")
    asked = {item.title: item for item in thread.items}
    desk.decide(asked["left"].id, "reply", "yes", by="lee")
    (again,) = desk.wait(thread.id).items
    with pytest.raises(Conflict):  # From a card that was open meanwhile.
        desk.decide(asked["right"].id, "reply", "yes", by="lee")
    assert again.state == {"answers": [["left", "yes"]]}
    desk.decide(again.id, "reply", "no", by="lee")
    assert (desk.wait(thread.id).status, world.effects("right")) == ("done", [("right", "no")])


@pytest.mark.parametrize("side", ["sqlite", "server"])
@pytest.mark.parametrize(("volatile", "state"), [([], "stale"), (["state.answers"], "done")])
def test_a_stored_decision_is_not_used_once_a_shown_field_has_changed(
    open_desk, start, world, volatile, state
):
    desk = open_desk(config=of("parallel", show=["answers"], volatile=volatile))
    thread = start(desk, "parallel")
    asked, user = {item.title: item for item in thread.items}, desk.as_user("lee")
    late = desk.decide(asked["right"].id, "reply", "yes", by="lee", delay=3600)
    first = desk.decide(asked["left"].id, "reply", "yes", by="lee")
    until(lambda: user.decision(first.id).state == "done")
    with desk.core.database.write() as connection:  # Its delay is over.
        connection.execute(jobs.update().values(due_at=late.at))
    desk.core.workers.wake()
    after = desk.wait(thread.id)
    assert user.decision(late.id).state == state
    assert (len(after.items), len(world.effects("right"))) == (
        (1, 0) if state == "stale" else (0, 1)
    )


class Inner(TypedDict, total=False):
    draft: str


class Outer(TypedDict, total=False):
    text: str
    login: dict


def nested():
    inner = StateGraph(Inner).add_sequence(
        [("write", lambda state: {"draft": "Hi"}), ("ask", lambda state: interrupt(["a"]))]
    )
    inner = inner.add_edge(START, "write").compile()
    return {"mail": StateGraph(Outer).add_node("inner", inner).add_edge(START, "inner")}


def test_shown_fields_include_a_subgraphs_and_hide_secrets(open_desk, start):
    settings = {"show": ["draft", "text", "login"], "subject": ["state.login.password"]}
    desk = open_desk(nested(), config=of("mail", title="Mails", **settings))
    (item,) = start(desk, "mail", {"text": f"a {KEY}", "login": {"password": "hunter2"}}).items
    assert item.state == {"draft": "Hi", "text": "a [hidden]", "login": {"password": "[hidden]"}}
    assert (item.title, item.subject) == ("Mails", "Password: [hidden]")


def test_an_item_is_held_while_a_shown_field_is_too_large_to_show(open_desk, start):
    desk = open_desk(nested(), config=of("mail", show=["text"]))
    (item,) = start(desk, "mail", {"text": "word " * 120_000}).items
    with pytest.raises(InvalidAnswer, match="out of `show`"):
        desk.decide(item.id, "reply", "yes", by="lee")
    open_desk(nested(), config={})
    desk.refresh()
    assert [(each.id, each.held) for each in desk.waiting()] == [(item.id, None)]


@pytest.mark.parametrize("side", ["sqlite", "server"])
def test_an_unknown_field_or_a_malformed_path_stops_the_start(open_desk):
    for settings, said in [
        ({"show": ["amont"]}, "`show` names 'amont', .* did you mean amount"),
        ({"subject": ["state.amont.x"]}, "`subject` names 'amont'"),
        ({"owner": "state.user"}, "`owner` names 'user'"),
        ({"subject": ["amount"]}, '\'amount\' should read "data.NAME" or "state.NAME"'),
        ({"subject": ["data..a"]}, "'data..a' should read"),
        ({"subject": ["data.lines[0]"]}, r"'data.lines\[0\]' should read"),
        ({"owner": "data.user"}, "'data.user' should read \"configurable.NAME\" or"),
        ({"title": " "}, "graphs.payment.title: it should be one line"),
    ]:
        with pytest.raises(InvalidInput, match=said):
            open_desk(config=of("payment", **settings))
