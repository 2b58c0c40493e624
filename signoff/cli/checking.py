"""`signoff check`, which says what it will really run before it does."""

import getpass
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from signoff.cli import output
from signoff.cli.options import AsJson, Flags, has_database, parse, with_flags
from signoff.errors import InvalidInput

if TYPE_CHECKING:
    from signoff.catalog.catalog import Catalog
    from signoff.check.report import Report
    from signoff.config.signoff_toml import Config

_RUNS = (
    "This really runs the nodes of {graph!r}, with their tool and model calls, on a temporary "
    "database. "
)
_UNANSWERED = (
    "It answers no question, so nothing behind one runs. A node that asks runs twice up to its "
    "question, and any other once each time the graph reaches it."
)
_ANSWERED = (
    "It answers up to {most} of its questions, so THE GUARDED ACTIONS WILL REALLY HAPPEN, as often "
    "as under a reviewer. A node runs once each time the graph reaches it, and one that asks, or "
    "calls what asks, runs again from its start for each answer to it. If fields of its question "
    "have changed by then, it runs once more, and the same answer goes to the changed question."
)


@with_flags
def check(
    graph: Annotated[str, typer.Argument(help="The graph's name.")],
    input: Annotated[
        str, typer.Option(help="The input. A JSON string is one user message.", metavar="JSON")
    ],
    context: Annotated[
        str | None,
        typer.Option(help="Runtime context. Default: the one in signoff.toml.", metavar="JSON"),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Run without asking first.")] = False,
    answers: Annotated[
        Path | None,
        typer.Option(help="A JSON list or JSON Lines, in the order of the pauses.", metavar="FILE"),
    ] = None,
    approve_all: Annotated[
        bool, typer.Option("--approve-all", help="Approve at every other pause.")
    ] = False,
    max_pauses: Annotated[int, typer.Option(help="The most questions to answer.", min=1)] = 20,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on HOLD too.")] = False,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """Run a graph on a temporary database, and say whether it is safe to put before a reviewer."""
    from signoff import check as checks
    from signoff.catalog.catalog import Catalog
    from signoff.catalog.config_in_force import OwnConfig
    from signoff.check.answers import read_answers

    named, given = flags.settings(), parse(input, "--input")
    values = None if context is None else parse(context, "--context")
    listed = read_answers(answers) if answers else []
    catalog = Catalog(named.graphs)
    catalog[graph]  # A misspelt name is refused before anyone is asked.
    own = OwnConfig(catalog, named.config, replaces=False).content
    _get_consent(graph, max_pauses if approve_all else min(len(listed), max_pauses), yes)
    with redirect_stdout(sys.stderr):  # What nodes print is no part of the report.
        report = checks.check(
            catalog,
            graph,
            given,
            context=values,
            config=own,
            answers=listed,
            approve_all=approve_all,
            max_pauses=max_pauses,
            allow_types=named.allowed_types,
        )
    output.report(report, as_json)
    if has_database(named):
        _save(report, str(named.db), catalog, own)
    if report.misfit:
        raise InvalidInput(report.misfit)
    if not report.passes(strict=strict):
        raise typer.Exit(1)


def _save(report: "Report", db: str, catalog: "Catalog", own: "Config | None") -> None:
    """Not with `Desk.open`, which would put a file that is only being tried in force."""
    from signoff.config.signoff_toml import Config
    from signoff.desk.core import Core
    from signoff.desk.desk import Desk
    from signoff.storage.opening import open_database

    catalog.config = used = own or Config()
    with Desk(Core(open_database(db, catalog.store_index), catalog, 0, watch=False)) as desk:
        desk.as_user(getpass.getuser()).save_check(report.graph, report.as_json())
    if catalog.config.of(report.graph).model_dump() != used.of(report.graph).model_dump():
        output.say(
            "The signoff.toml that is in force for the database says something else of this "
            "graph, and the check did not use it: `signoff config load` replaces it.",
            err=True,
        )


def _get_consent(graph: str, most_answers: int, yes: bool) -> None:
    how = _ANSWERED.format(most=most_answers) if most_answers else _UNANSWERED
    output.say(_RUNS.format(graph=graph) + how, err=True)
    if not (yes or (sys.stdin and sys.stdin.isatty())):
        raise InvalidInput("Nothing ran, because there is no terminal to ask in: add --yes.")
    if not (yes or typer.confirm("Run it?", err=True)):
        raise InvalidInput("Nothing ran.")
