"""What only Postgres can do to a desk: workers elsewhere, and connections that break."""

import asyncio
import json
import os
import random
import signal
import subprocess
import sys
import traceback

import psycopg
import pytest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.desk.maintenance import Maintenance
from signoff.errors import StorageError
from signoff.runs import postgres_workers, workers
from signoff.storage.postgres import queue_entries
from tests.crashes.soak import soak
from tests.support import children, flows
from tests.support.postgres import PASSWORD, cut_connections
from tests.support.waiting import until

FETCH = "SELECT id FROM procrastinate_fetch_job_v2(ARRAY['q'], NULL)"
QUEUE_300 = """INSERT INTO procrastinate_jobs (queue_name, task_name)
    SELECT 'q', 'task' FROM generate_series(1, 300)"""
ROWS_READ = """SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
    WHERE relname = 'procrastinate_jobs'"""


@pytest.fixture
def side():
    return "postgres"


@pytest.fixture
def hire(processes, db):
    hired = []

    def hire():
        hired.append(processes.Process(target=children.work_for_ever, args=(db,)))
        hired[-1].start()
        return hired[-1]

    yield hire
    for worker in hired:
        worker.kill()
        worker.join()


@pytest.fixture
def clerk(open_desk):
    return open_desk(workers=0)


@pytest.fixture
def at_the_gate(clerk, start, world):
    """Answers a thread's first question, and returns once a worker is inside the next node."""

    def at_the_gate():
        thread = start(clerk, "gated")
        clerk.decide(thread.items[0].id, "reply", "yes", by="lee")
        until(lambda: world.effects("entered"))
        return thread.id

    return at_the_gate


def rows(db, *tables):
    with psycopg.connect(db) as connection:
        return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def assert_answered_once(desk, thread_id, worker, *repeats):
    thread = desk.wait(thread_id)
    assert thread.values["answers"] == [["first", "yes"], worker.pid]
    assert [item.title for item in thread.items] == ["second"]
    kinds = [event.kind for event in desk.history(thread_id)]
    assert kinds == ["submitted", "asked", "decided", *repeats, "asked"]
    assert [record.key for record in desk.store.search(("passed",))] == [str(worker.pid)]


def test_a_killed_workers_job_is_finished_by_another(hire, at_the_gate, clerk, world):
    first = hire()
    thread_id = at_the_gate()
    second = hire()
    world.let_pass(second.pid)
    with pytest.raises(TimeoutError):
        clerk.wait(thread_id, 1)
    first.kill()
    assert_answered_once(clerk, thread_id, second, "repeated")


def test_a_frozen_worker_is_not_overtaken(hire, at_the_gate, clerk, world):
    first = hire()
    thread_id = at_the_gate()
    os.kill(first.pid, signal.SIGSTOP)
    world.let_pass(first.pid, hire().pid)
    with pytest.raises(TimeoutError):
        clerk.wait(thread_id, 5 * workers.POLL_SECONDS)
    os.kill(first.pid, signal.SIGCONT)
    assert_answered_once(clerk, thread_id, first)


def test_a_frozen_worker_that_lost_its_lock_writes_nothing_when_it_wakes(
    db, hire, at_the_gate, clerk, world
):
    first = hire()
    thread_id = at_the_gate()
    os.kill(first.pid, signal.SIGSTOP)
    cut_connections(db)
    second = hire()
    world.let_pass(first.pid, second.pid)
    clerk.wait(thread_id)
    before = rows(db, "checkpoints", "checkpoint_writes", "signoff_events")

    os.kill(first.pid, signal.SIGCONT)
    first.terminate()  # It ends once its job has.
    first.join(40)

    assert (first.exitcode, world.effects("left")[-1]) == (0, ("left", first.pid))
    assert rows(db, "checkpoints", "checkpoint_writes", "signoff_events") == before
    assert_answered_once(clerk, thread_id, second, "repeated")


def test_a_worker_whose_connections_are_cut_finishes_by_itself(db, hire, at_the_gate, clerk, world):
    worker = hire()
    thread_id = at_the_gate()
    cut_connections(db)
    world.let_pass(worker.pid)
    assert_answered_once(clerk, thread_id, worker, "repeated")


def test_no_decision_is_lost_when_the_database_crashes_under_load(processes, cluster, db, tmp_path):
    done = soak(processes, cluster, db, tmp_path, 80, ["crash", "kill"])
    assert done["crash"] == 1


def test_the_worker_command_finishes_its_job_on_sigterm(db, at_the_gate, clerk, world, tmp_path):
    graphs = {"dependencies": [str(SITE)], "graphs": {"gated": "tests.support.flows:gated"}}
    (tmp_path / "langgraph.json").write_text(json.dumps(graphs))
    command = [sys.executable, "-m", "signoff", "worker", "--graphs", tmp_path / "langgraph.json"]
    with subprocess.Popen(
        command, cwd=SITE, env=os.environ | {"SIGNOFF_DB": db}, stderr=subprocess.PIPE, text=True
    ) as worker:
        try:
            thread_id = at_the_gate()
            worker.terminate()
            with pytest.raises(subprocess.TimeoutExpired):
                worker.wait(0.5)
            world.let_pass(worker.pid)
            log = worker.communicate(timeout=40)[1]
        finally:
            worker.kill()
    assert worker.returncode == 0
    assert_answered_once(clerk, thread_id, worker)
    assert [json.loads(line).get("job") for line in log.splitlines()] == [None, "start", "decide"]


def test_a_decision_is_not_stored_without_its_job(db, open_desk, start):
    with open_desk() as desk:
        (item,) = start(desk, "payment").items
    with psycopg.connect(db) as connection:
        connection.execute("ALTER TABLE procrastinate_jobs ADD CHECK (false) NOT VALID")
    clerk = open_desk(workers=0)
    with pytest.raises(Exception, match="procrastinate_jobs"):
        clerk.decide(item.id, "approve", by="lee")
    assert (clerk.waiting(), rows(db, "signoff_decisions", "signoff_jobs")) == ([item], [[], []])


def test_a_database_that_was_emptied_takes_no_decision_and_fails_health(db, desk, start):
    (item,) = start(desk, "payment").items
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute("ALTER SCHEMA public RENAME TO gone; CREATE SCHEMA public")
    for act in (lambda: desk.decide(item.id, "approve", by="lee"), Maintenance(desk.core).health):
        with pytest.raises(StorageError, match="does not exist"):
            act()


def test_workers_wake_on_a_notification(db, open_desk, clerk, monkeypatch):
    monkeypatch.setattr(postgres_workers, "POLL_SECONDS", 600)
    monkeypatch.setattr(workers, "POLL_SECONDS", 600)
    open_desk({"twice": flows.twice()}, workers=1)
    until(lambda: rows(db, "pg_stat_activity WHERE query LIKE 'LISTEN%signoff:start%'")[0])
    # Procrastinate misses one that comes while it is looking, and leaves that to its next poll.
    until(lambda: clerk.submit("twice", {}) and clerk.waiting())


def test_taking_a_ticket_reads_a_long_queue_at_most_once(db, clerk):
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")  # As Postgres does by itself, while nothing is queued.
        connection.execute("ALTER TABLE procrastinate_jobs SET (autovacuum_enabled = off)")

    async def rows_read():
        async with (
            queue_entries.connections(clerk.core.database.address.conninfo) as pool,
            pool.connection() as connection,
        ):
            for _ in range(10):  # An idle worker's polls fix its plan.
                await connection.execute(FETCH)
            await connection.execute(QUEUE_300)
            async with connection.transaction():
                before = await (await connection.execute(ROWS_READ)).fetchone()
                assert (await (await connection.execute(FETCH)).fetchone())[0]
                return (await (await connection.execute(ROWS_READ)).fetchone())[0] - before[0]

    assert 0 < asyncio.run(rows_read()) < 1000


def test_a_nodes_error_leaves_nothing_in_the_queue(db, desk, start, world):
    world.break_("draft")
    assert start(desk, "chain").status == "failed"
    until(lambda: rows(db, "procrastinate_jobs") == [[]])
    assert world.effects() == [("draft",)]


def test_a_record_that_postgres_refuses_fails_its_node_once(open_desk, start, world):
    def save(state, runtime):
        world.do("save")
        runtime.store.put(("notes",), random.Random(0).randbytes(5000).hex(), {})

    thread = start(open_desk({"g": flows.line(save=save)}), "g")
    assert "index row" in thread.error and world.effects() == [("save",)]


def test_a_nul_in_a_question_or_an_error_is_no_obstacle(open_desk, start):
    def review(state):
        raise ValueError(flows.ask("a\0b")[0][1])

    desk = open_desk({"g": flows.line(review=review)})
    (item,) = start(desk, "g").items
    desk.decide(item.id, "reply", "c\0d", by="lee", note="e\0f")
    assert desk.wait(item.thread_id).error == "ValueError: c\ufffdd"


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}!"), "password authentication failed"),
        (lambda url: f"{url}_missing", "does not exist"),
        (lambda url: url.replace(PASSWORD, f"a@{PASSWORD}"), "percent-encoded"),
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}/a"), "percent-encoded"),
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}?a"), "percent-encoded"),
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}%zz"), "percent-encoded"),
        (lambda url: url.replace("postgresql:", "postgre:"), "postgresql:// URL"),
    ],
)
def test_a_url_that_does_not_work_is_explained_without_its_password(cluster, spoil, said):
    with pytest.raises(StorageError, match=said) as refused:
        Desk.open(spoil(cluster.url("postgres")), {})
    assert PASSWORD not in "".join(traceback.format_exception(refused.value))


def test_a_decision_needs_no_entry_if_its_own_process_has_a_worker_free(db, open_desk, start):
    desk, clerk = open_desk(), open_desk(workers=0)
    own, others = (start(desk, "payment").items[0] for _ in range(2))
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute("ALTER TABLE procrastinate_jobs ADD CHECK (status <> 'todo') NOT VALID")
    assert desk.wait(desk.decide(own.id, "approve", by="lee").thread_id).status == "done"
    with pytest.raises(Exception, match="procrastinate_jobs"):
        clerk.decide(others.id, "approve", by="lee")
