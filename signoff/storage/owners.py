"""The owners of threads, as far as signoff.toml may change them."""

from sqlalchemy import Exists, select, update

from signoff.storage.database import Repository
from signoff.storage.rows import CONFIG_COLUMNS, ThreadConfig, to_config
from signoff.storage.tables import events, threads


def _has_event(kind: str) -> Exists:
    found = select(events.c.id).where(events.c.thread_id == threads.c.id, events.c.kind == kind)
    return found.exists()


_IS_FIXED = threads.c.owner.is_not(None) & ~threads.c.owner_from_file & _has_event("submitted")
_IS_ERASED = _has_event("forgotten") & (threads.c.head == "")


class StoredOwners(Repository):
    def is_fixed(self, thread_id: str) -> bool:
        """Whether its owner was submitted."""
        query = select(threads.c.id).where(threads.c.id == thread_id, _IS_FIXED)
        return self._value(query) is not None

    def unfixed(self, graph: str) -> list[ThreadConfig]:
        query = select(*threads.c[CONFIG_COLUMNS]).filter_by(graph=graph)
        return [*map(to_config, self._rows(query.where(~_IS_FIXED, ~_IS_ERASED)))]

    def set(self, thread: ThreadConfig, owner: str | None) -> None:
        """Unless it has moved on or was erased meanwhile. It keeps its time, and so its place."""
        search = threads.c.search + f" {(owner or '').casefold()}"
        this = update(threads).filter_by(id=thread.id, as_of=thread.as_of).where(~_IS_ERASED)
        with self._write_index(thread.id) as connection:
            connection.execute(this.values(owner=owner, owner_from_file=True, search=search))
