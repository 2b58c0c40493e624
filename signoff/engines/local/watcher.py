"""Brings the index up to date with what other programs wrote to the checkpoints."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from signoff.catalog.catalog import Catalog
from signoff.domain.threads import Status
from signoff.domain.words import one_line
from signoff.engines import shown_state
from signoff.engines.base import DELETED, Watcher
from signoff.engines.local import graph_shapes
from signoff.engines.local.engine import LocalEngine
from signoff.engines.owners import Owners
from signoff.engines.thread_configs import ThreadConfigs, uses_built_in
from signoff.errors import describe
from signoff.storage import graphs, rows
from signoff.storage.checkpoints import revisions
from signoff.storage.checkpoints.saver import load_loosely
from signoff.storage.database import Database
from signoff.storage.outside_changes import OutsideChanges
from signoff.storage.queries import Queries
from signoff.storage.rows import UNASSIGNED, NewestCheckpoint, OutsideChange, ThreadConfig
from signoff.subjects import masked

SWEEP_SECONDS = 60.0
# Threads in one transaction: a decision waits for the one that is under way.
BATCH = 500


class LocalWatcher(Watcher):
    sees_every_change = True

    def __init__(
        self, catalog: Catalog, engine: LocalEngine, database: Database, assume_graph: str | None
    ) -> None:
        super().__init__(seconds_between=0.5)
        self._catalog, self._engine, self._assumed = catalog, engine, assume_graph
        self._queries, self._outside_changes = Queries(database), OutsideChanges(database)
        self._of_other_graphs: dict[str, str] = {}
        self._thread_configs, self._owners = ThreadConfigs(database), Owners(database)
        self._database = database
        self._config_version = 0
        self._cursor: revisions.Cursor | None = None
        self._next_sweep = 0.0

    def sweep_soon(self) -> None:
        self._next_sweep = 0.0

    def sweep(self) -> None:
        self._next_sweep = time.monotonic() + SWEEP_SECONDS
        self._look(everywhere=True)

    def follow(self) -> None:
        if time.monotonic() > self._next_sweep:
            self.sweep()
        else:
            self._look(everywhere=False)

    def _look(self, *, everywhere: bool) -> None:
        with self._sweeping:
            self._engine.config.refresh()
            if self._cursor is None or self._config_version != self._engine.config.version:
                version, everywhere = self._engine.config.version, True
                self._of_other_graphs.clear()
                self._notice_new_code()
                self._config_version = version
            began = time.monotonic()
            found, cursor = self._queries.changed(None if everywhere else self._cursor)
            if not everywhere:  # Postgres scans its tables for this, which gets slow as they grow.
                self._loop.seconds = min(max(20 * (time.monotonic() - began), 0.5), 10)
            changed = [id for id, revision in found if self._of_other_graphs.get(id) != revision]
            in_use = graphs.in_use(self._database) if everywhere and changed else None
            self._observe_all(changed, BATCH)
            if in_use is not None:
                self._note_first_outlines(but=in_use)
            self._cursor = cursor

    def observe(self, *thread_ids: str) -> None:
        self._engine.config.refresh()
        known = self._outside_changes.thread_configs(thread_ids)
        checkpoints = self._outside_changes.heads(thread_ids)
        seen = (self._change_in(id, known.get(id), checkpoints.get(id)) for id in thread_ids)
        self._outside_changes.record([change for change in seen if change])

    def _change_in(
        self, thread_id: str, known: ThreadConfig | None, newest: NewestCheckpoint | None
    ) -> OutsideChange | None:
        if newest is None:
            return OutsideChange(known, DELETED) if known else None
        unknown = ThreadConfig(id=thread_id, graph=UNASSIGNED, context_from=None)
        thread = self._thread_configs.current(known or unknown, newest.revision, newest.stamp)
        if thread.graph == UNASSIGNED:
            unassigned = _unassigned(thread, newest)
            assumed = self._assumed and self._catalog[self._assumed]
            shape = unassigned.shape
            # One that cannot be read fits nothing, but is better listed as failed under a graph.
            if not assumed or (shape and not graph_shapes.fits(shape, assumed.graph)):
                return unassigned
            thread = replace(thread, graph=assumed.name)
        if not (self._catalog.entry_of(thread) and self._engine.has_code_for(thread.graph)):
            # It is left to a process that has its graph.
            self._of_other_graphs[thread_id] = newest.revision
            if known is None or known.graph == thread.graph:
                return None
        # A checkpoint's row lacks the fields that LangGraph builds from defaults or from writes.
        needs_state = shown_state.is_read_by(self._catalog.config.of(thread.graph))
        now = None if needs_state else self._engine.glance(thread, newest)
        now = now or self._engine.read(thread, newest.revision)
        if now.damage and self._is_of_namesake(thread, newest):
            self._of_other_graphs[thread_id] = newest.revision
            return None
        return now.as_outside_change(thread)

    def _is_of_namesake(self, thread: ThreadConfig, newest: NewestCheckpoint) -> bool:
        """Whether another program's graph only has the name of a bundled one."""
        if not self._catalog.is_default or thread.context_from == "submit":
            return False
        shape = _unassigned(thread, newest).shape
        return bool(shape and not graph_shapes.fits(shape, self._catalog[thread.graph].graph))

    def _notice_new_code(self) -> None:
        """A renamed node, a newly allowed type or a context changes what checkpoints mean."""
        config = self._catalog.config
        owned = (name for name, graph in config.graphs.items() if graph.owner)
        in_use = filter(self._reads, {*graphs.in_use(self._database), *owned})
        outlines = {name: self._engine.outline(name) for name in in_use}
        self._owners.note_outlines(outlines, config, self._engine.read)
        if self._assumed:
            graphs.forget_revisions(self._database, UNASSIGNED)

    def _note_first_outlines(self, but: list[str]) -> None:
        """Of graphs whose threads were all just indexed, or the next start would do it again."""
        new = {*graphs.in_use(self._database)} - {*but}
        for name in filter(self._reads, new):
            outline = self._engine.outline(name)
            if self._config_version == self._engine.config.version:
                graphs.set_first_outline(self._database, name, outline)

    def _reads(self, graph: str) -> bool:
        if self._catalog.is_built_in(graph) and not uses_built_in(self._database, graph):
            return False  # They are threads of another project's graph of that name.
        return self._engine.has_code_for(graph)


def _unassigned(thread: ThreadConfig, newest: NewestCheckpoint) -> OutsideChange:
    update = partial(rows.IndexUpdate, revision=newest.revision, items=[], thread_config=thread)
    try:
        checkpoint = newest.load(load_loosely)
        shape = graph_shapes.shape_of(checkpoint, newest)
    except Exception as error:  # It must not hide the others, nor pass for finished.
        written = (value for _, _, value in newest.writes)
        types = [newest.checkpoint, *newest.blobs.values(), *written]
        is_encrypted = any(isinstance(each, tuple) and "+" in each[0] for each in types)
        cause = "they are encrypted" if is_encrypted else one_line(describe(error), 200)
        said = f"This thread names no graph, and its checkpoints cannot be read ({cause})."
        return OutsideChange(thread, update(status="failed", error=said))
    words = ""
    with suppress(Exception):  # It is listed all the same.
        words = masked(graph_shapes.words_of(checkpoint, newest))
    status: Status = "waiting" if shape.waits_at else "done"
    return OutsideChange(thread, update(status=status), words, shape)
