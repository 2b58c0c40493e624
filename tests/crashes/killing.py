"""SIGKILLs a real worker after each write of the saver in turn."""

import itertools
import signal
from collections import Counter
from dataclasses import dataclass

from signoff import Desk
from signoff.catalog.catalog import Catalog
from tests.support import children, flows

MOST_WRITES = 40


@dataclass
class Kill:
    """One thread, whose worker is to die at one write."""

    clerk: Desk
    thread_id: str
    world: flows.World
    happened: bool = False

    def run(self):
        """Carries out a job that comes before the kill, without the cost of starting workers."""
        assert self.clerk.core.workers.attempt(self.thread_id, None, set())
        self.clerk.core.engine.release_loop()
        return self.clerk.thread(self.thread_id)


def is_killed(processes, db, thread_id, writes, name, make):
    arguments = (db, thread_id, writes, name, make)
    worker = processes.Process(target=children.work_until_killed, args=arguments)
    worker.start()
    worker.join(60)
    assert worker.exitcode in (0, -signal.SIGKILL)
    return worker.exitcode != 0


def kill_at_each_write(processes, db, folder, make, input, prepare):
    """Leaves a thread for each write of the job that `prepare` stores. Gives their graphs too.

    Each thread has the graph under a name of its own, so that no worker takes an earlier one's job.
    The last one's worker had no write left to die at.
    """
    graph = Catalog({"graph": make()})["graph"].graph
    graphs, kills = {f"graph-{writes}": graph for writes in range(MOST_WRITES)}, []
    with Desk.open(db, graphs, workers=0) as clerk:
        for writes in itertools.count():
            name, world = f"graph-{writes}", flows.World(folder / str(writes))
            world.folder.mkdir()
            thread = clerk.submit(name, input, configurable={"world": str(world.folder)})
            kills.append(kill := Kill(clerk, thread.id, world))
            prepare(kill)
            kill.happened = is_killed(processes, db, thread.id, writes, name, make)
            if not kill.happened:
                break
    assert kills[0].happened
    return dict(itertools.islice(graphs.items(), len(kills))), kills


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
