"""What rules add to starting a thread, and what a queue's page costs.

It is the median of 300 rounds on SQLite, with the two sides taking turns. The manual's figures were
taken while `memory` ran beside it.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.databases import NewDatabase, kind_of
from benchmarks.measure import Ratio, chain, medians, ms
from benchmarks.size import FEW, MANY, endless, populate, quiet_desk
from signoff import Desk
from signoff.desk.user import UserDesk
from signoff.domain.people import Person
from signoff.ui.screens.lists import PAGE_SIZE

RULES = 50
ROUNDS = 300

# The other queue's items all come first, which is the worst case for a member of this one.
QUEUES = {
    "queues": {"finance": {"members": ["bench@example.com"]}, "legal": {}},
    "rules": [
        {"name": "even", "when": "data.number % 2 == 0", "queue": "finance"},
        {"name": "odd", "when": "data.number % 2 == 1", "queue": "legal", "priority": 80},
    ],
}


def costs(_: Path, new: NewDatabase) -> Iterator[Ratio]:
    yield starting(new)
    yield from paging(new)


def many_rules() -> list[dict[str, Any]]:
    """Each is evaluated to its last comparison. One matches, and leaves the item waiting."""
    effects: list[dict[str, Any]] = [{"auto": "approve"}, {"approvals": 2}, {"auto": "cancel"}]
    when = 'graph == "chain" && tool != "refund" && data.number < -{}'
    rules = [
        {"name": f"rule {n}", "when": when.format(n)} | effects[n % 3] for n in range(1, RULES)
    ]
    return [*rules, {"name": "last", "when": "data.number >= 0", "priority": 60}]


def starting(new: NewDatabase) -> Ratio:
    db, numbers = new(), count()

    def start(desk: Desk) -> None:
        assert desk.wait(desk.submit("chain", {"number": next(numbers)}).id).status == "waiting"

    with (
        Desk.open(db, {"chain": chain()}, config={"rules": many_rules()}) as ruled,
        Desk.open(new(), {"chain": chain()}) as plain,
    ):
        with_rules, without = medians(ROUNDS, partial(start, ruled), partial(start, plain))
        assert ruled.waiting()[0].ruling == {"rules": ["last"]}
    work = f"{kind_of(db)}: starting a thread with {RULES} rules / with none"
    return Ratio(work, with_rules / without, "at most", 1.1, ms(with_rules, without))


def paging(new: NewDatabase) -> Iterator[Ratio]:
    dbs = {size: new() for size in (MANY, FEW)}
    for size, db in dbs.items():
        Desk.open(db, {"endless": endless()}, workers=0, config=QUEUES).close()
        populate(db, size)
    member = Person("bench@example.com", role="reviewer")
    with ExitStack() as stack:
        users = [stack.enter_context(quiet_desk(db)).as_user(member) for db in dbs.values()]
        for name, queue in [("a queue's page", "finance"), ("all of a member's queues", None)]:
            large, small = medians(ROUNDS, *(partial(_page, user, queue) for user in users))
            work = f"{kind_of(dbs[MANY])}: {name} at {MANY:,} / at {FEW}"
            yield Ratio(work, large / small, "at most", 1.5, ms(large, small))


def _page(user: UserDesk, queue: str | None) -> None:
    assert user.count_waiting(queue=queue)
    assert user.waiting(queue=queue, limit=PAGE_SIZE)
