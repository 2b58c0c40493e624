"""Answers that were sent together survive a kill or a Stop after any write."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from signoff.storage.checkpoints.write_guard import GuardedSaver
from signoff.storage.database import awaited
from tests.crashes.killing import answer, kill_at_each_write, kinds_besides_repeats
from tests.support import flows
from tests.support.sides import both_databases
from tests.support.waiting import until

pytestmark = both_databases

TOGETHER = {flows.parallel: ["left", "right"], flows.fanned: ["inner", "left", "right"]}


def answer_all(desk, thread):
    return [answer(desk, thread.id, item.data["question"]) for item in thread.items]


def assert_each_answer_ran(desk, thread_id, world, questions):
    thread, expected = desk.wait(thread_id), [(each, f"for {each}") for each in questions]
    assert (thread.status, sorted(map(tuple, thread.values["answers"]))) == ("done", expected)
    assert {effect for effect in world.effects() if len(effect) == 2} == set(expected)
    decided = [event.decision_id for event in desk.history(thread_id) if event.kind == "decided"]
    assert [desk.as_user("lee").decision(id).state for id in decided] == ["done"] * len(questions)
    assert "stale" not in kinds_besides_repeats(desk, thread_id, world)


@pytest.mark.parametrize("make", TOGETHER)
def test_answers_that_were_sent_together_each_survive_a_kill(sweep, make):
    desk, kills = sweep(make, {}, lambda kill: answer_all(kill.clerk, kill.run()))
    for kill in kills:
        assert_each_answer_ran(desk, kill.thread_id, kill.world, TOGETHER[make])


def test_a_killed_job_can_be_stopped_and_retried(processes, db, tmp_path, open_desk):
    graphs, kills = kill_at_each_write(
        processes, db, tmp_path, flows.parallel, {}, lambda kill: answer_all(kill.clerk, kill.run())
    )
    clerk = open_desk(graphs, workers=0)
    for kill in kills[:-1]:
        clerk.stop(kill.thread_id, by="kim")
        assert clerk.thread(kill.thread_id).status == "failed"
        clerk.retry(kill.thread_id, by="kim")
    desk = open_desk(graphs, workers=1)
    for kill in kills:
        assert_each_answer_ran(desk, kill.thread_id, kill.world, ["left", "right"])


@pytest.mark.parametrize("make", [flows.chain, flows.asynchronous, flows.fanned])
def test_a_stop_after_any_write_stores_no_more_and_loses_no_answer(
    open_desk, tmp_path, monkeypatch, make
):
    desk, write, stops = open_desk({"g": make()}, workers=1), GuardedSaver._write, {}

    def stop(thread_id):
        desk.stop(thread_id, by="kim")
        return desk.core.queries.revision(thread_id)

    def write_and_stop(*args, **kwargs):
        result = write(*args, **kwargs)
        if next(writes_left) == 0:
            with ThreadPoolExecutor(1) as elsewhere:
                stops[thread.id] = elsewhere.submit(stop, thread.id).result()
        return result

    monkeypatch.setattr(GuardedSaver, "_write", write_and_stop)
    for writes in itertools.count():
        world, writes_left = flows.World(tmp_path / str(writes)), itertools.repeat(None)
        world.folder.mkdir()
        thread = desk.wait(desk.submit("g", {}, configurable={"world": str(world.folder)}).id)
        writes_left = itertools.count(writes, -1)
        with awaited(
            desk.core.database.locks, "thread", thread.id, 30, TimeoutError()
        ):  # Together.
            answer_all(desk, thread)
        if desk.wait(thread.id).status == "done":
            break
        until(
            lambda id=thread.id: (
                id in stops and desk.as_user("kim").remedies(id).retry_runs is not None
            )
        )
        assert desk.core.queries.revision(thread.id) == stops[thread.id]
        desk.retry(thread.id, by="kim")
        assert_each_answer_ran(desk, thread.id, world, TOGETHER.get(make, ["first"]))
    assert len(stops) == writes > 2
