"""What an earlier version stored opens whole, and its threads can be finished.

databases/ holds one for each format, and none is ever made anew. After a new migration, add one:
`python -m tests.release.test_released tests/release/databases/NUMBER.sqlite`.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from signoff import Desk
from signoff.demo.samples import add_samples, thread_id
from signoff.storage import migrations
from signoff.storage.backups import back_up
from signoff.storage.deliveries import Deliveries
from signoff.webhooks.sender import Sender
from tests.support.http import SECRET, Receiver, serving

RELEASED = sorted(Path(__file__).with_name("databases").glob("*.sqlite"))
WORKFLOWS = {"upsert_trail", "upsert_context", "update_context", "cold_start", "todo", "agent"}
SINCE_0007 = {"invoice", "file_edit"}
TWO_FOR_AN_EDIT = {"rules": [{"name": "edits", "when": 'tool == "edit_file"', "approvals": 2}]}
WEBHOOK = {"url": "http://127.0.0.1:9/hook", "secret_from": "SHOP_SECRET", "graphs": ["approval"]}


def make(target):
    with TemporaryDirectory() as folder:
        db = Path(folder, "signoff.db")
        with Desk.open(
            db, config=TWO_FOR_AN_EDIT | {"webhooks": [WEBHOOK | {"content": True}]}
        ) as desk:
            add_samples(desk)
            (edit,) = desk.thread(thread_id("edit")).items
            desk.decide(edit.id, "edit", {"new_string": "-- Nothing."}, by="kim")
            with serving(desk) as api:
                shop = api.caller("submitter", "shop")
                shop.headers["Idempotency-Key"] = "refund-7"
                shop.start("approval", {"title": "Refund", "data": {"amount": 40}}, thread_id="7")
            words = "Learning Rust on Udemy for 6 weeks"
            desk.submit("upsert_trail", words, owner="ada", by="ada", thread_id="delayed")
            item = desk.wait("delayed").items[0]
        with Desk.open(db, workers=0) as clerk:
            clerk.decide(item.id, "approve", {"platform": "Coursera"}, by="lee", delay=5)
            clerk.core.database.compact()
        back_up(db, target)


def corrections(item):
    if item.graph == "invoice":
        return {"lines": [*item.data["lines"], {"description": "Delivery", "amount": 35}]}
    return {"platform": "Udemy", "duration_weeks": 4} if item.errors else ...


def test_todays_format_has_its_database():
    assert RELEASED[-1].stem == migrations._REVISIONS[-1]


@pytest.mark.parametrize("released", RELEASED, ids=lambda file: file.stem)
def test_every_thread_of_a_released_database_can_be_finished(released, tmp_path):
    db = shutil.copy(released, tmp_path / "signoff.db")
    newer = SINCE_0007 if released.stem >= "0007" else set()
    newer = newer | {"approval"} if released.stem >= "0008" else newer
    with Desk.open(db, workers=0) as clerk:
        clerk.refresh()
        waiting = clerk.waiting()
        assert ({item.graph for item in waiting}, len(waiting)) == (
            WORKFLOWS | newer,
            7 + len(newer),
        )
        statuses = [clerk.thread(id).status for id in ("delayed", thread_id("failed"))]
        assert statuses == ["running", "failed"]

    with Desk.open(db) as desk:
        desk.retry(thread_id("failed"), by="lee")
        while waiting:
            for item in waiting:
                desk.wait(desk.decide(item.id, "approve", corrections(item), by="lee").thread_id)
            waiting = desk.waiting()

        user = desk.as_user("lee")
        assert [desk.wait(thread.id).status for thread in user.threads()] == ["done"] * (
            14 + len(newer)
        )
        if newer:  # The first approver's change, and the PDF.
            assert [*desk.thread(thread_id("edit")).values["files"].values()] == ["-- Nothing."]
            assert user.document_content(thread_id("invoice")).startswith(b"%PDF")
        assert {decision.state for decision in user.recent_decisions(100)} == {"done"}
        saved = {
            owner: [[record.value for record in held.records] for held in user.holdings(owner)]
            for owner in ("kim", "noor", "ada")
        }
        ([kim], kims_todos, _), ([noor], noors_todos, _), ([ada], _, _) = saved.values()
        assert [trail["platform"] for trail in ada["trails"]] == ["Coursera"]
        assert "Rust" in str(kim["contexts"])
        assert [len(part) for part in (kim["trails"], kims_todos)] == [2, 2]
        assert [len(part) for part in (noor["contexts"], noors_todos)] == [3, 1]


@pytest.mark.parametrize(
    "released", [f for f in RELEASED if f.stem >= "0008"], ids=lambda f: f.stem
)
def test_its_undelivered_webhook_is_sent_and_its_key_is_kept(released, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", SECRET)
    db = shutil.copy(released, tmp_path / "signoff.db")
    with (
        Receiver() as receiver,
        Desk.open(db, workers=0, config={"webhooks": [receiver.webhook(content=True)]}) as desk,
        serving(desk) as api,
    ):
        Deliveries(desk.core.database).resend_failed(desk.core.catalog.config.webhooks)
        Sender(desk.core, receiver.url).send_next()
        assert [
            e["data"]["item"]["data"] for e in receiver.events if "7" in e["data"].values()
        ] == [{"amount": 40}]
        api.service.tokens.revoke("shop")
        again = api.caller("submitter", "shop").post(
            "/threads", headers={"Idempotency-Key": "refund-7"}, json={"graph": "approval"}
        )
        assert "used for another request" in again.json()["error"]


if __name__ == "__main__":
    make(Path(sys.argv[1]))
