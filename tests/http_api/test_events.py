"""Which events a thread makes, and that polling misses none."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from signoff import Desk, InvalidInput
from signoff.desk.maintenance import Maintenance
from signoff.storage import outbox
from signoff.storage.backups import back_up
from tests.support import ruled
from tests.support.http import refused
from tests.support.sides import both_databases
from tests.support.waiting import until

REFUND = {"data": {"amount": 40}}
WAITING, DECIDED, FINISHED, FAILED = (
    "item.waiting",
    "item.decided",
    "thread.finished",
    "thread.failed",
)


def told(caller):
    events = caller.ok("/events")["events"]
    return [(each["type"], *(d["verdict"] for d in each["data"]["decisions"])) for each in events]


@both_databases
def test_each_step_is_told_once_with_its_verdicts(api, bot):
    thread = bot.start("kit", REFUND)
    bot.decide(thread, "edit", value={"amount": 35})
    last = bot.decide(bot.settled(thread), "approve")
    bot.settled(thread)
    api.desk.refresh()

    assert told(bot) == [
        *[(WAITING,), (DECIDED, "revised")],
        *[(WAITING,), (DECIDED, "approved"), (FINISHED, "revised", "approved")],
    ]
    finished = bot.ok("/events")["events"][-1]
    assert finished["data"]["decisions"][-1] == {
        **{"id": last["id"], "item_id": last["item_id"], "verdict": "approved"},
        **{"state": "done", "outcome": "took_effect", "rule": None},
    }
    assert finished["data"] | {"decisions": None} == {
        **{"thread_id": thread["id"], "graph": "kit", "status": "done", "decisions": None}
    }


def test_a_decision_is_told_only_once_it_cannot_be_undone(bot):
    thread = bot.start("failing", REFUND)
    undone = bot.decide(thread, "cancel", delay=600)
    bot.do(f"/decisions/{undone['id']}/undo")
    assert told(bot) == [(WAITING,)]

    bot.decide(thread, "approve", delay=0.01)
    bot.settled(thread)
    bot.settled(bot.do(f"/threads/{thread['id']}/retry"))
    bot.settled(bot.do(f"/threads/{thread['id']}/end"))

    after = [
        (DECIDED, "approved"),
        (FAILED, "approved"),
        (FAILED, "approved"),
        (FINISHED, "approved"),
    ]
    assert told(bot) == [(WAITING,), *after]
    last = bot.ok("/events")["events"][-1]["data"]
    assert (last["status"], last["decisions"][0]["state"]) == ("cancelled", "failed")


def test_an_approval_that_never_ran_is_in_no_event(bot):
    thread = bot.start("kit", REFUND)
    bot.decide(thread, "approve", delay=600)
    bot.settled(bot.do(f"/threads/{thread['id']}/end"))
    assert told(bot) == [(WAITING,), (FINISHED,)]


def test_a_partial_approval_is_no_decision_and_a_rules_item_never_waits(open_api):
    rules = [ruled.rule("large", "data.amount > 100", approvals=2)]
    api = open_api({"rules": [*rules, ruled.rule("small", "data.amount < 100", auto="approve")]})
    viewer = api.caller("viewer")
    (item,) = ruled.start(api.desk, "kit", {"amount": 400}).items
    api.desk.decide(item.id, "approve", by="kim")
    assert (told(viewer), viewer.ok(f"/threads/{item.thread_id}")["decisions"]) == (
        [(WAITING,)],
        [],
    )

    api.desk.wait(api.desk.decide(item.id, "approve", by="lee").thread_id)
    ruled.start(api.desk, "kit", {"amount": 4})

    assert told(viewer) == [(WAITING,), *[(DECIDED, "approved"), (FINISHED, "approved")] * 2]
    assert viewer.ok(f"/threads/{item.thread_id}")["decisions"][0]["approvers"] == ["kim", "lee"]


def test_an_item_that_is_handed_over_is_told_to_its_new_queue(open_api):
    api = open_api({"queues": {"finance": {}}})
    (item,) = ruled.start(api.desk, "kit", {"amount": 4}).items
    api.desk.hand_over(item.id, "finance", by="lee")
    events = api.caller("viewer", queues=["finance"]).ok("/events")["events"]
    assert [each["data"]["queue"] for each in events] == [None, "finance"]


def test_forgetting_a_waiting_thread_tells_that_it_is_over(api, bot):
    ruled.start(api.desk, "kit", {"amount": 4}, owner="kim")
    Maintenance(api.desk.core).forget("kim", by="lee")
    assert told(bot) == [(WAITING,), (FINISHED,)]


@both_databases
def test_another_programs_threads_are_told_from_when_they_wait(api, bot, outside):
    graph, config = outside("inbox", "theirs", ruled.inbox)
    graph.invoke(REFUND, config)
    quick, its_config = outside("stopped", "over already", ruled.stopped)
    quick.invoke(REFUND, its_config)
    api.desk.refresh()
    quick.invoke(None, its_config)
    api.desk.refresh()
    assert sorted(told(bot)) == [(WAITING,), (WAITING,), (FINISHED,)]


def test_a_cursor_goes_on_where_it_left_off(bot, shop):
    for caller in (shop, bot, shop, shop, bot):
        caller.start("kit", REFUND)
    first = shop.ok("/events", limit=2)
    second = shop.ok("/events", limit=2, after=first["next"])
    assert first["events"] + second["events"] == shop.ok("/events")["events"]
    assert (len(first["events"]), len(second["events"])) == (2, 1)
    assert shop.ok("/events", after=second["next"]) == {"events": [], "next": second["next"]}


def test_a_cursor_from_before_a_restore_is_refused(bot, db, tmp_path):
    back_up(db, tmp_path / "backup.db")
    bot.start("kit", REFUND)
    cursor = bot.ok("/events")["next"]
    with Desk.open(tmp_path / "backup.db", ruled.GRAPHS) as restored:
        for amount in (1, 2):
            ruled.start(restored, "kit", {"amount": amount})
        with pytest.raises(InvalidInput, match="has been restored"):
            restored.as_user("lee").events(cursor)
    refused(bot.get("/events?after=99999999999999999999-x"), 422)


@pytest.mark.parametrize("side", ["postgres"])
def test_polling_misses_no_event_that_commits_after_a_later_one(api, bot):
    # Ended ones: after a made-up end, the watcher might rightly tell again that a thread waits.
    waiting = [bot.start("kit", REFUND)["id"] for _ in range(2)]
    slow, quick = (bot.settled(bot.do(f"/threads/{id}/end"))["id"] for id in waiting)
    database, cursor = api.desk.core.database, bot.ok("/events")["next"]
    has_number, may_commit = threading.Event(), threading.Event()

    def write_slowly():
        with database.write(slow) as connection:
            outbox.add_over(connection, slow, "cancelled")
            has_number.set()
            may_commit.wait()

    def is_held_up():
        with database.read() as connection:
            return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    with ThreadPoolExecutor() as pool:
        pool.submit(write_slowly)
        has_number.wait()
        try:
            with database.write(quick) as connection:
                outbox.add_over(connection, quick, "cancelled")
            polling = pool.submit(bot.ok, "/events", after=cursor)
            until(lambda: polling.done() or is_held_up())
        finally:
            may_commit.set()
    first = polling.result()
    events = first["events"] + bot.ok("/events", after=first["next"])["events"]
    assert [each["data"]["thread_id"] for each in events] == [slow, quick]
