"""SIGKILL a real worker after each write of the saver in turn, at each job of a thread's life."""

import itertools
import signal

import pytest

from signoff import Desk
from tests import agents, flows
from tests.desk import children
from tests.desk.sides import both_databases, thoroughly_on_postgres

QUESTIONS = {
    "chain": ["first"],
    "twice": ["first", "second"],
    "parallel": ["left", "right"],
    "nested": ["first", "second"],
    "hidden": ["first", "second"],
    "edit_loop": ["draft 1", "draft 2", "draft 3"],
    "asynchronous": ["first"],
    "functional": ["first", "second"],
}
ON_POSTGRES = {("parallel", 1), ("nested", 1), ("asynchronous", 1), ("functional", 1)}


def answer(desk, thread_id, question):
    (item,) = [i for i in desk.thread(thread_id).items if i.data == {"question": question}]
    return desk.decide(item.id, "reply", f"for {question}", by="lee")


def is_killed(processes, db, thread_id, writes, graphs=flows.graphs):
    arguments = (db, thread_id, writes, graphs)
    worker = processes.Process(target=children.work_until_killed, args=arguments)
    worker.start()
    worker.join(60)
    assert worker.exitcode in (0, -signal.SIGKILL)
    return worker.exitcode != 0


def swept(side, graph, job):
    """Postgres is slower, so there `make test` takes a few graphs, and `make sweep` all."""
    is_usual = side == "sqlite" or graph == "twice" or (graph, job) in ON_POSTGRES
    return pytest.param(side, graph, job, marks=[] if is_usual else [pytest.mark.thorough])


@pytest.mark.parametrize(
    ("side", "graph", "job"),
    [
        swept(side, graph, job)
        for side in ("sqlite", "postgres")
        for graph, asked in QUESTIONS.items()
        for job in range(len(asked) + 1)
    ],
)
def test_a_killed_job_completes_and_each_answer_reaches_its_own_question(
    processes, db, tmp_path, graph, job
):
    """Job 0 is the start, and job N the answer to question N."""
    questions, graphs = QUESTIONS[graph], flows.graphs()
    for writes in itertools.count():
        world = flows.World(tmp_path / str(writes))
        world.folder.mkdir()
        with Desk.open(db, graphs, workers=0) as clerk:
            thread = clerk.submit(graph, {}, configurable={"world": str(world.folder)})
            for question in questions[:job]:
                with Desk.open(db, graphs, workers=1) as desk:
                    desk.wait(thread.id)
                answer(clerk, thread.id, question)

        killed = is_killed(processes, db, thread.id, writes)

        with Desk.open(db, graphs, workers=1) as desk:
            for question in questions[job:]:
                assert desk.wait(thread.id).status == "waiting"
                answer(desk, thread.id, question)
            thread = desk.wait(thread.id)
            kinds = [event.kind for event in desk.history(thread.id)]
        expected = [(question, f"for {question}") for question in questions]
        assert (thread.status, sorted(map(tuple, thread.values["answers"]))) == ("done", expected)
        assert {effect for effect in world.effects() if len(effect) == 2} == set(expected)
        assert kinds == ["submitted", *["asked", "decided"] * len(questions), "finished"]
        # Twice only if the kill fell between the effect and its checkpoint.
        assert 1 <= len(world.effects("send")) <= 1 + killed
        if not killed:
            break
    assert writes > 1


@thoroughly_on_postgres
@pytest.mark.parametrize("graph", agents.graphs())
def test_a_killed_tool_call_runs_as_edited_and_the_next_still_waits(processes, db, tmp_path, graph):
    graphs = agents.graphs()
    for writes in itertools.count():
        world = flows.World(tmp_path / str(writes))
        world.folder.mkdir()
        with Desk.open(db, graphs, workers=1) as desk:
            input, configurable = {"messages": ["Pay"]}, {"world": str(world.folder)}
            thread = desk.wait(desk.submit(graph, input, configurable=configurable).id)
        with Desk.open(db, graphs, workers=0) as clerk:
            clerk.decide(thread.items[0].id, "edit", {"amount": 45}, by="lee")

        killed = is_killed(processes, db, thread.id, writes, agents.graphs)

        with Desk.open(db, graphs, workers=1) as desk:
            assert [item.title for item in desk.wait(thread.id).items] == ["Mail"]
        assert set(world.effects()) == {("pay", "Acme", 45, True)}
        if not killed:
            break


@thoroughly_on_postgres
@pytest.mark.parametrize("graph", ["chain", "nested"])
def test_ask_again_survives_a_kill(processes, db, world, start, graph):
    for writes in itertools.count():
        world.break_("first")
        with Desk.open(db, flows.graphs()) as desk:
            thread = start(desk, graph)
            desk.decide(thread.items[0].id, "reply", "old", by="lee")
            assert desk.wait(thread.id).status == "failed"
        world.mend("first")
        with Desk.open(db, flows.graphs(), workers=0) as clerk:
            clerk.reopen(thread.id, by="kim")

        killed = is_killed(processes, db, thread.id, writes)

        with Desk.open(db, flows.graphs()) as desk:
            assert desk.wait(thread.id).status == "waiting"
            answer(desk, thread.id, "first")
            desk.wait(thread.id)
        assert world.effects("first")[-2:] == [("first", "old"), ("first", "for first")]
        assert len(world.effects("first")) == 2 * (writes + 1)
        if not killed:
            break


@both_databases
def test_a_job_that_kills_three_processes_fails_and_can_be_retried(processes, db, world, start):
    with Desk.open(db, flows.graphs()) as desk:
        thread = start(desk, "chain")
    with Desk.open(db, flows.graphs(), workers=0) as clerk:
        answer(clerk, thread.id, "first")
    assert all(is_killed(processes, db, thread.id, 0) for _ in range(3))

    with Desk.open(db, flows.graphs()) as desk:
        failed = desk.wait(thread.id)
        assert (failed.status, world.effects("send")) == ("failed", [])
        assert "died 3 times" in failed.error
        desk.retry(thread.id, by="kim")
        assert desk.wait(thread.id).values["answers"] == [["first", "for first"]]
