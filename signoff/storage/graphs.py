"""What is stored about each graph: the outline that it was indexed under, and its last check."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import insert, select, update

from signoff.storage.database import Database
from signoff.storage.tables import graphs, threads

_IS_OPEN = threads.c.status.in_(["waiting", "failed"])


def in_use(database: Database) -> list[str]:
    query = select(threads.c.graph).where(_IS_OPEN)
    with database.read() as connection:
        return list(connection.scalars(query.distinct()))


def note_outlines(database: Database, outlines: Mapping[str, str]) -> None:
    """Has the open threads of each graph whose outline has changed indexed anew."""
    with database.read() as connection:
        known = {row.name: row.outline for row in connection.execute(select(graphs))}
    for name, outline in outlines.items():
        if known.get(name) != outline:
            forget_revisions(database, name)
            _set_graph(database, name, outline=outline)


def forget_revisions(database: Database, graph: str) -> None:
    with database.write() as connection:
        connection.execute(
            update(threads).where(threads.c.graph == graph, _IS_OPEN).values(revision=None)
        )


def last_check(database: Database, graph: str) -> Any:
    with database.read() as connection:
        return connection.scalar(select(graphs.c.last_check).where(graphs.c.name == graph))


def save_check(database: Database, graph: str, report: Any) -> None:
    _set_graph(database, graph, last_check=report)


def _set_graph(database: Database, name: str, **columns: Any) -> None:
    with database.write() as connection:
        if not connection.execute(update(graphs).filter_by(name=name).values(columns)).rowcount:
            connection.execute(insert(graphs), {"name": name, **columns})
