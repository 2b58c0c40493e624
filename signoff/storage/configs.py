"""Each signoff.toml that has been in force. The newest is, for every process."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from signoff.storage import index, rulings
from signoff.storage.database import Repository
from signoff.storage.tables import IS_OPEN, configs, items, threads

_RULING = ("rules", "queues")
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


class Configs(Repository):
    def newer_than(self, version: int) -> StoredConfig | None:
        rows = self._rows(_NEWER, known=version)
        return StoredConfig(*rows[0]) if rows else None

    def store(self, content: dict[str, Any], by: str, *, replace: bool) -> None:
        with self._write() if replace else self._write_index() as connection:
            last = connection.execute(_NEWER, {"known": 0}).first()
            if last is None or (replace and last.content != content):
                row = {"version": last.version + 1 if last else 1, "content": content, "by": by}
                connection.execute(insert(configs), row | {"at": datetime.now(UTC)})
                connection.execute(_READ_ANEW)
                if any(content.get(key) != (last and last.content.get(key)) for key in _RULING):
                    _apply_rules(connection)


def _apply_rules(connection: Connection) -> None:
    """In the same transaction, so that no item is seen or decided by the earlier ones."""
    book = rulings.in_force(connection)
    for thread_id in connection.scalars(select(items.c.thread_id).distinct()).all():
        index.renew_items(connection, thread_id, book)
