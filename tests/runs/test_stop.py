"""Stopping a job whose node hangs, and ending a thread that is queued behind it."""

import json
import os
import subprocess
import sys

import pytest

from signoff import Conflict, Desk
from signoff.config.paths import SITE
from signoff.desk.maintenance import Maintenance
from signoff.engines import attempt
from signoff.runs import heartbeat, running
from signoff.storage.ledger import Ledger
from tests.support import children, flows, hazards
from tests.support.ports import free_port, listens
from tests.support.sides import both_databases
from tests.support.waiting import until

ANSWER = ["first", "yes"]


@pytest.fixture
def graphs():
    return flows.graphs() | hazards.graphs()


@pytest.fixture
def desk(open_desk, graphs, world):
    yield open_desk(graphs, workers=1)
    hazards.release(world)


@pytest.fixture
def hang(start, world):
    """Gives the id of a thread that hangs after its answer."""

    def hang(desk, graph="hanging", **options):
        before, (item,) = world.effects("entered"), start(desk, graph, **options).items
        desk.decide(item.id, "reply", "yes", by="lee")
        until(lambda: world.effects("entered") != before)
        return item.thread_id

    return hang


def position(desk, thread_id):
    return desk.as_user("lee").remedies(thread_id)


def let_it_end(desk, thread_id, world):
    hazards.release(world)
    until(lambda: position(desk, thread_id).retry_runs is not None)


def kinds(desk, thread_id):
    return [event.kind for event in desk.history(thread_id)]


@both_databases
@pytest.mark.parametrize("graph", [make.__name__ for make in hazards.HANGING])
def test_a_stopped_run_frees_its_worker_and_owner_and_stores_nothing(
    desk, hang, start, world, graph
):
    (behind,) = start(desk, "payment", owner="kim").items
    thread_id = hang(desk, graph, owner="kim")
    desk.decide(behind.id, "approve", by="lee")
    assert position(desk, thread_id).can_stop and not position(desk, behind.thread_id).can_stop

    desk.stop(thread_id, by="noor")

    stopped, before = desk.thread(thread_id), desk.as_user("lee").checkpoints(thread_id)
    assert stopped.status == "failed" and "may still run to its end" in stopped.error
    assert desk.wait(behind.thread_id).status == "done"
    assert position(desk, thread_id).is_stopping
    for remedy in (desk.retry, desk.reopen):
        with pytest.raises(Conflict, match="still running"):
            remedy(thread_id, by="lee")

    let_it_end(desk, thread_id, world)
    assert world.effects("left") and not world.effects("send")
    assert desk.as_user("lee").checkpoints(thread_id) == before
    assert (desk.thread(thread_id).status, desk.store.search(("notes",))) == ("failed", [])

    desk.retry(thread_id, by="lee")
    assert desk.wait(thread_id).values["answers"][-2:] == [ANSWER, "hung"]
    assert len(world.effects("send")) == 1
    assert kinds(desk, thread_id)[3:] == ["stopped", "failed", "retried", "repeated", "finished"]


@both_databases
def test_another_process_can_stop_it_and_retry_once_the_worker_has_died(
    processes, db, open_desk, graphs, hang, start, world
):
    clerk, worker = (
        open_desk(graphs, workers=0),
        processes.Process(target=children.work_for_ever, args=(db, hazards.graphs)),
    )
    worker.start()
    try:
        thread_id = hang(clerk, owner="kim")
        clerk.stop(thread_id, by="lee")
        until(
            lambda: not clerk.core.database.locks.taken("owner", ["kim"])
        )  # The node still hangs.
        with pytest.raises(Conflict, match="still running"):
            clerk.retry(thread_id, by="lee")
    finally:
        worker.kill()
        worker.join()
    let_it_end(clerk, thread_id, world)
    clerk.retry(thread_id, by="lee")
    assert open_desk(graphs).wait(thread_id).status == "done"


@both_databases
def test_a_stopped_thread_can_be_ended_while_its_node_still_runs(desk, hang, world):
    thread_id = hang(desk)
    with pytest.raises(Conflict, match="stop it first"):
        desk.end(thread_id, by="lee")
    desk.stop(thread_id, by="lee")
    desk.end(thread_id, by="lee")
    assert desk.wait(thread_id).status == "cancelled"
    hazards.release(world)
    until(lambda: not desk.core.database.locks.taken("stopped", [thread_id]))
    assert desk.thread(thread_id).values["answers"] == [ANSWER] and not world.effects("send")


@both_databases
def test_a_thread_that_is_only_queued_is_ended_and_not_stopped(desk, hang, start, world):
    (behind,) = start(desk, "payment").items
    hung = hang(desk)
    decision, unstarted = desk.decide(behind.id, "approve", by="lee"), desk.submit("chain", {})
    for thread_id in (behind.thread_id, unstarted.id):
        assert position(desk, thread_id).can_end
        with pytest.raises(Conflict, match="nothing of it is running"):
            desk.stop(thread_id, by="lee")
        desk.end(thread_id, by="lee")
    desk.stop(hung, by="lee")
    assert {desk.wait(id).status for id in (behind.thread_id, unstarted.id)} == {"cancelled"}
    assert desk.as_user("lee").decision(decision.id).state == "stale" and not world.effects("pay")


def test_a_retry_policy_does_not_start_a_stopped_node_again(desk, hang, world):
    thread_id = hang(desk, "hanging_then_raising")
    desk.stop(thread_id, by="lee")
    let_it_end(desk, thread_id, world)
    assert len(world.effects("entered")) == 1


@both_databases
def test_answers_that_were_sent_together_are_stopped_together(open_desk, graphs, start, world):
    with open_desk(graphs) as desk:
        thread = start(desk, "hanging_after_two_answers")
    clerk = open_desk(graphs, workers=0)
    ids = [clerk.decide(item.id, "reply", "yes", by="lee").id for item in thread.items]
    open_desk(graphs)
    until(lambda: world.effects("entered"))
    clerk.stop(thread.id, by="lee")
    assert {clerk.as_user("lee").decision(id).state for id in ids} == {"failed"}
    let_it_end(clerk, thread.id, world)
    clerk.retry(thread.id, by="lee")
    assert clerk.wait(thread.id).values["answers"] == [["left", "yes"], ["right", "yes"], "hung"]
    assert {clerk.as_user("lee").decision(id).state for id in ids} == {"done"}


@both_databases
def test_closing_a_desk_does_not_wait_for_a_stopped_node(desk, open_desk, graphs, hang):
    thread_id = hang(desk, "hanging_in_a_pool")
    desk.stop(thread_id, by="lee")
    desk.close()
    with pytest.raises(Conflict, match="still running"):
        open_desk(graphs).retry(thread_id, by="lee")


@pytest.mark.parametrize("side", ["server"])
def test_on_a_server_it_cancels_the_run(open_desk, outside, hang, start, world):
    desk = open_desk(workers=1)
    thread_id = hang(desk, "hanging_async")
    desk.stop(thread_id, by="lee")
    assert start(desk, "payment").status == "waiting"
    client = outside("chain", thread_id)[0].sync_client
    assert client.runs.list(thread_id)[0]["status"] == "interrupted"
    assert desk.thread(thread_id).status == "failed"
    let_it_end(desk, thread_id, world)
    assert not world.effects("send")
    desk.retry(thread_id, by="lee")
    assert desk.wait(thread_id).values["answers"] == [ANSWER, "hung"]
    assert kinds(desk, thread_id)[-2:] == ["repeated", "finished"]


@pytest.mark.parametrize("side", ["server"])
def test_on_a_server_a_retry_passes_nothing_that_may_be_a_breakpoint(open_desk, hang, world):
    desk = open_desk()
    thread_id = hang(desk, "hanging_and_guarded")
    desk.stop(thread_id, by="lee")
    let_it_end(desk, thread_id, world)
    desk.retry(thread_id, by="lee")
    assert [item.format for item in desk.wait(thread_id).items] == ["breakpoint"]
    assert len(world.effects("entered")) == 1


def test_a_job_that_has_just_ended_is_not_taken_for_a_stopped_one(desk, start, monkeypatch):
    monkeypatch.setattr(attempt, "TRUST_SECONDS", 0)
    finish, seen = Ledger.finish, []

    def finish_and_look(*args, **kwargs):
        is_stored = finish(*args, **kwargs)
        seen.extend(each.is_stopped() for each in desk.core.workers._running.all())
        return is_stored

    monkeypatch.setattr(Ledger, "finish", finish_and_look)
    start(desk, "chain")
    assert until(lambda: seen) == [False]


def test_health_fails_while_every_worker_is_stuck(open_desk, graphs, hang, world, monkeypatch):
    monkeypatch.setattr(heartbeat, "HEARTBEAT_SECONDS", 0.02)
    desk = open_desk(graphs, workers=1)
    try:
        thread_id = hang(desk)
        assert until(lambda: (health := Maintenance(desk.core).health()).workers and health).ok
        monkeypatch.setattr(running, "STUCK_SECONDS", 0)
        until(lambda: Maintenance(desk.core).health().stuck == 1)
        assert not Maintenance(desk.core).health().ok
        desk.stop(thread_id, by="lee")
        until(lambda: Maintenance(desk.core).health().ok)
    finally:
        hazards.release(world)


@pytest.fixture
def command(db, tmp_path):
    """Starts `signoff serve` or `signoff worker`, with a desk beside it."""
    names = ("hanging_in_a_pool", "hanging_off_the_loop")
    manifest = {
        "dependencies": [str(SITE)],
        "graphs": {n: f"tests.support.hazards:{n}" for n in names},
    }
    (tmp_path / "langgraph.json").write_text(json.dumps(manifest))
    started = []

    def command(*arguments):
        line = [
            sys.executable,
            "-m",
            "signoff",
            *arguments,
            "--db",
            db,
            "--graphs",
            "langgraph.json",
        ]
        environment = os.environ | {"PYTHONPATH": str(SITE)}
        started.append(subprocess.Popen(line, cwd=tmp_path, env=environment, stdout=-1, text=True))
        until(lambda: Maintenance(command.desk.core).health().workers)
        return started[-1]

    with Desk.open(db, hazards.graphs(), workers=0) as command.desk:
        yield command
    for process in started:
        process.kill()
        process.communicate()


def test_a_process_that_is_winding_down_exits_once_its_nodes_are_stopped(command, hang, signoff):
    worker = command("worker")
    first, second = (hang(command.desk, g) for g in ("hanging_in_a_pool", "hanging_off_the_loop"))
    worker.terminate()
    command.desk.stop(first, by="lee")
    assert "may still run to its end" in signoff("stop", second, "--db", "signoff.db")
    assert worker.wait(40) == 0


@pytest.mark.parametrize(("is_released", "status"), [(True, 0), (False, -15)])
def test_serve_lets_a_job_finish_unless_there_is_a_second_signal(
    command, hang, world, is_released, status
):
    server = command("serve", "--port", str(port := free_port()))
    assert server.stdout.readline().startswith("Signoff is at")
    hang(command.desk, "hanging_in_a_pool")
    until(lambda: listens(port))
    server.terminate()
    until(lambda: not listens(port))  # Two signals that come before it has looked count as one.
    with pytest.raises(subprocess.TimeoutExpired):
        server.wait(0.5)
    hazards.release(world) if is_released else server.terminate()
    assert (server.wait(40), bool(world.effects("send"))) == (status, is_released)
