"""Copies of a database, each made from one snapshot of it."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import NamedTemporaryFile

from signoff.errors import InvalidInput, StorageError
from signoff.storage.database import Location
from signoff.storage.opening import is_postgres
from signoff.storage.sqlite.database import BUSY_SECONDS, path_of


def back_up(location: Location, target: Path) -> None:
    """Works while others write. It migrates nothing, so it can come before an upgrade."""
    if target.exists():
        raise InvalidInput(f"{target} exists already: name a new file.")
    copy = _dump_postgres if is_postgres(location) else _copy_sqlite
    try:
        # Named only when it is whole, and readable by its owner alone.
        with NamedTemporaryFile(dir=target.parent, prefix=f"{target.name}.", delete=False) as file:
            partial = Path(file.name)
        try:
            copy(os.fspath(location), partial)
            partial.rename(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"Cannot write {target}: {error.strerror}.") from None


def _copy_sqlite(location: str, target: Path) -> None:
    path = path_of(location)
    try:
        with (
            closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", BUSY_SECONDS, uri=True)) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            source.backup(copy)  # In one step: several would start over at each write.
    except sqlite3.Error as error:
        raise StorageError(f"The database {path} cannot be copied: {error}.") from None


def _dump_postgres(url: str, target: Path) -> None:
    from signoff.storage.postgres.address import Address

    if not shutil.which("pg_dump"):
        raise StorageError("A backup of Postgres needs its program pg_dump, which is not on PATH.")
    address = Address(url)
    # Anyone on the machine can read a process's arguments.
    secret = {"PGPASSWORD": address.password} if address.password else {}
    done = subprocess.run(
        ["pg_dump", "--format=custom", "--no-password", f"--file={target}", address.public],
        env=os.environ | secret,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise address.error("cannot be copied", done.stderr)
