"""The command that moves from SQLite to Postgres."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from signoff.cli import options, output
from signoff.cli.options import DEFAULT_DB, AsJson, DatabaseFlags
from signoff.domain.words import listed
from signoff.errors import InvalidInput

File = Annotated[
    str | None,
    typer.Option(help=f"The SQLite file. Default: SIGNOFF_DB, or {DEFAULT_DB}.", metavar="FILE"),
]
To = Annotated[
    str,
    typer.Option(
        help="An empty Postgres database. Its password may be in PGPASSWORD.", metavar="URL"
    ),
]


def copy(*, db: File = None, to: To, as_json: AsJson = False) -> None:
    """Copy a SQLite database that is not in use into an empty Postgres, and verify the copy."""
    from signoff.storage.opening import importing_postgres, is_postgres
    from signoff.storage.sqlite import copy_marker
    from signoff.storage.sqlite.database import path_of

    named = DatabaseFlags(db).settings()
    if "://" in str(named.db):
        raise InvalidInput("The database to copy must be a SQLite file: name it with --db.")
    if not is_postgres(to):
        raise InvalidInput("--to must be a postgresql:// URL.")
    path = path_of(options.expect_database(named))
    with importing_postgres():
        from signoff.storage.copying.transfer import copy_to_postgres

    with _ProgressLines() as progress:
        report = copy_to_postgres(path, to, progress.show)
    if as_json:
        output.dump(asdict(report))
    else:
        output.say("Copied and verified:")
        for name, count in report.copied.items():
            if count:
                output.say(f"  {name.replace('_', ' '):<14}{count:>11,}")
        for note in report.notes:
            output.say(note)
        if report.left_behind:
            output.say(
                "These tables are neither Signoff's nor LangGraph's, and were left behind: "
                f"{listed(report.left_behind)}."
            )
    output.say(
        "Now set SIGNOFF_DB to the Postgres URL, in secrets.toml too if it is there, and point "
        "other programs at it.\n"
        f"So that nothing runs twice, Signoff only reads {path} for as long as "
        f"{copy_marker.path_of(path).name} is beside it.",
        err=as_json,
    )


class _ProgressLines:
    """A terminal gets one line for each step, and a log one for each quarter of it."""

    def __init__(self) -> None:
        self._is_terminal = bool(sys.stderr and sys.stderr.isatty())
        self._is_line_open = False
        self._last: tuple[str, int] | None = None

    def __enter__(self) -> "_ProgressLines":
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_line_open:
            typer.echo(err=True)

    def show(self, step: str, percent: int) -> None:
        if self._is_terminal:
            self._is_line_open = percent < 100
            typer.echo(f"\r{step}: {percent}%", nl=not self._is_line_open, err=True)
        elif (step, percent // 25) != self._last:
            self._last = (step, percent // 25)
            output.say(f"{step}: {percent}%", err=True)
