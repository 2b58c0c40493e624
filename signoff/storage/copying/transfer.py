"""The steps of a copy, and the comparison that it must pass before it is committed."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection

from signoff.errors import StorageError
from signoff.storage import migrations, tables
from signoff.storage.copying import own_tables, source, target
from signoff.storage.copying.checkpoints import Checkpoints, Writes
from signoff.storage.copying.parts import Part, Row
from signoff.storage.copying.records import Embeddings, Records
from signoff.storage.postgres.address import Address
from signoff.storage.postgres.sessions import driver
from signoff.storage.sqlite import copy_marker

T = TypeVar("T")
OnProgress = Callable[[str, int], None]
"""Called with a step's name and its percentage, whenever either changes."""

_KNOWN_TABLES = {
    *tables.metadata.tables,
    migrations.VERSION_TABLE,
    *("checkpoints", "writes", "store", "store_vectors", "store_migrations", "vector_migrations"),
}


@dataclass(frozen=True)
class Report:
    copied: dict[str, int]
    left_behind: list[str]
    """The tables that are neither Signoff's nor LangGraph's."""
    notes: list[str]


class _Progress:
    def __init__(self, step: str, total: int, on_progress: OnProgress) -> None:
        self._step, self._total, self._on_progress = step, total, on_progress
        self._done = self._percent = 0
        on_progress(step, 0)

    def through(self, rows: Iterable[T]) -> Iterator[T]:
        for row in rows:
            yield row
            self._done += 1
            if (percent := 100 * self._done // max(self._total, self._done)) != self._percent:
                self._percent = percent
                self._on_progress(self._step, percent)


def copy_to_postgres(path: Path, url: str, on_progress: OnProgress = lambda *_: None) -> Report:
    copy_marker.expect_no_other_copy(path, Address(url).name)
    with (
        source.locked(path) as file,
        target.claimed(url) as database,
        source.snapshot(path, file) as snapshot,
    ):
        parts, dimensions = _parts(snapshot)
        counts = {part.name: part.count() for part in parts}
        target.create_tables(database, dimensions)
        with target.filling(database) as connection:
            progress = _Progress("Copying", sum(counts.values()), on_progress)
            for part in parts:
                target.insert(connection, chain.from_iterable(progress.through(part.inserts())))
            target.analyze(connection)
            progress = _Progress("Verifying", 2 * sum(counts.values()), on_progress)
            for part in parts:
                _verify(part, connection, progress)
            own_tables.continue_sequences(snapshot, connection)
            own_tables.translate_revisions(snapshot, connection)
            left_behind = sorted(source.table_names(snapshot) - _KNOWN_TABLES)
            copy_marker.write(path, database.address.name)  # Before the copy can be served.
            return Report(counts, left_behind, [note for part in parts for note in part.notes()])


def _parts(snapshot: sqlite3.Connection) -> tuple[list[Part], int | None]:
    """With the length of the embeddings, if there are any."""
    parts = [Checkpoints(snapshot), Writes(snapshot), Records(snapshot)]
    parts += own_tables.parts(snapshot)
    embeddings = Embeddings(snapshot)
    if "store_vectors" in source.table_names(snapshot) and embeddings.count():
        return [*parts, embeddings], embeddings.dimensions()
    return parts, None


def _verify(part: Part, connection: Connection, progress: _Progress) -> None:
    expected = _checksum(progress.through(part.expected()))
    with (
        driver(connection).cursor(binary=True) as cursor,
        # Closed at once after an error, since it holds the connection until then.
        closing(cursor.stream(part.read_back().encode())) as rows,  # type: ignore[type-var]
    ):
        found = _checksum(map(part.comparable, progress.through(rows)))
    if found != expected:
        raise StorageError(
            f"Nothing was copied, because the {part.name} that were read back from Postgres "
            "differ from the file's."
        )


def _checksum(rows: Iterable[Row]) -> int:
    """A sum of hashes, because the two databases do not sort alike."""
    total = 0
    for row in rows:
        digest = hashlib.sha256()
        for value in row:
            if isinstance(value, datetime) and value.tzinfo:
                value = value.astimezone(UTC)
            content = value if isinstance(value, bytes) else repr(value).encode()
            digest.update(b"%d:%b" % (len(content), content))
        total += int.from_bytes(digest.digest())
    return total
