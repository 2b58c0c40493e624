"""Whatever is done in whatever order, a desk agrees with a simple model of its promise."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as some
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from signoff import Conflict, Desk
from tests.support import flows
from tests.support.sides import both_databases

QUESTIONS = ["first", "second"]
GRAPHS = {"twice": flows.twice().compile()}


@dataclass
class Model:
    id: str
    answers: list = field(default_factory=list)
    queued: bool = True
    delayed: object = None
    decided: object = None
    failed: bool = False
    sends: int = 0

    @property
    def status(self):
        if self.queued or self.delayed:
            return "running"
        if self.failed:
            return "failed"
        return "done" if len(self.answers) == len(QUESTIONS) else "waiting"


def having(wanted):
    return precondition(lambda self: any(map(wanted, self.threads)))


def waits(thread):
    return thread.status == "waiting"


class Reviewing(RuleBasedStateMachine):
    def __init__(self, db, folder):
        super().__init__()
        self.db, self.folder, self.numbers, self.threads = db, folder, count(), []
        self.desk, self.is_working, self.is_broken = Desk.open(db, GRAPHS), True, False

    def teardown(self):
        self.desk.close()

    def world(self, thread):
        return flows.World(self.folder / thread.id)

    def pick(self, data, wanted):
        return data.draw(some.sampled_from([*filter(wanted, self.threads)]))

    @initialize(broken=some.booleans())
    def begin(self, broken):
        self.is_broken = broken
        self.submit()

    @precondition(lambda self: sum(each.status != "done" for each in self.threads) < 2)
    @rule()
    def submit(self):
        self.threads.append(thread := Model(f"t{len(self.threads)}"))
        (world := self.world(thread)).folder.mkdir(parents=True)
        if self.is_broken:
            world.break_("send")
        self.desk.submit(
            "twice", {}, configurable={"world": str(world.folder)}, thread_id=thread.id
        )

    @having(waits)
    @rule(data=some.data(), delay=some.sampled_from([0, 0, 600]))
    def decide(self, data, delay):
        thread = self.pick(data, waits)
        (item,) = self.desk.thread(thread.id).items
        answer = f"answer {next(self.numbers)}"
        decision = self.desk.decide(item.id, "reply", answer, by="lee", delay=delay)
        with pytest.raises(Conflict):
            self.desk.decide(item.id, "reply", "another", by="kim")
        if delay:
            thread.delayed = decision
        else:
            thread.answers.append([QUESTIONS[len(thread.answers)], answer])
            thread.decided, thread.queued = decision, True

    @having(lambda thread: thread.delayed)
    @rule(data=some.data())
    def undo(self, data):
        thread = self.pick(data, lambda thread: thread.delayed)
        for late in filter(None, [thread.decided]):
            with pytest.raises(Conflict):
                self.desk.undo(late.id, by="lee")
        self.desk.undo(thread.delayed.id, by="lee")
        thread.delayed = None

    @having(lambda thread: thread.status == "failed")
    @rule(data=some.data(), mended=some.booleans())
    def retry(self, data, mended):
        thread = self.pick(data, lambda thread: thread.status == "failed")
        if mended:
            self.world(thread).mend("send")
        self.desk.retry(thread.id, by="kim")
        thread.queued = True

    @rule(with_workers=some.sampled_from([True, True, False]))
    def restart(self, with_workers):
        self.desk.close()
        self.desk = Desk.open(self.db, GRAPHS, workers=int(with_workers))
        self.is_working = with_workers

    @invariant()
    def agrees(self):
        for thread in self.threads:
            world = self.world(thread)
            if thread.queued and self.is_working:
                self.desk.wait(thread.id)
                thread.queued = False
                if len(thread.answers) == len(QUESTIONS):
                    thread.sends += 1
                    thread.failed = (world.folder / "broken-send").exists()
            real = self.desk.thread(thread.id)
            assert (real.status, len(world.effects("send"))) == (thread.status, thread.sends)
            if not thread.queued:
                given = {effect for effect in world.effects() if len(effect) == 2}
                assert given == set(map(tuple, thread.answers))
        asked = {(item.thread_id, item.title) for item in self.desk.waiting()}
        assert asked == {(t.id, QUESTIONS[len(t.answers)]) for t in self.threads if waits(t)}


@both_databases
def test_submit_decide_undo_fail_retry_and_restart_in_any_order(request, side, tmp_path):
    runs = count()

    def machine():
        (folder := tmp_path / str(next(runs))).mkdir()
        db = folder / "signoff.db"
        if side == "postgres":
            db = stack.enter_context(request.getfixturevalue("cluster").database())
        return Reviewing(db, folder)

    with ExitStack() as stack:
        run_state_machine_as_test(
            machine, settings=settings(max_examples=6, stateful_step_count=25)
        )
