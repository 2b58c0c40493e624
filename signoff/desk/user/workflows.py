"""The graphs that a desk knows, and other programs' threads that name none."""

from typing import Any

from signoff.desk import unknown_graphs
from signoff.desk.callers import Settable, settable
from signoff.desk.user.base import UserBase
from signoff.domain.declared_views import View
from signoff.domain.limits import check_json
from signoff.domain.show_as import ShowAs
from signoff.domain.threads import UnknownGraph
from signoff.domain.workflows import Diagram, StateField, Workflow
from signoff.engines.thread_configs import uses_built_in
from signoff.errors import InvalidInput
from signoff.node_analysis.suggesting import Suggestion, suggestions
from signoff.policy.roles import needs
from signoff.storage import graphs


class Workflows(UserBase):
    @needs("viewer")
    def workflows(self) -> list[Workflow]:
        """A built-in graph is among them only once it has threads."""
        database = self._core.database
        return [
            entry.describe()
            for entry in self._core.catalog.all()
            if not entry.for_callers or uses_built_in(database, entry.name, self._visible())
        ]

    @needs("viewer")
    def workflow(self, graph: str) -> Workflow:
        if (found := self._core.catalog[graph].describe()).error:
            raise InvalidInput(found.error)
        return found

    @needs("viewer")
    def given_titles(self) -> dict[str, str]:
        """By their graphs' names, the titles in signoff.toml. It loads no graph."""
        return {name: g.title for name, g in self._core.catalog.config.graphs.items() if g.title}

    @needs("viewer")
    def diagram(self, graph: str) -> Diagram:
        return self._core.catalog[graph].diagram

    @needs("viewer")
    def view(self, graph: str) -> View | None:
        """The layout that is declared for its proposals. It loads no graph."""
        return self._core.catalog.view_of(graph)

    @needs("viewer")
    def show_as(self, graph: str) -> ShowAs:
        """How signoff.toml has its fields' texts shown. It loads no graph."""
        config = self._core.catalog.config.of(graph)
        return ShowAs(config.show_as, config.tools)

    @needs("viewer")
    def state_fields(self, graph: str) -> list[StateField]:
        return self._core.catalog[graph].state_fields

    @needs("viewer")
    def schemas(self, graph: str) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
        """The JSON Schemas of the graph's input and context, where it has them."""
        return self._core.catalog[graph].schemas

    @needs("viewer")
    def settable(self, graph: str) -> Settable:
        """What an assistant may give when it starts the graph."""
        self._core.config.refresh()  # A field that the operator has withdrawn is so at once.
        config = self._core.catalog.config
        return settable(self._core.catalog[graph], config.of(graph), config.book)

    @needs("viewer")
    def declared_answers(self, graph: str) -> tuple[list[Suggestion], list[Suggestion]]:
        """Those that are in force, and what the graph's code suggests for its other questions."""
        self._core.config.refresh()
        declared = self._core.catalog.config.of(graph).questions
        in_force = [Suggestion(node, each) for node, each in declared.items()]
        return in_force, suggestions(self._core.catalog[graph].code, but=declared)

    @needs("viewer")
    def last_check(self, graph: str) -> Any:
        """The report that `signoff check` last saved, as JSON values, or None."""
        return graphs.last_check(self._core.database, graph)

    @needs("admin")
    def save_check(self, graph: str, report: Any) -> None:
        graphs.save_check(self._core.database, graph, check_json(report, "The report"))

    @needs("viewer")
    def load_errors(self) -> list[str]:
        """Of the graphs that were needed so far. It loads none."""
        return [entry.known_error for entry in self._core.catalog.all() if entry.known_error]

    @needs("viewer")
    def config_notice(self) -> str | None:
        """Says so, if this process was started beside a signoff.toml that is not in force."""
        return self._core.config.notice

    # Threads that name no graph

    @needs("viewer")
    def count_unassigned(self) -> int:
        return self._core.queries.count_unassigned(self._visible())

    @needs("viewer")
    def unassigned(self) -> list[UnknownGraph]:
        return unknown_graphs.groups(self._core, self._visible())

    @needs("admin")
    def assign(self, group_key: str, graph: str, thread_id: str | None = None) -> int:
        """Names the graph of one thread of a group, or of all. Returns how many threads."""
        return unknown_graphs.name_graph(self._core, group_key, graph, thread_id, self.person.by)

    @needs("admin")
    def assignments(self) -> list[unknown_graphs.Assignment]:
        """The namings of a graph that can still be taken back."""
        return unknown_graphs.reversible(self._core)

    @needs("admin")
    def unassign(self, graph: str, thread_ids: list[str]) -> int:
        """Takes these threads back from `graph`, unless it is too late. Returns how many."""
        return unknown_graphs.take_back(self._core, graph, thread_ids, self.person.by)
