"""Backups, pruning, forgetting and health."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from langgraph.types import interrupt

from signoff import Desk, InvalidInput
from signoff.desk.maintenance import Maintenance
from signoff.storage.backups import back_up
from signoff.storage.database import awaited
from tests.support import flows, postgres
from tests.support.sides import both_databases
from tests.support.waiting import until


def answer(desk, thread):
    decision = desk.decide(thread.items[0].id, "reply", "yes", by="lee")
    return decision, desk.wait(thread.id)


def stored_bytes(request, db, side):
    """All that is in the database's files. Postgres's log of changes is not its to erase."""
    if side == "sqlite":
        return b"".join(
            file.read_bytes() for file in db.parent.glob("signoff.db*") if file.is_file()
        )
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute("CHECKPOINT")
        (oid,) = connection.execute(
            "SELECT oid FROM pg_database WHERE datname = current_database()"
        ).fetchone()
    folder = request.getfixturevalue("cluster").folder / f"data/base/{oid}"
    return b"".join(map(Path.read_bytes, folder.iterdir()))


@both_databases
def test_a_backup_under_load_opens_and_its_threads_resume(
    request, db, side, desk, start, tmp_path, monkeypatch
):
    waiting = [start(desk, "chain").id for _ in range(3)]
    busy, done = threading.Event(), threading.Event()

    def load():
        while not done.is_set():
            answer(desk, start(desk, "twice"))
            busy.set()

    loaders = [threading.Thread(target=load) for _ in range(3)]
    for loader in loaders:
        loader.start()
    monkeypatch.setenv("PATH", str(postgres.programs()), prepend=":")
    try:
        assert busy.wait(30)
        back_up(db, copy := tmp_path / "copy")
    finally:
        done.set()
        for loader in loaders:
            loader.join()

    if side == "postgres":
        fresh = request.getfixturevalue("empty_url")
        subprocess.run(["pg_restore", f"--dbname={fresh}", copy], check=True)
        copy = fresh
    with Desk.open(copy, flows.graphs()) as restored:
        threads = restored.as_user("lee").threads(limit=1000)
        assert len(threads) > len(waiting) and {*waiting} <= {thread.id for thread in threads}
        for summary in threads:
            thread = restored.wait(summary.id)
            while thread.items:
                thread = answer(restored, thread)[1]
            asked = {"chain": ["first"], "twice": ["first", "second"]}[thread.graph]
            assert thread.values["answers"] == [[question, "yes"] for question in asked]


@both_databases
def test_prune_keeps_receipts_and_spares_what_is_open(desk, start, world, outside):
    waiting, maintenance, user = start(desk, "chain"), Maintenance(desk.core), desk.as_user("lee")
    decision, done = answer(desk, start(desk, "chain"))
    world.break_("send")
    failed = answer(desk, start(desk, "chain"))[1]
    graph, config = outside("guarded", "nameless")
    graph.invoke({"amount": 1}, {"configurable": config["configurable"]})
    receipt = user.receipt(decision.id)

    assert (maintenance.prunable(days=1), maintenance.prunable(days=0)) == ({}, {done.id: "chain"})
    pruned = [maintenance.prune(thread.id, by="kim") for thread in (waiting, failed, done)]
    desk.refresh()

    assert pruned == [False, False, True]
    assert (user.checkpoints(done.id), desk.thread(done.id).status) == ([], "done")
    assert user.receipt(decision.id) == receipt and "send" in receipt.ran
    assert maintenance.prunable(days=0) == {}
    world.mend("send")
    desk.retry(failed.id, by="kim")
    assert [desk.wait(failed.id).status, answer(desk, waiting)[1].status] == ["done", "done"]


@both_databases
def test_prune_spares_a_thread_that_its_program_has_taken_up_again(desk, start, outside):
    done, maintenance = answer(desk, start(desk, "chain"))[1], Maintenance(desk.core)
    assert done.id in maintenance.prunable(days=0)
    graph, config = outside("chain", done.id)
    graph.invoke({}, config)

    assert not maintenance.prune(done.id, by="kim")
    assert desk.thread(done.id).status == "waiting"


@both_databases
def test_prune_waits_for_a_worker_that_has_yet_to_let_go(desk, start, monkeypatch):
    done, locks = answer(desk, start(desk, "chain"))[1], desk.core.database.locks
    attempt, was_refused = locks.attempt, threading.Event()

    @contextmanager
    def watched(kind, name):
        with attempt(kind, name) as is_ours:
            if kind == "thread" and not is_ours:
                was_refused.set()
            yield is_ours

    with ThreadPoolExecutor() as pool, awaited(locks, "thread", done.id, 30, TimeoutError()):
        monkeypatch.setattr(locks, "attempt", watched)
        pruning = pool.submit(Maintenance(desk.core).prune, done.id, by="kim")
        until(was_refused.is_set)

    assert pruning.result() and desk.as_user("lee").checkpoints(done.id) == []


@both_databases
def test_prune_takes_another_programs_thread_only_when_told_to(desk, outside):
    graph, config = outside("chain", "theirs")
    graph.invoke({}, config)
    desk.refresh()
    assert answer(desk, desk.thread("theirs"))[1].status == "done"

    assert Maintenance(desk.core).prunable(days=0) == {}
    assert Maintenance(desk.core).prunable(days=0, others=True) == {"theirs": "chain"}


@both_databases
def test_forget_erases_only_records_that_are_known_to_be_the_owners(desk):
    theirs = ["_cache/42/a", "memories/42/a", "memories/42/old/a", "teams/red/42"]
    others = ["career/42", "invoices/42", "memories/420/a", "memories/7/42"]
    records = {path: (tuple(path.split("/")[:-1]), path.split("/")[-1]) for path in theirs + others}
    for record in records.values():
        desk.store.put(*record, {"some": "thing"})
    maintenance = Maintenance(desk.core)

    def left():
        return [path for path, record in records.items() if desk.store.get(*record)]

    with pytest.raises(InvalidInput, match="where the owner's name stands"):
        maintenance.forget("42", ["memories"], by="lee")
    assert left() == theirs + others

    maintenance.forget("42", by="lee")
    assert left() == theirs + others

    erased = maintenance.forget(
        "42", ["_cache/{owner}", "memories/{owner}", "teams/*/{owner}"], by="lee"
    )
    assert left() == others
    assert sorted(erased.unsure) == ["career/{owner}", "invoices/{owner}", "memories/7/{owner}"]


@both_databases
def test_after_forget_the_owners_text_is_nowhere_in_the_files(request, db, side):
    secrets = ["Zuleika", "Quuxlang", "xylophone", "Plughcademy", "my private reason", "half typed"]
    with Desk.open(db) as desk:
        user = desk.as_user("lee")

        def ask(graph, words, owner="Zuleika"):
            return desk.wait(desk.submit(graph, words, owner=owner, by=owner).id).items[0]

        plan = "Learning Quuxlang on Udemy for 6 weeks"
        saved = desk.decide(
            ask("upsert_trail", plan).id, "approve", {"platform": secrets[3]}, by="lee"
        )
        desk.decide(ask("upsert_trail", plan).id, "cancel", note=secrets[4], by="Zuleika")
        desk.wait(
            desk.decide(
                ask("todo", "Add a todo: tune the xylophone tomorrow").id, "approve", by="lee"
            ).thread_id
        )
        delayed = desk.decide(ask("upsert_trail", plan).id, "approve", by="lee", delay=600)
        user.save_draft(waiting := ask("upsert_trail", plan), {"words": secrets[5]})
        desk.store.put(("Zuleika", "memories"), "1", {"likes": "xylophone tomorrow"})
        other = ask("upsert_trail", "Learning Rust on Udemy for 6 weeks", owner="sam")
        desk.wait(
            desk.decide(
                ask("todo", "Add a todo: buy milk tomorrow", "sam").id, "approve", by="lee"
            ).thread_id
        )
        assert all(secret.encode() in stored_bytes(request, db, side) for secret in secrets)

        erased = Maintenance(desk.core).forget("Zuleika", ["{owner}"], by="kim")
        user.save_draft(waiting, {"words": secrets[5]})  # from a page that is still open
        desk.refresh()

        left = stored_bytes(request, db, side).lower()
        assert [secret for secret in secrets if secret.lower().encode() in left] == []
        assert (len(erased.threads), erased.decisions, len(erased.records)) == (5, 4, 3)
        assert [(event.kind, event.by) for event in desk.history(saved.thread_id)] == [
            *[("submitted", "the owner"), ("asked", "the owner")],
            *[("decided", "lee"), ("finished", "lee"), ("forgotten", "kim")],
        ]
        assert user.receipt(saved.id).decision.erased
        statuses = [desk.wait(each.thread_id).status for each in (saved, delayed, waiting)]
        assert statuses == ["done", "cancelled", "cancelled"]
        assert (desk.waiting(), user.owners()) == ([other], ["sam"])
        assert len(user.export("dataset", "jsonl").splitlines()) == 1


@both_databases
def test_forget_waits_for_a_running_job_and_erases_what_it_saved(open_desk, start):
    entered, release = threading.Event(), threading.Event()

    def review(state, runtime):
        interrupt("Go?")
        entered.set()
        release.wait(30)
        runtime.store.put(("notes", "kim"), "1", {"late": True})

    desk = open_desk({"g": flows.line(review=review)})
    desk.decide(start(desk, "g", owner="kim").items[0].id, "reply", "yes", by="lee")
    assert entered.wait(30)
    threading.Timer(0.3, release.set).start()

    erased = Maintenance(desk.core).forget("kim", ["notes/{owner}"], by="lee")
    assert erased.records == [(("notes", "kim"), "1")]
    assert desk.store.search(("notes",)) == []


@pytest.mark.parametrize("side", ["server"])
def test_forget_deletes_the_threads_on_a_server(desk, start, open_desk, outside):
    thread = start(desk, "chain", {"amount": 987654}, owner="kim")
    Maintenance(desk.core).forget("kim", by="lee")
    desk.refresh()

    assert (desk.waiting(), desk.thread(thread.id).values) == ([], {})
    assert outside("chain", thread.id)[0].sync_client.threads.search() == []


@both_databases
def test_health_counts_the_workers_of_other_desks_and_the_jobs_that_are_due(open_desk, start):
    with open_desk() as desk:
        item = start(desk, "payment").items[0]
    clerk = open_desk(workers=0)
    clerk.decide(item.id, "approve", by="lee", delay=600)
    thread = clerk.submit("chain", {})
    health = Maintenance(clerk.core).health()
    assert (health.ok, health.workers, health.jobs) == (False, 0, 1)
    assert health.oldest_job_seconds is not None

    open_desk(workers=3).wait(thread.id)
    until(lambda: Maintenance(clerk.core).health().ok)
    assert vars(Maintenance(clerk.core).health()) == {
        "ok": True,
        "workers": 3,
        "stuck": 0,
        "jobs": 0,
        "oldest_job_seconds": None,
    }
