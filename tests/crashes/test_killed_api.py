"""A shop's requests and webhooks, while Signoff is killed and the receiver comes and goes."""

import json
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from signoff import Desk
from signoff.storage.backups import back_up
from signoff.storage.deliveries import Deliveries
from tests.browser.driving import Server
from tests.support.http import SECRET, Caller, Receiver, new_token
from tests.support.sides import both_databases
from tests.support.waiting import until

KILLS, CALLERS = 3, 3
STORY = ["item.waiting", "item.decided", "thread.finished"]


def refund(caller, number):
    """As a careful client does it: each request is repeated until it is answered."""

    def call(verb, path, **body):
        def once():
            with suppress(httpx.TransportError):
                headers = {"Idempotency-Key": f"{number} {path}"}
                return caller.request(verb, path, json=body or None, headers=headers)

        response = until(once, 180)
        assert response.is_success, response.text
        return response.json()

    input = {"title": "Refund", "data": {"order": number}}
    path = f"/threads/{call('POST', '/threads', graph='approval', input=input)['id']}?wait=60"
    (item,) = call("GET", path)["items"]
    action = "cancel" if number % 3 == 0 else "approve"
    call("POST", f"/items/{item['id']}/decision", action=action, delay=number % 2 / 20)
    return call("GET", path)


def contents(backup, side):
    if side == "sqlite":
        return backup.read_bytes()
    return subprocess.run(
        ["pg_restore", "--file=-", backup], capture_output=True, check=True
    ).stdout


@both_databases
def test_every_event_arrives_in_order_and_nothing_is_done_twice(db, side, tmp_path):
    chance, is_over, threads = random.Random(18), threading.Event(), []
    with Receiver() as receiver:
        webhook = "".join(f"{k} = {json.dumps(v)}\n" for k, v in receiver.webhook().items())
        (tmp_path / "signoff.toml").write_text(f"[[webhooks]]\n{webhook}content = true\n")
        flags = ["--db", str(db), "--config", str(tmp_path / "signoff.toml"), "--port"]
        variables = {"SHOP_SECRET": SECRET, "SIGNOFF_LOG_LEVEL": "debug"}
        with (
            Desk.open(db, workers=0) as clerk,
            Server(tmp_path, "signoff", "serve", *flags, **variables) as server,
            Caller(server.url, new_token(clerk, "reviewer")) as caller,
            ThreadPoolExecutor(CALLERS) as pool,
        ):

            def shop(first):
                for number in range(first, 10**6, CALLERS):
                    threads.append(refund(caller, number))
                    if is_over.is_set():
                        return

            def let_some_through():
                goal = len(threads) + chance.randint(2, 5)
                until(lambda: len(threads) >= goal or any(each.done() for each in shops))

            shops = [pool.submit(shop, first) for first in range(CALLERS)]
            try:
                for _ in range(KILLS):
                    receiver.answer = lambda event: chance.choice([200, 200, 503])
                    let_some_through()
                    receiver.stop()
                    let_some_through()
                    receiver.start()
                    tries = len(receiver.tries)
                    until(lambda tries=tries: len(receiver.tries) > tries)
                    server.kill()
                    receiver.answer = lambda event: 200
                    server.start()
            finally:
                is_over.set()
            for each in shops:
                each.result()
            until(lambda: not Deliveries(clerk.core.database).counts())
            stored = clerk.as_user("lee").events(limit=10**5)
            assert clerk.as_user("lee").count_threads() == len(threads)

    arrived = {each["id"]: each for each in receiver.events}
    assert arrived.keys() == {each.id for each in stored}
    for thread in threads:
        types = receiver.types(thread["id"])
        assert [*dict.fromkeys(types)] == STORY and types == sorted(types, key=STORY.index)
        *_, last = own = [e for e in arrived.values() if e["data"]["thread_id"] == thread["id"]]
        assert (len(own), len(thread["decisions"])) == (3, 1)
        assert last["data"]["answer"] == thread["answer"]
        assert thread["answer"]["verdict"] == thread["decisions"][0]["verdict"]

    back_up(db, tmp_path / "backup")
    written = contents(tmp_path / "backup", side) + server.log.read_bytes()
    assert b"SHOP_SECRET" in written and b"was not delivered" in written
    assert [each for each in (caller.token[-64:], SECRET[6:]) if each.encode() in written] == []
