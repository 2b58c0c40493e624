"""Databases of either kind for the benchmarks, and quick ways of filling them."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from sqlalchemy import inspect

from benchmarks.measure import chain
from signoff.langgraph_support.graph_parts import Graph
from signoff.storage.database import Location
from signoff.storage.opening import is_postgres, open_database
from tests.support.postgres import Cluster

NewDatabase = Callable[[], str]

# Not the index of threads and items: the desk builds that itself.
_COPIED = (
    *("checkpoints", "writes", "checkpoint_writes", "checkpoint_blobs"),
    *("signoff_decisions", "signoff_events"),
)
_NAMES = ("thread_id", "id", "item_id", "claim", "decision_id")


@contextmanager
def sqlite(folder: Path) -> Iterator[NewDatabase]:
    paths = (str(folder.resolve() / f"{number}.db") for number in range(100))
    yield lambda: next(paths)


@contextmanager
def postgres(_: Path) -> Iterator[NewDatabase]:
    # On a disk, as /tmp may not be, and within reach of the user that the server runs as.
    with Cluster(durable=True, within=Path("/var/tmp")) as cluster, ExitStack() as stack:
        yield lambda: stack.enter_context(cluster.database())


def kind_of(db: Location) -> str:
    return "Postgres" if is_postgres(db) else "SQLite"


@contextmanager
def bare(db: Location, *, durable: bool = True) -> Iterator[Graph]:
    """The chain under plain LangGraph. Only filling a database may go without durability."""
    if is_postgres(db):
        with PostgresSaver.from_conn_string(str(db)) as saver:
            if not durable:
                session: Any = saver.conn
                session.execute("SET synchronous_commit = off")
            yield chain().compile(checkpointer=saver)
        return
    with closing(sqlite3.connect(db, check_same_thread=False)) as connection:
        if not durable:
            connection.execute("PRAGMA synchronous = OFF")
        yield chain().compile(checkpointer=SqliteSaver(connection))


def fill(db: Location, threads: int) -> None:
    """Leaves threads waiting, as another program would."""
    with bare(db, durable=False) as graph:
        for number in range(threads):
            graph.invoke(
                {"number": number},
                {"configurable": {"thread_id": str(number)}, "metadata": {"graph_id": "chain"}},
            )


def multiply(source: str, times: int) -> None:
    """Copies each thread's checkpoints and history under new ids, until there are `times` of it."""
    copies = f"WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {times})"
    with closing(open_database(source)) as database:
        for table in _COPIED:
            with database.write() as connection:
                if not inspect(connection).has_table(table):
                    continue
                names = [column["name"] for column in inspect(connection).get_columns(table)]
                if table == "signoff_events":  # The database numbers them.
                    names.remove("id")
                values = [f"{n} || '-' || n" if n in _NAMES else f'"{n}"' for n in names]
                columns = ", ".join(f'"{name}"' for name in names)
                connection.exec_driver_sql(
                    f"{copies} INSERT INTO {table} ({columns}) SELECT {', '.join(values)}"
                    f" FROM c CROSS JOIN {table} WHERE n < {times}"
                )


def settle(db: str) -> None:
    """Does now what Postgres would do by itself in the middle of a measurement."""
    if is_postgres(db):
        with closing(open_database(db)) as database, database.read() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")
