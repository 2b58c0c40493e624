"""Beside a LangGraph server, `approval` runs in this process."""

import threading
from contextlib import contextmanager

import pytest

from signoff import Desk
from signoff.desk.core import Core
from signoff.desk.maintenance import Maintenance
from signoff.domain import outcomes
from signoff.engines import server
from signoff.errors import Unavailable
from signoff.storage.opening import open_database
from tests.support.waiting import PATIENCE_SECONDS

REQUEST = {"title": "Refund", "data": {"amount": 40}}
pytestmark = pytest.mark.parametrize("side", ["server"])


def asked(desk, **options):
    return desk.wait(desk.submit("approval", REQUEST, **options).id)


def test_its_threads_stand_beside_the_servers_and_never_reach_it(desk, sdk, start):
    theirs, ours = start(desk, "chain"), asked(desk)
    desk.refresh()
    assert {item.thread_id for item in desk.waiting()} == {theirs.id, ours.id}
    assert [thread["thread_id"] for thread in sdk.threads.search()] == [theirs.id]


def test_it_goes_on_while_the_server_is_away(open_desk, proxy):
    proxy.fault = "down"
    desk = open_desk(proxy.url)
    user, thread = desk.as_user("ann"), asked(desk, thread_id="one")
    assert user.trouble()
    assert desk.submit("approval", REQUEST, thread_id="one").id == "one"

    delayed = desk.decide(thread.items[0].id, "approve", by="ann", delay=600)
    assert outcomes.NO_SERVER not in desk.core.decision(delayed.id).account.sentence
    desk.undo(delayed.id, by="ann")
    decision = desk.decide(desk.wait("one").items[0].id, "approve", by="ann")
    assert desk.wait("one").values["answer"]["verdict"] == "approved"
    assert desk.core.engine.nodes_run(desk.core.stored("one").thread_config, decision.id) == ["ask"]

    assert desk.wait(desk.send("one", REQUEST, by="ann").id).status == "waiting"
    assert user.remedies("one").current == ["ask"]
    desk.end("one", by="ann")
    assert desk.wait("one").status == "cancelled"


def test_a_run_is_stopped_while_the_server_is_away(db, proxy):
    has_begun, may_go_on = threading.Event(), threading.Event()

    @contextmanager
    def held():
        has_begun.set()
        may_go_on.wait(PATIENCE_SECONDS)
        yield

    proxy.fault, database = "down", open_database(db, None)
    with Desk(Core(database, server.catalog_of(proxy.url, None), 1, around_runs=held)) as desk:
        thread = desk.submit("approval", REQUEST)
        assert has_begun.wait(PATIENCE_SECONDS)
        desk.stop(thread.id, by="ann")
        may_go_on.set()
        assert desk.thread(thread.id).status == "failed"


def test_a_new_config_reaches_its_waiting_items(open_desk):
    thread = asked(desk := open_desk())
    desk.close()
    desk = open_desk(config={"graphs": {"approval": {"subject": ["data.amount"]}}})
    desk.refresh()
    assert [(item.thread_id, item.subject) for item in desk.waiting()] == [
        (thread.id, "Amount: 40")
    ]


def test_forgetting_erases_its_checkpoints_but_needs_the_server(open_desk, proxy):
    desk = open_desk(proxy.url)
    thread, maintenance = asked(desk, owner="zoe"), Maintenance(desk.core)
    proxy.fault = "down"
    with pytest.raises(Unavailable):  # It may hold more of hers.
        maintenance.forget("zoe", by="ann")
    proxy.fault = None
    assert [*maintenance.forget("zoe", by="ann").threads] == [thread.id]
    assert desk.core.database.saver.get_tuple({"configurable": {"thread_id": thread.id}}) is None
    assert (desk.thread(thread.id).values, desk.waiting()) == ({}, [])
