"""How a graph and its langgraph.json want its data kept, or why Signoff cannot keep it so."""

import copy
import threading
import weakref
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore

from signoff.catalog.manifest import Manifest
from signoff.catalog.opening import MANAGERS, on_lasting_loop, opened
from signoff.catalog.project import Project
from signoff.config.paths import SITE
from signoff.errors import InvalidInput
from signoff.langgraph_support.graph_parts import Graph, declared_types, parts_of, with_subgraphs
from signoff.langgraph_support.langgraph_private import allowlists_of, is_standard_serializer
from signoff.storage.checkpoints.graph_stores import UnusableStore, lasting
from signoff.storage.checkpoints.saver import Allowed

_ENCRYPTED = "its checkpoints are encrypted, and Signoff would store their content in clear"

_ATTRIBUTE = "_signoff_persistence"
# In-memory stores that were empty when first seen. Nodes may have filled them since.
_began_empty: weakref.WeakSet[BaseStore] = weakref.WeakSet()


@dataclass(frozen=True)
class Declared:
    """What langgraph.json says, for all of its graphs."""

    allowed: Allowed = field(default_factory=Allowed)
    store: BaseStore | None = None
    has_index: bool = False
    refusal: str | None = None


@dataclass(frozen=True)
class Persistence:
    allowed: Allowed
    store: BaseStore | None
    """Its own, if that outlasts the process."""
    refusal: str | None
    """Why it must not be run, as the end of a sentence."""

    def check(self) -> None:
        if self.refusal:
            raise InvalidInput(f"The graph cannot be run, because {self.refusal}.")


def examined(graph: Graph, declared: Declared) -> Graph:
    """A copy that knows its `Persistence`. That is worked out now, while its store is open."""
    known = copy.copy(graph)
    setattr(known, _ATTRIBUTE, _examine(graph, declared))
    return known


def persistence_of(graph: Graph) -> Persistence:
    return getattr(graph, _ATTRIBUTE, None) or _examine(graph, Declared())


class ProjectPersistence:
    """Opens what langgraph.json names once, when the first of its graphs is loaded."""

    def __init__(self, manifest: Manifest, project: Project) -> None:
        self._manifest, self._project = manifest, project
        self._opening = threading.Lock()
        self._held = AsyncExitStack()  # Never closed: the store serves until the process ends.
        self._declared: Declared | None = None

    def declared(self) -> Declared:
        with self._opening:
            self._declared = self._declared or self._read()
            return self._declared

    def _read(self) -> Declared:
        manifest, project = self._manifest, self._project
        # With this variable, LangGraph's server encrypts a project's checkpoints.
        if manifest.encryption or (project.root != SITE and project.variable("LANGGRAPH_AES_KEY")):
            key = "`encryption`" if manifest.encryption else "LANGGRAPH_AES_KEY"
            return Declared(refusal=f"its project sets {key}, and Signoff cannot encrypt its data")
        if keys := manifest.unsupported():
            return Declared(
                refusal=f"langgraph.json sets {keys[0]}, which Signoff cannot follow: "
                "give it a copy of the file without that key, or the server's URL"
            )
        declared, saver, store = Declared(), manifest.checkpointer, manifest.store
        if saver and saver.path:
            declared = on_lasting_loop(_serializer_in(self._find(saver.path)))
        if serde := saver and saver.serde:
            lists = serde.allowed_msgpack_modules, serde.allowed_json_modules
            allowed = declared.allowed | Allowed.of(*lists, pickle=serde.pickle_fallback)
            declared = replace(declared, allowed=allowed)
        if store and store.path:
            made = on_lasting_loop(_open(self._find(store.path), self._held, BaseStore))
            declared = replace(declared, store=made)
        return replace(declared, has_index=bool(store and store.index))

    def _find(self, path: str) -> Any:
        """LangGraph's server also takes "module.name" here."""
        return self._project.find(path if ":" in path else ":".join(path.rsplit(".", 1)))


async def _serializer_in(exported: Any) -> Declared:
    async with AsyncExitStack() as stack:
        return _declared_by(await _open(exported, stack, BaseCheckpointSaver))


async def _open(exported: Any, stack: AsyncExitStack, kind: type) -> Any:
    if isinstance(exported, kind):
        return exported
    is_factory = callable(exported) and not isinstance(exported, MANAGERS)
    made = exported() if is_factory else exported
    made = made if isinstance(made, kind) else await opened(made, stack)
    if not isinstance(made, kind):
        raise TypeError(f"langgraph.json names a {type(made).__name__}, not a {kind.__name__}")
    return made


def _declared_by(saver: Any) -> Declared:
    """What a checkpointer's serializer allows, or why Signoff's cannot stand in for it."""
    serde = getattr(saver, "serde", None)
    if serde is None or serde is BaseCheckpointSaver.serde:
        return Declared()
    if hasattr(serde, "cipher"):
        return Declared(refusal=_ENCRYPTED)
    if not is_standard_serializer(serde):
        return Declared(
            refusal=f"its checkpointer has a serializer of its own, {type(serde).__name__}, "
            "which may encrypt or change what Signoff would store as it is"
        )
    return Declared(Allowed.of(*allowlists_of(serde), pickle=serde.pickle_fallback))


def _examine(graph: Graph, declared: Declared) -> Persistence:
    # A graph that a node only refers to may have nothing to do with this one's threads.
    graphs = with_subgraphs(graph)
    allowed, refusal = Allowed.of(declared_types(parts_of(graph))), None
    for said in (declared, *(_declared_by(each.checkpointer) for each in graphs)):
        allowed, refusal = allowed | said.allowed, refusal or said.refusal
    try:
        return Persistence(allowed, _store(graphs, declared), refusal)
    except UnusableStore as error:
        return Persistence(allowed, None, refusal or error.why)


def _store(graphs: list[Graph], declared: Declared) -> BaseStore | None:
    """A run has one store: the graph's, or else the project's, or else that of its subgraphs."""
    for store in (graphs[0].store, declared.store):
        if store is not None and (usable := _lasting(store, declared)) is not None:
            return usable
    stores = {id(each.store): each.store for each in graphs[1:] if each.store is not None}
    found = [each for s in stores.values() if (each := _lasting(s, declared)) is not None]
    if len(found) > 1:
        raise UnusableStore(
            "its subgraphs have different stores, and a run has only one: "
            "compile the graph with the one that is meant"
        )
    return found[0] if found else None


def _lasting(store: BaseStore, declared: Declared) -> BaseStore | None:
    """The database's store replaces one in memory, unless nodes would then read something else."""
    if (usable := lasting(store)) is not None:
        return usable
    if getattr(store, "index_config", None) and not declared.has_index:
        raise UnusableStore(
            "its in-memory store has an index that the database's store lacks: "
            "set store.index in langgraph.json, or compile it with a store that lasts"
        )
    if store not in _began_empty and store.search((), limit=1):
        raise UnusableStore(
            "its in-memory store holds records that the database's store lacks: "
            "keep them in a store that lasts, such as a SqliteStore"
        )
    _began_empty.add(store)
    return None
