"""Each signoff.toml that has been in force. The newest is, for every process."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, insert, select, update

from signoff.storage.database import Database
from signoff.storage.tables import IS_OPEN, configs, threads

_NEWER = (
    select(*configs.c["version", "content"])
    .where(configs.c.version > bindparam("known"))
    .order_by(configs.c.version.desc())
    .limit(1)
)
# Their items may be held for a context, or show one.
_READ_ANEW = update(threads).where(IS_OPEN, threads.c.context_from.is_(None)).values(revision=None)


class StoredConfig(NamedTuple):
    version: int
    content: dict[str, Any]


class Configs:
    def __init__(self, database: Database) -> None:
        self._read, self._write = database.read, database.write

    def newer_than(self, version: int) -> StoredConfig | None:
        with self._read() as connection:
            row = connection.execute(_NEWER, {"known": version}).first()
        return StoredConfig(*row) if row else None

    def store(self, content: dict[str, Any], by: str, *, replace: bool) -> None:
        with self._write() as connection:
            last = connection.execute(_NEWER, {"known": 0}).first()
            if last is None or (replace and last.content != content):
                row = {"version": last.version + 1 if last else 1, "content": content, "by": by}
                connection.execute(insert(configs), row | {"at": datetime.now(UTC)})
                connection.execute(_READ_ANEW)
