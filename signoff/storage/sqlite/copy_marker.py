"""The file beside a database which says that `signoff copy` has taken it to Postgres.

Both then hold the same items and decisions, so only one may run them. It is a file of its own,
because the copy leaves the database as it was.
"""

from pathlib import Path

from signoff.errors import InvalidInput


def path_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-copied")


def _text(target: str) -> str:
    return f"Signoff only reads the file beside this one, having copied it to {target}.\n"


def expect_no_other_copy(database: Path, target: str) -> None:
    """One to the same target may have been cut short after its marker was written."""
    marker = path_of(database)
    if marker.exists() and marker.read_bytes() != _text(target).encode():
        raise InvalidInput(
            f"{database} was copied already, and its decisions would run in both copies: use the "
            f"database that {marker.name} names, or delete that file to give up the first copy."
        )


def write(database: Path, target: str) -> None:
    try:
        path_of(database).write_bytes(_text(target).encode())
    except OSError as error:
        cause = f"{path_of(database)} cannot be written: {error.strerror}"
        raise InvalidInput(f"Nothing was copied, because {cause}.") from None


def refusal(database: Path) -> str | None:
    """Call it before the database is created, since a new one has not been copied."""
    marker = path_of(database)
    if not marker.exists():
        return None
    if not database.exists():
        marker.unlink(missing_ok=True)
        return None
    return (
        f"The database {database} was copied to Postgres, so it is only read: set SIGNOFF_DB to "
        f"the copy's URL (in secrets.toml too, if it is there), or delete {marker.name} to give up "
        "the copy."
    )
