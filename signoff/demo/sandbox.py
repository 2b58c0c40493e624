"""One demo visitor's desk: a copy of the samples that cannot grow far, and never traces."""

import ctypes
import gc
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from langsmith import tracing_context

from signoff.catalog.catalog import Catalog
from signoff.config.settings import Settings
from signoff.demo.history import GRAPH
from signoff.demo.model_budget import Allowance
from signoff.desk.core import Core
from signoff.desk.desk import Desk
from signoff.desk.importing import Batch
from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision
from signoff.domain.items import Action, DraftContent, Item
from signoff.domain.people import Person
from signoff.domain.threads import Thread
from signoff.errors import InvalidInput
from signoff.files.documents import Brought, Source, read_source
from signoff.kit.model.connection import ration
from signoff.policy.permissions import Permissions
from signoff.storage.sqlite.database import Sqlite


class Sandbox:
    def __init__(
        self,
        parent: Path,
        template: bytes,
        catalog: Catalog,
        allowance: Allowance,
        settings: Settings,
    ) -> None:
        self._allowance, self._settings = allowance, settings
        self.path = Path(tempfile.mkdtemp(dir=parent)) / "signoff.db"
        self.path.write_bytes(template)
        self.id = self.path.parent.name
        database = _Database(self.path)
        database.store.is_temporary = True
        self.desk = Desk(Core(database, catalog, 1, watch=False, around_runs=self._confined))

    def as_user(self, person: Person) -> UserDesk:
        return _Guest(self, person, self._settings)

    def close(self) -> None:
        self.desk.close()
        shutil.rmtree(self.path.parent, ignore_errors=True)
        _return_memory()

    def check_size(self, adding: int = 0) -> None:
        size, limit = adding, self._settings.demo_megabytes
        for file in (self.path, self.path.with_suffix(".db-wal")):
            with suppress(FileNotFoundError):
                size += file.stat().st_size
        if size > limit * 10**6:
            raise InvalidInput(
                f"A demo sandbox holds {limit} MB, and this one has no room for that: "
                "Reset empties it."
            )

    @contextmanager
    def _confined(self) -> Iterator[None]:
        self.check_size()  # Here too, since a run stores many times the size of its input.
        before = ration.set(self._allowance)
        try:
            with tracing_context(enabled=False):
                yield
        finally:
            ration.reset(before)


def _return_memory() -> None:
    """A desk is full of cycles, and glibc keeps what each thread has freed unless it is asked."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class _Database(Sqlite):
    pragmas = (
        "synchronous = OFF",  # It ends with its process anyway.
        "cache_size = -64",  # KiB. By default, each connection would keep a copy of the samples.
    )

    def close(self) -> None:
        # Another tab may be reading, and closing a connection in use can crash the process.
        with self.saver.lock, self.store.lock:
            super().close()


class _Guest(UserDesk):
    """Refuses whatever would take the sandbox past its size, before anything is stored."""

    def __init__(self, sandbox: Sandbox, person: Person, settings: Settings) -> None:
        super().__init__(sandbox.desk.core, person, Permissions(undo_seconds=settings.undo_seconds))
        self._check_size, self._most_threads = sandbox.check_size, settings.demo_threads

    def submit(
        self,
        graph: str,
        input: str | Mapping[str, Any] | None = None,
        *,
        document: Source | None = None,
        **options: Any,
    ) -> Thread:
        brought = None if document is None else read_source(document)
        self._check_room([input or (brought and brought.text)], [brought])
        return super().submit(graph, input, document=brought, **options)

    def submit_batch(self, batch: Batch) -> Iterator[int]:
        known = self.progress_of([row.thread_id for row in batch.rows])
        if new := [row for row in batch.rows if row.thread_id not in known]:
            self._check_room([row.input for row in new], [row.document for row in new])
        return super().submit_batch(batch)

    def send(self, thread_id: str, input: str | Mapping[str, Any]) -> Thread:
        self._check_size(len(str(input).encode(errors="replace")))
        return super().send(thread_id, input)

    def decide(self, item_id: str, action: Action, value: Any = ..., **options: Any) -> Decision:
        self._check_size()
        return super().decide(item_id, action, value, **options)

    def retry(self, thread_id: str) -> None:
        self._check_size()
        super().retry(thread_id)

    def save_draft(self, item: Item, typed: DraftContent) -> None:
        if typed:
            self._check_size()
        super().save_draft(item, typed)

    def _check_room(self, inputs: list[Any], files: Sequence[Brought | None] = ()) -> None:
        room = max(0, self._most_threads - self.count_threads() + self.count_threads(graph=GRAPH))
        if len(inputs) > room:
            raise InvalidInput(
                f"A demo sandbox holds {self._most_threads:,} threads, and this one has room for "
                f"{room:,} more, so nothing was added."
            )
        kept = sum(len(each.attachment.content) for each in files if each and each.attachment)
        self._check_size(kept + sum(len(str(each).encode(errors="replace")) for each in inputs))
