"""Other programs' threads that name no graph: listing them, naming one, and taking that back."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, delete, exists, func, select, text, update

from signoff.domain.threads import ThreadSummary
from signoff.storage import index
from signoff.storage.checkpoints.lineage import GRAPH_ID
from signoff.storage.database import Database
from signoff.storage.rows import UNASSIGNED, Shape, to_summary
from signoff.storage.tables import IS_OPEN, decisions, drafts, events, jobs, threads
from signoff.storage.visibility import Visibility

TAKEN_BACK = "taken back"
"""As a thread's `first_shown`: a card that was drawn under another graph may still be open."""

# Each of these has run the thread, or changed its checkpoints.
_FINAL_ACTS = ("retried", "reopened", "ended", "pruned", "forgotten")

_UNASSIGNED = (threads.c.graph == UNASSIGNED) & (threads.c.status == "waiting")
_other = events.alias()
_of_thread = _other.c.thread_id == threads.c.id
_LAST_ASSIGNED = select(func.max(_other.c.id)).where(_of_thread, _other.c.kind == "assigned")
_REVERSIBLE = (
    select(threads, events.c.by, events.c.at)
    .join_from(threads, events, events.c.id == _LAST_ASSIGNED.correlate(threads).scalar_subquery())
    .where(
        IS_OPEN,
        threads.c.graph != UNASSIGNED,
        ~exists().where(jobs.c.thread_id == threads.c.id),
        ~exists().where(decisions.c.thread_id == threads.c.id, decisions.c.state != "undone"),
        ~exists().where(_of_thread, _other.c.kind.in_(_FINAL_ACTS)),
        ~exists().where(_of_thread, _other.c.kind == "unassigned", _other.c.id > events.c.id),
    )
    .order_by(events.c.id.desc())
)


def count_by_shape(database: Database, visible: Visibility) -> list[tuple[Shape, int]]:
    """Each shape of waiting thread, and how many have it."""
    query = select(threads.c.shape, func.count()).where(_UNASSIGNED).group_by(threads.c.shape)
    query = query.where(*visible.of_thread(threads.c.id))
    with database.read() as connection:
        return [(Shape(*shape), count) for shape, count in connection.execute(query)]


def with_shapes(
    database: Database, shapes: Sequence[Shape], limit: int, visible: Visibility
) -> list[ThreadSummary]:
    query = select(threads).where(_UNASSIGNED, threads.c.shape.in_(shapes))
    query = query.where(*visible.of_thread(threads.c.id))
    with database.read() as connection:
        rows = connection.execute(query.order_by(threads.c.created_at).limit(limit))
        return [to_summary(row) for row in rows]


def assign(
    database: Database, shapes: Sequence[Shape], thread_id: str | None, graph: str, by: str
) -> list[str]:
    """Gives a graph to the waiting threads of these shapes, or to that one among them."""
    chosen: list[Any] = [_UNASSIGNED, threads.c.shape.in_(shapes)]
    chosen += [threads.c.id == thread_id] if thread_id else []
    assigning = update(threads).where(*chosen).values(graph=graph, revision=None, shape=None)
    with database.write() as connection:
        assigned = list(connection.scalars(assigning.returning(threads.c.id)))
        for each in assigned:
            index.add_act(connection, each, "assigned", f"Assigned to {graph}", by)
    return assigned


def reversible(database: Database) -> list[tuple[ThreadSummary, str, datetime]]:
    """Each thread, with who assigned it and when. The last assigned first."""
    with database.read() as connection:
        rows = connection.execute(_reversible(connection))
        return [(to_summary(row), row.by, row.at) for row in rows]


def take_back(database: Database, thread_ids: Collection[str], graph: str, by: str) -> list[str]:
    """Returns those that it was not too late for. The watcher then reads them anew."""
    blank: dict[str, Any] = dict.fromkeys(["owner", "context_from", "error", "revision", "shape"])
    blank |= {"graph": UNASSIGNED, "owner_from_file": False, "context": {}, "status": "running"}
    blank |= {"first_shown": TAKEN_BACK}
    with database.write() as connection:
        rows = connection.execute(_reversible(connection).where(threads.c.graph == graph)).all()
        rows = [row for row in rows if row.id in thread_ids]
        for row in rows:
            index.drop_items(connection, row.id)
            connection.execute(delete(drafts).where(drafts.c.thread_id == row.id))
            # The new count voids what a watcher has just read under the old graph.
            index.set_thread(connection, row.id, contexts_given=row.contexts_given + 1, **blank)
            index.add_act(connection, row.id, "unassigned", f"Assignment to {graph} taken back", by)
    return [row.id for row in rows]


def _reversible(connection: Connection) -> Select[Any]:
    """Leaves out a thread whose own program has named its graph since."""
    named = f"""
        SELECT 1 FROM checkpoints WHERE checkpoints.thread_id = signoff_threads.id
        AND {GRAPH_ID[connection.dialect.name]} IS NOT NULL
    """
    return _REVERSIBLE.where(text(f"NOT EXISTS ({named})"))
