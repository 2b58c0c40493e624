"""Connections, and the advisory locks that they hold.

Whoever holds a lock does everything on the connection that holds it. So a worker that has lost
its lock has lost its means of writing too, however late it learns of it.
"""

import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from typing import Any, cast

import psycopg
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from signoff.errors import StorageError
from signoff.storage.database import PassingStorageError, lock_number
from signoff.storage.postgres import poolers
from signoff.storage.postgres.address import Address

_SETTINGS = """
    SET lock_timeout = '30s';
    -- A process that freezes inside a transaction must not hold up the others.
    SET idle_in_transaction_session_timeout = '10s';
    -- A host that vanishes closes no connection. This frees its locks in 25 s, not in two hours.
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
"""
_OUTAGES = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.UndefinedTable,  # The database was dropped, and made anew.
)
_PASSING = (
    psycopg.errors.DeadlockDetected,
    psycopg.errors.DiskFull,
    psycopg.errors.LockNotAvailable,
    psycopg.errors.OutOfMemory,
    psycopg.errors.QueryCanceled,
    psycopg.errors.ReadOnlySqlTransaction,  # What hosted databases do when their disk is full.
)
_TAKEN = """
    SELECT classid::bigint << 32 | objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class _Session(psycopg.Connection[Any]):
    backend: int
    """The id of the server's process that it began with, which alone has its locks."""


@dataclass
class _Held:
    sessions: "Sessions"
    connection: Connection
    in_use: threading.RLock = field(default_factory=threading.RLock)
    is_over: bool = False


# LangGraph hands the context on to most of its threads, and a job's write guard to the rest.
_held: ContextVar[_Held | None] = ContextVar("the connection with the locks", default=None)


def key(kind: str, name: str = "") -> int:
    return lock_number("signoff", kind, name)


def driver(connection: Connection) -> _Session:
    return cast(_Session, connection.connection.driver_connection)


class Sessions:
    def __init__(self, address: Address) -> None:
        self._address, self._closed, self._is_pooled = address, False, False
        self._is_probed = False
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            isolation_level="AUTOCOMMIT",
            pool_size=8,
            max_overflow=-1,
            pool_use_lifo=True,
            pool_pre_ping=True,  # After a restart of the database, every idle one is dead.
            hide_parameters=True,
            use_native_hstore=False,
        )

    def close(self) -> None:
        self._closed = True
        self._engine.dispose()

    def check(self) -> None:
        if self._is_pooled:
            raise self._address.error(poolers.REFUSAL, poolers.REMEDY)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        self.check()
        held = self._held()
        with self._explained():
            if held is None:
                with self._borrowed() as connection:
                    yield connection
                return
            with held.in_use:
                # SQLAlchemy would connect anew, without the locks.
                if held.is_over or _is_lost(held.connection):
                    raise self._address.error("was cut off", "its locks are gone")
                yield held.connection

    @contextmanager
    def attempt(self, kind: str, name: str | None) -> Iterator[bool]:
        if name is None:
            yield True
            return
        with ExitStack() as stack:
            if (held := self._held()) is None:
                with self._explained():
                    held = _Held(self, stack.enter_context(self._borrowed()))
                stack.callback(_give_back, held, _held.set(held))
            if taken := self._lock(key(kind, name)):
                stack.callback(self._unlock, held, key(kind, name))
            yield taken

    def taken(self, kind: str, names: Collection[str]) -> set[str]:
        with self.connection() as connection:
            keys = {number for (number,) in driver(connection).execute(_TAKEN)}
        return {name for name in names if key(kind, name) in keys}

    def ask(self, connection: Connection, columns: str, *, begin: bool = False) -> Any:
        """Selects, and makes sure that the answer is from the connection's own backend."""
        raw = driver(connection)
        query = f"{'BEGIN; ' if begin else ''}SELECT pg_backend_pid(), {columns}"
        cursor = raw.execute(query.encode(), prepare=False)
        if begin:
            cursor.nextset()
        backend, answer, *_ = cursor.fetchall()[0]
        self._is_pooled |= backend != raw.backend
        self.check()
        return answer

    def _lock(self, number: int) -> bool:
        with self.connection() as connection:
            raw, attempt = driver(connection), f"pg_try_advisory_lock({number})"
            if raw.backend != raw.info.backend_pid:
                # Behind a pooler, another client may have had this backend, and taken the lock
                # on it. Postgres would grant it again.
                is_free = f"{number} NOT IN ({_TAKEN} AND pid = pg_backend_pid())"
                attempt = f"CASE WHEN {is_free} THEN {attempt} END"
            taken = self.ask(connection, attempt)
        self._is_pooled |= taken is None
        self.check()
        return bool(taken)

    def _unlock(self, held: _Held, number: int) -> None:
        with held.in_use:
            try:
                if not _is_lost(held.connection):
                    self.ask(held.connection, f"pg_advisory_unlock({number})")
            except (psycopg.Error, StorageError):  # Closing it frees the lock as well.
                held.connection.invalidate()

    def _held(self) -> _Held | None:
        held = _held.get()
        return held if held and held.sessions is self else None

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            try:
                yield connection
            finally:
                if _is_lost(connection):  # The saver's errors do not pass through SQLAlchemy.
                    connection.invalidate()

    def _connect(self) -> psycopg.Connection[Any]:
        if self._closed:
            raise StorageError("This desk is closed.")
        with ExitStack() as stack:
            connection = _Session.connect(self._address.conninfo, autocommit=True)
            stack.callback(connection.close)
            connection.backend = poolers.backend_of(connection)
            # A pooler makes up the id that it tells a client, so a direct connection is known.
            if connection.backend != connection.info.backend_pid and not self._is_probed:
                self._is_pooled |= poolers.shares_backends(connection, self._address.conninfo)
                self._is_probed = True
            self.check()
            connection.execute(_SETTINGS)
            stack.pop_all()
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, psycopg.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            self._is_pooled |= isinstance(cause, poolers.SYMPTOMS)
            self.check()
            if not isinstance(cause, _OUTAGES):
                raise
            kind = PassingStorageError if isinstance(cause, _PASSING) else StorageError
            raise self._address.error("cannot be used just now", cause, kind) from None


def _give_back(held: _Held, token: Token[_Held | None]) -> None:
    with held.in_use:
        held.is_over = True
    with suppress(ValueError):  # Another thread's context. That one is cut off for good.
        _held.reset(token)


def _is_lost(connection: Connection) -> bool:
    return connection.closed or connection.invalidated or driver(connection).closed
