"""One Postgres database: LangGraph's tables, Procrastinate's and Signoff's, side by side."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, cast

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from procrastinate.schema import SchemaManager
from psycopg.rows import dict_row
from sqlalchemy import Connection, inspect

from signoff.errors import StorageError
from signoff.storage import migrations
from signoff.storage.checkpoints.saver import BlockingSaver, LenientStore, StrictSerializer
from signoff.storage.checkpoints.write_guard import GuardedSaver, GuardedStore
from signoff.storage.database import awaited
from signoff.storage.postgres import grants, jsonb, unfinished_copy
from signoff.storage.postgres.address import Address
from signoff.storage.postgres.sessions import Sessions, driver, key

SETUP_SECONDS = 120.0
_SETUP_IS_BUSY = "Another process is still setting up the database: try again later."
# As Alembic makes it. While it is empty, every migration is pending.
_VERSION_TABLE = f"""CREATE TABLE {migrations.VERSION_TABLE} (
    version_num VARCHAR(32) CONSTRAINT {migrations.VERSION_TABLE}_pkc PRIMARY KEY
)"""


class _OnSessions:
    """Runs LangGraph's checkpointer or store on the connection that holds the caller's locks."""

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


@dataclass(frozen=True)
class _AsBlob:
    value: Any


class Saver(_OnSessions, GuardedSaver, BlockingSaver, PostgresSaver):
    def __init__(self, sessions: Sessions) -> None:
        super().__init__(cast(Any, None), serde=StrictSerializer())
        self._sessions = sessions

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        """Also stores what SQLite does and JSONB cannot, such as a text with a NUL."""
        values, versions = checkpoint["channel_values"], checkpoint["channel_versions"]
        if blobs := {
            channel: _AsBlob(value)
            for channel, value in values.items()
            if jsonb.is_primitive(value) and not jsonb.fits(value) and channel in versions
        }:
            checkpoint = checkpoint | {"channel_values": values | blobs}
            new_versions = new_versions | {channel: versions[channel] for channel in blobs}
        return super().put(config, checkpoint, metadata, new_versions)

    def _dump_blobs(self, thread_id: str, checkpoint_ns: str, values: Any, versions: Any) -> Any:
        bare = {name: v.value if isinstance(v, _AsBlob) else v for name, v in values.items()}
        return super()._dump_blobs(thread_id, checkpoint_ns, bare, versions)


class Store(_OnSessions, GuardedStore, LenientStore, PostgresStore):
    def __init__(self, sessions: Sessions, index: Any) -> None:
        super().__init__(cast(Any, None), index=index)
        self._sessions = sessions


class Postgres:
    refusal: str | None = None

    def __init__(self, url: str, store_index: Any = None, *, for_copy: bool = False) -> None:
        """With `for_copy`, it is neither checked nor set up: that is left to the caller."""
        self.address = Address(url)
        self.locks = self._sessions = Sessions(self.address)
        self.saver, self.store = Saver(self._sessions), Store(self._sessions, store_index)
        if for_copy:
            return
        with ExitStack() as stack:
            stack.callback(self.close)
            with self.setting_up():
                self._refuse_unfinished_copy()
                self.create_tables(self.store)
            stack.pop_all()

    def setting_up(self) -> AbstractContextManager[None]:
        # Tried, not waited for: LangGraph builds its indexes concurrently, which waits for
        # every open statement, and so would wait for the waiters.
        return awaited(self.locks, "setup", "", SETUP_SECONDS, StorageError(_SETUP_IS_BUSY))

    def close(self) -> None:
        self._sessions.close()

    def check(self) -> None:
        self._sessions.check()

    def read(self) -> AbstractContextManager[Connection]:
        return self._sessions.connection()

    @contextmanager
    def write(self, thread_id: str | None = None) -> Iterator[Connection]:
        locks = f"pg_advisory_xact_lock({key('writer')})"
        if thread_id is not None:
            locks = f"pg_advisory_xact_lock_shared({key('writer')})"
            locks += f", pg_advisory_xact_lock({key('rows', thread_id)})"
        with self.read() as connection:
            raw = driver(connection)
            try:
                self._sessions.ask(connection, locks, begin=True)
                yield connection
                raw.commit()
            finally:
                if not raw.closed:
                    raw.rollback()

    def compact(self) -> None:
        """Dead rows stay readable in a table's file until it is rewritten."""
        with self.read() as connection:
            for table in inspect(connection).get_table_names():
                if table.startswith("signoff_") or table in LANGGRAPH_TABLES:
                    driver(connection).execute(f'VACUUM (FULL, ANALYZE) "{table}"'.encode())

    def _refuse_unfinished_copy(self) -> None:
        with self.read() as connection:
            if not unfinished_copy.exists(connection):
                return
        if self.locks.taken("copy", [""]):
            state = "is being filled by `signoff copy`: wait until that has finished"
        else:
            state = "was left by a copy that did not finish: run `signoff copy` again"
        raise StorageError(f"The Postgres database {self.address.name} {state}.")

    def create_tables(self, store: Store) -> None:
        """Within `setting_up`. A store with an index also gets a table for its embeddings."""
        with self.read() as connection:
            current = migrations.is_current(connection)
            is_new = not inspect(connection).has_table(migrations.VERSION_TABLE)
        if is_new:  # Noted first: after a crash, our own tables would look like another program's.
            with self.write() as connection:
                theirs = grants.existing(driver(connection))
                driver(connection).execute(_VERSION_TABLE.encode())
                grants.mark_checked(driver(connection), theirs)
        try:
            self.saver.setup()
            store.setup()
        except psycopg.Error as error:  # Such as a store's index, without pgvector.
            raise self.address.error("cannot be set up", error) from None
        with self.read() as connection:
            if current and not grants.unchecked(driver(connection)):
                return
        with self.write() as connection:
            if not current:
                if not inspect(connection).has_table("procrastinate_jobs"):
                    driver(connection).execute(SchemaManager.get_schema().encode())
                migrations.upgrade(connection)
            grants.revoke_defaults(driver(connection))


LANGGRAPH_TABLES = {
    *("checkpoints", "checkpoint_blobs", "checkpoint_writes"),
    *("store", "store_vectors"),
}
