"""`signoff config`, for the signoff.toml that is in force for a database."""

from typing import Annotated

import typer

from signoff.cli import output
from signoff.cli.options import Db, Graphs, open_desk, settings_for

app = typer.Typer(help="Replace the signoff.toml that is in force.", no_args_is_help=True)


@app.command()
def load(
    file: Annotated[str, typer.Argument(help="The file.")] = "signoff.toml",
    db: Db = None,
    graphs: Graphs = None,
) -> None:
    """Put a signoff.toml in force, for every process on this database."""
    named = settings_for(db, graphs, config=file)
    with open_desk(named, workers=0, create=True, replace_config=True) as desk:
        desk.refresh()
    output.say(f"{file} is in force.")
