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

    def named(self, thread_config: ThreadConfig, path: str | None, **places: Any) -> ThreadConfig:
        """`places` are `configurable`, `state` and `metadata`. A turn that names none keeps it."""
        if path is None:
            return thread_config
        place, *steps = path.split(".")
        owner = _name(follow(places[place], steps))
        if owner in (None, thread_config.owner) or (
            thread_config.owner and self._stored.is_fixed(thread_config.id)
        ):
            return thread_config
        return replace(thread_config, owner=owner, owner_from_file=True)

    def note_outlines(
        self,
        outlines: Mapping[str, str],
        config: Config,
        read: Callable[[ThreadConfig], ThreadState],
    ) -> None:
        """Where `owner` has changed, finished threads follow too, or `forget` would miss them."""
        known, noted = self._stored.outlines(), {}
        for graph, outline in outlines.items():
            path = config.of(graph).owner
            revision = hashlib.sha256(path.encode()).hexdigest() if path else ""
            if (known.get(graph) or "").partition(" ")[2] != revision:
                self._name_anew(self._stored.unfixed(graph), read)
            noted[graph] = f"{outline} {revision}".rstrip()
        graphs.note_outlines(self._database, noted)

    def _name_anew(
        self, thread_configs: Iterable[ThreadConfig], read: Callable[[ThreadConfig], ThreadState]
    ) -> None:
        for thread_config in thread_configs:
            now = read(replace(thread_config, owner=None))
            owner = now.thread_config.owner if now.thread_config else None
            # What a pruned or unreadable thread was known to be stays so.
            if owner != thread_config.owner and (owner or now.checkpoint_id):
                self._stored.set(thread_config, owner)


def _name(found: list[Any]) -> str | None:
    if len(found) == 1 and isinstance(found[0], str | int | UUID) and type(found[0]) is not bool:
        with suppress(InvalidInput):
            return check_name(str(found[0]), "The owner")
    return None
