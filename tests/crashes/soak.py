"""Decisions on Postgres while workers are killed, connections cut and the database crashed.

`python -m tests.crashes.soak [DECISIONS] [SEED]` exits with an error if one is lost or goes astray.
"""

import logging
import multiprocessing
import random
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from tempfile import TemporaryDirectory

from signoff import Conflict, Desk
from signoff.errors import StorageError
from tests.support import children, flows
from tests.support.postgres import Cluster, cut_connections

QUESTIONS = ["first", "second"]
IN_FLIGHT = 60
STALL_SECONDS = 90


class Havoc:
    """Keeps two worker processes going, and does one harm after another."""

    def __init__(self, processes, cluster, url, harms, seed):
        self._processes, self._cluster, self._url = processes, cluster, url
        self._harms, self._chance = harms, random.Random(seed)
        self.done, self.begin, self._over = Counter(), threading.Event(), threading.Event()

    def __enter__(self):
        self._workers = [self._hire(), self._hire()]
        self._thread = threading.Thread(target=self._wreak)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self.begin.set()
        self._thread.join()
        for worker in self._workers:
            worker.kill()
            worker.join()

    def kill(self):
        victim = self._workers.pop(self._chance.randrange(2))
        victim.kill()
        victim.join()
        self._workers.append(self._hire())

    def cut(self):
        cut_connections(self._url)

    def crash(self):
        self._cluster.crash()
        self._cluster.start()

    def _hire(self):
        worker = self._processes.Process(target=children.work_for_ever, args=(self._url,))
        worker.start()
        return worker

    def _wreak(self):
        self.begin.wait()
        for harm in self._harms:
            if self._over.is_set():
                return
            getattr(self, harm)()
            self.done[harm] += 1
            self._over.wait(self._chance.uniform(0.2, 3))
            # One that was starting just then could not open the database, and has exited.
            self._workers = [each if each.is_alive() else self._hire() for each in self._workers]


def soak(processes, cluster, url, folder, decisions, harms, seed=0):
    """Returns what was done to it."""
    ids = [f"thread-{number}" for number in range(decisions // len(QUESTIONS))]
    with (
        Desk.open(url, flows.graphs(), workers=0) as desk,
        Havoc(processes, cluster, url, harms, seed) as havoc,
    ):
        stored = _review(desk, ids, folder, havoc)
    with Desk.open(url, flows.graphs(), workers=0) as desk:
        carried_out, repeated = set(), set()
        for id in ids:
            thread, history = desk.thread(id), desk.history(id)
            assert thread.status == "done", history
            assert thread.values["answers"] == [[q, f"{q} of {id}"] for q in QUESTIONS], history
            decided = [event.decision_id for event in history if event.kind == "decided"]
            assert len(decided) == len(QUESTIONS), history
            carried_out.update(decided)
            repeated.update(id for event in history if event.kind == "repeated")
        assert stored <= carried_out
    answers = [effect for effect in flows.World(folder).effects() if len(effect) == 2]
    assert all(answer.startswith(question) for question, answer in answers)
    last = Counter(answer.rpartition(" ")[2] for asked, answer in answers if asked == QUESTIONS[-1])
    assert {id for id, runs in last.items() if runs > 1} <= repeated
    return havoc.done


def _review(desk, ids, folder, havoc):
    """Submits and answers until all is done. Returns the decisions that it was told are stored."""
    user, unsent, open_, stored = desk.as_user("soak"), ids[::-1], set(), set()
    deadline = time.monotonic() + STALL_SECONDS
    while unsent or open_:
        assert time.monotonic() < deadline, f"Nothing moves: {[desk.history(id) for id in open_]}"
        with suppress(StorageError, Conflict):
            while unsent and len(open_) < IN_FLIGHT:
                desk.submit("twice", {}, configurable={"world": str(folder)}, thread_id=unsent[-1])
                open_.add(unsent.pop())
            for item in desk.waiting():
                answer = f"{item.title} of {item.thread_id}"
                stored.add(desk.decide(item.id, "reply", answer, by="soak").id)
                deadline = time.monotonic() + STALL_SECONDS
                havoc.begin.set()
            for failed in user.threads(status="failed"):
                assert " 3 times" in failed.error, failed.error
                desk.retry(failed.id, by="soak")
                havoc.done["retry after three deaths"] += 1
            live = (user.threads(status=s, limit=200) for s in ("running", "waiting", "failed"))
            left = open_ - {thread.id for some in live for thread in some}
            open_ -= {id for id in left if desk.thread(id).status == "done"}
        time.sleep(0.05)
    return stored


def main(decisions=10_000, seed=0):
    logging.getLogger("signoff").addHandler(logging.NullHandler())  # Each harm is logged at length.
    processes, chance = multiprocessing.get_context("forkserver"), random.Random(seed)
    processes.set_forkserver_preload(children.PRELOAD)
    harms = chance.choices(["kill", "cut", "crash"], [20, 2, 1], k=decisions)
    began = time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops its database.
    with Cluster() as cluster, cluster.database() as url, TemporaryDirectory() as folder:
        done = soak(processes, cluster, url, folder, decisions, harms, seed)
    print(f"{decisions:,} decisions in {time.monotonic() - began:.0f} s, under {dict(done)}.")
    print("None was lost, and each answered its own question, once.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
