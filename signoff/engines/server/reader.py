"""Asks a server for all that is needed to tell where one of its threads stands."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from signoff.catalog.config_in_force import ConfigInForce
from signoff.domain.items import Item
from signoff.domain.words import humanize
from signoff.engines import run_settings, shown_state
from signoff.engines.item_builder import GraphInfo, item_id
from signoff.engines.owners import Owners
from signoff.engines.server import changed_questions, past_runs, settings, snapshot, tasks
from signoff.engines.server.catalog import ServerCatalog, ServerEntry
from signoff.engines.server.client import RequestFailed
from signoff.engines.server.dropped_questions import EXPECTS
from signoff.engines.server.past_runs import JOB, PastRuns
from signoff.engines.server.remote_thread import OWN_ID, Json, RemoteThread
from signoff.engines.server.snapshot import ServerState
from signoff.errors import NotFound
from signoff.langgraph_support.langgraph_private import HAS_BREAKPOINT
from signoff.storage.checkpoints import revisions
from signoff.storage.database import Database
from signoff.storage.rows import ThreadConfig
from signoff.storage.server_cache import ServerCache

UNLISTED = (
    "The server says that this thread waits, but not at which step, so it cannot be reviewed "
    "here: answer it with the server's own client, or end it."
)


class Reader:
    def __init__(self, catalog: ServerCatalog, database: Database, config: ConfigInForce) -> None:
        self._catalog, self._client, self.config = catalog, catalog.client, config
        self._cache, self._owners = ServerCache(database), Owners(database)

    def read(self, thread: ThreadConfig, before: Sequence[Item] = ()) -> ServerState:
        return self.read_fetched(thread, RemoteThread(self._client, thread.id).fetch(), before)

    def read_for_turn(self, thread: ThreadConfig) -> ServerState:
        self.config.refresh()
        remote = RemoteThread(self._client, thread.id)
        record = remote.fetch()
        now = self.read_fetched(thread, record)
        if record and now.finished:
            now.past = past_runs.read(remote, remote.state())
            thread = now.thread_config or thread
            self._add_settings(now, thread, is_own=OWN_ID in record["metadata"])
        return now

    def read_fetched(
        self, thread: ThreadConfig, record: Json | None, before: Sequence[Item] = ()
    ) -> ServerState:
        """Also keeps what it read, as what was last known. `before` is what it asked last."""
        now = ServerState(revision=revisions.NO_CHECKPOINTS)
        remote = RemoteThread(self._client, thread.id)
        version = snapshot.version_of(record) if record else None
        if record is not None:
            try:
                now = self._read(thread, record, remote, before)
            except RequestFailed:
                cause = remote.error_of(record) or "The server cannot read this thread's state."
                now = ServerState(revision=f"/{version}", damage=cause)
        self._cache.keep(thread.id, version, now.revision, now.values)
        return now

    def _read(
        self, known: ThreadConfig, record: Json, remote: RemoteThread, before: Sequence[Item]
    ) -> ServerState:
        state = remote.state()
        if not state.get("created_at"):
            revision, given = f"/{snapshot.version_of(record)}", settings.submitted(known)
            return ServerState(revision=revision, values=state["values"], settings=given)
        found = [*tasks.walk(state, remote)]
        # Ending a thread leaves a checkpoint that does not say whose run came before it.
        needs_runs = found or state["metadata"].get(EXPECTS) or past_runs.is_edited(state)
        runs = past_runs.read(remote, state) if needs_runs else PastRuns(state["metadata"])
        head = snapshot.head_of(state, found)
        thread = settings.current_config(known, record, state, runs, head)
        config = self._catalog.config.of(thread.graph)
        if config.owner:
            sources = settings.owner_sources(thread, record, state, runs)
            thread = self._owners.named(replace(thread, owner=known.owner), config.owner, **sources)
        info = GraphInfo(config.title or humanize(thread.graph), config)
        now = snapshot.read(thread, info, record, state, found, runs, remote.error_of(record))
        if entry := self._entry(thread.graph):
            now.output_fields = entry.output_fields
        if now.stops and self._was_stopped(runs.last):
            now.stops, now.breakpoint = [], None
        if now.finished and _still_waits(record, remote):
            now.finished, now.damage = False, UNLISTED
        if not now.finished:
            self._add_settings(now, thread, is_own=OWN_ID in record["metadata"])
        if now.pauses:
            self._recognise(now, thread, before)
        return now

    def _add_settings(self, now: ServerState, thread: ThreadConfig, *, is_own: bool) -> None:
        name, entry = thread.graph, self._entry(thread.graph)
        if now.past.asking_run and not settings.are_lost(now.past):
            now.settings = settings.of_run(
                now.past.asking_run, entry.context_fields if entry else ()
            )
        elif is_own and thread.context_from == "submit":
            now.settings = settings.submitted(thread)
        elif not self.config.can_resume(name):
            now.is_unread, now.pauses, now.breakpoint = True, [], None
        else:
            config, resume_with = self._catalog.config.of(name), self.config.resume_with(name)
            now.settings = settings.supplied(
                thread, entry, config, resume_with, now.past, now.values
            )
        now.thread_config = thread = run_settings.with_first_shown(thread, now.settings)
        now.change_items(lambda item: run_settings.shown_on(item, thread, now.settings))

    def _recognise(self, now: ServerState, thread: ThreadConfig, before: Sequence[Item]) -> None:
        # A card of format 0001 lacks its payload, which was read before the run.
        payloads = {item.id: item.payload for item in before}
        shown = [
            (replace(card, payload=card.payload or payloads.get(card.id)), decision)
            for card, decision in self._cache.shown(thread.id)
        ]
        config = self._catalog.config.of(thread.graph)
        cards = {card.id: card for card, _ in reversed(shown)}
        # Once a field that was shown with it has changed, no decision on the old card may run.
        now.pauses = [
            replace(item, id=item_id([item.id, item.state]))
            if item.id in cards and shown_state.differs(cards[item.id], item, config)
            else item
            for item in changed_questions.recognised(
                now.pauses, shown, now.past.asking_run, config.volatile
            )
        ]

    def _entry(self, graph: str) -> ServerEntry | None:
        with suppress(NotFound):  # It is newer than the catalog.
            entry = self._catalog[graph]
            return entry if isinstance(entry, ServerEntry) else None
        return None

    def _was_stopped(self, run: Json) -> bool:
        """A stopped run looks like one at a breakpoint. If its graph has any, it may be."""
        if run.get("status") != "interrupted" or JOB not in run["metadata"]:
            return False
        if run["kwargs"].get("interrupt_before") or run["kwargs"].get("interrupt_after"):
            return False
        with self._client.ask() as sdk:
            nodes = sdk.assistants.get_graph(run["assistant_id"], xray=True)["nodes"]
        return not any(HAS_BREAKPOINT in (node.get("metadata") or {}) for node in nodes)


def _still_waits(record: Json, remote: RemoteThread) -> bool:
    """`langgraph dev` lists no task for a node that waits for several others."""
    if record["status"] != "interrupted":
        return False
    again = remote.fetch()  # It may have been answered since, and have finished.
    return again is not None and snapshot.version_of(again) == snapshot.version_of(record)
