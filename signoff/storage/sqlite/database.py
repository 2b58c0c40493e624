"""One SQLite file: LangGraph's checkpoints and store, and Signoff's tables beside them."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import Connection, Engine, NullPool, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.util import LRUCache

from signoff.errors import StorageError
from signoff.storage import migrations
from signoff.storage.checkpoints.saver import StrictSerializer
from signoff.storage.checkpoints.write_guard import GuardedSaver, GuardedStore
from signoff.storage.database import Location, PassingStorageError, awaited
from signoff.storage.sqlite import copy_marker
from signoff.storage.sqlite.files import SqliteFiles
from signoff.storage.sqlite.locks import locks_for
from signoff.storage.sqlite.saver import CONNECTION, Saver, Store

BUSY_SECONDS = 30.0
# Every write checks that the files are still there. Reading does so only this often.
CHECK_SECONDS = 0.1

_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another program: try again when that has finished",
    sqlite3.SQLITE_READONLY: "is read-only: Signoff must write to it and to its folder",
    sqlite3.SQLITE_NOTADB: "is not a SQLite database",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: it must be a file in a folder that can be written",
    sqlite3.SQLITE_CORRUPT: "is damaged: restore it from a backup",
    sqlite3.SQLITE_FULL: "cannot grow, because the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written, because of a disk error",
}
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)

_Using = Callable[[sqlite3.Connection, bool], AbstractContextManager[sqlite3.Cursor]]


def path_of(location: Location) -> Path:
    name = os.fspath(location) if isinstance(location, str | os.PathLike) else ""
    if name in ("", ":memory:") or "://" in name or "\0" in name:
        raise StorageError("The database must be a SQLite file's path, or a postgresql:// URL.")
    # Resolved, so that every way of naming the file leads to the same locks.
    return Path(name).expanduser().resolve()


def _engine(connect: Callable[[], Any]) -> Engine:
    """All share their compiled statements, which would cost each of the demo's visitors 1 MB."""
    # The last connection used has its pages and statements cached.
    pool, first = QueuePool(connect, max_overflow=-1, use_lifo=True), _first_engine()
    options = first.get_execution_options()
    return Engine(pool, first.dialect, first.url, execution_options=options, hide_parameters=True)


@cache
def _first_engine() -> Engine:
    options = {"compiled_cache": LRUCache[Any, Any](500)}
    engine = create_engine("sqlite://", poolclass=NullPool, execution_options=options)
    engine.connect().close()  # Its dialect learns what this SQLite can do.
    return engine


class _Saver(GuardedSaver, Saver):
    using: _Using

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with self.lock, self.using(self.conn, transaction) as cursor:
            yield cursor


class _Store(GuardedStore, Store):
    using: _Using

    @contextmanager
    def _cursor(self, *, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with self.lock, self.using(self.conn, transaction) as cursor:
            if transaction:
                cursor.execute("BEGIN")
            yield cursor


class Sqlite:
    pragmas: Sequence[str] = ()
    """Set on each connection."""

    def __init__(self, location: Location, store_index: Any = None) -> None:
        self.path = path_of(location)
        self.locks, self.refusal = locks_for(self.path), copy_marker.refusal(self.path)
        self._engine = _engine(self._connect)
        # This process's writers queue here: SQLite's own wait is a sleep that can starve one.
        self._writer = threading.Lock()
        self._closed, self._checked_at = False, 0.0
        self._files: SqliteFiles | None = None
        with ExitStack() as stack, self._explained():
            stack.callback(lambda: self._files.close() if self._files else None)
            stack.callback(self._engine.dispose)
            self._check_writable()
            with self.read() as connection:
                current = migrations.is_current(connection)
            saver_connection = stack.enter_context(closing(self._connect("DEFERRED")))
            self.saver = _Saver(saver_connection, serde=StrictSerializer())
            self.saver.lock = self._writer
            self.store = _Store(stack.enter_context(closing(self._connect())), index=store_index)
            self.store.conn.execute("PRAGMA foreign_keys = ON")  # A record takes its vectors along.
            self.saver.using = self.store.using = self._using
            self._set_up(current)
            for each in (saver_connection, self.store.conn) if self.refusal else ():
                each.execute("PRAGMA query_only = ON")
            self._files = SqliteFiles(self.path)
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._closed = True
        self._resources.close()

    def check(self) -> None:
        if self._closed:
            raise StorageError("This desk is closed.")
        if self._files:
            self._checked_at = 0.0
            self._files.check()
            self._checked_at = time.monotonic()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        if time.monotonic() > self._checked_at + CHECK_SECONDS:
            self.check()
        with self._explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, thread_id: str | None = None) -> Iterator[Connection]:
        if not self._writer.acquire(timeout=BUSY_SECONDS):
            raise self._error(sqlite3.SQLITE_BUSY)
        try:
            with self.read() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                self.check()
                connection.commit()
        finally:
            self._writer.release()

    def compact(self) -> None:
        with self._writer, self.read() as connection:
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise self._error(sqlite3.SQLITE_BUSY)

    @contextmanager
    def _using(self, connection: sqlite3.Connection, commits: bool) -> Iterator[sqlite3.Cursor]:
        """LangGraph's own cursors commit after an error too, and so keep half a write."""
        if self._closed:
            self.check()
        with self._explained(), closing(connection.cursor()) as cursor:
            try:
                yield cursor
                if commits:
                    self.check()
                    connection.commit()
            finally:
                if connection.in_transaction:
                    connection.rollback()

    def _connect(self, isolation_level: Literal["DEFERRED"] | None = None) -> sqlite3.Connection:
        self.check()  # Or a deleted file would be created anew.
        connection = sqlite3.connect(
            self.path,
            timeout=BUSY_SECONDS,
            isolation_level=isolation_level,
            check_same_thread=False,
            factory=CONNECTION,
        )
        for pragma in self.pragmas:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _check_writable(self) -> None:
        """SQLite opens a read-only file without a word, and would fail at the first decision."""
        writable = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
        if self.path.exists() and not writable:
            raise self._error(sqlite3.SQLITE_READONLY)

    def _set_up(self, current: bool) -> None:
        """Under a lock, since SQLite's own setup is not safe in a race."""
        late = self._error(sqlite3.SQLITE_BUSY)
        with awaited(self.locks, "setup", "", BUSY_SECONDS * 2, late):
            self.saver.setup()
            self.store.setup()
            if not current:
                with self.write() as connection:
                    migrations.upgrade(connection)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code not in _CAUSES:
                raise
            raise self._error(code) from error

    def _error(self, code: int) -> StorageError:
        if code == sqlite3.SQLITE_READONLY and self.refusal:
            return StorageError(self.refusal)
        kind = PassingStorageError if code in _PASSING else StorageError
        return kind(f"The database {self.path} {_CAUSES[code]}.")
