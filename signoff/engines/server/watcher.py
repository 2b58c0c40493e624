"""Keeps the index in step with a server, so that no list has to ask it."""

import hashlib
from contextlib import suppress

from signoff.catalog.catalog import is_built_in
from signoff.engines.base import DELETED, Watcher
from signoff.engines.owners import Owners
from signoff.engines.server.catalog import ServerCatalog
from signoff.engines.server.client import RequestFailed
from signoff.engines.server.reader import Reader
from signoff.engines.server.remote_thread import Json, RemoteThread, id_of
from signoff.engines.server.snapshot import version_of
from signoff.errors import Unavailable
from signoff.storage import graphs
from signoff.storage.database import Database
from signoff.storage.outside_changes import OutsideChanges
from signoff.storage.rows import OutsideChange, ThreadConfig
from signoff.storage.server_cache import ServerCache

BATCH = 20


class ServerWatcher(Watcher):
    sees_every_change = False

    def __init__(self, catalog: ServerCatalog, reader: Reader, database: Database) -> None:
        super().__init__(seconds_between=1.5)
        self._catalog, self._client, self._reader = catalog, catalog.client, reader
        self._cache, self._outside_changes = ServerCache(database), OutsideChanges(database)
        self._owners, self._database = Owners(database), database
        self._config_version: int | None = None

    def close(self) -> None:
        super().close()
        self._client.close()

    def follow(self) -> None:
        with suppress(Unavailable):  # The client keeps the reason, for the pages.
            self.sweep()

    def sweep(self) -> None:
        with self._sweeping:
            self._catalog.renew()
            self._notice_new_config()
            known = self._cache.open_versions()
            columns = ["thread_id", "updated_at", "status", "metadata"]
            with self._client.ask() as sdk:
                listed = {
                    id_of(record): version_of(record)
                    for status in ("interrupted", "error")
                    for record in self._client.pages(
                        sdk.threads.search, status=status, select=columns, sort_by="created_at"
                    )
                }
            # One that has left the list may only have slipped between two pages, so each is asked.
            changed = [
                id for id in listed | known if listed.get(id) != known.get(id) or id not in listed
            ]
            self._observe_all(changed, BATCH)

    def observe(self, *thread_ids: str) -> None:
        self._reader.config.refresh()
        known, seen = self._outside_changes.thread_configs(thread_ids), []
        local = {id for id, thread in known.items() if is_built_in(thread)}
        remote = [id for id in thread_ids if id not in local]
        with suppress(Unavailable):
            # While the server is away, a page shows what was last known and does not wait for it.
            for thread_id in remote if not self._client.trouble else ():
                with suppress(RequestFailed):  # One thread must not hide the others.
                    record = RemoteThread(self._client, thread_id).fetch()
                    if change := self._change_in(thread_id, known.get(thread_id), record):
                        seen.append(change)
        self._outside_changes.record(seen)

    def _change_in(
        self, thread_id: str, thread: ThreadConfig | None, record: Json | None
    ) -> OutsideChange | None:
        if record and self._cache.is_indexed(thread_id, version_of(record)):
            return None
        if thread is None:
            if not (record and (graph := record["metadata"].get("graph_id"))):
                return None
            thread = ThreadConfig(id=thread_id, graph=graph, context_from=None)
        now = self._reader.read_fetched(thread, record)
        if record is None:
            return OutsideChange(thread, DELETED)
        # One that is unread is left to a process that has its `resume_with`.
        return None if now.is_unread else now.as_outside_change(thread)

    def _notice_new_config(self) -> None:
        """Nearly all that signoff.toml says of a graph changes its waiting threads' items."""
        self._reader.config.refresh()
        if self._config_version != (version := self._reader.config.version):
            config = self._catalog.config
            outlines = {
                name: hashlib.sha256(config.of(name).model_dump_json().encode()).hexdigest()
                for name in {*graphs.in_use(self._database), *config.graphs}
                if not self._catalog.is_built_in(name)
            }
            self._owners.note_outlines(outlines, config, self._reader.read)
            self._config_version = version
