"""`Desk`, the public API: what a program may ask of Signoff."""

import logging
import os
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Self

from langgraph.store.base import BaseStore

from signoff.catalog.catalog import Catalog, GraphSource, is_server
from signoff.catalog.config_in_force import OwnConfig
from signoff.config.signoff_toml import ConfigSource
from signoff.desk import deciding, thread_actions, turns
from signoff.desk.automation import Automation
from signoff.desk.core import Core
from signoff.desk.thread_actions import checked_name
from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision, Event
from signoff.domain.items import Action, Item
from signoff.domain.limits import MAX_DELAY
from signoff.domain.people import Person
from signoff.domain.threads import Thread
from signoff.engines import server
from signoff.engines.local.guard import self_test
from signoff.errors import InvalidInput
from signoff.policy.permissions import Permissions
from signoff.storage.opening import open_database

if TYPE_CHECKING:  # It loads pydantic-settings, which a program has no use for.
    from signoff.config.settings import Settings

log = logging.getLogger("signoff")


class Desk:
    """Lists what waits for review, stores decisions, and carries each out once.

    Any number of threads may share a desk, and any number of processes a database.
    """

    def __init__(self, core: Core) -> None:
        self.core = core
        """For Signoff's own parts. It is not part of the public API."""
        Automation(core)

    @classmethod
    def open(
        cls,
        db: str | os.PathLike[str],
        graphs: GraphSource = None,
        *,
        workers: int = 4,
        assume_graph: str | None = None,
        allow_types: Collection[str] = (),
        server_key: str | None = None,
        config: ConfigSource = None,
        replace_config: bool | None = None,
    ) -> Self:
        """Opens a SQLite file or a Postgres URL, and creates or migrates its tables as needed.

        `graphs` is the path of a langgraph.json, a mapping of names to graphs, the URL of a
        LangGraph server, whose API key is `server_key`, or None for the bundled ones. With
        `workers=0`, jobs are stored and left to another desk.

        `assume_graph` is taken for the graph of other programs' threads that name none and fit it.
        `allow_types` are the "module.Name" of types that checkpoints may hold undeclared.

        `config` is the path of a signoff.toml, or a mapping like one, and replaces the one that is
        in force for the database. A file that is only found in the working folder or beside
        langgraph.json is used if there is none yet. `replace_config` overrules either.
        """
        if not isinstance(workers, int) or workers < 0:
            raise InvalidInput("The number of workers must be a whole number, 0 or more.")
        catalog = (
            server.catalog_of(str(graphs), server_key) if is_server(graphs) else Catalog(graphs)
        )
        if assume_graph is not None and (error := catalog[assume_graph].error):
            raise InvalidInput(error)
        if isinstance(allow_types, str) or not all("." in str(name) for name in allow_types):
            raise InvalidInput('The allowed types must be a list of names such as "module.Name".')
        replaces = config is not None if replace_config is None else replace_config
        own = OwnConfig(catalog, config, replaces=replaces)
        if workers and not catalog.is_on_server and (fault := self_test.fault()):
            log.error(fault)
        database = open_database(db, catalog.store_index)
        catalog.tell_apart(database)
        options: dict[str, Any] = {"assume_graph": assume_graph, "allow_types": allow_types}
        return cls(Core(database, catalog, workers, config=own, **options))

    def close(self) -> None:
        """Lets running jobs finish. Queued ones stay stored."""
        self.core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def store(self) -> BaseStore:
        """The LangGraph store that graphs save records in."""
        return self.core.engine.store

    def as_user(self, person: Person | str, **permissions: Any) -> UserDesk:
        """The desk as a page may use it: in this person's name, with these `Permissions`."""
        # A bare name comes from code that has opened the database, and so may do everything.
        who = Person(person, role="admin") if isinstance(person, str) else person
        return UserDesk(self.core, who, Permissions(**permissions))

    def refresh(self) -> None:
        """Brings the index up to date with what other programs wrote. Also happens by itself."""
        self.core.watcher.sweep()

    def submit(
        self,
        graph: str,
        input: str | Mapping[str, Any] | None = None,
        *,
        document: str | os.PathLike[str] | tuple[str, bytes] | None = None,
        owner: str | None = None,
        by: str | None = None,
        context: Mapping[str, Any] | None = None,
        configurable: Mapping[str, Any] | None = None,
        thread_id: str | None = None,
    ) -> Thread:
        """Stores a new thread, which starts in the background.

        A known `thread_id` starts nothing, and raises `Conflict` if its input was another.
        Text becomes one user message. `context` and `configurable` are stored as JSON, so they
        must hold no secrets, and are supplied on every resume. The thread's owner is the one in
        its context, a default included, or else `owner`. An input on which the first step would
        fail raises `InvalidInput`. Once a thread is pruned, it has no input left to compare.

        `document` is a file's path, or its name and bytes. With no `input`, its text is the
        message. A PDF or an image is kept with the thread, and shown beside its items.
        """
        return thread_actions.submit(
            self.core,
            graph,
            input,
            document=document,
            owner=owner,
            by=by,
            context=context,
            configurable=configurable,
            thread_id=thread_id,
            today=thread_actions.local_today(),
        )

    def send(self, thread_id: str, input: str | Mapping[str, Any], *, by: str) -> Thread:
        """Stores another turn of a thread that is done or cancelled, or raises `Conflict`.

        The input is as for `submit`. The turn runs once, in the background, on the thread's state
        and with its owner, context and settings. A `today` that the desk filled in is renewed.
        """
        return turns.send(self.core, thread_id, input, by=by, today=thread_actions.local_today())

    def waiting(
        self,
        *,
        graph: str | None = None,
        search: str | None = None,
        limit: int = 50,
        offset: int = 0,
        queue: str | None = None,
    ) -> list[Item]:
        """Undecided items, highest priority first and then oldest first.

        `search` keeps those that hold all of its words.
        Where items have one title, their subjects are reworded to show what differs.
        """
        return self.core.waiting(graph, search, limit, offset, queue)

    def decide(
        self,
        item_id: str,
        action: Action,
        value: Any = ...,
        *,
        by: str,
        note: str | None = None,
        delay: float = 0,
        allow: Collection[str] = (),
    ) -> Decision:
        """Stores a decision, which is then carried out once, whatever happens to this process.

        Raises `Conflict` if the item is decided or no longer asked, and `InvalidAnswer` if the
        answer does not fit it. For `delay` seconds nothing runs, and `undo` can take it back.
        The `value` of "approve" or "edit" has the changed top-level fields, where None clears one
        and `OMIT` leaves out a tool's argument. That of "reply" is words, or the whole answer.
        `allow` names fields of `Item.changed` that may differ once more when the node asks again.
        Where rules demand more people, the decision's `state` is "partial", and nothing runs yet.
        """
        person = Person(checked_name(by), role="admin")  # A program is trusted about names.
        if not isinstance(delay, int | float) or not 0 <= delay <= MAX_DELAY:
            raise InvalidInput(f"The delay must be from 0 to {MAX_DELAY:,} seconds.")
        return deciding.decide(
            self.core, person, Permissions(), item_id, action, value, note, allow, delay
        )

    def undo(self, decision_id: str, *, by: str) -> None:
        """Takes back a decision whose delay has not passed, or raises `Conflict`.

        A partial approval can be taken back until the delay of the last one has passed.
        """
        deciding.undo(self.core, self.decision(decision_id), checked_name(by))

    def hand_over(self, item_id: str, queue: str, *, by: str, note: str | None = None) -> None:
        """Moves a waiting item to another queue, or raises `Conflict`."""
        deciding.hand_over(self.core, self.core.item(item_id), queue, note, checked_name(by))

    def wait(self, thread_id: str, timeout: float = 30) -> Thread:
        """Blocks until no job of the thread is delayed, queued or running, or `TimeoutError`."""
        return self.core.wait(thread_id, timeout)

    def thread(self, thread_id: str) -> Thread:
        """The thread as its checkpoint has it now."""
        return self.core.thread(thread_id)

    def retry(self, thread_id: str, *, by: str) -> None:
        """Runs a failed thread again from where it stopped, with the answer that it was given.

        It also continues a thread that another program left in mid-run.
        """
        thread_actions.retry(self.core, thread_id, by=by)

    def reopen(self, thread_id: str, *, by: str) -> None:
        """Forgets a failed thread's last answer and asks anew, if the node that asked failed."""
        thread_actions.reopen(self.core, thread_id, by=by)

    def stop(self, thread_id: str, *, by: str) -> None:
        """Abandons the thread's running job, in whichever process, or raises `Conflict`.

        The thread is failed, and nothing more of that run is stored or started. A node that has
        begun may still run to its end, and until it has, `retry` and `reopen` are refused.
        """
        thread_actions.stop(self.core, thread_id, by=by)

    def end(self, thread_id: str, *, by: str) -> None:
        """Ends a thread without running anything. Decisions that have not begun become stale.

        If a LangGraph server refuses, the thread waits again, and this raises `Conflict`.
        """
        thread_actions.end(self.core, thread_id, by=by)

    def supply_context(self, thread_id: str, context: Mapping[str, Any], *, by: str) -> None:
        """Says what context another program's thread had. It holds until that program runs it."""
        thread_actions.supply_context(self.core, thread_id, context, by=by)

    def history(self, thread_id: str) -> list[Event]:
        """Who did what, when, and what came of it, oldest first."""
        return self.core.history(thread_id)

    def decision(self, decision_id: str) -> Decision:
        """The decision, with the `account` of what has come of it by now."""
        return self.core.decision(decision_id)


def open_from(settings: "Settings", *, workers: int = 4, replace_config: bool = False) -> Desk:
    return Desk.open(
        settings.db or "",
        settings.graphs,
        workers=workers,
        assume_graph=settings.assume_graph,
        allow_types=settings.allowed_types,
        server_key=settings.server_key.get_secret_value() if settings.server_key else None,
        config=settings.config,
        replace_config=replace_config,
    )
