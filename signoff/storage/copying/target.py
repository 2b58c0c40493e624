"""The Postgres database: claimed while it is empty and unused, and filled in one transaction."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import psycopg
from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from signoff.domain.words import listed
from signoff.errors import InvalidInput, StorageError
from signoff.storage import migrations, tables
from signoff.storage.copying.parts import Destination, Row, Uncopyable, quoted
from signoff.storage.database import awaited
from signoff.storage.postgres import unfinished_copy
from signoff.storage.postgres.database import LANGGRAPH_TABLES, Postgres, Store
from signoff.storage.postgres.sessions import driver

# Postgres takes a moment to notice that a client has gone.
LEAVING_SECONDS = 3.0
BATCH_BYTES = 2_000_000

# What Signoff writes when it is only started. The source's rows replace these.
_FROM_OPENING = {
    table.name
    for table in (tables.configs, tables.graphs, tables.heartbeats, tables.keys, tables.targets)
}
# Not every other role, since a host's own services are always connected. Nor a pooler's spare ones.
_OTHER_CLIENTS = """
    SELECT DISTINCT coalesce(nullif(application_name, ''), 'an unnamed program')
    FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND query <> 'DISCARD ALL'
        AND (usename = session_user OR application_name = 'signoff')
    ORDER BY 1
"""
_NO_TIME_LIMITS = """
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0
"""


@contextmanager
def claimed(url: str) -> Iterator[Postgres]:
    """No desk opens it from here on, until `filling` has committed."""
    with closing(Postgres(url, for_copy=True)) as database:
        busy = _refusal(database, "is being filled by another copy")
        with awaited(database.locks, "copy", "", LEAVING_SECONDS, busy):
            with database.setting_up(), database.read() as connection, _explained(database):
                migrations.is_current(connection)  # It refuses a newer format.
                if driver(connection).info.encoding != "utf-8":
                    raise _refusal(database, "cannot hold every text: create it with UTF8")
                _check_empty(database, connection)
                _check_unused(database, connection)
                was_marked = unfinished_copy.exists(connection)
                unfinished_copy.mark(connection)
            try:
                yield database
            except InvalidInput:  # The source was refused, so this one is free for other uses.
                if not was_marked:
                    with database.read() as connection:
                        unfinished_copy.clear(connection)
                raise


def create_tables(database: Postgres, dimensions: int | None) -> None:
    """`dimensions` is the length of the embeddings, if there are any."""
    with database.setting_up(), database.read() as connection, _explained(database):
        extension = "SELECT FROM pg_available_extensions WHERE name = 'vector'"
        if dimensions and not driver(connection).execute(extension).rowcount:
            raise Uncopyable("the records' embeddings", "need the pgvector extension in Postgres")
        index = {"dims": dimensions, "embed": lambda _: []} if dimensions else None
        database.create_tables(Store(database.locks, index))


@contextmanager
def filling(database: Postgres) -> Iterator[Connection]:
    with database.write() as connection, _explained(database):
        names = quoted(_tables(connection))
        connection.exec_driver_sql(f"{_NO_TIME_LIMITS}; LOCK TABLE {names}")
        _check_empty(database, connection)  # Another program may have written since.
        connection.exec_driver_sql(f"TRUNCATE {names}")
        yield connection
        unfinished_copy.clear(connection)


def insert(connection: Connection, rows: Iterable[tuple[Destination, Row]]) -> None:
    """In batches, since libpq buffers without limit for a server that is slower than it."""
    batch: dict[Destination, list[Row]] = defaultdict(list)
    size = 0
    for destination, row in rows:
        batch[destination].append(row)
        size += sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
        if size >= BATCH_BYTES:
            _send(connection, batch)
            batch, size = defaultdict(list), 0
    _send(connection, batch)


def analyze(connection: Connection) -> None:
    """Or queries are planned as for empty tables."""
    connection.exec_driver_sql(f"ANALYZE {quoted(_tables(connection))}")


def _send(connection: Connection, batch: dict[Destination, list[Row]]) -> None:
    for (table, columns), rows in batch.items():
        statement = f"COPY {table} ({quoted(columns)}) FROM STDIN".encode()
        with driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)


def _tables(connection: Connection) -> list[str]:
    ours = {*tables.metadata.tables, *LANGGRAPH_TABLES}
    return sorted(ours.intersection(inspect(connection).get_table_names()))


def _check_empty(database: Postgres, connection: Connection) -> None:
    for table in _tables(connection):
        query = f"SELECT 1 FROM {table} LIMIT 1"
        if table not in _FROM_OPENING and connection.exec_driver_sql(query).first():
            advice = "unless an earlier copy has filled it, copy into an empty one"
            raise _refusal(database, f"has data already, in {table}: {advice}")


def _check_unused(database: Postgres, connection: Connection) -> None:
    deadline = time.monotonic() + LEAVING_SECONDS
    while others := connection.exec_driver_sql(_OTHER_CLIENTS).scalars().all():
        if time.monotonic() > deadline:
            raise _refusal(database, f"is in use by {listed(others)}: stop that first")
        time.sleep(0.05)


def _refusal(database: Postgres, why: str) -> StorageError:
    return StorageError(f"The Postgres database {database.address.name} {why}.")


@contextmanager
def _explained(database: Postgres) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise database.address.error("did not take the copy", cause) from None
