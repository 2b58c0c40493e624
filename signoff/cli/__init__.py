"""The `signoff` command. Each command imports what is heavy only when it runs."""

import sys

import typer

from signoff import printing, settings
from signoff.cli import assistants, checking, files, reviewing
from signoff.errors import SignoffError

app = typer.Typer(
    help="A review inbox for LangGraph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

app.command()(reviewing.serve)
app.command()(reviewing.submit)
app.command("list")(reviewing.list_waiting)
app.command()(reviewing.show)
app.command()(reviewing.decide)
app.command("import")(files.import_files)
app.command()(files.export)
app.command()(checking.check)
app.command()(assistants.mcp)


def main() -> None:
    try:
        settings.export_secrets()
        app()
    except SignoffError as error:
        printing.say(str(error), err=True)
        sys.exit(1)
