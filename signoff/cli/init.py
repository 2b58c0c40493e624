"""`signoff init`, which gives a project the two files that Signoff reads."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from signoff.cli import output


def init(
    graphs: Annotated[
        list[str] | None,
        typer.Argument(
            help="Each as file.py:graph or package.module:graph, perhaps after NAME=.",
            metavar="[GRAPH]...",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Write a langgraph.json and a commented signoff.toml here. Nothing is overwritten."""
    from signoff.cli import init_files
    from signoff.cli.init_files import MANIFEST
    from signoff.config.signoff_toml import FILE_NAME

    sys.dont_write_bytecode = True  # Loading the graphs must leave nothing behind either.
    plan = init_files.plan(Path.cwd(), graphs or ())
    init_files.write(Path.cwd(), plan.files)

    names = ", ".join(entry.name for entry in plan.entries)
    if MANIFEST in plan.files:
        output.say(f"Wrote {MANIFEST}, with {names}.")
    else:
        unused = " To add those that you named, list them there." if graphs else ""
        output.say(f"Left {MANIFEST} as it is, and used its graphs: {names}.{unused}")
    if FILE_NAME in plan.files:
        output.say(f"Wrote {FILE_NAME}. All of it is comments: uncomment what you want.")
        for graph, found in plan.suggested.items():
            for each in found:
                said = "answers are suggested" if each.declaration else f"none, as {each.why_not}"
                output.say(f"  {graph}, {each.node}: {said}")
    else:
        output.say(f"Left {FILE_NAME} as it is.")
    for refusal in filter(None, (entry.refusal for entry in plan.entries)):
        output.say(refusal, err=True)

    first = plan.entries[0]
    sample = """'"Hello"'""" if first.takes_text else "JSON"
    output.say("\nNext, try a graph on a temporary database, and then open the inbox:")
    output.say(f"  signoff check {shlex.quote(first.name)} --graphs {MANIFEST} --input {sample}")
    output.say(f"  signoff serve --graphs {MANIFEST}")
    output.say("If your program keeps checkpoints, give `serve` their database with --db.")
