"""What a LangGraph server last said of each thread. For those, it stands in for the checkpoints."""

from typing import Any

from sqlalchemy import case, delete, insert, select

from signoff.domain.decisions import Decision
from signoff.domain.items import Item
from signoff.storage.database import Repository
from signoff.storage.rows import from_card, to_decision
from signoff.storage.tables import decisions, items, server_cache, threads

_KEPT = select(*server_cache.c["version", "revision"])
# A version counts only once the index has caught up with it.
_INDEXED = select(
    server_cache.c.thread_id,
    case((threads.c.revision == server_cache.c.revision, server_cache.c.version), else_=""),
).outerjoin_from(server_cache, threads, threads.c.id == server_cache.c.thread_id)


class ServerCache(Repository):
    def keep(self, thread_id: str, version: str | None, revision: str, values: Any) -> None:
        """A version begins with its time, and never replaces a later one. None is a deletion."""
        this = server_cache.c.thread_id == thread_id
        with self._write_index() as connection:
            kept = connection.execute(_KEPT.where(this)).first()
            is_older = kept and version and _time(kept.version) > _time(version)
            if is_older or (kept and version and kept.revision == revision):
                return
            connection.execute(delete(server_cache).where(this))
            if version:
                row = {"thread_id": thread_id, "version": version, "revision": revision}
                said = {"state": values, "is_open": not version.endswith("idle")}
                connection.execute(insert(server_cache), row | said)

    def values(self, thread_id: str) -> Any:
        return self._value(select(server_cache.c.state).filter_by(thread_id=thread_id)) or {}

    def shown(self, thread_id: str) -> list[tuple[Item, Decision | None]]:
        """The cards whose decisions may yet run, newest first, and then those in the inbox."""
        is_open = decisions.c.state.in_(["stored", "failed"]) & decisions.c.claim.is_not(None)
        query = select(decisions).filter_by(thread_id=thread_id).where(is_open, ~decisions.c.erased)
        with self._read() as connection:
            # In this order, one that is decided meanwhile is not missed.
            cards = connection.scalars(select(items.c.card).filter_by(thread_id=thread_id)).all()
            decided = map(to_decision, connection.execute(query.order_by(decisions.c.at.desc())))
            asked = (from_card(card).as_asked for card in cards)
            return [*((d.item, d) for d in decided), *((item, None) for item in asked)]

    def is_indexed(self, thread_id: str, version: str) -> bool:
        rows = self._rows(_INDEXED.where(server_cache.c.thread_id == thread_id))
        return dict(rows).get(thread_id) == version

    def open_versions(self) -> dict[str, str]:
        behind = threads.c.revision.is_distinct_from(server_cache.c.revision)
        return dict(self._rows(_INDEXED.where(server_cache.c.is_open | behind)))


def _time(version: str) -> str:
    return version.partition(" ")[0]
