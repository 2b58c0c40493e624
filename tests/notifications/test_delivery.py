"""That a message arrives, whatever happens to its target or to the process."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from signoff import Desk, notifications
from signoff.config.settings import Settings
from signoff.errors import InvalidInput
from tests.browser.driving import plan, signoff_serve
from tests.support.sides import both_databases
from tests.support.waiting import until


def test_a_notification_reaches_a_webhook_that_was_down_also_across_a_restart(tmp_path, hook):
    def logged(event):
        return server.log.read_text().count(f"A notification was {event}")

    hook.is_up = False
    with Desk.open(tmp_path / "signoff.db") as desk:
        item = plan(desk)
    variables = {"SIGNOFF_NOTIFY": hook.url, "SIGNOFF_URL": "https://desk.test"}
    with signoff_serve(tmp_path, SIGNOFF_LOG_LEVEL="debug", **variables) as server:
        until(lambda: logged("not delivered"))
        server.kill()
        before = logged("not delivered")
        server.start()
        until(lambda: logged("not delivered") > before)
        hook.is_up = True
        until(lambda: logged("delivered"))
    assert hook.titles == ["1 item is waiting for review"]
    assert f"https://desk.test/review?item={item.id}" in hook.received[0]["message"]
    assert "Udemy" not in json.dumps(hook.received)
    for file in [server.log, *tmp_path.glob("signoff.db"), *tmp_path.glob("signoff.db-wal")]:
        assert b"s3cret" not in file.read_bytes()


def test_a_target_that_is_down_is_tried_ever_less_often_and_alone(start, notifier, hook, receiver):
    start()
    down = receiver()
    down.is_up = False
    after = notifier(f"{down.url}\n{hook.url} {hook.url}")
    for seconds in range(0, 600, 10):
        after(seconds)
    assert 5 <= len(down.refused) <= 10
    down.is_up = True
    after(1000)
    after(2000)
    assert down.titles == hook.titles == ["1 item is waiting for review"]


def test_a_target_that_hangs_holds_up_no_other_and_no_decision(desk, start, hook, receiver):
    stuck = receiver()
    stuck.may_answer.clear()
    item = start().items[0]
    notifications.start(desk.core, Settings(notify=f"{stuck.url} {hook.url}"))
    try:
        until(lambda: stuck.reached.is_set() and hook.received)
        desk.decide(item.id, "reply", "yes", by="lee")
        assert desk.wait(item.thread_id).status == "done"
        assert not stuck.received
    finally:
        stuck.may_answer.set()


@both_databases
def test_of_two_notifiers_on_one_database_one_sends(start, notifier, hook):
    start()
    one, other = notifier(), notifier()
    hook.may_answer.clear()
    with ThreadPoolExecutor() as pool:
        try:
            sending = pool.submit(one, 0)
            until(hook.reached.is_set)
            pool.submit(other, 60).result(timeout=30)
        finally:
            hook.may_answer.set()
        sending.result()
    other(120)
    assert hook.titles == ["1 item is waiting for review"]


@pytest.mark.parametrize(
    "url", ["s3cret", "nosuch://s3cret@host", "slack://s3cret", "json://[s3cret"]
)
def test_an_unusable_url_stops_the_start_without_being_quoted(desk, hook, url):
    with pytest.raises(InvalidInput, match=r"^URL 2 of SIGNOFF_NOTIFY") as refusal:
        notifications.start(desk.core, Settings(notify=f"{hook.url} {url}"))
    assert "s3cret" not in str(refusal.value)


def test_apprise_is_needed_only_to_notify(desk, hook, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    notifications.start(desk.core, Settings())
    with pytest.raises(InvalidInput, match=r"signoff\[notify\]"):
        notifications.start(desk.core, Settings(notify=hook.url))
