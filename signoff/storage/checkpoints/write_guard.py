"""Passes what a job writes through LangGraph to its `WriteGuard`, which may hold or refuse it."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointMetadata
from langgraph.store.base import BaseStore, Op, PutOp, Result

from signoff.langgraph_support.langgraph_private import copy_without_sweeper

T = TypeVar("T")


class WriteGuard(Protocol):
    def write(self, write: Callable[[], T], *, ends_step: bool = False) -> T:
        """`ends_step` says that it stores the checkpoint after a step of the top-level graph."""

    def note_records(self, records: Sequence[tuple[tuple[str, ...], str]]) -> None:
        """The namespace and key of each that is about to be saved."""


current: ContextVar[WriteGuard | None] = ContextVar("the running job's guard", default=None)


class _Guarded:
    guard: WriteGuard | None = None

    def _write(self, write: Callable[[], T], *, ends_step: bool = False) -> T:
        guard = self.guard or current.get()
        return guard.write(write, ends_step=ends_step) if guard else write()


class GuardedSaver(_Guarded, BaseCheckpointSaver[str]):
    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: Any,
    ) -> RunnableConfig:
        put = partial(super().put, config, checkpoint, metadata, new_versions)
        is_top = not config["configurable"].get("checkpoint_ns")
        return self._write(put, ends_step=is_top and metadata.get("source") != "fork")

    # LangGraph passes `task_path`, which orders parallel writes, only if it finds that name.
    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        self._write(partial(super().put_writes, config, writes, task_id, task_path))


class GuardedStore(_Guarded, BaseStore):
    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        batch = partial(super().batch, ops)  # type: ignore[safe-super]  # a real store follows
        puts = [op for op in ops if isinstance(op, PutOp)]
        saved = [(op.namespace, op.key) for op in puts if op.value is not None]
        if saved and (guard := self.guard or current.get()):
            guard.note_records(saved)
        return self._write(batch) if puts else batch()


def bound(part: T) -> T:
    """A saver or store for the current run, which finds its guard from any thread.

    LangGraph saves a parallel task's result outside of the context, and a node may start threads.
    """
    if isinstance(part, _Guarded) and (guard := current.get()):
        part = copy_without_sweeper(part)
        vars(part)["guard"] = guard
    return part
