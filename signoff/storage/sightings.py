"""Threads as other programs left them: reading many at once, and recording what was seen."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, text, update

from signoff.items import ThreadSummary
from signoff.storage import index, ledger, marks
from signoff.storage.database import Database
from signoff.storage.rows import UNASSIGNED, Head, Origin, Shape, Sighting, to_summary
from signoff.storage.tables import graphs, threads

_HEADS = text(f"""
    SELECT c.thread_id, ({marks.MARK.format(id="c.thread_id")}), c.checkpoint_id, c.metadata,
           c.type, c.checkpoint, w.task_path, w.channel, w.type, w.value
    FROM json_each(:ids) AS wanted
    CROSS JOIN checkpoints AS c ON c.thread_id = wanted.value AND c.checkpoint_ns = ''
        AND c.checkpoint_id = (
            SELECT max(checkpoint_id) FROM checkpoints
            WHERE thread_id = wanted.value AND checkpoint_ns = ''
        )
    LEFT JOIN writes AS w ON w.thread_id = c.thread_id AND w.checkpoint_ns = ''
        AND w.checkpoint_id = c.checkpoint_id
""")
_ORIGINS = select(*threads.c["id", "graph", "owner", "context", "configurable"]).where(
    threads.c.id.in_(bindparam("ids", expanding=True))
)
_UNASSIGNED = (threads.c.graph == UNASSIGNED) & (threads.c.status == "waiting")


class Sightings:
    def __init__(self, database: Database) -> None:
        self._read, self._write = database.read, database.write

    def origins(self, thread_ids: Collection[str]) -> dict[str, Origin]:
        with self._read() as connection:
            return _origins(connection, thread_ids)

    def heads(self, thread_ids: Collection[str]) -> dict[str, Head]:
        found: dict[str, Head] = {}
        with self._read() as connection:
            rows = connection.execute(_HEADS, {"ids": json.dumps(list(thread_ids))}).all()
        for id, mark, checkpoint_id, metadata, type_, blob, path, channel, *value in rows:
            if id not in found:
                newer = marks.head(mark) != checkpoint_id
                found[id] = Head(mark, json.loads(metadata or "{}"), (type_, blob), [], newer)
            if channel is not None:
                found[id].writes.append((path, channel, (value[0], value[1])))
        return found

    def record(self, sightings: Sequence[Sighting]) -> None:
        if not sightings:
            return
        with self._write() as connection:
            known = _origins(connection, [sighting.origin.id for sighting in sightings])
            new = [s for s in sightings if s.origin.id not in known and not s.outlook.error]
            # If one has changed since it was seen, its mark says so, and it is seen again.
            index.add_sighted(connection, new)
            for sighting in sightings:
                if sighting.origin.id in known or sighting.outlook.error:
                    ledger.observe(connection, sighting)

    # Threads with no graph

    def unassigned(self) -> list[tuple[Shape, int]]:
        """Each shape of waiting thread, and how many have it."""
        query = select(threads.c.shape, func.count()).where(_UNASSIGNED).group_by(threads.c.shape)
        with self._read() as connection:
            return [(Shape(*shape), count) for shape, count in connection.execute(query)]

    def unassigned_threads(self, shapes: Sequence[Shape], limit: int) -> list[ThreadSummary]:
        query = select(threads).where(_UNASSIGNED, threads.c.shape.in_(shapes))
        with self._read() as connection:
            rows = connection.execute(query.order_by(threads.c.created_at).limit(limit))
            return [to_summary(row) for row in rows]

    def assign(
        self, shapes: Sequence[Shape], thread_id: str | None, graph: str, by: str
    ) -> list[str]:
        """Gives a graph to the waiting threads of these shapes, or to that one among them."""
        chosen: list[Any] = [_UNASSIGNED, threads.c.shape.in_(shapes)]
        chosen += [threads.c.id == thread_id] if thread_id else []
        assigning = update(threads).where(*chosen).values(graph=graph, mark=None, shape=None)
        with self._write() as connection:
            assigned = list(connection.scalars(assigning.returning(threads.c.id)))
            said = f"Assigned to {graph} by {by}"
            for each in assigned:
                index.add_event(
                    connection, each, kind="assigned", text=said, by=by, decision_id=None
                )
        return assigned

    # Graphs

    def graphs_in_use(self) -> list[str]:
        query = select(threads.c.graph).where(threads.c.status.in_(["waiting", "failed"]))
        with self._read() as connection:
            return list(connection.scalars(query.distinct()))

    def note_outlines(self, outlines: Mapping[str, str]) -> None:
        """Has the open threads of each graph whose outline has changed indexed anew."""
        with self._read() as connection:
            known = {row.name: row.outline for row in connection.execute(select(graphs))}
        for name, outline in outlines.items():
            if known.get(name) != outline:
                self.forget_marks(name)
                self._set_graph(name, outline=outline)

    def forget_marks(self, graph: str) -> None:
        is_open = threads.c.status.in_(["waiting", "failed"])
        with self._write() as connection:
            connection.execute(
                update(threads).where(threads.c.graph == graph, is_open).values(mark=None)
            )

    def last_check(self, graph: str) -> Any:
        with self._read() as connection:
            return connection.scalar(select(graphs.c.last_check).where(graphs.c.name == graph))

    def save_check(self, graph: str, report: Any) -> None:
        self._set_graph(graph, last_check=report)

    def _set_graph(self, name: str, **columns: Any) -> None:
        with self._write() as connection:
            if not connection.execute(update(graphs).filter_by(name=name).values(columns)).rowcount:
                connection.execute(insert(graphs), {"name": name, **columns})


def _origins(connection: Connection, thread_ids: Collection[str]) -> dict[str, Origin]:
    rows = connection.execute(_ORIGINS, {"ids": list(thread_ids)})
    return {row.id: Origin(**row._mapping) for row in rows}
