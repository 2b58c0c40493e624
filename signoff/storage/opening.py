"""Opens the database that a location names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from signoff.errors import StorageError
from signoff.storage.database import Database, Location


def is_postgres(location: object) -> bool:
    return isinstance(location, str) and location.startswith(("postgresql://", "postgres://"))


@contextmanager
def importing_postgres() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise StorageError('Postgres needs an extra: install "signoff[postgres]".') from None


def open_database(location: Location, store_index: Any = None) -> Database:
    if not is_postgres(location):
        from signoff.storage.sqlite.database import Sqlite

        return Sqlite(location, store_index)
    with importing_postgres():
        from signoff.storage.postgres.database import Postgres
    return Postgres(str(location), store_index)
