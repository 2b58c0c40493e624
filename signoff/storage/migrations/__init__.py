"""Brings Signoff's tables to the current version. A released migration is never edited."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from signoff.errors import StorageError

VERSION_TABLE = "signoff_version"

_HERE = Path(__file__).parent
# Files are named for their revision, so a current database opens without importing Alembic.
_REVISIONS = sorted(file.name.partition("_")[0] for file in _HERE.glob("versions/[0-9]*.py"))


def is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    version = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if version is not None and version not in _REVISIONS:
        raise StorageError(
            f"This database was written by a newer Signoff (format {version}): "
            "upgrade Signoff to open it."
        )
    return bool(version == _REVISIONS[-1])


def upgrade(connection: Connection) -> None:
    """Runs inside the caller's transaction, so a crash leaves the old version whole."""
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(_HERE)
    # Alembic's env.py and `op` are process-wide, and two desks may open at once.
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    pending = scripts.iterate_revisions("head", context.get_current_revision())
    for script in reversed(list(pending)):
        script.module.upgrade(Operations(context))
        context.stamp(scripts, script.revision)
