"""Connections, and the advisory locks that they hold.

Whoever holds a lock does everything on the connection that holds it. So a worker that has lost
its lock has lost its means of writing too, however late it learns of it.
"""

import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, cast

import psycopg
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from signoff.errors import StorageError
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
)


@dataclass
class _Held:
    sessions: "Sessions"
    connection: Connection
    in_use: threading.RLock = field(default_factory=threading.RLock)


# LangGraph hands the context on to the threads in which it runs nodes and saves checkpoints.
_held: ContextVar[_Held | None] = ContextVar("the connection with the locks", default=None)


def key(kind: str, name: str = "") -> str:
    """An advisory lock's two numbers. A collision only delays a job."""
    return ", ".join(str(zlib.crc32(each.encode()) >> 1) for each in (f"signoff {kind}", name))


def driver(connection: Connection) -> psycopg.Connection[Any]:
    return cast(psycopg.Connection[Any], connection.connection.driver_connection)


class Sessions:
    def __init__(self, address: Address) -> None:
        self._address, self._closed = address, False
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

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        held = self._held()
        with self._explained():
            if held is None:
                with self._borrowed() as connection:
                    yield connection
                return
            with held.in_use:
                # SQLAlchemy would connect anew, without the locks.
                if _is_lost(held.connection):
                    raise self._address.error("was cut off", "its locks are gone")
                yield held.connection

    @contextmanager
    def attempt(self, kind: str, name: str | None) -> Iterator[bool]:
        if name is None:
            yield True
            return
        with ExitStack() as stack:
            if self._held() is None:
                with self._explained():
                    held = _Held(self, stack.enter_context(self._borrowed()))
                stack.callback(_held.reset, _held.set(held))
            if taken := self._ask(f"SELECT pg_try_advisory_lock({key(kind, name)})"):
                stack.callback(self._ask, f"SELECT pg_advisory_unlock({key(kind, name)})")
            yield taken

    def _held(self) -> _Held | None:
        held = _held.get()
        return held if held and held.sessions is self else None

    def _ask(self, query: str) -> bool:
        with self.connection() as connection:
            return bool(driver(connection).execute(query.encode(), prepare=False).fetchall()[0][0])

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
        connection = psycopg.connect(self._address.conninfo, autocommit=True)
        connection.execute(_SETTINGS)
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, psycopg.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if not isinstance(cause, _OUTAGES):
                raise
            raise self._address.error("cannot be used just now", cause) from None


def _is_lost(connection: Connection) -> bool:
    return connection.closed or connection.invalidated or driver(connection).closed
