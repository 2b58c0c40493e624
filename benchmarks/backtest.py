"""How a back-test grows with people's decisions.

It is the median of 3, with the two sides taking turns. The manual's figure was taken while `memory`
ran beside it.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.databases import NewDatabase, multiply
from benchmarks.measure import Ratio, chain, medians, ms
from signoff import Desk
from signoff.catalog.catalog import Catalog
from signoff.desk.core import Core
from signoff.desk.user import UserDesk
from signoff.storage.opening import open_database

FEW, SOME, MANY = 100, 10_000, 100_000
WHEN = 'graph == "chain" && data.number < 50'


def scaling(_: Path, new: NewDatabase) -> Iterator[Ratio]:
    with ExitStack() as stack:
        tests = []
        for size in (MANY, SOME):
            _populate(db := new(), size)
            # With no watcher, which would index the copies meanwhile.
            core = Core(open_database(db), Catalog({"chain": chain()}), 0, watch=False)
            tests.append(partial(_test, stack.enter_context(Desk(core)).as_user("bench"), size))
        many, some = medians(3, *tests)
    work = f"a back-test of {MANY:,} decisions / {SOME:,}"
    yield Ratio(work, many / some, "at most", 12, ms(many, some))


def _populate(db: str, size: int) -> None:
    with Desk.open(db, {"chain": chain()}) as desk:
        for number in range(FEW):
            (item,) = desk.wait(desk.submit("chain", {"number": number}).id).items
            desk.decide(item.id, "approve", by="bench")
            desk.wait(item.thread_id)
    multiply(db, size // FEW)


def _test(user: UserDesk, size: int) -> None:
    test = user.backtest_typed(WHEN, progress=lambda done, total: None)
    assert (test.reviews, test.taken) == (size, size // 2)
