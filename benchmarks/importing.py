"""How an import grows with its rows, and what it does to a reviewer meanwhile."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.databases import fill
from benchmarks.measure import Ratio, chain, ms, seconds
from signoff import Desk
from signoff.desk.import_results import Import
from signoff.desk.importing import Options, read_batch

DECISIONS = 20


def scaling(folder: Path) -> Iterator[Ratio]:
    small, _ = _import(folder / "small.db", 1_000)
    large, decision = _import(folder / "large.db", 10_000)
    yield Ratio("importing 10,000 rows / 1,000", large / small, "at most", 12, ms(large, small))
    # One that queued behind the import would take about half as long as it.
    work = "importing 10,000 rows / a decision meanwhile"
    yield Ratio(work, large / decision, "at least", 100, ms(large, decision))


def _import(db: Path, rows: int) -> tuple[float, float]:
    """Seconds until every thread has been started, and for a decision made during that time."""
    fill(db, DECISIONS)
    content = "".join(f'{{"number": {number}}}\n' for number in range(rows)).encode()
    with Desk.open(db, {"chain": chain()}) as desk:
        desk.refresh()
        user, items = desk.as_user("bench"), iter(desk.waiting())

        def decide() -> None:
            desk.wait(user.decide(next(items).id, "approve").thread_id)

        started = time.perf_counter()
        batch = read_batch(user.workflow("chain"), "rows.jsonl", content, Options())
        job = Import([batch])
        assert sum(job.store(user)) == rows
        decision = median(seconds(decide) for _ in range(DECISIONS))
        assert job.account(user).counts["reading"]
        while job.recent_account(user).counts["reading"]:
            time.sleep(rows / 10_000)
        return time.perf_counter() - started, decision
