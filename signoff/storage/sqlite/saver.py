"""LangGraph's SQLite checkpointer and store, usable from any worker."""

import sqlite3
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore

from signoff.storage.checkpoints.saver import BlockingSaver, LenientStore


class Saver(BlockingSaver, SqliteSaver):
    pass


class Store(LenientStore, SqliteStore):
    pass


class _WithoutExtensions(sqlite3.Connection):
    """A store with an index loads sqlite-vec, of which it needs one function.

    The Pythons of macOS and pyenv cannot load extensions, and could not open such a project.
    """

    def enable_load_extension(self, enable: bool) -> None:
        pass

    def load_extension(self, name: str, **_: Any) -> None:
        self.create_function("vec_distance_cosine", 2, _cosine_distance, deterministic=True)


def _cosine_distance(one: bytes, other: bytes) -> float:
    import numpy

    a, b = (numpy.frombuffer(vector, numpy.float32) for vector in (one, other))
    return 1 - float(a @ b) / (float(numpy.linalg.norm(a) * numpy.linalg.norm(b)) or 1)


CONNECTION = (
    sqlite3.Connection if hasattr(sqlite3.Connection, "load_extension") else _WithoutExtensions
)
