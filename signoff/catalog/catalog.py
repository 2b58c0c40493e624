"""The graphs that a desk knows, from a langgraph.json or a mapping. Each loads on first use."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from signoff.catalog.entry import Entry
from signoff.catalog.manifest import Listing, read_manifest
from signoff.catalog.persistence import ProjectPersistence
from signoff.catalog.project import Project
from signoff.config.paths import SITE
from signoff.config.signoff_toml import Config
from signoff.domain.declared_views import View
from signoff.domain.words import humanize, one_line
from signoff.errors import InvalidInput, NotFound
from signoff.node_analysis import GraphCode
from signoff.records.store import RecordKind, combined
from signoff.storage import graphs
from signoff.storage.database import Database
from signoff.storage.rows import ThreadConfig

GraphSource = str | os.PathLike[str] | Mapping[str, Any] | None

BUILT_IN = "signoff_built_in"
"""In a stored `configurable`: the thread is of a built-in graph, not a project's of that name."""


def is_built_in(thread: ThreadConfig) -> bool:
    return bool(thread.configurable.get(BUILT_IN))


def is_server(source: GraphSource) -> bool:
    return isinstance(source, str) and source.startswith(("http://", "https://"))


class Catalog:
    """Iterating gives the project's graphs. The built-in ones are found by name, or in `all`."""

    is_on_server = False

    def __init__(self, source: GraphSource) -> None:
        self.store_index: dict[str, Any] | None = None
        """How the store embeds records for search, if the project says so."""
        self._config = Config()
        self.left_to_others: frozenset[str] = frozenset()
        """The graphs whose `resume_with` this process lacks, and whose jobs it does not take."""
        self.project: Project | None = None
        self.is_default = source is None
        """Whether it has the bundled graphs only because none were named."""
        self._listings = _listings_here() if self.is_on_server else {}
        if isinstance(source, Mapping):
            entries = [_given(name, graph) for name, graph in source.items()]
        elif is_server(source):
            raise InvalidInput(
                "This needs the graphs' code, so name a langgraph.json, not a server."
            )
        elif isinstance(source, str | os.PathLike | None):
            entries = self._listed(Path(source or SITE / "langgraph.json").expanduser().resolve())
            entries += [] if source else [*map(replace, _SAMPLE_GRAPHS)]
        else:
            raise InvalidInput("`graphs` must be a path, or a mapping of names to graphs.")
        self._entries = {entry.name: entry for entry in entries}
        self._built_in = {entry.name: replace(entry) for entry in _BUILT_IN_GRAPHS}

    @property
    def config(self) -> Config:
        """The signoff.toml that is in force. Another may replace it at any time."""
        return self._config

    @config.setter
    def config(self, config: Config) -> None:
        self._configure(config)

    def _configure(self, config: Config) -> None:
        self._config = config
        for entry in [*self, *self._built_in.values()]:
            entry.config = config.of(entry.name)

    @property
    def local(self) -> "Catalog":
        """The graphs that run in this process."""
        return self

    @property
    def record_kinds(self) -> list[RecordKind]:
        """What the operator and the listings declare. It loads no graph."""
        declared = [(each.records, name) for name, each in self._config.graphs.items()]
        declared += [
            (e.records, name) for name, e in self._listings.items() if name in self._entries
        ]
        return combined(
            kind.model_copy(update={"view": view})
            if (view := kind.view or self.view_of(name))
            else kind
            for kinds, name in declared
            for kind in kinds
        )

    def view_of(self, name: str) -> View | None:
        listing = self._listings.get(name)
        return self._config.of(name).view or (listing.view if listing else None)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def __getitem__(self, name: str) -> Entry:
        if not isinstance(name, str) or (entry := self.get(name)) is None:
            known = ", ".join(self._entries) or "none"
            raise NotFound(f"There is no graph named {one_line(str(name))!r} (known: {known}).")
        return entry

    def get(self, name: str) -> Entry | None:
        return self._entries.get(name) or self._built_in.get(name)

    def all(self) -> list[Entry]:
        """The project's graphs, and then the built-in ones whose names it has not taken."""
        return [*self, *(e for name, e in self._built_in.items() if name not in self._entries)]

    def entry_of(self, thread: ThreadConfig) -> Entry | None:
        """None if this process lacks the thread's graph, even if it has another of that name."""
        entry = self.get(thread.graph)
        return entry if entry and entry.for_callers == is_built_in(thread) else None

    def is_built_in(self, name: str) -> bool:
        return name in self._built_in and name not in self._entries

    def tell_apart(self, database: Database) -> None:
        """A project's `agent` must not be read or run as the bundled one, for want of --graphs."""
        if self.is_default:
            for name in graphs.of_projects(database):
                self._entries.pop(name, None)
        else:
            taken = self._entries.keys() & _bundled_names()
            graphs.note_as_projects(database, [n for n in taken if not self._is_bundled(n)])

    def _is_bundled(self, name: str) -> bool:
        if self.project is None:
            return False
        file = self.project.root / self._listings[name].path.rpartition(":")[0]
        return file.resolve().parent == SITE / "graphs"

    def can_load(self, name: str) -> bool:
        return (entry := self.get(name)) is not None and entry.error is None

    def code_of(self, name: str) -> GraphCode | None:
        return entry.code if (entry := self.get(name)) else None

    def _listed(self, path: Path) -> list[Entry]:
        manifest = read_manifest(path / "langgraph.json" if path.is_dir() else path)
        self.project = project = Project(
            path if path.is_dir() else path.parent, manifest.dependencies, manifest.env
        )
        if index := manifest.store and manifest.store.index:
            embedder = cache(partial(_embedder, project, index.embed))
            self.store_index = index.model_dump(exclude_none=True)
            self.store_index["embed"] = lambda texts: embedder().embed_documents(texts)
        entries, declared = [], ProjectPersistence(manifest, project).declared
        for name, value in manifest.graphs.items():
            listing = Listing(path=value) if isinstance(value, str) else value
            self._listings[name] = listing
            find, title = partial(project.find, listing.path), listing.title or humanize(name)
            about = listing.description, listing.examples, listing.document
            entries.append(Entry(name, title, find, *about, declared=declared))
        return entries


def _listings_here() -> dict[str, Listing]:
    """A server does not pass its listings on, but its project may be the working folder."""
    try:
        listed = read_manifest(Path("langgraph.json")).graphs
    except InvalidInput:
        return {}
    return {name: each for name, each in listed.items() if isinstance(each, Listing)}


def _given(name: str, graph: Any) -> Entry:
    entry = Entry(name, humanize(name), lambda: graph)
    if entry.error:  # It is in memory already, so a wrong value can be refused at once.
        raise InvalidInput(entry.error)
    return entry


def _embedder(project: Project, name: str) -> Any:
    """For "file.py:name" or "provider:model". Loaded at first use, since it may need a key."""
    from langgraph.store.base.embed import ensure_embeddings

    return ensure_embeddings(project.find(name) if ".py:" in name else name)


@cache
def _bundled_names() -> set[str]:
    return {entry.name for entry in Catalog(None)}


def _bundled(name: str) -> Any:
    return Project(SITE, [], None).find(f"graphs/{name}.py:graph")


_BUILT_IN_GRAPHS = [
    Entry(
        "approval",
        "Approval",
        partial(_bundled, "approval"),
        "Has data reviewed, and ends with the verdict, the approved data and who decided.",
        offered=False,
        for_callers=True,
    )
]
# Known to every desk of the bundled graphs, so that their sample threads can always go on.
_SAMPLE_GRAPHS = [
    Entry(name, title, partial(_bundled, name), offered=False)
    for name, title in [
        ("flaky_reminder", "Send a reminder"),
        ("file_edit", "Edit a file"),
        ("refund", "Refund an order (sample data)"),
    ]
]
