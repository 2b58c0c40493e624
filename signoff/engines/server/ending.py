"""Ends a server's thread without running anything."""

from contextlib import suppress
from typing import Any

from langgraph.constants import END, START

from signoff.domain.messages import last_calls
from signoff.engines.base import ENDED, ROUNDS_TO_END
from signoff.engines.server.client import Denied, RequestFailed
from signoff.engines.server.remote_thread import Json, RemoteThread
from signoff.errors import InvalidInput, SignoffError
from signoff.langgraph_support.langgraph_private import COPY


def end(remote: RemoteThread) -> None:
    try:
        if (record := remote.fetch()) is None:
            return
        if record["status"] == "interrupted":  # Its state may not list the step that waits.
            remote.update(None, END)
        state = _drop_tasks(remote)
        for name, value in state["values"].items() if isinstance(state["values"], dict) else ():
            if last_calls(value):
                _answer_calls(remote, name, value)
    except Denied as error:  # Waiting would not mend it, and the thread would only look ended.
        raise SignoffError(str(error)) from None
    except RequestFailed:
        record = remote.fetch()
        if record and record["status"] == "interrupted":
            raise
        # Otherwise nothing waits there, and it is enough to end it here.


def _drop_tasks(remote: RemoteThread) -> Json:
    state = remote.state()
    for _ in range(ROUNDS_TO_END):
        if state["tasks"]:
            remote.update(None, END)
            state = remote.state()
    return state


def _answer_calls(remote: RemoteThread, name: str, messages: list[Any]) -> None:
    """A model refuses a conversation in which a tool call has no result.

    A server does not say whether the field adds to its list or replaces it, so the result is
    checked. Ids are a sign of `add_messages`, which adds.
    """
    results = [_result(call, messages[-1]) for call in last_calls(messages)]
    updates = [results, messages + results]
    has_ids = all(isinstance(each, dict) and each.get("id") for each in messages)
    ended = remote.state()["checkpoint"]["checkpoint_id"]
    for update in updates if has_ids else reversed(updates):
        with suppress(RequestFailed, InvalidInput):
            # As input, since a node's update would set off its routers.
            remote.update({name: update}, START, checkpoint_id=ended)
            found = _drop_tasks(remote)["values"].get(name)
            if isinstance(found, list) and len(found) == len(messages) + len(results):
                return
        remote.update(None, COPY, checkpoint_id=ended)


def _result(call: Json, last: Json) -> Json:
    result = {"content": ENDED, "tool_call_id": call["id"]}
    if "role" in last:
        return {"role": "tool"} | result
    return {"type": "tool", "name": call.get("name"), "status": "error"} | result
