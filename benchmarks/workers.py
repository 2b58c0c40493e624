"""How many decisions `signoff worker` processes carry out on Postgres.

After 100 decisions to warm the processes up, it times 400, from storing the first to finishing the
last.
"""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from benchmarks.databases import NewDatabase, fill, multiply, settle
from benchmarks.measure import Figure, Ratio, Result, chain, manifest
from signoff import Desk
from signoff.catalog.catalog import Catalog
from signoff.desk.core import Core
from signoff.storage.database import Database
from signoff.storage.health import Heartbeats
from signoff.storage.opening import open_database
from tests.support.waiting import until

WARM_UP, DECISIONS = 100, 400
JOBS_AT_A_TIME = 4  # The command's default.

# Not functions: a factory is called, and its graph compiled, for every run.
quick_chain, slow_chain = chain(), chain(nap=0.2)


def throughput(folder: Path, new: NewDatabase) -> Iterator[Result]:
    for jobs in (1, JOBS_AT_A_TIME):
        one, four = (_rate(folder, new(), "slow_chain", count, jobs)[0] for count in (1, 4))
        work = f"decisions a second, 200 ms node, --workers {jobs}: 4 processes / 1"
        yield Ratio(work, four / one, "at least", 3, f"{four:.1f} / {one:.1f}")
    for count in (1, 2):
        rate, connections = _rate(folder, new(), "quick_chain", count, JOBS_AT_A_TIME)
        yield Figure(f"decisions a second, no work, {count} of them", rate)
        yield Figure("  most connections for each process", connections / count)


def _rate(folder: Path, db: str, graph: str, processes: int, jobs: int) -> tuple[float, int]:
    """Decisions a second, from the first being stored to the last being done, and connections."""
    fill(db, WARM_UP)
    multiply(db, 1 + DECISIONS // WARM_UP)
    graphs = manifest(folder, {"chain": f"benchmarks.workers:{graph}"})
    with ExitStack() as stack:
        database = stack.enter_context(closing(open_database(db)))
        desk = stack.enter_context(Desk(Core(database, Catalog(graphs), 0, watch=False)))
        desk.refresh()
        settle(db)
        for _ in range(processes):
            stack.enter_context(_worker(f"{db}?application_name=worker", graphs, jobs))
        health = Heartbeats(database).health
        until(lambda: health().workers == processes * jobs)
        for count in (WARM_UP, DECISIONS):
            items, connections = desk.waiting(limit=count), 0
            assert len(items) == count
            started = time.perf_counter()
            for item in items:
                desk.decide(item.id, "approve", by="bench")
            while health().jobs:
                connections = max(connections, _connections(database))
                time.sleep(0.05)
            took = time.perf_counter() - started
        assert desk.as_user("bench").count_threads(status="done") == WARM_UP + DECISIONS
    return DECISIONS / took, connections


def _connections(database: Database) -> int:
    query = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'worker'"
    with database.read() as connection:
        return int(connection.exec_driver_sql(query).scalar_one())


@contextmanager
def _worker(db: str, graphs: Path, jobs: int) -> Iterator[None]:
    command = [sys.executable, "-m", "signoff", "worker", "--db", db, "--graphs", str(graphs)]
    command += ["--workers", str(jobs)]
    with (
        graphs.with_name("workers.log").open("a") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.send_signal(signal.SIGTERM)
