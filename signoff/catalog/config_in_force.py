"""Keeps a process on the signoff.toml that is in force, so that all of them resume alike."""

import getpass
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from signoff.catalog.catalog import Catalog
from signoff.catalog.project import Project
from signoff.config import signoff_toml
from signoff.config.signoff_toml import Config, ConfigSource
from signoff.domain.words import one_line
from signoff.errors import InvalidInput, NotFound, Unavailable, describe
from signoff.node_analysis import declared_answers
from signoff.storage.configs import Configs
from signoff.storage.database import Database

log = logging.getLogger("signoff")


class OwnConfig:
    """The file that this process was given or found, checked against its graphs."""

    def __init__(self, catalog: Catalog, source: ConfigSource, *, replaces: bool) -> None:
        root = catalog.project.root if catalog.project else None
        source = signoff_toml.find_file(root) if source is None else source
        self.content = None if source is None else signoff_toml.read(source)
        self.replaces = replaces
        self.functions: dict[str, Callable[..., Any]] = {}
        """By their names in `resume_with`. Code is never taken from the database."""
        for name, graph in self.content.graphs.items() if self.content else ():
            with _as_fault_of_config():
                entry = catalog[name]
                entry.check_config(graph)
                for node, declaration in graph.questions.items():
                    declared_answers.check(name, node, declaration, entry.node_names, entry.code)
            if target := graph.resume_with:
                self.functions[target] = _function(catalog, target)
        for webhook in self.content.webhooks if self.content else ():
            for name in webhook.graphs or ():
                with _as_fault_of_config():
                    catalog[name]


class ConfigInForce:
    def __init__(self, catalog: Catalog, database: Database, own: OwnConfig | None) -> None:
        self._catalog, self._configs = catalog, Configs(database)
        self._functions = own.functions if own else {}
        self._loading, self.version = threading.Lock(), 0
        self._own = own.content if own else None
        if own and own.content is not None:
            self._configs.store(own.content.as_json(), getpass.getuser(), replace=own.replaces)
        self.refresh()
        if self.notice:
            log.warning(self.notice)

    @property
    def notice(self) -> str | None:
        """A warning, if this process lacks the file that is in force, or has another."""
        if left := sorted(self._catalog.left_to_others & {each.name for each in self._catalog}):
            return (
                f"This process lacks the `resume_with` of {', '.join(left)}, so it lists no new "
                "threads of that and runs none of its decisions: start it with that signoff.toml."
            )
        if self._own in (None, self._catalog.config):
            return None
        return (
            f"This signoff.toml differs from the one in force (version {self.version}), "
            "which is used: `signoff config load` replaces that."
        )

    @property
    def is_own(self) -> bool:
        """Whether the one in force is the file that this process was started with."""
        return self._own == self._catalog.config

    def refresh(self) -> None:
        if stored := self._configs.newer_than(self.version):
            with self._loading:
                if stored.version > self.version:
                    self._catalog.config = in_force = Config.model_validate(stored.content)
                    for rule in in_force.rules:  # Now, and not inside a transaction.
                        rule.condition.check()
                    self._catalog.left_to_others = frozenset(
                        name
                        for name, graph in in_force.graphs.items()
                        if graph.resume_with and graph.resume_with not in self._functions
                    )
                    self.version = stored.version

    def resume_with(self, graph: str) -> Callable[..., Any] | None:
        return self._functions.get(self._catalog.config.of(graph).resume_with or "")

    def can_resume(self, graph: str) -> bool:
        return graph not in self._catalog.left_to_others


@contextmanager
def _as_fault_of_config() -> Iterator[None]:
    try:
        yield
    except NotFound as error:
        raise InvalidInput(f"The config is not valid: t{str(error)[1:]}") from None
    except Unavailable:  # A desk opens without its server.
        pass


def _function(catalog: Catalog, target: str) -> Callable[..., Any]:
    try:
        found = (catalog.project or Project(Path.cwd(), [], None)).find(target)
        if not callable(found):
            raise TypeError("it is no function")
    except (Exception, SystemExit) as error:
        cause = one_line(describe(error), 300)
        raise InvalidInput(f"resume_with = {target!r} could not be loaded ({cause}).") from None
    return found  # type: ignore[no-any-return]
