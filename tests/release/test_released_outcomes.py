"""The decisions that format 0001 stored get a true account, or one that claims nothing.

databases/outcomes was made at commit 6054d04 by running this file, and is never made anew.
"""

import json
import shutil
import sqlite3
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from signoff import Desk
from signoff.storage.backups import back_up
from tests.support import outcomes
from tests.support.flows import World
from tests.support.outcomes import COURSE, CV, JOB, Driver

FILE = Path(__file__).with_name("databases") / "outcomes" / "0001.sqlite"
ASKS = {"messages": ["Pay Acme"]}


def make():
    """Each decision that a test is about is made in a name that says its case."""
    with TemporaryDirectory() as folder, chdir(folder):
        with Desk.open(db := Path(folder, "signoff.db"), outcomes.graphs()) as desk:
            lee = Driver(desk, World("."))
            lee.decide(lee.first("upsert_trail", COURSE), by="saved")
            back = lee.decide(
                lee.first("upsert_trail", COURSE), "approve", {"rating": 9}, "invalid"
            )
            lee.decide(back.items[0], "cancel", by="given up")
            first, second = (lee.first("upsert_context", JOB) for _ in range(2))
            lee.decide(first)
            lee.decide(lee.decide(second, by="conflict").items[0], by="already saved")
            lee.decide(lee.first("cold_start", CV), by="plan")
            ann, bob = lee.payments()
            lee.decide(ann, by="sibling")
            lee.decide(bob, "cancel")
            ann, bob = lee.payments()
            lee.decide(ann, "edit", {"amount": 11})
            lee.decide(lee.decide(bob, "cancel").items[0], by="edited sibling")
            lee.decide(lee.decide(lee.first("in_turn"), by="in turn").items[0], "cancel")
            for by, answer in [
                ("replies", {"action": "reply", "value": "Ok"}),
                ("calls", {"action": "approve"}),
            ]:
                lee.decide(lee.first("batch", ASKS), "edit", {"calls": [answer] * 2}, by)
            lee.world.break_("pay")
            failed = [
                lee.decide(lee.first("payment"), by=by) for by in ("retried", "ended", "failed")
            ]
            lee.world.mend("pay")
            desk.retry(failed[0].id, by="kim")
            desk.end(failed[1].id, by="kim")
            for thread in failed:
                desk.wait(thread.id)
            desk.core.database.compact()
        FILE.parent.mkdir(exist_ok=True)
        back_up(db, FILE)


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    db = shutil.copy(FILE, tmp_path_factory.mktemp("released") / "signoff.db")
    with Desk.open(db, outcomes.graphs(), workers=0) as desk:
        yield desk.as_user("lee")


def lines(user, kind):
    return [json.loads(line) for line in user.export(kind, "jsonl").splitlines()]


def decision_by(user, name):
    return next(user.decision(r["decision"]) for r in lines(user, "history") if r["by"] == name)


def test_each_has_its_account(user):
    assert {r["by"]: r["account"] for r in lines(user, "history") if r["by"] != "lee"} == {
        "saved": "took_effect",
        "invalid": "came_back",
        "given up": "cancelled",
        "conflict": "came_back",
        "already saved": "unchanged",
        "plan": "next_step",
        "sibling": "went_on",
        "edited sibling": "took_effect",
        "in turn": "went_on",
        "replies": "answered",
        "calls": "unconfirmed",
        "retried": "took_effect",
        "ended": "failed",
        "failed": "failed",
    }


def test_no_approval_is_exported_as_cancelled_or_as_a_correction(user):
    rows = [row for row in lines(user, "dataset") if row["graph"] in ("side_by_side", "in_turn")]
    assert sorted((row["proposal"]["to"], row["verdict"]) for row in rows) == [
        *[("ann", "approved")] * 2,
        ("ann", "edited"),
        *[("bob", "cancelled")] * 3,
    ]
    (batch,) = [row for row in lines(user, "dataset") if row["graph"] == "batch"]
    assert (batch["verdict"], batch["corrected"]) == ("approved", [])


def test_receipts_have_who_retried_or_ended_and_what_can_still_be_known_of_the_failure(user):
    assert "Retried by kim" in decision_by(user, "retried").account.sentence
    assert user.receipt(decision_by(user, "ended").id).events[-1].text == "Ended by kim"
    assert user.receipt(decision_by(user, "failed").id).ran == ["review", "pay"]


def test_calls_that_an_earlier_version_declined_are_found(tmp_path):
    db = shutil.copy(FILE, tmp_path / "signoff.db")
    mixed = '{"calls":[{"action":"approve"},{"action":"cancel"}]}'
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE signoff_decisions SET value = ? WHERE by = 'calls'", [mixed])
    with Desk.open(db, outcomes.graphs(), workers=0) as desk:
        (decision,) = desk.as_user("calls").recent_decisions()
        assert decision.declined_calls == [2] and "Cancelled: call 2" in decision.account.sentence
        assert "partly approved" in set(desk.as_user("lee").insights().results["result"])


if __name__ == "__main__":
    make()
