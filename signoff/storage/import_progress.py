"""How far the threads of an import have come, read for many at once."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Text, bindparam, case, cast, exists, func, select

from signoff.domain.threads import Status
from signoff.storage.database import Database
from signoff.storage.tables import decisions, events, items, threads
from signoff.storage.visibility import Hidden, Visibility

AT_A_TIME = 900  # Older versions of SQLite take 999 parameters.

_ENDINGS = ("finished", "ended", "forgotten")
_ENDING = (
    select(events.c.text)
    .where(events.c.thread_id == threads.c.id, events.c.kind.in_(_ENDINGS))
    .order_by(events.c.id.desc())
    .limit(1)
    .scalar_subquery()
)
_TOOK_HOLD = decisions.c.state.in_(["stored", "done", "failed"])
_FACTS = (
    *threads.c["id", "status"],
    exists().where(items.c.thread_id == threads.c.id),
    exists().where(decisions.c.thread_id == threads.c.id, _TOOK_HOLD),
    exists().where(events.c.thread_id == threads.c.id, events.c.kind == "forgotten"),
    case(
        (threads.c.status == "failed", threads.c.error),
        (threads.c.status.in_(["done", "cancelled"]), _ENDING),
    ),
)
# As one value: SQLite's driver gives way to the workers' threads after every row that it returns.
_PROGRESS = {
    dialect: select(cast(all_of, Text)).where(threads.c.id.in_(bindparam("ids", expanding=True)))
    for dialect, all_of in {
        "sqlite": func.json_group_array(func.json_array(*_FACTS)),
        "postgresql": func.json_agg(func.json_build_array(*_FACTS)),
    }.items()
}


class Progress(NamedTuple):
    status: Status
    asks: bool
    was_decided: bool
    is_erased: bool
    last_words: str | None
    """Its error, or what its history says of its end."""


def progress_of(
    database: Database, thread_ids: Sequence[str], visible: Visibility
) -> dict[str, Progress]:
    """Of those that are stored, and whose status may be seen."""
    found: dict[str, Progress] = {}
    for start in range(0, len(thread_ids), AT_A_TIME):
        some = thread_ids[start : start + AT_A_TIME]
        with database.read() as connection:
            query = _PROGRESS[connection.dialect.name].where(*visible.of_status(threads.c.id))
            rows = connection.scalar(query, {"ids": some})
        hidden = Hidden(database, visible).threads(some)
        for id, status, asks, was_decided, is_erased, said in json.loads(rows or "[]"):
            said = None if id in hidden else said
            found[id] = Progress(status, bool(asks), bool(was_decided), bool(is_erased), said)
    return found
