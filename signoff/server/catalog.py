"""A server's graphs, as it last described them."""

import time
from typing import Any

from signoff.catalog import Catalog, Entry
from signoff.errors import InvalidInput, NotFound, Unavailable
from signoff.items import Diagram, StateField
from signoff.server.link import Broken, Link
from signoff.values import humanize

RENEW_SECONDS = 60


class ServerEntry(Entry):
    has_code = False

    def __init__(self, assistant: dict[str, Any], link: Link) -> None:
        name = assistant["graph_id"]
        super().__init__(name, humanize(name), _no_code, assistant.get("description"))
        described: dict[str, Any] = {}
        drawn: dict[str, Any] = {"nodes": [], "edges": []}
        try:
            with link.ask() as client:
                described = client.assistants.get_schemas(assistant["assistant_id"])
                drawn = client.assistants.get_graph(assistant["assistant_id"])
        except (InvalidInput, Broken):
            pass  # Some graphs cannot be described, and can be reviewed all the same.
        input, state = described.get("input_schema"), described.get("state_schema")
        context = described.get("context_schema")
        self.schemas = input, context
        self.takes_text = not (input or state) or "messages" in _members(input or state)
        self.context_fields = {key: each.get("default") for key, each in _members(context).items()}
        self.state_fields = [
            StateField(name=key, type=str(each.get("type", "any")), reducer="known to the server")
            for key, each in _members(state).items()
        ]
        edges = [(e["source"], e["target"], e.get("conditional", False)) for e in drawn["edges"]]
        self.diagram = Diagram(nodes=[node["id"] for node in drawn["nodes"]], edges=edges)

    @property
    def error(self) -> str | None:
        return None

    def check_context(self, context: dict[str, Any]) -> None:
        """The server does."""


class ServerCatalog(Catalog):
    """It asks the server only when told to, so that no page waits for it."""

    is_on_server = True

    def __init__(self, link: Link) -> None:
        super().__init__({})
        self.link = link
        self._renewed = -float(RENEW_SECONDS)

    def __getitem__(self, name: str) -> Entry:
        if not self._entries and self.link.trouble:
            raise Unavailable(self.link.trouble)
        return super().__getitem__(name)

    def renew(self) -> None:
        if self._entries and time.monotonic() - self._renewed < RENEW_SECONDS:
            return
        try:
            with self.link.ask() as client:
                listed = list(self.link.pages(client.assistants.search, sort_by="created_at"))
        except NotFound:
            raise InvalidInput("That address answers, but not as a LangGraph server.") from None
        # Newest first, so each graph ends up with the assistant that the server made for it.
        assistants = sorted({each["graph_id"]: each for each in listed}.items())
        self._entries = {
            name: self._entries.get(name) or ServerEntry(assistant, self.link)
            for name, assistant in assistants
        }
        self._renewed = time.monotonic()


def _members(schema: dict[str, Any] | None) -> dict[str, Any]:
    return dict((schema or {}).get("properties", {}))


def _no_code() -> None:
    raise InvalidInput("A server's graph has no code here.")
