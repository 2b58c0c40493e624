"""SIGKILL a real worker after each write of the saver in turn, at each job of a thread's life."""

import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from signoff import Desk
from signoff.storage.checkpoints.write_guard import GuardedSaver
from signoff.storage.database import awaited
from tests.crashes.killing import is_killed, kill_at_each_write
from tests.support import agents, flows
from tests.support.sides import both_databases
from tests.support.waiting import until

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
AGENTS = {
    "batched": partial(agents.agent, [agents.PAY], [agents.MAIL], mode="batched"),
    "per_call": partial(agents.agent, [agents.PAY], [agents.MAIL], mode="per_call"),
    "inbox": agents.inbox_style,
}


@pytest.fixture
def sweep(processes, db, tmp_path, open_desk):
    """Gives the threads that were killed, and a new desk that is to recover them."""

    def sweep(make, input, prepare):
        graphs, kills = kill_at_each_write(processes, db, tmp_path, make, input, prepare)
        return open_desk(graphs, workers=1), kills

    return sweep


def answer(desk, thread_id, question):
    (item,) = [i for i in desk.thread(thread_id).items if i.data == {"question": question}]
    return desk.decide(item.id, "reply", f"for {question}", by="lee")


def kinds_besides_repeats(desk, thread_id, world):
    """The history, which must name a repeat if any effect happened twice."""
    kinds = [event.kind for event in desk.history(thread_id)]
    # A node that asks twice runs the code between its questions again by design.
    effects = Counter(effect for effect in world.effects() if effect[0] != "first")
    assert "repeated" in kinds or set(effects.values()) <= {1}, effects
    return [kind for kind in kinds if kind != "repeated"]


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


@pytest.mark.parametrize("graph", AGENTS)
def test_a_killed_tool_call_runs_as_edited_and_the_next_still_waits(sweep, graph):
    def edit(kill):
        kill.clerk.decide(kill.run().items[0].id, "edit", {"amount": 45}, by="lee")

    desk, kills = sweep(AGENTS[graph], {"messages": ["Pay"]}, edit)

    for kill in kills:
        assert [item.title for item in desk.wait(kill.thread_id).items] == ["Mail"]
        assert set(kill.world.effects()) == {("pay", "Acme", 45, True)}


@pytest.mark.parametrize("make", [flows.guarded, flows.guarded_after, flows.guarded_inside])
@pytest.mark.parametrize(
    ("decision", "status", "effects"),
    [
        (None, "waiting", set()),
        (("approve",), "done", {("pay", 40)}),
        (("edit", {"amount": 45}), "done", {("pay", 45)}),
        (("edit", {"amount": 4000}), "waiting", set()),
        (("cancel",), "cancelled", set()),
    ],
)
def test_no_kill_passes_a_breakpoint_or_loses_its_decision(sweep, make, decision, status, effects):
    def decide(kill):
        if decision:
            kill.clerk.decide(kill.run().items[0].id, *decision, by="lee")

    desk, kills = sweep(make, {"amount": 40}, decide)

    for kill in kills:
        assert (desk.wait(kill.thread_id).status, set(kill.world.effects())) == (status, effects)
        assert desk.history(kill.thread_id)[-1].kind != "stale"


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
