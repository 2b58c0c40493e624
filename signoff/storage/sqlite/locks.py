"""Locks between the threads and processes that share a SQLite file."""

import os
import struct
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from signoff.errors import StorageError
from signoff.storage.database import Locks, lock_number

if sys.platform != "win32":
    import fcntl

# C's `struct flock`: type, whence, start, length and pid.
_FLOCK = struct.Struct("hhqqi4x")

_descriptors: set[int] = set()
_files_held: set[Path] = set()
_one_at_a_time = threading.Lock()


def locks_for(database: Path) -> Locks:
    if sys.platform == "linux":
        locks, name = FolderLocks(database), uuid4().hex
        # A sandbox or a mounted file system may refuse locks on a folder, or ignore them.
        with suppress(OSError, StorageError), locks.attempt("test", name):
            if locks.taken("test", [name]):
                return locks
    return FileLocks(database)


class FolderLocks:
    """A lock is one byte of the database's folder, so there is no file to remove or to pile up.

    It is not on the database's own file, since closing a descriptor of that would drop SQLite's
    locks. A folder takes only shared locks, so one counts if nobody else is found to share it.
    """

    def __init__(self, database: Path) -> None:
        self._folder, self._database = database.parent, database.name

    @contextmanager
    def attempt(self, kind: str, name: str | None) -> Iterator[bool]:
        if name is None:
            yield True
            return
        byte = lock_number(self._database, kind, name)
        with self._opened() as folder:
            with _one_at_a_time:  # Two that try at the same instant would both give way.
                is_ours = not _is_locked(folder, byte) and _lock(folder, byte)
            yield is_ours

    def taken(self, kind: str, names: Collection[str]) -> set[str]:
        with self._opened() as folder:
            return {n for n in names if _is_locked(folder, lock_number(self._database, kind, n))}

    @contextmanager
    def _opened(self) -> Iterator[int]:
        try:
            folder = os.open(self._folder, os.O_RDONLY)
        except OSError as error:
            said = f"The database's folder {self._folder} cannot be opened: {error.strerror}."
            raise StorageError(said) from None
        _descriptors.add(folder)
        try:
            yield folder
        finally:
            if folder in _descriptors:
                _descriptors.remove(folder)
                # Closing is not enough while a process that was just forked has a copy.
                fcntl.fcntl(folder, fcntl.F_OFD_SETLK, _FLOCK.pack(fcntl.F_UNLCK, 0, 0, 0, 0))
                os.close(folder)


def _lock(folder: int, byte: int) -> bool:
    fcntl.fcntl(folder, fcntl.F_OFD_SETLK, _FLOCK.pack(fcntl.F_RDLCK, 0, byte, 1, 0))
    if is_shared := _is_locked(folder, byte):
        fcntl.fcntl(folder, fcntl.F_OFD_SETLK, _FLOCK.pack(fcntl.F_UNLCK, 0, byte, 1, 0))
    return not is_shared


def _is_locked(folder: int, byte: int) -> bool:
    """Through any other descriptor."""
    found = fcntl.fcntl(folder, fcntl.F_OFD_GETLK, _FLOCK.pack(fcntl.F_WRLCK, 0, byte, 1, 0))
    return bool(_FLOCK.unpack(found)[0] != fcntl.F_UNLCK)


def _forget_in_child() -> None:
    """A process that a node forks would otherwise keep the locks after its parent had died."""
    global _one_at_a_time
    _one_at_a_time = threading.Lock()
    while _descriptors:
        os.close(_descriptors.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_in_child)


class FileLocks:
    """Where a folder cannot be locked: a file for each lock, for as long as it is held."""

    def __init__(self, database: Path) -> None:
        self._folder = database.with_name(f"{database.name}-locks")

    @contextmanager
    def attempt(self, kind: str, name: str | None) -> Iterator[bool]:
        with ExitStack() as stack:
            with _one_at_a_time:
                is_ours = name is None or self._take(kind, name, stack)
            yield is_ours

    def taken(self, kind: str, names: Collection[str]) -> set[str]:
        with _one_at_a_time, ExitStack() as stack:
            return {name for name in names if not self._take(kind, name, stack)}

    def _take(self, kind: str, name: str, stack: ExitStack) -> bool:
        file = self._folder / f"{kind}-{lock_number(name):x}"
        # Checked first, since this holds even if the file has been removed.
        if file in _files_held or not _lock_file(file, stack):
            return False
        _files_held.add(file)
        stack.callback(_files_held.remove, file)
        return True


if sys.platform == "win32":

    def _lock_file(file: Path, stack: ExitStack) -> bool:
        from filelock import FileLock, Timeout

        try:
            stack.enter_context(FileLock(file, blocking=False, thread_local=False))
        except Timeout:
            return False
        return True

else:

    def _lock_file(file: Path, stack: ExitStack) -> bool:
        """Not through filelock, whose versions differ on who removes a file, and when."""
        file.parent.mkdir(exist_ok=True)
        with ExitStack() as opened:
            descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            opened.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            if os.fstat(descriptor).st_nlink == 0:  # Its last holder removed it meanwhile.
                return _lock_file(file, stack)
            opened.pop_all()
        _descriptors.add(descriptor)
        stack.callback(_release, file, descriptor)
        return True

    def _release(file: Path, descriptor: int) -> None:
        if descriptor in _descriptors:
            _descriptors.remove(descriptor)
            with suppress(OSError):  # While it is locked, so the next holder sees that it is gone.
                file.unlink()
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)
