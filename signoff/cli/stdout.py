"""Keeps stdout for a command's own output. Whatever a graph prints goes to stderr."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from signoff.cli import output


def reserve_in(app: typer.Typer, *, but: Callable[..., Any]) -> None:
    """As each command begins, and no sooner, since help is printed to `sys.stdout`."""
    for command in app.registered_commands:
        if command.callback and command.callback is not but:
            command.callback = _reserving(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            reserve_in(group.typer_instance, but=but)


def _reserving(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def run(**options: Any) -> Any:
        _reserve()
        return command(**options)

    return run


def _reserve() -> None:
    """By descriptor, for subprocesses and C libraries, and for good, as those may write at exit."""
    if sys.stdout is None:
        return
    sys.stdout.flush()
    # Opened first: where stderr is closed, the copy of stdout would take its number.
    elsewhere = os.open(os.devnull, os.O_WRONLY) if sys.stderr is None else 2
    usual = typer.get_text_stream("stdout", errors=None)
    output.stdout = os.fdopen(os.dup(1), "w", encoding=usual.encoding, errors=usual.errors)
    os.dup2(elsewhere, 1)
    sys.stdout = sys.stderr or sys.stdout
