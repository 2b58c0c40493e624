"""Who is told of a queue's items and threads, and of what rules decide."""

import pytest

from signoff import Desk, InvalidInput, notifications
from signoff.config.settings import Settings
from signoff.desk.automation import Automation
from signoff.storage.configs import Configs
from tests.support.queued import CONFIG, GRAPHS, MARKER, QUEUES, case, start
from tests.support.sides import both_databases
from tests.support.waiting import until

MINUTE = 60
ONE_WAITS, ONE_FAILED = "1 item is waiting for review", "1 thread has failed"
TOLD = {name: queue | {"notify_from": f"{name.upper()}_NOTIFY"} for name, queue in QUEUES.items()}


@pytest.fixture
def desk(db):
    with Desk.open(db, GRAPHS, config=CONFIG | {"queues": TOLD}, workers=1) as desk:
        yield desk


@pytest.fixture
def hooks(receiver, monkeypatch):
    found = {name: receiver() for name in QUEUES}
    for name, hook in found.items():
        monkeypatch.setenv(TOLD[name]["notify_from"], hook.url)
    return found["finance"], found["legal"]


def put_in_force(desk, *rules, queues=TOLD):
    config = {"queues": queues, "rules": [*CONFIG["rules"], *rules]}
    Configs(desk.core.database).store(config, "ops", replace=True)
    desk.core.config.refresh()


def approve(desk, item, by="lee"):
    return desk.wait(desk.decide(item.id, "approve", by=by).thread_id)


@both_databases
def test_a_queues_items_and_failures_go_to_its_targets_alone(desk, notifier, hook, hooks):
    (finance, legal), after = hooks, notifier(notify_content=True)
    start(desk, case("lisbon", 5))
    item = start(desk, case(MARKER, 500, fails=True)).items[0]
    after(0)
    approve(desk, item)
    after(MINUTE)
    assert (hook.titles, finance.titles, legal.titles) == ([ONE_WAITS], [ONE_WAITS, ONE_FAILED], [])
    assert MARKER not in repr(hook.received)
    assert all(MARKER in each["message"] for each in finance.received)


@both_databases
def test_an_item_is_announced_wherever_it_is_handed_and_to_a_second_approver(
    desk, notifier, hook, hooks
):
    put_in_force(desk, {"name": "two", "when": "true", "approvals": 2})
    finance, legal = hooks
    item = start(desk, case(MARKER, 500, fails=True)).items[0]
    steps = [
        lambda: None,
        lambda: desk.hand_over(item.id, "legal", by="lee"),
        lambda: desk.hand_over(item.id, "finance", by="lex"),
        lambda: approve(desk, item),
        lambda: put_in_force(desk, {"name": "both", "when": "true", "approvals": 2}),
        lambda: approve(desk, item, "ana"),
    ]
    told = []
    for seconds, step in zip([0, 50, 100, 150, 200, 280], steps, strict=True):
        step()
        notifier(notify_content=True)(seconds)  # A new collector, whose clock is not ahead.
        told.append((len(finance.titles), len(legal.titles)))
    assert told == [(1, 0), (1, 1), (2, 1), (3, 1), (3, 1), (4, 2)]
    assert (hook.titles, legal.titles[-1]) == ([], ONE_FAILED)
    # Neither queue may see a thread that has been in both.
    assert MARKER not in repr([finance.received[-1], legal.received[-1]])


def test_a_threads_next_question_is_announced_at_once_if_it_is_for_a_queue(desk, notifier, hooks):
    approve(desk, start(desk, case("lisbon", 5), case(MARKER, 500)).items[0])
    notifier()(0)
    assert hooks[0].titles == [ONE_WAITS]


def test_a_target_that_two_settings_list_gets_one_message(desk, notifier, hook, hooks, monkeypatch):
    monkeypatch.setenv("FINANCE_NOTIFY", hook.url)
    for amount in (5, 500):
        start(desk, case("kim", amount))
    notifier()(0)
    assert hook.titles == ["2 items are waiting for review"]


def test_a_missing_setting_is_named_and_its_queue_is_told_to_nobody(desk, notifier, hook, caplog):
    after = notifier()
    assert "The setting FINANCE_NOTIFY is missing" in caplog.text
    start(desk, case(MARKER, 500))
    after(0)
    assert hook.titles == []


def test_a_target_that_cannot_be_used_stops_the_start_and_is_not_quoted(desk, monkeypatch):
    monkeypatch.setenv("FINANCE_NOTIFY", "nothing://hunter2")
    with pytest.raises(InvalidInput, match=r"^URL 1 of FINANCE_NOTIFY is not one that Apprise"):
        notifications.start(desk.core, Settings())


@pytest.mark.parametrize("name", ["json://example.com/hook", "SIGNOFF_NOTIFY_FINANCE"])
def test_notify_from_takes_only_the_name_of_a_setting(db, name):
    with pytest.raises(InvalidInput, match="FINANCE_NOTIFY"):
        Desk.open(db, GRAPHS, config={"queues": {"finance": {"notify_from": name}}})


def test_targets_follow_a_file_that_is_loaded_later(desk, hooks, monkeypatch):
    monkeypatch.setattr(notifications, "COLLECT_SECONDS", 0.05)
    put_in_force(desk, queues=QUEUES)
    notifications.start(desk.core, Settings())
    put_in_force(desk)
    start(desk, case(MARKER, 500))
    until(lambda: hooks[0].titles == [ONE_WAITS])


@pytest.mark.parametrize(
    ("more", "at_first", "in_the_end"),
    [({}, 0, 0), ({"spot_check": 1}, 1, 1), ({"daily_limit": 1}, 0, 1)],
)
def test_only_what_a_rule_leaves_to_a_person_is_announced(
    desk, notifier, hook, monkeypatch, more, at_first, in_the_end
):
    put_in_force(desk, {"name": "small", "when": "true", "auto": "approve", "spot_check": 0} | more)
    after = notifier()
    with monkeypatch.context() as patch:  # The collector looks before the rule has decided.
        patch.setattr(Automation, "_decide", lambda *_: False)
        thread = start(desk, case("kim", 5))
        after(0)
        assert (len(thread.items), hook.titles) == (1, [ONE_WAITS] * at_first)
    desk.wait(thread.id)
    after(MINUTE)
    assert hook.titles == [ONE_WAITS] * in_the_end
