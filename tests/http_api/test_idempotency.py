"""A request that is repeated with its Idempotency-Key does nothing twice."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from signoff.desk.maintenance import Maintenance
from signoff.errors import StorageError
from signoff.storage import requests
from tests.support.http import refused
from tests.support.sides import both_databases

REFUND = {"data": {"amount": 40}}
NEW = {"graph": "inbox", "input": REFUND}


def post(caller, path, body=None, key="first"):
    return caller.post(path, json=body, headers={"Idempotency-Key": key})


def acts(api):
    user = api.desk.as_user("lee")
    histories = (api.desk.history(api.desk.wait(each.id).id) for each in user.threads())
    return sorted(event.kind for history in histories for event in history if event.is_signed)


def ready_for(call, bot):
    """A request that would act again, or be refused, if it were taken for a new one."""
    if call == "submit":
        return "/threads", NEW
    thread = bot.start("failing" if call == "retry" else "inbox", REFUND)
    if call == "decide":
        return f"/items/{thread['items'][0]['id']}/decision", {"action": "approve"}
    if call == "end":
        return f"/threads/{thread['id']}/end", None
    decision = bot.decide(thread, "approve", delay=600 if call == "undo" else 0)
    if call == "undo":
        return f"/decisions/{decision['id']}/undo", None
    bot.settled(thread)
    return f"/threads/{thread['id']}/{call}", {"input": REFUND} if call == "messages" else None


every_call = pytest.mark.parametrize(
    "call", ["submit", "decide", "messages", "retry", "end", "undo"]
)


@both_databases
@every_call
def test_a_repetition_gets_the_first_answer(api, bot, call):
    request = ready_for(call, bot)
    first = post(bot, *request)
    before, again = acts(api), post(bot, *request)
    assert first.is_success and "Idempotent-Replayed" not in first.headers
    assert (again.status_code, again.text) == (first.status_code, first.text)
    assert (again.headers["Idempotent-Replayed"], acts(api)) == ("true", before)


@every_call
def test_nothing_is_done_twice_if_the_answer_was_never_stored(api, bot, call, monkeypatch):
    def cut_short(*_):
        raise StorageError("The process ends here.")

    monkeypatch.setattr(requests.Requests, "keep_response", cut_short)
    request = ready_for(call, bot)
    first = post(bot, *request)
    before, again = acts(api), post(bot, *request)
    assert (again.status_code, again.json()["id"]) == (first.status_code, first.json()["id"])
    assert acts(api) == before


@both_databases
@pytest.mark.parametrize("call", ["submit", "decide", "messages"])
def test_the_same_request_twice_at_once_acts_once(api, bot, call, monkeypatch):
    request, both_looked = ready_for(call, bot), threading.Barrier(2)
    before = acts(api)
    monkeypatch.setattr(requests.Requests, "drop_old", lambda _: both_looked.wait(60))
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: post(bot, *request), range(2))
    assert (one.is_success, other.is_success) == (True, True)
    assert (one.json()["id"], len(acts(api))) == (other.json()["id"], len(before) + 1)


def test_a_key_is_for_one_request_of_one_token(api, bot, shop):
    first = post(bot, "/threads", NEW).json()
    other = refused(post(bot, "/threads", NEW | {"input": {"data": {"amount": 41}}}), 422)
    assert [*other["fields"]] == ["Idempotency-Key"]
    refused(post(bot, f"/threads/{first['id']}/end"), 422)
    assert post(shop, "/threads", NEW).json()["id"] != first["id"]
    assert acts(api) == ["submitted", "submitted"]


def test_a_refused_request_does_not_use_up_its_key(bot):
    refused(post(bot, "/threads", NEW | {"graph": "none"}), 422)
    assert post(bot, "/threads", NEW).status_code == 201


def test_a_narrower_token_of_the_same_name_is_not_given_the_first_answer(api, bot):
    post(bot, "/threads", NEW)
    api.service.tokens.revoke("bot")
    refused(post(api.caller("reviewer", "bot", graphs=["kit"]), "/threads", NEW), 404)


def test_old_keys_are_dropped(bot, monkeypatch):
    first = post(bot, "/threads", NEW).json()
    monkeypatch.setattr(requests, "KEPT_FOR", timedelta())
    post(bot, "/threads", NEW, key="second")
    assert post(bot, "/threads", NEW).json()["id"] != first["id"]


def test_forget_reaches_the_first_answer(api, bot, db):
    item = api.desk.wait(
        api.desk.submit("kit", {"data": {"to": "zanzibar"}}, owner="kim").id
    ).items[0]
    request = f"/items/{item.id}/decision", {"action": "approve"}
    assert "zanzibar" in post(bot, *request).text
    api.desk.wait(item.thread_id)

    Maintenance(api.desk.core).forget("kim", by="lee")

    again = post(bot, *request)
    assert again.json()["verdict"] == "approved" and "zanzibar" not in again.text
    assert b"zanzibar" not in db.read_bytes()
