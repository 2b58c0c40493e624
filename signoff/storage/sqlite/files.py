"""Notices that the files of an open SQLite database were deleted, replaced or written over.

SQLite does not. It goes on writing to what it has open, and all of that is lost when it closes.
"""

import os
import struct
import sys
import threading
from pathlib import Path

from signoff.errors import StorageError

# In the -shm file: the log's salt, and how many of its frames a checkpoint has copied and is to
# copy. See https://sqlite.org/walformat.html.
_CHECKPOINT = struct.Struct("=32x8s56xI28xI")

Identity = tuple[int, int]

# Closing a descriptor drops all of this process's locks on its file, SQLite's too. So each stays
# open until its file is gone, which SQLite sees to when the last connection closes.
_descriptors: dict[Identity, int] = {}
_lock = threading.Lock()


class SqliteFiles:
    def __init__(self, path: Path) -> None:
        """A connection to the database must stay open from now on, as that keeps its log."""
        self._path, self._overwritten = path, False
        names = [f"{path}{suffix}" for suffix in ("", "-wal", "-shm")]
        self._identities = {name: _identity(found) for name in names if (found := _stat(name))}
        self._index = self._identities.get(names[2])
        # Windows lets nobody write over an open file, and has no pread.
        if self._index and sys.platform != "win32":
            with _lock:
                if self._index not in _descriptors:
                    _descriptors[self._index] = os.open(names[2], os.O_RDONLY)
        self._last: tuple[object, object] = (None, None)
        self.check()

    def check(self) -> None:
        with _lock:
            checkpoint = self._checkpoint()
            main, *_ = [_unmoved(name, identity) for name, identity in self._identities.items()]
            # SQLite itself changes the main file only in a checkpoint, which it announces first.
            now = (checkpoint, (main.st_mtime_ns, main.st_size))
            if checkpoint and now != self._last and checkpoint == self._checkpoint():
                self._overwritten |= checkpoint == self._last[0]
                self._last = now
        if self._overwritten:
            raise StorageError(
                f"The database file {self._path} was written over while in use: "
                "stop Signoff, and restore it from a backup."
            )

    def close(self) -> None:
        self._index = None
        with _lock:
            for identity, descriptor in [*_descriptors.items()]:
                if not os.fstat(descriptor).st_nlink:
                    os.close(_descriptors.pop(identity))

    def _checkpoint(self) -> tuple[bytes, int] | None:
        """How far the last one got, unless one is under way."""
        if self._index not in _descriptors:
            return None
        header = os.pread(_descriptors[self._index], _CHECKPOINT.size, 0)
        if len(header) < _CHECKPOINT.size:
            return None
        salt, copied, to_copy = _CHECKPOINT.unpack(header)
        return (salt, copied) if copied == to_copy else None


def _unmoved(name: str, identity: Identity) -> os.stat_result:
    if not (found := _stat(name)) or _identity(found) != identity:
        raise StorageError(
            f"The database file {name} was {'replaced' if found else 'deleted or moved'} while in "
            "use, so nothing is stored or run until Signoff is restarted."
        )
    return found


def _stat(name: str) -> os.stat_result | None:
    try:
        return os.stat(name)  # noqa: PTH116 - a Path would cost more than the call
    except OSError:
        return None


def _identity(found: os.stat_result) -> Identity:
    return found.st_dev, found.st_ino
