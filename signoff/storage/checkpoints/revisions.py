"""Tells from LangGraph's own tables which threads have changed, without reading a checkpoint.

A thread's revision is its newest checkpoint id and a number for its writes, and changes whenever it
does. SQLite numbers a row by its `rowid`, and Postgres by the transaction that wrote it, `xmin`.
"""

from typing import Any

from sqlalchemy import Connection, Text, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

NO_CHECKPOINTS = "/"

_WRITES = {
    "sqlite": "SELECT max(rowid) FROM writes",
    "postgresql": "SELECT sum(xmin::text::bigint)::text FROM checkpoint_writes",
}
_EVERY_THREAD = "SELECT thread_id AS id FROM checkpoints UNION SELECT id FROM signoff_threads"

Cursor = tuple[Any, ...]


def sql(dialect: str, thread_id: str) -> str:
    # A thread that lives on a server has no checkpoints here, and the cache holds its revision.
    return f"""coalesce(
        (SELECT mark FROM signoff_mirror WHERE thread_id = {thread_id}),
        coalesce((SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = {thread_id}), '')
        || '/' || coalesce(({_WRITES[dialect]} WHERE thread_id = {thread_id}), '')
    )"""


class RevisionOfRow(FunctionElement[str]):
    """In a query of signoff_threads. A bare `ColumnElement` would keep it from being cached."""

    type = Text()
    inherit_cache = True


@compiles(RevisionOfRow)
def _revision_of_row(_: RevisionOfRow, compiler: Any, **__: Any) -> str:
    return sql(compiler.dialect.name, "signoff_threads.id")


_ONE = {dialect: text(f"SELECT {sql(dialect, ':id')}") for dialect in _WRITES}


def revision(connection: Connection, thread_id: str) -> str:
    return str(connection.scalar(_ONE[connection.dialect.name], {"id": thread_id}))


def head(revision: str | None) -> str:
    """The newest checkpoint of a revision, in whichever subgraph."""
    return (revision or "").partition("/")[0]


def changed(connection: Connection, since: Cursor | None) -> tuple[list[tuple[str, str]], Cursor]:
    """The threads that differ from the index, with their revisions, and where to go on from.

    Following a cursor is quick. With none, or after a deletion, every thread is compared. One whose
    job has begun is left to its worker, or every process would read all that the others run.
    """
    dialect = connection.dialect.name
    candidates, cursor = (_by_rowid if dialect == "sqlite" else _by_xmin)(connection, since)
    now = sql(dialect, "seen.id")
    found = connection.exec_driver_sql(f"""
        SELECT seen.id, {now}
        FROM ({candidates}) AS seen LEFT JOIN signoff_threads ON signoff_threads.id = seen.id
        WHERE coalesce(signoff_threads.mark, '') <> {now}
            AND NOT EXISTS (SELECT 1 FROM signoff_jobs WHERE thread_id = seen.id AND attempts > 0)
    """)
    return [(id, revision) for id, revision in found], cursor


def _by_rowid(connection: Connection, since: Cursor | None) -> tuple[str, Cursor]:
    checkpoints, writes, count = cursor = connection.exec_driver_sql(
        "SELECT (SELECT coalesce(max(rowid), 0) FROM checkpoints),"
        " (SELECT coalesce(max(rowid), 0) FROM writes), (SELECT count(*) FROM checkpoints)"
    ).one()
    if since is None or not 0 <= checkpoints - since[0] == count - since[2]:
        return _EVERY_THREAD, tuple(cursor)
    # The plus keeps SQLite from scanning the whole primary key to get the threads in order.
    return (
        f"SELECT +thread_id AS id FROM checkpoints WHERE rowid > {since[0]}"
        f" UNION SELECT +thread_id FROM writes WHERE rowid > {since[1]}"
    ), (checkpoints, writes, count)


def _by_xmin(connection: Connection, since: Cursor | None) -> tuple[str, Cursor]:
    """Transactions commit out of order, so the cursor is the oldest that was still open."""
    earlier = f"age('{since[0] if since else 3}'::xid)"
    horizon, settled, kept = connection.exec_driver_sql(f"""
        WITH now AS (SELECT pg_snapshot_xmin(pg_current_snapshot())::xid AS horizon)
        SELECT (SELECT horizon::text FROM now),
               count(*) FILTER (WHERE age(xmin) > (SELECT age(horizon) FROM now)),
               count(*) FILTER (WHERE age(xmin) > {earlier})
        FROM checkpoints
    """).one()
    if since is None or kept != since[1]:
        return _EVERY_THREAD, (horizon, settled)
    return (
        f"SELECT thread_id AS id FROM checkpoints WHERE age(xmin) <= {earlier}"
        f" UNION SELECT thread_id FROM checkpoint_writes WHERE age(xmin) <= {earlier}"
    ), (horizon, settled)
