"""What is stored about each graph: the outline that it was indexed under, and its last check."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import insert, select, update

from signoff.storage.database import Database
from signoff.storage.tables import IS_OPEN, graphs, threads


def in_use(database: Database) -> list[str]:
    query = select(threads.c.graph).where(IS_OPEN)
    with database.read() as connection:
        return list(connection.scalars(query.distinct()))


def outlines(database: Database) -> dict[str, str | None]:
    with database.read() as connection:
        return {row.name: row.outline for row in connection.execute(select(graphs))}


def set_outline(database: Database, graph: str, outline: str) -> None:
    """Its open threads are then indexed anew."""
    forget_revisions(database, graph)
    _set_graph(database, graph, outline=outline)


def set_first_outline(database: Database, graph: str, outline: str) -> None:
    if outlines(database).get(graph) is None:
        _set_graph(database, graph, outline=outline)


def forget_revisions(database: Database, graph: str) -> None:
    with database.write() as connection:
        connection.execute(
            update(threads).where(threads.c.graph == graph, IS_OPEN).values(revision=None)
        )


def of_projects(database: Database) -> set[str]:
    with database.read() as connection:
        return {*connection.scalars(select(graphs.c.name).where(graphs.c.is_projects))}


def note_as_projects(database: Database, names: Collection[str]) -> None:
    for name in {*names} - of_projects(database):
        _set_graph(database, name, is_projects=True)


def last_check(database: Database, graph: str) -> Any:
    with database.read() as connection:
        return connection.scalar(select(graphs.c.last_check).where(graphs.c.name == graph))


def save_check(database: Database, graph: str, report: Any) -> None:
    _set_graph(database, graph, last_check=report)


def _set_graph(database: Database, name: str, **columns: Any) -> None:
    with database.write() as connection:
        if not connection.execute(update(graphs).filter_by(name=name).values(columns)).rowcount:
            connection.execute(insert(graphs), {"name": name, **columns})
