"""What is told, and when."""

import json

import pytest

from signoff.storage import graphs, notices
from tests.support.sides import both_databases

pytestmark = both_databases

MINUTE, HOUR, DAY = 60, 3600, 86400
ONE_WAITS = "1 item is waiting for review"


def stored(desk, table="signoff_notices"):
    with desk.core.database.read() as connection:
        return connection.exec_driver_sql(f"SELECT * FROM {table}").all()


def index_anew(desk):
    graphs.forget_revisions(desk.core.database, "chain")
    desk.refresh()


def test_a_waiting_item_is_told_once_with_its_link(desk, start, notifier, hook):
    item, after = start().items[0], notifier()
    after(0)
    index_anew(desk)
    after(HOUR)
    notifier()(2 * HOUR)
    assert hook.titles == [ONE_WAITS]
    assert hook.received[0]["message"] == f"Waiting: Chain\nhttps://desk.test/review?item={item.id}"


def test_an_item_that_waits_too_long_is_told_once_more(desk, start, notifier, hook):
    item, after = start().items[0], notifier(notify_overdue_minutes=30)
    after(0)
    after(20 * MINUTE)
    assert hook.titles == [ONE_WAITS]
    after(31 * MINUTE)
    index_anew(desk)
    after(DAY)
    assert hook.titles == [ONE_WAITS, "1 item has waited too long"]
    assert item.id in hook.received[1]["message"]


@pytest.mark.parametrize("minutes", [0, float("inf")])
def test_the_reminder_can_be_turned_off(start, notifier, hook, minutes):
    start()
    after = notifier(notify_overdue_minutes=minutes)
    after(0)
    after(400 * DAY)
    assert hook.titles == [ONE_WAITS]


def test_an_item_that_became_overdue_while_the_target_was_down_counts_once(start, notifier, hook):
    start()
    after, hook.is_up = notifier(), False
    after(0)
    hook.is_up = True
    after(2 * DAY)
    assert hook.titles == ["1 item has waited too long"]


def test_each_failure_of_a_thread_is_told_once(desk, world, start, notifier, hook):
    world.break_("draft")
    thread, after = start(thread_id="a b&c"), notifier()
    after(0)
    after(10)
    assert hook.titles == ["1 thread has failed"]
    assert hook.received[0]["message"] == "Failed: Chain\nhttps://desk.test/threads?thread=a+b%26c"
    desk.retry(thread.id, by="lee")
    desk.wait(thread.id)
    after(20)
    after(2 * HOUR)
    assert hook.titles == ["1 thread has failed"] * 2


def test_what_was_settled_before_it_could_be_sent_is_left_out(desk, world, start, notifier, hook):
    decided, waits = start().items[0], start().items[0]
    world.break_("draft")
    ended, failed_twice = start(), start()
    after, hook.is_up = notifier(), False
    after(0)
    assert hook.refused[0]["title"].endswith(
        "2 threads have failed, 2 items are waiting for review"
    )
    desk.decide(decided.id, "reply", "yes", by="lee")
    desk.end(ended.id, by="lee")
    desk.retry(failed_twice.id, by="lee")
    desk.wait(failed_twice.id)
    hook.is_up = True
    after(MINUTE)
    assert hook.titles == [f"1 thread has failed, {ONE_WAITS}"]
    assert waits.id in hook.received[0]["message"]
    assert failed_twice.id in hook.received[0]["message"]


def test_a_question_that_comes_straight_back_is_told_only_if_left(desk, start, notifier, hook):
    thread, after = start("edit_loop"), notifier()
    after(0)
    for seconds in (MINUTE, 2 * MINUTE):
        desk.decide(thread.items[0].id, "reply", "shorter", by="lee")
        thread = desk.wait(thread.id)
        after(seconds)
    assert hook.titles == [ONE_WAITS]
    after(6 * MINUTE)
    assert hook.titles == [ONE_WAITS] * 2
    assert thread.items[0].id in hook.received[1]["message"]


def test_an_undone_decision_does_not_announce_its_item_again(desk, start, notifier, hook):
    item, after = start().items[0], notifier()
    after(0)
    decision = desk.decide(item.id, "reply", "yes", by="lee", delay=600)
    after(2 * HOUR)  # with a sweep, while the item is out of the inbox
    desk.undo(decision.id, by="lee")
    after(4 * HOUR)
    assert hook.titles == [ONE_WAITS]


def test_a_full_inbox_is_one_message(start, notifier, hook, monkeypatch):
    monkeypatch.setattr(notices, "BATCH", 3)
    first = [start().items[0] for _ in range(10)][:3]
    notifier()(0)
    assert hook.titles == ["10 items are waiting for review"]
    lines = hook.received[0]["message"].splitlines()
    assert [line.rpartition("=")[2] for line in lines[1:9:3]] == [item.id for item in first]
    assert lines[9:] == ["Waiting: 7 more", "https://desk.test/"]


def test_a_long_import_is_a_few_messages_and_calm_ends_the_grouping(start, notifier, hook):
    after = notifier()
    for seconds in range(0, 10 * MINUTE, 20):
        start()
        after(seconds)
    after(20 * MINUTE)
    assert len(hook.titles) <= 7
    assert sum(int(title.split()[0]) for title in hook.titles) == 30
    hook.received.clear()
    for seconds in (HOUR, HOUR + 10):
        start()
        after(seconds)
    assert hook.titles == [ONE_WAITS] * 2


def test_content_is_sent_only_if_asked_for_and_never_stored(
    desk, world, start, notifier, hook, receiver
):
    start("payment", amount=987654321, owner="Kimberly")
    world.break_("draft")
    start(owner="Leopold")
    trusted = receiver()
    notifier()(0)
    notifier(trusted.url, notify_content=True)(0)
    assert hook.titles == trusted.titles == [f"1 thread has failed, {ONE_WAITS}"]
    tables = str(stored(desk) + stored(desk, "signoff_targets"))
    for content in ("Pay?", "Kimberly", "Leopold", "draft is down"):
        assert content in trusted.received[0]["message"]
        assert content not in json.dumps(hook.received) + tables


def test_notices_go_when_their_cause_has(desk, start, notifier, hook, monkeypatch):
    monkeypatch.setattr(notices, "BATCH", 2)
    waits, *others = (start() for _ in range(6))
    after = notifier()
    after(0)
    for thread in others:
        desk.decide(thread.items[0].id, "reply", "yes", by="lee")
        desk.wait(thread.id)
    after(2 * HOUR)
    assert [row[1] for row in stored(desk)] == [waits.id]
    start()  # Its notice must not take the number of one that is gone.
    after(3 * HOUR)
    assert hook.titles == ["6 items are waiting for review", ONE_WAITS]
