"""Runs every benchmark, or those named."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import clicks, demo, desk, importing, server

BENCHMARKS = {
    "decide": desk.decide,
    "inbox": desk.inbox,
    "strangers": desk.strangers,
    "import": importing.scaling,
    "server": server.decide,
    "click": clicks.approve,
    "memory": demo.memory,
}

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark named {name!r} (known: {', '.join(BENCHMARKS)}).")
    # Not in the system's temporary folder, which may be in memory and make every commit free.
    with TemporaryDirectory(dir=".", prefix=".bench-") as folder:
        for ratio in BENCHMARKS[name](Path(folder)):
            print(ratio, flush=True)
