"""A SQLite database that is deleted or replaced while a desk has it open."""

import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from langgraph.types import interrupt

from signoff import Desk, StorageError
from signoff.desk.maintenance import Maintenance
from signoff.storage.backups import back_up
from tests.support import flows


def replace_folder(db, _):
    db.parent.rename(db.parent.with_name("old"))
    shutil.copytree(db.parent.with_name("old"), db.parent)


HARMS = {
    "deleted": lambda db, _: db.unlink(),
    "moved": lambda db, _: db.rename(db.with_name("moved.db")),
    "replaced": lambda db, copy: copy.replace(db),
    "written over": lambda db, copy: shutil.copyfile(copy, db),
    "log deleted": lambda db, _: Path(f"{db}-wal").unlink(),
    "log's index deleted": lambda db, _: Path(f"{db}-shm").unlink(),
    "folder deleted": lambda db, _: shutil.rmtree(db.parent),
    "folder replaced": replace_folder,
}


@pytest.fixture
def db(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "signoff.db"


@pytest.fixture(params=HARMS)
def harm(request, db, tmp_path):
    def harm():
        back_up(db, tmp_path / "copy.db")
        HARMS[request.param](db, tmp_path / "copy.db")

    return harm


def test_it_takes_no_decision_and_fails_health(db, desk, start, harm):
    (item,) = start(desk, "payment").items
    harm()
    files = {*db.parent.glob("*")}
    for act in (lambda: desk.decide(item.id, "approve", by="lee"), Maintenance(desk.core).health):
        with pytest.raises(StorageError, match="while in use"):
            act()
    assert {*db.parent.glob("*")} == files


def test_no_further_node_or_job_runs(db, start, world, harm):
    entered, released = threading.Event(), threading.Event()

    def first(state):
        interrupt("Go on?")
        entered.set()
        released.wait(60)

    graphs = {"g": flows.line(first=first, second=flows.doing("second")), "chain": flows.chain()}
    with Desk.open(db, graphs, workers=1) as desk:
        desk.decide(start(desk, "g").items[0].id, "reply", True, by="lee")
        assert entered.wait(60)
        desk.submit("chain", {}, configurable={"world": str(world.folder)})
        harm()
        released.set()
        with pytest.raises(StorageError):
            desk.core.workers.attempt("any", None, set())
    assert world.effects() == []


def test_what_sqlite_itself_does_to_the_files_raises_no_alarm(db, desk, start):
    acts = ["PRAGMA wal_checkpoint", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)", "ANALYZE"]
    with closing(sqlite3.connect(db, isolation_level=None, timeout=30)) as other:
        for act in acts * 2:
            (item,) = start(desk, "payment").items
            other.execute(act).fetchall()
            decision = desk.decide(item.id, "approve", by="lee")
            assert desk.wait(decision.thread_id).status == "done"
