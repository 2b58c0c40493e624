"""A store that a graph brings along, made usable from any worker, with an event loop or without."""

import asyncio
import sqlite3
import weakref
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from langgraph.store.base import BaseStore
from langgraph.store.base.batch import AsyncBatchedBaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

from signoff.errors import InvalidInput
from signoff.langgraph_support.graph_parts import only_raises
from signoff.langgraph_support.langgraph_private import deserializer_of, loop_of
from signoff.storage.checkpoints.saver import LenientStore

PATIENCE_SECONDS = 30.0
_FILES = "PRAGMA database_list"
_STOPPED = (
    "its store belongs to an event loop that is not running: "
    "open the store in an async factory, and compile the graph there"
)


class UnusableStore(InvalidInput):
    def __init__(self, why: str) -> None:
        super().__init__(f"The graph cannot be run, because {why}.")
        self.why = why


def lasting(store: BaseStore) -> BaseStore | None:
    """The store as workers can use it, or None if it ends with the process."""
    if isinstance(store, LenientStore):  # A factory was given the database's.
        return store
    if type(store) is InMemoryStore:
        return None
    if isinstance(store, SqliteStore) and not _file_of(store):
        return None
    if type(store) is AsyncSqliteStore and not store.index_config and (file := _file_of(store)):
        # The program that opened the desk may be blocking the store's loop, or have ended it.
        connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        store = SqliteStore(connection, deserializer=deserializer_of(store), ttl=store.ttl_config)
        weakref.finalize(store, connection.close)
    if isinstance(store, AsyncBatchedBaseStore):
        if not loop_of(store).is_running():
            raise UnusableStore(_STOPPED)
        return _OnItsLoop(store)
    return _Adapter(store) if only_raises(type(store), "abatch") else store


def _file_of(store: SqliteStore | AsyncSqliteStore) -> str:
    """Asked from another thread, as a worker would."""

    async def ask() -> Any:
        if isinstance(store, AsyncSqliteStore):
            return await store.conn.execute_fetchall(_FILES)
        with store.lock:
            return store.conn.execute(_FILES).fetchall()

    try:
        with ThreadPoolExecutor(1) as pool:
            return str(pool.submit(asyncio.run, ask()).result()[0][2])
    except (sqlite3.ProgrammingError, ValueError) as error:
        if "same thread" in str(error):
            why = "its store works in one thread only: connect with check_same_thread=False"
            raise UnusableStore(why) from None
        raise UnusableStore("its store's connection is closed") from None


def _forwarded(name: str) -> tuple[Any, Any]:
    def call(self: "_Adapter", /, *args: Any, **kwargs: Any) -> Any:
        return self._call(name, args, kwargs)

    async def acall(self: "_Adapter", /, *args: Any, **kwargs: Any) -> Any:
        return await self._acall(name, args, kwargs)

    return call, acall


class _Adapter(BaseStore):
    """Gives a sync store async methods. Each goes by its name, as a subclass may change any."""

    batch, abatch = _forwarded("batch")
    get, aget = _forwarded("get")
    put, aput = _forwarded("put")
    search, asearch = _forwarded("search")
    delete, adelete = _forwarded("delete")
    list_namespaces, alist_namespaces = _forwarded("list_namespaces")

    def __init__(self, store: BaseStore) -> None:
        self._store: Any = store
        self.supports_ttl, self.ttl_config = store.supports_ttl, store.ttl_config

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """A tool's injected store is checked against its annotation, which may be the real kind."""
        return type(self._store)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_store"), name)

    def _call(self, name: str, args: Any, kwargs: Any) -> Any:
        return getattr(self._store, name)(*args, **kwargs)

    async def _acall(self, name: str, args: Any, kwargs: Any) -> Any:
        return self._call(name, args, kwargs)


class _OnItsLoop(_Adapter):
    def _call(self, name: str, args: Any, kwargs: Any) -> Any:
        if asyncio._get_running_loop() is loop_of(self._store):
            return super()._call(name, args, kwargs)  # It says why that cannot work.
        return self._begin(name, args, kwargs).result()

    async def _acall(self, name: str, args: Any, kwargs: Any) -> Any:
        if asyncio.get_running_loop() is loop_of(self._store):
            return await getattr(self._store, f"a{name}")(*args, **kwargs)
        return await asyncio.wrap_future(self._begin(name, args, kwargs))

    def _begin(self, name: str, args: Any, kwargs: Any) -> Future[Any]:
        """Its loop may be waiting for this very job, so it must first show that it is free."""
        loop = loop_of(self._store)
        if not loop.is_running():
            raise UnusableStore(_STOPPED)
        if wait([asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop)], PATIENCE_SECONDS)[1]:
            raise UnusableStore(
                "its store's event loop is blocked: call the desk through asyncio.to_thread"
            )
        work = getattr(self._store, f"a{name}")(*args, **kwargs)
        return asyncio.run_coroutine_threadsafe(work, loop)
