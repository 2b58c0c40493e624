"""Tells from LangGraph's own tables which threads have changed, without reading a checkpoint.

A thread's mark is its newest checkpoint id and its newest write, and changes whenever it does.
"""

import json
from typing import Any

from sqlalchemy import Connection, text

_MARK = """
    coalesce((SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = {id}), '') || '/' ||
    coalesce((SELECT max(rowid) FROM writes WHERE thread_id = {id}), '')
"""
MARK_OF_ROW = _MARK.format(id="signoff_threads.id")
NO_CHECKPOINTS = "/"

_ONE = text("SELECT " + _MARK.format(id=":id"))
_METADATA = text(
    "SELECT metadata FROM checkpoints WHERE thread_id = :id AND checkpoint_ns = ''"
    " ORDER BY checkpoint_id DESC LIMIT 1"
)
_NEWEST = text(
    "SELECT (SELECT coalesce(max(rowid), 0) FROM checkpoints),"
    " (SELECT coalesce(max(rowid), 0) FROM writes)"
)
_CHANGED = f"""
    SELECT seen.id FROM ({{}}) AS seen LEFT JOIN signoff_threads ON signoff_threads.id = seen.id
    WHERE signoff_threads.mark IS NOT ({_MARK.format(id="seen.id")})
"""
_CHANGED_EVER = text(
    _CHANGED.format("SELECT thread_id AS id FROM checkpoints UNION SELECT id FROM signoff_threads")
)
_CHANGED_SINCE = text(
    _CHANGED.format(
        # The plus keeps SQLite from scanning the whole primary key to get the threads in order.
        "SELECT +thread_id AS id FROM checkpoints WHERE rowid > :checkpoints"
        " UNION SELECT +thread_id FROM writes WHERE rowid > :writes"
    )
)

Cursor = tuple[int, int]


def mark(connection: Connection, thread_id: str) -> str:
    return str(connection.scalar(_ONE, {"id": thread_id}))


def metadata(connection: Connection, thread_id: str) -> dict[str, Any]:
    """That of the thread's newest root checkpoint."""
    found = connection.scalar(_METADATA, {"id": thread_id})
    return dict(json.loads(found)) if found else {}


def head(mark: str | None) -> str:
    """The newest checkpoint of a mark, in whichever subgraph."""
    return (mark or "").partition("/")[0]


def changed(connection: Connection, since: Cursor | None) -> tuple[list[str], Cursor]:
    """The threads that differ from the index, and where to go on from.

    Following a cursor is quick, but misses deletions. With none, every thread is compared.
    """
    checkpoints, writes = connection.execute(_NEWEST).one()
    if since is None:
        found = connection.scalars(_CHANGED_EVER)
    else:
        found = connection.scalars(_CHANGED_SINCE, {"checkpoints": since[0], "writes": since[1]})
    return list(found), (checkpoints, writes)
