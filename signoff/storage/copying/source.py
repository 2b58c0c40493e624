"""The SQLite file: locked against every other program, and read through a private copy.

SQLite never opens the file itself, because closing it would move its log into it.
"""

import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import BinaryIO

from signoff.errors import InvalidInput, StorageError
from signoff.storage.sqlite.database import Sqlite

# The bytes that SQLite locks. In WAL mode a connection shares them until it closes, even if idle.
# See https://sqlite.org/fileformat.html#the_lock_byte_page.
_LOCK_START, _LOCK_LENGTH = 0x4000_0000, 512


@contextmanager
def locked(path: Path) -> Iterator[BinaryIO]:
    """This process must not open the file again meanwhile: closing that would drop the lock."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("r+b"))  # Only a writer can have the lock.
        except OSError as error:
            raise StorageError(f"The database {path} cannot be locked: {error.strerror}.") from None
        try:
            _lock(file)
        except (BlockingIOError, PermissionError):
            raise StorageError(
                f"The database {path} is in use: stop Signoff and every other program that has "
                "it open."
            ) from None
        except OSError as error:
            raise StorageError(f"The database {path} cannot be locked: {error.strerror}.") from None
        yield file


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        file.seek(_LOCK_START)
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, _LOCK_LENGTH)
        file.seek(0)
    else:
        import fcntl

        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, _LOCK_LENGTH, _LOCK_START)


@contextmanager
def snapshot(path: Path, file: BinaryIO) -> Iterator[sqlite3.Connection]:
    """All that is committed in the locked file, in the current format."""
    try:
        with ExitStack() as stack:
            private = _duplicate(path, file, stack)
            _upgrade(path, private)
            connection = stack.enter_context(closing(sqlite3.connect(private)))
            connection.execute("PRAGMA journal_mode = OFF")
            # It stays readable, and a kill now leaves none of the data in the temporary folder.
            shutil.rmtree(private.parent, ignore_errors=True)
            yield connection
    except sqlite3.Error as error:
        raise InvalidInput(f"The database {path} cannot be read: {error}.") from None


def table_names(connection: sqlite3.Connection) -> set[str]:
    found = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in found if not name.startswith("sqlite_")}


def _duplicate(path: Path, file: BinaryIO, stack: ExitStack) -> Path:
    try:
        private = Path(stack.enter_context(TemporaryDirectory(prefix="signoff-copy-")), "source")
        with private.open("wb") as duplicate:
            shutil.copyfileobj(file, duplicate)
        for suffix in ("-wal", "-journal"):  # What a crash left.
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{suffix}", f"{private}{suffix}")
    except OSError as error:
        raise InvalidInput(
            f"A temporary copy of {path} cannot be made in {gettempdir()} ({error.strerror}): "
            "name another folder in TMPDIR."
        ) from None
    return private.resolve()


def _upgrade(path: Path, private: Path) -> None:
    with closing(sqlite3.connect(private)) as connection:
        if "checkpoints" not in table_names(connection):
            raise InvalidInput(f"{path} is not a database of Signoff or LangGraph.")
    try:
        Sqlite(private).close()
    except StorageError as error:
        raise InvalidInput(str(error).replace(str(private), str(path))) from None
