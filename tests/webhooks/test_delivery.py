"""Events reach their receivers: signed, at least once, and in order for each thread."""

import base64
import json
import logging
import threading
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from standardwebhooks import Webhook

from signoff import InvalidInput, webhooks
from signoff.desk.maintenance import Maintenance
from signoff.storage.deliveries import Deliveries
from signoff.webhooks import receiver as posting
from signoff.webhooks.sender import Sender
from tests.support import ruled
from tests.support.http import SECRET, Receiver
from tests.support.sides import both_databases
from tests.support.waiting import until

STORY = ["item.waiting", "item.decided", "thread.finished"]


class Clock:
    def __init__(self):
        self.ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.ahead


@pytest.fixture
def hooked(open_desk, receiver):
    """A desk with one webhook, and its sender, which sends only when it is told to."""

    def hooked(**options):
        graphs = ruled.GRAPHS | ruled.ODD_GRAPHS
        desk = open_desk(graphs, config={"webhooks": [receiver.webhook(**options)]})
        desk.clock = Clock()
        desk.sender = Sender(desk.core, receiver.url, desk.clock)
        return desk

    return hooked


def send_all(desk):
    while desk.sender.send_next():
        pass


def approved(desk, graph="kit", **options):
    (item,) = ruled.start(desk, graph, {"to": "zanzibar"}, **options).items
    return desk.wait(desk.decide(item.id, "approve", by="lee").thread_id).id


def failures(desk):
    return Deliveries(desk.core.database).failures(100)


@both_databases
def test_a_receiver_gets_ids_and_verdicts_and_nothing_of_the_content(hooked, receiver):
    desk = hooked()
    thread_id = approved(desk)
    send_all(desk)

    assert receiver.types(thread_id) == STORY
    assert receiver.events == [each.body() for each in desk.as_user("lee").events()]
    assert [d["verdict"] for d in receiver.events[-1]["data"]["decisions"]] == ["approved"]
    assert "zanzibar" not in str(receiver.events) and "lee" not in str(receiver.events)
    assert Deliveries(desk.core.database).counts() == {}


def test_content_adds_the_proposal_and_the_result(hooked, receiver):
    desk = hooked(content=True)
    approved(desk)
    approved(desk, "failing")
    send_all(desk)

    waiting, _, decided, _, *over = (each["data"] for each in receiver.events)
    finished, failed = sorted(over, key=lambda each: each["status"])
    assert waiting["item"]["data"] == decided["decisions"][0]["data"] == {"to": "zanzibar"}
    assert (finished["answer"]["ran"], finished["decisions"][0]["by"]) == (
        [{"to": "zanzibar"}],
        "lee",
    )
    assert (failed["answer"], failed["error"]) == (None, "RuntimeError: The bank is closed.")
    assert "zanzibar" not in str([each.body() for each in desk.as_user("lee").events()])


def test_each_webhook_gets_only_what_it_asks_for(open_desk, receiver):
    with Receiver() as other:
        picky = other.webhook(events=["thread.finished"], graphs=["inbox"], content=True)
        desk = open_desk(ruled.GRAPHS, config={"webhooks": [receiver.webhook(), picky]})
        webhooks.start(desk.core, needs_secrets=True)
        _, wanted = approved(desk), approved(desk, "inbox")
        until(lambda: not Deliveries(desk.core.database).counts())
    assert [(e["type"], e["data"]["thread_id"]) for e in other.events] == [(STORY[-1], wanted)]
    assert len(receiver.events) == 6 and "zanzibar" not in str(receiver.events)


@both_databases
def test_an_event_that_fails_holds_up_its_own_thread_alone(hooked, receiver):
    desk = hooked()
    stuck, free = approved(desk), approved(desk)
    receiver.answer = lambda event: 500 if event["data"]["thread_id"] == stuck else 200
    send_all(desk)
    assert (receiver.types(stuck), receiver.types(free)) == ([], STORY)
    assert [(f.event.type, f.error) for f in failures(desk)] == [(STORY[0], "It answered 500.")]

    receiver.answer, desk.clock.ahead = lambda event: 200, timedelta(hours=1)
    send_all(desk)

    assert receiver.types(stuck) == STORY
    tries = [(h["webhook-id"], body) for _, h, body in receiver.tries if stuck.encode() in body]
    assert len(set(tries)) == 3 < len(tries)  # The same id and body each time.


def test_the_pauses_grow_for_three_days_and_then_the_next_event_goes(hooked, receiver):
    desk = hooked(events=STORY[1:])
    thread_id, moments = approved(desk), []
    receiver.answer = lambda event: 503 if event["type"] == "item.decided" else 200
    while desk.sender.send_next() and (due_at := failures(desk)[0].due_at):
        moments.append(due_at)
        desk.clock.ahead = due_at - datetime.now(UTC)
    send_all(desk)

    pauses = [later - earlier for earlier, later in pairwise(moments)]
    assert pauses[0] < pauses[4] < pauses[8] < pauses[-1] < timedelta(hours=2)
    assert timedelta(days=3) <= moments[-1] - failures(desk)[0].failing_since < timedelta(days=3.1)
    assert receiver.types(thread_id) == ["thread.finished"]
    assert Deliveries(desk.core.database).counts() == {receiver.url: (0, 1)}


def test_a_restart_tries_at_once(hooked, receiver):
    desk = hooked()
    thread_id, desk.clock.ahead = approved(desk), timedelta(hours=1)
    receiver.stop()
    send_all(desk)
    assert [each.error for each in failures(desk)] == ["It cannot be reached."]
    receiver.start()
    desk.clock.ahead = timedelta()
    assert not desk.sender.send_next()

    webhooks.start(desk.core, needs_secrets=True)

    until(lambda: receiver.types(thread_id) == STORY)


def test_no_redirect_is_followed(hooked, receiver):
    desk, receiver.answer = hooked(), lambda event: 307
    approved(desk)
    desk.sender.send_next()
    assert [path for path, *_ in receiver.tries] == ["/hook"]
    assert failures(desk)[0].error == "It answered 307, and no redirect is followed."


def test_a_receiver_that_hangs_delays_no_other_and_no_decision(open_desk, receiver, monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_SECONDS", 600)
    may_answer = threading.Event()
    with Receiver() as dead:
        dead.answer = lambda event: may_answer.wait() and 500
        desk = open_desk(ruled.GRAPHS, config={"webhooks": [dead.webhook(), receiver.webhook()]})
        webhooks.start(desk.core, needs_secrets=True)
        try:
            approved(desk)
            until(lambda: dead.tries)
            thread_id = approved(desk)
            until(lambda: receiver.types(thread_id) == STORY)
        finally:
            may_answer.set()


def test_a_request_is_not_waited_for_for_ever(hooked, receiver, monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT_SECONDS", 0.05)
    desk, may_answer = hooked(), threading.Event()
    receiver.answer = lambda event: may_answer.wait() and 500
    approved(desk)
    desk.sender.send_next()
    may_answer.set()
    assert failures(desk)[0].error == "It did not answer within 0.05 s."


@both_databases
def test_of_two_processes_one_sends(hooked, open_desk, receiver):
    desk, may_answer = hooked(), threading.Event()
    receiver.answer = lambda event: may_answer.wait() and 200
    approved(desk)
    other = Sender(open_desk(ruled.GRAPHS, workers=0).core, receiver.url)
    first = threading.Thread(target=desk.sender.send_next)
    first.start()
    until(lambda: receiver.tries)
    assert not other.send_next()
    may_answer.set()
    first.join()
    assert other.send_next() and [each["type"] for each in receiver.events] == STORY[:2]


def test_forget_reaches_undelivered_content_and_prune_leaves_it(hooked, receiver, db):
    desk = hooked(content=True)
    kept, erased = approved(desk, owner="ada"), approved(desk, owner="kim")
    assert Maintenance(desk.core).prune(kept, by="lee")
    Maintenance(desk.core).forget("kim", by="lee")
    send_all(desk)

    assert receiver.types(erased) == receiver.types(kept) == STORY
    told = {id: str([e for e in receiver.events if id in str(e)]) for id in (kept, erased)}
    assert "zanzibar" in told[kept] and "zanzibar" not in told[erased]
    webhook, last = desk.core.catalog.config.webhooks, desk.as_user("lee").events()[-1]
    assert not Deliveries(desk.core.database).resend(last.id, webhook)
    Maintenance(desk.core).forget("ada", by="lee")
    assert b"zanzibar" not in db.read_bytes()


def test_while_a_secret_is_replaced_either_one_verifies(hooked, receiver, monkeypatch):
    newer = "whsec_" + base64.b64encode(b"n" * 32).decode()
    monkeypatch.setenv("SHOP_SECRET", f"{newer} {SECRET}")
    desk = hooked()
    approved(desk)
    desk.sender.send_next()
    ((_, headers, body),) = receiver.tries
    assert [Webhook(newer).verify(body, headers)] == receiver.events


@pytest.mark.parametrize(
    "secret", ["hunter2hunter2hunter2hunter2", "whsec_c2hvcnQ=", "whsec_ü" * 9]
)
def test_an_unusable_secret_stops_the_start_and_is_not_quoted(hooked, monkeypatch, secret):
    monkeypatch.setenv("SHOP_SECRET", secret)
    with pytest.raises(InvalidInput, match="SHOP_SECRET is not usable") as refusal:
        webhooks.start(hooked().core, needs_secrets=False)
    assert secret not in str(refusal.value)


def test_a_process_without_the_secret_leaves_the_events_to_another(hooked, monkeypatch, caplog):
    monkeypatch.delenv("SHOP_SECRET")
    monkeypatch.setattr(logging.getLogger("signoff"), "handlers", [caplog.handler])
    desk = hooked()
    with pytest.raises(InvalidInput, match="SHOP_SECRET is missing"):
        webhooks.start(desk.core, needs_secrets=True)
    webhooks.start(desk.core, needs_secrets=False)
    approved(desk)
    until(lambda: "leaves that webhook's events to another" in caplog.text)
    assert [*Deliveries(desk.core.database).counts().values()] == [(3, 0)]


def test_a_later_file_that_names_a_missing_secret_is_reported(hooked, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("signoff"), "handlers", [caplog.handler])
    desk = hooked()
    webhooks.start(desk.core, needs_secrets=True)
    hooked(secret_from="NEW_SECRET")
    approved(desk)
    until(lambda: "NEW_SECRET is missing" in caplog.text)
    assert not desk.sender.send_next()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"url": "shop.example.com/hook"}, "in webhook 1, at url, it should be a whole http"),
        ({"url": "file:///etc/passwd"}, "it should be a whole http"),
        ({"url": "https://me:hunter2@shop.example.com"}, "no name or password"),
        ({"secret_from": "whsec_hunter2"}, "it should name the setting"),
        ({"secret": "whsec_hunter2"}, "webhook 1 has an unknown key, secret"),
        ({"events": ["item.approved"]}, "at events, input should be 'item.waiting'"),
        ({"events": []}, "at events"),
        ({"graphs": ["kitt"]}, "there is no graph named 'kitt'"),
    ],
    ids=json.dumps,
)
def test_a_faulty_webhook_stops_the_start(hooked, change, said):
    with pytest.raises(InvalidInput) as refusal:
        hooked(**change)
    assert said in str(refusal.value) and "hunter2" not in str(refusal.value)
