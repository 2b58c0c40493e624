"""The file beside a database which says that `signoff copy` has taken it to Postgres.

Both then hold the same items and decisions, so only one may run them. It is a file of its own,
because the copy leaves the database as it was.
"""

from pathlib import Path

from signoff.errors import InvalidInput


def path_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-copied")


def write(database: Path, target: str) -> None:
    said = f"{database.name} was copied to the Postgres database {target}.\n"
    said += "While this file is here, Signoff only reads it.\n"
    try:
        path_of(database).write_text(said, encoding="utf-8")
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
        f"The database {database} was copied to Postgres, so nothing is decided or run in it: "
        f"set SIGNOFF_DB to the copy's URL, or delete {marker.name} to give up the copy."
    )
