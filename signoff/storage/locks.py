"""Locks between the threads and processes that share a SQLite file."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

# Names are hashed into a fixed set of files. A collision only delays a job.
_FILES = 1024


class FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def attempt(self, kind: str, name: str | None) -> Iterator[bool]:
        with ExitStack() as stack:
            try:
                if name is not None:
                    file = self._folder / f"{kind}-{zlib.crc32(name.encode()) % _FILES}"
                    stack.enter_context(FileLock(file, blocking=False, fallback_to_soft=False))
                held = True
            except Timeout:
                held = False
            yield held

    def setup(self, timeout: float) -> FileLock:
        """The lock to wait for before creating tables: SQLite's own setup is not safe in a race."""
        return FileLock(self._folder / "setup", timeout=timeout, fallback_to_soft=False)
