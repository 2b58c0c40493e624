"""Opens the database that a location names."""

from typing import Any

from signoff.errors import StorageError
from signoff.storage.database import Database, Location


def is_postgres(location: object) -> bool:
    return isinstance(location, str) and location.startswith(("postgresql://", "postgres://"))


def open_database(location: Location, store_index: Any = None) -> Database:
    if not is_postgres(location):
        from signoff.storage.sqlite.database import Sqlite

        return Sqlite(location, store_index)
    try:
        from signoff.storage.postgres.database import Postgres
    except ImportError:
        raise StorageError('Postgres needs an extra: install "signoff[postgres]".') from None
    return Postgres(str(location), store_index)
