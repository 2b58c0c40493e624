"""LangGraph's Postgres checkpointer and store, on the connection that holds the caller's locks."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, cast

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from psycopg.rows import dict_row

from signoff.storage.checkpoints.saver import BlockingSaver, LenientStore, StrictSerializer
from signoff.storage.checkpoints.write_guard import GuardedSaver, GuardedStore
from signoff.storage.postgres.sessions import Sessions, driver


class _OnSessions:
    _sessions: Sessions

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[Any]:
        with self._sessions.connection() as connection:
            raw = driver(connection)
            # A pipeline's statements are one transaction.
            with (
                raw.pipeline() if pipeline else nullcontext(),
                raw.cursor(binary=True, row_factory=dict_row) as cursor,
            ):
                yield cursor


class Saver(_OnSessions, GuardedSaver, BlockingSaver, PostgresSaver):
    def __init__(self, sessions: Sessions) -> None:
        super().__init__(cast(Any, None), serde=StrictSerializer())
        self._sessions = sessions


class Store(_OnSessions, GuardedStore, LenientStore, PostgresStore):
    def __init__(self, sessions: Sessions, index: Any) -> None:
        super().__init__(cast(Any, None), index=index)
        self._sessions = sessions
