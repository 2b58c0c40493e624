"""`signoff init`, which gives a project the two files that Signoff reads."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from signoff import printing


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
    from signoff import starting
    from signoff.config import FILE_NAME
    from signoff.starting import MANIFEST

    sys.dont_write_bytecode = True  # Loading the graphs must leave nothing behind either.
    plan = starting.plan(Path.cwd(), graphs or ())
    starting.write(Path.cwd(), plan.files)

    names = ", ".join(entry.name for entry in plan.entries)
    if MANIFEST in plan.files:
        printing.say(f"Wrote {MANIFEST}, with {names}.")
    else:
        unused = " To add those that you named, list them there." if graphs else ""
        printing.say(f"Left {MANIFEST} as it is, and used its graphs: {names}.{unused}")
    if FILE_NAME in plan.files:
        printing.say(f"Wrote {FILE_NAME}. All of it is comments: uncomment what you want.")
        for graph, found in plan.suggested.items():
            for each in found:
                said = "answers are suggested" if each.declaration else f"none, as {each.why_not}"
                printing.say(f"  {graph}, {each.node}: {said}")
    else:
        printing.say(f"Left {FILE_NAME} as it is.")
    for refusal in filter(None, (entry.refusal for entry in plan.entries)):
        printing.say(refusal, err=True)

    first = plan.entries[0]
    sample = """'"Hello"'""" if first.takes_text else "JSON"
    printing.say("\nNext, try a graph on a temporary database, and then open the inbox:")
    printing.say(f"  signoff check {shlex.quote(first.name)} --graphs {MANIFEST} --input {sample}")
    printing.say(f"  signoff serve --graphs {MANIFEST}")
    printing.say("If your program keeps checkpoints, give `serve` their database with --db.")
