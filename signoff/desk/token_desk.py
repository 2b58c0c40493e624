"""The desk as a token uses it: a person's desk, narrowed to its role, graphs and own threads.

Queues, rules and undoing are as on the pages, since each call goes through `UserDesk`.
"""

from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from signoff.catalog.entry import Entry
from signoff.desk.callers import given
from signoff.desk.core import Core, unknown_decision, unknown_item, unknown_thread
from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision
from signoff.domain.items import Action, Item, Place
from signoff.domain.limits import check_name
from signoff.domain.people import Person, Role
from signoff.domain.threads import Thread
from signoff.domain.tokens import Token, TokenRole
from signoff.domain.webhooks import OutboxEvent
from signoff.domain.words import listed, one_line
from signoff.errors import Forbidden, InvalidInput, NotFound, Unavailable
from signoff.files.documents import Source
from signoff.policy.permissions import Permissions

P = ParamSpec("P")
R = TypeVar("R")

ROLES_FOR: dict[str, tuple[TokenRole, ...]] = {}
"""By the name of a method, so that a request can be refused before its body is read."""


def expect_role(token: Token, method: str) -> None:
    if token.role not in (roles := ROLES_FOR[method]):
        raise Forbidden(
            f"Only a {listed(roles, 'or')} token can do this, and this one is a {token.role}."
        )


def _for(
    *roles: TokenRole,
) -> Callable[[Callable[Concatenate["TokenDesk", P], R]], Callable[Concatenate["TokenDesk", P], R]]:
    def guard(method: Any) -> Any:
        ROLES_FOR[method.__name__] = roles

        @wraps(method)
        def guarded(self: "TokenDesk", /, *args: Any, **kwargs: Any) -> Any:
            expect_role(self.token, method.__name__)
            return method(self, *args, **kwargs)

        return guarded

    return guard


class ThreadView(NamedTuple):
    thread: Thread
    decisions: list[Decision]
    """Those that settle the items of its last turn."""
    answer: Any
    is_whole: bool
    """If not, it has been in a queue that the token is not in."""


class TokenDesk:
    def __init__(self, core: Core, token: Token, permissions: Permissions) -> None:
        self._core, self.token = core, token
        # On the pages, only a reviewer submits. `_for` keeps a submitter from the rest.
        role: Role = "viewer" if token.role == "viewer" else "reviewer"
        person = Person(
            token.acts_as,
            role=role,
            verified=True,
            known_as=frozenset(),
            is_token=True,
            queues=frozenset(token.queues),
        )
        self._user = UserDesk(core, person, permissions)

    # Threads. What changes one returns its id.

    @_for("submitter", "reviewer")
    def submit(
        self,
        graph: str,
        input: str | Mapping[str, Any] | None,
        *,
        owner: str | None,
        context: Mapping[str, Any],
        thread_id: str | None,
        document: Source | None,
    ) -> str:
        entry = self._offered(graph)
        may = self._user.settable(graph)
        given.check_settings(entry, may, owner, context)
        if input is None and document:
            given.expect_text(entry, may)
        else:
            input = given.input_of(entry, may, {} if input is None else input)
            given.expect_needed(entry, input)
            if not input and may.conversations:
                raise InvalidInput("Give `input` or a document.", {"input": "This is required."})
        settings: dict[str, Any] = {"owner": owner, "context": context, "document": document}
        return self._user.submit(graph, input, thread_id=thread_id, **settings).id

    @_for("submitter", "reviewer")
    def send(self, thread_id: str, input: str | Mapping[str, Any]) -> str:
        self._expect_seen(thread_id)
        entry = self._offered(self._user.thread(thread_id).graph)
        fields = given.input_of(entry, self._user.settable(entry.name), input)
        if not fields:
            raise InvalidInput("The input is empty.", {"input": "This is empty."})
        return self._user.send(thread_id, fields).id

    @_for("reviewer")
    def retry(self, thread_id: str) -> str:
        self._user.retry(self._expect_seen(thread_id))
        return thread_id

    @_for("reviewer")
    def stop(self, thread_id: str) -> str:
        self._user.stop(self._expect_seen(thread_id))
        return thread_id

    @_for("submitter", "reviewer")
    def end(self, thread_id: str) -> str:
        self._user.end(self._expect_seen(thread_id))
        return thread_id

    @_for("submitter", "viewer", "reviewer")
    def thread(self, thread_id: str) -> ThreadView:
        return self._view(self._user.thread(self._expect_seen(thread_id)))

    @_for("submitter", "viewer", "reviewer")
    def thread_at_rest(self, thread_id: str) -> ThreadView | None:
        """None while it runs."""
        try:
            thread = self._user.wait(self._expect_seen(thread_id), 0)
        except TimeoutError:
            return None
        return None if thread.status == "running" else self._view(thread)

    @_for("submitter", "viewer", "reviewer")
    def events(self, after: str, limit: int) -> list[OutboxEvent]:
        own_only = self.token.role == "submitter"
        return self._user.events(after, limit=limit, graphs=self.token.graphs, own_only=own_only)

    def _view(self, thread: Thread) -> ThreadView:
        user, id = self._user, thread.id
        return ThreadView(
            thread, user.decisions_of(id), user.answer_of(thread), user.sees_thread(id)
        )

    def _expect_seen(self, thread_id: str) -> str:
        token, core = self.token, self._core
        check_name(thread_id, "The thread id")
        if token.role == "submitter" and not core.queries.was_submitted_by(
            token.acts_as, thread_id
        ):
            raise unknown_thread(thread_id)
        if token.graphs and not token.has_graph(core.stored(thread_id).thread_config.graph):
            raise unknown_thread(thread_id)
        return thread_id

    def _offered(self, graph: str) -> Entry:
        self._expect_graph(graph)
        catalog = self._core.catalog
        offered = [each.name for each in catalog.all() if each.offered or each.for_callers]
        if graph not in offered and (trouble := self._user.trouble()):
            raise Unavailable(trouble)
        if graph not in offered:
            known = ", ".join(filter(self.token.has_graph, offered))
            said = f"There is no graph named {one_line(graph)!r} (known: {known})."
            raise InvalidInput(said, {"graph": "There is no such graph."})
        if error := catalog[graph].error:  # Only the operator can mend that.
            raise Unavailable(error)
        return catalog[graph]

    def _expect_graph(self, graph: str) -> None:
        if not self.token.has_graph(graph):
            raise Forbidden(f"This token is only for {listed(self.token.graphs)}.")

    # Items and decisions

    @_for("viewer", "reviewer")
    def waiting(
        self,
        last: Place | None,
        *,
        graph: str | None,
        search: str | None,
        queue: str | None,
        limit: int,
    ) -> list[Item]:
        if graph is not None:
            self._expect_graph(graph)
            self._core.catalog[graph]  # A misspelt name must not look like an empty inbox.
        graphs = self.token.graphs if graph is None else [graph]
        return self._user.waiting_after(
            last, graphs=graphs, search=search, queue=queue, limit=limit
        )

    @_for("viewer", "reviewer")
    def item(self, item_id: str) -> Item:
        item = self._user.item(item_id)
        if item is None or not self.token.has_graph(item.graph):
            raise NotFound(str(unknown_item(item_id)))
        return item

    @_for("reviewer")
    def decide(
        self,
        item_id: str,
        action: Action,
        value: Any,
        *,
        note: str | None,
        allow: Collection[str],
        delay: float,
    ) -> Decision:
        user = self._user
        if self.token.graphs:
            check_name(item_id, "The item id")
            item = user.item(item_id) or ((last := user.decision_on(item_id)) and last.item)
            if not (item and self.token.has_graph(item.graph)):
                raise unknown_item(item_id)
        return user.decide(item_id, action, value, note=note, allow=allow, delay=delay)

    @_for("viewer", "reviewer")
    def decision(self, decision_id: str) -> Decision:
        decision = self._user.decision(decision_id)
        if not self.token.has_graph(decision.item.graph):
            raise unknown_decision()
        return decision

    @_for("reviewer")
    def undo(self, decision_id: str) -> Decision:
        self._user.undo(self.decision(decision_id).id)
        return self.decision(decision_id)
