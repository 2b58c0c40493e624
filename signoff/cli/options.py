"""What the commands share: their common flags, and the desk that those name."""

import getpass
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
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


@dataclass(frozen=True)
class DatabaseFlags:
    """A command that takes `flags` of this class, or of one below, has each field as an option."""

    db: Db = None
    graphs: Graphs = None

    def settings(self) -> Settings:
        """The settings, overruled by the flags that were given."""
        found = settings.load()
        given = {name: value for name, value in vars(self).items() if value}
        return found.model_copy(update={"db": found.db or DEFAULT_DB} | given)

    def open_desk(self, *, workers: int, create: bool = False, **options: bool) -> "Desk":
        named = self.settings()
        if not create:
            expect_database(named)
        # A node's error is printed with its thread, so its traceback is left to the server's log.
        logging.getLogger("signoff").addHandler(logging.NullHandler())
        from signoff.desk.desk import open_from

        desk = open_from(named, workers=workers, **options)
        if notice := desk.core.database.refusal or desk.core.config.notice:
            output.say(notice, err=True)
        return desk


@dataclass(frozen=True)
class WorkerFlags(DatabaseFlags):
    assume_graph: AssumeGraph = None


@dataclass(frozen=True)
class Flags(WorkerFlags):
    config: ConfigFile = None


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options, so it is shown the fields of `flags` in that one's place."""
    own = signature(command).parameters
    flags_type = own["flags"].annotation
    shared = signature(flags_type).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        flags = flags_type(**{name: given.pop(name) for name in shared})
        command(**given, flags=flags)

    listed: list[Parameter] = []
    for parameter in own.values():
        listed += shared.values() if parameter.name == "flags" else [parameter]
    vars(run)["__signature__"] = Signature([p.replace(kind=p.KEYWORD_ONLY) for p in listed])
    return run


def name_from(by: str | None) -> str:
    return check_name(by or getpass.getuser(), "The name in --by")


def has_database(named: Settings) -> bool:
    return "://" in str(named.db) or Path(str(named.db)).expanduser().exists()


def expect_database(named: Settings) -> str:
    if not has_database(named):
        raise NotFound(f"There is no database at {named.db}: name one with --db.")
    return str(named.db)


def parse(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{what} must be JSON ({error}).") from None
