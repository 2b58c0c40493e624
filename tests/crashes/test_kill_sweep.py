"""SIGKILL a real worker after each write of the saver in turn, at each job of a thread's life."""

import pytest

from signoff import Desk
from tests.crashes.killing import answer, is_killed, kinds_besides_repeats
from tests.support import flows
from tests.support.sides import both_databases

pytestmark = both_databases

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


@pytest.mark.parametrize(
    ("graph", "job"),
    [(graph, job) for graph, asked in QUESTIONS.items() for job in range(len(asked) + 1)],
)
def test_a_killed_job_completes_and_each_answer_reaches_its_own_question(sweep, graph, job):
    """Job 0 is the start, and job N the answer to question N."""
    questions = QUESTIONS[graph]
    expected = [(question, f"for {question}") for question in questions]

    def answer_the_earlier(kill):
        for question in questions[:job]:
            answer(kill.clerk, kill.run().id, question)

    desk, kills = sweep(getattr(flows, graph), {}, answer_the_earlier)

    assert len(kills) > 2
    for kill in kills:
        for question in questions[job:]:
            assert desk.wait(kill.thread_id).status == "waiting"
            answer(desk, kill.thread_id, question)
        thread = desk.wait(kill.thread_id)
        assert (thread.status, sorted(map(tuple, thread.values["answers"]))) == ("done", expected)
        assert {effect for effect in kill.world.effects() if len(effect) == 2} == set(expected)
        kinds = kinds_besides_repeats(desk, kill.thread_id, kill.world)
        assert kinds == ["submitted", *["asked", "decided"] * len(questions), "finished"]
        # Twice only if the kill fell between the effect and its checkpoint.
        assert 1 <= len(kill.world.effects("send")) <= 1 + kill.happened
    # The last kill came after the job's last write, and the thread after it had none.
    for kill in kills[-2 if graph == "chain" else -1 :]:
        assert "repeated" not in [event.kind for event in desk.history(kill.thread_id)]


@pytest.mark.parametrize("make", [flows.chain, flows.nested])
def test_ask_again_survives_a_kill(sweep, make):
    def fail_and_reopen(kill):
        kill.world.break_("first")
        kill.clerk.decide(kill.run().items[0].id, "reply", "old", by="lee")
        assert kill.run().status == "failed"
        kill.world.mend("first")
        kill.clerk.reopen(kill.thread_id, by="kim")

    desk, kills = sweep(make, {}, fail_and_reopen)

    for kill in kills:
        assert desk.wait(kill.thread_id).status == "waiting"
        desk.wait(answer(desk, kill.thread_id, "first").thread_id)
        assert kill.world.effects("first") == [("first", "old"), ("first", "for first")]


def test_a_job_that_kills_three_processes_fails_and_can_be_retried(processes, db, world, start):
    with Desk.open(db, flows.graphs()) as desk:
        thread = start(desk, "chain")
    with Desk.open(db, flows.graphs(), workers=0) as clerk:
        answer(clerk, thread.id, "first")
    assert all(is_killed(processes, db, thread.id, 0, "chain", flows.chain) for _ in range(3))

    with Desk.open(db, flows.graphs()) as desk:
        failed = desk.wait(thread.id)
        assert (failed.status, world.effects("send")) == ("failed", [])
        assert "died 3 times" in failed.error
        desk.retry(thread.id, by="kim")
        assert desk.wait(thread.id).values["answers"] == [["first", "for first"]]
