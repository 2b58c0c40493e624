"""How far the threads of an import have come, read for many at once."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, case, exists, select

from signoff.items import Status
from signoff.storage.database import Database
from signoff.storage.tables import decisions, events, items, threads

AT_A_TIME = 500

_ENDINGS = ("finished", "ended", "forgotten")
_ENDING = (
    select(events.c.text)
    .where(events.c.thread_id == threads.c.id, events.c.kind.in_(_ENDINGS))
    .order_by(events.c.id.desc())
    .limit(1)
    .scalar_subquery()
)
_TOOK_HOLD = decisions.c.state.in_(["stored", "done", "failed"])
_PROGRESS = select(
    *threads.c["id", "status"],
    exists().where(items.c.thread_id == threads.c.id),
    exists().where(decisions.c.thread_id == threads.c.id, _TOOK_HOLD),
    case(
        (threads.c.status == "failed", threads.c.error),
        (threads.c.status.in_(["done", "cancelled"]), _ENDING),
    ),
).where(threads.c.id.in_(bindparam("ids", expanding=True)))


class Progress(NamedTuple):
    status: Status
    asks: bool
    was_decided: bool
    last_words: str | None
    """Its error, or what its history says of its end."""


def progress_of(database: Database, thread_ids: Sequence[str]) -> dict[str, Progress]:
    """Of those that are stored."""
    found: dict[str, Progress] = {}
    for start in range(0, len(thread_ids), AT_A_TIME):
        with database.read() as connection:
            rows = connection.execute(_PROGRESS, {"ids": thread_ids[start : start + AT_A_TIME]})
            found |= {id: Progress(*rest) for id, *rest in rows.all()}
    return found
