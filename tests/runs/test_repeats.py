"""A node runs again only if nothing could prevent it, and the history then says so."""

import sqlite3
import threading
from contextlib import closing, contextmanager

import psycopg
import pytest
from langgraph.types import interrupt

from signoff.runs import running, workers
from tests.support import children, flows, hazards
from tests.support.postgres import cut_connections
from tests.support.sides import both_databases
from tests.support.waiting import until

CLEAN = ["submitted", "asked", "decided", "finished"]


class Payment:
    """A thread that is held just after its effect, until the test lets the node return."""

    def __init__(self, open_desk, start, caplog):
        self.paid, self._go_on, self._caplog = 0, threading.Semaphore(0), caplog

        def pay(state, runtime):
            interrupt("Pay?")
            self.paid += 1
            self._go_on.acquire(timeout=60)
            if self.saves_record:
                runtime.store.put(("paid",), "receipt", {"text": "x" * 100_000})
            return {"answers": ["x" * 100_000]}

        self.saves_record, self.graphs = False, {"g": flows.line(pay=pay)}
        self.desk = open_desk(self.graphs)
        (item,) = start(self.desk, "g").items
        self.decision = self.desk.decide(item.id, "reply", True, by="lee")
        self.thread_id = item.thread_id
        until(lambda: self.paid)

    def let_return(self):
        self._go_on.release()

    def meet_the_fault(self):
        self.let_return()
        until(lambda: "must wait to be stored" in self._caplog.text)

    def kinds(self):
        self.desk.wait(self.thread_id)
        return [event.kind for event in self.desk.history(self.thread_id)]


@pytest.fixture
def payment(db, side, open_desk, start, caplog, monkeypatch):
    if side == "postgres":
        from signoff.storage.postgres import sessions

        monkeypatch.setattr(sessions, "_SETTINGS", sessions._SETTINGS.replace("30s", "2s"))
    return Payment(open_desk, start, caplog)


@contextmanager
def full(desk):
    """SQLite's page limit is a connection's own, and gives the error of a full disk."""
    parts = desk.core.database.saver, desk.core.database.store

    def limit(pages):
        for part in parts:
            with part.lock:
                part.conn.execute(f"PRAGMA max_page_count = {pages}").fetchall()

    limit(1)
    yield
    limit(2**30)


@pytest.mark.parametrize("saves_record", [False, True])
def test_a_result_waits_for_room_on_the_disk(payment, saves_record):
    payment.saves_record = saves_record
    with full(payment.desk):
        payment.meet_the_fault()
    assert (payment.kinds(), payment.paid) == (CLEAN, 1)
    assert len(payment.desk.store.search(("paid",))) == saves_record


def test_a_result_waits_for_another_programs_lock(db, payment):
    saver = payment.desk.core.database.saver
    with saver.lock:  # Only now, or the desk's own writes could time out on a busy machine.
        saver.conn.execute("PRAGMA busy_timeout = 200")
    with closing(sqlite3.connect(db)) as other:
        other.execute("BEGIN IMMEDIATE")
        payment.meet_the_fault()
    assert (payment.kinds(), payment.paid) == (CLEAN, 1)


@pytest.mark.parametrize("side", ["postgres"])
@pytest.mark.parametrize("table", ["checkpoint_writes", "checkpoints", "signoff_events"])
def test_a_result_waits_for_a_locked_table(db, payment, table):
    with psycopg.connect(db) as other:
        other.execute(f"LOCK {table}")
        payment.meet_the_fault()
    assert (payment.kinds(), payment.paid) == (CLEAN, 1)


def test_closing_on_a_full_disk_fails_the_thread_with_that_cause(payment, open_desk, monkeypatch):
    monkeypatch.setattr(workers, "CLOSING_SECONDS", 0)
    full(payment.desk).__enter__()
    payment.meet_the_fault()
    payment.desk.close()
    payment.desk = open_desk(payment.graphs)
    assert "the disk is full" in payment.desk.wait(payment.thread_id).error

    payment.desk.retry(payment.thread_id, by="lee")
    payment.let_return()
    assert payment.kinds()[3:] == ["failed", "retried", "repeated", "finished"]


@pytest.mark.parametrize("side", ["postgres"])
def test_cut_connections_are_named_as_such_and_so_is_each_repeat(db, payment):
    for runs in (1, 2, 3):
        until(lambda runs=runs: payment.paid == runs)
        cut_connections(db)
        payment.let_return()
    assert payment.kinds()[3:] == ["repeated", "repeated", "failed"]
    error = payment.desk.thread(payment.thread_id).error
    assert "cut short 3 times" in error and "Postgres" in error and "died" not in error
    receipt = payment.desk.as_user("lee").receipt(payment.decision.id)
    assert ["pay" in event.text for event in receipt.events if event.kind == "repeated"] == [1, 1]


@both_databases
def test_a_node_that_kills_its_process_fails_only_its_own_thread(
    processes, db, open_desk, start, world
):
    with open_desk(hazards.graphs()) as desk:
        items = [start(desk, "deadly", {"amount": amount}).items[0] for amount in range(3)]
    clerk, ids = open_desk(hazards.graphs(), workers=0), [item.thread_id for item in items]
    for item in items:
        clerk.decide(item.id, "reply", "yes", by="lee")

    statuses = []
    while 0 not in statuses and len(statuses) < 6:
        worker = processes.Process(target=children.work_until_done, args=(db, hazards.graphs, ids))
        worker.start()
        worker.join(60)
        statuses.append(worker.exitcode)

    assert statuses == [9, 9, 9, 0]
    assert [clerk.thread(id).status for id in ids] == ["failed", "done", "done"]
    assert sorted(amount for _, amount, _ in world.effects("act")) == [0, 0, 0, 1, 1, 2, 2]
    assert [[e.kind for e in clerk.history(id)].count("repeated") for id in ids] == [2, 1, 1]


def test_a_recovered_job_that_hangs_holds_up_no_new_one(
    processes, db, open_desk, start, world, monkeypatch
):
    graphs = flows.graphs() | hazards.graphs()
    clerk = open_desk(graphs, workers=0)
    worker = processes.Process(target=children.work_for_ever, args=(db, hazards.graphs))
    worker.start()
    for _ in range(2):
        clerk.decide(start(clerk, "hanging").items[0].id, "reply", "yes", by="lee")
    until(lambda: len(world.effects("entered")) == 2)
    worker.kill()
    worker.join()

    monkeypatch.setattr(running, "ALONE_SECONDS", 0.1)
    desk = open_desk(graphs)
    try:
        until(lambda: len(world.effects("entered")) == 3)
        assert start(desk, "payment").status == "waiting"
        # Another recovery must wait for it, which no monitor should take for health.
        assert len(world.effects("entered")) == 3
        monkeypatch.setattr(running, "STUCK_SECONDS", 0)
        until(lambda: desk.core.workers.count_stuck() == 4)
    finally:
        hazards.release(world)
