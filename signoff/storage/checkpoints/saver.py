"""LangGraph's checkpointer and store, for sync and async graphs, and strict on types."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pickle import PicklingError
from typing import Any, Literal

import ormsgpack
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.event_hooks import SerdeEvent, register_serde_event_listener
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.store.base import BaseStore, Item, Op, PutOp, Result
from langgraph.types import Interrupt

from signoff.errors import SignoffError
from signoff.langgraph_support import question_ids
from signoff.langgraph_support.langgraph_private import ANSWERED, ASKED


class BlockedType(SignoffError):
    """A checkpoint holds a type that may not be constructed."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"The state holds a {name}, which the graph's state schema does not name: "
            f"declare the type there, or allow it with SIGNOFF_ALLOW_TYPES={name}."
        )


class LooselyLoaded(list[Any]):
    """A task's questions or answers, with plain data in place of an object of a blocked type."""

    def __init__(self, parts: Iterable[Any] = (), blocked: str = "") -> None:
        super().__init__(parts)
        self.blocked = blocked


_blocked: ContextVar[list[str] | None] = ContextVar("blocked types", default=None)


def _note_blocked(event: SerdeEvent) -> None:
    if event["kind"].endswith("blocked") and (blocked := _blocked.get()) is not None:
        blocked.append(f"{event['module']}.{event['name']}")


register_serde_event_listener(_note_blocked)


_LOOSE = JsonPlusSerializer(allowed_msgpack_modules=None)


Names = frozenset[tuple[str, ...]] | Literal[True]


@dataclass(frozen=True)
class Allowed:
    """The types that may be constructed from a checkpoint, by its format. True stands for all."""

    msgpack: Names = frozenset()
    json: Names = frozenset()
    pickle: bool = False

    @classmethod
    def of(cls, msgpack: Any, json: Any = None, *, pickle: bool = False) -> "Allowed":
        """From the values that LangGraph's serializer takes."""
        return cls(_names(msgpack), _names(json), pickle)

    def __or__(self, other: "Allowed") -> "Allowed":
        msgpack, json = _union(self.msgpack, other.msgpack), _union(self.json, other.json)
        return Allowed(msgpack, json, self.pickle or other.pickle)

    def outline(self) -> list[Any]:
        """The same in every process, which the order of a set is not."""
        return [*(each is True or sorted(each) for each in (self.msgpack, self.json)), self.pickle]


def _names(given: Any) -> Names:
    return True if given is True else frozenset(map(tuple, given or ()))


def _union(one: Names, other: Names) -> Names:
    return True if one is True or other is True else one | other


class StrictSerializer(JsonPlusSerializer):
    """Constructs allowed types only, and raises for the others.

    LangGraph's strict mode turns a blocked object into a dict in silence, and the next resume
    would store that dict for good.
    """

    def __init__(self, allowed: Allowed | None = None) -> None:
        allowed = allowed or Allowed()
        super().__init__(
            allowed_msgpack_modules=allowed.msgpack is True or [*allowed.msgpack],
            allowed_json_modules=allowed.json,
            pickle_fallback=allowed.pickle,
        )

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        if questions := question_ids.to_store(obj):
            with suppress(PicklingError):  # Pickle takes no stand-in for a class.
                return super().dumps_typed(questions)
        return super().dumps_typed(obj)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        value, blocked = self._load(data)
        question_ids.restore(value, data)
        if not blocked:
            return value
        parts = value if isinstance(value, list | tuple) else [value]
        # A question is only shown, and an answer's arguments are rebuilt at each replay.
        is_question = all(isinstance(part, Interrupt) for part in parts)
        if is_question or (isinstance(value, list) and self._blocks_only_arguments(data)):
            return LooselyLoaded(parts, blocked[0])
        raise BlockedType(blocked[0])

    def _load(self, data: tuple[str, bytes]) -> tuple[Any, list[str]]:
        blocked: list[str] = []
        token = _blocked.set(blocked)
        try:
            return super().loads_typed(data), blocked
        finally:
            _blocked.reset(token)

    def _blocks_only_arguments(self, data: tuple[str, bytes]) -> bool:
        """Whether a list loads whole once its answers to tool calls are left out."""
        option = ormsgpack.OPT_NON_STR_KEYS
        parts = ormsgpack.unpackb(data[1], ext_hook=ormsgpack.Ext, option=option)
        if not isinstance(parts, list):
            return False
        others = [part for part in parts if not _carries_arguments(part)]
        return not self._load((data[0], ormsgpack.packb(others, option=option)))[1]


def pack(input: Any) -> bytes:
    """A thread's input, for storing until it starts. It may hold messages and other objects."""
    return JsonPlusSerializer().dumps_typed(input)[1]


def load_loosely(serialized: tuple[str, bytes]) -> Any:
    """For looking only: a type that is not one of LangGraph's safe ones comes as a dict."""
    return _LOOSE.loads_typed(serialized)


def _carries_arguments(answer: Any) -> bool:
    """Whether it has the shape of Agent Inbox's answer, or of the middleware's edit."""
    if isinstance(answer, list):
        return all(isinstance(each, dict) and each.keys() == {"type", "args"} for each in answer)
    if not isinstance(answer, dict):
        return False
    decisions = answer["decisions"] if answer.keys() == {"decisions"} else [answer]
    return isinstance(decisions, list) and any(
        isinstance(each, dict) and "edited_action" in each for each in decisions
    )


def _check_state(saved: CheckpointTuple) -> None:
    """The serializer sees no channel, so it takes a state's list of answers for a task's."""
    writes = (v for _, name, v in saved.pending_writes or () if name not in (ASKED, ANSWERED))
    for value in (*saved.checkpoint["channel_values"].values(), *writes):
        if isinstance(value, LooselyLoaded):
            raise BlockedType(value.blocked)


# Each worker has an event loop of its own, so a blocking call holds up no other job.


class BlockingSaver(BaseCheckpointSaver[str]):
    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if saved := super().get_tuple(config):
            _check_state(saved)
        return saved

    async def aget_tuple(self, *args: Any, **kwargs: Any) -> Any:
        return self.get_tuple(*args, **kwargs)

    async def alist(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        # Read whole first: `list` holds the connection's lock until it is exhausted.
        for checkpoint in [*self.list(*args, **kwargs)]:
            yield checkpoint

    async def aput(self, *args: Any, **kwargs: Any) -> Any:
        return self.put(*args, **kwargs)

    async def aput_writes(
        self, config: Any, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)

    async def aget_delta_channel_history(self, **kwargs: Any) -> Any:
        return self.get_delta_channel_history(**kwargs)


_BARE = "__signoff_value__"


class LenientStore(BaseStore):
    """Also keeps a value that is no mapping. LangGraph once did, and projects rely on it."""

    is_temporary = False
    """Whether it serves a trial, in which nothing may reach a graph's own store."""

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        results = super().batch(  # type: ignore[safe-super]  # a real store follows
            op._replace(value={_BARE: op.value})
            if isinstance(op, PutOp) and not isinstance(op.value, Mapping | None)
            else op
            for op in ops
        )
        for result in results:
            for record in result if isinstance(result, list) else [result]:
                if isinstance(record, Item) and isinstance(record.value, dict):
                    record.value = record.value.get(_BARE, record.value)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return self.batch(ops)


def is_temporary(store: BaseStore | None) -> bool:
    return isinstance(store, LenientStore) and store.is_temporary
