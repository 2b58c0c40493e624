"""The locks of threads and owners, and the jobs that wait for them."""

import fcntl
import os
import shutil
import threading
import zlib
from contextlib import ExitStack, closing

import psycopg
import pytest
from langgraph.types import interrupt

from signoff.storage.opening import open_database
from signoff.storage.sqlite.locks import FileLocks
from tests.support import children, flows
from tests.support.sides import both_databases
from tests.support.waiting import until

SAME_CHECKSUM = ("plumless", "buckeroo")


@pytest.fixture(params=["sqlite", "postgres", "files"])
def two_sides(request, tmp_path):
    """The locks of one database, as two desks have them. Systems other than Linux use files."""
    db = request.getfixturevalue("url") if request.param == "postgres" else tmp_path / "signoff.db"
    with closing(open_database(db)) as one, closing(open_database(db)) as other:
        is_files = request.param == "files"
        yield (FileLocks(db), FileLocks(db)) if is_files else (one.locks, other.locks)


def is_free(locks, kind, name):
    with locks.attempt(kind, name) as is_ours:
        return is_ours


def test_a_lock_keeps_out_its_own_name_and_no_other(two_sides):
    one, other = two_sides
    held, alike = SAME_CHECKSUM
    assert zlib.crc32(held.encode()) == zlib.crc32(alike.encode())
    with one.attempt("owner", held) as is_ours:
        assert is_ours and not is_free(other, "owner", held)
        assert is_free(other, "owner", alike) and is_free(other, "thread", held)
        assert other.taken("owner", SAME_CHECKSUM) == {held}
    assert is_free(other, "owner", held) and not other.taken("owner", SAME_CHECKSUM)


def test_locks_leave_no_files_and_need_none(two_sides, tmp_path):
    one, other = two_sides
    with one.attempt("thread", "t"):
        shutil.rmtree(tmp_path / "signoff.db-locks", ignore_errors=True)
        assert not is_free(other, "thread", "t")
    assert all(is_free(one, "thread", str(number)) for number in range(20))
    assert not [*tmp_path.glob("*/*")]


def is_locked_for_other_processes(file):
    with file.open() as opened:
        try:
            fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_a_lock_file_that_its_last_holder_removed_is_made_anew(tmp_path, monkeypatch):
    folder, flock = tmp_path / "signoff.db-locks", fcntl.flock

    def after_its_removal(descriptor, how):
        monkeypatch.undo()
        next(folder.iterdir()).unlink()
        flock(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", after_its_removal)
    with FileLocks(tmp_path / "signoff.db").attempt("thread", "t") as is_ours:
        (file,) = folder.iterdir()
        assert is_ours and is_locked_for_other_processes(file)


def test_a_file_that_another_process_has_locked_is_neither_taken_nor_removed(tmp_path):
    locks = FileLocks(tmp_path / "signoff.db")
    with locks.attempt("thread", "t"):
        (file,) = (tmp_path / "signoff.db-locks").iterdir()
    with file.open("w") as theirs:
        fcntl.flock(theirs, fcntl.LOCK_EX)
        assert not is_free(locks, "thread", "t") and is_locked_for_other_processes(file)
    assert is_free(locks, "thread", "t")


def test_databases_in_one_folder_share_no_lock(tmp_path):
    with ExitStack() as stack:
        one, other = (stack.enter_context(closing(open_database(tmp_path / n))) for n in "ab")
        with one.locks.attempt("owner", "kim"):
            assert is_free(other.locks, "owner", "kim")


def test_removing_all_beside_the_database_during_a_job_repeats_nothing(
    processes, db, open_desk, start, world
):
    worker = processes.Process(target=children.work_for_ever, args=(db,))
    clerk = open_desk(workers=0)
    worker.start()
    try:
        (item,) = start(clerk, "gated").items
        clerk.decide(item.id, "reply", "yes", by="lee")
        until(lambda: world.effects("entered"))
        shutil.rmtree(f"{db}-locks", ignore_errors=True)
        world.let_pass(os.getpid())
        # Its one worker goes past the running job to get to this.
        assert start(open_desk(workers=1), "chain").status == "waiting"
        world.let_pass(worker.pid)
        clerk.wait(item.thread_id)
    finally:
        worker.kill()
        worker.join()
    assert world.effects("entered") == [("entered", worker.pid)]


def test_closing_one_desk_leaves_sqlites_own_locks_to_another(
    processes, db, desk, open_desk, start
):
    open_desk().close()
    # If it took itself for the last connection, it would delete the log.
    barrier = processes.Barrier(1)
    stranger = processes.Process(target=children.open_and_submit, args=(db, barrier))
    stranger.start()
    stranger.join()
    assert stranger.exitcode == 0 and start(desk, "chain").status == "waiting"


@both_databases
def test_jobs_behind_a_hung_one_hold_up_no_other_owner(db, side, open_desk, start):
    released, ran = threading.Event(), []

    def act(state):
        interrupt("Go on?")
        ran.append(state["amount"])
        if state["amount"] == 0:
            released.wait(60)

    desk = open_desk({"g": flows.line(act=act)})
    theirs = [desk.submit("g", {"amount": number}, owner="kim").id for number in range(40)]
    try:
        for thread_id in theirs:
            desk.decide(desk.wait(thread_id).items[0].id, "reply", True, by="lee")
            until(lambda: ran)
        (other,) = start(desk, "g", {"amount": 99}, owner="noor").items
        assert desk.wait(desk.decide(other.id, "reply", True, by="lee").thread_id).status == "done"
        if side == "postgres":
            with psycopg.connect(db, autocommit=True) as connection:
                until(lambda: not connection.execute("TABLE procrastinate_events").fetchall())
        assert ran == [0, 99]
    finally:
        released.set()
    assert {desk.wait(thread_id).status for thread_id in theirs} == {"done"}
    assert ran == [0, 99, *range(1, 40)]
