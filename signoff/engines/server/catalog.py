"""A server's graphs, as it last described them."""

import time
from contextlib import suppress
from functools import cached_property
from typing import Any

from jsonschema.exceptions import best_match
from langgraph.constants import END, START
from referencing.exceptions import Unresolvable

from signoff.catalog.catalog import Catalog, is_built_in
from signoff.catalog.entry import Entry, fields_of
from signoff.config.signoff_toml import Config
from signoff.domain import schemas
from signoff.domain.words import humanize
from signoff.domain.workflows import Diagram, StateField
from signoff.engines.server.client import Client, RequestFailed
from signoff.errors import InvalidInput, NotFound, Unavailable
from signoff.storage.rows import ThreadConfig

RENEW_SECONDS = 60


class ServerEntry(Entry):
    has_code = False

    def __init__(self, assistant: dict[str, Any], client: Client) -> None:
        name = assistant["graph_id"]
        super().__init__(name, humanize(name), _no_code, assistant.get("description"))
        self._assistant, self._client = assistant["assistant_id"], client
        described: dict[str, Any] = {}
        drawn: dict[str, Any] = {"nodes": [], "edges": []}
        try:
            with client.ask() as sdk:
                described = sdk.assistants.get_schemas(assistant["assistant_id"])
                drawn = sdk.assistants.get_graph(assistant["assistant_id"])
        except (InvalidInput, RequestFailed):
            pass  # Some graphs cannot be described, and can be reviewed all the same.
        input, state = described.get("input_schema"), described.get("state_schema")
        context, output = described.get("context_schema"), described.get("output_schema")
        self.schemas = input, context
        self.takes_text = not (input or state) or "messages" in fields_of(input or state)
        self.context_fields = {key: each.get("default") for key, each in fields_of(context).items()}
        self.context_defaults = {
            key: each["default"] for key, each in fields_of(context).items() if "default" in each
        }
        self.may_have_context = bool(context) or not described
        self.state_fields = [
            StateField(name=key, type=str(each.get("type", "any")), reducer="known to the server")
            for key, each in fields_of(state).items()
        ]
        edges = [(e["source"], e["target"], e.get("conditional", False)) for e in drawn["edges"]]
        self.diagram = Diagram(nodes=[node["id"] for node in drawn["nodes"]], edges=edges)
        is_entrypoint = END in fields_of(state)
        self.input_fields = list(fields_of(input if is_entrypoint else input or state)) or None
        self.output_fields = None if is_entrypoint else list(fields_of(output)) or None
        # Its state schema also has nodes' private fields. The output's is the state, unless set.
        shown = fields_of(output).keys() & fields_of(state).keys()
        is_narrower = bool(input) and fields_of(input).keys() < shown
        self.input_is_state = not (is_narrower or is_entrypoint)

    @property
    def error(self) -> str | None:
        return None

    def _state_names(self, *, with_subgraphs: bool) -> list[str] | None:
        return [each.name for each in self.state_fields] or None

    @cached_property
    def node_names(self) -> list[str] | None:
        try:
            with self._client.ask() as sdk:
                drawn = sdk.assistants.get_graph(self._assistant, xray=True)
        except (InvalidInput, RequestFailed):
            return None
        # A subgraph's node is drawn as "outer:inner".
        paths = (str(node["id"]).split(":") for node in drawn["nodes"])
        names = [*self.diagram.nodes, *(name for path in paths for name in path)]
        return [name for name in dict.fromkeys(names) if name not in (START, END)]

    def check_context(self, context: dict[str, Any]) -> None:
        """The server would drop an unknown field, and find other faults only after a decision."""
        for name in context if self.context_fields else ():
            if name not in self.context_fields:
                raise InvalidInput(f"The context of {self.name!r} has no field named {name!r}.")
        validator = schemas.validator(self.schemas[1] or {}, checks_formats=False)
        with suppress(Unresolvable):
            if fault := best_match(validator.iter_errors(context)):
                where = ".".join(map(str, fault.absolute_path)) or "context"
                raise InvalidInput(f"The context is not valid ({where}: {fault.message}).")


class ServerCatalog(Catalog):
    """It asks the server only when told to, so that no page waits for it."""

    is_on_server = True

    def __init__(self, client: Client) -> None:
        super().__init__({})
        self.client = client
        self._renewed = -float(RENEW_SECONDS)
        self._local = Catalog({})
        self._built_in = {entry.name: entry for entry in self._local.all()}

    @property
    def local(self) -> Catalog:
        """The built-in graphs. Their threads go on even if the server takes one of the names."""
        return self._local

    def _configure(self, config: Config) -> None:
        super()._configure(config)
        self._local.config = config

    def entry_of(self, thread: ThreadConfig) -> Entry | None:
        return self._local.entry_of(thread) if is_built_in(thread) else super().entry_of(thread)

    def __getitem__(self, name: str) -> Entry:
        if not self._entries and self.client.trouble and name not in self._built_in:
            raise Unavailable(self.client.trouble)
        return super().__getitem__(name)

    def renew(self) -> None:
        if self._entries and time.monotonic() - self._renewed < RENEW_SECONDS:
            return
        try:
            with self.client.ask() as sdk:
                listed = list(self.client.pages(sdk.assistants.search, sort_by="created_at"))
        except NotFound:
            raise InvalidInput("That address answers, but not as a LangGraph server.") from None
        # Newest first, so each graph ends up with the assistant that the server made for it.
        assistants = sorted({each["graph_id"]: each for each in listed}.items())
        self._entries = {
            name: self._entries.get(name) or ServerEntry(assistant, self.client)
            for name, assistant in assistants
        }
        for entry in self:
            entry.config = self.config.of(entry.name)
        self._renewed = time.monotonic()


def _no_code() -> None:
    raise InvalidInput("A server's graph has no code here.")
