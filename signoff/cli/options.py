"""What the commands share: their common flags, and the desk that those name."""

import getpass
import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from signoff.cli import output
from signoff.config import settings
from signoff.config.settings import Settings
from signoff.domain.limits import check_name
from signoff.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from signoff.desk.desk import Desk

DEFAULT_DB = "signoff.db"

Db = Annotated[
    str | None,
    typer.Option(
        help=f"A SQLite file or a Postgres URL. Default: SIGNOFF_DB, or {DEFAULT_DB}.",
        metavar="PATH",
    ),
]
Graphs = Annotated[
    str | None,
    typer.Option(
        help="A langgraph.json or a server's URL. Default: SIGNOFF_GRAPHS, or the bundled ones.",
        metavar="PATH",
    ),
]
AssumeGraph = Annotated[
    str | None,
    typer.Option(
        help="The graph of other programs' threads that name none. Default: SIGNOFF_ASSUME_GRAPH.",
        metavar="NAME",
    ),
]
ConfigFile = Annotated[
    str | None,
    typer.Option(
        help="A signoff.toml. Default: SIGNOFF_CONFIG, or the one here or beside langgraph.json.",
        metavar="PATH",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
By = Annotated[str | None, typer.Option(help="Your name. Default: the system user.")]
Timeout = Annotated[float, typer.Option(help="Seconds to wait for the graph.", min=0)]


def settings_for(
    db: str | None, graphs: str | None, assume_graph: str | None = None, config: str | None = None
) -> Settings:
    """The settings, overruled by the flags that were given."""
    found = settings.load()
    flags = {"db": db or found.db or DEFAULT_DB, "graphs": graphs, "assume_graph": assume_graph}
    flags["config"] = config
    return found.model_copy(update={name: value for name, value in flags.items() if value})


def name_from(by: str | None) -> str:
    return check_name(by or getpass.getuser(), "The name in --by")


def has_database(named: Settings) -> bool:
    return "://" in str(named.db) or Path(str(named.db)).expanduser().exists()


def expect_database(named: Settings) -> str:
    if not has_database(named):
        raise NotFound(f"There is no database at {named.db}: name one with --db.")
    return str(named.db)


def open_desk(
    named: Settings, *, workers: int, create: bool = False, replace_config: bool = False
) -> "Desk":
    if not create:
        expect_database(named)
    # A node's error is printed with its thread, so its traceback is left to the server's log.
    logging.getLogger("signoff").addHandler(logging.NullHandler())
    from signoff.desk.desk import open_from

    desk = open_from(named, workers=workers, replace_config=replace_config)
    if notice := desk.as_user(getpass.getuser()).config_notice():
        output.say(notice, err=True)
    return desk


def parse(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{what} must be JSON ({error}).") from None
