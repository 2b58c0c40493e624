"""What a desk needs of a database: LangGraph's checkpoints and store, and its own tables."""

import hashlib
import os
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore
from sqlalchemy import Connection, Executable

from signoff.errors import StorageError

Location = str | os.PathLike[str]


class PassingStorageError(StorageError):
    """The disk is full or the database is locked, so the same write may succeed later."""


class Locks(Protocol):
    def attempt(self, kind: str, name: str | None) -> AbstractContextManager[bool]:
        """Says whether the lock was free, and holds it if so. No name needs no lock.

        The system releases it when its holder dies, so there is no lease to expire. Another
        thread may release it on behalf of one that hangs.
        """

    def taken(self, kind: str, names: Collection[str]) -> set[str]:
        """Those of the names whose lock someone holds just now."""


def lock_number(*names: str) -> int:
    """Of 62 bits, so that different names do not share a lock."""
    digest = hashlib.blake2b("\0".join(names).encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(digest.digest()) >> 2


@contextmanager
def awaited(locks: Locks, kind: str, name: str, seconds: float, late: Exception) -> Iterator[None]:
    """Holds the lock as soon as it is free, or raises `late`. It is tried, never queued for."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with locks.attempt(kind, name) as is_ours:
            if is_ours:
                yield
                return
        time.sleep(0.05)
    raise late


class Database(Protocol):
    """Whatever keeps it from being used just now is raised as a `StorageError`."""

    @property
    def locks(self) -> Locks: ...

    @property
    def saver(self) -> BaseCheckpointSaver[Any]: ...

    @property
    def store(self) -> BaseStore: ...

    @property
    def refusal(self) -> str | None:
        """Why it may only be read, if so."""

    def check(self) -> None:
        """Raises if what is written now would be lost, as in a file that has been deleted."""

    def read(self) -> AbstractContextManager[Connection]: ...

    def write(self, thread_id: str | None = None) -> AbstractContextManager[Connection]:
        """A transaction that is the only writer from its start, so what it reads stays true.

        With `thread_id`, that need only hold for that thread's rows.
        """

    def compact(self) -> None:
        """Rewrites its files, so that what was deleted is no longer in them."""

    def close(self) -> None: ...


class Repository:
    """The base of the classes that read and write Signoff's tables."""

    def __init__(self, database: Database) -> None:
        self._read, self._locks, self._refusal = database.read, database.locks, database.refusal
        self._write_index = database.write
        """For what reading needs, which a database with a `refusal` still takes."""

    def _write(self, thread_id: str | None = None) -> AbstractContextManager[Connection]:
        if self._refusal:
            raise StorageError(self._refusal)
        return self._write_index(thread_id)

    def _rows(self, query: Executable, **parameters: Any) -> list[Any]:
        with self._read() as connection:
            return list(connection.execute(query, parameters).all())

    def _column(self, query: Executable) -> list[Any]:
        return [row[0] for row in self._rows(query)]

    def _value(self, query: Executable, **parameters: Any) -> Any:
        """The first column of the first row, or None."""
        with self._read() as connection:
            return connection.scalar(query, parameters)
