"""The `signoff` command. Each command imports what is heavy only when it runs."""

import atexit
import gc
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from signoff.cli import (
    checking,
    copying,
    files,
    init,
    mcp,
    operating,
    output,
    reviewing,
    rules,
    tokens,
    webhooks,
)
from signoff.config import settings
from signoff.errors import SignoffError

app = typer.Typer(
    help="A review inbox for LangGraph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

app.command()(init.init)
app.command()(reviewing.serve)
app.command()(reviewing.submit)
app.command()(reviewing.send)
app.command("list")(reviewing.list_waiting)
app.command()(reviewing.show)
app.command()(reviewing.decide)
app.command("import")(files.import_files)
app.command()(files.export)
app.command()(checking.check)
app.command()(rules.rules)
app.command()(mcp.mcp)
for command in (
    operating.worker,
    operating.health,
    operating.stop,
    operating.backup,
    copying.copy,
    operating.prune,
    operating.forget,
    webhooks.webhooks,
):
    app.command(rich_help_panel="For operators")(command)
_config = typer.Typer(help="Replace the signoff.toml that is in force.", no_args_is_help=True)
_config.command("load")(operating.load_config)
app.add_typer(_config, name="config", rich_help_panel="For operators")
_token = typer.Typer(help="Give applications access to the HTTP API.", no_args_is_help=True)
_token.command("create")(tokens.create_token)
_token.command("list")(tokens.list_tokens)
_token.command("revoke")(tokens.revoke_token)
app.add_typer(_token, name="token", rich_help_panel="For operators")


def main() -> None:
    _defer_garbage_collection()
    try:
        # An assistant's client chooses the folder, whose secrets could name any code as the graphs.
        if sys.argv[1:2] != ["mcp"]:
            settings.export_secrets()
        _reserve_stdout_in(app)
        app()
    except SignoffError as error:
        output.say(str(error), err=True)
        sys.exit(1)


def _defer_garbage_collection() -> None:
    """A start is mostly imports, whose objects all stay, so a collection would free nothing."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def _reserve_stdout_in(commands: typer.Typer) -> None:
    """As each command begins, and no sooner, since help is printed to `sys.stdout`."""
    for command in commands.registered_commands:
        if command.callback and command.callback is not reviewing.serve:
            command.callback = _reserving_stdout(command.callback)
    for group in commands.registered_groups:
        if group.typer_instance:
            _reserve_stdout_in(group.typer_instance)


def _reserving_stdout(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def run(**options: Any) -> Any:
        output.reserve_stdout()
        return command(**options)

    return run
