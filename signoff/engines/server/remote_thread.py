"""One thread of a server, and the requests that are made about it."""

from collections.abc import Iterator
from contextlib import suppress
from inspect import signature
from itertools import count
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from signoff.engines.server.client import Client, RequestFailed
from signoff.errors import InvalidInput, NotFound
from signoff.langgraph_support.langgraph_private import ERROR

Json = dict[str, Any]

OWN_ID = "signoff_thread_id"
"""In the metadata of a thread that Signoff started."""
RUNS_PAGE = 20  # Each run comes with its input, and mostly the newest few are enough.
HISTORY_PAGE = 100  # Each checkpoint comes with the whole state.


class RemoteThread:
    def __init__(self, client: Client, thread_id: str) -> None:
        self._client, self._own_id, self._id = client, thread_id, _server_id(thread_id)

    def create(self, graph: str) -> None:
        metadata = {OWN_ID: self._own_id}
        with self._client.ask() as sdk:
            sdk.threads.create(
                thread_id=self._id, graph_id=graph, metadata=metadata, if_exists="do_nothing"
            )

    def fetch(self) -> Json | None:
        with suppress(NotFound), self._client.ask() as sdk:
            return dict(sdk.threads.get(self._id))
        return None

    def delete(self) -> None:
        with suppress(NotFound), self._client.ask() as sdk:
            sdk.threads.delete(self._id)

    def state(self) -> Json:
        with self._client.ask() as sdk:
            return dict(sdk.threads.get_state(self._id, subgraphs=True))

    def state_at(self, **checkpoint: str) -> Json | None:
        """By `checkpoint_id`, or the newest of a `checkpoint_ns`. Older servers refuse some."""
        with suppress(RequestFailed, InvalidInput, NotFound), self._client.ask() as sdk:
            state = sdk.threads.get_state(self._id, checkpoint=checkpoint)
            return dict(state) if state.get("created_at") else None
        return None

    def has_state_in(self, namespace: str) -> bool:
        """Unlike `state_at`, this raises if the server does not tell."""
        with self._client.ask() as sdk:
            state = sdk.threads.get_state(self._id, checkpoint={"checkpoint_ns": namespace})
        return bool(state.get("created_at"))

    def history(self, limit: int, **metadata: Any) -> list[Json]:
        with suppress(NotFound), self._client.ask() as sdk:
            return list(sdk.threads.get_history(self._id, limit=limit, metadata=metadata))
        return []

    def whole_history(self, namespace: str = "") -> Iterator[Json]:
        """Newest first."""
        before: Json | None = None
        level = {"checkpoint_ns": namespace} if namespace else None
        while True:
            with self._client.ask() as sdk:
                page = sdk.threads.get_history(
                    self._id, limit=HISTORY_PAGE, before=before, checkpoint=level
                )
            yield from page
            if len(page) < HISTORY_PAGE:
                return
            oldest = {"configurable": {"checkpoint_id": page[-1]["checkpoint"]["checkpoint_id"]}}
            if oldest == before:
                raise RequestFailed("The server gives no more of this thread's history.")
            before = oldest

    def update(self, values: Json | None, as_node: str, **checkpoint: str) -> None:
        with self._client.ask() as sdk:
            sdk.threads.update_state(
                self._id, values, as_node=as_node, checkpoint=checkpoint or None
            )

    def runs(self) -> Iterator[Json]:
        """Newest first."""
        for offset in count(0, RUNS_PAGE):
            page = []
            with suppress(NotFound), self._client.ask() as sdk:
                page = sdk.runs.list(self._id, limit=RUNS_PAGE, offset=offset)
            yield from page
            if len(page) < RUNS_PAGE:
                return

    def run(self, request: Json) -> str | None:
        """Waits for the run to end, and gives its error."""
        with self._client.ask(patiently=True) as sdk:
            if "strict_resume" not in signature(sdk.runs.wait).parameters:  # An older SDK.
                request = {key: value for key, value in request.items() if key != "strict_resume"}
            result = sdk.runs.wait(
                self._id,
                durability="sync",
                multitask_strategy="reject",  # The default queues the answer for whatever is next.
                on_disconnect="continue",
                raise_error=False,
                **request,
            )
        has_failed = isinstance(result, dict) and ERROR in result
        return self._described(result[ERROR]) if has_failed else None

    def cancel(self, run_id: str) -> None:
        with suppress(NotFound), self._client.ask() as sdk:  # It has just ended.
            sdk.runs.cancel(self._id, run_id)

    def error_of(self, record: Json) -> str | None:
        return self._described(record.get("error")) if record["status"] == "error" else None

    def _described(self, said: Any) -> str:
        parts = [said.get("error"), said.get("message")] if isinstance(said, dict) else [said]
        return (
            self._client.without_key(": ".join(map(str, filter(None, parts)))) or "Its run failed."
        )


def id_of(record: Json) -> str:
    """Signoff's id for it. A copy of a thread has its original's metadata."""
    own = record["metadata"].get(OWN_ID)
    is_own = isinstance(own, str) and _server_id(own) == record["thread_id"]
    return str(own if is_own else record["thread_id"])


def _server_id(thread_id: str) -> str:
    """A server takes only UUIDs, so any other id is given one of its own."""
    with suppress(ValueError):
        if str(UUID(thread_id)) == thread_id:
            return thread_id
    return str(uuid5(NAMESPACE_URL, f"signoff:{thread_id}"))
