"""`signoff webhooks` and `signoff token`."""

import json
import re

import pytest
from typer.testing import CliRunner

from signoff import SignoffError
from signoff.cli import app
from signoff.config.paths import SITE
from signoff.storage.tokens import Tokens
from signoff.webhooks.sender import Sender
from tests.support.http import Receiver


@pytest.fixture
def run(db):
    def run(*words, status=0):
        done = CliRunner().invoke(app, [*words, "--db", str(db)], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.output) if "--json" in words else done.output

    return run


@pytest.fixture
def desk(open_desk, receiver):
    config = {"webhooks": [receiver.webhook()], "queues": {"finance": {}}}
    return open_desk(SITE / "langgraph.json", config=config)


def waiting(desk):
    return desk.wait(desk.submit("todo", "Remind me to call May tomorrow").id).id


def test_a_failure_is_shown_and_sent_again(run, desk, receiver):
    thread_id, receiver.answer = waiting(desk), lambda event: 404
    sender = Sender(desk.core, receiver.url)
    sender.send_next()
    shown, (failure,) = run("webhooks"), run("webhooks", "--json")["failures"]
    assert f"{receiver.url}: 1 pending, 0 given up." in shown
    assert re.search(f"{failure['id']} +item.waiting +{thread_id} .* It answered 404", shown)

    receiver.answer = lambda event: 200
    for again in ("--failed", failure["id"]):  # Also one that has arrived.
        assert "Queued 1 event." in run("webhooks", "resend", again)
        assert sender.send_next()

    assert [each["id"] for each in receiver.events] == [failure["id"]] * 2
    assert run("webhooks") == f"{receiver.url}: 0 pending, 0 given up.\n"
    with pytest.raises(SignoffError, match="There is no event"):
        run("webhooks", "resend", "evt_1")


def test_what_waited_for_an_old_address_can_go_to_the_new_one(run, desk, receiver, open_desk):
    thread_id = waiting(desk)
    with Receiver() as moved:
        open_desk(workers=0, config={"webhooks": [moved.webhook()]})
        assert not Sender(desk.core, receiver.url).send_next()
        assert "1 pending, 0 given up. It is no longer in signoff.toml." in run("webhooks")
        run("webhooks", "resend", "--failed")
        Sender(desk.core, moved.url).send_next()
    assert (moved.types(thread_id), receiver.tries) == (["item.waiting"], [])
    assert receiver.url not in run("webhooks")


def test_a_test_event_tells_whether_the_receiver_takes_it(run, desk, receiver):
    assert run("webhooks", "test") == f"{receiver.url}: It took the test event.\n"
    assert [each["type"] for each in receiver.events] == ["test"]
    receiver.stop()
    assert "It cannot be reached." in run("webhooks", "test", receiver.url, status=1)


def test_a_token_is_printed_once_and_listed_without_its_secret(run, desk):
    narrow = ["--graph=todo", "--queue=finance", "--expires=90d"]
    (text,) = run("token", "create", "shop", "--role=submitter", *narrow).splitlines()
    token = Tokens(desk.core.database).find(text)
    assert (token.role, token.graphs, token.queues) == ("submitter", ["todo"], ["finance"])
    assert (token.expires_at - token.created_at).days == 90

    run("token", "revoke", "shop")

    listed = run("token", "list") + str(run("token", "list", "--json"))
    assert re.search("shop +submitter +todo +finance .* revoked", listed)
    assert text[-64:] not in listed and Tokens(desk.core.database).find(text).state == "revoked"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("create shop --role=viewer", "revoke that one first"),
        ("create SHOP --role=viewer", "revoke that one first"),
        ("create a:b --role=viewer", "A token's name"),
        ("create new --role=viewer --graph=tood", "There is no graph"),
        ("create new --role=viewer --queue=finanse", "did you mean finance"),
        ("create new --role=viewer --expires=90", "such as 90d"),
        ("revoke shap", "did you mean shop"),
    ],
)
def test_a_slip_makes_or_revokes_no_token(run, desk, words, said):
    run("token", "create", "shop", "--role=submitter")
    with pytest.raises(SignoffError, match=said):
        run("token", *words.split())
    assert [(t["name"], t["state"]) for t in run("token", "list", "--json")] == [("shop", "active")]
