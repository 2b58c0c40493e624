"""What the tests run in other processes."""

import gc
import itertools
import logging
import os
import signal
import sys
import threading
from contextlib import suppress

from signoff import Conflict, Desk
from signoff.desk import deciding
from signoff.errors import StorageError
from signoff.storage.postgres import database as postgres
from signoff.storage.sqlite.saver import Saver
from tests.support import flows, ruled

gc.freeze()  # Or each fork would copy all that is imported, by looking through it.

PRELOAD = [
    *("langchain_core.tracers.context", "langchain_core.tracers.stdout"),
    *("sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite"),
    *(
        "signoff.desk.desk",
        "signoff.runs.postgres_workers",
        "tests.support.agents",
        "tests.support.children",
    ),
]


def decide(db, item_id, action, name, barrier, results):
    with Desk.open(db, flows.graphs()) as desk:
        barrier.wait(60)
        try:
            desk.wait(desk.decide(item_id, action, by=name).thread_id)
            results.put((name, "won"))
        except Conflict as conflict:
            results.put((name, str(conflict)))


def decide_each(db, name, action, item_ids, barrier, results):
    """In step with the other processes. Reports the items on which its decision was stored."""
    won, rule = [], name.partition("rule:")[2]
    with Desk.open(db, ruled.GRAPHS, workers=0) as desk:
        for item_id in item_ids:
            barrier.wait(60)
            with suppress(Conflict):
                if rule:
                    deciding.decide_by_rule(desk.core, item_id, action, rule)
                else:
                    desk.decide(item_id, action, by=name)
                won.append(item_id)
    results.put(won)


def report_cel(db, rules, results):
    """Whether its library has been imported, by the time that a thread is decided."""
    with Desk.open(db, ruled.GRAPHS, workers=1, config={"rules": rules}) as desk:
        (item,) = ruled.start(desk, "inbox", {"amount": 5}).items
        desk.wait(desk.as_user("lee").decide(item.id, "approve").thread_id)
    results.put("cel" in sys.modules)


def open_and_submit(db, barrier):
    barrier.wait(60)
    with Desk.open(db, flows.graphs(), workers=0) as desk:
        desk.submit("chain", {})


def decide_and_die(db, item_id, delay):
    with Desk.open(db, flows.graphs()) as desk:
        desk.decide(item_id, "approve", by="lee", delay=delay)
        os.kill(os.getpid(), signal.SIGKILL)


def work_on_server(db, url, thread_id):
    with Desk.open(db, url, workers=1) as desk:
        desk.wait(thread_id)


def work_until_done(db, graphs, thread_ids):
    with Desk.open(db, graphs()) as desk:
        for thread_id in thread_ids:
            desk.wait(thread_id)


def work_for_ever(db, graphs=flows.graphs):
    logging.disable()  # It is meant to be harmed, and would report each harm at length.
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with suppress(StorageError), Desk.open(db, graphs()):
        while not stopping.wait(0.05):
            pass


def work_until_killed(db, thread_id, writes, name, make):
    """Dies after the saver's write number `writes`; with 0, just before the first."""
    count, one_at_a_time = itertools.count(1), threading.Lock()

    def deadly(write):
        def counted(*args, **kwargs):
            with one_at_a_time:
                result = write(*args, **kwargs) if writes else None
                if next(count) >= writes:
                    os.kill(os.getpid(), signal.SIGKILL)
                return result

        return counted

    for saver in (Saver, postgres.Saver):
        saver.put, saver.put_writes = deadly(saver.put), deadly(saver.put_writes)
    with Desk.open(db, {name: make()}, workers=1) as desk:
        desk.wait(thread_id)
