"""The graphs that a desk knows, from a langgraph.json or a mapping. Each loads on first use."""

import hashlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property, partial
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic import BaseModel, ValidationError

from signoff.errors import InvalidInput, NotFound, describe
from signoff.items import Diagram, Workflow
from signoff.site import SITE
from signoff.values import humanize, one_line

Graph = Pregel[Any, Any, Any, Any]
GraphSource = str | os.PathLike[str] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    load: Callable[[], Any]
    description: str | None = None
    examples: list[str] = field(default_factory=list)
    document: str | None = None
    offered: bool = True

    @cached_property
    def graph(self) -> Graph:
        try:
            found = self.load()
            found = found.compile() if isinstance(found, StateGraph) else found
        except Exception as error:
            cause = one_line(describe(error), 300)
            raise InvalidInput(f"The graph {self.name!r} could not be loaded ({cause}).") from error
        if not isinstance(found, Pregel):
            raise InvalidInput(f"{self.name!r} is a {type(found).__name__}, not a LangGraph graph.")
        return found

    @cached_property
    def takes_text(self) -> bool:
        builder = getattr(self.graph, "builder", None)
        return "messages" in (builder.schemas[builder.input_schema] if builder else ())

    @cached_property
    def context_fields(self) -> dict[str, Any]:
        """Each field that the graph's context declares, with its default or None."""
        schema: Any = self.graph.context_schema
        if schema is not None and issubclass(schema, BaseModel):
            return {name: each.default for name, each in schema.model_fields.items()}
        if is_dataclass(schema):
            return {each.name: each.default for each in fields(schema)}
        return dict.fromkeys(getattr(schema, "__annotations__", ()))

    @property
    def default_owner(self) -> str | None:
        default = self.context_fields.get("owner")
        return default if isinstance(default, str) and default.strip() else None

    @cached_property
    def diagram(self) -> Diagram:
        drawn = self.graph.get_graph()
        edges = [(edge.source, edge.target, edge.conditional) for edge in drawn.edges]
        return Diagram(nodes=list(drawn.nodes), edges=edges)

    @cached_property
    def error(self) -> str | None:
        try:
            self.graph  # noqa: B018 - loading it is the test
        except InvalidInput as error:
            return str(error)
        return None

    def describe(self) -> Workflow:
        return Workflow(
            name=self.name,
            title=self.title,
            description=self.description,
            examples=self.examples,
            takes_text=not self.error and self.takes_text,
            default_owner=None if self.error else self.default_owner,
            document=self.document,
            error=self.error,
            offered=self.offered and not self.error,
        )


class Catalog:
    def __init__(self, source: GraphSource) -> None:
        if isinstance(source, Mapping):
            entries = [_given(name, graph) for name, graph in source.items()]
        elif isinstance(source, str | os.PathLike | None):
            entries = _listed(Path(source or SITE / "langgraph.json").expanduser().resolve())
            entries += [] if source else [_SAMPLE_GRAPH]
        else:
            raise InvalidInput("`graphs` must be a path, or a mapping of names to graphs.")
        self._entries = {entry.name: entry for entry in entries}

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def can_load(self, name: str) -> bool:
        return name in self._entries and self._entries[name].error is None

    def __getitem__(self, name: str) -> Entry:
        if not isinstance(name, str) or name not in self._entries:
            known = ", ".join(self._entries) or "none"
            raise NotFound(f"There is no graph named {one_line(str(name))!r} (known: {known}).")
        return self._entries[name]


class _Listing(BaseModel):
    """One value of `graphs`. All but `path` and `description` are Signoff's own."""

    path: str
    title: str | None = None
    description: str | None = None
    examples: list[str] = []
    document: str | None = None


class _Manifest(BaseModel):
    graphs: dict[str, str | _Listing]


def _given(name: str, graph: Any) -> Entry:
    entry = Entry(name, humanize(name), lambda: graph)
    entry.graph  # noqa: B018 - already in memory, so a wrong value can be refused at once
    return entry


def _listed(path: Path) -> list[Entry]:
    try:
        manifest = _Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"Cannot read {path}: save it as UTF-8.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"][:2])
        raise InvalidInput(
            f"{path} is not a valid langgraph.json ({where}{fault['msg']})."
        ) from None
    entries = []
    for name, value in manifest.graphs.items():
        listing = _Listing(path=value) if isinstance(value, str) else value
        load = partial(_import, path.parent, listing.path)
        title = listing.title or humanize(name)
        entries.append(
            Entry(name, title, load, listing.description, listing.examples, listing.document)
        )
    return entries


def _import(root: Path, target: str) -> Any:
    """Imports "folder/file.py:name" under a private package, whatever else is called `folder`."""
    file, _, attribute = target.rpartition(":")
    package = "_signoff_" + hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    spec = ModuleSpec(package, loader=None, is_package=True)
    spec.submodule_search_locations = [str(root)]
    sys.modules.setdefault(package, module_from_spec(spec))
    module = importlib.import_module(".".join((package, *Path(file).with_suffix("").parts)))
    return getattr(module, attribute)


# Known to every desk of the bundled graphs, so that its sample thread can always be retried.
_SAMPLE_GRAPH = Entry(
    "flaky_reminder",
    "Send a reminder",
    partial(_import, SITE, "graphs/flaky_reminder.py:graph"),
    offered=False,
)
