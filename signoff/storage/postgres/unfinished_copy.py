"""A table that exists from the start of `signoff copy` until the transaction that completes it."""

from sqlalchemy import Connection

from signoff.storage.postgres.sessions import driver

_TABLE = "signoff_unfinished_copy"


def exists(connection: Connection) -> bool:
    found = driver(connection).execute("SELECT to_regclass(%s) IS NOT NULL", [_TABLE])
    return bool(found.fetchall()[0][0])


def mark(connection: Connection) -> None:
    connection.exec_driver_sql(f"CREATE TABLE IF NOT EXISTS {_TABLE} ()")


def clear(connection: Connection) -> None:
    connection.exec_driver_sql(f"DROP TABLE {_TABLE}")
