"""The command that serves assistants."""

import getpass
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from signoff.cli import output
from signoff.cli.options import By, Flags, Timeout, has_database, with_flags
from signoff.config import settings
from signoff.errors import InvalidInput, NotFound


@with_flags
def mcp(
    directory: Annotated[
        Path | None,
        typer.Option(help="The folder to work in: where `signoff serve` runs.", metavar="PATH"),
    ] = None,
    by: By = None,
    timeout: Timeout = 30,
    *,
    flags: Flags,
) -> None:
    """Serve the graphs to an assistant as MCP tools, over stdio. No tool decides."""
    if find_spec("mcp") is None:
        raise InvalidInput("This command needs the MCP SDK: pip install 'signoff[mcp]'.")
    if directory is not None:
        _enter(directory)
    named = flags.settings()
    # A client picks the working directory, and no inbox would show a new database there.
    if not (directory or Path(str(named.db)).expanduser().is_absolute() or has_database(named)):
        raise NotFound(
            f"There is no database at {Path(str(named.db)).absolute()}: "
            "give --db a full path, or name the inbox's folder with --directory."
        )

    from signoff.mcp_server.stdio import serve

    serve(named, output.stdout or sys.stdout, by=by or getpass.getuser(), timeout=timeout)


def _enter(directory: Path) -> None:
    try:
        os.chdir(directory.expanduser())
    except OSError as error:
        raise InvalidInput(f"Cannot work in {directory}: {error.strerror}.") from None
    settings.export_secrets()
