"""Tells from LangGraph's own tables which threads have changed, without reading a checkpoint.

A thread's mark is its newest checkpoint id and its newest write, and changes whenever it does.
"""

from sqlalchemy import Connection, text

MARK = """
    coalesce((SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = {id}), '') || '/' ||
    coalesce((SELECT max(rowid) FROM writes WHERE thread_id = {id}), '')
"""
# A thread that lives on a server has no checkpoints here, and its mirror holds its mark.
_ANY_MARK = f"coalesce((SELECT mark FROM signoff_mirror WHERE thread_id = {{id}}), {MARK})"
MARK_OF_ROW = _ANY_MARK.format(id="signoff_threads.id")
NO_CHECKPOINTS = "/"

_ONE = text("SELECT " + _ANY_MARK.format(id=":id"))
_NEWEST = text(
    "SELECT (SELECT coalesce(max(rowid), 0) FROM checkpoints),"
    " (SELECT coalesce(max(rowid), 0) FROM writes),"
    " (SELECT count(*) FROM checkpoints)"
)
_CHANGED = f"""
    SELECT seen.id, ({MARK.format(id="seen.id")})
    FROM ({{}}) AS seen LEFT JOIN signoff_threads ON signoff_threads.id = seen.id
    WHERE signoff_threads.mark IS NOT ({_ANY_MARK.format(id="seen.id")})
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

Cursor = tuple[int, int, int]
"""The newest rowids of the checkpoints and of the writes, and the number of checkpoints."""


def mark(connection: Connection, thread_id: str) -> str:
    return str(connection.scalar(_ONE, {"id": thread_id}))


def head(mark: str | None) -> str:
    """The newest checkpoint of a mark, in whichever subgraph."""
    return (mark or "").partition("/")[0]


def changed(connection: Connection, since: Cursor | None) -> tuple[list[tuple[str, str]], Cursor]:
    """The threads that differ from the index, with their marks, and where to go on from.

    Following a cursor is quick. With none, or after a deletion, every thread is compared.
    """
    checkpoints, writes, count = connection.execute(_NEWEST).one()
    if since is not None and 0 <= checkpoints - since[0] == count - since[2]:
        found = connection.execute(_CHANGED_SINCE, {"checkpoints": since[0], "writes": since[1]})
    else:
        found = connection.execute(_CHANGED_EVER)
    return [(id, mark) for id, mark in found], (checkpoints, writes, count)
