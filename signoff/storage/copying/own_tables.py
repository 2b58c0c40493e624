"""Signoff's tables, whose columns are the same in both databases."""

import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Table

from signoff.domain.words import counted
from signoff.storage import tables
from signoff.storage.checkpoints import revisions
from signoff.storage.copying.parts import Destination, Part, Row, Uncopyable, quoted

_OF_LIVE_PROCESSES = (tables.heartbeats,)

_IS_INDEXED = f"""
    SELECT id, mark = {revisions.sql("sqlite", "signoff_threads.id")}
    FROM signoff_threads WHERE mark IS NOT NULL
"""
_NOW = revisions.sql("postgresql", "signoff_threads.id")
# One that was behind must not come to look current by chance.
_SET_REVISIONS = f"""
    UPDATE signoff_threads
    SET mark = CASE WHEN source.is_indexed THEN {_NOW} ELSE nullif(mark, {_NOW}) END
    FROM unnest(%s::text[], %s::boolean[]) AS source (id, is_indexed)
    WHERE source.id = signoff_threads.id
"""


class OwnTable(Part):
    def __init__(self, source: sqlite3.Connection, table: Table) -> None:
        super().__init__(source)
        self.name, self.table = table.name.removeprefix("signoff_"), table.name
        self.destination = Destination(table.name, tuple(column.name for column in table.c))
        self._readers = [self._reader(column) for column in table.c]
        self._replaced = 0

    def rows(self) -> Iterator[Row]:
        self._replaced = 0
        query = f"SELECT {quoted(self.destination.columns)} FROM {self.table}"
        for row in self.source.execute(query):
            values = zip(self._readers, row, strict=True)
            try:
                yield tuple(None if value is None else read(value) for read, value in values)
            except (TypeError, ValueError):
                raise Uncopyable(f"a row of {self.table}", "is damaged") from None

    def notes(self) -> list[str]:
        texts = counted(self._replaced, "text")
        said = f"In {texts} of {self.table}, NUL became U+FFFD, since Postgres cannot store it."
        return [said] if self._replaced else []

    def _reader(self, column: Column[Any]) -> Callable[[Any], Any]:
        """Not the column's own type, which would parse JSON and write it anew."""
        if isinstance(column.type, tables.Moment):
            return datetime.fromisoformat
        return bool if isinstance(column.type, Boolean) else self._without_nul

    def _without_nul(self, value: Any) -> Any:
        if isinstance(value, str) and "\0" in value:
            self._replaced += 1
            return value.replace("\0", "\ufffd")
        return value


def parts(source: sqlite3.Connection) -> list[Part]:
    """Threads come first, because the trigger that queues a job looks up its graph."""
    ordered = sorted(tables.metadata.tables.values(), key=lambda table: table is not tables.threads)
    return [OwnTable(source, table) for table in ordered if table not in _OF_LIVE_PROCESSES]


def continue_sequences(source: sqlite3.Connection, target: Connection) -> None:
    """After the numbers of deleted rows too, or a new notice would count as sent."""
    used = dict(source.execute("SELECT name, seq FROM sqlite_sequence"))
    for table in tables.metadata.tables.values():
        if (column := table.autoincrement_column) is not None:
            target.exec_driver_sql(
                "SELECT setval(pg_get_serial_sequence(%s, %s),"
                f' greatest(max("{column.name}"), %s) + 1, false) FROM {table.name}',
                (table.name, column.name, used.get(table.name, 0)),
            )


def translate_revisions(source: sqlite3.Connection, target: Connection) -> None:
    """Each database numbers writes in its own way, so every thread would look changed."""
    threads = source.execute(_IS_INDEXED)
    while batch := list(islice(threads, 2000)):
        ids, are_indexed = [id for id, _ in batch], [bool(same) for _, same in batch]
        target.exec_driver_sql(_SET_REVISIONS, (ids, are_indexed))
