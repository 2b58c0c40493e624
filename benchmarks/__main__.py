"""Runs every benchmark, or those named."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    backlog,
    backtest,
    clicks,
    command,
    demo,
    desk,
    documents,
    http,
    importing,
    rules,
    server,
    size,
    together,
    workers,
)
from benchmarks.databases import NewDatabase, postgres, sqlite
from benchmarks.measure import Result

Benchmark = Callable[[Path], Iterator[Result]]


def on(
    kind: Callable[[Path], AbstractContextManager[NewDatabase]],
    benchmark: Callable[[Path, NewDatabase], Iterator[Result]],
) -> Benchmark:
    def run(folder: Path) -> Iterator[Result]:
        with kind(folder) as new:
            yield from benchmark(folder, new)

    return run


BENCHMARKS: dict[str, Benchmark] = {
    "decide": on(sqlite, desk.decide),
    "decide-postgres": on(postgres, desk.decide),
    "start": on(sqlite, desk.start),
    "first-visit": demo.first_visit,
    "size": on(sqlite, size.growth),
    "size-postgres": on(postgres, size.growth),
    "workers": on(postgres, workers.throughput),
    "backlog": on(sqlite, backlog.decide),
    "backlog-postgres": on(postgres, backlog.decide),
    "rules": on(sqlite, rules.costs),
    "rules-postgres": on(postgres, rules.costs),
    "together": together.answers,
    "backtest": on(sqlite, backtest.scaling),
    "list": command.listing,
    "inbox": desk.inbox,
    "strangers": desk.strangers,
    "import": importing.scaling,
    "server": server.decide,
    "click": clicks.approve,
    "http": http.decide,
    "waiters": http.waiters,
    "documents": documents.opening,
    "memory": demo.memory,
}

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark named {name!r} (known: {', '.join(BENCHMARKS)}).")
    # Not in the system's temporary folder, which may be in memory and make every commit free.
    with TemporaryDirectory(dir=".", prefix=".bench-") as folder:
        for result in BENCHMARKS[name](Path(folder)):
            print(result, flush=True)
