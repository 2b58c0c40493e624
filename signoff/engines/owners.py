"""Whose thread it is, where `owner` in signoff.toml says how to tell."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from signoff.config.signoff_toml import Config
from signoff.domain.dotted_paths import follow
from signoff.domain.limits import check_name
from signoff.engines.state import ThreadState
from signoff.errors import InvalidInput
from signoff.storage import graphs
from signoff.storage.database import Database
from signoff.storage.owners import StoredOwners
from signoff.storage.rows import ThreadConfig


class Owners:
    def __init__(self, database: Database) -> None:
        self._stored, self._database = StoredOwners(database), database

    def named(self, thread: ThreadConfig, path: str, **sources: Any) -> ThreadConfig:
        """`sources` are `configurable`, `state` and `metadata`. If they name none, it stays."""
        source, *steps = path.split(".")
        owner = _name(follow(sources[source], steps))
        if owner in (None, thread.owner) or (thread.owner and self._stored.is_fixed(thread.id)):
            return thread
        return replace(thread, owner=owner, owner_from_file=True)

    def note_outlines(
        self,
        outlines: Mapping[str, str],
        config: Config,
        read: Callable[[ThreadConfig], ThreadState],
    ) -> None:
        """Where `owner` has changed, finished threads follow too, or `forget` would miss them."""
        known = graphs.outlines(self._database)
        for graph, outline in outlines.items():
            path = config.of(graph).owner
            digest = hashlib.sha256(path.encode()).hexdigest() if path else ""
            if (known.get(graph) or "").partition(" ")[2] != digest:
                self._name_anew(self._stored.unfixed(graph), read)
            if (noted := f"{outline} {digest}".rstrip()) != known.get(graph):
                graphs.set_outline(self._database, graph, noted)

    def _name_anew(
        self, threads: Iterable[ThreadConfig], read: Callable[[ThreadConfig], ThreadState]
    ) -> None:
        for thread in threads:
            now = read(replace(thread, owner=None))
            owner = now.thread_config.owner if now.thread_config else None
            # What a pruned or unreadable thread was known to be stays so.
            if owner != thread.owner and (owner or now.checkpoint_id):
                self._stored.set(thread, owner)


def _name(found: list[Any]) -> str | None:
    if len(found) == 1 and isinstance(found[0], str | int | UUID) and type(found[0]) is not bool:
        with suppress(InvalidInput):
            return check_name(str(found[0]), "The owner")
    return None
