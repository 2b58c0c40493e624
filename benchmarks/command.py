"""What a command costs, from the start of its process to the end.

It is the median of 9 processes, with the bundled workflows' examples in the database. The command
seldom collects garbage, which a bare import does.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Ratio, medians, ms
from signoff import Desk


def listing(folder: Path) -> Iterator[Ratio]:
    db = folder / "signoff.db"
    with Desk.open(db) as desk:  # Threads of every bundled workflow, so that each is loaded.
        for workflow in desk.as_user("bench").workflows():
            for example in workflow.examples:
                desk.wait(desk.submit(workflow.name, example).id)
        oldest = desk.waiting()[0].id

    # With bytecode kept for both, as it is for any installed package.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder.resolve() / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def python(*arguments: str) -> str:
        return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)

    def ours() -> None:
        assert oldest in python("-m", "signoff", "list", "--db", str(db))

    listed, imported = medians(9, ours, lambda: python("-c", "import langgraph.graph"))
    work = "signoff list / importing langgraph.graph"
    yield Ratio(work, listed / imported, "at most", 1.5, ms(listed, imported))
